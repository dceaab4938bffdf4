// Finding the way in a history's records.

/** @import { Json } from "../common/values.js" */

/**
 * @param {Json[]} records
 * @param {...string} types
 * @returns {Json | undefined}
 */
export const recordOf = (records, ...types) => records.find(({ event }) => types.includes(event.type));

/**
 * The records from each round_started up to the next, after any that come before the first.
 * @param {Json[]} records
 */
export function splitIntoRounds(records) {
  /** @type {Json[][]} */
  const rounds = [];
  for (const record of records) {
    if (!rounds.length || record.event.type === "round_started") rounds.push([]);
    rounds[rounds.length - 1].push(record);
  }
  return rounds;
}
