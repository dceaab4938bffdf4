// Deciding a signed refusal again. The operator must not refuse what the rules accept, nor give another reason.

import { requested } from "../games/commands.js";
import { DEFAULT_RULEBOOK, RULEBOOKS } from "../games/registry.js";
import { Refused, demandAllowed } from "../games/rulebook.js";
import { finding } from "./findings.js";

/** @import { Json } from "../common/values.js" */
/** @import { Command, Rulebook, Table } from "../games/rulebook.js" */
/** @import { Finding } from "./judgement.js" */

const UNREADABLE = "A signed refusal is of no request that the service takes.";
const CANCELLABLE = new Set(["join", "buy_chips", "cash_out", "leave"]);
const CANCELLATION = { name: "cancellation" }; // it refuses no move: its request is only the path of one
// What a request may have beside its command's own fields. A `join` has those when it came through `/v1/seats`.
const EXTRA_FIELDS = new Map([
  ["join", ["rules", "labels"]],
  ["buy_chips", ["stay"]],
]);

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
  if (command === CANCELLATION) return null;
  if (refused.if_match !== null && !refused.if_match.includes(version))
    return compare(refused, "version_mismatch", version);
  // A round's evidence does not show how a stay began, so the operator's word for that is taken.
  const namesStay = command.name === "buy_chips" && "stay" in refused.request;
  const isSeated = table.seats.some((seat) => seat.player === command.player);
  if (namesStay && isSeated && refused.code === "wrong_stay") return null;
  return compare(refused, codeFor(rulebook, table, command, now), version);
}

/**
 * `/v1/seats` opens no table for a player whom an empty one would refuse. Only `min_buy_in` can cause that.
 * A cancellation needs no table either.
 * @param {Json} refusal
 * @returns {Finding | null}
 */
export function checkRefusalAtNoTable({ version, hash, refused }) {
  const [join, { rules }] = [commandOf(refused), refused.request];
  const rulebook = rules && RULEBOOKS.get(rules.game ?? DEFAULT_RULEBOOK.name);
  if (version !== null || hash !== null) return finding("refusal", 0, UNREADABLE);
  if (join === CANCELLATION) return null;
  if (join?.name !== "join" || !rulebook) return finding("refusal", 0, UNREADABLE);
  const empty = rulebook.newTable("", { seats: 8, min_buy_in: 0, ...rules }, 0);
  return compare(refused, codeFor(rulebook, empty, join, 0), 0);
}

/** @type {(refused: Json) => Command | null} */
function commandOf({ command, request, code, occurred_at }) {
  if (new Date(occurred_at).toJSON() !== occurred_at) return null;
  const fields = Object.entries(request);
  if (code === "cancelled" && CANCELLABLE.has(command) && fields.length === 1 && "path" in request) return CANCELLATION;
  return requested(command, Object.fromEntries(fields.filter(([name]) => !EXTRA_FIELDS.get(command)?.includes(name))));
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
