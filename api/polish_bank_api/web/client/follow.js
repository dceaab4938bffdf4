// Following a table: by its stream, or by asking often when no connection can be spared for one.
//
// A browser allows six connections to a host, for all of its tabs together. If streams took them all, no move could be
// sent. So tabs share a few places for streams, and one that is hidden or finds none free polls.

/* oxlint-disable no-await-in-loop -- each step waits for the one before */

import { pause } from "../common/waiting.js";
import { Problem, queryOf } from "./http.js";

/** @import { Json } from "../common/values.js" */
/** @import { Http } from "./http.js" */

const STREAMS = 3;
const POLL_MS = 700;
const RETRY_MS = 1000;
const QUIET_MS = 15_000; // the server sends something every 10 s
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
  let cursor = "";
  let isBehind = true;

  async function poll() {
    const table = cursor ? undefined : await http.get(path);
    const after = table && Math.max(0, table.version - RECENT_RECORDS);
    const page = await http.get(`${path}/events`, { cursor, after, limit: 1000 });
    const version = page.items.at(-1)?.version;
    const shown = version || isBehind ? await http.get(path, { version }) : undefined;
    [cursor, isBehind] = [page.cursor, page.has_more];
    if (!signal.aborted) hear(page.items, shown);
  }

  async function stream() {
    const [ending, done] = [new AbortController(), new AbortController()];
    const end = () => ending.abort();
    let watchdog = setTimeout(end, QUIET_MS);
    globalThis.document?.addEventListener("visibilitychange", end, { signal: done.signal });
    try {
      const address = `${path}/events/stream?${queryOf({ cursor })}`;
      const { body } = await http.request(address, { signal: AbortSignal.any([signal, ending.signal]) });
      const reader = /** @type {ReadableStream} */ (body).pipeThrough(new TextDecoderStream()).getReader();
      const read = () => reader.read().catch(() => ({ done: true, value: "" }));
      for (let unread = "", chunk = await read(); !chunk.done; chunk = await read()) {
        clearTimeout(watchdog);
        watchdog = setTimeout(end, QUIET_MS);
        const texts = (unread + chunk.value).split("\n\n");
        unread = texts.pop() ?? "";
        const messages = texts.map(fieldsOf).filter(({ data }) => data);
        cursor = messages.findLast(({ id }) => id)?.id ?? cursor;
        const table = messages.findLast(({ event }) => event === "table");
        const records = messages.filter(({ event }) => !event).map(({ data }) => JSON.parse(data));
        hear(records, table && JSON.parse(table.data));
      }
    } finally {
      clearTimeout(watchdog);
      done.abort();
      end();
    }
  }

  while (!signal.aborted) {
    try {
      await poll();
      if (isBehind) continue;
      const hasStreamed = await inPlaceForStream(http.address, stream).catch(unlessTooMany);
      await pause(hasStreamed ? POLL_MS / 2 : POLL_MS);
    } catch (error) {
      const problem = error instanceof Problem ? error : new Problem(String(error));
      if (signal.aborted || !lose(problem)) return;
      if (problem.code === "history_changed") cursor = "";
      isBehind = true;
      await pause(RETRY_MS * (0.5 + Math.random()));
    }
  }
}

/** @param {string} message */
const fieldsOf = (message) =>
  Object.fromEntries([...message.matchAll(/^(\w+): (.*)$/gm)].map(([, name, value]) => [name, value]));

/**
 * A player who has too many streams can still poll.
 * @param {unknown} error
 */
function unlessTooMany(error) {
  if (error instanceof Problem && error.status === 429) return false;
  throw error;
}

/**
 * @param {string} address
 * @param {() => Promise<void>} stream
 * @returns {Promise<boolean>} whether there was a place
 */
async function inPlaceForStream(address, stream) {
  const run = () => stream().then(() => true);
  if (!globalThis.document) return run();
  if (document.hidden || !navigator.locks || globalThis.origin === "null") return false;
  for (let place = 0; place < STREAMS; place++) {
    const name = `polish-bank stream ${place} from ${new URL(address).host}`;
    if (await navigator.locks.request(name, { ifAvailable: true }, (lock) => Boolean(lock) && run())) return true;
  }
  return false;
}
