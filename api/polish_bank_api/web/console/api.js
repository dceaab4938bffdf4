// The API, with this tab's key. Addresses are relative to the page, so the console works under any prefix.

import { Http, Problem } from "../client/http.js";

/** @import { Json } from "../common/values.js" */

const KEY_NAME = `polish-bank key for ${location.pathname}`;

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

/**
 * Calling the result again is a retry, which cannot act twice.
 * @type {(path: string, body: Json) => () => Promise<Json>}
 */
export function command(path, body) {
  const attempt = http.command(path, body);
  const unknown =
    "The server did not confirm this, so it may or may not have been done. “Try again” cannot do it twice.";
  return () => attempt().catch((error) => Promise.reject(error.isPassing ? new Problem(unknown) : error));
}

/**
 * A file, which may be large.
 * @param {string} path
 */
export const download = async (path) =>
  new Uint8Array(await (await http.request(path, { signal: null })).arrayBuffer());
