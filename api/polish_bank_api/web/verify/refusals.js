// Deciding a signed refusal again. The operator must not refuse what the rules accept, nor give another reason.

import { requested } from "../games/commands.js";
import { DEFAULT_RULEBOOK, RULEBOOKS } from "../games/registry.js";
import { Refused, demandAllowed } from "../games/rulebook.js";
import { finding } from "./findings.js";

/** @import { Json } from "../common/values.js" */
/** @import { Command, Rulebook, Table } from "../games/rulebook.js" */
/** @import { Finding } from "./judgement.js" */

const UNREADABLE = "A signed refusal is of no request that the service takes.";

/**
 * @param {Json} refusal
 * @param {Json} record the one that it names
 * @param {Table} table as that record's command left it
 * @returns {Finding | null}
 */
export function checkRefusal({ refused }, { version, ends_command }, table) {
  const [command, now] = [commandOf(refused), Date.parse(refused.occurred_at)];
  if (!command) return finding("refusal", version, UNREADABLE);
  if (!ends_command || now < table.now)
    return finding("refusal", version, "A command was refused at a table that was not yet in that state.");
  const rulebook = RULEBOOKS.get(table.rules.game) ?? DEFAULT_RULEBOOK;
  if (now >= (rulebook.clock.deadline(table, null) ?? Infinity))
    return finding("refusal", version, "A command was refused after the deadline, on the turn that had ended.");
  const isMismatch = refused.if_match !== null && !refused.if_match.includes(version);
  return compare(refused, isMismatch ? "version_mismatch" : codeFor(rulebook, table, command, now), version);
}

/**
 * `/v1/seats` opens no table for a player whom an empty one would refuse. Only `min_buy_in` can cause that.
 * @param {Json} refusal
 * @returns {Finding | null}
 */
export function checkRefusalAtNoTable({ version, hash, refused }) {
  const [join, { rules }] = [commandOf(refused), refused.request];
  const rulebook = rules && RULEBOOKS.get(rules.game ?? DEFAULT_RULEBOOK.name);
  if (join?.name !== "join" || !rulebook || version !== null || hash !== null) return finding("refusal", 0, UNREADABLE);
  const empty = rulebook.newTable("", { seats: 8, min_buy_in: 0, ...rules }, 0);
  return compare(refused, codeFor(rulebook, empty, join, 0), 0);
}

/** @type {(refused: Json) => Command | null} */
function commandOf({ command, request, occurred_at }) {
  const { rules: _rules, labels: _labels, ...ofJoin } = request; // `/v1/seats` takes those two beside a join's own
  const time = new Date(occurred_at);
  return time.toJSON() === occurred_at ? requested(command, command === "join" ? ofJoin : request) : null;
}

/** @type {(rulebook: Rulebook<any>, table: Table, command: Command, now: number) => string | null} */
function codeFor(rulebook, table, command, now) {
  if (["time_out", "restart_turn"].includes(command.name)) return "time_out_not_due";
  try {
    demandAllowed(rulebook, table, command, now);
    return null;
  } catch (error) {
    if (error instanceof Refused) return error.code;
    throw error;
  }
}

/** @type {(refused: Json, due: string | null, version: number) => Finding | null} */
function compare({ command, code }, due, version) {
  if (due === code) return null;
  if (due === null)
    return finding(
      "refusal",
      version,
      `The operator refused a command (${command}) that the rules accept.`,
      code,
      "accepted",
    );
  return finding("refusal", version, `The operator refused a command (${command}) for a false reason.`, code, due);
}
