// The banners above the table.

import { button, byId } from "../common/dom.js";
import { showProof } from "./proof.js";
import { redraw } from "./redrawing.js";

/** @import { Scene } from "./stage.js" */

/** Why the latest move did not count, and the client's latest warning. Each stays until it is dismissed. */
const told = { move: "", warning: "" };

export function setUpNotices() {
  byId("dismiss").addEventListener("click", () => {
    notify("move", "");
    notify("warning", "");
  });
}

/** @type {(kind: keyof told, words: string) => void} */
export function notify(kind, words) {
  told[kind] = words;
  const all = Object.values(told).filter(Boolean).join(" ");
  byId("dismissible").hidden = !all;
  redraw("notice", all);
}

/** @param {Scene} scene */
export function drawBanners({ client, table, deal }) {
  if (deal) return; // a check can end before the cards have turned
  const checks = [...client.checks.values()];
  const failed = checks.filter(({ verdict }) => verdict === "failed");
  redraw(
    "failures",
    failed.length > 0 && [
      "This device's checks failed in ",
      ...failed.flatMap((check, n) => [
        n > 0 && ", ",
        button(`round ${check.round}`, () => showProof(check, client), "link"),
      ]),
      ". Save the proof before you play on.",
    ],
  );
  // Any server can say so, and it therefore excuses no failure.
  const chosen = checks.findLast(({ isChosenDeal }) => isChosenDeal);
  redraw(
    "chosen",
    chosen && `This server says that it is a sandbox for tests, and chose who won round ${chosen.round}.`,
  );
  const isClosing = table.draining && client.status !== "ended";
  redraw("closing", isClosing && "This table closes after this round. Your chips then go back to your card room.");
}
