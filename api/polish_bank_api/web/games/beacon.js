// A drand beacon's times, and which one is quicknet.

import { isObject, isString, within } from "../common/values.js";

/** @typedef {{ public_key: string, genesis_time: number, period: number }} Beacon */

/** @type {Beacon} */
const QUICKNET = {
  public_key:
    "83cf0f2896adee7eb8b5f01fcad3912212c437e0073e911fb90022d3e760183c8c4b450b6a0a6c3ac6a5776a2d1064510d1fec758c921cc22b0e17e63aaf4bcb5ed66304de9cf809bd274ca73bab4af5a6e9c76a4bc09e76eae8991ef5ece45a",
  genesis_time: 1692803367,
  period: 3,
};

/** @param {unknown} value */
export const isBeacon = (value) =>
  isObject(value) &&
  isString(value.public_key) &&
  /^[0-9a-f]{192}$/.test(value.public_key) &&
  within(value.genesis_time, 0, 2 ** 32) &&
  within(value.period, 1, 3600);

/**
 * All of it counts: quicknet's key with a later genesis would deal from rounds that are public.
 * @param {Beacon | undefined} beacon
 */
export const isQuicknet = (beacon) =>
  beacon?.public_key === QUICKNET.public_key &&
  beacon.genesis_time === QUICKNET.genesis_time &&
  beacon.period === QUICKNET.period;

/** @param {unknown} text */
export const isSignature = (text) => isString(text) && /^[0-9a-f]{96}$/.test(text);

/** @type {(beacon: Beacon, round: number) => number} */
export const publishedAt = ({ genesis_time, period }, round) => 1000 * (genesis_time + (round - 1) * period);

/** @type {(beacon: Beacon, moment: number) => number} */
export const firstRoundFrom = ({ genesis_time, period }, moment) =>
  Math.max(1, Math.ceil((moment - 1000 * genesis_time) / (1000 * period)) + 1);
