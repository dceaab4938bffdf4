// When a verifier can neither vouch for a history nor blame the operator. A finding outranks these.

import { isQuicknet } from "../games/beacon.js";
import { Unusable } from "./files.js";

/** @import { Json } from "../common/values.js" */

const CLOCK_TOLERANCE_MS = 300_000;

export class NoVerdict extends Unusable {
  /**
   * @param {"keys" | "evidence"} file the one to blame
   * @param {string} reason
   */
  constructor(file, reason) {
    super(reason);
    this.file = file;
  }
}

/** @param {string} kid */
export const lacksKey = (kid) =>
  new NoVerdict(
    "keys",
    `a signature names the key ${JSON.stringify(kid.slice(0, 40))}, which is not among the keys given. Fetch the operator's /.well-known/jwks.json again, since they may be from before a rotation`,
  );

/**
 * On quicknet, a false date would let the operator void a round at once, and not an hour after its cards.
 * @type {(rules: Json | undefined, latest: Json) => NoVerdict | null}
 */
export function datedAhead(rules, { occurred_at }) {
  if (!isQuicknet(rules?.beacon) || !(Date.parse(occurred_at) > Date.now() + CLOCK_TOLERANCE_MS)) return null;
  return new NoVerdict(
    "evidence",
    `a record is dated ${occurred_at}, which is in the future by this device's clock. If that clock is right, the date is false: keep a copy, and note the time`,
  );
}
