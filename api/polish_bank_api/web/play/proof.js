// A round's mark, and behind it what this device found, with the files that prove it to others.

import { button, byId, element, fill, save } from "../common/dom.js";
import { nameOf } from "./telling.js";

/** @import { Check, Client } from "../client.js" */
/** @import { Child } from "../common/dom.js" */

/** @type {(check: Check, client: Client) => Child[]} */
function sentenceOf({ verdict, protects, browserLacks, isChosenDeal, evidence }, client) {
  if (verdict === "failed") return ["This round failed the checks."];
  if (isChosenDeal) return ["The sandbox chose this deal."];
  if (verdict === "unconfirmed") return ["The operator may have known these cards."];
  if (browserLacks)
    return [`This browser cannot check ${browserLacks === "ed25519" ? "signatures" : "without HTTPS"}.`];
  if (verdict === "unchecked") return ["This round is not checked yet."];
  if (protects === "everyone") return ["Nobody could rig this deal."];
  if (protects[0] === client.player) return ["Nobody could rig this deal against you."];
  if (protects.length) return ["Only ", nameOf(protects[0], client), " can vouch for this deal."];
  return [
    evidence.includes('"cards_dealt"') ? "Nobody can vouch for this deal." : "The records of this round are true.",
  ];
}

/**
 * Only a deal that protects this player gets the tick.
 * @type {(tag: string, check: Check, client: Client) => string}
 */
function tagOf(tag, { verdict, protects, isChosenDeal }, { player }) {
  if (isChosenDeal && verdict !== "failed") return `${tag}.unconfirmed`;
  return `${tag}.${verdict}.${protects === "everyone" || protects[0] === player ? "safe" : ""}`;
}

/** @type {(check: Check, client: Client) => HTMLElement} */
export function drawMark(check, client) {
  const show = () =>
    showProof(check.table === client.table?.id ? (client.checks.get(check.round) ?? check) : check, client);
  return button(element("span", sentenceOf(check, client)), show, tagOf("mark", check, client));
}

/** @type {(check: Check, client: Client) => void} */
export function showProof(check, client) {
  const { table, round, verdict, reasons, evidence, keys, receipts, refusals } = check;
  const name = `${table.slice(0, 8)}-round-${round}`;
  const again = async () => showProof(await client.check(round, table), client);
  fill(byId("proof-title"), `Round ${round}`);
  fill(
    byId("proof-body"),
    element(tagOf("p.mark", check, client), element("span", sentenceOf(check, client))),
    check.isChosenDeal &&
      element("p", "A sandbox lets a test pick the winner. It does so by replacing the cut, if there is one."),
    reasons.map((reason) => element("p", reason)),
    element(
      "p",
      verdict === "failed"
        ? "Save these files, and show them to someone you trust."
        : "With these files, anyone can check the round without the operator.",
    ),
    element(
      "div.files",
      evidence && button("Save the evidence", () => save(evidence, `evidence-${name}.json`)),
      keys && button("Save the keys", () => save(keys, "jwks.json")),
      receipts.map((receipt, n) =>
        button(`Save receipt ${n + 1}`, () => save(receipt, `receipt-${n + 1}-${name}.txt`)),
      ),
      refusals.map((refusal, n) =>
        button(`Save refusal ${n + 1}`, () => save(refusal, `refusal-${n + 1}-${name}.txt`)),
      ),
      verdict === "unchecked" && !check.browserLacks && button("Check again", again),
    ),
  );
  const dialog = /** @type {HTMLDialogElement} */ (byId("proof"));
  if (!dialog.open) dialog.showModal();
}
