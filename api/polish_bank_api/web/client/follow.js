// Following a table. It polls, except while its stream is seen to work, so no failure of the stream can stop it.

/* oxlint-disable no-await-in-loop -- each step waits for the one before */

import { pause } from "../common/waiting.js";
import { Problem, UNREACHABLE } from "./http.js";
import { keepStreaming } from "./stream.js";

/** @import { Json } from "../common/values.js" */
/** @import { Http } from "./http.js" */

const POLL_MS = 700;
const RETRY_MS = 1000;
const QUIET_MS = 2500; // the server sends something every 2 s, so a stream that is quiet for longer is in doubt
const LOST_MS = 3500; // without a word from the server, by either route
const RECENT_RECORDS = 80;

/**
 * @typedef {object} Listener
 * @property {(records: Json[], table: Json | undefined) => void} hear the table is after the last whole command
 * @property {(problem: Problem) => boolean} lose says whether to try again
 */

/**
 * It begins with the table and its recent records, and goes on until `signal` or the listener says to stop.
 * @param {Http} http
 * @param {string} path the table's
 * @param {AbortSignal} signal
 * @param {Listener} listener
 */
export async function follow(http, path, signal, { hear, lose }) {
  /** How far it has come, by either route: the latest record's cursor and version, and the latest table's version. */
  let reached = { cursor: "", record: 0, table: 0 };
  let [heardAt, streamedAt] = [performance.now(), -Infinity];
  /** @type {(() => void) | undefined} ends the rest between polls */
  let wake;
  /** @type {AbortController | undefined} */
  let streaming;

  /** @type {(records: Json[], table: Json | undefined, cursor: string) => void} */
  function take(records, table, cursor) {
    const version = records.at(-1)?.version ?? 0;
    if (version > reached.record) [reached.cursor, reached.record] = [cursor, version];
    reached.table = Math.max(reached.table, table?.version ?? 0);
    heardAt = performance.now();
    if (!signal.aborted) hear(records, table);
  }

  /** @type {(address: string, params?: Json) => Promise<Json>} */
  async function ask(address, params) {
    const patience = Math.max(LOST_MS - QUIET_MS, heardAt + LOST_MS - performance.now());
    const alarm = setTimeout(() => signal.aborted || lose(new Problem(UNREACHABLE)), patience);
    const answer = await http.get(address, params).finally(() => clearTimeout(alarm));
    heardAt = performance.now();
    return answer;
  }

  /** It says whether there is more to read. */
  async function poll() {
    const { cursor } = reached;
    const after = cursor ? undefined : Math.max(0, (await ask(path)).version - RECENT_RECORDS);
    const page = await ask(`${path}/events`, { cursor, after, limit: 1000 });
    const version = page.items.at(-1)?.version ?? reached.record;
    take(page.items, version > reached.table ? await ask(path, { version }) : undefined, page.cursor);
    return page.has_more;
  }

  function startStreaming() {
    const own = new AbortController();
    void keepStreaming(http, path, own.signal, {
      cursor: () => reached.cursor,
      hear(records, table, cursor) {
        streamedAt = performance.now();
        take(records, table, cursor);
      },
      end() {
        if (streamedAt > -Infinity) wake?.();
        streamedAt = -Infinity;
      },
    });
    return own;
  }

  /** @param {number} milliseconds */
  function rest(milliseconds) {
    return new Promise((resolve) => {
      const timer = setTimeout(resolve, milliseconds);
      wake = () => resolve(clearTimeout(timer));
    });
  }

  signal.addEventListener("abort", () => streaming?.abort());
  while (!signal.aborted) {
    const trustedFor = streamedAt + QUIET_MS - performance.now();
    try {
      if (trustedFor > 0) await rest(trustedFor);
      else if (!(await poll()) && !signal.aborted) {
        streaming ??= startStreaming();
        await rest(POLL_MS);
      }
    } catch (error) {
      const problem = error instanceof Problem ? error : new Problem(String(error));
      streaming?.abort();
      [streaming, streamedAt] = [undefined, -Infinity];
      if (signal.aborted || !lose(problem)) return;
      if (problem.code === "history_changed") reached = { cursor: "", record: 0, table: 0 };
      await pause(RETRY_MS * (0.5 + Math.random()));
    }
  }
}
