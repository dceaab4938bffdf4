// Checking a round: the evidence against the rules, against the receipts that were kept, and against what was shown.

import { within } from "../common/values.js";
import { whatWouldHaveBeen } from "../common/words.js";
import { shuffled } from "../games/cards.js";
import { canonical, tableAfter } from "../verify/audit.js";
import { Unusable } from "../verify/files.js";
import { FALSE_LOSS, seedKeyOf } from "../verify/lost-seeds.js";
import { NoVerdict } from "../verify/obstacles.js";
import { agrees, positionOf } from "../verify/position.js";
import { judge } from "../verify/judgement.js";
import { recordOf } from "../verify/rounds.js";
import { partsOf } from "../verify/receipts.js";
import { Problem } from "./http.js";

/** @import { Check } from "../client.js" */
/** @import { Json } from "../common/values.js" */
/** @import { Judgement } from "../verify/judgement.js" */
/** @import { FixedCut, Keeping, Kept } from "./keeping.js" */

/**
 * @typedef {object} Seen
 * @property {string} player
 * @property {string} table
 * @property {number} round
 * @property {Kept} kept
 * @property {FixedCut | undefined} cut
 * @property {Json[]} records that the server showed
 * @property {Json[]} tables that it showed
 * @property {Keeping} keeping
 */
/** @typedef {Pick<Check, "verdict" | "protects" | "reasons">} Outcome */

const UNJUDGED = "A move of yours was refused on a record that this device was not shown, so that cannot be checked.";

/** @type {(verdict: Check["verdict"], ...reasons: string[]) => Outcome} */
const without = (verdict, ...reasons) => ({ verdict, protects: [], reasons: [...new Set(reasons)] });

/**
 * @param {Json} evidence
 * @param {Map<string, string>} keys
 * @param {Seen} seen
 * @returns {Promise<Outcome>}
 */
export async function checkRound(evidence, keys, seen) {
  const { kept } = seen;
  const { records } = evidence;
  const [{ version: first, event: started }, { version: last }] = [records[0], records.at(-1)];
  // A refusal may be from between two rounds. Nothing else that this device kept of the round may lie outside it.
  const refusals = (kept.refusals ?? []).filter((each) => within(partsOf(each)?.claim.version, first, last));
  const judgement = await judge(evidence, keys, [...kept.receipts, ...refusals]);
  const faults = [
    ...judgement.findings.map(({ message }) => message),
    ...judgement.setAside.map(
      ({ reason }) => `The evidence does not bear out a receipt that this device got: ${reason}.`,
    ),
    ...(kept.faults ?? []),
  ];
  if (!faults.length) faults.push(...(await differences(records, seen)));
  if (!faults.length && showsFalseLoss(records, seen)) faults.push(FALSE_LOSS);
  const ignored = judgement.unsigned.size ? [] : await ignoredCut(records, seen).catch(() => []);
  if (faults.length) return without("failed", ...faults, ...ignored);
  if (judgement.verdict === "unfinished") return without("unchecked", "The evidence stops before the round's end.");
  const doubts = [...ignored, ...doubtsIn(kept, refusals)];
  if (judgement.caveats.some(({ code }) => code === "seed_withheld"))
    doubts.push("The seed was not published, so nobody can check what the cards would have been.");
  if (recordOf(records, "round_voided")?.event.payouts.length) {
    const doubt = "The round was called off with bets down, and the operator could have known the cards.";
    return without("unconfirmed", "The records are true, and every stake came back.", doubt, ...doubts);
  }
  if (doubts.length) return without("unconfirmed", "The records are true.", ...doubts);
  if (!recordOf(records, "cards_dealt")) return without("verified", "No cards were dealt, and no chips moved.");
  return started.beacon_round ? byBeacon(started, judgement, kept) : byCut(records, seen);
}

/**
 * What this device saw in a round that no record can show.
 * @type {(kept: Kept, judged?: string[]) => string[]}
 */
export const doubtsIn = ({ lateness, hasUnsignedRefusal, unjudged = [] }, judged = []) => [
  ...(unjudged.every((each) => judged.includes(each)) ? [] : [UNJUDGED]),
  ...(lateness ? [lateness] : []),
  ...(hasUnsignedRefusal ? ["A move of yours was refused without a signature, so that cannot be checked."] : []),
];

/**
 * For a round whose evidence could not be had or judged. A player whose only bet was refused is not given any.
 * @type {(error: unknown, kept: Kept) => Outcome}
 */
export function withoutEvidence(error, kept) {
  const isDenied = error instanceof Problem && error.code === "forbidden";
  if (kept.faults) return without("failed", ...kept.faults);
  if (isDenied && kept.promised.length)
    return without("failed", "Your move has a receipt, but the server now says that you took no part.");
  if (isDenied && doubtsIn(kept).length) return without("unconfirmed", ...doubtsIn(kept));
  if (error instanceof NoVerdict) return without("unchecked", `There is no verdict: ${error.message}.`);
  if (error instanceof Problem || error instanceof Unusable)
    return without("unchecked", `The evidence could not be read: ${error.message}`);
  return without("unchecked", `The check could not be finished: ${error}`);
}

/**
 * For a round that was checked with its receipts taken on trust. A finding stands, but nothing is verified.
 * @type {(outcome: Outcome) => Outcome}
 */
export function withoutSignatures({ verdict, reasons }) {
  const lack = "This browser is too old to check the operator's signatures. A newer one can, with the saved files.";
  const rest = "It has checked the rest: the records follow the rules, and agree with what this device sent and saw.";
  return verdict === "verified" ? without("unchecked", lack, rest) : without(verdict, ...reasons, lack);
}

/** @type {(kept: Kept) => Outcome} */
export function withoutWebCrypto({ faults }) {
  const lack =
    "This page was not opened over HTTPS, so the browser cannot check the round. Use the saved files instead.";
  return faults ? without("failed", ...faults) : without("unchecked", lack);
}

/** @type {(records: Json[], seen: Seen) => boolean} */
function showsFalseLoss(records, { keeping }) {
  const [{ seed_ref }, ending] = [records[0].event, recordOf(records, "cards_dealt", "round_voided")];
  if (!seed_ref || !ending) return false;
  return keeping.noteSeedKey(seedKeyOf(seed_ref), ending.event.seed === null, ending.occurred_at);
}

/** @type {(records: Json[], seen: Seen) => boolean} */
const hasOwnCut = (records, { player, cut }) =>
  Boolean(cut) &&
  agrees({ player, entropy: cut?.entropy, position: cut?.position }, recordOf(records, "pack_cut")?.event);

/**
 * If the round has ended without the cut that this device sent: what that cut would have dealt.
 * @type {(records: Json[], seen: Seen) => Promise<string[]>}
 */
async function ignoredCut(records, seen) {
  const { cut, table, round } = seen;
  const ending = recordOf(records, "cards_dealt", "round_voided")?.event;
  if (!cut || !ending || (ending.seed && hasOwnCut(records, seen))) return [];
  const ignored = "The round ended without the cut that this device sent, and the operator may have seen that cut.";
  if (!ending.seed) return [ignored];
  const entropy = records.filter(({ event }) => event.type === "bet_placed").map(({ event }) => event.entropy);
  const pack = await shuffled(records[0].event.rules.pack, ending.seed, table, round, [...entropy, cut.entropy]);
  return [ignored, `With your cut, ${whatWouldHaveBeen([...pack.slice(cut.position), ...pack])}`];
}

/**
 * Sound evidence may still be of another round than the one that this player played and watched.
 * @param {Json[]} signed
 * @param {Seen} seen
 */
async function differences(signed, { table, round, kept, cut, records, tables }) {
  const [first] = signed;
  if (first.table_id !== table || first.event.round !== round) return ["The evidence is of another round."];
  const found = [];
  if (!kept.promised.every((promised) => signed.some(({ event }) => agrees(promised, event))))
    found.push("A move of yours was confirmed, but the signed records lack it.");
  if ((kept.bankersReceiptFor ?? Infinity) < recordOf(signed, "betting_closed")?.version)
    found.push("The receipt for the closing of the bets does not cover them all.");
  if (cut && cut.closedWith !== recordOf(signed, "betting_closed")?.hash)
    found.push(
      "The bets that this device cut on are not the signed ones, so they may have been changed to suit its cut.",
    );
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
function byCut(records, seen) {
  const { player: cutter, entropy } = recordOf(records, "pack_cut")?.event ?? {};
  const sound = "The cards and payouts follow from the signed records.";
  if (!entropy)
    return without(
      "verified",
      sound,
      "Nobody cut with randomness of their own, so the operator could have steered the cards.",
    );
  if (hasOwnCut(records, seen) && seen.cut?.isFirst) {
    const own = "This device's own randomness went into the cut, so nobody could steer the cards against you.";
    return { verdict: "verified", protects: [cutter], reasons: [sound, own] };
  }
  if (cutter === seen.player)
    return without(
      "verified",
      sound,
      "This device cannot tell that the cut was the only one sent for you, so the operator may have chosen among cuts.",
    );
  const whom = "A cut protects only the player who makes it. With the operator's help, a cutter could steer the cards.";
  return { verdict: "verified", protects: [cutter], reasons: [sound, whom] };
}

/** @type {(started: Json, judgement: Judgement, kept: Kept) => Outcome} */
function byBeacon({ beacon_round }, { caveats, confirmation }, { beaconAtReceipt }) {
  const sound = "The cards and payouts follow from the signed records.";
  if (caveats.some(({ code }) => code === "private_beacon"))
    return without(
      "unconfirmed",
      sound,
      "But this table's beacon is private, so whoever runs it may have known the cards.",
    );
  if (confirmation?.unconfirmed) return without("unchecked", "None of the public beacon's relays could be reached.");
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
