// The audit's findings, sorted for a reader. One that only follows from a changed record is not one of its own.

import { verify } from "./audit.js";
import { confirmDeals } from "./confirmation.js";
import { splitIntoRounds } from "./rounds.js";

/** @import { Json } from "../common/values.js" */
/** @import { Confirmation } from "./confirmation.js" */
/** @import { SetAside } from "./kept.js" */

/** @typedef {{ code: string, version: number, message: string, recorded: any, expected: any }} Finding */
/**
 * @typedef {object} Outcome
 * @property {"verified" | "unconfirmed" | "unfinished" | "failed"} verdict
 * @property {Finding[]} findings
 * @property {Json[]} caveats
 * @property {SetAside[]} setAside
 * @property {number[]} byUnknownKeys the versions whose receipts name a key that was not given
 */
/**
 * @typedef {Outcome & { unsigned: Set<number>, rounds: Json[][], confirmation?: Confirmation }} Judgement
 * `unsigned` has the versions that no valid signature covers. The relays are asked only about a sound history.
 */

const ABOUT_THE_RECORDS = ["malformed", "hash", "chain", "receipt", "kept_receipt"];

/**
 * The versions that no valid signature covers. A receipt covers its record, and the earlier ones that are linked to it.
 * @param {Json[]} records
 * @param {Outcome} outcome
 */
function unsignedVersions(records, { findings, byUnknownKeys }) {
  /** @type {(...codes: string[]) => Set<number>} */
  const versionsWith = (...codes) =>
    new Set(findings.filter(({ code }) => codes.includes(code)).map(({ version }) => version));
  const [changed, unlinked, badReceipt] = [
    versionsWith("malformed", "hash"),
    versionsWith("chain"),
    new Set([...versionsWith("receipt"), ...byUnknownKeys]),
  ];
  const unsigned = new Set();
  let isCoveredByNext = false;
  for (const { version, ends_command } of records.toReversed()) {
    /** @type {boolean} */
    const isSigned = !changed.has(version) && (isCoveredByNext || (ends_command && !badReceipt.has(version)));
    if (!isSigned) unsigned.add(version);
    isCoveredByNext = isSigned && !unlinked.has(version);
  }
  return unsigned;
}

/**
 * @param {Json} evidence
 * @param {Map<string, string>} keys
 * @param {string[]} [keptReceipts]
 * @returns {Promise<Judgement>}
 */
export async function judge({ records, receipts }, keys, keptReceipts = []) {
  const outcome = /** @type {Outcome} */ (await verify({ records, receipts }, keys, keptReceipts));
  const rounds = splitIntoRounds(records);
  const unsigned = unsignedVersions(records, outcome);
  const broken = new Set([
    ...unsigned,
    ...outcome.findings.filter(({ code }) => code === "chain").map(({ version }) => version),
  ]);
  // The rules are played again from a round's start, and through the next one's, which restates the balances.
  const spoiled = new Set();
  for (const [place, round] of rounds.entries()) {
    if (!round.some(({ version }) => broken.has(version))) continue;
    for (const { version } of [...round, ...(rounds[place + 1]?.slice(0, 1) ?? [])]) spoiled.add(version);
  }
  const causes = outcome.findings.filter(
    ({ code, version }) => ABOUT_THE_RECORDS.includes(code) || !spoiled.has(version),
  );
  const findings = causes.length ? causes : outcome.findings;
  const judgement = { ...outcome, findings, unsigned, rounds };
  return outcome.verdict === "failed" ? judgement : withConfirmation(judgement, await confirmDeals(rounds));
}

/** @type {(judgement: Judgement, confirmation: Confirmation) => Judgement} */
function withConfirmation(judgement, confirmation) {
  const { findings, unconfirmed } = confirmation;
  const sound = judgement.verdict === "verified" && unconfirmed > 0 ? "unconfirmed" : judgement.verdict;
  return { ...judgement, findings, confirmation, verdict: findings.length ? "failed" : sound };
}
