// Amounts that must fit a small place.

import { chips } from "../common/dom.js";

const COMPACT = new Intl.NumberFormat("en", { notation: "compact", maximumSignificantDigits: 3 });

/**
 * Such as "2.5K". It rounds down, so that nobody seems to have more than they do.
 * @param {number} amount
 */
export function compact(amount) {
  const step = 10 ** Math.max(0, String(amount).length - 3);
  return COMPACT.format(amount - (amount % step));
}

/**
 * Exact up to five digits.
 * @param {number} amount
 */
export const short = (amount) => (amount < 100_000 ? chips(amount) : compact(amount));

/**
 * Only digits: "1,000" and "1.000" mean different things to different people.
 * @param {HTMLInputElement} input
 */
export const numberIn = ({ value }) => (/^\d+$/.test(value.trim()) ? Number(value) : NaN);
