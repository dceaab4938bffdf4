// The games. A table's `rules.game` chooses its rulebook here, and nowhere else.

import { drand } from "./drand.js";
import { house } from "./house.js";
import { traditional } from "./traditional.js";

/** @import { Json } from "../common/values.js" */
/** @import { Rulebook } from "./rulebook.js" */

/** @type {Rulebook<any>[]} */
const GAMES = [traditional, house, drand];

export const RULEBOOKS = new Map(GAMES.map((rulebook) => [rulebook.name, rulebook]));

/** The server's default. Records that name no game fail, and get this one's caveats. */
export const DEFAULT_RULEBOOK = GAMES[0];

/** Those of every game: an event of another game breaks the rules, but one of no game may be from a later release. */
export const EVENT_TYPES = new Set(["table_created", ...GAMES.flatMap(({ fold }) => Object.keys(fold))]);

const RULE_NAMES = [...new Set(GAMES.flatMap(({ ruleFields }) => Object.keys(ruleFields)))];

/**
 * The rules that a record states, or null if their game does not allow them. Another game's fields must be absent, and
 * come back as undefined. Fields that no game has are passed over.
 * @param {Json | null | undefined} stated
 * @returns {Json | null}
 */
export function readRules(stated) {
  const fields = RULEBOOKS.get(stated?.game)?.ruleFields;
  if (!stated || !fields) return null;
  /** @param {string} name */
  const isAllowed = (name) => (name in fields ? fields[name](stated[name], stated) : stated[name] === undefined);
  if (!RULE_NAMES.every(isAllowed)) return null;
  return Object.fromEntries(["game", ...RULE_NAMES].map((name) => [name, stated[name]]));
}
