// Every view has an address after the #, such as #/tables/ID/rounds/3?zone=UTC, which can go in a ticket.

import { element } from "../common/dom.js";
import { queryOf } from "../client/http.js";

/** @import { Child } from "../common/dom.js" */

export function currentAddress() {
  const [path, ...query] = location.hash.slice(1).split("?");
  const params = Object.fromEntries(new URLSearchParams(query.join("?")));
  return { path: path.replace(/\/$/, "") || "/tables", params };
}

/** The zone in which times are typed and shown. */
export const zone = () => currentAddress().params.zone || Intl.DateTimeFormat().resolvedOptions().timeZone;

/**
 * @param {string} path
 * @param {Record<string, unknown>} [params]
 */
export const addressOf = (path, params = {}) => `#${path}?${queryOf({ ...params, zone: params.zone ?? zone() })}`;

/**
 * @param {Child | Child[]} label
 * @param {string} path
 * @param {Record<string, unknown>} [params]
 */
export const link = (label, path, params) => Object.assign(element("a", label), { href: addressOf(path, params) });

/** @param {string} id */
export const shortId = (id) => id.slice(0, 8);

/**
 * @param {string} id
 * @param {number} [version]
 */
export const tableLink = (id, version) => link(`Table ${shortId(id)}`, `/tables/${id}`, { version });
