// What this browser cannot check. Ed25519 came with Safari 17, Firefox 129 and Chrome 137.

import { fromHex } from "../common/bytes.js";

/** @import { Check } from "../client.js" */

const ANY_KEY = fromHex("d75a980182b10ab7d54bfed3c964073a0ee172f3daa62325af021a68f707511a"); // RFC 8032's first

/** @returns {Promise<Check["browserLacks"]>} */
export async function whatBrowserLacks() {
  if (!crypto.subtle) return "webcrypto";
  try {
    await crypto.subtle.importKey("raw", ANY_KEY, "Ed25519", false, ["verify"]);
    return null;
  } catch {
    return "ed25519";
  }
}
