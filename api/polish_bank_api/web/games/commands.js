// The commands' fields, and what each may hold at any table.

import { isString, isText, within } from "../common/values.js";

/** @import { Json } from "../common/values.js" */
/** @import { Command } from "./rulebook.js" */

/** @typedef {(value: any) => boolean} Test */

export const MAX_AMOUNT = 1e12;

/** @type {(test: Test) => Test} */
const orNull = (test) => (value) => value === null || test(value);
/** @type {(least: number, most: number) => Test} */
const between = (least, most) => (value) => within(value, least, most);

/** @type {Test} */
const player = (text) => isText(text);
const [amount, round] = [between(1, MAX_AMOUNT), between(1, Number.MAX_SAFE_INTEGER)];
const reference = orNull(isText);
const entropy = orNull((text) => isString(text) && /^[\w-]{16,64}$/.test(text));

/** @type {Record<string, Record<string, Test>>} */
const BY_NAME = {
  join: { player, chips: between(0, MAX_AMOUNT), seat: orNull(between(0, 11)), reference },
  buy_chips: { player, chips: amount, reference },
  cash_out: { player, chips: amount, reference },
  open_bank: { player },
  start_round: { player },
  place_bet: { player, round, amount, entropy },
  pass_round: { player, round },
  close_betting: { player, round },
  cut: { player, round, position: between(1, 51), entropy },
  surrender_bank: { player },
  sit_out: { player },
  sit_in: { player },
  leave: { player, reason: orNull((reason) => ["left", "removed"].includes(reason)), reference },
  void_round: { round, note: (/** @type {unknown} */ text) => isText(text, 1000) },
  close_table: {},
  time_out: {},
  restart_turn: {},
  deal: { round, beacon_signature: isString },
};
const FIELDS = new Map(Object.entries(BY_NAME)); // a name comes from a stranger, and may be "constructor"

/** @param {string} name */
export const fieldsOf = (name) => Object.keys(FIELDS.get(name) ?? {});

/**
 * One that was recognised in a record may have more fields, from its event.
 * @param {Command} command
 */
export const isWellFormed = (command) =>
  Object.entries(FIELDS.get(command.name) ?? {}).every(([field, isAllowed]) => isAllowed(command[field]));

/**
 * The command that a request's body asks for, or null if it is no command's.
 * @type {(name: string, body: Json) => Command | null}
 */
export function requested(name, body) {
  const fields = fieldsOf(name);
  const command = { ...Object.fromEntries(fields.map((field) => [field, body[field] ?? null])), name };
  const isKnown = FIELDS.has(name) && Object.keys(body).every((field) => fields.includes(field));
  return isKnown && isWellFormed(command) ? command : null;
}
