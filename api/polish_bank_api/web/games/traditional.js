// polish_bank/1, the traditional game. What it exports beside its rulebook is for the games that build on it.

import { fromHex, sha256 } from "../common/bytes.js";
import { isString, isText, within } from "../common/values.js";
import { shuffled, topOf } from "./cards.js";
import { MAX_AMOUNT } from "./commands.js";
import { demand } from "./rulebook.js";

/** @import { Json } from "../common/values.js" */
/** @import { Command, Play, Rulebook, Seat, Table } from "./rulebook.js" */

/**
 * @typedef {object} TraditionalState
 * @property {string | null} commitment
 * @property {string | null} seedRef
 * @property {string | null} cutter
 * @property {boolean} isLastRound as the latest round_started said
 * @property {number} turnBegan
 * @property {number} idleTurns how many bankers in a row have run out of time, with no command from anyone
 */
/** @typedef {Table & TraditionalState} TraditionalTable */
/** @typedef {Rulebook<TraditionalTable>} Traditional */

const CHIP_LIMIT = 1e15;

// The rule fields

/** @type {Traditional["ruleFields"]} */
const ruleFields = {
  unit: (unit) => isString(unit) && /^[\w.-]{1,32}$/.test(unit),
  deposit: (deposit, { min_bet }) => Number.isInteger(min_bet) && within(deposit, 2 * min_bet, MAX_AMOUNT),
  pack: (cards) => cards === 32 || cards === 52,
  seats: (seats) => within(seats, 2, 12),
  min_bet: (least) => within(least, 1, MAX_AMOUNT),
  max_bet: (most, { min_bet }) => most === null || within(most, min_bet, MAX_AMOUNT),
  turn_seconds: (seconds) => seconds === null || within(seconds, 1, 86400),
};

// The table

/** @type {Traditional["newTable"]} */
const newTable = (id, rules, now) => ({
  id,
  rules,
  now,
  phase: "empty",
  seats: [],
  banker: null,
  bank: 0,
  round: 0,
  roundIsOpen: false,
  bets: [],
  commitment: null,
  seedRef: null,
  cutter: null,
  isLastRound: false,
  turnBegan: now,
  idleTurns: 0,
});

/** @param {number[]} numbers */
const sum = (numbers) => numbers.reduce((total, number) => total + number, 0);

/** @param {Table} table */
const stakedAt = ({ bets }) => sum(bets.map((bet) => bet.amount));

/** @param {Table} table */
const chipsAt = (table) => table.bank + stakedAt(table) + sum(table.seats.map((seat) => seat.chips));

/**
 * How much more the bank can cover.
 * @param {Table} table
 */
export const roomAt = (table) => Math.floor(table.bank / 2) - stakedAt(table);

/** @param {Table} table */
export const bankHasTripled = ({ bank, rules }) => bank >= 3 * rules.deposit;

/** @type {(table: Table, player: string) => boolean} */
const hasBet = ({ bets }, player) => bets.some((bet) => bet.player === player);

/**
 * The banker has a stake whenever any bet is down.
 * @type {(table: Table, player: string) => boolean}
 */
export const hasStake = (table, player) => (player === table.banker ? table.bets.length > 0 : hasBet(table, player));

/**
 * From the banker's left round to the banker's right.
 * @param {Table} table
 */
export function puntersAt({ seats, banker }) {
  const place = seats.findIndex((seat) => seat.player === banker);
  return [...seats.slice(place + 1), ...seats.slice(0, place)];
}

/** @type {(table: Table, player: string | null) => Seat} */
export function seatOf({ seats }, player) {
  const seat = seats.find((each) => each.player === player);
  demand(seat, "not_seated", "The player is not at the table.");
  return seat;
}

// The opening position

/**
 * The table that a round_started states, or null if no game could be in that position.
 * @template {TraditionalTable} T
 * @param {T} empty
 * @param {Json} started
 * @returns {T | null}
 */
export function statedPosition(empty, started) {
  const { banker, bank, round } = started;
  /** @type {Seat[]} */
  const seats = (Array.isArray(started.seats) ? started.seats : []).map((each) => ({
    seat: each?.seat,
    player: each?.player,
    chips: each?.chips,
    status: each?.status,
  }));
  const table = { ...empty, ...fold.round_started(empty, started), banker, bank, seats };
  /** @type {(seat: Seat, place: number) => boolean} */
  const isSeat = ({ seat, player, chips }, place) =>
    within(seat, place === 0 ? 0 : seats[place - 1].seat + 1, table.rules.seats - 1) &&
    isText(player) &&
    within(chips, 0, CHIP_LIMIT);
  const players = new Set(seats.map((seat) => seat.player));
  const isPossible =
    seats.every(isSeat) &&
    players.size === seats.length &&
    players.has(banker) &&
    within(round, 1, Number.MAX_SAFE_INTEGER) &&
    within(bank, 2 * table.rules.min_bet, CHIP_LIMIT) &&
    chipsAt(table) <= CHIP_LIMIT;
  return isPossible ? table : null;
}

/** @type {Traditional["openingPosition"]} */
function openingPosition(empty, started) {
  const table = statedPosition(empty, started);
  const isPossible =
    table &&
    isCommitted(started) &&
    started.last_round === bankHasTripled(table) &&
    started.bank_rounds === undefined &&
    table.seats.every((seat) => seat.status === undefined);
  return isPossible ? table : null;
}

// Recognition

const COMMAND_BY_FIRST_EVENT = new Map([
  ["player_joined", "join"],
  ["chips_bought", "buy_chips"],
  ["bank_opened", "open_bank"],
  ["round_started", "start_round"],
  ["bet_placed", "place_bet"],
  ["betting_closed", "close_betting"],
  ["pack_cut", "cut"],
  ["round_voided", "surrender_bank"],
  ["bank_handed_over", "surrender_bank"],
]);

/** @type {Traditional["recognise"]} */
function recognise(events, byClock, table) {
  const [first, last] = [events[0], events[events.length - 1]];
  if (byClock) return { name: first.type === "turn_restarted" ? "restart_turn" : "time_out" };
  if (last.type === "table_closed") return { name: "close_table" };
  if (last.type === "player_left") return { ...last, ...leaveRequest(last), name: "leave" };
  if (first.type === "round_voided" && first.reason === "operator") return { ...first, name: "void_round" };
  const name = COMMAND_BY_FIRST_EVENT.get(first.type);
  if (!name) return null;
  if (["open_bank", "start_round"].includes(name)) return { ...first, name, player: first.banker };
  return ["close_betting", "surrender_bank"].includes(name)
    ? { ...first, name, player: table.banker }
    : { ...first, name };
}

// The guards

/** @param {Json} started */
export const isCommitted = ({ commitment, seed_ref, beacon_round }) =>
  isString(commitment) && isString(seed_ref) && beacon_round === undefined;

/** @type {(table: Table, round: number) => void} */
export function demandRound(table, round) {
  demand(table.roundIsOpen && round === table.round, "wrong_round", "That round is not open.");
}

/** @type {(table: Table, phase: string) => void} */
export function demandPhase(table, phase) {
  demand(table.phase === phase, "wrong_phase", `That needs the phase ${phase}.`);
}

/** @type {(table: Table, player: string) => void} */
function demandBanker({ banker }, player) {
  demand(player === banker, "not_banker", "Only the banker may do that.");
}

/** @type {(table: Table, player: string, chips: number) => void} */
function demandChips(table, player, chips) {
  demand(seatOf(table, player).chips >= chips, "insufficient_chips", "The player has too few chips.");
}

/** @type {(table: Table, chips: number) => void} */
function demandRoomFor(table, chips) {
  demand(chipsAt(table) + chips <= CHIP_LIMIT, "chip_limit", "The table would hold too many chips.");
}

/** @type {(table: Table, player: string) => void} */
function demandNothingAtStake(table, player) {
  demand(!hasStake(table, player), "bets_are_down", "A bet is down.");
}

/** @type {(table: Table, command: Command) => void} */
export function demandYetToBet(table, { round, player }) {
  demandRound(table, round);
  demandPhase(table, "betting");
  demand(player !== table.banker, "banker_cannot_bet", "The banker cannot bet.");
  demand(!hasBet(table, player), "already_bet", "The player has bet already.");
}

/** @type {(table: Table, bet: Command, share?: number) => void} */
export function demandAllowedStake(table, { player, amount }, share = MAX_AMOUNT) {
  const { min_bet, max_bet } = table.rules;
  demand(amount >= min_bet, "bet_too_small", "The bet is too small.");
  demand(amount <= Math.min(max_bet ?? MAX_AMOUNT, roomAt(table), share), "bet_too_large", "The bet is too large.");
  demandChips(table, player, amount);
}

/** @type {Traditional["guards"]} */
const guards = {
  join(table, { player, seat, chips }) {
    const { seats, rules } = table;
    const isFree = seat < rules.seats && seats.every((each) => each.seat !== seat);
    demand(!seats.some((each) => each.player === player), "already_seated", "The player is seated already.");
    demand(seats.length < rules.seats, "table_full", "Every seat is taken.");
    demand(seat === null || isFree, "seat_unavailable", "The seat is not free.");
    demandRoomFor(table, chips);
  },

  buy_chips: (table, { chips }) => demandRoomFor(table, chips),

  open_bank(table, { player }) {
    demandBanker(table, player);
    demandPhase(table, "awaiting_deposit");
    demandChips(table, player, table.rules.deposit);
  },

  start_round(table, { player }) {
    demandBanker(table, player);
    demandPhase(table, "between_rounds");
  },

  place_bet(table, bet) {
    demandYetToBet(table, bet);
    demandAllowedStake(table, bet);
  },

  close_betting(table, { round, player }) {
    demandRound(table, round);
    demandBanker(table, player);
    demandPhase(table, "betting");
    demand(table.bets.length > 0, "no_bets", "Nobody has bet.");
  },

  cut(table, { round, player, position }) {
    demandRound(table, round);
    demandPhase(table, "cutting");
    demand(player === table.cutter, "not_cutter", "It is not for them to cut.");
    demand(position < table.rules.pack, "bad_cut", "The pack has too few cards for that cut.");
  },

  surrender_bank(table, { player }) {
    demandBanker(table, player);
    demandNothingAtStake(table, player);
  },

  leave: (table, { player }) => demandNothingAtStake(table, player),
  void_round: (table, { round }) => demandRound(table, round),
  close_table() {},
  time_out() {},
  restart_turn() {},
};

// The consequences

/** @type {Traditional["consequences"]} */
const consequences = {
  join(play, command) {
    seatPlayer(play, command);
    if (play.table.seats.length === 1) handOver(play, "first_banker", command.player);
  },

  buy_chips(play, { player, chips, reference }) {
    play.announce("chips_bought", { player, chips, reference });
  },

  open_bank(play, { banker }) {
    play.announce("bank_opened", { banker, deposit: play.table.rules.deposit });
  },

  start_round(play, command) {
    demand(isCommitted(command), "malformed", "It commits to no seed.");
    play.announce("round_started", roundStarted(play.table, command));
  },

  place_bet(play, { round, player, amount, entropy }) {
    play.announce("bet_placed", { round, player, amount, entropy });
    const { table } = play;
    /** @param {Seat} punter */
    const couldBet = (punter) =>
      !hasBet(table, punter.player) && Math.min(punter.chips, roomAt(table)) >= table.rules.min_bet;
    if (!puntersAt(table).some(couldBet)) closeBetting(play);
  },

  close_betting: closeBetting,

  async cut(play, { player, position, entropy }) {
    const reason = await cutAndDeal(play, { player, position, entropy });
    if (reason) handOver(play, reason);
  },

  surrender_bank(play) {
    voidAnyRound(play, "surrendered");
    handOver(play, "surrendered");
  },

  leave(play, command) {
    if (command.player === play.table.banker) {
      voidAnyRound(play, "left");
      handOver(play, "left", puntersAt(play.table)[0]?.player ?? null);
    }
    letGo(play, command.player, leaveRequest(command));
  },

  void_round(play, { note }) {
    voidAnyRound(play, "operator", note);
  },

  close_table(play) {
    voidAnyRound(play, "table_closed");
    if (play.table.banker !== null) handOver(play, "table_closed", null);
    for (const { player } of play.table.seats) letGo(play, player, TABLE_CLOSED);
    play.announce("table_closed", { reason: undefined });
  },

  async time_out(play) {
    const { phase, bets } = play.table;
    if (phase === "cutting") await consequences.cut(play, CLOCKS_CUT);
    else if (phase !== "betting") handOver(play, "timed_out");
    else if (bets.length > 0) closeBetting(play);
    else voidAnyRound(play, "no_bets");
  },

  restart_turn(play) {
    play.announce("turn_restarted", { reason: "outage" });
  },
};

/** @typedef {{ reason: string, reference: string | null }} LeaveRequest */

/** @type {LeaveRequest} */
export const TABLE_CLOSED = { reason: "table_closed", reference: null };
export const CLOCKS_CUT = { name: "cut", player: null, position: 0, entropy: null };

/** @type {(leave: Json) => LeaveRequest} */
export const leaveRequest = ({ reason, reference }) => ({ reason: reason === "removed" ? reason : "left", reference });

/** @type {(play: Play<Table>, join: Command) => void} */
export function seatPlayer({ announce }, { player, seat, chips, reference }) {
  demand(seat !== null, "malformed", "It names no seat.");
  announce("player_joined", { player, seat, chips, reference });
}

/** @type {(table: Table, start: Json) => Json} */
export function roundStarted(table, { commitment, seed_ref }) {
  const { round, rules, banker, bank, seats } = table;
  const last_round = bankHasTripled(table);
  return { round: round + 1, rules, banker, bank, last_round, seats, commitment, seed_ref, bank_rounds: undefined };
}

/** @param {Play<Table>} play */
export function closeBetting({ table, announce }) {
  const cutter = puntersAt(table).findLast((seat) => hasBet(table, seat.player))?.player;
  announce("betting_closed", { round: table.round, cutter });
}

/** @type {(table: Table, times: number) => Json[]} */
const payoutsAt = ({ bets }, times) =>
  bets.map(({ player, amount }) => ({ player, stake: amount, returned: times * amount }));

/**
 * @param {Play<Table>} play
 * @param {string} reason
 * @param {string | null} [note]
 */
export function voidAnyRound({ table, seed, announce }, reason, note = null) {
  if (table.roundIsOpen)
    announce("round_voided", { round: table.round, reason, note, seed, payouts: payoutsAt(table, 1) });
}

/** @type {(play: Play<Table>, player: string, request: LeaveRequest) => void} */
export function letGo({ table, announce }, player, { reason, reference }) {
  announce("player_left", { player, chips: seatOf(table, player).chips, reason, reference });
}

/**
 * @param {Play<Table>} play
 * @param {string} reason
 * @param {string | null} [heir]
 */
function handOver({ table, announce }, reason, heir = puntersAt(table)[0]?.player ?? table.banker) {
  announce("bank_handed_over", {
    old_banker: table.banker,
    new_banker: heir,
    reason,
    paid_out: table.bank,
    rake: undefined,
  });
}

// The deal

/**
 * @param {Play<TraditionalTable>} play
 * @param {Json} cut
 * @returns {Promise<string | null>} why the bank must now be handed over, if it must
 */
export async function cutAndDeal(play, { player, position, entropy }) {
  const {
    table: { id, rules, round, bets },
    seed,
  } = play;
  play.announce("pack_cut", { round, player, position, entropy });
  if (seed === null) {
    voidAnyRound(play, "seed_lost");
    return null;
  }
  const pack = await shuffled(rules.pack, seed, id, round, [...bets.map((bet) => bet.entropy), entropy]);
  return dealFrom(play, [...pack.slice(position), ...pack], { seed, beacon_signature: undefined });
}

/**
 * @param {Play<TraditionalTable>} play
 * @param {string[]} pack
 * @param {Json} source the fields of cards_dealt that say where the pack came from
 * @returns {string | null} why the bank must now be handed over, if it must
 */
export function dealFrom(play, pack, source) {
  const { bankers: banker_card, punters: punter_cards, winner } = topOf(pack);
  play.announce("cards_dealt", { round: play.table.round, ...source, banker_card, punter_cards });
  settle(play, winner === "punters");
  return reasonToHandOver(play.table);
}

/** @type {(play: Play<Table>, isBeaten: boolean) => void} */
function settle({ table, announce }, isBeaten) {
  const { round, bank } = table;
  const staked = stakedAt(table);
  if (isBeaten)
    announce("round_settled", { round, winner: "punters", payouts: payoutsAt(table, 3), bank: bank - 2 * staked });
  else announce("round_settled", { round, winner: "banker", payouts: payoutsAt(table, 0), bank: bank + staked });
}

/** @param {TraditionalTable} settled */
function reasonToHandOver({ bank, isLastRound, rules }) {
  if (bank === 0) return "broken";
  if (isLastRound) return "last_round";
  return bank < 2 * rules.min_bet ? "exhausted" : null;
}

/** @param {Json[]} records */
const recordWithSeed = (records) =>
  records.find(({ event }) => ["cards_dealt", "round_voided"].includes(event.type) && event.seed !== null);

/** @type {Traditional["deal"]} */
const deal = {
  seedIn: (records) => recordWithSeed(records)?.event.seed ?? null,

  async checkSeed({ roundIsOpen, commitment }, records) {
    const published = recordWithSeed(records);
    if (!published || !roundIsOpen) return null;
    const { seed } = published.event;
    const hash = isString(seed) && /^[0-9a-f]{64}$/.test(seed) ? await sha256(fromHex(seed)) : null;
    if (hash === commitment) return null;
    const message = "The seed is not the one committed to before the bets. These are the SHA-256 values.";
    return { version: published.version, message, recorded: hash, expected: commitment };
  },

  caveatsOf({ version, event }, table) {
    /** @param {string} code */
    const caveat = (code) => ({ code, version, round: event.round });
    switch (event.type) {
      case "turn_restarted":
        return table?.roundIsOpen ? [{ ...caveat("turn_restarted"), round: table.round }] : [];
      case "pack_cut":
        if (event.entropy !== null) return [{ ...caveat("cutter_only"), protects: event.player }];
        return [caveat(event.player === null ? "clock_cut" : "no_cut_entropy")];
      case "round_voided":
        return event.seed === null ? [caveat("void"), caveat("seed_withheld")] : [caveat("void")];
      default:
        return [];
    }
  },
};

// The fold

/** @type {(seats: Seat[], player: string | null, chips: number) => Seat[]} */
export const credited = (seats, player, chips) =>
  seats.map((seat) => (seat.player === player ? { ...seat, chips: seat.chips + chips } : seat));

/** @type {(seats: Seat[], joined: Json, status?: string) => Seat[]} */
export const withNewcomer = (seats, { seat, player, chips }, status) =>
  [...seats, { seat, player, chips, status }].toSorted((one, other) => one.seat - other.seat);

/** @type {(table: Table, phase: string) => Partial<TraditionalTable>} */
const newTurn = ({ now }, phase) => ({ phase, turnBegan: now });

/** @type {(table: Table, payouts: Json[]) => Partial<TraditionalTable>} */
const endOfRound = (table, payouts) => ({
  ...newTurn(table, "between_rounds"),
  seats: payouts.reduce(
    (/** @type {Seat[]} */ seats, { player, returned }) => credited(seats, player, returned),
    table.seats,
  ),
  bets: [],
  roundIsOpen: false,
});

/** @type {Traditional["fold"]} */
const fold = {
  player_joined: ({ seats }, event) => ({ seats: withNewcomer(seats, event) }),
  chips_bought: ({ seats }, { player, chips }) => ({ seats: credited(seats, player, chips) }),
  player_left: ({ seats }, { player }) => ({ seats: seats.filter((seat) => seat.player !== player) }),
  bank_opened: (table, { banker, deposit }) => ({
    ...newTurn(table, "between_rounds"),
    seats: credited(table.seats, banker, -deposit),
    bank: deposit,
  }),
  round_started: (table, { round, commitment, seed_ref, last_round }) => ({
    ...newTurn(table, "betting"),
    round,
    roundIsOpen: true,
    commitment,
    seedRef: seed_ref,
    isLastRound: last_round,
  }),
  bet_placed: ({ seats, bets }, { player, amount, entropy }) => ({
    seats: credited(seats, player, -amount),
    bets: [...bets, { player, amount, entropy }],
  }),
  betting_closed: (table, { cutter }) => ({ ...newTurn(table, "cutting"), cutter }),
  pack_cut: () => ({}),
  cards_dealt: () => ({}),
  round_settled: (table, { payouts, bank }) => ({ ...endOfRound(table, payouts), bank }),
  round_voided: (table, { payouts }) => endOfRound(table, payouts),
  bank_handed_over: (table, { old_banker, new_banker, reason, paid_out }) => ({
    ...newTurn(table, new_banker === null ? "empty" : "awaiting_deposit"),
    seats: credited(table.seats, old_banker, paid_out),
    banker: new_banker,
    bank: 0,
    idleTurns: table.idleTurns + (reason === "timed_out" ? 1 : 0),
  }),
  turn_restarted: ({ now }) => ({ turnBegan: now }),
  table_closed: () => ({ phase: "closed" }),
};

// The clock

/**
 * It rests once the bank has gone round the whole table untouched, until someone gives a command.
 * @param {TraditionalTable} table
 */
const clockRests = ({ idleTurns, seats }) => idleTurns >= seats.length;

/** @type {Traditional["clock"]} */
const clock = {
  deadline(table) {
    const { turn_seconds } = table.rules;
    return turn_seconds === null || clockRests(table) ? null : table.turnBegan + 1000 * turn_seconds;
  },

  wind(table, before, byClock) {
    if (byClock) return table;
    return { ...table, idleTurns: 0, turnBegan: clockRests(before) ? table.now : table.turnBegan };
  },
};

/** @type {Traditional} */
export const traditional = {
  name: "polish_bank/1",
  title: "Traditional",
  ruleFields,
  newTable,
  openingPosition,
  recognise,
  guards,
  consequences,
  fold,
  clock,
  deal,
};
