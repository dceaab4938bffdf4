// What a game consists of, and how a command is played by one. The rules are written apart from the server's.
//
// Guards refuse a command, consequences announce its events, and only the fold and the clock make a new table. An event
// is folded as soon as it is announced, so each step of a command sees the table that the step before it left.
//
// A recorded event may have fields that a later release added. So a field that must be absent is announced as undefined.

import { fieldsOf, isWellFormed } from "./commands.js";

/** @import { Json } from "../common/values.js" */

/** @typedef {{ seat: number, player: string, chips: number, status: string | undefined }} Seat */
/** @typedef {{ player: string, amount: number, entropy: string | null }} Bet */
/** @typedef {Json & { name: string }} Command its other fields are unchecked until `demandAllowed` has passed */
/** @typedef {{ code: string, version: number, round: number, protects?: string }} Caveat */
/** @typedef {{ version: number, message: string, recorded: unknown, expected: unknown }} WrongSeed */

/**
 * What every game's table has. Times are in milliseconds since 1970.
 * @typedef {object} Table
 * @property {string} id
 * @property {Json} rules
 * @property {string} phase
 * @property {Seat[]} seats
 * @property {string | null} banker
 * @property {number} bank
 * @property {number} round
 * @property {boolean} roundIsOpen
 * @property {Bet[]} bets
 * @property {number} now the time of the latest command
 */

/**
 * A command that is being played.
 * @template {Table} T
 * @typedef {object} Play
 * @property {T} table after the events so far
 * @property {string | null} seed the one that the command published
 * @property {(type: string, fields: Json) => void} announce
 */

/**
 * @template {Table} T
 * @typedef {object} Clock
 * @property {(table: T, command: Command | null) => number | null} deadline the clock may give this command from then
 *   on, and a player only before then
 * @property {(table: T, before: T, byClock: boolean) => T} wind sets the clock after a command
 */

/**
 * @template {Table} T
 * @typedef {object} Deal
 * @property {(records: Json[]) => string | null} seedIn a command's records
 * @property {(table: T, records: Json[]) => Promise<WrongSeed | null>} checkSeed
 * @property {(record: Json, table: T | null, rules: Json) => Caveat[]} caveatsOf what a record cannot prove. The table is
 *   as the record's command left it, or null if that command broke the rules.
 */

/**
 * @template {Table} T
 * @typedef {object} Rulebook
 * @property {string} name a table's `rules.game`
 * @property {string} title
 * @property {Record<string, (value: any, rules: Json) => boolean>} ruleFields
 * @property {(id: string, rules: Json, now: number) => T} newTable
 * @property {(empty: T, started: Json) => T | null} openingPosition that a round_started states, or null if impossible
 * @property {(events: Json[], byClock: boolean, table: T) => Command | null} recognise
 * @property {Record<string, (table: T, command: Command) => void>} guards one for each command that the game
 *   has; it throws a Refused, or passes
 * @property {Record<string, (play: Play<T>, command: Command) => void | Promise<void>>} consequences by command
 * @property {(play: Play<T>) => void} [closingSteps] follow every command's own consequences
 * @property {Record<string, (table: T, event: Json) => Partial<T>>} fold by event; each gives the fields that change
 * @property {Clock<T>} clock
 * @property {Deal<T>} deal
 */

export class Refused extends Error {
  /**
   * @param {string} code the server's for this refusal, or "malformed" for what the server would not have decided
   * @param {string} message
   */
  constructor(code, message) {
    super(message);
    this.code = code;
  }
}

/**
 * @param {unknown} condition
 * @param {string} code
 * @param {string} otherwise
 * @returns {asserts condition}
 */
export function demand(condition, code, otherwise) {
  if (!condition) throw new Refused(code, otherwise);
}

/**
 * Another game's guards, less one command's.
 * @type {<Guard>(guards: Record<string, Guard>, command: string) => Record<string, Guard>}
 */
export const without = (guards, command) =>
  Object.fromEntries(Object.entries(guards).filter(([name]) => name !== command));

/**
 * It throws a Refused if the rules forbid the command. The first guard that objects gives the code, as on the server.
 * @template {Table} T
 * @param {Rulebook<T>} rulebook
 * @param {T} table
 * @param {Command} command
 * @param {number} now
 */
export function demandAllowed(rulebook, table, command, now) {
  const { name, player } = command;
  demand(isWellFormed(command), "malformed", "It is malformed.");
  demand(table.phase !== "closed", "table_closed", "The table is closed.");
  demand(name in rulebook.guards, "wrong_game", "This game has no such command.");
  const isSeated = table.seats.some((seat) => seat.player === player);
  demand(isSeated || name === "join" || !fieldsOf(name).includes("player"), "not_seated", "The player is not seated.");
  rulebook.guards[name]({ ...table, now }, command);
}

/**
 * The events that the rules give for a command, and the table after them. It throws a Refused if they forbid it.
 * @template {Table} T
 * @param {Rulebook<T>} rulebook
 * @param {T} table
 * @param {Command | null} command as `recognise` gives it
 * @param {{ now: number, seed: string | null, byClock: boolean }} circumstances
 */
export async function decide(rulebook, table, command, { now, seed, byClock }) {
  demand(command, "malformed", "No command begins with this event.");
  demandAllowed(rulebook, table, command, now);

  /** @type {Json[]} */
  const events = [];
  /** @type {Play<T>} */
  const play = {
    table: { ...table, now },
    seed,
    announce(type, fields) {
      const event = { type, ...fields };
      events.push(event);
      play.table = { ...play.table, ...rulebook.fold[type](play.table, event) };
    },
  };
  await rulebook.consequences[command.name](play, command);
  rulebook.closingSteps?.(play);
  return { events, table: rulebook.clock.wind(play.table, table, byClock) };
}
