// Bytes: their encodings and their hashes.

/** @typedef {Uint8Array<ArrayBuffer>} Bytes */

/** @param {string} text */
export const utf8 = (text) => new TextEncoder().encode(text);

/** @param {Bytes} bytes */
export const toHex = (bytes) => [...bytes].map((byte) => byte.toString(16).padStart(2, "0")).join("");

/** @param {string} text */
export const fromHex = (text) => Uint8Array.from(text.match(/../g) ?? [], (pair) => parseInt(pair, 16));

/** @param {string} text */
export const fromBase64 = (text) => Uint8Array.from(atob(text), (letter) => letter.charCodeAt(0));

/** @param {Bytes} bytes */
export const toBase64url = (bytes) =>
  btoa(String.fromCharCode(...bytes))
    .replaceAll("+", "-")
    .replaceAll("/", "_")
    .replaceAll("=", "");

/** @param {string} text */
export function fromBase64url(text) {
  const bytes = fromBase64(text.replaceAll("-", "+").replaceAll("_", "/"));
  if (toBase64url(bytes) !== text) throw new Error("not canonical base64url");
  return bytes;
}

/**
 * SHA-256.
 * @param {Bytes} bytes
 */
export const digest = async (bytes) => new Uint8Array(await crypto.subtle.digest("SHA-256", bytes));

/**
 * In hex.
 * @param {Bytes} bytes
 */
export const sha256 = async (bytes) => toHex(await digest(bytes));

/**
 * HMAC-SHA-256.
 * @param {Bytes} key
 * @param {BufferSource} message
 */
export async function hmac(key, message) {
  const secret = await crypto.subtle.importKey("raw", key, { name: "HMAC", hash: "SHA-256" }, false, ["sign"]);
  return new Uint8Array(await crypto.subtle.sign("HMAC", secret, message));
}

/** For an idempotency key, for entropy, or for an address that no cache has seen. */
export const fresh = () => toHex(crypto.getRandomValues(new Uint8Array(16)));
