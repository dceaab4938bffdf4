// Checking a round: the evidence against the rules, against the receipts that were kept, and against what was shown.

import { canonical, tableAfter } from "../verify/audit.js";
import { agrees, positionOf } from "../verify/position.js";
import { judge } from "../verify/judgement.js";
import { recordOf } from "../verify/rounds.js";

/** @import { Check } from "../client.js" */
/** @import { Json } from "../common/values.js" */
/** @import { Judgement } from "../verify/judgement.js" */
/** @import { Kept } from "./keeping.js" */

/** @typedef {{ player: string, table: string, round: number, kept: Kept, records: Json[], tables: Json[] }} Seen */
/** @typedef {Pick<Check, "verdict" | "protects" | "reasons">} Outcome */

/** @type {(verdict: Check["verdict"], ...reasons: string[]) => Outcome} */
export const without = (verdict, ...reasons) => ({ verdict, protects: [], reasons: [...new Set(reasons)] });

/**
 * @param {Json} evidence
 * @param {Map<string, string>} keys
 * @param {Seen} seen
 * @returns {Promise<Outcome>}
 */
export async function checkRound(evidence, keys, seen) {
  const judgement = await judge(evidence, keys, seen.kept.receipts);
  const faults = [...judgement.findings.map(({ message }) => message), ...(seen.kept.faults ?? [])];
  if (!faults.length) faults.push(...(await differences(evidence.records, seen)));
  if (faults.length) return without("failed", ...faults);
  if (judgement.verdict === "unfinished") return without("unchecked", "The evidence stops before the round's end.");
  const [{ event: started }] = evidence.records;
  if (recordOf(evidence.records, "round_voided")?.event.payouts.length) {
    const doubt = "The round was called off with bets down, and the operator could have known the cards.";
    return without("unconfirmed", "The records are true, and every stake came back.", doubt);
  }
  if (!recordOf(evidence.records, "cards_dealt"))
    return without("verified", "No cards were dealt, and no chips moved.");
  return started.beacon_round ? byBeacon(started, judgement, seen.kept) : byCut(evidence.records, seen);
}

/**
 * Sound evidence may still be of another round than the one that this player played and watched.
 * @param {Json[]} signed
 * @param {Seen} seen
 */
async function differences(signed, { table, round, kept, records, tables }) {
  const [first] = signed;
  if (first.table_id !== table || first.event.round !== round) return ["The evidence is of another round."];
  const found = [];
  if (!kept.promised.every((promised) => signed.some(({ event }) => agrees(promised, event))))
    found.push("A move of yours was confirmed, but the signed records lack it.");
  if ((kept.bankersReceiptFor ?? Infinity) < recordOf(signed, "betting_closed")?.version)
    found.push("The receipt for the closing of the bets does not cover them all.");
  const isOfRound = (/** @type {Json} */ { version, event }) =>
    signed[version - first.version] || event?.round === round;
  if (records.filter(isOfRound).some((shown) => canonical(shown) !== canonical(signed[shown.version - first.version])))
    found.push("What this device was shown differs from the signed records.");
  const isFalse = await Promise.all(
    tables.filter(isOfRound).map(async (shown) => {
      const due = await tableAfter(signed.slice(0, shown.version - first.version + 1));
      return !due || !agrees(positionOf(due), shown);
    }),
  );
  if (isFalse.includes(true)) found.push("The table that this device was shown differs from the signed records.");
  return found;
}

/** @type {(records: Json[], seen: Seen) => Outcome} */
function byCut(records, { player, kept }) {
  const { player: cutter, entropy } = recordOf(records, "pack_cut")?.event ?? {};
  const sound = "The cards and payouts follow from the signed records.";
  if (!entropy)
    return without(
      "verified",
      sound,
      "Nobody cut with randomness of their own, so the operator could have steered the cards.",
    );
  const isOwn = cutter === player && kept.promised.some((each) => each.type === "pack_cut");
  const whom = isOwn
    ? "This device's own randomness went into the cut, so nobody could steer the cards against you."
    : `That protects only ${cutter}, who cut. With the operator's help, a cutter could steer the cards.`;
  return { verdict: "verified", protects: [cutter], reasons: [sound, whom] };
}

/** @type {(started: Json, judgement: Judgement, kept: Kept) => Outcome} */
function byBeacon({ beacon_round }, { caveats, confirmation }, { beaconAtReceipt, lateness }) {
  const sound = "The cards and payouts follow from the signed records.";
  if (caveats.some(({ code }) => code === "private_beacon"))
    return without(
      "unconfirmed",
      sound,
      "But this table's beacon is private, so whoever runs it may have known the cards.",
    );
  if (confirmation?.unconfirmed) return without("unchecked", "None of the public beacon's relays could be reached.");
  if (lateness) return without("unconfirmed", sound, lateness);
  if (!beaconAtReceipt)
    return without(
      "unconfirmed",
      sound,
      "But this device did not see that the bets were fixed before the cards were public.",
    );
  if (beaconAtReceipt >= beacon_round) return without("unconfirmed", sound, TOO_LATE);
  const whom =
    "The public beacon gave the cards after the bets were fixed, so nobody could steer them. That protects everyone.";
  return { verdict: "verified", protects: "everyone", reasons: [sound, whom] };
}

export const TOO_LATE =
  "The receipt came after the cards were public, so the operator could have looked at them first.";
