// The card room's page, if this one is in its frame: what it is told, and the names that it gives the players.

import { isObject, isString } from "../common/values.js";

const LONGEST_NAME = 64;

export const isFramed = parent !== window;

/** @type {Map<string, string>} by player. They are only ever drawn. */
export const names = new Map();

/** @type {(type: string, fields: object) => void} */
export function tellParent(type, fields) {
  if (isFramed) parent.postMessage({ type: `polish-bank:${type}`, ...fields }, "*");
}

/** @type {(type: string, listener: (data: Record<string, unknown>) => void) => void} */
export function hearParent(type, listener) {
  addEventListener("message", ({ source, data }) => {
    if (isFramed && source === parent && data?.type === `polish-bank:${type}`) listener(data);
  });
}

/** @param {() => void} onChange */
export function listenForNames(onChange) {
  hearParent("names", (data) => {
    for (const [player, name] of Object.entries(isObject(data.names) ? data.names : {}))
      if (isString(name) && name.trim()) names.set(player, Array.from(name.trim()).slice(0, LONGEST_NAME).join(""));
    onChange();
  });
}

/**
 * The room's page replaces the whole tab, or just this frame where a sandbox forbids that.
 * @param {HTMLAnchorElement} link
 */
export function followOutOfFrame(link) {
  link.addEventListener("click", (event) => {
    try {
      if (!isFramed || !top) return;
      top.location.href = link.href;
      event.preventDefault();
    } catch {
      // Then the link is followed as usual.
    }
  });
}
