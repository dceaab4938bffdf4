// Checking a refusal as it comes: that it is signed, is of the very request that was sent, and is true.

import { tableAfter } from "../verify/audit.js";
import { checkKept } from "../verify/kept.js";
import { agrees } from "../verify/position.js";
import { partsOf } from "../verify/receipts.js";

/** @import { Json } from "../common/values.js" */

/**
 * A move as it was sent.
 * @typedef {object} Sent
 * @property {string} command
 * @property {Json} body
 * @property {string} key its idempotency key
 * @property {number | null} ifMatch
 * @property {Json} table as the device had it then
 */

/**
 * What is wrong with a refusal, as far as it takes no key or record to tell.
 * @type {(refusal: string, code: string | undefined, sent: Sent) => string | null}
 */
export function faultInRefusal(refusal, code, { command, body, key, ifMatch, table }) {
  const { table_id, version, refused } = partsOf(refusal)?.claim ?? {};
  if (!refused) return "A move of yours was refused, and what came as the signed refusal is not one.";
  const request = Object.fromEntries(Object.entries(body).filter(([, value]) => (value ?? null) !== null));
  const signed = [table_id, refused.command, refused.request, refused.idempotency_key, refused.if_match, refused.code];
  const sent = [table.id, command, request, key, ifMatch && [ifMatch], code];
  if (!(agrees(sent, signed) && agrees(refused.request, request)))
    return "A move of yours was refused, and the signed refusal is of another request or for another reason.";
  return version < table.version ? "A move of yours was refused on an older table than this device had seen." : null;
}

/**
 * Decides it again. The hash that it names vouches for the records that lead up to that one.
 * @param {Json} claim a signed refusal's
 * @param {Json[]} shown records of its table, in any order
 * @returns {Promise<string | null | undefined>} what is wrong, or null; undefined if these records cannot tell
 */
export async function faultByRecords(claim, shown) {
  const byVersion = new Map(shown.map((record) => [record.version, record]));
  const records = [];
  for (let record = byVersion.get(claim.version); record; record = byVersion.get(record.version - 1)) {
    records.unshift(record);
    if (!["table_created", "round_started"].includes(record.event.type)) continue;
    const table = await tableAfter(records);
    return checkKept(claim, records[records.length - 1], table)?.message ?? (table ? null : undefined);
  }
  return undefined;
}
