// The files that the page holds. Each is told by what is in it, so they can come in any order.

/**
 * @typedef {object} Held
 * @property {string} name
 * @property {Json} [evidence]
 * @property {Map<string, string>} [keys]
 * @property {{ text: string, claim: Json }} [receipt]
 * @property {string} [fault] why it cannot be used
 * @property {boolean} [cameInside] with the page, and so from whoever made the page
 */

/**
 * @param {string} name
 * @param {Uint8Array} bytes
 * @returns {Held}
 */
function readHeld(name, bytes) {
  try {
    const text = textOf(bytes).trim();
    const value = /^[[{<]/.test(text) ? parseJson(text) : { receipt: text };
    if (isObject(value) && "keys" in value) return { name, keys: readKeys(bytes) };
    if (isObject(value) && "receipt" in value) return { name, receipt: claimed(bytes) };
    return { name, evidence: readEvidence(bytes) };
  } catch (error) {
    if (error instanceof Unusable) return { name, fault: error.message };
    throw error;
  }
}

/** @param {File} file */
async function readPicked(file) {
  try {
    return readHeld(file.name, new Uint8Array(await file.slice(0, MAX_FILE_BYTES + 1).arrayBuffer()));
  } catch {
    return { name: file.name, fault: "the browser cannot read it" };
  }
}

/**
 * A kept receipt, with what it says that it vouches for.
 * @param {Uint8Array} bytes
 */
function claimed(bytes) {
  try {
    const text = readKeptReceipt(bytes);
    const [header, claim] = text
      .split(".")
      .slice(0, 2)
      .map((part) => parseJson(new TextDecoder().decode(fromBase64url(part))));
    if (isString(header.kid) && isString(claim.table_id) && Number.isInteger(claim.version)) return { text, claim };
  } catch {
    // Whatever went wrong, it is not a receipt.
  }
  throw new Unusable("it is not evidence, keys, a receipt or a saved answer to a command");
}

/**
 * A receipt of another table or an earlier round says nothing about the evidence. A later one may show it was cut short.
 * @param {Json} claim
 * @param {Json} evidence
 */
const bearsOn = ({ table_id, version }, { records: [first] }) =>
  table_id === first.table_id && version >= first.version;

/**
 * A new file takes the place of one with the same name, but no receipt pushes out another. New keys take the place of
 * the old, so that none is trusted unseen.
 * @param {Held[]} held
 * @param {Held[]} added
 */
function withFiles(held, added) {
  /** @type {(old: Held) => boolean} */
  const isReplaced = (old) =>
    added.some((file) =>
      old.receipt ? old.receipt.text === file.receipt?.text : old.name === file.name || (old.keys && file.keys),
    );
  return [...held.filter((old) => !isReplaced(old)), ...added];
}
