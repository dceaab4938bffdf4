// Chips that cross the felt when they change hands.

import { byId, element } from "../common/dom.js";
import { seatBoxes } from "./seats.js";
import { wantsMotion } from "./stage.js";

/** @import { TableRecord } from "../client.js" */

const CHIPS = 4;
const FLIGHT_MS = 600;
const APART_MS = 70;

/** @param {TableRecord[]} news */
export function flyChips(news) {
  if (!wantsMotion()) return;
  const bank = byId("bank");
  for (const { event } of news) {
    if (event.type === "bank_opened") fly(seatBoxes.get(event.banker), bank);
    if (event.type === "bank_handed_over" && event.paid_out) fly(bank, seatBoxes.get(event.old_banker), FLIGHT_MS);
    if (event.type !== "round_settled") continue;
    for (const { player, returned } of event.payouts) {
      const seat = seatBoxes.get(player);
      if (returned) fly(bank, seat);
      else fly(seat?.querySelector(".marks"), bank);
    }
  }
}

/** @type {(from: Element | null | undefined, to: Element | undefined, delay?: number) => void} */
function fly(from, to, delay = 0) {
  if (!from || !to) return;
  const [start, end] = [from, to].map((box) => {
    const { x, y, width, height } = box.getBoundingClientRect();
    return `translate(${x + width / 2}px, ${y + height / 2}px)`;
  });
  const path = { transform: [start, end], opacity: [0, 1, 1, 1, 0] };
  for (let n = 0; n < CHIPS; n++) {
    const chip = byId("table").appendChild(element("span.flying"));
    const flight = chip.animate(path, { duration: FLIGHT_MS, delay: delay + n * APART_MS, easing: "ease-in-out" });
    flight.addEventListener("finish", () => chip.remove());
  }
}
