// polish_bank/3: game 2, with cards that a public beacon gives after the bets have closed.
//
// A browser has no pairing, so nothing here can tell a true signature from a false one. verify/relays.js does that.

import { fromHex, sha256 } from "../common/bytes.js";
import { within } from "../common/values.js";
import { firstRoundFrom, isBeacon, isQuicknet, isSignature, publishedAt } from "./beacon.js";
import { shuffled } from "./cards.js";
import { bettingIsOver, handOver, house, housePosition, isDueItsLastRound } from "./house.js";
import { demand, without } from "./rulebook.js";
import { dealFrom, demandPhase, demandRound, roundStarted } from "./traditional.js";

/** @import { Json } from "../common/values.js" */
/** @import { HouseTable } from "./house.js" */
/** @import { Rulebook } from "./rulebook.js" */

/** @typedef {HouseTable & { beaconRound?: number }} DrandTable */
/** @typedef {Rulebook<DrandTable>} Drand */

const MARGIN_SECONDS = 3;
const WAIT_FOR_BEACON_MS = 3_600_000;

/** @type {(rules: Json, startedAt: number) => number} */
const beaconRoundFor = ({ beacon, betting_seconds }, startedAt) =>
  firstRoundFrom(beacon, startedAt + 1000 * (betting_seconds + MARGIN_SECONDS));

/** @param {DrandTable} table */
const dealsAt = ({ rules, beaconRound = 1 }) => publishedAt(rules.beacon, beaconRound);

/**
 * Whether its bets have waited an hour for quicknet's cards, by the time of its latest record.
 * @param {DrandTable} table
 */
export const isWithheld = (table) =>
  isQuicknet(table.rules.beacon) && table.bets.length > 0 && table.now >= dealsAt(table) + WAIT_FOR_BEACON_MS;

/** @param {string} signature */
export const seedOf = (signature) => sha256(fromHex(signature));

/** @type {Drand["openingPosition"]} */
function openingPosition(empty, started) {
  const { commitment, seed_ref, beacon_round } = started;
  const isNamed = beacon_round === beaconRoundFor(empty.rules, empty.now);
  if (!isNamed || commitment !== undefined || seed_ref !== undefined) return null;
  return housePosition({ ...empty, beaconRound: beacon_round }, started);
}

/** @param {DrandTable} table */
function demandNoBetsOrDeadBeacon(table) {
  demand(!table.bets.length || table.now >= dealsAt(table) + WAIT_FOR_BEACON_MS, "bets_are_down", "A bet is down.");
}

/** @type {Drand["guards"]} */
const guards = {
  ...without(house.guards, "cut"),
  close_table: demandNoBetsOrDeadBeacon,

  void_round(table, command) {
    house.guards.void_round(table, command);
    demandNoBetsOrDeadBeacon(table);
  },

  deal(table, { round }) {
    demandRound(table, round);
    demandPhase(table, "dealing");
  },
};

/** @type {Drand["consequences"]} */
const consequences = {
  ...house.consequences,

  start_round({ table, announce }) {
    announce("round_started", {
      ...roundStarted(table, {}),
      last_round: isDueItsLastRound(table),
      bank_rounds: table.bankRounds,
      beacon_round: beaconRoundFor(table.rules, table.now),
    });
  },

  async deal(play, { beacon_signature }) {
    const { id, rules, round } = play.table;
    const seed = await seedOf(beacon_signature);
    const reason = dealFrom(play, await shuffled(rules.pack, seed, id, round, []), { seed, beacon_signature });
    if (reason) handOver(play, reason);
  },
};

/** @type {Drand["fold"]} */
const fold = {
  ...house.fold,
  round_started: (table, event) => ({ ...house.fold.round_started(table, event), beaconRound: event.beacon_round }),
  betting_closed: () => ({ phase: "dealing" }),
  turn_restarted: ({ now }) => ({ turnBegan: now, undecided: [] }),
};

/** @type {Drand["deal"]} */
const deal = {
  seedIn: () => null,

  async checkSeed(_, records) {
    const published = records.find(({ event }) => event.type === "cards_dealt");
    if (!published) return null;
    const { seed, beacon_signature: signature } = published.event;
    const due = isSignature(signature) ? await seedOf(signature) : null;
    if (due !== null && seed === due) return null;
    const message = "The seed is not the SHA-256 of a signature of the beacon.";
    return { version: published.version, message, recorded: seed, expected: due };
  },

  caveatsOf({ version, event }, _, rules) {
    if (event.type === "cards_dealt" && !isQuicknet(rules.beacon))
      return [{ code: "private_beacon", version, round: event.round }];
    if (event.type === "round_voided" && event.payouts?.length)
      return [{ code: "beacon_missed", version, round: event.round }];
    return [];
  },
};

/** @type {Drand} */
export const drand = {
  name: "polish_bank/3",
  title: "Public beacon",
  ruleFields: { ...house.ruleFields, betting_seconds: (seconds) => within(seconds, 1, 600), beacon: isBeacon },
  newTable: house.newTable,
  openingPosition,

  recognise: (events, byClock, table) =>
    byClock && events[0].type === "cards_dealt"
      ? { ...events[0], name: "deal" }
      : house.recognise(events, byClock, table),

  guards,
  consequences,

  closingSteps(play) {
    const { table, announce } = play;
    if (bettingIsOver(table) && table.bets.length > 0)
      announce("betting_closed", { round: table.round, cutter: undefined });
    house.closingSteps?.(play);
  },

  fold,

  clock: {
    deadline(table, command) {
      if (table.phase === "betting") return table.turnBegan + 1000 * table.rules.betting_seconds;
      if (table.phase === "dealing") return command?.name === "deal" ? dealsAt(table) : null;
      return house.clock.deadline(table, command);
    },
    wind: house.clock.wind,
  },

  deal,
};
