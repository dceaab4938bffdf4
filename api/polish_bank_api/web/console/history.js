// The part of a table's history that is around one version.

import { isInRound } from "../common/words.js";
import { element } from "../common/dom.js";
import { isAnOrder } from "../common/story.js";
import { get } from "./api.js";

/** @import { Turn } from "../common/story.js" */
/** @import { Json } from "../common/values.js" */

const BEFORE = 60;
const AFTER = 15;
const MOST_REFUSALS = 200;
const LATE_MS = 3_600_000; // how long after the last record a refusal is still looked for

/**
 * The refusals from one record until a while after another.
 * @param {string} tableId
 * @param {Json} first
 * @param {Json} [last] none for all since
 */
export async function refusalsFrom(tableId, first, last) {
  const to = last && new Date(Date.parse(last.occurred_at) + LATE_MS).toISOString();
  const page = await get("v1/commands", {
    table_id: tableId,
    refused: true,
    from: first.occurred_at,
    to,
    limit: MOST_REFUSALS,
  });
  return { items: /** @type {Json[]} */ (page.items), isWhole: !page.has_more };
}

export const moreRefusals = () => element("p.quiet", "There were more refusals than are shown. Find lists them all.");

export class History {
  /** @type {Map<string, Promise<Json>>} the table before a record, by that record's hash */
  #tablesBefore = new Map();
  /** @type {Map<string, Json>} the commands at the time of a record, by that record's hash */
  #commands = new Map();

  /** @param {string} tableId */
  constructor(tableId) {
    this.tableId = tableId;
    this.path = `v1/tables/${tableId}`;
  }

  /**
   * @param {number} version
   * @returns {Promise<{ records: Json[], refusals: Json[], isWhole: boolean, endedTurns: Map<number, Turn>, notes: Map<number, string> }>}
   */
  async around(version) {
    const after = Math.max(0, version - BEFORE);
    const { items: records, has_more } = await get(`${this.path}/events`, { after, limit: version - after + AFTER });
    const last = records.at(-1);
    const [{ items, isWhole }, endedTurns, notes] = await Promise.all([
      refusalsFrom(this.tableId, records[0], has_more ? last : undefined),
      this.#endedTurns(records),
      this.#notes(records),
    ]);
    return { records, refusals: items.filter((each) => each.version <= last.version), isWhole, endedTurns, notes };
  }

  /**
   * The reason for a removal or a drain is in no record, but with its logged command.
   * @param {Json[]} records
   */
  async #notes(records) {
    const orders = records.filter(
      (_, place) => isAnOrder(records, place) && records[place].event.type !== "round_voided",
    );
    const notes = orders.map(async ({ hash, version, occurred_at: from, event }) => {
      const to = new Date(Date.parse(from) + 1).toISOString();
      const search = { table_id: this.tableId, player: event.player, refused: false, from, to };
      const page = await (this.#commands.get(hash) ?? get("v1/commands", search));
      this.#commands.set(hash, page);
      return /** @type {const} */ ([
        version,
        page.items.find((/** @type {Json} */ each) => each.version >= version)?.detail,
      ]);
    });
    return new Map(await Promise.all(notes));
  }

  /**
   * The records do not state the deadline that the clock acted on, but the table before them does.
   * @param {Json[]} records
   */
  async #endedTurns(records) {
    /** @type {Map<number, Turn>} */
    const turns = new Map();
    const byClock = records.filter(({ actor }, place) => actor === null && records[place - 1]?.ends_command);
    await Promise.all(
      byClock.map(async ({ hash, version }) => {
        const asked = this.#tablesBefore.get(hash) ?? get(this.path, { version: version - 1 });
        const { phase, round, banker, deadline } = await asked;
        this.#tablesBefore.set(hash, asked);
        if (deadline)
          turns.set(version, { phase, owner: isInRound({ phase }) ? round : banker, deadline: Date.parse(deadline) });
      }),
    );
    return turns;
  }
}
