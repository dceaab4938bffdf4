// The table and the token. They come in the address's fragment, or from the page that embeds this one.

import { hearParent, tellParent } from "./frame.js";
import { recall, remember } from "./remembered.js";

/** @type {((token: string) => void) | undefined} for as long as a new token is awaited */
let onToken;

/** The token is taken out of the address, so that it is neither copied with a link nor listed in the history. */
export function takePass() {
  const fragment = new URLSearchParams(location.hash.slice(1));
  const table = fragment.get("table") ?? "";
  const given = fragment.get("token");
  fragment.delete("token");
  history.replaceState(history.state, "", `#${fragment}`);
  if (given) remember("sessionStorage", `pass ${table}`, given);
  return { table, token: given || recall("sessionStorage", `pass ${table}`) };
}

/**
 * A new token comes as a message from the embedding page, or in a new fragment.
 * @param {string} table
 * @returns {Promise<string>}
 */
export function awaitToken(table) {
  tellParent("token-needed", { table });
  return new Promise((resolve) => (onToken = resolve)).finally(() => (onToken = undefined));
}

/** @param {string} table */
export function listenForTokens(table) {
  hearParent("token", ({ token }) => {
    remember("sessionStorage", `pass ${table}`, String(token));
    onToken?.(String(token));
  });
  addEventListener("hashchange", () => {
    const isThisTable = new URLSearchParams(location.hash.slice(1)).get("table") === table;
    if (isThisTable && onToken) onToken(takePass().token);
    else location.reload();
  });
}
