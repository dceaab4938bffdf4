// A table at one version: the bank, the cards, the clock and the seats.

import { chips, drawTable, element, timeText, who } from "../common/dom.js";
import { drawDeal } from "../common/round.js";
import { TURNS } from "../common/story.js";
import { isInRound } from "../common/words.js";
import { link, zone } from "./address.js";
import { http } from "./api.js";
import { badge, keyed } from "./parts.js";

/** @import { Json } from "../common/values.js" */

/** @type {Record<string, string>} */
export const PHASES = {
  empty: "Nobody is seated",
  waiting: "Waiting for a banker",
  awaiting_deposit: "The bank is not open yet",
  between_rounds: "Between rounds",
  betting: "Betting",
  cutting: "Waiting for the cut",
  dealing: "Waiting for the beacon's cards",
  closed: "Closed",
};

/**
 * @param {Json} table
 * @param {Json | undefined} round the latest, if it had ended by then
 * @param {boolean} isLive
 */
export function drawPosition(table, round, isLive) {
  const { bank, banker, phase, rules } = table;
  const now = [
    isInRound(table) ? `Round ${table.round}: ` : "",
    PHASES[phase] ?? phase,
    table.last_round && ". This is the bank's last round",
  ];
  const pot = element(
    "div.felt",
    element("p", banker === null ? "The bank" : [who(banker), "’s bank"]),
    element("p.bank", chips(bank)),
    element("p", rules.unit),
  );
  const ended = round && [`Round ${round.round}: ${round.winner ? `the ${round.winner} won` : "voided"}. `];
  const check =
    table.round > 0 && keyed("check", link(`Check round ${table.round}`, `/tables/${table.id}/rounds/${table.round}`));
  return [
    element("div.state", round?.banker_card ? drawDeal(round.banker, round) : pot),
    Object.assign(
      element(
        "p",
        element("b", now, "."),
        round?.banker_card && ` The bank has ${chips(bank)}.`,
        drawClock(table, isLive),
      ),
      { id: "now" },
    ),
    check && element("p", ended, check),
    table.seats.length ? drawSeats(table) : null,
  ];
}

/**
 * @param {Json} table
 * @param {boolean} isLive
 */
function drawClock({ deadline, closes_at, deals_at, phase }, isLive) {
  const at = deadline ?? deals_at ?? closes_at;
  if (!at) return [];
  const left = badge("", "due");
  left.dataset.until = at;
  return [
    deadline
      ? ` The deadline ${TURNS[phase]} is `
      : deals_at
        ? " The cards are due at "
        : " It closes if nothing happens by ",
    timeText(at, "dated", zone()),
    ".",
    isLive && left,
  ];
}

/** @param {Element} view */
export function tickClocks(view) {
  for (const left of view.querySelectorAll("[data-until]")) {
    const seconds = Math.max(
      0,
      Math.ceil((Date.parse(left.getAttribute("data-until") ?? "") - http.time.now()) / 1000),
    );
    left.textContent = seconds < 120 ? `${seconds} s left` : `${chips(Math.floor(seconds / 60))} min left`;
  }
}

/** @param {Json} table */
function drawSeats({ seats, bets, banker, cutter, undecided = [] }) {
  const rows = seats.map((/** @type {Json} */ { player, chips: held, status }) => {
    const bet = bets.find((/** @type {Json} */ each) => each.player === player);
    const marks = [
      player === banker && badge("banker", "banker"),
      player === cutter && badge("to cut", "due"),
      undecided.includes(player) && badge("to bet", "due"),
      status && status !== "playing" && badge(status.replace("_", " ")),
    ];
    return [
      [keyed(`seat ${player}`, link(who(player), "/find", { player })), ...marks],
      bet && chips(bet.amount),
      chips(held),
    ];
  });
  return Object.assign(drawTable(["Player", "#Bet", "#Chips"], rows), { id: "seats" });
}
