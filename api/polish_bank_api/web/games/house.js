// polish_bank/2, the traditional game with house rules. Only what differs is here. It too exports for later games.

import { within } from "../common/values.js";
import { MAX_AMOUNT } from "./commands.js";
import { demand, without } from "./rulebook.js";
import {
  CLOCKS_CUT,
  TABLE_CLOSED,
  bankHasTripled,
  closeBetting,
  credited,
  cutAndDeal,
  demandAllowedStake,
  demandYetToBet,
  hasStake,
  isCommitted,
  leaveRequest,
  letGo,
  puntersAt,
  roomAt,
  roundStarted,
  seatOf,
  seatPlayer,
  statedPosition,
  traditional,
  voidAnyRound,
  withNewcomer,
} from "./traditional.js";

/** @import { Json } from "../common/values.js" */
/** @import { Command, Play, Rulebook, Seat } from "./rulebook.js" */
/** @import { LeaveRequest, TraditionalTable } from "./traditional.js" */

/**
 * @typedef {object} HouseState
 * @property {string[]} undecided in the phase betting, the punters whom it waits for
 * @property {(LeaveRequest & { player: string })[]} leaveRequests
 * @property {number} bankRounds how many rounds this bank has settled
 */
/** @typedef {TraditionalTable & HouseState} HouseTable */
/** @typedef {Rulebook<HouseTable>} House */

// The rule fields

/** @type {House["ruleFields"]} */
const ruleFields = {
  ...traditional.ruleFields,
  turn_seconds: (seconds, rules) => seconds !== null && traditional.ruleFields.turn_seconds(seconds, rules),
  min_buy_in: (chips) => within(chips, 0, MAX_AMOUNT),
  share_room: (isShared) => typeof isShared === "boolean",
  max_bank_rounds: (rounds) => rounds === null || within(rounds, 1, 10_000),
  rake_bps: (rake) => within(rake, 0, 5000),
  idle_seconds: (seconds, { turn_seconds }) => seconds === null || within(seconds, turn_seconds, 2_592_000),
};

// The table

/** @type {House["newTable"]} */
const newTable = (id, rules, now) => ({
  ...traditional.newTable(id, rules, now),
  undecided: [],
  leaveRequests: [],
  bankRounds: 0,
});

/** @param {HouseTable} table */
const ablePunters = ({ seats, banker, rules }) =>
  seats
    .filter(({ player, status, chips }) => status === "playing" && player !== banker && chips >= rules.min_bet)
    .map(({ player }) => player);

/** @param {HouseTable} table */
export function isDueItsLastRound(table) {
  const most = table.rules.max_bank_rounds;
  return bankHasTripled(table) || (most !== null && table.bankRounds >= most - 1);
}

/**
 * The product can pass 2^53, so it is worked out in BigInt.
 * @param {HouseTable} table
 */
const rakeAt = ({ bank, rules }) =>
  Number((BigInt(Math.max(0, bank - rules.deposit)) * BigInt(rules.rake_bps)) / 10_000n);

/** @type {(table: HouseTable, seats: Seat[]) => string | null} */
const firstWhoCanBank = ({ rules }, seats) =>
  seats.find(({ status, chips }) => status === "playing" && chips >= rules.deposit)?.player ?? null;

/**
 * The old banker comes last, and counts what the handover pays them.
 * @param {HouseTable} table
 */
function heirAt(table) {
  const banker = seatOf(table, table.banker);
  return firstWhoCanBank(table, [...puntersAt(table), { ...banker, chips: banker.chips + table.bank - rakeAt(table) }]);
}

/** @type {(table: HouseTable, player: string | null) => LeaveRequest | undefined} */
const leaveRequestOf = ({ leaveRequests }, player) => leaveRequests.find((request) => request.player === player);

// The opening position

/**
 * The table that a round_started states, wherever its cards come from. Null if that is impossible.
 * @template {HouseTable} T
 * @param {T} empty
 * @param {Json} started
 * @returns {T | null}
 */
export function housePosition(empty, started) {
  const stated = statedPosition(empty, started);
  if (!stated) return null;
  const table = { ...stated, bankRounds: started.bank_rounds, undecided: ablePunters(stated) };
  const { seats, banker, round, rules, bankRounds, undecided } = table;
  const isPossible =
    within(bankRounds, 0, Math.min(round, rules.max_bank_rounds ?? Infinity) - 1) &&
    started.last_round === isDueItsLastRound(table) &&
    seats.every(({ player, status }) => status === "playing" || (status === "sitting_out" && player !== banker)) &&
    undecided.length > 0;
  return isPossible ? table : null;
}

// Recognition

const COMMAND_BY_FIRST_EVENT = new Map([
  ["leave_requested", "leave"],
  ["player_left", "leave"],
  ["punter_passed", "pass_round"],
  ["player_sat_out", "sit_out"],
  ["player_sat_in", "sit_in"],
  ["chips_cashed_out", "cash_out"],
]);

/**
 * A command is known by its first event and that event's reason, since any command may end by letting a leaver go.
 * @type {House["recognise"]}
 */
function recognise(events, byClock, table) {
  const [first] = events;
  if (byClock) return traditional.recognise(events, byClock, table);
  const givesUpSomething = ["round_voided", "bank_handed_over", "player_left"].includes(first.type);
  if (givesUpSomething && first.reason === "table_closed") return { name: "close_table" };
  if (givesUpSomething && first.reason === "left") {
    const left = events.find(({ type }) => type === "player_left") ?? { player: table.banker, reference: null };
    return { ...left, ...leaveRequest(left), name: "leave" };
  }
  const name = COMMAND_BY_FIRST_EVENT.get(first.type);
  if (name === "leave") return { ...first, ...leaveRequest(first), name };
  return name ? { ...first, name } : traditional.recognise([first], byClock, table);
}

// The guards

/** @type {(table: HouseTable, command: Command) => void} */
function demandStaying(table, { player }) {
  demand(seatOf(table, player).status !== "leaving", "leaving", "The player has asked to leave.");
}

/** @type {(table: HouseTable, command: Command) => void} */
function demandUndecided(table, command) {
  demandYetToBet(table, command);
  demand(table.undecided.includes(command.player), "not_in_round", "The round is not waiting for that player.");
}

/** @type {House["guards"]} */
const guards = {
  ...without(traditional.guards, "close_betting"),

  join(table, command) {
    traditional.guards.join(table, command);
    demand(command.chips >= table.rules.min_buy_in, "buy_in_too_small", "The buy-in is too small.");
  },

  buy_chips(table, command) {
    demandStaying(table, command);
    traditional.guards.buy_chips(table, command);
  },

  cash_out(table, command) {
    demandStaying(table, command);
    const kept = seatOf(table, command.player).chips - command.chips;
    demand(kept >= table.rules.min_buy_in, "insufficient_chips", "The player would keep too few chips.");
  },

  start_round(table, command) {
    traditional.guards.start_round(table, command);
    demand(ablePunters(table).length > 0, "no_punters", "No punter could take part.");
  },

  place_bet(table, bet) {
    demandUndecided(table, bet);
    const { min_bet, share_room } = table.rules;
    const share = Math.max(min_bet, Math.floor(roomAt(table) / table.undecided.length));
    demandAllowedStake(table, bet, share_room ? share : undefined);
  },

  pass_round: demandUndecided,

  sit_out(table, command) {
    demand(seatOf(table, command.player).status !== "sitting_out", "sitting_out", "The player is sitting out already.");
    demandStaying(table, command);
    if (command.player === table.banker) traditional.guards.surrender_bank(table, command);
  },

  sit_in(table, { player }) {
    demand(seatOf(table, player).status === "sitting_out", "not_sitting_out", "The player is not sitting out.");
  },

  leave: demandStaying,
};

// The consequences

/** @type {House["consequences"]} */
const consequences = {
  buy_chips: traditional.consequences.buy_chips,
  open_bank: traditional.consequences.open_bank,
  void_round: traditional.consequences.void_round,
  restart_turn: traditional.consequences.restart_turn,

  join: seatPlayer,

  cash_out(play, { player, chips, reference }) {
    play.announce("chips_cashed_out", { player, chips, reference });
  },

  start_round({ table, announce }, command) {
    demand(isCommitted(command), "malformed", "It commits to no seed.");
    announce("round_started", {
      ...roundStarted(table, command),
      last_round: isDueItsLastRound(table),
      bank_rounds: table.bankRounds,
    });
  },

  place_bet(play, { round, player, amount, entropy }) {
    play.announce("bet_placed", { round, player, amount, entropy });
  },

  pass_round(play, { round, player }) {
    play.announce("punter_passed", { round, player });
  },

  async cut(play, cut) {
    const reason = await cutAndDeal(play, cut);
    if (reason) handOver(play, reason);
  },

  surrender_bank: surrenderBank,

  sit_out(play, { player }) {
    play.announce("player_sat_out", { player, reason: "asked" });
    if (player === play.table.banker) surrenderBank(play);
  },

  sit_in(play, { player }) {
    play.announce("player_sat_in", { player });
  },

  leave(play, command) {
    const { player } = command;
    if (hasStake(play.table, player)) {
      play.announce("leave_requested", { player, ...leaveRequest(command) });
      return;
    }
    if (player === play.table.banker) {
      voidAnyRound(play, "left");
      handOver(play, "left", firstWhoCanBank(play.table, puntersAt(play.table)));
    }
    letGo(play, player, leaveRequest(command));
  },

  close_table(play) {
    closeTable(play, "operator");
  },

  async time_out(play) {
    const { table } = play;
    /** @param {string | null} player */
    const sitOut = (player) => play.announce("player_sat_out", { player, reason: "timed_out" });
    if (!clockRuns(table)) {
      closeTable(play, "idle");
    } else if (table.phase === "betting") {
      for (const player of table.undecided) sitOut(player);
    } else if (table.phase === "cutting") {
      if (seatOf(table, table.cutter).status === "playing") sitOut(table.cutter);
      await consequences.cut(play, CLOCKS_CUT);
    } else {
      sitOut(table.banker);
      handOver(play, "timed_out");
    }
  },
};

/** @param {Play<HouseTable>} play */
function closingSteps(play) {
  if (bettingIsOver(play.table) && play.table.bets.length > 0) closeBetting(play);
  else if (bettingIsOver(play.table)) voidAnyRound(play, "no_bets");
  if (!play.table.roundIsOpen) letLeaversGo(play);
  const first = firstWhoCanBank(play.table, play.table.seats);
  if (play.table.banker === null && first !== null) handOver(play, "first_banker", first);
}

/** @param {HouseTable} table */
export const bettingIsOver = (table) =>
  table.phase === "betting" && (table.undecided.length === 0 || roomAt(table) < table.rules.min_bet);

/** @param {Play<HouseTable>} play */
function letLeaversGo(play) {
  if (leaveRequestOf(play.table, play.table.banker)) handOver(play, "left");
  for (const { player } of play.table.seats) {
    const request = leaveRequestOf(play.table, player);
    if (request) letGo(play, player, request);
  }
}

/** @param {Play<HouseTable>} play */
function surrenderBank(play) {
  voidAnyRound(play, "surrendered");
  handOver(play, "surrendered");
}

/** @type {(play: Play<HouseTable>, reason: string) => void} */
function closeTable(play, reason) {
  voidAnyRound(play, "table_closed");
  if (play.table.banker !== null) handOver(play, "table_closed", null);
  for (const { player } of play.table.seats) letGo(play, player, leaveRequestOf(play.table, player) ?? TABLE_CLOSED);
  play.announce("table_closed", { reason });
}

/**
 * @param {Play<HouseTable>} play
 * @param {string} reason
 * @param {string | null} [heir]
 */
export function handOver({ table, announce }, reason, heir = heirAt(table)) {
  const rake = rakeAt(table);
  announce("bank_handed_over", {
    old_banker: table.banker,
    new_banker: heir,
    reason,
    paid_out: table.bank - rake,
    rake,
  });
}

// The fold

/** @type {(table: HouseTable, player: string, status: string) => Seat[]} */
const withStatus = ({ seats }, player, status) =>
  seats.map((seat) => (seat.player === player ? { ...seat, status } : seat));

/** @type {(table: HouseTable, player: string) => string[]} */
const undecidedBut = ({ undecided }, player) => undecided.filter((other) => other !== player);

/** @type {House["fold"]} */
const fold = {
  ...traditional.fold,
  player_joined: ({ seats }, event) => ({ seats: withNewcomer(seats, event, "playing") }),
  chips_cashed_out(table, { player, chips }) {
    const canStillBet = seatOf(table, player).chips - chips >= table.rules.min_bet;
    return {
      seats: credited(table.seats, player, -chips),
      undecided: canStillBet ? table.undecided : undecidedBut(table, player),
    };
  },
  player_sat_out: (table, { player }) => ({
    seats: withStatus(table, player, "sitting_out"),
    undecided: undecidedBut(table, player),
  }),
  player_sat_in: (table, { player }) => ({ seats: withStatus(table, player, "playing") }),
  leave_requested: (table, { player, reason, reference }) => ({
    seats: withStatus(table, player, "leaving"),
    leaveRequests: [...table.leaveRequests, { player, reason, reference }],
  }),
  player_left: (table, event) => ({
    ...traditional.fold.player_left(table, event),
    undecided: undecidedBut(table, event.player),
    leaveRequests: table.leaveRequests.filter(({ player }) => player !== event.player),
  }),
  round_started: (table, event) => ({ ...traditional.fold.round_started(table, event), undecided: ablePunters(table) }),
  bet_placed: (table, event) => ({
    ...traditional.fold.bet_placed(table, event),
    undecided: undecidedBut(table, event.player),
  }),
  punter_passed: (table, { player }) => ({ undecided: undecidedBut(table, player) }),
  round_settled: (table, event) => ({
    ...traditional.fold.round_settled(table, event),
    bankRounds: table.bankRounds + 1,
  }),
  bank_handed_over: (table, event) => ({ ...traditional.fold.bank_handed_over(table, event), bankRounds: 0 }),
};

// The clock

/** @param {HouseTable} table */
const clockRuns = (table) => table.roundIsOpen || (table.banker !== null && ablePunters(table).length > 0);

/** @type {House["clock"]} */
const clock = {
  /** The end of the turn, or else the time at which an idle table closes. Only a turn can be restarted. */
  deadline(table, command) {
    const { turn_seconds, idle_seconds } = table.rules;
    if (clockRuns(table)) return table.turnBegan + 1000 * turn_seconds;
    if (idle_seconds === null || table.phase === "closed" || command?.name === "restart_turn") return null;
    return table.now + 1000 * idle_seconds;
  },

  wind: (table, before) => (clockRuns(before) ? table : { ...table, turnBegan: table.now }),
};

/** @type {House} */
export const house = {
  name: "polish_bank/2",
  title: "House rules",
  ruleFields,
  newTable,
  openingPosition: (empty, started) => (isCommitted(started) ? housePosition(empty, started) : null),
  recognise,
  guards,
  consequences,
  closingSteps,
  fold,
  clock,
  deal: traditional.deal,
};
