// Keeping a table's stream open, whenever a connection can be spared for it.
//
// A browser allows six connections to a host, for all of its tabs together. If streams took them all, no move could be
// sent. So tabs share a few places for streams, and one that is hidden or finds none free goes without.

/* oxlint-disable no-await-in-loop -- each step waits for the one before */

import { pause } from "../common/waiting.js";
import { queryOf } from "./http.js";

/** @import { Json } from "../common/values.js" */
/** @import { Http } from "./http.js" */

const STREAMS = 3;
const RETRY_MS = 1000;
const LONGEST_RETRY_MS = 60_000;
const SILENT_MS = 10_000; // then the stream is given up

/**
 * @typedef {object} Reader
 * @property {() => string} cursor where to resume
 * @property {(records: Json[], table: Json | undefined, cursor: string) => void} hear also called for a keep-alive
 * @property {() => void} end the stream has stopped, for whatever reason
 */

/**
 * No failure is reported: the polling takes over, and meets any that matters. A stream that never gives anything, as
 * behind some proxies, is tried less and less often.
 * @type {(http: Http, path: string, signal: AbortSignal, reader: Reader) => Promise<void>}
 */
export async function keepStreaming(http, path, signal, reader) {
  for (let wait = RETRY_MS; !signal.aborted; await pause(wait)) {
    const stream = async () => {
      wait = Math.min(2 * wait, LONGEST_RETRY_MS);
      try {
        for await (const messages of read(
          http,
          `${path}/events/stream?${queryOf({ cursor: reader.cursor() })}`,
          signal,
        )) {
          wait = RETRY_MS;
          const records = messages.filter(({ event }) => !event);
          const table = messages.findLast(({ event }) => event === "table");
          reader.hear(
            records.map(({ data }) => JSON.parse(data)),
            table && JSON.parse(table.data),
            records.at(-1)?.id,
          );
        }
      } finally {
        reader.end();
      }
    };
    await inFreePlace(http.address, stream).catch(() => {});
  }
}

/**
 * The messages of each chunk, as it comes. It ends when the tab is hidden.
 * @param {Http} http
 * @param {string} address
 * @param {AbortSignal} signal
 * @returns {AsyncGenerator<Json[]>}
 */
async function* read(http, address, signal) {
  if (signal.aborted) return;
  const ending = new AbortController();
  const [end, whileOpen] = [() => ending.abort(), { signal: ending.signal }];
  signal.addEventListener("abort", end, whileOpen);
  globalThis.document?.addEventListener("visibilitychange", end, whileOpen);
  let watchdog = setTimeout(end, SILENT_MS);
  try {
    const { body } = await http.request(address, whileOpen);
    const [chunks, decoder] = [/** @type {ReadableStream} */ (body).getReader(), new TextDecoder()];
    for (let unread = "", chunk = await chunks.read(); !chunk.done; chunk = await chunks.read()) {
      clearTimeout(watchdog);
      watchdog = setTimeout(end, SILENT_MS);
      const texts = (unread + decoder.decode(chunk.value, { stream: true })).split("\n\n");
      unread = (texts.pop() ?? "").replace(/^(:.*\n)+/, ""); // keep-alives would pile up at a quiet table
      yield texts.map(fieldsOf).filter(({ data }) => data);
    }
  } finally {
    clearTimeout(watchdog);
    end();
  }
}

/** @param {string} message */
const fieldsOf = (message) =>
  Object.fromEntries([...message.matchAll(/^(\w+): (.*)$/gm)].map(([, name, value]) => [name, value]));

/**
 * It throws where a browser has no locks, or blocks them with the rest of a site's data.
 * @type {(address: string, stream: () => Promise<void>) => Promise<void>}
 */
async function inFreePlace(address, stream) {
  if (!globalThis.document) return stream();
  for (let place = 0, hasRun = false; place < STREAMS && !hasRun && !document.hidden; place++) {
    const name = `polish-bank stream ${place} from ${new URL(address).host}`;
    hasRun = await navigator.locks.request(name, { ifAvailable: true }, (lock) =>
      lock ? stream().then(() => true) : false,
    );
  }
  return undefined;
}
