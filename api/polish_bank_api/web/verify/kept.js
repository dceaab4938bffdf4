// The receipts and refusals that a player kept. Each is compared with the record that it names.

import { finding } from "./findings.js";
import { openReceipt } from "./receipts.js";
import { checkRefusal, checkRefusalAtNoTable } from "./refusals.js";

/** @import { Json } from "../common/values.js" */
/** @import { Table } from "../games/rulebook.js" */
/** @import { Finding } from "./judgement.js" */

/** @typedef {{ receipt: string, reason: string }} SetAside one that says nothing about this evidence */

/**
 * @param {Json} claim
 * @param {Json} record the one at its version
 * @param {Table | null} table as that record's command left it, or null after a break in the rules
 * @returns {Finding | null}
 */
export function checkKept(claim, record, table) {
  const rewritten = "The operator signed a different record at the time: history was rewritten.";
  if (claim.hash !== record.hash) return finding("kept_receipt", record.version, rewritten, record.hash, claim.hash);
  return table && claim.refused ? checkRefusal(claim, record, table) : null;
}

export class KeptReceipts {
  /** @type {(Finding | null)[]} */
  findings = [];
  /** @type {SetAside[]} */
  setAside = [];
  /** @type {string[]} */
  unknownKeys = [];
  /** @type {Map<number, { receipt: string, claim: Json }[]>} by version */
  #waiting = new Map();

  /** @type {(receipts: string[], keys: Map<string, string>, tableId: string) => Promise<void>} */
  async open(receipts, keys, tableId) {
    const opened = await Promise.all(receipts.map((receipt) => openReceipt(receipt, keys)));
    for (const [place, { signed: claim, unknownKey, fault }] of opened.entries()) {
      const receipt = receipts[place];
      if (unknownKey !== undefined) this.unknownKeys.push(unknownKey);
      else if (!claim) this.setAside.push({ receipt, reason: `it ${fault}, so it is damaged or forged` });
      else if (claim.table_id === null) this.findings.push(checkRefusalAtNoTable(claim));
      else if (claim.table_id !== tableId) this.setAside.push({ receipt, reason: "it is from another table" });
      else this.#waiting.set(claim.version, [...(this.#waiting.get(claim.version) ?? []), { receipt, claim }]);
    }
  }

  /** @type {(record: Json, table: Table | null) => void} */
  compare(record, table) {
    for (const { claim } of this.#waiting.get(record.version) ?? [])
      this.findings.push(checkKept(claim, record, table));
    this.#waiting.delete(record.version);
  }

  /**
   * Evidence may end between two rounds, but not inside one, and a closed table has no later record.
   * @type {(first: number, last: number, table: Table | null) => void}
   */
  accountForTheRest(first, last, table) {
    const mayGoOn = table && !table.roundIsOpen && table.phase !== "closed";
    const cutShort = "The operator signed this version, but the evidence lacks it: it was cut short.";
    for (const [version, all] of this.#waiting) {
      const side = version < first ? "before this evidence begins" : "after this evidence ends";
      for (const { receipt, claim } of all) {
        if (version < first || (version > last && mayGoOn))
          this.setAside.push({ receipt, reason: `it is from ${side}. Fetch the whole table's evidence` });
        else this.findings.push(finding("kept_receipt", version, cutShort, null, claim.hash));
      }
    }
  }
}
