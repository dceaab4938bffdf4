// The files that the page holds. Each is told by what is in it, so they can come in any order.

import { sha256 } from "../common/bytes.js";
import { isObject, isString } from "../common/values.js";
import { canonical, checkRecord, tableAfter } from "./audit.js";
import { MAX_FILE_BYTES, Unusable, parseJson, readEvidence, readKeptReceipt, readKeys, textOf } from "./files.js";
import { agrees, positionOf } from "./position.js";
import { partsOf } from "./receipts.js";

/** @import { Bytes } from "../common/bytes.js" */
/** @import { Json } from "../common/values.js" */

/** @typedef {{ text: string, claim: Json, events: Json[], table?: Json }} Kept a receipt or a signed refusal, alone or in a saved response */

/**
 * @typedef {object} Held
 * @property {string} name
 * @property {string} [digest] of its bytes
 * @property {Json} [evidence]
 * @property {Map<string, string>} [keys]
 * @property {Kept} [receipt]
 * @property {string} [fault] why it cannot be used
 * @property {boolean} [cameInside] with the page, and so from whoever made the page
 */

export const CHANGED = "It was changed after it was saved. Its `receipt` can still be checked, in a file of its own";

/**
 * @param {string} name
 * @param {Bytes} bytes
 * @returns {Promise<Held>}
 */
export async function readHeld(name, bytes) {
  const file = { name, digest: await sha256(bytes) };
  try {
    const text = textOf(bytes).trim();
    const value = /^[[{]/.test(text) ? parseJson(text) : { receipt: text };
    if (Number.isInteger(value.status) && isString(value.code) && !value.refusal)
      throw new Unusable(
        `it is an error from the server (${value.status}, ${value.code.slice(0, 40)}). Download it again`,
      );
    if ("keys" in value && isObject(value)) return { ...file, keys: readKeys(bytes) };
    if ("receipt" in value || "refusal" in value) return { ...file, receipt: await readKept(bytes, value) };
    return { ...file, evidence: readEvidence(bytes) };
  } catch (error) {
    if (error instanceof Unusable) return { ...file, fault: error.message };
    throw error;
  }
}

/**
 * @param {File} file
 * @returns {Promise<Held>}
 */
export const readPicked = (file) =>
  file
    .slice(0, MAX_FILE_BYTES + 1)
    .arrayBuffer()
    .then(
      (bytes) => readHeld(file.name, new Uint8Array(bytes)),
      () => ({ name: file.name, fault: "the browser cannot read it" }),
    );

/**
 * Only the receipt is signed, so an answer's records must be the ones that it names.
 * @param {Bytes} bytes
 * @param {Json} answer
 * @returns {Promise<Kept>}
 */
async function readKept(bytes, { events = [], table, code }) {
  const { text, claim } = claimed(bytes);
  if (claim.refused && (code ?? claim.refused.code) !== claim.refused.code)
    throw new Unusable(`its code is not the one that its refusal names. ${CHANGED.replace("receipt", "refusal")}`);
  const isWhole = Array.isArray(events) && events.every(isObject);
  const findings = isWhole && (await Promise.all(events.map((record, n) => checkRecord(record, events[n - 1]))));
  if (!findings || findings.flat().length || (events.length && events.at(-1)?.hash !== claim.hash))
    throw new Unusable(`its events are not the ones that its receipt names. ${CHANGED}`);
  return { text, claim, events, table };
}

/**
 * A kept receipt, with what it says that it vouches for.
 * @param {Bytes} bytes
 */
function claimed(bytes) {
  try {
    const text = readKeptReceipt(bytes);
    const claim = partsOf(text)?.claim;
    if (claim) return { text, claim };
  } catch {
    // Whatever went wrong, it is not a receipt.
  }
  throw new Unusable("it is not evidence, keys, a receipt, a signed refusal or a saved response that has one");
}

/**
 * The evidence that a receipt is checked against: any that has its version. One that is later than all of its table's
 * evidence may show that it was cut short. A refusal at no table needs none, so it goes with all. Any other says nothing
 * about these files.
 * @param {Kept} receipt
 * @param {Held[]} held
 */
export function evidenceFor({ claim: { table_id, version } }, held) {
  if (table_id === null) return held.flatMap(({ evidence }) => evidence ?? []);
  const ofTable = held.flatMap(({ evidence }) => (evidence?.records[0].table_id === table_id && evidence) || []);
  const end = Math.max(...ofTable.map(({ records }) => records.at(-1).version));
  return ofTable.filter(
    ({ records }) => records[0].version <= version && Math.min(version, end) <= records.at(-1).version,
  );
}

/**
 * Whether a saved answer shows a table that the records do not give. Wrong records are for the verdict to report.
 * @param {Kept} answer
 * @param {Json} evidence
 */
export async function showsAnotherTable({ claim, table: shown }, { records }) {
  const last = records.findIndex((/** @type {Json} */ each) => each.hash === claim.hash);
  const table = shown && last >= 0 && (await tableAfter(records.slice(0, last + 1)));
  if (!table || !shown) return false;
  return !agrees({ ...positionOf(table), version: claim.version }, shown);
}

/** @type {(file: Held) => unknown} */
const contentOf = (file) => (file.keys ? canonical([...file.keys].toSorted()) : (file.digest ?? file));

/**
 * Nothing that could be used is ever pushed out, except keys that came inside the page, by the reader's own. A file
 * that cannot be used gives way to one of the same name, and a second copy of anything changes nothing.
 * @param {Held[]} held
 * @param {Held[]} added
 */
export function withFiles(held, added) {
  /** @type {(old: Held) => boolean} */
  const isReplaced = (old) =>
    added.some((file) => (old.fault ? old.name === file.name : old.keys && old.cameInside && file.keys));
  const all = [...held.filter((old) => !isReplaced(old)), ...added];
  return all.filter((file, place) => all.findIndex((each) => contentOf(each) === contentOf(file)) === place);
}
