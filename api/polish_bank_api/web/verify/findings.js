// What a verifier reports when something cannot be right.

/** @import { Finding } from "./judgement.js" */

/** @type {(code: string, version: number, message: string, recorded?: unknown, expected?: unknown) => Finding} */
export const finding = (code, version, message, recorded = null, expected = null) => ({
  code,
  version,
  message,
  recorded,
  expected,
});
