// A round's mark, and behind it what this device found, with the files that prove it to others.

import { button, byId, element, fill, save, who } from "../common/dom.js";

/** @import { Check, Client } from "../client.js" */
/** @import { Child } from "../common/dom.js" */

/** @type {(check: Check, client: Client) => Child[]} */
function labelOf({ verdict, protects }, { player }) {
  if (verdict === "failed") return ["✗ This round failed the checks"];
  if (verdict !== "verified") return [verdict === "unconfirmed" ? "Cards not confirmed" : "Not checked yet"];
  if (protects === "everyone") return ["✓ Verified: protects everyone"];
  if (!protects.length) return ["✓ Verified: records only"];
  return protects[0] === player ? ["✓ Verified: protects you"] : ["✓ Verified: protects only ", who(protects[0])];
}

/** @type {(check: Check, client: Client) => HTMLElement} */
export const drawMark = (check, client) =>
  button(labelOf(check, client), () => showProof(check, client), `mark.${check.verdict}`);

/** @type {(check: Check, client: Client) => void} */
function showProof(check, client) {
  const { table, round, verdict, reasons, evidence, keys, receipts, refusals } = check;
  const name = `${table.slice(0, 8)}-round-${round}`;
  const again = async () => showProof(await client.check(round, table), client);
  fill(byId("proof-title"), `Round ${round}`);
  fill(
    byId("proof-body"),
    element(`p.mark.${verdict}`, labelOf(check, client)),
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
      verdict === "unchecked" && button("Check again", again),
    ),
  );
  const dialog = /** @type {HTMLDialogElement} */ (byId("proof"));
  if (!dialog.open) dialog.showModal();
}
