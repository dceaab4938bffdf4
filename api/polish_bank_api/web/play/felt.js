// The table: its seats, bank and cards, and the latest round's result.

import { byId, chips, element, fill, signed, who } from "../common/dom.js";
import { SUITS, cardName, cardText, whyWon } from "../common/words.js";
import { beats } from "../games/cards.js";
import { drawMark } from "./proof.js";
import { awaited, sentenceOf } from "./telling.js";

/** @import { Client } from "../client.js" */
/** @import { Child } from "../common/dom.js" */
/** @import { Json } from "../common/values.js" */

const LINES = 40;

/** @type {Map<string, string>} what each box shows. Drawing it again would restart its motion, and lose the focus. */
const drawn = new Map();

/** @type {(id: string, shows: unknown, draw: () => Child | Child[]) => void} */
function update(id, shows, draw) {
  if (drawn.get(id) === JSON.stringify(shows)) return;
  drawn.set(id, JSON.stringify(shows));
  fill(byId(id), draw());
}

/** @param {Client} client */
export function drawTable(client) {
  const { table, records } = client;
  const ending = records.findLast(({ event }) => event.payouts);
  const dealt = records.findLast(
    ({ event }) => event.type === "cards_dealt" && event.round === ending?.event.round,
  )?.event;
  const isOpen = ["betting", "cutting", "dealing"].includes(table.phase);
  const cards =
    !isOpen && dealt?.round === table.round
      ? [dealt.banker_card, ...dealt.punter_cards]
      : Array(4).fill(isOpen ? "back" : "");

  update("seats", [table.version, client.status], () => table.seats.map((seat) => drawSeat(seat, client)));
  update("bankers-card", [table.round, cards], () => drawCard(cards[0], cards[0]));
  update("punters-cards", [table.round, cards], () => cards.slice(1).map((card) => drawCard(card, cards[0])));
  update("bank", table.version, () => [
    "Bank ",
    element("b", chips(table.bank)),
    ` ${table.rules.unit}`,
    table.last_round && element("span.tag", "Last round"),
  ]);
  const check = client.checks.get(ending?.event.round);
  update(
    "result",
    [ending?.version, check?.verdict, isOpen],
    () => ending && drawResult(client, ending, dealt, isOpen),
  );
  update(
    "log",
    records.map(({ version }) => version),
    () =>
      records
        .map((record) => sentenceOf(record, client))
        .filter((words) => words.length)
        .slice(-LINES)
        .toReversed()
        .map((words) => element("li", words)),
  );
}

/** @type {(seat: Json, client: Client) => HTMLElement} */
function drawSeat({ player, chips: held, status }, { table, player: me }) {
  const bet = table.bets.find((each) => each.player === player);
  const isAwaited = awaited(table).includes(player);
  const marks = [
    player === table.banker && element("span.tag", "Banker"),
    bet && element("span.stake", `Bet ${chips(bet.amount)}`),
    status && status !== "playing" && element("span.away", status === "leaving" ? "Leaving" : "Sitting out"),
    isAwaited && element("span.unseen", "to move"),
  ];
  return element(
    `li.${player === me ? "me" : ""}.${isAwaited ? "awaited" : ""}`,
    element("span.name", player === me ? "You" : who(player)),
    element("span.chips", chips(held)),
    element("span.marks", marks),
  );
}

/**
 * @param {string} card or "back", or empty for its place on the felt
 * @param {string} bankers
 */
function drawCard(card, bankers) {
  if (!SUITS[card[1]]) return element(`div.card.${card === "back" ? card : "place"}`);
  const wins = beats(card, bankers);
  const node = element(
    `div.card.face.${card[1]}.${wins ? "beats" : ""}`,
    element("b", cardText(card).slice(0, -1)),
    element("i", SUITS[card[1]][0]),
  );
  return Object.assign(node, { role: "img", ariaLabel: cardName(card) + (wins ? ", which beats the banker's" : "") });
}

/** @type {(client: Client, ending: Json, dealt: Json | undefined, isOld: boolean) => Child[]} */
function drawResult(client, ending, dealt, isOld) {
  const { round, winner, payouts } = ending.event;
  const banker = client.records.find(({ event }) => event.type === "round_started" && event.round === round)?.event
    .banker;
  /** @type {number[]} */
  const gains = payouts.flatMap((/** @type {Json} */ { player, stake, returned }) =>
    banker === client.player ? stake - returned : player === client.player ? returned - stake : [],
  );
  const gain = gains.reduce((total, each) => total + each, 0);
  const own = gains.length > 0 && ` ${banker === client.player ? "Your bank" : "You"} ${signed(gain)}`;
  const headline = winner
    ? [`Round ${round}: ${winner === "punters" ? "the punters" : "the bank"} won.`, own]
    : sentenceOf(ending, client);
  const check = client.checks.get(round);
  return [
    element("p", element("b", headline)),
    dealt && !isOld && element("p", whyWon(dealt)),
    check && drawMark(check, client),
  ];
}
