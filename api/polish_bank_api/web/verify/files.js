// @ts-nocheck
// Reading files as people save them. A file that cannot be used throws an Unusable, with the cause.

import { isObject, isString } from "../common/values.js";
import { RULEBOOKS } from "../games/registry.js";

export class Unusable extends Error {}

const FORMATS = [1, 2];
export const MAX_FILE_BYTES = 64 * 2 ** 20;
const [MAX_BRACKETS, MAX_COMMAS] = [2_000_000, 8_000_000];
const TOKENS = /("[^"\\]*(?:\\.[^"\\]*)*")(\s*:)?|[{}]|-?(\d+)(?:\.(\d+))?(?:[eE]([+-]?\d+))?/g;

export function textOf(bytes) {
  if (bytes.length > MAX_FILE_BYTES) throw new Unusable("it is larger than the limit of 64 MiB");
  const encoding =
    bytes[0] === 0xfe || bytes[0] === 0 ? "utf-16be" : bytes[0] === 0xff || bytes[1] === 0 ? "utf-16le" : "utf-8";
  let text;
  try {
    text = new TextDecoder(encoding, { fatal: true }).decode(bytes);
  } catch {
    throw new Unusable("it is not UTF-8 or UTF-16 text");
  }
  if (!text.trim()) throw new Unusable("it is empty");
  if (text.trimStart().startsWith("<")) throw new Unusable("it is a web page, and not JSON. Download the file itself");
  return text;
}

function countIn(text, signs) {
  let count = 0;
  for (const sign of signs) for (let at = text.indexOf(sign); at >= 0; at = text.indexOf(sign, at + 1)) count++;
  return count;
}

// JSON.parse keeps the last of two equal keys and rounds 1.00000000000000000001 to 1. Either would let
// one file say two things, so a second pass refuses the first and turns the second into no number at all.
export function parseJson(text) {
  const opened = countIn(text, "{[");
  if (opened > MAX_BRACKETS || countIn(text, ",") > MAX_COMMAS) throw new Unusable("it is past the limit of 2,000,000 brackets or 8,000,000 commas");
  const open = [];
  const check = (token, string, colon, whole, fraction = "", exponent = "0") => {
    if (token === "{") open.push(new Set());
    if (token === "}") open.pop();
    if (colon) {
      const key = JSON.parse(string);
      if (open.at(-1).has(key)) throw new Error(`the key ${string} is a duplicate`);
      open.at(-1).add(key);
    }
    if (whole === undefined || !Number.isInteger(Number(token))) return token;
    return /[1-9]/.test((whole + fraction).slice(Math.max(0, whole.length + Number(exponent)))) ? "1e999" : token;
  };
  try {
    JSON.parse(text);
    return JSON.parse(text.replace(TOKENS, check));
  } catch (error) {
    if (opened > countIn(text, "}]")) throw new Unusable("it is cut off before its JSON ends. Download it again");
    throw new Unusable(`it is not sound JSON: ${error.message}`);
  }
}

export function readEvidence(bytes) {
  const value = parseJson(textOf(bytes));
  if (isObject(value) && Number.isInteger(value.format) && !FORMATS.includes(value.format)) {
    throw new Unusable(`it has format ${value.format}, and this verifier is too old to read that`);
  }
  const game = value?.records?.[0]?.event?.rules?.game;
  if (isString(game) && !RULEBOOKS.has(game)) {
    throw new Unusable(`this verifier is too old to know the game ${JSON.stringify(game.slice(0, 40))}`);
  }
  const isRecord = (record) =>
    isObject(record) && isString(record.table_id) && Number.isInteger(record.version) && isObject(record.event) &&
    typeof record.ends_command === "boolean" && isString(record.hash);
  const sound = isObject(value) && FORMATS.includes(value.format) &&
    Array.isArray(value.records) && value.records.length > 0 && value.records.every(isRecord) &&
    Array.isArray(value.receipts) && value.receipts.every(isString);
  if (!sound) throw new Unusable("it is not evidence: that has a format, whole records and their receipts");
  return value;
}

// A Map from each Ed25519 key's kid to its x.
export function readKeys(bytes) {
  const value = parseJson(textOf(bytes));
  if (!Array.isArray(value?.keys)) throw new Unusable("it is not a key set (JWKS)");
  const keys = new Map();
  for (const { kid = "", x } of value.keys.filter((key) => key?.kty === "OKP" && key.crv === "Ed25519")) {
    if (!/^[\w-]{42}[AEIMQUYcgkosw048]$/.test(x) || (keys.get(kid) ?? x) !== x) {
      throw new Unusable(`the key ${JSON.stringify(kid)} is damaged, or its name is used twice`);
    }
    keys.set(kid, x);
  }
  if (!keys.size) throw new Unusable("it holds no Ed25519 key");
  return keys;
}

export function readKeptReceipt(bytes) {
  const text = textOf(bytes).trim();
  const saved = text.startsWith("{") ? parseJson(text) : { receipt: text };
  const found = saved.receipt ?? saved.refusal;
  const receipt = isString(found) ? found.replace(/^"+|"+$|\s/g, "") : "";
  if (receipt.split(".").length !== 3) throw new Unusable("it is neither a receipt nor a saved answer to a command");
  return receipt;
}
