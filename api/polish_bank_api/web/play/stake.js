// Choosing a bet: by tapping chips, by "same again" or the maximum, or by typing.

import { button, byId, chips, withAttributes } from "../common/dom.js";
import { compact, numberIn, short } from "./amounts.js";
import { redraw } from "./redrawing.js";

/** @import { Scene } from "./stage.js" */

const WINNINGS_PER_CHIP = 2;
const DENOMINATIONS = 4;
const LADDER = [1, 2, 5, ...Array.from({ length: 11 }, (_, n) => [10, 25, 50].map((each) => each * 10 ** n)).flat()];

export const amount = /** @type {HTMLInputElement} */ (byId("amount"));

/** The bet that is on offer. `previous` is the player's last one, or 0. */
let offer = { round: 0, min: 1, max: 1, previous: 0 };

export function setUpStake() {
  amount.addEventListener("input", drawAmount);
  byId("again").addEventListener("click", () => offer.previous && choose(offer.previous));
  byId("most").addEventListener("click", () => choose(offer.max));
  byId("clear").addEventListener("click", () => choose(0));
}

/** @param {Scene} scene */
export function drawStake({ client, table, records, moves }) {
  const move = moves.find(({ command }) => command === "place_bet");
  const bet = records.findLast(({ event }) => event.type === "bet_placed" && event.player === client.player);
  const isNewRound = offer.round !== table.round;
  byId("rack").hidden = byId("stake").hidden = !move;
  if (!move) return;
  offer = { round: table.round, min: move.min ?? 1, max: move.max ?? 1, previous: bet?.event.amount ?? offer.previous };
  // The chips stay as they are for the whole round, although others' bets may lower the maximum.
  if (isNewRound) {
    const values = LADDER.filter((value) => value === 1 || value < offer.max).slice(-DENOMINATIONS);
    redraw("denominations", values.map(drawChip));
    amount.value = "";
  }
  byId("again").hidden = !offer.previous;
  drawAmount();
}

/** @param {number} value */
function drawChip(value) {
  const add = () => choose((numberIn(amount) || 0) + value);
  const chip = button(compact(value), add, `chip.colour-${LADDER.indexOf(value) % 6}`);
  return withAttributes(chip, { "aria-label": `Add ${chips(value)}` });
}

/** @param {number} wanted it is brought within the bounds, unless it is 0 */
function choose(wanted) {
  amount.value = wanted ? String(Math.min(Math.max(wanted, offer.min), offer.max)) : "";
  drawAmount();
  byId("announcer").textContent = `Your bet is ${amount.value || "cleared"}.`;
}

function drawAmount() {
  const stake = numberIn(amount);
  const isAllowed = stake >= offer.min && stake <= offer.max;
  withAttributes(amount, { "aria-invalid": Boolean(amount.value) && !isAllowed });
  amount.style.setProperty("--digits", String(amount.value.length || 1));
  byId("hint").textContent = isAllowed ? `to win ${short(WINNINGS_PER_CHIP * stake)}` : "";
}
