// Game 3's last check: that each deal's signature is the one which quicknet published.

import { isQuicknet } from "../games/beacon.js";
import { signatureOf } from "./relays.js";
import { recordOf } from "./rounds.js";

/** @import { Json } from "../common/values.js" */
/** @import { Finding } from "./judgement.js" */

const AT_ONCE = 6;

/**
 * @typedef {object} Confirmation
 * @property {Finding[]} findings
 * @property {number} unconfirmed how many deals no relay spoke for
 * @property {Map<number, string>} missed the signatures of the voided rounds, by the beacon's round
 */

/**
 * @param {Json[][]} rounds of sound records
 * @returns {Promise<Confirmation>}
 */
export async function confirmDeals(rounds) {
  /** @type {Confirmation} */
  const confirmation = { findings: [], unconfirmed: 0, missed: new Map() };
  const waiting = rounds.filter(([{ event }]) => event.type === "round_started" && isQuicknet(event.rules.beacon));

  /** @param {Json[]} records */
  async function confirm(records) {
    const { beacon_round } = records[0].event;
    const dealt = recordOf(records, "cards_dealt");
    if (!dealt && !recordOf(records, "round_voided")?.event.payouts.length) return;
    const recorded = dealt?.event.beacon_signature;
    // Once the relays are silent, asking about every other round would only take long.
    const expected = confirmation.unconfirmed < AT_ONCE ? await signatureOf(beacon_round, recorded) : null;
    if (!dealt) {
      if (expected) confirmation.missed.set(beacon_round, expected);
    } else if (expected === null) {
      confirmation.unconfirmed++;
    } else if (expected !== recorded) {
      const message = `The cards were not dealt from the beacon's signature of its round ${beacon_round}.`;
      confirmation.findings.push({ code: "seed", version: dealt.version, message, recorded, expected });
    }
  }

  async function work() {
    // oxlint-disable-next-line no-await-in-loop -- each of a few workers takes one round at a time
    for (let records = waiting.pop(); records; records = waiting.pop()) await confirm(records);
  }

  await Promise.all(Array.from({ length: AT_ONCE }, work));
  confirmation.findings.sort((one, other) => one.version - other.version);
  return confirmation;
}
