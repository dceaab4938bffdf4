// Tests of values that come from a file.

/** @typedef {Record<string, any>} Json an object whose fields may hold anything until they have been checked */

/**
 * @param {unknown} value
 * @returns {value is Json}
 */
export const isObject = (value) => typeof value === "object" && value !== null && !Array.isArray(value);

/** @param {unknown} value */
export const isString = (value) => typeof value === "string";

/**
 * Whether it is a whole number in that range, with both ends.
 * @param {any} number
 * @param {number} least
 * @param {number} most
 */
export const within = (number, least, most) => Number.isInteger(number) && least <= number && number <= most;

/**
 * @param {unknown} text
 * @param {number} [most] code points
 */
export const isText = (text, most = 128) =>
  isString(text) && within(Array.from(text).length, 1, most) && !/[\p{Cc}\p{Cs}]/u.test(text);
