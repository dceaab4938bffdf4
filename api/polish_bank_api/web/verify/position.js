// Comparing a table that the API showed with the one that its records give.

/** @import { Json } from "../common/values.js" */
/** @import { Table } from "../games/rulebook.js" */

/**
 * In the API's names.
 * @param {Table & { beaconRound?: number }} table
 */
export const positionOf = ({ id, rules, banker, bank, round, seats, bets, roundIsOpen, beaconRound }) => ({
  id,
  rules,
  banker,
  bank,
  round,
  seats: seats.map(({ seat, player, chips }) => ({ seat, player, chips })),
  bets: bets.map(({ player, amount }) => ({ player, amount })),
  beacon_round: roundIsOpen ? beaconRound : null,
});

/**
 * A generated client may add fields, or leave out those that are null.
 * @type {(expected: Json, shown: Json) => boolean}
 */
export const agrees = (expected, shown) =>
  typeof expected === "object" && expected !== null
    ? expected.length === shown?.length && Object.keys(expected).every((key) => agrees(expected[key], shown?.[key]))
    : (expected ?? null) === (shown ?? null);
