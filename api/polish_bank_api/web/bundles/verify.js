// Made by `make bundles`, from the modules in the folder above this one.

// common/bytes.js
var utf8 = (text) => new TextEncoder().encode(text);
var toHex = (bytes) => [...bytes].map((byte) => byte.toString(16).padStart(2, "0")).join("");
var fromHex = (text) => Uint8Array.from(text.match(/../g) ?? [], (pair) => parseInt(pair, 16));
var fromBase64 = (text) => Uint8Array.from(atob(text), (letter) => letter.charCodeAt(0));
var toBase64url = (bytes) => btoa(String.fromCharCode(...bytes)).replaceAll("+", "-").replaceAll("/", "_").replaceAll("=", "");
function fromBase64url(text) {
  const bytes = fromBase64(text.replaceAll("-", "+").replaceAll("_", "/"));
  if (toBase64url(bytes) !== text) throw new Error("not canonical base64url");
  return bytes;
}
var digest = async (bytes) => new Uint8Array(await crypto.subtle.digest("SHA-256", bytes));
var sha256 = async (bytes) => toHex(await digest(bytes));
async function hmac(key, message) {
  const secret = await crypto.subtle.importKey("raw", key, { name: "HMAC", hash: "SHA-256" }, false, ["sign"]);
  return new Uint8Array(await crypto.subtle.sign("HMAC", secret, message));
}
var fresh = () => toHex(crypto.getRandomValues(new Uint8Array(16)));

// common/dom.js
function element(tagAndClasses, ...children) {
  const [tag, ...classes] = tagAndClasses.split(".");
  const node = document.createElement(tag);
  node.classList.add(...classes.filter(Boolean));
  fill(node, ...children);
  return node;
}
function fill(node, ...children) {
  node.replaceChildren();
  for (const child of children.flat(2)) if (child) node.append(child);
}
var byId = (id) => (
  /** @type {HTMLElement} */
  document.getElementById(id)
);
var button = (label, onclick, classes = "") => Object.assign(element(`button.${classes}`, label), { type: "button", onclick });
var who = (player2) => element("bdi", String(player2));
var chips = (number) => number.toLocaleString("en");
var signed = (number) => (number > 0 ? "+" : number < 0 ? "\u2212" : "") + chips(Math.abs(number));
function drawTable(headings, rows) {
  const cell = (tag, column, content) => {
    const node = element(headings[column].startsWith("#") ? `${tag}.number` : tag, content);
    node.dataset.heading = headings[column].replace("#", "");
    return node;
  };
  const head = element(
    "tr",
    headings.map((heading, column) => cell("th", column, heading.replace("#", "")))
  );
  const body = rows.map(
    (row) => element(
      "tr",
      row.map((content, column) => cell("td", column, content))
    )
  );
  return element("table", element("thead", head), element("tbody", body));
}
var TIME_STYLES = {
  clock: { timeStyle: "medium" },
  day: { dateStyle: "full" },
  dated: { dateStyle: "medium", timeStyle: "medium" },
  full: { dateStyle: "full", timeStyle: "long" }
};
var timeFormats = /* @__PURE__ */ new Map();
function timeText(at, style, zone) {
  const name = `${style} ${zone}`;
  const format = timeFormats.get(name) ?? new Intl.DateTimeFormat("en-GB", { ...TIME_STYLES[style], timeZone: zone });
  timeFormats.set(name, format);
  return format.format(new Date(at));
}

// games/cards.js
var RANKS = "23456789TJQKA".split("");
var SUITS = "cdhs".split("");
var beats = (card, bankers) => card[1] === bankers[1] && RANKS.indexOf(card[0]) > RANKS.indexOf(bankers[0]);
function topOf([bankers, ...rest]) {
  const punters = rest.slice(0, 3);
  return { bankers, punters, winner: punters.some((card) => beats(card, bankers)) ? "punters" : "banker" };
}
async function shuffled(pack, seed, tableId, round2, entropy2) {
  const key = await hmac(fromHex(seed), utf8(JSON.stringify(["polish-bank/shuffle/1", tableId, round2, entropy2])));
  const cards = SUITS.flatMap((suit) => RANKS.slice(-pack / 4).map((rank) => rank + suit));
  let bytes = [];
  let counter = 0;
  for (let choices = pack; choices > 1; ) {
    if (!bytes.length) {
      const block = new DataView(new ArrayBuffer(4));
      block.setUint32(0, counter++);
      bytes = [...await hmac(key, block)];
    }
    const [byte] = bytes.splice(0, 1);
    if (byte >= 256 - 256 % choices) continue;
    const drawn = byte % choices--;
    [cards[choices], cards[drawn]] = [cards[drawn], cards[choices]];
  }
  return cards;
}

// common/values.js
var isObject = (value) => typeof value === "object" && value !== null && !Array.isArray(value);
var isString = (value) => typeof value === "string";
var within = (number, least, most) => Number.isInteger(number) && least <= number && number <= most;
var isText = (text, most = 128) => isString(text) && within(Array.from(text).length, 1, most) && !/[\p{Cc}\p{Cs}]/u.test(text);

// games/beacon.js
var QUICKNET = {
  public_key: "83cf0f2896adee7eb8b5f01fcad3912212c437e0073e911fb90022d3e760183c8c4b450b6a0a6c3ac6a5776a2d1064510d1fec758c921cc22b0e17e63aaf4bcb5ed66304de9cf809bd274ca73bab4af5a6e9c76a4bc09e76eae8991ef5ece45a",
  genesis_time: 1692803367,
  period: 3
};
var isBeacon = (value) => isObject(value) && isString(value.public_key) && /^[0-9a-f]{192}$/.test(value.public_key) && within(value.genesis_time, 0, 2 ** 32) && within(value.period, 1, 3600);
var isQuicknet = (beacon) => beacon?.public_key === QUICKNET.public_key && beacon.genesis_time === QUICKNET.genesis_time && beacon.period === QUICKNET.period;
var isSignature = (text) => isString(text) && /^[0-9a-f]{96}$/.test(text);
var publishedAt = ({ genesis_time, period }, round2) => 1e3 * (genesis_time + (round2 - 1) * period);
var firstRoundFrom = ({ genesis_time, period }, moment) => Math.max(1, Math.ceil((moment - 1e3 * genesis_time) / (1e3 * period)) + 1);

// games/commands.js
var MAX_AMOUNT = 1e12;
var orNull = (test) => (value) => value === null || test(value);
var between = (least, most) => (value) => within(value, least, most);
var player = (text) => isText(text);
var [amount, round] = [between(1, MAX_AMOUNT), between(1, Number.MAX_SAFE_INTEGER)];
var reference = orNull(isText);
var entropy = orNull((text) => isString(text) && /^[\w-]{16,64}$/.test(text));
var BY_NAME = {
  join: { player, chips: between(0, MAX_AMOUNT), seat: orNull(between(0, 11)), reference },
  buy_chips: { player, chips: amount, reference },
  cash_out: { player, chips: amount, reference },
  open_bank: { player },
  start_round: { player },
  place_bet: { player, round, amount, entropy },
  pass_round: { player, round },
  close_betting: { player, round },
  cut: { player, round, position: between(1, 51), entropy },
  surrender_bank: { player },
  sit_out: { player },
  sit_in: { player },
  leave: { player, reason: orNull((reason) => ["left", "removed"].includes(reason)), reference },
  void_round: { round, note: (text) => isText(text, 1e3) },
  close_table: {},
  time_out: {},
  restart_turn: {},
  deal: { round, beacon_signature: isString }
};
var FIELDS = new Map(Object.entries(BY_NAME));
var fieldsOf = (name) => Object.keys(FIELDS.get(name) ?? {});
var isWellFormed = (command) => Object.entries(FIELDS.get(command.name) ?? {}).every(([field, isAllowed]) => isAllowed(command[field]));
function requested(name, body) {
  const fields = fieldsOf(name);
  const command = { ...Object.fromEntries(fields.map((field) => [field, body[field] ?? null])), name };
  const isKnown = FIELDS.has(name) && Object.keys(body).every((field) => fields.includes(field));
  return isKnown && isWellFormed(command) ? command : null;
}

// games/rulebook.js
var Refused = class extends Error {
  /**
   * @param {string} code the server's for this refusal, or "malformed" for what the server would not have decided
   * @param {string} message
   */
  constructor(code, message) {
    super(message);
    this.code = code;
  }
};
function demand(condition, code, otherwise) {
  if (!condition) throw new Refused(code, otherwise);
}
var without = (guards4, command) => Object.fromEntries(Object.entries(guards4).filter(([name]) => name !== command));
function demandAllowed(rulebook, table, command, now) {
  const { name, player: player2 } = command;
  demand(isWellFormed(command), "malformed", "It is malformed.");
  demand(table.phase !== "closed", "table_closed", "The table is closed.");
  demand(name in rulebook.guards, "wrong_game", "This game has no such command.");
  const isSeated = table.seats.some((seat) => seat.player === player2);
  demand(isSeated || name === "join" || !fieldsOf(name).includes("player"), "not_seated", "The player is not seated.");
  rulebook.guards[name]({ ...table, now }, command);
}
async function decide(rulebook, table, command, { now, seed, byClock }) {
  demand(command, "malformed", "No command begins with this event.");
  demandAllowed(rulebook, table, command, now);
  const events = [];
  const play = {
    table: { ...table, now },
    seed,
    announce(type, fields) {
      const event = { type, ...fields };
      events.push(event);
      play.table = { ...play.table, ...rulebook.fold[type](play.table, event) };
    }
  };
  await rulebook.consequences[command.name](play, command);
  rulebook.closingSteps?.(play);
  return { events, table: rulebook.clock.wind(play.table, table, byClock) };
}

// games/traditional.js
var CHIP_LIMIT = 1e15;
var ruleFields = {
  unit: (unit) => isString(unit) && /^[\w.-]{1,32}$/.test(unit),
  deposit: (deposit, { min_bet }) => Number.isInteger(min_bet) && within(deposit, 2 * min_bet, MAX_AMOUNT),
  pack: (cards) => cards === 32 || cards === 52,
  seats: (seats) => within(seats, 2, 12),
  min_bet: (least) => within(least, 1, MAX_AMOUNT),
  max_bet: (most, { min_bet }) => most === null || within(most, min_bet, MAX_AMOUNT),
  turn_seconds: (seconds) => seconds === null || within(seconds, 1, 86400)
};
var newTable = (id, rules, now) => ({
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
  idleTurns: 0
});
var sum = (numbers) => numbers.reduce((total, number) => total + number, 0);
var stakedAt = ({ bets }) => sum(bets.map((bet) => bet.amount));
var chipsAt = (table) => table.bank + stakedAt(table) + sum(table.seats.map((seat) => seat.chips));
var roomAt = (table) => Math.floor(table.bank / 2) - stakedAt(table);
var bankHasTripled = ({ bank, rules }) => bank >= 3 * rules.deposit;
var hasBet = ({ bets }, player2) => bets.some((bet) => bet.player === player2);
var hasStake = (table, player2) => player2 === table.banker ? table.bets.length > 0 : hasBet(table, player2);
function puntersAt({ seats, banker }) {
  const place = seats.findIndex((seat) => seat.player === banker);
  return [...seats.slice(place + 1), ...seats.slice(0, place)];
}
function seatOf({ seats }, player2) {
  const seat = seats.find((each) => each.player === player2);
  demand(seat, "not_seated", "The player is not at the table.");
  return seat;
}
function statedPosition(empty, started) {
  const { banker, bank, round: round2 } = started;
  const seats = (Array.isArray(started.seats) ? started.seats : []).map((each) => ({
    seat: each?.seat,
    player: each?.player,
    chips: each?.chips,
    status: each?.status
  }));
  const table = { ...empty, ...fold.round_started(empty, started), banker, bank, seats };
  const isSeat = ({ seat, player: player2, chips: chips2 }, place) => within(seat, place === 0 ? 0 : seats[place - 1].seat + 1, table.rules.seats - 1) && isText(player2) && within(chips2, 0, CHIP_LIMIT);
  const players = new Set(seats.map((seat) => seat.player));
  const isPossible = seats.every(isSeat) && players.size === seats.length && players.has(banker) && within(round2, 1, Number.MAX_SAFE_INTEGER) && within(bank, 2 * table.rules.min_bet, CHIP_LIMIT) && chipsAt(table) <= CHIP_LIMIT;
  return isPossible ? table : null;
}
function openingPosition(empty, started) {
  const table = statedPosition(empty, started);
  const isPossible = table && isCommitted(started) && started.last_round === bankHasTripled(table) && started.bank_rounds === void 0 && table.seats.every((seat) => seat.status === void 0);
  return isPossible ? table : null;
}
var COMMAND_BY_FIRST_EVENT = /* @__PURE__ */ new Map([
  ["player_joined", "join"],
  ["chips_bought", "buy_chips"],
  ["bank_opened", "open_bank"],
  ["round_started", "start_round"],
  ["bet_placed", "place_bet"],
  ["betting_closed", "close_betting"],
  ["pack_cut", "cut"],
  ["round_voided", "surrender_bank"],
  ["bank_handed_over", "surrender_bank"]
]);
function recognise(events, byClock, table) {
  const [first, last] = [events[0], events[events.length - 1]];
  if (byClock) return { name: first.type === "turn_restarted" ? "restart_turn" : "time_out" };
  if (last.type === "table_closed") return { name: "close_table" };
  if (last.type === "player_left") return { ...last, ...leaveRequest(last), name: "leave" };
  if (first.type === "round_voided" && first.reason === "operator") return { ...first, name: "void_round" };
  const name = COMMAND_BY_FIRST_EVENT.get(first.type);
  if (!name) return null;
  if (["open_bank", "start_round"].includes(name)) return { ...first, name, player: first.banker };
  return ["close_betting", "surrender_bank"].includes(name) ? { ...first, name, player: table.banker } : { ...first, name };
}
var isCommitted = ({ commitment, seed_ref, beacon_round }) => isString(commitment) && isString(seed_ref) && beacon_round === void 0;
function demandRound(table, round2) {
  demand(table.roundIsOpen && round2 === table.round, "wrong_round", "That round is not open.");
}
function demandPhase(table, phase) {
  demand(table.phase === phase, "wrong_phase", `That needs the phase ${phase}.`);
}
function demandBanker({ banker }, player2) {
  demand(player2 === banker, "not_banker", "Only the banker may do that.");
}
function demandChips(table, player2, chips2) {
  demand(seatOf(table, player2).chips >= chips2, "insufficient_chips", "The player has too few chips.");
}
function demandRoomFor(table, chips2) {
  demand(chipsAt(table) + chips2 <= CHIP_LIMIT, "chip_limit", "The table would hold too many chips.");
}
function demandNothingAtStake(table, player2) {
  demand(!hasStake(table, player2), "bets_are_down", "A bet is down.");
}
function demandYetToBet(table, { round: round2, player: player2 }) {
  demandRound(table, round2);
  demandPhase(table, "betting");
  demand(player2 !== table.banker, "banker_cannot_bet", "The banker cannot bet.");
  demand(!hasBet(table, player2), "already_bet", "The player has bet already.");
}
function demandAllowedStake(table, { player: player2, amount: amount2 }, share = MAX_AMOUNT) {
  const { min_bet, max_bet } = table.rules;
  demand(amount2 >= min_bet, "bet_too_small", "The bet is too small.");
  demand(amount2 <= Math.min(max_bet ?? MAX_AMOUNT, roomAt(table), share), "bet_too_large", "The bet is too large.");
  demandChips(table, player2, amount2);
}
var guards = {
  join(table, { player: player2, seat, chips: chips2 }) {
    const { seats, rules } = table;
    const isFree = seat < rules.seats && seats.every((each) => each.seat !== seat);
    demand(!seats.some((each) => each.player === player2), "already_seated", "The player is seated already.");
    demand(seats.length < rules.seats, "table_full", "Every seat is taken.");
    demand(seat === null || isFree, "seat_unavailable", "The seat is not free.");
    demandRoomFor(table, chips2);
  },
  buy_chips: (table, { chips: chips2 }) => demandRoomFor(table, chips2),
  open_bank(table, { player: player2 }) {
    demandBanker(table, player2);
    demandPhase(table, "awaiting_deposit");
    demandChips(table, player2, table.rules.deposit);
  },
  start_round(table, { player: player2 }) {
    demandBanker(table, player2);
    demandPhase(table, "between_rounds");
  },
  place_bet(table, bet) {
    demandYetToBet(table, bet);
    demandAllowedStake(table, bet);
  },
  close_betting(table, { round: round2, player: player2 }) {
    demandRound(table, round2);
    demandBanker(table, player2);
    demandPhase(table, "betting");
    demand(table.bets.length > 0, "no_bets", "Nobody has bet.");
  },
  cut(table, { round: round2, player: player2, position }) {
    demandRound(table, round2);
    demandPhase(table, "cutting");
    demand(player2 === table.cutter, "not_cutter", "It is not for them to cut.");
    demand(position < table.rules.pack, "bad_cut", "The pack has too few cards for that cut.");
  },
  surrender_bank(table, { player: player2 }) {
    demandBanker(table, player2);
    demandNothingAtStake(table, player2);
  },
  leave: (table, { player: player2 }) => demandNothingAtStake(table, player2),
  void_round: (table, { round: round2 }) => demandRound(table, round2),
  close_table() {
  },
  time_out() {
  },
  restart_turn() {
  }
};
var consequences = {
  join(play, command) {
    seatPlayer(play, command);
    if (play.table.seats.length === 1) handOver(play, "first_banker", command.player);
  },
  buy_chips(play, { player: player2, chips: chips2, reference: reference2 }) {
    play.announce("chips_bought", { player: player2, chips: chips2, reference: reference2 });
  },
  open_bank(play, { banker }) {
    play.announce("bank_opened", { banker, deposit: play.table.rules.deposit });
  },
  start_round(play, command) {
    demand(isCommitted(command), "malformed", "It commits to no seed.");
    play.announce("round_started", roundStarted(play.table, command));
  },
  place_bet(play, { round: round2, player: player2, amount: amount2, entropy: entropy2 }) {
    play.announce("bet_placed", { round: round2, player: player2, amount: amount2, entropy: entropy2 });
    const { table } = play;
    const couldBet = (punter) => !hasBet(table, punter.player) && Math.min(punter.chips, roomAt(table)) >= table.rules.min_bet;
    if (!puntersAt(table).some(couldBet)) closeBetting(play);
  },
  close_betting: closeBetting,
  async cut(play, { player: player2, position, entropy: entropy2 }) {
    const reason = await cutAndDeal(play, { player: player2, position, entropy: entropy2 });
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
    for (const { player: player2 } of play.table.seats) letGo(play, player2, TABLE_CLOSED);
    play.announce("table_closed", { reason: void 0 });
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
  }
};
var TABLE_CLOSED = { reason: "table_closed", reference: null };
var CLOCKS_CUT = { name: "cut", player: null, position: 0, entropy: null };
var leaveRequest = ({ reason, reference: reference2 }) => ({ reason: reason === "removed" ? reason : "left", reference: reference2 });
function seatPlayer({ announce }, { player: player2, seat, chips: chips2, reference: reference2 }) {
  demand(seat !== null, "malformed", "It names no seat.");
  announce("player_joined", { player: player2, seat, chips: chips2, reference: reference2 });
}
function roundStarted(table, { commitment, seed_ref }) {
  const { round: round2, rules, banker, bank, seats } = table;
  const last_round = bankHasTripled(table);
  return { round: round2 + 1, rules, banker, bank, last_round, seats, commitment, seed_ref, bank_rounds: void 0 };
}
function closeBetting({ table, announce }) {
  const cutter = puntersAt(table).findLast((seat) => hasBet(table, seat.player))?.player;
  announce("betting_closed", { round: table.round, cutter });
}
var payoutsAt = ({ bets }, times) => bets.map(({ player: player2, amount: amount2 }) => ({ player: player2, stake: amount2, returned: times * amount2 }));
function voidAnyRound({ table, seed, announce }, reason, note = null) {
  if (table.roundIsOpen)
    announce("round_voided", { round: table.round, reason, note, seed, payouts: payoutsAt(table, 1) });
}
function letGo({ table, announce }, player2, { reason, reference: reference2 }) {
  announce("player_left", { player: player2, chips: seatOf(table, player2).chips, reason, reference: reference2 });
}
function handOver({ table, announce }, reason, heir = puntersAt(table)[0]?.player ?? table.banker) {
  announce("bank_handed_over", {
    old_banker: table.banker,
    new_banker: heir,
    reason,
    paid_out: table.bank,
    rake: void 0
  });
}
async function cutAndDeal(play, { player: player2, position, entropy: entropy2 }) {
  const {
    table: { id, rules, round: round2, bets },
    seed
  } = play;
  play.announce("pack_cut", { round: round2, player: player2, position, entropy: entropy2 });
  if (seed === null) {
    voidAnyRound(play, "seed_lost");
    return null;
  }
  const pack = await shuffled(rules.pack, seed, id, round2, [...bets.map((bet) => bet.entropy), entropy2]);
  return dealFrom(play, [...pack.slice(position), ...pack], { seed, beacon_signature: void 0 });
}
function dealFrom(play, pack, source) {
  const { bankers: banker_card, punters: punter_cards, winner } = topOf(pack);
  play.announce("cards_dealt", { round: play.table.round, ...source, banker_card, punter_cards });
  settle(play, winner === "punters");
  return reasonToHandOver(play.table);
}
function settle({ table, announce }, isBeaten) {
  const { round: round2, bank } = table;
  const staked = stakedAt(table);
  if (isBeaten)
    announce("round_settled", { round: round2, winner: "punters", payouts: payoutsAt(table, 3), bank: bank - 2 * staked });
  else announce("round_settled", { round: round2, winner: "banker", payouts: payoutsAt(table, 0), bank: bank + staked });
}
function reasonToHandOver({ bank, isLastRound, rules }) {
  if (bank === 0) return "broken";
  if (isLastRound) return "last_round";
  return bank < 2 * rules.min_bet ? "exhausted" : null;
}
var recordWithSeed = (records) => records.find(({ event }) => ["cards_dealt", "round_voided"].includes(event.type) && event.seed !== null);
var deal = {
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
  }
};
var credited = (seats, player2, chips2) => seats.map((seat) => seat.player === player2 ? { ...seat, chips: seat.chips + chips2 } : seat);
var withNewcomer = (seats, { seat, player: player2, chips: chips2 }, status) => [...seats, { seat, player: player2, chips: chips2, status }].toSorted((one, other) => one.seat - other.seat);
var newTurn = ({ now }, phase) => ({ phase, turnBegan: now });
var endOfRound = (table, payouts) => ({
  ...newTurn(table, "between_rounds"),
  seats: payouts.reduce(
    (seats, { player: player2, returned }) => credited(seats, player2, returned),
    table.seats
  ),
  bets: [],
  roundIsOpen: false
});
var fold = {
  player_joined: ({ seats }, event) => ({ seats: withNewcomer(seats, event) }),
  chips_bought: ({ seats }, { player: player2, chips: chips2 }) => ({ seats: credited(seats, player2, chips2) }),
  player_left: ({ seats }, { player: player2 }) => ({ seats: seats.filter((seat) => seat.player !== player2) }),
  bank_opened: (table, { banker, deposit }) => ({
    ...newTurn(table, "between_rounds"),
    seats: credited(table.seats, banker, -deposit),
    bank: deposit
  }),
  round_started: (table, { round: round2, commitment, seed_ref, last_round }) => ({
    ...newTurn(table, "betting"),
    round: round2,
    roundIsOpen: true,
    commitment,
    seedRef: seed_ref,
    isLastRound: last_round
  }),
  bet_placed: ({ seats, bets }, { player: player2, amount: amount2, entropy: entropy2 }) => ({
    seats: credited(seats, player2, -amount2),
    bets: [...bets, { player: player2, amount: amount2, entropy: entropy2 }]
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
    idleTurns: table.idleTurns + (reason === "timed_out" ? 1 : 0)
  }),
  turn_restarted: ({ now }) => ({ turnBegan: now }),
  table_closed: () => ({ phase: "closed" })
};
var clockRests = ({ idleTurns, seats }) => idleTurns >= seats.length;
var clock = {
  deadline(table) {
    const { turn_seconds } = table.rules;
    return turn_seconds === null || clockRests(table) ? null : table.turnBegan + 1e3 * turn_seconds;
  },
  wind(table, before, byClock) {
    if (byClock) return table;
    return { ...table, idleTurns: 0, turnBegan: clockRests(before) ? table.now : table.turnBegan };
  }
};
var traditional = {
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
  deal
};

// games/house.js
var ruleFields2 = {
  ...traditional.ruleFields,
  turn_seconds: (seconds, rules) => seconds !== null && traditional.ruleFields.turn_seconds(seconds, rules),
  min_buy_in: (chips2) => within(chips2, 0, MAX_AMOUNT),
  share_room: (isShared) => typeof isShared === "boolean",
  max_bank_rounds: (rounds) => rounds === null || within(rounds, 1, 1e4),
  rake_bps: (rake) => within(rake, 0, 5e3),
  idle_seconds: (seconds, { turn_seconds }) => seconds === null || within(seconds, turn_seconds, 2592e3)
};
var newTable2 = (id, rules, now) => ({
  ...traditional.newTable(id, rules, now),
  undecided: [],
  leaveRequests: [],
  bankRounds: 0
});
var ablePunters = ({ seats, banker, rules }) => seats.filter(({ player: player2, status, chips: chips2 }) => status === "playing" && player2 !== banker && chips2 >= rules.min_bet).map(({ player: player2 }) => player2);
function isDueItsLastRound(table) {
  const most = table.rules.max_bank_rounds;
  return bankHasTripled(table) || most !== null && table.bankRounds >= most - 1;
}
var rakeAt = ({ bank, rules }) => Number(BigInt(Math.max(0, bank - rules.deposit)) * BigInt(rules.rake_bps) / 10000n);
var firstWhoCanBank = ({ rules }, seats) => seats.find(({ status, chips: chips2 }) => status === "playing" && chips2 >= rules.deposit)?.player ?? null;
function heirAt(table) {
  const banker = seatOf(table, table.banker);
  return firstWhoCanBank(table, [...puntersAt(table), { ...banker, chips: banker.chips + table.bank - rakeAt(table) }]);
}
var leaveRequestOf = ({ leaveRequests }, player2) => leaveRequests.find((request) => request.player === player2);
function housePosition(empty, started) {
  const stated = statedPosition(empty, started);
  if (!stated) return null;
  const table = { ...stated, bankRounds: started.bank_rounds, undecided: ablePunters(stated) };
  const { seats, banker, round: round2, rules, bankRounds, undecided } = table;
  const isPossible = within(bankRounds, 0, Math.min(round2, rules.max_bank_rounds ?? Infinity) - 1) && started.last_round === isDueItsLastRound(table) && seats.every(({ player: player2, status }) => status === "playing" || status === "sitting_out" && player2 !== banker) && undecided.length > 0;
  return isPossible ? table : null;
}
var COMMAND_BY_FIRST_EVENT2 = /* @__PURE__ */ new Map([
  ["leave_requested", "leave"],
  ["player_left", "leave"],
  ["punter_passed", "pass_round"],
  ["player_sat_out", "sit_out"],
  ["player_sat_in", "sit_in"],
  ["chips_cashed_out", "cash_out"]
]);
function recognise2(events, byClock, table) {
  const [first] = events;
  if (byClock) return traditional.recognise(events, byClock, table);
  const givesUpSomething = ["round_voided", "bank_handed_over", "player_left"].includes(first.type);
  if (givesUpSomething && first.reason === "table_closed") return { name: "close_table" };
  if (givesUpSomething && first.reason === "left") {
    const left = events.find(({ type }) => type === "player_left") ?? { player: table.banker, reference: null };
    return { ...left, ...leaveRequest(left), name: "leave" };
  }
  const name = COMMAND_BY_FIRST_EVENT2.get(first.type);
  if (name === "leave") return { ...first, ...leaveRequest(first), name };
  return name ? { ...first, name } : traditional.recognise([first], byClock, table);
}
function demandStaying(table, { player: player2 }) {
  demand(seatOf(table, player2).status !== "leaving", "leaving", "The player has asked to leave.");
}
function demandUndecided(table, command) {
  demandYetToBet(table, command);
  demand(table.undecided.includes(command.player), "not_in_round", "The round is not waiting for that player.");
}
var guards2 = {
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
    demandAllowedStake(table, bet, share_room ? share : void 0);
  },
  pass_round: demandUndecided,
  sit_out(table, command) {
    demand(seatOf(table, command.player).status !== "sitting_out", "sitting_out", "The player is sitting out already.");
    demandStaying(table, command);
    if (command.player === table.banker) traditional.guards.surrender_bank(table, command);
  },
  sit_in(table, { player: player2 }) {
    demand(seatOf(table, player2).status === "sitting_out", "not_sitting_out", "The player is not sitting out.");
  },
  leave: demandStaying
};
var consequences2 = {
  buy_chips: traditional.consequences.buy_chips,
  open_bank: traditional.consequences.open_bank,
  void_round: traditional.consequences.void_round,
  restart_turn: traditional.consequences.restart_turn,
  join: seatPlayer,
  cash_out(play, { player: player2, chips: chips2, reference: reference2 }) {
    play.announce("chips_cashed_out", { player: player2, chips: chips2, reference: reference2 });
  },
  start_round({ table, announce }, command) {
    demand(isCommitted(command), "malformed", "It commits to no seed.");
    announce("round_started", {
      ...roundStarted(table, command),
      last_round: isDueItsLastRound(table),
      bank_rounds: table.bankRounds
    });
  },
  place_bet(play, { round: round2, player: player2, amount: amount2, entropy: entropy2 }) {
    play.announce("bet_placed", { round: round2, player: player2, amount: amount2, entropy: entropy2 });
  },
  pass_round(play, { round: round2, player: player2 }) {
    play.announce("punter_passed", { round: round2, player: player2 });
  },
  async cut(play, cut) {
    const reason = await cutAndDeal(play, cut);
    if (reason) handOver2(play, reason);
  },
  surrender_bank: surrenderBank,
  sit_out(play, { player: player2 }) {
    play.announce("player_sat_out", { player: player2, reason: "asked" });
    if (player2 === play.table.banker) surrenderBank(play);
  },
  sit_in(play, { player: player2 }) {
    play.announce("player_sat_in", { player: player2 });
  },
  leave(play, command) {
    const { player: player2 } = command;
    if (hasStake(play.table, player2)) {
      play.announce("leave_requested", { player: player2, ...leaveRequest(command) });
      return;
    }
    if (player2 === play.table.banker) {
      voidAnyRound(play, "left");
      handOver2(play, "left", firstWhoCanBank(play.table, puntersAt(play.table)));
    }
    letGo(play, player2, leaveRequest(command));
  },
  close_table(play) {
    closeTable(play, "operator");
  },
  async time_out(play) {
    const { table } = play;
    const sitOut = (player2) => play.announce("player_sat_out", { player: player2, reason: "timed_out" });
    if (!clockRuns(table)) {
      closeTable(play, "idle");
    } else if (table.phase === "betting") {
      for (const player2 of table.undecided) sitOut(player2);
    } else if (table.phase === "cutting") {
      if (seatOf(table, table.cutter).status === "playing") sitOut(table.cutter);
      await consequences2.cut(play, CLOCKS_CUT);
    } else {
      sitOut(table.banker);
      handOver2(play, "timed_out");
    }
  }
};
function closingSteps(play) {
  if (bettingIsOver(play.table) && play.table.bets.length > 0) closeBetting(play);
  else if (bettingIsOver(play.table)) voidAnyRound(play, "no_bets");
  if (!play.table.roundIsOpen) letLeaversGo(play);
  const first = firstWhoCanBank(play.table, play.table.seats);
  if (play.table.banker === null && first !== null) handOver2(play, "first_banker", first);
}
var bettingIsOver = (table) => table.phase === "betting" && (table.undecided.length === 0 || roomAt(table) < table.rules.min_bet);
function letLeaversGo(play) {
  if (leaveRequestOf(play.table, play.table.banker)) handOver2(play, "left");
  for (const { player: player2 } of play.table.seats) {
    const request = leaveRequestOf(play.table, player2);
    if (request) letGo(play, player2, request);
  }
}
function surrenderBank(play) {
  voidAnyRound(play, "surrendered");
  handOver2(play, "surrendered");
}
function closeTable(play, reason) {
  voidAnyRound(play, "table_closed");
  if (play.table.banker !== null) handOver2(play, "table_closed", null);
  for (const { player: player2 } of play.table.seats) letGo(play, player2, leaveRequestOf(play.table, player2) ?? TABLE_CLOSED);
  play.announce("table_closed", { reason });
}
function handOver2({ table, announce }, reason, heir = heirAt(table)) {
  const rake = rakeAt(table);
  announce("bank_handed_over", {
    old_banker: table.banker,
    new_banker: heir,
    reason,
    paid_out: table.bank - rake,
    rake
  });
}
var withStatus = ({ seats }, player2, status) => seats.map((seat) => seat.player === player2 ? { ...seat, status } : seat);
var undecidedBut = ({ undecided }, player2) => undecided.filter((other) => other !== player2);
var fold2 = {
  ...traditional.fold,
  player_joined: ({ seats }, event) => ({ seats: withNewcomer(seats, event, "playing") }),
  chips_cashed_out(table, { player: player2, chips: chips2 }) {
    const canStillBet = seatOf(table, player2).chips - chips2 >= table.rules.min_bet;
    return {
      seats: credited(table.seats, player2, -chips2),
      undecided: canStillBet ? table.undecided : undecidedBut(table, player2)
    };
  },
  player_sat_out: (table, { player: player2 }) => ({
    seats: withStatus(table, player2, "sitting_out"),
    undecided: undecidedBut(table, player2)
  }),
  player_sat_in: (table, { player: player2 }) => ({ seats: withStatus(table, player2, "playing") }),
  leave_requested: (table, { player: player2, reason, reference: reference2 }) => ({
    seats: withStatus(table, player2, "leaving"),
    leaveRequests: [...table.leaveRequests, { player: player2, reason, reference: reference2 }]
  }),
  player_left: (table, event) => ({
    ...traditional.fold.player_left(table, event),
    undecided: undecidedBut(table, event.player),
    leaveRequests: table.leaveRequests.filter(({ player: player2 }) => player2 !== event.player)
  }),
  round_started: (table, event) => ({ ...traditional.fold.round_started(table, event), undecided: ablePunters(table) }),
  bet_placed: (table, event) => ({
    ...traditional.fold.bet_placed(table, event),
    undecided: undecidedBut(table, event.player)
  }),
  punter_passed: (table, { player: player2 }) => ({ undecided: undecidedBut(table, player2) }),
  round_settled: (table, event) => ({
    ...traditional.fold.round_settled(table, event),
    bankRounds: table.bankRounds + 1
  }),
  bank_handed_over: (table, event) => ({ ...traditional.fold.bank_handed_over(table, event), bankRounds: 0 })
};
var clockRuns = (table) => table.roundIsOpen || table.banker !== null && ablePunters(table).length > 0;
var clock2 = {
  /** The end of the turn, or else the time at which an idle table closes. Only a turn can be restarted. */
  deadline(table, command) {
    const { turn_seconds, idle_seconds } = table.rules;
    if (clockRuns(table)) return table.turnBegan + 1e3 * turn_seconds;
    if (idle_seconds === null || table.phase === "closed" || command?.name === "restart_turn") return null;
    return table.now + 1e3 * idle_seconds;
  },
  wind: (table, before) => clockRuns(before) ? table : { ...table, turnBegan: table.now }
};
var house = {
  name: "polish_bank/2",
  title: "House rules",
  ruleFields: ruleFields2,
  newTable: newTable2,
  openingPosition: (empty, started) => isCommitted(started) ? housePosition(empty, started) : null,
  recognise: recognise2,
  guards: guards2,
  consequences: consequences2,
  closingSteps,
  fold: fold2,
  clock: clock2,
  deal: traditional.deal
};

// games/drand.js
var MARGIN_SECONDS = 3;
var WAIT_FOR_BEACON_MS = 36e5;
var beaconRoundFor = ({ beacon, betting_seconds }, startedAt) => firstRoundFrom(beacon, startedAt + 1e3 * (betting_seconds + MARGIN_SECONDS));
var dealsAt = ({ rules, beaconRound = 1 }) => publishedAt(rules.beacon, beaconRound);
var isWithheld = (table) => isQuicknet(table.rules.beacon) && table.bets.length > 0 && table.now >= dealsAt(table) + WAIT_FOR_BEACON_MS;
var seedOf = (signature) => sha256(fromHex(signature));
function openingPosition2(empty, started) {
  const { commitment, seed_ref, beacon_round } = started;
  const isNamed = beacon_round === beaconRoundFor(empty.rules, empty.now);
  if (!isNamed || commitment !== void 0 || seed_ref !== void 0) return null;
  return housePosition({ ...empty, beaconRound: beacon_round }, started);
}
function demandNoBetsOrDeadBeacon(table) {
  demand(!table.bets.length || table.now >= dealsAt(table) + WAIT_FOR_BEACON_MS, "bets_are_down", "A bet is down.");
}
var guards3 = {
  ...without(house.guards, "cut"),
  close_table: demandNoBetsOrDeadBeacon,
  void_round(table, command) {
    house.guards.void_round(table, command);
    demandNoBetsOrDeadBeacon(table);
  },
  deal(table, { round: round2 }) {
    demandRound(table, round2);
    demandPhase(table, "dealing");
  }
};
var consequences3 = {
  ...house.consequences,
  start_round({ table, announce }) {
    announce("round_started", {
      ...roundStarted(table, {}),
      last_round: isDueItsLastRound(table),
      bank_rounds: table.bankRounds,
      beacon_round: beaconRoundFor(table.rules, table.now)
    });
  },
  async deal(play, { beacon_signature }) {
    const { id, rules, round: round2 } = play.table;
    const seed = await seedOf(beacon_signature);
    const reason = dealFrom(play, await shuffled(rules.pack, seed, id, round2, []), { seed, beacon_signature });
    if (reason) handOver2(play, reason);
  }
};
var fold3 = {
  ...house.fold,
  round_started: (table, event) => ({ ...house.fold.round_started(table, event), beaconRound: event.beacon_round }),
  betting_closed: () => ({ phase: "dealing" }),
  turn_restarted: ({ now }) => ({ turnBegan: now, undecided: [] })
};
var deal2 = {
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
  }
};
var drand = {
  name: "polish_bank/3",
  title: "Public beacon",
  ruleFields: { ...house.ruleFields, betting_seconds: (seconds) => within(seconds, 1, 600), beacon: isBeacon },
  newTable: house.newTable,
  openingPosition: openingPosition2,
  recognise: (events, byClock, table) => byClock && events[0].type === "cards_dealt" ? { ...events[0], name: "deal" } : house.recognise(events, byClock, table),
  guards: guards3,
  consequences: consequences3,
  closingSteps(play) {
    const { table, announce } = play;
    if (bettingIsOver(table) && table.bets.length > 0)
      announce("betting_closed", { round: table.round, cutter: void 0 });
    house.closingSteps?.(play);
  },
  fold: fold3,
  clock: {
    deadline(table, command) {
      if (table.phase === "betting") return table.turnBegan + 1e3 * table.rules.betting_seconds;
      if (table.phase === "dealing") return command?.name === "deal" ? dealsAt(table) : null;
      return house.clock.deadline(table, command);
    },
    wind: house.clock.wind
  },
  deal: deal2
};

// verify/rounds.js
var recordOf = (records, ...types) => records.find(({ event }) => types.includes(event.type));
function splitIntoRounds(records) {
  const rounds = [];
  for (const record of records) {
    if (!rounds.length || record.event.type === "round_started") rounds.push([]);
    rounds[rounds.length - 1].push(record);
  }
  return rounds;
}

// common/words.js
var SUITS2 = { c: ["\u2663", "clubs"], d: ["\u2666", "diamonds"], h: ["\u2665", "hearts"], s: ["\u2660", "spades"] };
var RANK_NAMES = { T: "10", J: "jack", Q: "queen", K: "king", A: "ace" };
var REASONS = {
  broken: "the bank is empty",
  last_round: "that was its last round",
  exhausted: "it cannot cover the smallest bet",
  surrendered: "the banker surrendered",
  left: "the banker left",
  timed_out: "the banker ran out of time",
  table_closed: "the table closed",
  operator: "the operator called it off",
  no_bets: "nobody bet in time",
  seed_lost: "the operator lost the seed"
};
var suitOf = (card) => SUITS2[card[1]] ?? ["?", "no suit"];
var cardText = (card) => (card[0] === "T" ? "10" : card[0]) + suitOf(card)[0];
var cardName = (card) => `the ${RANK_NAMES[card[0]] ?? card[0]} of ${suitOf(card)[1]}`;
function whyWon({ banker_card, punter_cards }) {
  const winning = punter_cards.filter((card) => beats(card, banker_card));
  return winning.length ? `${winning.map(cardText).join(" and ")} beat ${cardText(banker_card)}: the same suit, and a higher rank.` : `The banker's card stands: none of the punters' cards is in ${suitOf(banker_card)[1]} and higher than ${cardName(banker_card)}.`;
}
var whyVoided = ({ actor, event: { reason } }) => reason === "no_bets" && actor !== null ? "nobody chose to bet" : REASONS[reason];
function whatWouldHaveBeen(pack) {
  const { bankers, punters, winner } = topOf(pack);
  return `the cards would have been ${cardText(bankers)} against ${punters.map(cardText).join(" ")}: a win for the ${winner}.`;
}

// common/story.js
var TURNS = {
  awaiting_deposit: "to open the bank",
  between_rounds: "to start a round",
  betting: "to bet",
  cutting: "to cut"
};
var PHASE_OF_COMMAND = {
  open_bank: "awaiting_deposit",
  start_round: "between_rounds",
  place_bet: "betting",
  pass_round: "betting",
  close_betting: "betting",
  cut: "cutting"
};
var referenceOf = ({ reference: reference2 }) => reference2 ? [" Reference ", element("code", reference2), "."] : [];
function sentence(record) {
  const { event } = record;
  switch (event.type) {
    case "table_created":
      return ["The table opened."];
    case "player_joined":
      return [who(event.player), ` sat down with ${chips(event.chips)}.`, ...referenceOf(event)];
    case "chips_bought":
      return [who(event.player), ` bought ${chips(event.chips)} more.`, ...referenceOf(event)];
    case "player_left":
      return [
        who(event.player),
        `${event.reason === "removed" ? " was removed, and" : ""} cashed out ${chips(event.chips)}.`,
        ...referenceOf(event)
      ];
    case "bank_opened":
      return [who(event.banker), ` opened the bank with ${chips(event.deposit)}.`];
    case "round_started":
      return [
        who(event.banker),
        ` started round ${event.round} with a bank of ${chips(event.bank)}. `,
        event.beacon_round ? `The cards were to come from the beacon's round ${event.beacon_round}.` : "The seed was fixed."
      ];
    case "bet_placed":
      return [who(event.player), ` bet ${chips(event.amount)}.`];
    case "betting_closed":
      return event.cutter ? ["Betting closed, with ", who(event.cutter), " to cut."] : ["Betting closed."];
    case "pack_cut":
      if (event.player === null) return ["Nobody cut in time, so the clock dealt the pack uncut."];
      return [
        who(event.player),
        ` cut at ${event.position}, with `,
        ...event.entropy ? ["the entropy ", element("code", event.entropy)] : ["no entropy"],
        "."
      ];
    case "cards_dealt":
      return [`The cards: ${cardText(event.banker_card)} against ${event.punter_cards.map(cardText).join(" ")}.`];
    case "round_settled": {
      const paid = event.payouts.filter((each) => each.returned);
      return [
        `The ${event.winner} won.`,
        ...paid.flatMap((each) => [" ", who(each.player), ` got ${chips(each.returned)}.`])
      ];
    }
    case "round_voided":
      return [`The round was voided: ${whyVoided(record)}.`];
    case "bank_handed_over": {
      const old = event.old_banker === null ? [] : [who(event.old_banker), ` took ${chips(event.paid_out)} from the bank: ${REASONS[event.reason]}. `];
      if (event.rake) old.push(`The house took a rake of ${chips(event.rake)}. `);
      return [...old, ...event.new_banker === null ? [] : [who(event.new_banker), " became the banker."]];
    }
    case "table_closed":
      return [
        event.reason === "idle" ? "The table closed, because nothing had happened for too long." : "The table closed."
      ];
    case "turn_restarted":
      return ["The service was down or paused during the turn, so the turn began again."];
    case "punter_passed":
      return [who(event.player), " passed."];
    case "player_sat_out":
      return [who(event.player), event.reason === "timed_out" ? " ran out of time, and was sat out." : " sat out."];
    case "player_sat_in":
      return [who(event.player), " sat in."];
    case "leave_requested":
      return [
        who(event.player),
        event.reason === "removed" ? " was to be removed after the round." : " asked to leave after the round."
      ];
    case "chips_cashed_out":
      return [who(event.player), ` cashed out ${chips(event.chips)}, and stayed.`, ...referenceOf(event)];
    default:
      return ["An event that this page does not know."];
  }
}
function commandInWords({ actor, command, request }) {
  const fields = Object.entries(request).filter(
    ([name, value]) => !["player", "entropy"].includes(name) && typeof value !== "object"
  );
  const asked = fields.length ? ` (${fields.map((field) => field.join(" ")).join(", ")})` : "";
  return [who(request.player ?? actor), `\u2019s ${command.replaceAll("_", " ")}${asked}`];
}
function playersIn(records) {
  const names = records.flatMap(({ event }) => [
    event.player,
    event.banker,
    event.old_banker,
    ...(event.seats ?? []).map((seat) => seat.player)
  ]);
  return new Set(names.filter(Boolean));
}
function isAnOrder(records, place) {
  const { event, actor } = records[place];
  if (event.type !== "player_left" || event.reason !== "removed")
    return actor !== null && (event.type === "table_closed" || ["operator", "removed"].includes(event.reason));
  const first = records.findLastIndex((each, earlier) => earlier < place && each.ends_command) + 1;
  return first === place || records[first].event.reason === "left";
}
function drawTimeline(records, { zone, refusals = [], rules, endedTurns, notes, doubted, unsigned, version }) {
  let missed = [];
  const lines = [];
  let day = "";
  const say = (kind, at, ...words) => {
    if (day !== (day = timeText(at, "day", zone))) lines.push(element("li.day", day));
    const time = Object.assign(element("time", timeText(at, "clock", zone)), { title: new Date(at).toISOString() });
    lines.push(element(`li.${kind}`, time, element("span", ...words)));
  };
  function tellRefusal(refused) {
    const { round: round2, player: player2 } = refused.request;
    const turn2 = missed.findLast(
      ({ phase, owner }) => phase === PHASE_OF_COMMAND[refused.command] && owner === (round2 ?? player2)
    );
    const late = turn2 && ` It came ${((Date.parse(refused.occurred_at) - turn2.deadline) / 1e3).toFixed(3)} s after the deadline ${TURNS[turn2.phase]}.`;
    say(
      "refused",
      refused.occurred_at,
      element("b", "Refused: "),
      commandInWords(refused),
      `. ${refused.detail}`,
      late && element("b", late)
    );
  }
  let turn;
  const waiting = refusals.filter((each) => each.version >= records[0].version);
  const players = playersIn(records);
  for (const [place, record] of records.entries()) {
    const { event, occurred_at: at } = record;
    const startsCommand = records[place - 1]?.ends_command !== false;
    const sender = /^[^/]*\/(.+)$/s.exec(record.actor ?? "")?.[1] ?? "";
    const isOwnMove = startsCommand && players.has(sender) && !unsigned?.has(record.version);
    while (waiting[0]?.version < record.version) tellRefusal(
      /** @type {Json} */
      waiting.shift()
    );
    const isRestart = event.type === "turn_restarted";
    const isTimeOut = record.actor === null && startsCommand && !isRestart;
    const ended = isTimeOut && (turn ?? endedTurns?.get(record.version));
    if (ended) {
      missed.push(ended);
      say("deadline", ended.deadline, `The time ${TURNS[ended.phase]} ran out.`);
    }
    if (event.type === "bank_handed_over") missed = missed.filter(({ owner }) => owner !== event.new_banker);
    if (event.type === "round_started") ({ rules } = event);
    const endsBetting = isRestart && turn && rules?.beacon;
    if (endsBetting || ["betting_closed", "round_settled", "round_voided"].includes(event.type)) turn = void 0;
    const phase = event.type === "round_started" ? "betting" : event.cutter && "cutting";
    const whose = isRestart ? turn : phase && { phase, owner: event.round };
    const seconds = rules?.betting_seconds ?? rules?.turn_seconds;
    const begun = whose && seconds ? { ...whose, deadline: Date.parse(at) + 1e3 * seconds } : void 0;
    turn = begun ?? turn;
    const words = unsigned?.has(record.version) ? ["No valid signature covers this record, so it is not shown."] : endsBetting ? ["An outage, a pause or a removal interrupted the betting, so nobody was blamed for not having bet."] : sentence(record);
    const why = event.note ?? notes?.get(record.version);
    const order = isAnOrder(records, place) && !unsigned?.has(record.version) && [
      " The command came from ",
      who(record.actor),
      ".",
      why && [" The reason given: ", element("q", element("bdi", why))]
    ];
    const until = begun && !unsigned?.has(record.version) && ` There was time ${TURNS[begun.phase]} until ${timeText(begun.deadline, "dated", zone)}.`;
    say(
      doubted?.has(record.version) ? "bad" : "",
      at,
      words,
      isOwnMove && [" Sent with ", who(sender), "\u2019s own token."],
      order,
      until,
      " ",
      version?.(record) ?? element("small", `v${record.version}`)
    );
  }
  waiting.forEach(tellRefusal);
  return element("ol.timeline", lines);
}

// common/round.js
var MOST_LINES = 200;
function outcomeOf(records) {
  const ended = recordOf(records, "round_settled", "round_voided")?.event;
  return !ended ? "still open" : ended.type === "round_voided" ? "voided" : `the ${ended.winner} won`;
}
function drawCard(card, wins) {
  const node = element(
    `div.card.${card[1]}.${wins ? "beats" : ""}`,
    element("b", cardText(card)),
    element("i", suitOf(card)[0])
  );
  return Object.assign(node, { role: "img", ariaLabel: cardName(card) + (wins ? ", which beats the banker's" : "") });
}
function drawDeal(banker, { banker_card, punter_cards }) {
  const winning = punter_cards.filter((card) => beats(card, banker_card));
  const hand = (cards, ...caption) => element(
    "figure",
    element(
      "div.hand",
      cards.map((card) => drawCard(card, winning.includes(card)))
    ),
    element("figcaption", caption)
  );
  return element(
    "div.felt",
    hand([banker_card], "Banker, ", who(banker)),
    hand(punter_cards, "Punters"),
    element("p", whyWon({ banker_card, punter_cards }))
  );
}
async function drawVoid(started, bets, { table_id, actor, event: { reason, note, seed } }, signature) {
  const by = actor === null ? ["The clock did this."] : ["The command came from ", who(actor), "."];
  const parts = [
    element(
      "p",
      `No cards were dealt: ${whyVoided({ actor, event: { reason } })}. `,
      by,
      note && [" The note says: ", element("q", note)]
    )
  ];
  const wouldHaveBeen = async (from, entropy2) => whatWouldHaveBeen(await shuffled(started.rules.pack, from, table_id, started.round, entropy2));
  if (signature) {
    parts.push(element("p", element("b", `By the public beacon, ${await wouldHaveBeen(await seedOf(signature), [])}`)));
  } else if (started.beacon_round) {
    if (bets.length)
      parts.push(element("p", `No relay gave the beacon's round ${started.beacon_round}, so the cards are not known.`));
  } else if (seed === null) {
    parts.push(element("p", "The seed was not published, so nobody can say what the cards would have been."));
  } else if (bets.length) {
    parts.push(
      element("p", element("b", `Uncut, ${await wouldHaveBeen(seed, [...bets.map((bet) => bet.entropy), null])}`)),
      element(
        "p",
        "That is what the clock would have dealt, and whoever holds the seed key could have known it. It is not what the players lost or were spared: a cut or another bet would have changed the cards."
      )
    );
  }
  return element("div.void", parts);
}
function drawStakes(started, bets, ended) {
  const payouts = ended?.payouts ?? bets.map(({ player: player2, amount: amount2 }) => ({ player: player2, stake: amount2 }));
  const rows = payouts.map(({ player: player2, stake, returned }) => [
    who(player2),
    chips(stake),
    ...ended ? [chips(returned), signed(returned - stake)] : ["\u2013", "\u2013"]
  ]);
  const after = ended?.type === "round_settled" ? ended.bank : started.bank;
  const change = ended ? ` before, and ${chips(after)} after (${signed(after - started.bank)})` : "";
  return [
    rows.length > 0 && drawTable(["Punter", "#Staked", "#Got back", "#Net"], rows),
    element(
      "p",
      "The bank, held by ",
      who(started.banker),
      `: ${chips(started.bank)}${change}. Amounts are in ${started.rules.unit}.`
    )
  ];
}
async function drawRound(records, judgement, telling = {}) {
  const started = recordOf(records, "round_started")?.event;
  const name = started ? `Round ${started.round}` : "Before the first round";
  const isUnsigned = records.some(({ version }) => judgement.unsigned.has(version));
  try {
    const [dealt, ending] = [
      recordOf(records, "cards_dealt")?.event,
      recordOf(records, "round_settled", "round_voided")
    ];
    const bets = records.filter(({ event }) => event.type === "bet_placed").map(({ event }) => event);
    const doubted = new Set(judgement.findings.map((each) => each.version));
    const hedge = judgement.findings.length ? ", as the file tells it" : "";
    const place = element(
      "p.quiet",
      timeText(records[0].occurred_at, "full", telling.zone),
      ` \xB7 table ${records[0].table_id}`
    );
    const story = [
      element("h2", "What happened"),
      drawTimeline(records.slice(0, MOST_LINES), { ...telling, doubted, unsigned: judgement.unsigned }),
      records.length > MOST_LINES && element("p.quiet", `And ${chips(records.length - MOST_LINES)} more records.`)
    ];
    if (isUnsigned)
      return [
        element("h2", `${name}: not covered by a valid signature`),
        place,
        element("p.void", "Its cards and payouts are not shown, because they cannot be trusted."),
        ...story
      ];
    if (!started) return [element("h2", name), place, ...story];
    return [
      element("h2", `${name}${hedge}: ${outcomeOf(records)}`),
      place,
      dealt && drawDeal(started.banker, dealt),
      ending?.event.type === "round_voided" && await drawVoid(started, bets, ending, judgement.confirmation?.missed.get(started.beacon_round)),
      ...drawStakes(started, bets, ending?.event),
      ...story
    ];
  } catch {
    return [element("p.void", "These records are too damaged to draw.")];
  }
}

// games/registry.js
var GAMES = [traditional, house, drand];
var RULEBOOKS = new Map(GAMES.map((rulebook) => [rulebook.name, rulebook]));
var DEFAULT_RULEBOOK = GAMES[0];
var EVENT_TYPES = /* @__PURE__ */ new Set(["table_created", ...GAMES.flatMap(({ fold: fold4 }) => Object.keys(fold4))]);
var RULE_NAMES = [...new Set(GAMES.flatMap(({ ruleFields: ruleFields3 }) => Object.keys(ruleFields3)))];
function readRules(stated) {
  const fields = RULEBOOKS.get(stated?.game)?.ruleFields;
  if (!stated || !fields) return null;
  const isAllowed = (name) => name in fields ? fields[name](stated[name], stated) : stated[name] === void 0;
  if (!RULE_NAMES.every(isAllowed)) return null;
  return Object.fromEntries(["game", ...RULE_NAMES].map((name) => [name, stated[name]]));
}

// verify/files.js
var Unusable = class extends Error {
};
var FORMATS = [1, 2];
var MAX_FILE_BYTES = 64 * 2 ** 20;
var [MAX_BRACKETS, MAX_COMMAS] = [2e6, 8e6];
var TOKENS = /("[^"\\]*(?:\\.[^"\\]*)*")(\s*:)?|[{}]|-?(\d+)(?:\.(\d+))?(?:[eE]([+-]?\d+))?/g;
function textOf(bytes) {
  if (bytes.length > MAX_FILE_BYTES) throw new Unusable("it is larger than the limit of 64 MiB");
  const encoding = bytes[0] === 254 || bytes[0] === 0 ? "utf-16be" : bytes[0] === 255 || bytes[1] === 0 ? "utf-16le" : "utf-8";
  let text;
  try {
    text = new TextDecoder(encoding, { fatal: true }).decode(bytes);
  } catch {
    throw new Unusable("it is not UTF-8 or UTF-16 text");
  }
  if (!text.trim()) throw new Unusable("it is empty");
  if (text.trimStart().startsWith("<")) throw new Unusable("it is a web page, and not JSON. Download the file itself");
  return text;
}
function countIn(text, signs) {
  let count = 0;
  for (const sign of signs) for (let at = text.indexOf(sign); at >= 0; at = text.indexOf(sign, at + 1)) count++;
  return count;
}
function parseJson(text) {
  const opened = countIn(text, "{[");
  if (opened > MAX_BRACKETS || countIn(text, ",") > MAX_COMMAS) throw new Unusable("it is past the limit of 2,000,000 brackets or 8,000,000 commas");
  const open = [];
  const check = (token, string, colon, whole, fraction = "", exponent = "0") => {
    if (token === "{") open.push(/* @__PURE__ */ new Set());
    if (token === "}") open.pop();
    if (colon) {
      const key = JSON.parse(string);
      if (open.at(-1).has(key)) throw new Error(`the key ${string} is a duplicate`);
      open.at(-1).add(key);
    }
    if (whole === void 0 || !Number.isInteger(Number(token))) return token;
    return /[1-9]/.test((whole + fraction).slice(Math.max(0, whole.length + Number(exponent)))) ? "1e999" : token;
  };
  try {
    JSON.parse(text);
    return JSON.parse(text.replace(TOKENS, check));
  } catch (error) {
    if (opened > countIn(text, "}]")) throw new Unusable("it is cut off before its JSON ends. Download it again");
    throw new Unusable(`it is not sound JSON: ${error.message}`);
  }
}
function readEvidence(bytes) {
  const value = parseJson(textOf(bytes));
  if (isObject(value) && Number.isInteger(value.format) && !FORMATS.includes(value.format)) {
    throw new Unusable(`it has format ${value.format}, and this verifier is too old to read that`);
  }
  const game = value?.records?.[0]?.event?.rules?.game;
  if (isString(game) && !RULEBOOKS.has(game)) {
    throw new Unusable(`this verifier is too old to know the game ${JSON.stringify(game.slice(0, 40))}`);
  }
  const isRecord = (record) => isObject(record) && isString(record.table_id) && Number.isInteger(record.version) && isObject(record.event) && typeof record.ends_command === "boolean" && isString(record.hash);
  const sound = isObject(value) && FORMATS.includes(value.format) && Array.isArray(value.records) && value.records.length > 0 && value.records.every(isRecord) && Array.isArray(value.receipts) && value.receipts.every(isString);
  if (!sound) throw new Unusable("it is not evidence: that has a format, whole records and their receipts");
  return value;
}
function readKeys(bytes) {
  const value = parseJson(textOf(bytes));
  if (!Array.isArray(value?.keys)) throw new Unusable("it is not a key set (JWKS)");
  const keys = /* @__PURE__ */ new Map();
  for (const { kid = "", x } of value.keys.filter((key) => key?.kty === "OKP" && key.crv === "Ed25519")) {
    if (!/^[\w-]{42}[AEIMQUYcgkosw048]$/.test(x) || (keys.get(kid) ?? x) !== x) {
      throw new Unusable(`the key ${JSON.stringify(kid)} is damaged, or its name is used twice`);
    }
    keys.set(kid, x);
  }
  if (!keys.size) throw new Unusable("it holds no Ed25519 key");
  return keys;
}
function readKeptReceipt(bytes) {
  const text = textOf(bytes).trim();
  const saved = text.startsWith("{") ? parseJson(text) : { receipt: text };
  const found = saved.receipt ?? saved.refusal;
  const receipt = isString(found) ? found.replace(/^"+|"+$|\s/g, "") : "";
  if (receipt.split(".").length !== 3) throw new Unusable("it is neither a receipt nor a saved answer to a command");
  return receipt;
}

// verify/findings.js
var finding = (code, version, message, recorded = null, expected = null) => ({
  code,
  version,
  message,
  recorded,
  expected
});

// verify/receipts.js
var ON_TRUST = /* @__PURE__ */ new Map();
var isNullOr = (value, test) => value === null || test(value);
var isRefusal = ({ table_id, version, hash, refused }) => isObject(refused) && isObject(refused.request) && [refused.command, refused.code, refused.occurred_at].every(isString) && [table_id, hash, refused.actor, refused.idempotency_key].every((each) => isNullOr(each, isString)) && isNullOr(version, Number.isInteger) && isNullOr(refused.if_match, (versions) => Array.isArray(versions) && versions.every(Number.isInteger));
function partsOf(receipt) {
  try {
    const parts = receipt.split(".").map(fromBase64url);
    const [header, claim] = parts.slice(0, 2).map((part) => parseJson(new TextDecoder().decode(part)));
    const isClaim = "refused" in claim ? isRefusal(claim) : isString(claim.table_id) && Number.isInteger(claim.version);
    return parts.length === 3 && isString(header.kid) && isClaim ? { header, claim, signature: parts[2] } : null;
  } catch {
    return null;
  }
}
async function openReceipt(receipt, keys) {
  const parts = partsOf(receipt);
  if (!parts) return { fault: "is not a well-formed receipt" };
  const { header, claim, signature } = parts;
  if (keys === ON_TRUST) return { signed: claim };
  const x = keys.get(header.kid);
  if (!x) return { unknownKey: header.kid };
  const key = await crypto.subtle.importKey("raw", fromBase64url(x), "Ed25519", false, ["verify"]);
  if (!await crypto.subtle.verify("Ed25519", key, signature, utf8(receipt.slice(0, receipt.lastIndexOf(".")))))
    return { fault: "has a signature that does not match" };
  if (!["EdDSA", "Ed25519"].includes(header.alg)) return { fault: "does not name the algorithm EdDSA" };
  if ("crit" in header) return { fault: "depends on an extension (`crit`) that this verifier does not know" };
  return { signed: claim };
}

// verify/refusals.js
var UNREADABLE = "A signed refusal is of no request that the service takes.";
var CANCELLABLE = /* @__PURE__ */ new Set(["join", "buy_chips", "cash_out", "leave"]);
var CANCELLATION = { name: "cancellation" };
var EXTRA_FIELDS = /* @__PURE__ */ new Map([
  ["join", ["rules", "labels"]],
  ["buy_chips", ["stay"]]
]);
function checkRefusal({ refused }, { version, ends_command }, table) {
  const [command, now] = [commandOf(refused), Date.parse(refused.occurred_at)];
  if (!command) return finding("refusal", version, UNREADABLE);
  if (!ends_command || now < table.now)
    return finding("refusal", version, "A command was refused at a table that was not yet in that state.");
  const rulebook = RULEBOOKS.get(table.rules.game) ?? DEFAULT_RULEBOOK;
  if (now >= (rulebook.clock.deadline(table, null) ?? Infinity))
    return finding("refusal", version, "A command was refused after the deadline, on the turn that had ended.");
  if (command === CANCELLATION) return null;
  if (refused.if_match !== null && !refused.if_match.includes(version))
    return compare(refused, "version_mismatch", version);
  const namesStay = command.name === "buy_chips" && "stay" in refused.request;
  const isSeated = table.seats.some((seat) => seat.player === command.player);
  if (namesStay && isSeated && refused.code === "wrong_stay") return null;
  return compare(refused, codeFor(rulebook, table, command, now), version);
}
function checkRefusalAtNoTable({ version, hash, refused }) {
  const [join, { rules }] = [commandOf(refused), refused.request];
  const rulebook = rules && RULEBOOKS.get(rules.game ?? DEFAULT_RULEBOOK.name);
  if (version !== null || hash !== null) return finding("refusal", 0, UNREADABLE);
  if (join === CANCELLATION) return null;
  if (join?.name !== "join" || !rulebook) return finding("refusal", 0, UNREADABLE);
  const empty = rulebook.newTable("", { seats: 8, min_buy_in: 0, ...rules }, 0);
  return compare(refused, codeFor(rulebook, empty, join, 0), 0);
}
function commandOf({ command, request, code, occurred_at }) {
  if (new Date(occurred_at).toJSON() !== occurred_at) return null;
  const fields = Object.entries(request);
  if (code === "cancelled" && CANCELLABLE.has(command) && fields.length === 1 && "path" in request) return CANCELLATION;
  return requested(command, Object.fromEntries(fields.filter(([name]) => !EXTRA_FIELDS.get(command)?.includes(name))));
}
function codeFor(rulebook, table, command, now) {
  if (["time_out", "restart_turn"].includes(command.name)) return "time_out_not_due";
  try {
    demandAllowed(rulebook, table, command, now);
    return null;
  } catch (error) {
    if (error instanceof Refused) return error.code;
    throw error;
  }
}
function compare({ command, code }, due, version) {
  if (due === code) return null;
  if (due === null)
    return finding(
      "refusal",
      version,
      `The operator refused a command (${command}) that the rules accept.`,
      code,
      "accepted"
    );
  return finding("refusal", version, `The operator refused a command (${command}) for a false reason.`, code, due);
}

// verify/kept.js
function checkKept(claim, record, table) {
  const rewritten = "The operator signed a different record at the time: history was rewritten.";
  if (claim.hash !== record.hash) return finding("kept_receipt", record.version, rewritten, record.hash, claim.hash);
  return table && claim.refused ? checkRefusal(claim, record, table) : null;
}
var KeptReceipts = class {
  /** @type {(Finding | null)[]} */
  findings = [];
  /** @type {SetAside[]} */
  setAside = [];
  /** @type {string[]} */
  unknownKeys = [];
  /** @type {Map<number, { receipt: string, claim: Json }[]>} by version */
  #waiting = /* @__PURE__ */ new Map();
  /** @type {(receipts: string[], keys: Map<string, string>, tableId: string) => Promise<void>} */
  async open(receipts, keys, tableId) {
    const opened = await Promise.all(receipts.map((receipt) => openReceipt(receipt, keys)));
    for (const [place, { signed: claim, unknownKey, fault }] of opened.entries()) {
      const receipt = receipts[place];
      if (unknownKey !== void 0) this.unknownKeys.push(unknownKey);
      else if (!claim) this.setAside.push({ receipt, reason: `it ${fault}, so it is damaged or forged` });
      else if (claim.table_id === null) this.findings.push(checkRefusalAtNoTable(claim));
      else if (claim.table_id !== tableId) this.setAside.push({ receipt, reason: "it is from another table" });
      else this.#waiting.set(claim.version, [...this.#waiting.get(claim.version) ?? [], { receipt, claim }]);
    }
  }
  /** @type {(record: Json, table: Table | null) => void} */
  compare(record, table) {
    for (const { claim } of this.#waiting.get(record.version) ?? [])
      this.findings.push(checkKept(claim, record, table));
    this.#waiting.delete(record.version);
  }
  /**
   * Evidence may end between two rounds, but not inside one, and a closed table has no later record.
   * @type {(first: number, last: number, table: Table | null) => void}
   */
  accountForTheRest(first, last, table) {
    const mayGoOn = table && !table.roundIsOpen && table.phase !== "closed";
    const cutShort = "The operator signed this version, but the evidence lacks it: it was cut short.";
    for (const [version, all] of this.#waiting) {
      const side = version < first ? "before this evidence begins" : "after this evidence ends";
      for (const { receipt, claim } of all) {
        if (version < first || version > last && mayGoOn)
          this.setAside.push({ receipt, reason: `it is from ${side}. Fetch the whole table's evidence` });
        else this.findings.push(finding("kept_receipt", version, cutShort, null, claim.hash));
      }
    }
  }
};

// verify/lost-seeds.js
var FALSE_LOSS = "The seed's key is said to be lost, but a later record publishes a seed of that key.";
var seedKeyOf = (seedRef) => seedRef.slice(0, Math.max(0, seedRef.lastIndexOf(".")));
var SeedKeyUses = class {
  /** @type {Map<string, number>} */
  #firstLost = /* @__PURE__ */ new Map();
  /** @type {Map<string, number>} */
  #lastPublished = /* @__PURE__ */ new Map();
  /**
   * Takes in one command.
   * @type {(before: Json | null, records: Json[]) => void}
   */
  note(before, records) {
    if (!before?.roundIsOpen || typeof before.seedRef !== "string") return;
    const key = seedKeyOf(before.seedRef);
    for (const { version, event } of records) {
      if (!["cards_dealt", "round_voided"].includes(event.type)) continue;
      if (event.seed !== null) this.#lastPublished.set(key, version);
      else if (!this.#firstLost.has(key)) this.#firstLost.set(key, version);
    }
  }
  /** @returns {Finding[]} */
  findings() {
    return [...this.#firstLost].filter(([key, lost]) => (this.#lastPublished.get(key) ?? 0) > lost).map(([, version]) => finding("seed", version, FALSE_LOSS));
  }
};

// verify/obstacles.js
var CLOCK_TOLERANCE_MS = 3e5;
var NoVerdict = class extends Unusable {
  /**
   * @param {"keys" | "evidence"} file the one to blame
   * @param {string} reason
   */
  constructor(file, reason) {
    super(reason);
    this.file = file;
  }
};
var lacksKey = (kid) => new NoVerdict(
  "keys",
  `a signature names the key ${JSON.stringify(kid.slice(0, 40))}, which is not among the keys given. Fetch the operator's /.well-known/jwks.json again, since they may be from before a rotation`
);
function datedAhead(rules, { occurred_at }) {
  if (!isQuicknet(rules?.beacon) || !(Date.parse(occurred_at) > Date.now() + CLOCK_TOLERANCE_MS)) return null;
  return new NoVerdict(
    "evidence",
    `a record is dated ${occurred_at}, which is in the future by this device's clock. If that clock is right, the date is false: keep a copy, and note the time`
  );
}

// verify/audit.js
var GRAVE_CAVEATS = ["beacon_missed", "deal_withheld", "private_beacon", "seed_withheld"];
var fingerprint = async (x) => toBase64url(await digest(utf8(canonical({ crv: "Ed25519", kty: "OKP", x }))));
var iso = (time) => new Date(time).toISOString();
function canonical(value) {
  if (Array.isArray(value)) return `[${value.map(canonical)}]`;
  if (isObject(value)) return `{${Object.keys(value).sort().map((key) => `${canonical(key)}:${canonical(value[key])}`)}}`;
  if (Math.abs(value) === Infinity && !isString(value)) throw new Error("a number is not exact");
  if (isString(value) && new RegExp("\\p{Cs}", "u").test(value)) throw new Error("a text has a lone surrogate");
  return JSON.stringify(value);
}
function matches(expected, recorded) {
  if (Array.isArray(expected)) {
    return Array.isArray(recorded) && recorded.length === expected.length && expected.every((each, n) => matches(each, recorded[n]));
  }
  if (!isObject(expected)) return expected === recorded;
  return isObject(recorded) && Object.keys(expected).every((key) => matches(expected[key], recorded[key]));
}
async function checkRecord(record, last) {
  const { hash, ...fields } = record;
  const { version, occurred_at, actor, previous_hash } = record;
  let trueHash;
  try {
    trueHash = await sha256(utf8(canonical(fields)));
    const sound = within(version, 1, Number.MAX_SAFE_INTEGER) && iso(occurred_at) === occurred_at && [actor, previous_hash].every((each) => each === null || isString(each));
    if (!sound) throw new Error("a field is missing or of the wrong kind");
  } catch (error) {
    return [finding("malformed", version, `The record cannot be read: ${error.message}.`)];
  }
  const found = hash === trueHash ? [] : [finding("hash", version, "The record was changed after it was hashed.", hash, trueHash)];
  if (!last) return found;
  if (record.table_id !== last.table_id || version !== last.version + 1 || previous_hash !== last.hash) {
    found.push(finding("chain", version, `The record does not follow version ${last.version}.`));
  }
  if (occurred_at < last.occurred_at) found.push(finding("time", version, "Time goes backwards.", occurred_at, last.occurred_at));
  if (!last.ends_command && (occurred_at !== last.occurred_at || actor !== last.actor)) {
    found.push(finding("chain", version, "The records of one command differ in time or actor."));
  }
  return found;
}
async function checkReceipt({ table_id, version, hash, ends_command }, receipt, keys, unknownKeys) {
  if (!ends_command) return finding("chain", version, "The history stops in the middle of a command.");
  if (receipt === void 0) return finding("receipt", version, "The command has no receipt.");
  const { signed: signed2, fault, unknownKey } = await openReceipt(receipt, keys);
  if (unknownKey !== void 0) return void unknownKeys.set(version, unknownKey);
  if (fault) return finding("receipt", version, `The command's receipt ${fault}.`);
  if (signed2.refused || !matches({ table_id, version, hash }, signed2)) return finding("receipt", version, "The command's receipt is for another record.");
}
function openingTable([{ table_id, version, occurred_at, previous_hash, event }, ...others]) {
  const created = event.type === "table_created";
  if (others.length || !(created || event.type === "round_started") || created !== (version === 1) || created !== (previous_hash === null)) {
    return { fault: finding("chain", version, "The history does not begin with table_created or round_started.") };
  }
  const isLabel = ([key, value]) => /^[a-z0-9_.-]{1,40}$/.test(key) && isText(value);
  const areLabels = (labels) => isObject(labels) && Object.keys(labels).length <= 16 && Object.entries(labels).every(isLabel);
  const rules = readRules(event.rules);
  if (!rules || created && !areLabels(event.labels)) {
    return { fault: finding("malformed", version, "The table's rules or labels are not allowed.") };
  }
  const rulebook = RULEBOOKS.get(rules.game);
  const empty = rulebook.newTable(table_id, rules, Date.parse(occurred_at));
  const table = created ? empty : rulebook.openingPosition(empty, event);
  return table ? { table } : { fault: finding("position", version, "The round opens with an impossible position.") };
}
var FIELD_CODES = { cutter: "cutter", banker_card: "cards", punter_cards: "cards", winner: "winner", payouts: "payouts", bank: "bank" };
async function checkRules(table, records) {
  const { version, occurred_at, actor } = records[0];
  const recorded = records.map((record) => record.event);
  const rulebook = RULEBOOKS.get(table.rules.game);
  const wrong = await rulebook.deal.checkSeed(table, records);
  if (wrong) return { fault: finding("seed", wrong.version, wrong.message, wrong.recorded, wrong.expected) };
  const byClock = actor === null;
  const command = rulebook.recognise(recorded, byClock, table);
  const [now, deadline] = [Date.parse(occurred_at), rulebook.clock.deadline(table, command)];
  const overdue = deadline !== null && now >= deadline;
  if (actor === null && !overdue) {
    return { fault: finding("early_time_out", version, "The clock acted before the deadline.", occurred_at, deadline ? iso(deadline) : "no deadline") };
  }
  if (actor !== null && overdue) {
    return { fault: finding("missed_time_out", version, "A command was taken after the deadline.", occurred_at, `before ${iso(deadline)}`) };
  }
  let decided;
  try {
    decided = await decide(rulebook, table, command, { now, seed: rulebook.deal.seedIn(records), byClock });
  } catch (error) {
    if (!(error instanceof Refused)) throw error;
    return { fault: finding("illegal_command", version, `The rules refuse this command. ${error.message}`, recorded[0]) };
  }
  for (let n = 0; n < Math.max(recorded.length, decided.events.length); n++) {
    const [found, due, at] = [recorded[n], decided.events[n], version + Math.min(n, records.length - 1)];
    const handover = [found?.type, due?.type].includes("bank_handed_over");
    if (!found || !due || found.type !== due.type) {
      const message = `The record has ${found ? JSON.stringify(found.type) : "nothing more"} where the rules give ${due?.type ?? "nothing more"}.`;
      return { fault: finding(handover ? "handover" : "event", at, message, found, due) };
    }
    const field = Object.keys(due).find((name) => !matches(due[name], found[name]));
    const code = handover ? "handover" : due.type === "round_started" ? "position" : FIELD_CODES[field] ?? "event";
    if (field) return { fault: finding(code, at, `${due.type} has the wrong ${field}.`, found[field], due[field]) };
  }
  return { table: decided.table };
}
async function tableAfter(records) {
  let [table, command] = [null, []];
  for (const [n, record] of records.entries()) {
    if ((await checkRecord(record, records[n - 1])).length) return null;
    command.push(record);
    if (!record.ends_command) continue;
    table = (table ? await checkRules(table, command) : openingTable(command)).table;
    if (!table) return null;
    command = [];
  }
  return table;
}
async function verify({ records, receipts }, keys, keptReceipts = []) {
  const [findings, caveats, unknownKeys, seedKeys, kept] = [[], [], /* @__PURE__ */ new Map(), new SeedKeyUses(), new KeptReceipts()];
  const [{ table_id, version, event: opening }, last] = [records[0], records.at(-1)];
  await kept.open(keptReceipts, keys, table_id);
  if (opening.type === "round_started") caveats.push({ code: "stated_balances", version, round: opening.round });
  const { deal: deal3 } = RULEBOOKS.get(opening.rules?.game) ?? DEFAULT_RULEBOOK;
  let [table, command, commands] = [null, [], 0];
  for (const [n, record] of records.entries()) {
    findings.push(...await checkRecord(record, records[n - 1]));
    command.push(record);
    if (!record.ends_command && n < records.length - 1) continue;
    findings.push(await checkReceipt(record, receipts[commands], keys, unknownKeys));
    const unknown = command.find(({ event }) => isString(event.type) && !EVENT_TYPES.has(event.type));
    if (unknown && ![...findings, ...kept.findings].some(Boolean)) {
      throw new Unusable(`this verifier is too old to know the event ${JSON.stringify(unknown.event.type.slice(0, 40))}`);
    }
    let outcome = {};
    if (table && !unknown) outcome = await checkRules(table, command);
    else if (!unknown && (commands === 0 || command[0].event.type === "round_started")) outcome = openingTable(command);
    seedKeys.note(table, command);
    table = outcome.table ?? null;
    for (const each of command) kept.compare(each, table);
    findings.push(outcome.fault);
    for (const each of command) caveats.push(...deal3.caveatsOf(each, table, opening.rules));
    [command, commands] = [[], commands + 1];
  }
  if (receipts.length > commands) findings.push(finding("receipt", last.version, "There are more receipts than commands."));
  kept.accountForTheRest(version, last.version, table);
  const found = [...findings, ...seedKeys.findings(), ...kept.findings].filter(Boolean);
  const [unknownKey] = [...unknownKeys.values(), ...kept.unknownKeys];
  const obstacle = unknownKey === void 0 ? datedAhead(opening.rules, last) : lacksKey(unknownKey);
  if (obstacle && !found.length) throw obstacle;
  if (table && isWithheld(table)) caveats.push({ code: "deal_withheld", version: last.version, round: table.round });
  const isInDoubt = caveats.some(({ code }) => GRAVE_CAVEATS.includes(code));
  return {
    verdict: found.length ? "failed" : table.roundIsOpen ? "unfinished" : isInDoubt ? "unconfirmed" : "verified",
    findings: found,
    caveats,
    setAside: kept.setAside,
    byUnknownKeys: [...unknownKeys.keys()]
  };
}

// common/verdict.js
var VERDICTS = {
  verified: ["Verified", "The records are signed by these keys, and the cards and chips follow from them."],
  unconfirmed: ["Not confirmed", "The records are signed and follow the rules, but that does not vouch for the cards."],
  unfinished: ["Unfinished", "The evidence stops inside a round, so that round is not verified."],
  failed: ["Failed", "The evidence did not pass every check."]
};
var RULE_CHECKS = [
  ["The seed is the one fixed before any bet", ["seed"]],
  ["The cards follow from that seed", ["cards"]],
  ["The winner, the payouts and the bank follow from the cards", ["winner", "payouts", "bank"]],
  [
    "Every move was allowed, and in time",
    ["position", "illegal_command", "early_time_out", "missed_time_out", "cutter", "handover", "event", "time"]
  ]
];
var CAUSES = {
  malformed: (place) => `A record ${place} is damaged, and cannot be read.`,
  hash: (place) => `A record ${place} was changed after it was signed.`,
  chain: (place) => `Records are missing or out of order ${place}.`,
  time: (place) => `Time runs backwards ${place}.`,
  receipt: (place) => `The operator's signature is missing ${place}, or is not for these records.`,
  position: (place) => `The balances stated ${place} do not follow from what came before.`,
  illegal_command: (place) => `A move ${place} is against the rules.`,
  early_time_out: (place) => `The clock acted before the deadline ${place}.`,
  missed_time_out: (place) => `A move was accepted after the deadline ${place}.`,
  cutter: (place) => `The wrong player was asked to cut ${place}.`,
  seed: (place) => `The seed ${place} is not the one that was fixed before the bets.`,
  cards: (place) => `The cards ${place} do not follow from the seed.`,
  winner: (place) => `The wrong side was named the winner ${place}.`,
  payouts: (place) => `The payouts ${place} are wrong.`,
  bank: (place) => `The bank's balance ${place} is wrong.`,
  handover: (place) => `The bank was not handed over by the rules ${place}.`,
  event: (place) => `The records ${place} are not the ones that the rules give.`
};
var CAVEATS = {
  stated_balances: "The opening balances are as the operator stated them. Only the whole history can prove them.",
  cutter_only: "A cut's entropy protects only the cutter. A cutter in league with the operator could have steered the cards against the banker, or against the other punters.",
  no_cut_entropy: "The cutter sent no entropy, so whoever holds the seed key could have steered the cards.",
  clock_cut: "The clock cut the pack. The record cannot show whether a player's cut was ignored.",
  void: "The round was voided. The record cannot show whether that was to avoid a deal.",
  seed_withheld: "The seed was not published: its key is said to be lost. The commitment cannot be checked.",
  turn_restarted: "A turn began again after an outage. The record cannot show whether a player's cut was dropped.",
  beacon_missed: "The round was voided an hour after its cards were due. If the beacon published them, the operator could have seen who would win.",
  private_beacon: "The cards came from a beacon that is not quicknet, so whoever runs it may have known them.",
  deal_withheld: "The round is undealt an hour after its cards were due. The operator could have seen who would win."
};
var UNKNOWN_KEY = "A record is signed by a key that is not among these. It is forged, or these keys are from before a rotation.";
var NO_RELAY = "None of the public beacon's relays could be asked about the cards. Go online, and check again.";
var MOST_DETAILS = 50;
function placeOf(findings, rounds) {
  const versions = new Set(findings.map((each) => each.version));
  const touched = rounds.filter((records) => records.some(({ version }) => versions.has(version)));
  const numbers = touched.map(([{ event }]) => event.round).filter(Number.isInteger);
  if (!numbers.length) return touched.length ? "before the first round" : "in this file";
  const shown = numbers.length > 4 ? [...numbers.slice(0, 3), `${numbers.length - 3} more`] : numbers;
  return `in ${numbers.length > 1 ? "rounds" : "round"} ${new Intl.ListFormat("en-GB").format(shown.map(String))}`;
}
function correction({ code, expected }) {
  if (code === "cards") return [` They should be ${[expected].flat().map(cardText).join(" ")}.`];
  if (code === "bank") return [` It should be ${chips(expected)}.`];
  if (code !== "payouts") return [];
  return expected.flatMap((each) => [
    " ",
    who(each.player),
    ` should get ${chips(each.returned)} for ${chips(each.stake)}.`
  ]);
}
var drawValue = (label, value) => value !== null && element("div", `${label}: `, element("code", JSON.stringify(value)));
function drawDetail({ version, message, recorded, expected }) {
  return element(
    "li",
    version > 0 && `Version ${version}: `,
    message,
    drawValue("Recorded", recorded),
    drawValue("Should be", expected)
  );
}
function showVerdict(box, judgement) {
  const { verdict, findings, rounds } = judgement;
  const byCause = /* @__PURE__ */ new Map();
  for (const found of findings) {
    const cause = found.code in CAUSES && found.message !== FALSE_LOSS ? found.code : found.message;
    if (!byCause.get(cause)?.push(found)) byCause.set(cause, [found]);
  }
  const causes = [...byCause].map(
    ([cause, same]) => element("li", CAUSES[cause]?.(placeOf(same, rounds)) ?? cause, same.length === 1 && correction(same[0]))
  );
  if (judgement.byUnknownKeys.length) causes.push(element("li", UNKNOWN_KEY));
  const distinct = [...byCause.values()].flat();
  const more = distinct.length > MOST_DETAILS && element("li", `And ${chips(distinct.length - MOST_DETAILS)} more.`);
  const details = element(
    "details",
    element("summary", "Details"),
    element("ul", distinct.slice(0, MOST_DETAILS).map(drawDetail), more)
  );
  const [title, meaning] = VERDICTS[verdict];
  box.className = `verdict ${verdict}`;
  fill(
    box,
    element("h2", title),
    findings.length ? [element("ul", causes), details] : element("p", [meaning, ...doubtsOf(judgement)].join(" "))
  );
}
function doubtsOf({ caveats, confirmation }) {
  const grave = GRAVE_CAVEATS.filter((code) => caveats.some((each) => each.code === code));
  return [...grave.map((code) => CAVEATS[code]), ...confirmation?.unconfirmed ? [NO_RELAY] : []];
}
function drawCheck(words, failed, unproved) {
  const [mark, style] = failed ? ["\u2717", "bad"] : unproved ? ["\u2013", "quiet"] : ["\u2713", "good"];
  return element(
    `li.${style}`,
    element("b", mark),
    element("span", words, failed ? ": no" : unproved && ` (${unproved})`)
  );
}
function drawChecks(judgement, keptReceipts = 0) {
  const { findings, rounds } = judgement;
  const has = (codes) => findings.some((each) => codes.includes(each.code));
  const events = rounds.flat().map(({ event }) => event);
  const dealt = events.some(({ type }) => type === "cards_dealt");
  const published = dealt || events.some(({ type, seed }) => type === "round_voided" && seed !== null);
  const changed = has(["malformed", "hash", "chain"]);
  const isUnsigned = has(["receipt"]) || judgement.byUnknownKeys.length > 0;
  const cutShort = changed || isUnsigned ? "not checked" : has(RULE_CHECKS.flatMap(([, codes]) => codes)) && "not fully checked";
  const unproved = [published, dealt, dealt, true].map((isThere) => !isThere && "nothing to check");
  if (dealt && doubtsOf(judgement).length) unproved[0] = "not confirmed";
  return [
    drawCheck("The records are whole, in order and unchanged", changed, isUnsigned && "not checked"),
    drawCheck(
      "The operator signed every move with one of these keys",
      has(["receipt"]),
      (changed || isUnsigned) && "not checked"
    ),
    ...RULE_CHECKS.map(([words, codes], n) => drawCheck(words, has(codes), cutShort || unproved[n])),
    keptReceipts > 0 && drawCheck(
      "The evidence bears out each refusal or receipt that was kept",
      has(["kept_receipt", "refusal"]),
      changed && "not checked"
    )
  ];
}
function drawCaveats({ caveats }, shown) {
  const here = caveats.filter(
    (each) => each.code === "stated_balances" || shown.some(({ version }) => version === each.version)
  );
  return [
    ...[...new Set(here.map((each) => each.code))].map((code) => element("li", CAVEATS[code])),
    caveats.length > here.length && element("li", `Other rounds in this file have ${caveats.length - here.length} more such notes.`),
    shown[0].event.rules?.beacon ? element(
      "li",
      "Only a player's own device, or a witness's journal, can show that the bets were fixed before the cards were public."
    ) : element("li", "Only the cutter knows whether a cut's entropy was their own, and fresh."),
    element("li", "Only a receipt kept at the time can show that the operator signed no other history.")
  ];
}
function whyNotChecked(error) {
  if (error instanceof Unusable) return `There is no verdict: ${error.message}.`;
  if (crypto.subtle && error instanceof Error && error.name !== "NotSupportedError") return error.message;
  return "The checks need a browser with Ed25519 in WebCrypto, and the page opened over HTTPS, from localhost or from a saved file.";
}

// verify/position.js
var positionOf = ({ id, rules, banker, bank, round: round2, seats, bets, roundIsOpen, beaconRound }) => ({
  id,
  rules,
  banker,
  bank,
  round: round2,
  seats: seats.map(({ seat, player: player2, chips: chips2 }) => ({ seat, player: player2, chips: chips2 })),
  bets: bets.map(({ player: player2, amount: amount2 }) => ({ player: player2, amount: amount2 })),
  beacon_round: roundIsOpen ? beaconRound : null
});
var agrees = (expected, shown) => typeof expected === "object" && expected !== null ? expected.length === shown?.length && Object.keys(expected).every((key) => agrees(expected[key], shown?.[key])) : (expected ?? null) === (shown ?? null);

// verify/held.js
var CHANGED = "It was changed after it was saved. Its `receipt` can still be checked, in a file of its own";
async function readHeld(name, bytes) {
  const file = { name, digest: await sha256(bytes) };
  try {
    const text = textOf(bytes).trim();
    const value = /^[[{]/.test(text) ? parseJson(text) : { receipt: text };
    if (Number.isInteger(value.status) && isString(value.code) && !value.refusal)
      throw new Unusable(
        `it is an error from the server (${value.status}, ${value.code.slice(0, 40)}). Download it again`
      );
    if ("keys" in value && isObject(value)) return { ...file, keys: readKeys(bytes) };
    if ("receipt" in value || "refusal" in value) return { ...file, receipt: await readKept(bytes, value) };
    return { ...file, evidence: readEvidence(bytes) };
  } catch (error) {
    if (error instanceof Unusable) return { ...file, fault: error.message };
    throw error;
  }
}
var readPicked = (file) => file.slice(0, MAX_FILE_BYTES + 1).arrayBuffer().then(
  (bytes) => readHeld(file.name, new Uint8Array(bytes)),
  () => ({ name: file.name, fault: "the browser cannot read it" })
);
async function readKept(bytes, { events = [], table, code }) {
  const { text, claim } = claimed(bytes);
  if (claim.refused && (code ?? claim.refused.code) !== claim.refused.code)
    throw new Unusable(`its code is not the one that its refusal names. ${CHANGED.replace("receipt", "refusal")}`);
  const isWhole = Array.isArray(events) && events.every(isObject);
  const findings = isWhole && await Promise.all(events.map((record, n) => checkRecord(record, events[n - 1])));
  if (!findings || findings.flat().length || events.length && events.at(-1)?.hash !== claim.hash)
    throw new Unusable(`its events are not the ones that its receipt names. ${CHANGED}`);
  return { text, claim, events, table };
}
function claimed(bytes) {
  try {
    const text = readKeptReceipt(bytes);
    const claim = partsOf(text)?.claim;
    if (claim) return { text, claim };
  } catch {
  }
  throw new Unusable("it is not evidence, keys, a receipt, a signed refusal or a saved response that has one");
}
function evidenceFor({ claim: { table_id, version } }, held2) {
  if (table_id === null) return held2.flatMap(({ evidence }) => evidence ?? []);
  const ofTable = held2.flatMap(({ evidence }) => evidence?.records[0].table_id === table_id && evidence || []);
  const end = Math.max(...ofTable.map(({ records }) => records.at(-1).version));
  return ofTable.filter(
    ({ records }) => records[0].version <= version && Math.min(version, end) <= records.at(-1).version
  );
}
async function showsAnotherTable({ claim, table: shown }, { records }) {
  const last = records.findIndex((each) => each.hash === claim.hash);
  const table = shown && last >= 0 && await tableAfter(records.slice(0, last + 1));
  if (!table || !shown) return false;
  return !agrees({ ...positionOf(table), version: claim.version }, shown);
}
var contentOf = (file) => file.keys ? canonical([...file.keys].toSorted()) : file.digest ?? file;
function withFiles(held2, added) {
  const isReplaced = (old) => added.some((file) => old.fault ? old.name === file.name : old.keys && old.cameInside && file.keys);
  const all = [...held2.filter((old) => !isReplaced(old)), ...added];
  return all.filter((file, place) => all.findIndex((each) => contentOf(each) === contentOf(file)) === place);
}

// verify/relays.js
var CHAIN = "52db9ba70e0cc0f6eaf7803dd07447a1f5477735fd3f661792ba94600c84e971";
var HOSTS = [
  "https://api.drand.sh",
  "https://api2.drand.sh",
  "https://api3.drand.sh",
  "https://drand.cloudflare.com"
];
var PATIENCE_MS = 4e3;
async function ask(host, round2, patience, isLive = false) {
  try {
    const query = isLive ? `?${fresh()}` : "";
    const response = await fetch(`${host}/${CHAIN}/public/${round2}${query}`, {
      cache: isLive ? "no-store" : "default",
      referrerPolicy: "no-referrer",
      signal: AbortSignal.timeout(patience)
    });
    const published = await response.json();
    const isAsked = round2 === "latest" ? Number.isInteger(published.round) : published.round === round2;
    return isAsked && isSignature(published.signature) ? published : null;
  } catch {
    return null;
  }
}
async function signatureOf(round2, expected) {
  const first = await ask(HOSTS[0], round2, PATIENCE_MS);
  if (first && (expected ?? first.signature) === first.signature) return first.signature;
  const others = await Promise.all(HOSTS.slice(1).map((host) => ask(host, round2, PATIENCE_MS)));
  const signatures = [first, ...others].flatMap((each) => each?.signature ?? []);
  return signatures.find((each) => each === expected) ?? signatures[0] ?? null;
}

// verify/confirmation.js
var AT_ONCE = 6;
async function confirmDeals(rounds) {
  const confirmation = { findings: [], unconfirmed: 0, missed: /* @__PURE__ */ new Map() };
  const waiting = rounds.filter(([{ event }]) => event.type === "round_started" && isQuicknet(event.rules.beacon));
  async function confirm(records) {
    const { beacon_round } = records[0].event;
    const dealt = recordOf(records, "cards_dealt");
    if (!dealt && !recordOf(records, "round_voided")?.event.payouts.length) return;
    const recorded = dealt?.event.beacon_signature;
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
  async function work2() {
    for (let records = waiting.pop(); records; records = waiting.pop()) await confirm(records);
  }
  await Promise.all(Array.from({ length: AT_ONCE }, work2));
  confirmation.findings.sort((one, other) => one.version - other.version);
  return confirmation;
}

// verify/judgement.js
var ABOUT_THE_RECORDS = ["malformed", "hash", "chain", "receipt", "kept_receipt"];
function unsignedVersions(records, { findings, byUnknownKeys }) {
  const versionsWith = (...codes) => new Set(findings.filter(({ code }) => codes.includes(code)).map(({ version }) => version));
  const [changed, unlinked, badReceipt] = [
    versionsWith("malformed", "hash"),
    versionsWith("chain"),
    /* @__PURE__ */ new Set([...versionsWith("receipt"), ...byUnknownKeys])
  ];
  const unsigned = /* @__PURE__ */ new Set();
  let isCoveredByNext = false;
  for (const { version, ends_command } of records.toReversed()) {
    const isSigned = !changed.has(version) && (isCoveredByNext || ends_command && !badReceipt.has(version));
    if (!isSigned) unsigned.add(version);
    isCoveredByNext = isSigned && !unlinked.has(version);
  }
  return unsigned;
}
async function judge({ records, receipts }, keys, keptReceipts = []) {
  const outcome = (
    /** @type {Outcome} */
    await verify({ records, receipts }, keys, keptReceipts)
  );
  const rounds = splitIntoRounds(records);
  const unsigned = unsignedVersions(records, outcome);
  const broken = /* @__PURE__ */ new Set([
    ...unsigned,
    ...outcome.findings.filter(({ code }) => code === "chain").map(({ version }) => version)
  ]);
  const spoiled = /* @__PURE__ */ new Set();
  for (const [place, round2] of rounds.entries()) {
    if (!round2.some(({ version }) => broken.has(version))) continue;
    for (const { version } of [...round2, ...rounds[place + 1]?.slice(0, 1) ?? []]) spoiled.add(version);
  }
  const causes = outcome.findings.filter(
    ({ code, version }) => ABOUT_THE_RECORDS.includes(code) || !spoiled.has(version)
  );
  const findings = causes.length ? causes : outcome.findings;
  const judgement = { ...outcome, findings, unsigned, rounds };
  return outcome.verdict === "failed" ? judgement : withConfirmation(judgement, await confirmDeals(rounds));
}
function withConfirmation(judgement, confirmation) {
  const { findings, unconfirmed } = confirmation;
  const sound = judgement.verdict === "verified" && unconfirmed > 0 ? "unconfirmed" : judgement.verdict;
  return { ...judgement, findings, confirmation, verdict: findings.length ? "failed" : sound };
}

// verify/page.js
var held = [];
var work = Promise.resolve();
function roleOf(file, judgements) {
  const { receipt, fault, keys } = file;
  if (fault) return element("span.bad", "cannot be used");
  if (keys) return "keys";
  if (receipt) {
    const why = whySetAside(file, judgements);
    if (why) return element("span.bad", `${why}, so it was not used`);
    return receipt.claim.refused ? "a signed refusal" : "a kept receipt";
  }
  const judgement = judgements.get(file);
  if (!judgement || judgements.size < 2) return "evidence";
  const label = element(judgement.verdict === "verified" ? "span" : "span.bad", VERDICTS[judgement.verdict][0]);
  return ["evidence: ", button(label, () => showEvidence(file, judgements), "plain")];
}
function whySetAside({ receipt }, judgements) {
  if (!receipt || !held.some((each) => each.evidence)) return void 0;
  if (!evidenceFor(receipt, held).length) return "it is a receipt from another round or table";
  return [...judgements.values()].flatMap(({ setAside }) => setAside).find((each) => each.receipt === receipt.text)?.reason;
}
function showHeld(judgements) {
  fill(
    byId("held"),
    held.map((file) => {
      const remove = button("Remove", () => {
        update(() => held = held.filter((each) => each !== file));
        byId("files").focus();
      });
      remove.ariaLabel = `Remove ${file.name}`;
      return element("li", element("span", who(file.name), " \u2013 ", roleOf(file, judgements)), remove);
    })
  );
}
var receiptsFor = ({ evidence }) => held.flatMap(
  ({ receipt }) => receipt && evidence && evidenceFor(receipt, held).includes(evidence) ? receipt.text : []
);
var markChangedAnswers = () => Promise.all(
  held.map(async (file) => {
    const { receipt } = file;
    if (!receipt) return;
    const answers = await Promise.all(evidenceFor(receipt, held).map((each) => showsAnotherTable(receipt, each)));
    if (answers.includes(true)) file.fault = `its table is not the one that the records give. ${CHANGED}`;
  })
);
async function showRound(judgement, shown) {
  fill(byId("round"), await drawRound(shown, judgement));
  fill(byId("caveats"), drawCaveats(judgement, shown));
  for (const [place, pick] of [...byId("rounds").querySelectorAll("button")].entries()) {
    pick.ariaCurrent = judgement.rounds[place] === shown ? "true" : null;
  }
}
function drawRounds(judgement, hasFinding) {
  const rows = judgement.rounds.map((records) => {
    const [{ event, occurred_at }] = records;
    const isRound = event.type === "round_started";
    const pick = button(
      isRound ? `Round ${JSON.stringify(event.round)}` : "Before the first round",
      () => showRound(judgement, records),
      "plain"
    );
    const time = Number.isNaN(Date.parse(occurred_at)) ? "" : timeText(occurred_at, "dated");
    return [
      pick,
      element("time", time),
      hasFinding(records) ? element("b.bad", "failed the checks") : records.some(({ version }) => judgement.unsigned.has(version)) ? "not checked" : isRound && outcomeOf(records)
    ];
  });
  const zone = Intl.DateTimeFormat().resolvedOptions().timeZone;
  return [
    element("h2", "The rounds in this file"),
    element("div", drawTable(["Round", `Started (${zone})`, "Outcome"], rows))
  ];
}
async function showEvidence(file, judgements) {
  const judgement = (
    /** @type {Judgement} */
    judgements.get(file)
  );
  showVerdict(byId("verdict"), judgement);
  if (judgements.size > 1) {
    const others = [...judgements].filter(([other]) => other !== file);
    const verdicts = others.flatMap(([{ name }, { verdict }]) => [" ", who(name), `: ${verdict}.`]);
    byId("verdict").append(element("p", "This is about ", who(file.name), ".", verdicts));
  }
  for (const each of held) {
    const why = whySetAside(each, judgements);
    if (why) byId("verdict").append(element("p", who(each.name), ` was not checked: ${why}.`));
  }
  fill(byId("checks"), drawChecks(judgement, receiptsFor(file).length - judgement.setAside.length));
  const faulty = new Set(judgement.findings.map((each) => each.version));
  const hasFinding = (records) => records.some(({ version }) => faulty.has(version));
  const { rounds } = judgement;
  fill(byId("rounds"), rounds.length > 1 && drawRounds(judgement, hasFinding));
  await showRound(
    judgement,
    rounds.find(hasFinding) ?? rounds.find((records) => recordOf(records, "round_started")) ?? rounds[0]
  );
}
async function show() {
  const judgements = /* @__PURE__ */ new Map();
  await markChangedAnswers();
  const [files, keyFiles] = [held.filter((each) => each.evidence), held.filter((each) => each.keys)];
  const faults = held.filter((each) => each.fault).map(({ name, fault }) => `Cannot use ${name}: ${fault}. Remove it, or add a corrected copy.`);
  if (keyFiles.length > 1) faults.push("There are several sets of keys. Remove all but the one that you trust.");
  showHeld(judgements);
  byId("problem").textContent = faults.join(" ");
  const missing = [!files.length && "the evidence", !keyFiles.length && "the keys"].filter(Boolean);
  byId("status").textContent = faults.length ? "" : missing.length ? `Now add ${missing.join(" and ")}.` : "Checking\u2026";
  byId("how").hidden = !missing.length;
  const { keys, cameInside } = keyFiles[0] ?? {};
  if (faults.length || !files.length || !keys) return;
  const obstacles = /* @__PURE__ */ new Set();
  await Promise.all(
    files.map(async (file) => {
      try {
        judgements.set(file, await judge(file.evidence ?? {}, keys, receiptsFor(file)));
      } catch (error) {
        if (!(error instanceof NoVerdict)) throw error;
        obstacles.add(`Cannot use ${(error.file === "keys" ? keyFiles[0] : file).name}: ${error.message}.`);
      }
    })
  );
  const worst = ["failed", "unfinished", "unconfirmed"].flatMap(
    (verdict) => files.filter((file) => judgements.get(file)?.verdict === verdict)
  );
  const hasVerdict = !obstacles.size || judgements.get(worst[0])?.verdict === "failed";
  byId("problem").textContent = [...hasVerdict ? [] : ["There is no verdict."], ...obstacles].join(" ");
  byId("status").textContent = "";
  if (!hasVerdict) return;
  showHeld(judgements);
  await showEvidence(worst[0] ?? files[0], judgements);
  fill(
    byId("keys"),
    await Promise.all([...keys.values()].map(async (x) => element("li", element("code", await fingerprint(x)))))
  );
  byId("keys-inside").hidden = !cameInside;
  byId("result").hidden = false;
}
function update(change) {
  work = work.then(async () => {
    byId("result").hidden = true;
    try {
      await change();
      await show();
    } catch (error) {
      byId("status").textContent = "";
      byId("problem").textContent = whyNotChecked(error);
    }
  });
}
function add(list) {
  const files = [...list];
  update(async () => {
    held = withFiles(held, await Promise.all(files.map(readPicked)));
  });
}
byId("not-running").hidden = true;
var picker = (
  /** @type {HTMLInputElement} */
  byId("files")
);
picker.addEventListener("change", () => {
  add(picker.files ?? []);
  picker.value = "";
});
byId("reset").addEventListener("click", () => update(() => held = []));
document.addEventListener("dragover", (event) => event.preventDefault());
document.addEventListener("drop", (event) => {
  event.preventDefault();
  add(event.dataTransfer?.files ?? []);
});
var inside = JSON.parse(byId("inside").textContent ?? "{}");
if (inside.evidence) {
  const named = [
    ["The evidence", inside.evidence],
    ["The keys", inside.keys]
  ];
  named.push(
    ...inside.receipts.map((receipt, n) => [`Receipt ${n + 1}`, receipt])
  );
  update(async () => {
    held = await Promise.all(named.map(([name, data]) => readHeld(`${name} in this page`, fromBase64(data))));
    for (const file of held) file.cameInside = true;
  });
}
