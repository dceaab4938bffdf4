// Receipts and signed refusals: compact JWS, signed with Ed25519, that name a record by its hash.

import { fromBase64url, utf8 } from "../common/bytes.js";
import { isObject, isString } from "../common/values.js";
import { parseJson } from "./files.js";

/** @import { Json } from "../common/values.js" */

/** In place of the keys, for a browser that cannot check a signature. Every receipt is then taken at its word. */
export const ON_TRUST = new Map();

/** @type {(value: unknown, test: (value: any) => boolean) => boolean} */
const isNullOr = (value, test) => value === null || test(value);

/** @param {Json} claim */
const isRefusal = ({ table_id, version, hash, refused }) =>
  isObject(refused) &&
  isObject(refused.request) &&
  [refused.command, refused.code, refused.occurred_at].every(isString) &&
  [table_id, hash, refused.actor, refused.idempotency_key].every((each) => isNullOr(each, isString)) &&
  isNullOr(version, Number.isInteger) &&
  isNullOr(refused.if_match, (versions) => Array.isArray(versions) && versions.every(Number.isInteger));

/**
 * What it says, unchecked. Null if it is not a receipt or a refusal at all.
 * @param {string} receipt
 * @returns {{ header: Json, claim: Json, signature: BufferSource } | null}
 */
export function partsOf(receipt) {
  try {
    const parts = receipt.split(".").map(fromBase64url);
    const [header, claim] = parts.slice(0, 2).map((part) => parseJson(new TextDecoder().decode(part)));
    const isClaim = "refused" in claim ? isRefusal(claim) : isString(claim.table_id) && Number.isInteger(claim.version);
    return parts.length === 3 && isString(header.kid) && isClaim ? { header, claim, signature: parts[2] } : null;
  } catch {
    return null;
  }
}

/**
 * What it vouches for; or else the key that it names and `keys` lacks, or its `fault`.
 * @param {string} receipt
 * @param {Map<string, string>} keys
 * @returns {Promise<{ signed?: Json, unknownKey?: string, fault?: string }>}
 */
export async function openReceipt(receipt, keys) {
  const parts = partsOf(receipt);
  if (!parts) return { fault: "is not a well-formed receipt" };
  const { header, claim, signature } = parts;
  if (keys === ON_TRUST) return { signed: claim };
  const x = keys.get(header.kid);
  if (!x) return { unknownKey: header.kid };
  const key = await crypto.subtle.importKey("raw", fromBase64url(x), "Ed25519", false, ["verify"]);
  if (!(await crypto.subtle.verify("Ed25519", key, signature, utf8(receipt.slice(0, receipt.lastIndexOf("."))))))
    return { fault: "has a signature that does not match" };
  if (!["EdDSA", "Ed25519"].includes(header.alg)) return { fault: "does not name the algorithm EdDSA" };
  if ("crit" in header) return { fault: "depends on an extension (`crit`) that this verifier does not know" };
  return { signed: claim };
}
