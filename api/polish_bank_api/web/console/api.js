// The API, with this tab's key. Addresses are relative to the page, so the console works under any prefix.

import { fresh } from "../common/bytes.js";
import { Http, Problem } from "../client/http.js";

/** @import { Json } from "../common/values.js" */

const KEY_NAME = `polish-bank key for ${location.pathname}`;
const UNKNOWN =
  "The server did not confirm this, so it may or may not have been done. Trying again cannot do it twice.";

function refuseKey() {
  dispatchEvent(new Event("key-refused"));
  return Promise.reject(new Error("There is no other key."));
}

export const http = new Http(new URL(".", location.href).href, sessionStorage.getItem(KEY_NAME) ?? "", refuseKey);

/** The key stays in this tab, and is never part of an address. */
export const apiKey = {
  get: () => http.credential,
  set: (/** @type {string} */ key) => sessionStorage.setItem(KEY_NAME, (http.credential = key)),
  forget: () => apiKey.set(""),
};

/** @type {Http["get"]} */
export const get = (path, params) => http.get(path, params);

/** @type {(path: string, body: Json) => string} where this tab keeps the key of a command whose outcome is unknown */
const unsettledName = (path, body) => `polish-bank unsettled ${location.pathname} ${path} ${JSON.stringify(body)}`;

/** @type {(path: string, body: Json) => boolean} */
export const isUnsettled = (path, body) => sessionStorage.getItem(unsettledName(path, body)) !== null;

/**
 * Until a command has had a definite answer, sending the same one again is a retry under its first idempotency key,
 * by whichever button, and even after the page has been loaded again.
 * @type {(path: string, body: Json) => Promise<Json>}
 */
export async function command(path, body) {
  const name = unsettledName(path, body);
  const key = sessionStorage.getItem(name) ?? fresh();
  sessionStorage.setItem(name, key);
  try {
    const answer = await http.command(path, body, { "Idempotency-Key": key })();
    sessionStorage.removeItem(name);
    return answer;
  } catch (error) {
    if (!(error instanceof Problem) || error.code === "unauthorized") throw error;
    const isUnknown = error.isPassing && !["paused", "table_draining"].includes(error.code ?? "");
    if (isUnknown) throw new Problem(UNKNOWN);
    sessionStorage.removeItem(name);
    throw error;
  }
}

/**
 * A file, which may be large.
 * @param {string} path
 */
export const download = async (path) =>
  new Uint8Array(await (await http.request(path, { signal: null })).arrayBuffer());
