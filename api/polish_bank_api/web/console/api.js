// The public API. Addresses are relative to the page, so the console works under any prefix.

import { toHex } from "../common/bytes.js";

/** @import { Json } from "../common/values.js" */

const KEY_NAME = `polish-bank key for ${location.pathname}`;
const PATIENCE_MS = 20_000;
const QUIET_STREAM_MS = 25_000; // the server sends something every 10 s

/** A request that failed. Without a `code`, it is not known whether the server acted. */
export class Problem extends Error {
  /**
   * @param {string} detail
   * @param {number} [status]
   * @param {string} [code]
   */
  constructor(detail, status = 0, code) {
    super(detail);
    this.status = status;
    this.code = code;
  }

  get isPassing() {
    return !this.code || this.status >= 500;
  }
}

/** The key stays in this tab, and is never part of an address. */
export const apiKey = {
  get: () => sessionStorage.getItem(KEY_NAME),
  set: (/** @type {string} */ key) => sessionStorage.setItem(KEY_NAME, key),
  forget: () => sessionStorage.removeItem(KEY_NAME),
};

/** For an idempotency key, or for entropy. */
export const fresh = () => toHex(crypto.getRandomValues(new Uint8Array(16)));

/** @param {Record<string, unknown>} params of which the empty ones are left out */
export function queryOf(params) {
  const given = Object.entries(params).filter(([, value]) => value !== undefined && value !== null && value !== "");
  return new URLSearchParams(given.map(([name, value]) => [name, String(value)])).toString();
}

/**
 * @param {string} path
 * @param {RequestInit} [options]
 */
export async function request(path, options = {}) {
  let response;
  try {
    response = await fetch(path, {
      cache: "no-store",
      ...options,
      headers: { Authorization: `Bearer ${apiKey.get()}`, ...options.headers },
    });
  } catch {
    throw new Problem("The server cannot be reached.");
  }
  if (response.ok) return response;
  const problem = await response.json().catch(() => ({}));
  if (problem.code === "unauthorized") dispatchEvent(new Event("key-refused"));
  throw new Problem(problem.detail ?? `The server answered ${response.status}.`, response.status, problem.code);
}

/**
 * @param {string} path
 * @param {Record<string, unknown>} [params]
 * @returns {Promise<Json>}
 */
export async function get(path, params = {}) {
  const query = queryOf(params);
  return (await request(query ? `${path}?${query}` : path, { signal: AbortSignal.timeout(PATIENCE_MS) })).json();
}

/**
 * A command with an idempotency key of its own. Calling the result again is a retry, which cannot act twice.
 * @param {string} path
 * @param {Json} body
 * @returns {() => Promise<Json>}
 */
export function command(path, body) {
  const options = {
    method: "POST",
    body: JSON.stringify(body),
    headers: { "Content-Type": "application/json", "Idempotency-Key": fresh() },
  };
  return async () => {
    try {
      return await (await request(path, { ...options, signal: AbortSignal.timeout(PATIENCE_MS) })).json();
    } catch (error) {
      if (error instanceof Problem && !error.isPassing) throw error;
      throw new Problem(
        "The server did not confirm this, so it may or may not have been done. “Try again” cannot do it twice.",
      );
    }
  };
}

/**
 * Follow a table's stream until `signal` says to stop. An EventSource cannot send the key, so this reads it by hand.
 * @param {string} path
 * @param {AbortSignal} signal
 * @param {(table: Json) => void} onTable called with the table as it is on connecting, and after each command
 * @param {() => void} onLost
 */
export async function followTable(path, signal, onTable, onLost) {
  while (!signal.aborted) {
    // oxlint-disable-next-line no-await-in-loop
    await readStream(`${path}/events/stream?start=now`, signal, onTable).catch(() => {});
    if (!signal.aborted) onLost();
    // oxlint-disable-next-line no-await-in-loop
    await new Promise((resolve) => setTimeout(resolve, 1000));
  }
}

/**
 * @param {string} path
 * @param {AbortSignal} signal
 * @param {(table: Json) => void} onTable
 */
async function readStream(path, signal, onTable) {
  const quiet = new AbortController();
  let watchdog = setTimeout(() => quiet.abort(), QUIET_STREAM_MS);
  const { body } = await request(path, { signal: AbortSignal.any([signal, quiet.signal]) });
  let unread = "";
  /** @param {string} text */
  function write(text) {
    clearTimeout(watchdog);
    watchdog = setTimeout(() => quiet.abort(), QUIET_STREAM_MS);
    const messages = (unread + text).split("\n\n");
    unread = messages.pop() ?? "";
    const tables = messages.flatMap((message) => message.split("event: table\ndata: ").slice(1));
    for (const data of tables.slice(-1)) onTable(JSON.parse(data));
  }
  await body?.pipeThrough(new TextDecoderStream()).pipeTo(new WritableStream({ write }));
}
