// Made by `make bundles` from the modules that are named below.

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

// client/http.js
var PATIENCE_MS = 1e4;
var Problem = class extends Error {
  /**
   * @param {string} detail
   * @param {number} [status]
   * @param {string} [code]
   * @param {number} [retryAfter] in seconds
   */
  constructor(detail, status = 0, code, retryAfter = 0) {
    super(detail);
    this.status = status;
    this.code = code;
    this.retryAfter = retryAfter;
  }
  /** Whether the very same request should be sent again. */
  get isPassing() {
    return !this.code || this.status >= 500 || [408, 429].includes(this.status) || this.code === "damaged_request";
  }
};
var fresh = () => toHex(crypto.getRandomValues(new Uint8Array(16)));
var pause = (milliseconds) => new Promise((resolve) => setTimeout(resolve, milliseconds));
function queryOf(params) {
  const given = Object.entries(params).filter(([, value]) => value !== void 0 && value !== null && value !== "");
  return new URLSearchParams(given.map(([name, value]) => [name, String(value)])).toString();
}
var Http = class {
  #ahead = 0;
  // of this device's clock, in milliseconds
  /** @type {Promise<string> | undefined} */
  #renewal;
  /**
   * @param {string} address
   * @param {string} credential
   * @param {() => Promise<string>} [renew]
   */
  constructor(address, credential, renew) {
    this.address = address.replace(/\/*$/, "/");
    this.credential = credential;
    this.renew = renew;
  }
  /** The server's time. */
  now() {
    return Date.now() + this.#ahead;
  }
  /**
   * @param {string} path
   * @param {RequestInit & { headers?: Record<string, string> }} [options]
   * @returns {Promise<Response>}
   */
  async request(path, options = {}) {
    const { credential } = this;
    try {
      return await this.#requestOnce(path, options);
    } catch (error) {
      if (!(error instanceof Problem && error.code === "unauthorized" && this.renew)) throw error;
      if (this.credential === credential) {
        this.#renewal ??= this.renew().finally(() => this.#renewal = void 0);
        this.credential = await this.#renewal.catch(() => Promise.reject(error));
      }
      return this.#requestOnce(path, options);
    }
  }
  /**
   * @param {string} path
   * @param {Record<string, unknown>} [params]
   * @returns {Promise<Json>}
   */
  async get(path, params = {}) {
    const query = queryOf(params);
    return jsonOf(await this.request(query ? `${path}?${query}` : path));
  }
  /**
   * A command with an idempotency key of its own. Calling the result again is a retry, which cannot act twice.
   * @param {string} path
   * @param {Json} body
   * @param {Record<string, string>} [conditions]
   * @returns {() => Promise<Json>}
   */
  command(path, body, conditions = {}) {
    const headers = { "Content-Type": "application/json", "Idempotency-Key": fresh(), ...conditions };
    return async () => jsonOf(await this.request(path, { method: "POST", body: JSON.stringify(body), headers }));
  }
  /**
   * @param {string} path
   * @param {RequestInit & { headers?: Record<string, string> }} options
   */
  async #requestOnce(path, options) {
    const sentAt = Date.now();
    const response = await fetch(this.address + path, {
      signal: AbortSignal.timeout(PATIENCE_MS),
      ...options,
      headers: { Authorization: `Bearer ${this.credential}`, ...options.headers }
    }).catch(() => Promise.reject(new Problem("The server cannot be reached.")));
    this.#noteTime(Date.parse(response.headers.get("Date") ?? ""), sentAt);
    if (response.ok) return response;
    const isOurs = response.headers.get("Content-Type")?.startsWith("application/problem+json");
    const problem = isOurs ? await jsonOf(response) : {};
    const detail = problem.detail ?? `The server answered ${response.status}.`;
    throw new Problem(detail, response.status, problem.code, Number(response.headers.get("Retry-After")));
  }
  /**
   * The header counts whole seconds, and was written at some time during the request.
   * @param {number} date
   * @param {number} sentAt
   */
  #noteTime(date, sentAt) {
    if (date) this.#ahead = Math.min(Math.max(this.#ahead, date - Date.now()), date + 1e3 - sentAt);
  }
};
var jsonOf = (response) => response.json().catch(() => Promise.reject(new Problem("The answer was cut off.")));

// client/follow.js
var STREAMS = 3;
var POLL_MS = 700;
var RETRY_MS = 1e3;
var QUIET_MS = 15e3;
var RECENT_RECORDS = 80;
async function follow(http, path, signal, { hear, lose }) {
  let cursor = "";
  let isBehind = true;
  async function poll() {
    const table2 = cursor ? void 0 : await http.get(path);
    const after = table2 && Math.max(0, table2.version - RECENT_RECORDS);
    const page = await http.get(`${path}/events`, { cursor, after, limit: 1e3 });
    const version = page.items.at(-1)?.version;
    const shown = version || isBehind ? await http.get(path, { version }) : void 0;
    [cursor, isBehind] = [page.cursor, page.has_more];
    if (!signal.aborted) hear(page.items, shown);
  }
  async function stream() {
    const [ending, done] = [new AbortController(), new AbortController()];
    const end = () => ending.abort();
    let watchdog = setTimeout(end, QUIET_MS);
    globalThis.document?.addEventListener("visibilitychange", end, { signal: done.signal });
    try {
      const address = `${path}/events/stream?${queryOf({ cursor })}`;
      const { body } = await http.request(address, { signal: AbortSignal.any([signal, ending.signal]) });
      const reader = (
        /** @type {ReadableStream} */
        body.pipeThrough(new TextDecoderStream()).getReader()
      );
      const read = () => reader.read().catch(() => ({ done: true, value: "" }));
      for (let unread = "", chunk = await read(); !chunk.done; chunk = await read()) {
        clearTimeout(watchdog);
        watchdog = setTimeout(end, QUIET_MS);
        const texts = (unread + chunk.value).split("\n\n");
        unread = texts.pop() ?? "";
        const messages = texts.map(fieldsOf).filter(({ data }) => data);
        cursor = messages.findLast(({ id }) => id)?.id ?? cursor;
        const table2 = messages.findLast(({ event }) => event === "table");
        const records = messages.filter(({ event }) => !event).map(({ data }) => JSON.parse(data));
        hear(records, table2 && JSON.parse(table2.data));
      }
    } finally {
      clearTimeout(watchdog);
      done.abort();
      end();
    }
  }
  while (!signal.aborted) {
    try {
      await poll();
      if (isBehind) continue;
      const hasStreamed = await inPlaceForStream(http.address, stream).catch(unlessTooMany);
      await pause(hasStreamed ? POLL_MS / 2 : POLL_MS);
    } catch (error) {
      const problem = error instanceof Problem ? error : new Problem(String(error));
      if (signal.aborted || !lose(problem)) return;
      if (problem.code === "history_changed") cursor = "";
      isBehind = true;
      await pause(RETRY_MS * (0.5 + Math.random()));
    }
  }
}
var fieldsOf = (message) => Object.fromEntries([...message.matchAll(/^(\w+): (.*)$/gm)].map(([, name, value]) => [name, value]));
function unlessTooMany(error) {
  if (error instanceof Problem && error.status === 429) return false;
  throw error;
}
async function inPlaceForStream(address, stream) {
  const run = () => stream().then(() => true);
  if (!globalThis.document) return run();
  if (document.hidden || !navigator.locks || globalThis.origin === "null") return false;
  for (let place = 0; place < STREAMS; place++) {
    const name = `polish-bank stream ${place} from ${new URL(address).host}`;
    if (await navigator.locks.request(name, { ifAvailable: true }, (lock) => Boolean(lock) && run())) return true;
  }
  return false;
}

// client/keeping.js
var KEPT_ROUNDS = 300;
var Keeping = class {
  /** @type {Json} all of it, in case the storage is full or forbidden */
  #memory = {};
  /**
   * @param {string} address
   * @param {Pick<Storage, "getItem" | "setItem">} [storage]
   */
  constructor(address, storage) {
    this.prefix = `polish-bank ${address} `;
    this.storage = storage;
  }
  /** @type {(player: string, table: string, round: number) => Kept} */
  round(player, table2, round) {
    return this.#read(`rounds of ${player}`)[`${table2} ${round}`] ?? { receipts: [], promised: [] };
  }
  /** @type {(player: string, table: string, round: number, change: (kept: Kept) => unknown) => void} */
  changeRound(player, table2, round, change) {
    const kept = this.round(player, table2, round);
    change(kept);
    const all = Object.entries({ ...this.#read(`rounds of ${player}`), [`${table2} ${round}`]: kept });
    this.#write(`rounds of ${player}`, Object.fromEntries(all.slice(-KEPT_ROUNDS)));
  }
  /**
   * A key that has been seen never changes. New ones come with a rotation.
   * @param {Map<string, string>} served
   * @returns {Map<string, string>}
   */
  keysWith(served) {
    const keys = { ...Object.fromEntries(served), ...this.#read("keys") };
    this.#write("keys", keys);
    return new Map(Object.entries(keys));
  }
  /** @type {(name: string) => Json} */
  #read(name) {
    try {
      return this.#memory[name] ?? JSON.parse(this.#storage().getItem(this.prefix + name) ?? "{}");
    } catch {
      return {};
    }
  }
  /** @type {(name: string, value: Json) => void} */
  #write(name, value) {
    try {
      this.#storage().setItem(this.prefix + name, JSON.stringify(value));
      delete this.#memory[name];
    } catch {
      this.#memory[name] = value;
    }
  }
  /** It throws where there is none. */
  #storage() {
    return this.storage ?? window.localStorage;
  }
};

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
var publishedAt = ({ genesis_time, period }, round) => 1e3 * (genesis_time + (round - 1) * period);
var firstRoundFrom = ({ genesis_time, period }, moment) => Math.max(1, Math.ceil((moment - 1e3 * genesis_time) / (1e3 * period)) + 1);

// games/cards.js
var RANKS = "23456789TJQKA".split("");
var SUITS = "cdhs".split("");
var beats = (card, bankers) => card[1] === bankers[1] && RANKS.indexOf(card[0]) > RANKS.indexOf(bankers[0]);
async function shuffled(pack, seed, tableId, round, entropy) {
  const key = await hmac(fromHex(seed), utf8(JSON.stringify(["polish-bank/shuffle/1", tableId, round, entropy])));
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
    const drawn2 = byte % choices--;
    [cards[choices], cards[drawn2]] = [cards[drawn2], cards[choices]];
  }
  return cards;
}

// games/rulebook.js
var Refused = class extends Error {
};
function demand(condition, otherwise) {
  if (!condition) throw new Refused(otherwise);
}
var without = (guards4, command) => Object.fromEntries(Object.entries(guards4).filter(([name]) => name !== command));
async function decide(rulebook, table2, command, { now, seed, byClock }) {
  demand(table2.phase !== "closed", "The table is closed.");
  demand(command, "No command begins with this event.");
  demand(command.name in rulebook.guards, "This game has no such command.");
  rulebook.guards[command.name]({ ...table2, now }, command);
  const events = [];
  const play = {
    table: { ...table2, now },
    seed,
    announce(type, fields) {
      const event = { type, ...fields };
      events.push(event);
      play.table = { ...play.table, ...rulebook.fold[type](play.table, event) };
    }
  };
  await rulebook.consequences[command.name](play, command);
  rulebook.closingSteps?.(play);
  return { events, table: rulebook.clock.wind(play.table, table2, byClock) };
}

// games/traditional.js
var MAX_AMOUNT = 1e12;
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
  cutter: null,
  isLastRound: false,
  turnBegan: now,
  idleTurns: 0
});
var sum = (numbers) => numbers.reduce((total, number) => total + number, 0);
var stakedAt = ({ bets }) => sum(bets.map((bet) => bet.amount));
var chipsAt = (table2) => table2.bank + stakedAt(table2) + sum(table2.seats.map((seat) => seat.chips));
var roomAt = (table2) => Math.floor(table2.bank / 2) - stakedAt(table2);
var bankHasTripled = ({ bank, rules }) => bank >= 3 * rules.deposit;
var hasBet = ({ bets }, player) => bets.some((bet) => bet.player === player);
var hasStake = (table2, player) => player === table2.banker ? table2.bets.length > 0 : hasBet(table2, player);
function puntersAt({ seats, banker }) {
  const place = seats.findIndex((seat) => seat.player === banker);
  return [...seats.slice(place + 1), ...seats.slice(0, place)];
}
function seatOf({ seats }, player) {
  const seat = seats.find((each) => each.player === player);
  demand(seat, "The player is not at the table.");
  return seat;
}
function statedPosition(empty, started) {
  const { banker, bank, round } = started;
  const seats = (Array.isArray(started.seats) ? started.seats : []).map((each) => ({
    seat: each?.seat,
    player: each?.player,
    chips: each?.chips,
    status: each?.status
  }));
  const table2 = { ...empty, ...fold.round_started(empty, started), banker, bank, seats };
  const isSeat = ({ seat, player, chips: chips2 }, place) => within(seat, place === 0 ? 0 : seats[place - 1].seat + 1, table2.rules.seats - 1) && isText(player) && within(chips2, 0, CHIP_LIMIT);
  const players = new Set(seats.map((seat) => seat.player));
  const isPossible = seats.every(isSeat) && players.size === seats.length && players.has(banker) && within(round, 1, Number.MAX_SAFE_INTEGER) && within(bank, 2 * table2.rules.min_bet, CHIP_LIMIT) && chipsAt(table2) <= CHIP_LIMIT;
  return isPossible ? table2 : null;
}
function openingPosition(empty, started) {
  const table2 = statedPosition(empty, started);
  const isPossible = table2 && isCommitted(started) && started.last_round === bankHasTripled(table2) && started.bank_rounds === void 0 && table2.seats.every((seat) => seat.status === void 0);
  return isPossible ? table2 : null;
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
function recognise(events, byClock) {
  const [first, last] = [events[0], events[events.length - 1]];
  if (byClock) return { name: first.type === "turn_restarted" ? "restart_turn" : "time_out" };
  if (last.type === "table_closed") return { name: "close_table" };
  if (last.type === "player_left") return { ...last, name: "leave" };
  if (first.type === "round_voided" && first.reason === "operator") return { ...first, name: "void_round" };
  const name = COMMAND_BY_FIRST_EVENT.get(first.type);
  return name ? { ...first, name } : null;
}
var isReference = (text) => text === null || isText(text);
var isEntropy = (text) => text === null || isString(text) && /^[\w-]{16,64}$/.test(text);
var isCommitted = ({ commitment, seed_ref, beacon_round }) => isString(commitment) && isString(seed_ref) && beacon_round === void 0;
var isWellFormedJoin = ({ player, chips: chips2, reference }) => isText(player) && isReference(reference) && within(chips2, 0, MAX_AMOUNT);
var guards = {
  join(table2, command) {
    const { player, seat, chips: chips2 } = command;
    demand(isWellFormedJoin(command), "It is malformed.");
    demand(
      table2.seats.every((each) => each.player !== player),
      "The player is seated already."
    );
    demand(
      within(seat, 0, table2.rules.seats - 1) && table2.seats.every((each) => each.seat !== seat),
      "The seat is not free."
    );
    demand(chipsAt(table2) + chips2 <= CHIP_LIMIT, "The table would hold too many chips.");
  },
  buy_chips(table2, { player, chips: chips2, reference }) {
    demand(isReference(reference) && within(chips2, 1, MAX_AMOUNT), "It is malformed.");
    demand(chipsAt(table2) + chips2 <= CHIP_LIMIT, "The table would hold too many chips.");
    seatOf(table2, player);
  },
  open_bank(table2, { banker }) {
    demand(banker === table2.banker && table2.phase === "awaiting_deposit", "It is not for them to open the bank now.");
    demand(seatOf(table2, banker).chips >= table2.rules.deposit, "The banker cannot cover the deposit.");
  },
  start_round({ banker, phase }, command) {
    demand(isCommitted(command), "It is malformed.");
    demand(command.banker === banker && phase === "between_rounds", "It is not for them to start a round now.");
  },
  place_bet(table2, { round, player, amount: amount2, entropy }) {
    const { min_bet, max_bet } = table2.rules;
    const { chips: chips2 } = seatOf(table2, player);
    demand(isEntropy(entropy), "It is malformed.");
    demand(table2.phase === "betting" && round === table2.round, "That round is not taking bets.");
    demand(player !== table2.banker && !hasBet(table2, player), "That player may not bet now.");
    demand(
      within(amount2, min_bet, Math.min(max_bet ?? MAX_AMOUNT, roomAt(table2), chips2)),
      "The amount is not allowed."
    );
  },
  close_betting(table2, { round }) {
    demand(table2.phase === "betting" && round === table2.round && table2.bets.length > 0, "Betting cannot close now.");
  },
  cut(table2, { round, player, position, entropy }) {
    demand(
      table2.phase === "cutting" && round === table2.round && player === table2.cutter,
      "It is not for them to cut now."
    );
    demand(within(position, 1, table2.rules.pack - 1) && isEntropy(entropy), "The cut is not allowed.");
  },
  surrender_bank({ banker, bets }) {
    demand(banker !== null && bets.length === 0, "The bank cannot be surrendered now.");
  },
  leave(table2, { player, reference }) {
    seatOf(table2, player);
    demand(isReference(reference), "It is malformed.");
    demand(!hasStake(table2, player), "A bet is down.");
  },
  void_round(table2, { round, note }) {
    demand(table2.roundIsOpen && round === table2.round && isText(note, 1e3), "That round cannot be voided.");
  },
  close_table() {
  },
  time_out() {
  },
  restart_turn() {
  }
};
var consequences = {
  join(play, { player, seat, chips: chips2, reference }) {
    play.announce("player_joined", { player, seat, chips: chips2, reference });
    if (play.table.seats.length === 1) handOver(play, "first_banker", player);
  },
  buy_chips(play, { player, chips: chips2, reference }) {
    play.announce("chips_bought", { player, chips: chips2, reference });
  },
  open_bank(play, { banker }) {
    play.announce("bank_opened", { banker, deposit: play.table.rules.deposit });
  },
  start_round(play, command) {
    play.announce("round_started", roundStarted(play.table, command));
  },
  place_bet(play, { round, player, amount: amount2, entropy }) {
    play.announce("bet_placed", { round, player, amount: amount2, entropy });
    const { table: table2 } = play;
    const couldBet = (punter) => !hasBet(table2, punter.player) && Math.min(punter.chips, roomAt(table2)) >= table2.rules.min_bet;
    if (!puntersAt(table2).some(couldBet)) closeBetting(play);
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
var leaveRequest = ({ reason, reference }) => ({ reason: reason === "removed" ? reason : "left", reference });
function roundStarted(table2, { commitment, seed_ref }) {
  const { round, rules, banker, bank, seats } = table2;
  const last_round = bankHasTripled(table2);
  return { round: round + 1, rules, banker, bank, last_round, seats, commitment, seed_ref, bank_rounds: void 0 };
}
function closeBetting({ table: table2, announce }) {
  const cutter = puntersAt(table2).findLast((seat) => hasBet(table2, seat.player))?.player;
  announce("betting_closed", { round: table2.round, cutter });
}
var payoutsAt = ({ bets }, times) => bets.map(({ player, amount: amount2 }) => ({ player, stake: amount2, returned: times * amount2 }));
function voidAnyRound({ table: table2, seed, announce }, reason, note = null) {
  if (table2.roundIsOpen)
    announce("round_voided", { round: table2.round, reason, note, seed, payouts: payoutsAt(table2, 1) });
}
function letGo({ table: table2, announce }, player, { reason, reference }) {
  announce("player_left", { player, chips: seatOf(table2, player).chips, reason, reference });
}
function handOver({ table: table2, announce }, reason, heir = puntersAt(table2)[0]?.player ?? table2.banker) {
  announce("bank_handed_over", {
    old_banker: table2.banker,
    new_banker: heir,
    reason,
    paid_out: table2.bank,
    rake: void 0
  });
}
async function cutAndDeal(play, { player, position, entropy }) {
  const {
    table: { id, rules, round, bets },
    seed
  } = play;
  play.announce("pack_cut", { round, player, position, entropy });
  if (seed === null) {
    voidAnyRound(play, "seed_lost");
    return null;
  }
  const pack = await shuffled(rules.pack, seed, id, round, [...bets.map((bet) => bet.entropy), entropy]);
  return dealFrom(play, [...pack.slice(position), ...pack], { seed, beacon_signature: void 0 });
}
function dealFrom(play, pack, source) {
  const [banker_card, ...punter_cards] = pack.slice(0, 4);
  play.announce("cards_dealt", { round: play.table.round, ...source, banker_card, punter_cards });
  settle(
    play,
    punter_cards.some((card) => beats(card, banker_card))
  );
  return reasonToHandOver(play.table);
}
function settle({ table: table2, announce }, isBeaten) {
  const { round, bank } = table2;
  const staked = stakedAt(table2);
  if (isBeaten)
    announce("round_settled", { round, winner: "punters", payouts: payoutsAt(table2, 3), bank: bank - 2 * staked });
  else announce("round_settled", { round, winner: "banker", payouts: payoutsAt(table2, 0), bank: bank + staked });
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
  caveatsOf({ version, event }, table2) {
    const caveat = (code) => ({ code, version, round: event.round });
    switch (event.type) {
      case "turn_restarted":
        return table2?.roundIsOpen ? [{ ...caveat("turn_restarted"), round: table2.round }] : [];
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
var credited = (seats, player, chips2) => seats.map((seat) => seat.player === player ? { ...seat, chips: seat.chips + chips2 } : seat);
var withNewcomer = (seats, { seat, player, chips: chips2 }, status) => [...seats, { seat, player, chips: chips2, status }].toSorted((one, other) => one.seat - other.seat);
var newTurn = ({ now }, phase) => ({ phase, turnBegan: now });
var endOfRound = (table2, payouts) => ({
  ...newTurn(table2, "between_rounds"),
  seats: payouts.reduce(
    (seats, { player, returned }) => credited(seats, player, returned),
    table2.seats
  ),
  bets: [],
  roundIsOpen: false
});
var fold = {
  player_joined: ({ seats }, event) => ({ seats: withNewcomer(seats, event) }),
  chips_bought: ({ seats }, { player, chips: chips2 }) => ({ seats: credited(seats, player, chips2) }),
  player_left: ({ seats }, { player }) => ({ seats: seats.filter((seat) => seat.player !== player) }),
  bank_opened: (table2, { banker, deposit }) => ({
    ...newTurn(table2, "between_rounds"),
    seats: credited(table2.seats, banker, -deposit),
    bank: deposit
  }),
  round_started: (table2, { round, commitment, last_round }) => ({
    ...newTurn(table2, "betting"),
    round,
    roundIsOpen: true,
    commitment,
    isLastRound: last_round
  }),
  bet_placed: ({ seats, bets }, { player, amount: amount2, entropy }) => ({
    seats: credited(seats, player, -amount2),
    bets: [...bets, { player, amount: amount2, entropy }]
  }),
  betting_closed: (table2, { cutter }) => ({ ...newTurn(table2, "cutting"), cutter }),
  pack_cut: () => ({}),
  cards_dealt: () => ({}),
  round_settled: (table2, { payouts, bank }) => ({ ...endOfRound(table2, payouts), bank }),
  round_voided: (table2, { payouts }) => endOfRound(table2, payouts),
  bank_handed_over: (table2, { old_banker, new_banker, reason, paid_out }) => ({
    ...newTurn(table2, new_banker === null ? "empty" : "awaiting_deposit"),
    seats: credited(table2.seats, old_banker, paid_out),
    banker: new_banker,
    bank: 0,
    idleTurns: table2.idleTurns + (reason === "timed_out" ? 1 : 0)
  }),
  turn_restarted: ({ now }) => ({ turnBegan: now }),
  table_closed: () => ({ phase: "closed" })
};
var clockRests = ({ idleTurns, seats }) => idleTurns >= seats.length;
var clock = {
  deadline(table2) {
    const { turn_seconds } = table2.rules;
    return turn_seconds === null || clockRests(table2) ? null : table2.turnBegan + 1e3 * turn_seconds;
  },
  wind(table2, before, byClock) {
    if (byClock) return table2;
    return { ...table2, idleTurns: 0, turnBegan: clockRests(before) ? table2.now : table2.turnBegan };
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
var ablePunters = ({ seats, banker, rules }) => seats.filter(({ player, status, chips: chips2 }) => status === "playing" && player !== banker && chips2 >= rules.min_bet).map(({ player }) => player);
function isDueItsLastRound(table2) {
  const most = table2.rules.max_bank_rounds;
  return bankHasTripled(table2) || most !== null && table2.bankRounds >= most - 1;
}
var rakeAt = ({ bank, rules }) => Number(BigInt(Math.max(0, bank - rules.deposit)) * BigInt(rules.rake_bps) / 10000n);
var firstWhoCanBank = ({ rules }, seats) => seats.find(({ status, chips: chips2 }) => status === "playing" && chips2 >= rules.deposit)?.player ?? null;
function heirAt(table2) {
  const banker = seatOf(table2, table2.banker);
  return firstWhoCanBank(table2, [...puntersAt(table2), { ...banker, chips: banker.chips + table2.bank - rakeAt(table2) }]);
}
var leaveRequestOf = ({ leaveRequests }, player) => leaveRequests.find((request) => request.player === player);
function housePosition(empty, started) {
  const stated = statedPosition(empty, started);
  if (!stated) return null;
  const table2 = { ...stated, bankRounds: started.bank_rounds, undecided: ablePunters(stated) };
  const { seats, banker, round, rules, bankRounds, undecided } = table2;
  const isPossible = within(bankRounds, 0, Math.min(round, rules.max_bank_rounds ?? Infinity) - 1) && started.last_round === isDueItsLastRound(table2) && seats.every(({ player, status }) => status === "playing" || status === "sitting_out" && player !== banker) && undecided.length > 0;
  return isPossible ? table2 : null;
}
var COMMAND_BY_FIRST_EVENT2 = /* @__PURE__ */ new Map([
  ["leave_requested", "leave"],
  ["player_left", "leave"],
  ["punter_passed", "pass_round"],
  ["player_sat_out", "sit_out"],
  ["player_sat_in", "sit_in"],
  ["chips_cashed_out", "cash_out"]
]);
function recognise2(events, byClock, table2) {
  const [first] = events;
  if (byClock) return traditional.recognise(events, byClock, table2);
  const givesUpSomething = ["round_voided", "bank_handed_over", "player_left"].includes(first.type);
  if (givesUpSomething && first.reason === "table_closed") return { name: "close_table" };
  if (givesUpSomething && first.reason === "left") {
    const left = events.find(({ type }) => type === "player_left") ?? { player: table2.banker, reference: null };
    return { ...left, name: "leave" };
  }
  const name = COMMAND_BY_FIRST_EVENT2.get(first.type);
  return name ? { ...first, name } : traditional.recognise([first], byClock, table2);
}
function stayingSeatOf(table2, player) {
  const seat = seatOf(table2, player);
  demand(seat.status !== "leaving", "The player has asked to leave.");
  return seat;
}
function demandUndecided(table2, { round, player }) {
  demand(table2.phase === "betting" && round === table2.round, "That round is not taking bets.");
  demand(table2.undecided.includes(player), "The round is not waiting for that player.");
}
function demandMayStart(table2, { banker }) {
  demand(ablePunters(table2).length > 0, "No punter could take part.");
  demand(banker === table2.banker && table2.phase === "between_rounds", "It is not for them to start a round now.");
}
var guards2 = {
  ...without(traditional.guards, "close_betting"),
  join(table2, command) {
    demand(isWellFormedJoin(command), "It is malformed.");
    demand(command.chips >= table2.rules.min_buy_in, "The buy-in is too small.");
    traditional.guards.join(table2, command);
  },
  buy_chips(table2, command) {
    stayingSeatOf(table2, command.player);
    traditional.guards.buy_chips(table2, command);
  },
  cash_out(table2, { player, chips: chips2, reference }) {
    const seat = stayingSeatOf(table2, player);
    demand(isReference(reference) && within(chips2, 1, MAX_AMOUNT), "It is malformed.");
    demand(seat.chips - chips2 >= table2.rules.min_buy_in, "The player would keep too few chips.");
  },
  start_round(table2, command) {
    demand(isCommitted(command), "It is malformed.");
    demandMayStart(table2, command);
  },
  place_bet(table2, command) {
    demandUndecided(table2, command);
    const { min_bet, share_room } = table2.rules;
    const share = Math.max(min_bet, Math.floor(roomAt(table2) / table2.undecided.length));
    demand(!share_room || command.amount <= share, "The bet is more than the punter's share of the room.");
    traditional.guards.place_bet(table2, command);
  },
  pass_round: demandUndecided,
  sit_out(table2, command) {
    demand(seatOf(table2, command.player).status === "playing", "The player is not playing.");
    if (command.player === table2.banker) traditional.guards.surrender_bank(table2, command);
  },
  sit_in(table2, { player }) {
    demand(seatOf(table2, player).status === "sitting_out", "The player is not sitting out.");
  },
  leave(table2, { player, reference }) {
    stayingSeatOf(table2, player);
    demand(isReference(reference), "It is malformed.");
  }
};
var consequences2 = {
  buy_chips: traditional.consequences.buy_chips,
  open_bank: traditional.consequences.open_bank,
  void_round: traditional.consequences.void_round,
  restart_turn: traditional.consequences.restart_turn,
  join(play, { player, seat, chips: chips2, reference }) {
    play.announce("player_joined", { player, seat, chips: chips2, reference });
  },
  cash_out(play, { player, chips: chips2, reference }) {
    play.announce("chips_cashed_out", { player, chips: chips2, reference });
  },
  start_round({ table: table2, announce }, command) {
    announce("round_started", {
      ...roundStarted(table2, command),
      last_round: isDueItsLastRound(table2),
      bank_rounds: table2.bankRounds
    });
  },
  place_bet(play, { round, player, amount: amount2, entropy }) {
    play.announce("bet_placed", { round, player, amount: amount2, entropy });
  },
  pass_round(play, { round, player }) {
    play.announce("punter_passed", { round, player });
  },
  async cut(play, cut) {
    const reason = await cutAndDeal(play, cut);
    if (reason) handOver2(play, reason);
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
      handOver2(play, "left", firstWhoCanBank(play.table, puntersAt(play.table)));
    }
    letGo(play, player, leaveRequest(command));
  },
  close_table(play) {
    closeTable(play, "operator");
  },
  async time_out(play) {
    const { table: table2 } = play;
    const sitOut = (player) => play.announce("player_sat_out", { player, reason: "timed_out" });
    if (!clockRuns(table2)) {
      closeTable(play, "idle");
    } else if (table2.phase === "betting") {
      for (const player of table2.undecided) sitOut(player);
    } else if (table2.phase === "cutting") {
      if (seatOf(table2, table2.cutter).status === "playing") sitOut(table2.cutter);
      await consequences2.cut(play, CLOCKS_CUT);
    } else {
      sitOut(table2.banker);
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
var bettingIsOver = (table2) => table2.phase === "betting" && (table2.undecided.length === 0 || roomAt(table2) < table2.rules.min_bet);
function letLeaversGo(play) {
  if (leaveRequestOf(play.table, play.table.banker)) handOver2(play, "left");
  for (const { player } of play.table.seats) {
    const request = leaveRequestOf(play.table, player);
    if (request) letGo(play, player, request);
  }
}
function surrenderBank(play) {
  voidAnyRound(play, "surrendered");
  handOver2(play, "surrendered");
}
function closeTable(play, reason) {
  voidAnyRound(play, "table_closed");
  if (play.table.banker !== null) handOver2(play, "table_closed", null);
  for (const { player } of play.table.seats) letGo(play, player, leaveRequestOf(play.table, player) ?? TABLE_CLOSED);
  play.announce("table_closed", { reason });
}
function handOver2({ table: table2, announce }, reason, heir = heirAt(table2)) {
  const rake = rakeAt(table2);
  announce("bank_handed_over", {
    old_banker: table2.banker,
    new_banker: heir,
    reason,
    paid_out: table2.bank - rake,
    rake
  });
}
var withStatus = ({ seats }, player, status) => seats.map((seat) => seat.player === player ? { ...seat, status } : seat);
var undecidedBut = ({ undecided }, player) => undecided.filter((other) => other !== player);
var fold2 = {
  ...traditional.fold,
  player_joined: ({ seats }, event) => ({ seats: withNewcomer(seats, event, "playing") }),
  chips_cashed_out(table2, { player, chips: chips2 }) {
    const canStillBet = seatOf(table2, player).chips - chips2 >= table2.rules.min_bet;
    return {
      seats: credited(table2.seats, player, -chips2),
      undecided: canStillBet ? table2.undecided : undecidedBut(table2, player)
    };
  },
  player_sat_out: (table2, { player }) => ({
    seats: withStatus(table2, player, "sitting_out"),
    undecided: undecidedBut(table2, player)
  }),
  player_sat_in: (table2, { player }) => ({ seats: withStatus(table2, player, "playing") }),
  leave_requested: (table2, { player, reason, reference }) => ({
    seats: withStatus(table2, player, "leaving"),
    leaveRequests: [...table2.leaveRequests, { player, reason, reference }]
  }),
  player_left: (table2, event) => ({
    ...traditional.fold.player_left(table2, event),
    undecided: undecidedBut(table2, event.player),
    leaveRequests: table2.leaveRequests.filter(({ player }) => player !== event.player)
  }),
  round_started: (table2, event) => ({ ...traditional.fold.round_started(table2, event), undecided: ablePunters(table2) }),
  bet_placed: (table2, event) => ({
    ...traditional.fold.bet_placed(table2, event),
    undecided: undecidedBut(table2, event.player)
  }),
  punter_passed: (table2, { player }) => ({ undecided: undecidedBut(table2, player) }),
  round_settled: (table2, event) => ({
    ...traditional.fold.round_settled(table2, event),
    bankRounds: table2.bankRounds + 1
  }),
  bank_handed_over: (table2, event) => ({ ...traditional.fold.bank_handed_over(table2, event), bankRounds: 0 })
};
var clockRuns = (table2) => table2.roundIsOpen || table2.banker !== null && ablePunters(table2).length > 0;
var clock2 = {
  /** The end of the turn, or else the time at which an idle table closes. Only a turn can be restarted. */
  deadline(table2, command) {
    const { turn_seconds, idle_seconds } = table2.rules;
    if (clockRuns(table2)) return table2.turnBegan + 1e3 * turn_seconds;
    if (idle_seconds === null || table2.phase === "closed" || command?.name === "restart_turn") return null;
    return table2.now + 1e3 * idle_seconds;
  },
  wind: (table2, before) => clockRuns(before) ? table2 : { ...table2, turnBegan: table2.now }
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
var seedOf = (signature) => sha256(fromHex(signature));
function openingPosition2(empty, started) {
  const { commitment, seed_ref, beacon_round } = started;
  const isNamed = beacon_round === beaconRoundFor(empty.rules, empty.now);
  if (!isNamed || commitment !== void 0 || seed_ref !== void 0) return null;
  return housePosition({ ...empty, beaconRound: beacon_round }, started);
}
function demandNoBetsOrDeadBeacon(table2) {
  demand(!table2.bets.length || table2.now >= dealsAt(table2) + WAIT_FOR_BEACON_MS, "A bet is down.");
}
var guards3 = {
  ...without(house.guards, "cut"),
  start_round: demandMayStart,
  close_table: demandNoBetsOrDeadBeacon,
  void_round(table2, command) {
    house.guards.void_round(table2, command);
    demandNoBetsOrDeadBeacon(table2);
  },
  deal({ phase, round }, command) {
    demand(phase === "dealing" && command.round === round, "That round is not waiting for its cards.");
  }
};
var consequences3 = {
  ...house.consequences,
  start_round({ table: table2, announce }) {
    announce("round_started", {
      ...roundStarted(table2, {}),
      last_round: isDueItsLastRound(table2),
      bank_rounds: table2.bankRounds,
      beacon_round: beaconRoundFor(table2.rules, table2.now)
    });
  },
  async deal(play, { beacon_signature }) {
    const { id, rules, round } = play.table;
    const seed = await seedOf(beacon_signature);
    const reason = dealFrom(play, await shuffled(rules.pack, seed, id, round, []), { seed, beacon_signature });
    if (reason) handOver2(play, reason);
  }
};
var fold3 = {
  ...house.fold,
  round_started: (table2, event) => ({ ...house.fold.round_started(table2, event), beaconRound: event.beacon_round }),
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
  recognise: (events, byClock, table2) => byClock && events[0].type === "cards_dealt" ? { ...events[0], name: "deal" } : house.recognise(events, byClock, table2),
  guards: guards3,
  consequences: consequences3,
  closingSteps(play) {
    const { table: table2, announce } = play;
    if (bettingIsOver(table2) && table2.bets.length > 0)
      announce("betting_closed", { round: table2.round, cutter: void 0 });
    house.closingSteps?.(play);
  },
  fold: fold3,
  clock: {
    deadline(table2, command) {
      if (table2.phase === "betting") return table2.turnBegan + 1e3 * table2.rules.betting_seconds;
      if (table2.phase === "dealing") return command?.name === "deal" ? dealsAt(table2) : null;
      return house.clock.deadline(table2, command);
    },
    wind: house.clock.wind
  },
  deal: deal2
};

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
  const check = (token2, string, colon, whole, fraction = "", exponent = "0") => {
    if (token2 === "{") open.push(/* @__PURE__ */ new Set());
    if (token2 === "}") open.pop();
    if (colon) {
      const key = JSON.parse(string);
      if (open.at(-1).has(key)) throw new Error(`the key ${string} is a duplicate`);
      open.at(-1).add(key);
    }
    if (whole === void 0 || !Number.isInteger(Number(token2))) return token2;
    return /[1-9]/.test((whole + fraction).slice(Math.max(0, whole.length + Number(exponent)))) ? "1e999" : token2;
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

// verify/relays.js
var CHAIN = "52db9ba70e0cc0f6eaf7803dd07447a1f5477735fd3f661792ba94600c84e971";
var HOSTS = [
  "https://api.drand.sh",
  "https://api2.drand.sh",
  "https://api3.drand.sh",
  "https://drand.cloudflare.com"
];
var PATIENCE_MS2 = 4e3;
var LATEST_PATIENCE_MS = 1e3;
async function ask(host, round, patience) {
  try {
    const response = await fetch(`${host}/${CHAIN}/public/${round}`, {
      cache: round === "latest" ? "no-store" : "default",
      referrerPolicy: "no-referrer",
      signal: AbortSignal.timeout(patience)
    });
    const published = await response.json();
    const isAsked = round === "latest" ? Number.isInteger(published.round) : published.round === round;
    return isAsked && isSignature(published.signature) ? published : null;
  } catch {
    return null;
  }
}
async function signatureOf(round, expected) {
  const first = await ask(HOSTS[0], round, PATIENCE_MS2);
  if (first && (expected ?? first.signature) === first.signature) return first.signature;
  const others = await Promise.all(HOSTS.slice(1).map((host) => ask(host, round, PATIENCE_MS2)));
  const signatures = [first, ...others].flatMap((each) => each?.signature ?? []);
  return signatures.find((each) => each === expected) ?? signatures[0] ?? null;
}
async function latestRound() {
  const answers = await Promise.all(HOSTS.map((host) => ask(host, "latest", LATEST_PATIENCE_MS)));
  return Math.max(0, ...answers.map((each) => each?.round ?? 0)) || null;
}

// verify/audit.js
var finding = (code, version, message, recorded = null, expected = null) => ({ code, version, message, recorded, expected });
var iso = (time) => new Date(time).toISOString();
function canonical(value) {
  if (Array.isArray(value)) return `[${value.map(canonical)}]`;
  if (isObject(value)) return `{${Object.keys(value).sort().map((key) => `${canonical(key)}:${canonical(value[key])}`)}}`;
  if (Math.abs(value) === Infinity && !isString(value)) throw new Error("a number is not exact");
  if (isString(value) && /\p{Cs}/u.test(value)) throw new Error("a text has a lone surrogate");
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
async function openReceipt(receipt, keys) {
  let header, payload, signature;
  try {
    const parts = receipt.split(".").map(fromBase64url);
    [header, payload] = parts.slice(0, 2).map((part) => parseJson(new TextDecoder().decode(part)));
    signature = parts[2];
    if (parts.length !== 3 || !["EdDSA", "Ed25519"].includes(header.alg) || !Number.isInteger(payload.version)) throw new Error();
  } catch {
    return { fault: "is not a well-formed receipt" };
  }
  if ("crit" in header) return { fault: "depends on an extension (`crit`) that this verifier does not know" };
  if (!keys.has(header.kid)) return { fault: "names a key that is not among the keys given (they may be from before a rotation)" };
  const key = await crypto.subtle.importKey("raw", fromBase64url(keys.get(header.kid)), "Ed25519", false, ["verify"]);
  const signed2 = await crypto.subtle.verify("Ed25519", key, signature, utf8(receipt.slice(0, receipt.lastIndexOf("."))));
  return signed2 ? { signed: payload } : { fault: "has a signature that does not match" };
}
async function checkReceipt({ table_id, version, hash, ends_command }, receipt, keys) {
  if (!ends_command) return finding("chain", version, "The history stops in the middle of a command.");
  if (receipt === void 0) return finding("receipt", version, "The command has no receipt.");
  const { signed: signed2, fault } = await openReceipt(receipt, keys);
  if (fault) return finding("receipt", version, `The command's receipt ${fault}.`);
  if (!matches({ table_id, version, hash }, signed2)) return finding("receipt", version, "The command's receipt is for another record.");
}
async function checkKept(receipt, records, keys) {
  const { signed: signed2, fault } = await openReceipt(receipt, keys);
  if (fault) return finding("kept_receipt", 0, `The kept receipt ${fault}.`);
  const record = records.find((each) => each.version === signed2.version);
  const message = signed2.table_id !== records[0].table_id ? "The kept receipt is from another table." : !record ? "The operator signed this version, but the evidence lacks it: it was cut short, or is of other rounds." : record.hash !== signed2.hash && "The operator signed a different record at the time: history was rewritten.";
  return message && finding("kept_receipt", signed2.version, message, record?.hash, signed2.hash);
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
  const table2 = created ? empty : rulebook.openingPosition(empty, event);
  return table2 ? { table: table2 } : { fault: finding("position", version, "The round opens with an impossible position.") };
}
var FIELD_CODES = { cutter: "cutter", banker_card: "cards", punter_cards: "cards", winner: "winner", payouts: "payouts", bank: "bank" };
async function checkRules(table2, records) {
  const { version, occurred_at, actor } = records[0];
  const recorded = records.map((record) => record.event);
  const rulebook = RULEBOOKS.get(table2.rules.game);
  const wrong = await rulebook.deal.checkSeed(table2, records);
  if (wrong) return { fault: finding("seed", wrong.version, wrong.message, wrong.recorded, wrong.expected) };
  const byClock = actor === null;
  const command = rulebook.recognise(recorded, byClock, table2);
  const [now, deadline] = [Date.parse(occurred_at), rulebook.clock.deadline(table2, command)];
  const overdue = deadline !== null && now >= deadline;
  if (actor === null && !overdue) {
    return { fault: finding("early_time_out", version, "The clock acted before the deadline.", occurred_at, deadline ? iso(deadline) : "no deadline") };
  }
  if (actor !== null && overdue) {
    return { fault: finding("missed_time_out", version, "A command was taken after the deadline.", occurred_at, `before ${iso(deadline)}`) };
  }
  let decided;
  try {
    decided = await decide(rulebook, table2, command, { now, seed: rulebook.deal.seedIn(records), byClock });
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
  let [table2, command] = [null, []];
  for (const [n, record] of records.entries()) {
    if ((await checkRecord(record, records[n - 1])).length) return null;
    command.push(record);
    if (!record.ends_command) continue;
    table2 = (table2 ? await checkRules(table2, command) : openingTable(command)).table;
    if (!table2) return null;
    command = [];
  }
  return table2;
}
async function verify({ records, receipts }, keys, keptReceipts = []) {
  const [findings, caveats] = [[], []];
  const [{ version, event: opening }] = records;
  if (opening.type === "round_started") caveats.push({ code: "stated_balances", version, round: opening.round });
  const { deal: deal3 } = RULEBOOKS.get(opening.rules?.game) ?? DEFAULT_RULEBOOK;
  let [table2, command, commands] = [null, [], 0];
  for (const [n, record] of records.entries()) {
    findings.push(...await checkRecord(record, records[n - 1]));
    command.push(record);
    if (!record.ends_command && n < records.length - 1) continue;
    findings.push(await checkReceipt(record, receipts[commands], keys));
    const unknown = command.find(({ event }) => isString(event.type) && !EVENT_TYPES.has(event.type));
    if (unknown && !findings.some(Boolean)) {
      throw new Unusable(`this verifier is too old to know the event ${JSON.stringify(unknown.event.type.slice(0, 40))}`);
    }
    let outcome = {};
    if (table2 && !unknown) outcome = await checkRules(table2, command);
    else if (!unknown && (commands === 0 || command[0].event.type === "round_started")) outcome = openingTable(command);
    table2 = outcome.table ?? null;
    findings.push(outcome.fault);
    for (const each of command) caveats.push(...deal3.caveatsOf(each, table2, opening.rules));
    [command, commands] = [[], commands + 1];
  }
  if (receipts.length > commands) findings.push(finding("receipt", records.at(-1).version, "There are more receipts than commands."));
  for (const receipt of keptReceipts) findings.push(await checkKept(receipt, records, keys));
  const found = findings.filter(Boolean);
  return {
    verdict: found.length ? "failed" : table2.roundIsOpen ? "unfinished" : "verified",
    findings: found,
    caveats
  };
}

// verify/position.js
var positionOf = ({ id, rules, banker, bank, round, seats, bets, roundIsOpen, beaconRound }) => ({
  id,
  rules,
  banker,
  bank,
  round,
  seats: seats.map(({ seat, player, chips: chips2 }) => ({ seat, player, chips: chips2 })),
  bets: bets.map(({ player, amount: amount2 }) => ({ player, amount: amount2 })),
  beacon_round: roundIsOpen ? beaconRound : null
});
var agrees = (expected, shown) => typeof expected === "object" && expected !== null ? expected.length === shown?.length && Object.keys(expected).every((key) => agrees(expected[key], shown?.[key])) : (expected ?? null) === (shown ?? null);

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
  async function work() {
    for (let records = waiting.pop(); records; records = waiting.pop()) await confirm(records);
  }
  await Promise.all(Array.from({ length: AT_ONCE }, work));
  confirmation.findings.sort((one, other) => one.version - other.version);
  return confirmation;
}

// verify/judgement.js
var ABOUT_THE_RECORDS = ["malformed", "hash", "chain", "receipt", "kept_receipt"];
var GRAVE_CAVEATS = ["beacon_missed", "private_beacon"];
var namesUnknownKey = ({ code, message }) => code === "receipt" && message.includes("not among the keys");
function unsignedVersions(records, findings) {
  const versionsWith = (...codes) => new Set(findings.filter(({ code }) => codes.includes(code)).map(({ version }) => version));
  const [changed, unlinked, badReceipt] = [
    versionsWith("malformed", "hash"),
    versionsWith("chain"),
    versionsWith("receipt")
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
  const unsigned = unsignedVersions(records, outcome.findings);
  const broken = /* @__PURE__ */ new Set([
    ...unsigned,
    ...outcome.findings.filter(({ code }) => code === "chain").map(({ version }) => version)
  ]);
  const spoiled = /* @__PURE__ */ new Set();
  for (const [place, round] of rounds.entries()) {
    if (!round.some(({ version }) => broken.has(version))) continue;
    for (const { version } of [...round, ...rounds[place + 1]?.slice(0, 1) ?? []]) spoiled.add(version);
  }
  const keyCode = outcome.findings.filter(namesUnknownKey).length === receipts.length ? "keys" : "some_keys";
  const findings = outcome.findings.filter(({ code, version }) => ABOUT_THE_RECORDS.includes(code) || !spoiled.has(version)).map((found) => namesUnknownKey(found) ? Object.assign(found, { code: keyCode }) : found);
  const judgement = { ...outcome, findings, unsigned, rounds };
  return outcome.verdict === "failed" ? judgement : withConfirmation(judgement, await confirmDeals(rounds));
}
function withConfirmation(judgement, confirmation) {
  const { findings, unconfirmed } = confirmation;
  const isInDoubt = unconfirmed > 0 || judgement.caveats.some(({ code }) => GRAVE_CAVEATS.includes(code));
  const sound = judgement.verdict === "verified" && isInDoubt ? "unconfirmed" : judgement.verdict;
  return { ...judgement, findings, confirmation, verdict: findings.length ? "failed" : sound };
}

// client/checking.js
var without2 = (verdict, ...reasons) => ({ verdict, protects: [], reasons: [...new Set(reasons)] });
async function checkRound(evidence, keys, seen) {
  const judgement = await judge(evidence, keys, seen.kept.receipts);
  const faults = [...judgement.findings.map(({ message }) => message), ...seen.kept.faults ?? []];
  if (!faults.length) faults.push(...await differences(evidence.records, seen));
  if (faults.length) return without2("failed", ...faults);
  if (judgement.verdict === "unfinished") return without2("unchecked", "The evidence stops before the round's end.");
  const [{ event: started }] = evidence.records;
  if (recordOf(evidence.records, "round_voided")?.event.payouts.length) {
    const doubt = "The round was called off with bets down, and the operator could have known the cards.";
    return without2("unconfirmed", "The records are true, and every stake came back.", doubt);
  }
  if (!recordOf(evidence.records, "cards_dealt"))
    return without2("verified", "No cards were dealt, and no chips moved.");
  return started.beacon_round ? byBeacon(started, judgement, seen.kept) : byCut(evidence.records, seen);
}
async function differences(signed2, { table: table2, round, kept, records, tables }) {
  const [first] = signed2;
  if (first.table_id !== table2 || first.event.round !== round) return ["The evidence is of another round."];
  const found = [];
  if (!kept.promised.every((promised) => signed2.some(({ event }) => agrees(promised, event))))
    found.push("A move of yours was confirmed, but the signed records lack it.");
  if ((kept.bankersReceiptFor ?? Infinity) < recordOf(signed2, "betting_closed")?.version)
    found.push("The receipt for the closing of the bets does not cover them all.");
  const isOfRound = ({ version, event }) => signed2[version - first.version] || event?.round === round;
  if (records.filter(isOfRound).some((shown) => canonical(shown) !== canonical(signed2[shown.version - first.version])))
    found.push("What this device was shown differs from the signed records.");
  const isFalse = await Promise.all(
    tables.filter(isOfRound).map(async (shown) => {
      const due = await tableAfter(signed2.slice(0, shown.version - first.version + 1));
      return !due || !agrees(positionOf(due), shown);
    })
  );
  if (isFalse.includes(true)) found.push("The table that this device was shown differs from the signed records.");
  return found;
}
function byCut(records, { player, kept }) {
  const { player: cutter, entropy } = recordOf(records, "pack_cut")?.event ?? {};
  const sound = "The cards and payouts follow from the signed records.";
  if (!entropy)
    return without2(
      "verified",
      sound,
      "Nobody cut with randomness of their own, so the operator could have steered the cards."
    );
  const isOwn = cutter === player && kept.promised.some((each) => each.type === "pack_cut");
  const whom = isOwn ? "This device's own randomness went into the cut, so nobody could steer the cards against you." : `That protects only ${cutter}, who cut. With the operator's help, a cutter could steer the cards.`;
  return { verdict: "verified", protects: [cutter], reasons: [sound, whom] };
}
function byBeacon({ beacon_round }, { caveats, confirmation }, { beaconAtReceipt, lateness }) {
  const sound = "The cards and payouts follow from the signed records.";
  if (caveats.some(({ code }) => code === "private_beacon"))
    return without2(
      "unconfirmed",
      sound,
      "But this table's beacon is private, so whoever runs it may have known the cards."
    );
  if (confirmation?.unconfirmed) return without2("unchecked", "None of the public beacon's relays could be reached.");
  if (lateness) return without2("unconfirmed", sound, lateness);
  if (!beaconAtReceipt)
    return without2(
      "unconfirmed",
      sound,
      "But this device did not see that the bets were fixed before the cards were public."
    );
  if (beaconAtReceipt >= beacon_round) return without2("unconfirmed", sound, TOO_LATE);
  const whom = "The public beacon gave the cards after the bets were fixed, so nobody could steer them. That protects everyone.";
  return { verdict: "verified", protects: "everyone", reasons: [sound, whom] };
}
var TOO_LATE = "The receipt came after the cards were public, so the operator could have looked at them first.";

// client/witness.js
var REMEMBERED = 400;
var PROMISED_EVENTS = { place_bet: "bet_placed", cut: "pack_cut" };
var claimOf = (receipt) => JSON.parse(new TextDecoder().decode(fromBase64url(receipt.split(".")[1])));
var Witness = class {
  /** @type {{ records: Json[], tables: Json[] }} all that the server has shown, by any route */
  #shown = { records: [], tables: [] };
  /**
   * @param {{ http: Http, keeping: Keeping, player: string, table: string, keys?: Json }} setting
   * @param {(words: string) => void} warn
   */
  constructor(setting, warn) {
    this.setting = setting;
    this.warn = warn;
  }
  /** @type {(records: Json[], table?: Json) => void} */
  see(records, table2) {
    this.#shown.records = [...this.#shown.records, ...records].slice(-REMEMBERED);
    if (table2) this.#shown.tables = [...this.#shown.tables, table2].slice(-REMEMBERED);
  }
  /** @param {number} round */
  keptOf(round, table2 = this.setting.table) {
    return this.setting.keeping.round(this.setting.player, table2, round);
  }
  /** @param {Json} table */
  async requireSecretCards({ rules, beacon_round }) {
    if (isQuicknet(rules.beacon) && (await latestRound() ?? 0) >= beacon_round)
      throw new Problem("The cards of this round are public already, so no bet was sent.", 409, "cards_are_public");
  }
  /**
   * @param {string} command
   * @param {Json} body as it was sent
   * @param {Json} answer
   * @param {Json} before the table
   */
  async keepAnswer(command, body, { receipt, events }, before) {
    const round = command === "start_round" ? events[0].event.round : body.round;
    if (!round) return;
    this.#change(round, (kept) => {
      kept.receipts.push(receipt);
      if (command in PROMISED_EVENTS) kept.promised.push({ type: PROMISED_EVENTS[command], ...body });
    });
    if (command === "place_bet") await this.#noteBeacon(before);
  }
  /**
   * A bet that is still unanswered when the cards come out could yet be taken or dropped, as suits the operator.
   * @param {Json} table
   */
  noteMissingReceipt({ round }) {
    const lateness = "No receipt for your bet had come when the cards were due, so the operator could have looked at them first.";
    this.#change(round, (kept) => kept.lateness = lateness);
    this.warn(lateness);
  }
  /**
   * For the banker. With this receipt, no bet can be added once the cards are known.
   * @param {Json} table whose betting has just closed
   */
  async keepClosedBetting(table2) {
    if (!isQuicknet(table2.rules.beacon) || this.keptOf(table2.round).beaconAtReceipt) return;
    try {
      const { receipts } = await this.setting.http.get(`v1/tables/${table2.id}/rounds/${table2.round}/evidence`);
      this.#change(table2.round, (kept) => {
        kept.receipts.push(receipts.at(-1));
        kept.bankersReceiptFor = claimOf(receipts.at(-1)).version;
      });
      await this.#noteBeacon(table2);
    } catch {
      const lateness = "No receipt for the closing of the bets came, so bets could have been added after the cards were public.";
      this.#change(table2.round, (kept) => kept.lateness = lateness);
      this.warn(lateness);
    }
  }
  /**
   * @param {string} table
   * @param {number} round
   * @returns {Promise<Check>}
   */
  async check(table2, round) {
    const { http, player } = this.setting;
    const files = { table: table2, round, receipts: this.keptOf(round, table2).receipts, evidence: "", keys: "" };
    try {
      files.evidence = await (await http.request(`v1/tables/${table2}/rounds/${round}/evidence`)).text();
      files.keys = JSON.stringify(await this.#keySet());
      const shown = table2 === this.setting.table ? this.#shown : { records: [], tables: [] };
      const seen = { player, table: table2, round, kept: this.keptOf(round, table2), ...shown };
      const outcome = await checkRound(readEvidence(utf8(files.evidence)), readKeys(utf8(files.keys)), seen);
      if (outcome.verdict === "failed") this.#change(round, (kept) => kept.faults = outcome.reasons, table2);
      return { ...files, ...outcome };
    } catch (error) {
      if (error instanceof Problem && error.code === "forbidden" && this.keptOf(round, table2).promised.length)
        return {
          ...files,
          ...without2("failed", "Your move has a receipt, but the server now says that you took no part.")
        };
      const isKnown = error instanceof Problem || error instanceof Unusable;
      const why = isKnown ? `The evidence could not be read: ${error.message}` : "Checking needs HTTPS and a recent browser.";
      return { ...files, ...without2("unchecked", why) };
    }
  }
  async #keySet() {
    const { http, keeping, keys } = this.setting;
    if (keys) return keys;
    const served = readKeys(utf8(JSON.stringify(await http.get(".well-known/jwks.json"))));
    return { keys: [...keeping.keysWith(served)].map(([kid, x]) => ({ kty: "OKP", crv: "Ed25519", kid, x })) };
  }
  /** @param {Json} table */
  async #noteBeacon({ rules, round, beacon_round }) {
    if (!isQuicknet(rules.beacon)) return;
    const latest = await latestRound();
    this.#change(round, (kept) => kept.beaconAtReceipt = latest);
    if (latest && latest >= beacon_round) this.warn(TOO_LATE);
  }
  /** @type {(round: number, change: (kept: Kept) => unknown, table?: string) => void} */
  #change(round, change, table2 = this.setting.table) {
    this.setting.keeping.changeRound(this.setting.player, table2, round, change);
  }
};

// client/client.js
var KEPT_RECORDS = 200;
var RETRY_MS2 = 1e3;
var CHECK_TRIES = 6;
var IN_A_ROUND = ["place_bet", "pass_round", "close_betting", "cut"];
var WITH_ENTROPY = ["place_bet", "cut"];
var FOR_ONE_VERSION = ["open_bank", "start_round", "surrender_bank"];
var FOR_THE_BACKEND = ["buy_chips"];
async function connect(options) {
  const client2 = new Client(options);
  await client2.start();
  return client2;
}
var Client = class {
  player = "";
  /** @type {Types.Table} */
  table = (
    /** @type {any} */
    null
  );
  // only if the player was not seated when this connected
  /** @type {Types.TableRecord[]} */
  records = [];
  /** @type {Types.Status} */
  status = "reconnecting";
  /** @type {string | null} */
  pending = null;
  /** @type {Map<number, Types.Check>} */
  checks = /* @__PURE__ */ new Map();
  #closing = new AbortController();
  #tableAhead = 0;
  // of the server's time, as in a sandbox
  /** @type {Promise<unknown>} what must be kept before a round is checked */
  #keepingUp = Promise.resolve();
  #options;
  #http;
  #path;
  /** @type {Witness} */
  #witness = (
    /** @type {any} */
    null
  );
  /** @param {Types.Options} options */
  constructor(options) {
    this.#options = options;
    const { renewToken: renewToken2 } = options;
    this.#http = new Http(options.address, options.token, renewToken2 && (() => this.#awaitToken(renewToken2)));
    this.#path = `v1/tables/${encodeURIComponent(options.table)}`;
  }
  async start() {
    const { table: table2, storage, keys, onWarning } = this.#options;
    this.player = (await this.#http.get("v1/key")).player;
    if (!this.player) throw new Problem("That is an API key. A device needs a player's token.", 403, "forbidden");
    const keeping = new Keeping(this.#http.address, storage);
    const setting = { http: this.#http, keeping, player: this.player, table: table2.toLowerCase(), keys };
    this.#witness = new Witness(setting, (words) => onWarning?.(words));
    await new Promise((resolve) => {
      void follow(this.#http, this.#path, this.#closing.signal, {
        hear: (records, shown) => resolve(this.#hear(records, shown, "live")),
        lose: (problem) => this.#lose(problem) || Boolean(resolve(void 0))
      });
    });
  }
  get moves() {
    if (this.status === "ended" || this.status === "expired") return [];
    return this.table.actions.filter(
      ({ player, command }) => player === this.player && !FOR_THE_BACKEND.includes(command)
    );
  }
  now() {
    return this.#http.now() + this.#tableAhead;
  }
  /** @type {Types.Client["send"]} */
  async send(command, fields = {}) {
    if (this.pending) throw new Problem("Another move is still on its way.", 409, "move_pending");
    const { table: table2 } = this;
    this.pending = command;
    this.#changed();
    try {
      if (command === "place_bet") await this.#witness.requireSecretCards(table2);
      const body = { ...this.#bodyOf(command, table2), ...fields };
      const sending = this.#sendUntilAnswered(command, body, table2).then(async (answer) => {
        const kept = this.#witness.keepAnswer(command, body, answer, table2);
        this.pending = null;
        this.#hear(answer.events, answer.table, this.status);
        await kept;
        return answer;
      });
      this.#keepUpWith(sending);
      return (
        /** @type {Types.Answer} */
        await sending
      );
    } catch (error) {
      this.pending = null;
      this.#changed();
      throw error;
    }
  }
  /** @type {Types.Client["check"]} */
  async check(round, table2 = this.#witness.setting.table) {
    await this.#keepingUp;
    const check = await this.#witness.check(table2, round);
    if (table2 === this.#witness.setting.table) this.checks.set(round, check);
    this.#changed();
    return check;
  }
  /** @type {Types.Client["history"]} */
  async history(cursor) {
    return (
      /** @type {any} */
      await this.#http.get("v1/rounds", { player: this.player, order: "newest", limit: 20, cursor })
    );
  }
  /** @type {Types.Client["statement"]} */
  statement(period = {}) {
    return this.#http.get("v1/statement", { player: this.player, ...period });
  }
  close() {
    this.#closing.abort();
  }
  /**
   * No move is on offer meanwhile: it would wait for the token, and by then the table may have moved on.
   * @param {() => Promise<string>} renewToken
   */
  async #awaitToken(renewToken2) {
    const { status } = this;
    if (status === "ended" || !this.table) return renewToken2();
    this.status = "expired";
    this.#changed();
    const token2 = await renewToken2();
    if (this.status === "expired") this.status = status;
    this.#changed();
    return token2;
  }
  /**
   * A cut's entropy is made only now that the betting has closed, so nobody can have allowed for it.
   * @type {(command: string, table: Types.Table) => Json}
   */
  #bodyOf(command, { round, rules }) {
    const [draw2] = crypto.getRandomValues(new Uint32Array(1));
    return {
      player: this.player,
      ...IN_A_ROUND.includes(command) && { round },
      ...WITH_ENTROPY.includes(command) && { entropy: fresh() },
      ...command === "cut" && { position: 1 + draw2 % (rules.pack - 1) }
    };
  }
  /** @type {(command: string, body: Json, table: Types.Table) => Promise<Json>} */
  async #sendUntilAnswered(command, body, table2) {
    const conditions = FOR_ONE_VERSION.includes(command) ? { "If-Match": `"${table2.version}"` } : {};
    const attempt = this.#http.command(`${this.#path}/${command.replaceAll("_", "-")}`, body, conditions);
    const untilCards = command === "place_bet" && table2.deals_at && Date.parse(table2.deals_at) - this.now();
    const alarm = untilCards ? setTimeout(() => this.#witness.noteMissingReceipt(table2), untilCards) : void 0;
    try {
      for (; ; ) {
        try {
          return await attempt();
        } catch (error) {
          if (!(error instanceof Problem && error.isPassing) || this.#closing.signal.aborted) throw error;
          if (error.code === "too_many_requests" && error.retryAfter * 1e3 > RETRY_MS2) throw error;
          await pause(RETRY_MS2);
        }
      }
    } finally {
      clearTimeout(alarm);
    }
  }
  /**
   * An answer and the stream can pass each other, so either may bring what the other has brought.
   * @type {(records: Json[], table: Json | undefined, status: Types.Status) => void}
   */
  #hear(records, table2, status) {
    const known = new Set(this.records.map(({ version }) => version));
    const news = (
      /** @type {Types.TableRecord[]} */
      records.filter(({ version }) => !known.has(version))
    );
    const isUnchanged = !news.length && !table2 && status === this.status;
    if (this.status !== "ended") this.status = status;
    this.#witness.see(records, table2);
    if (isUnchanged) return;
    this.records = [...this.records, ...news].toSorted((one, other) => one.version - other.version).slice(-KEPT_RECORDS);
    const isFirst = !this.table;
    if (table2 && (isFirst || table2.version >= this.table.version)) this.table = /** @type {Types.Table} */
    table2;
    for (const record of news) this.#follow(record, isFirst);
    this.#changed(isFirst ? [] : news);
  }
  /** @type {(record: Types.TableRecord, isFromBefore: boolean) => void} */
  #follow({ event, occurred_at }, isFromBefore) {
    const { table: table2, player } = this;
    const ahead = Date.parse(occurred_at) - this.#http.now();
    if (ahead > 1e3) this.#tableAhead = Math.max(this.#tableAhead, ahead);
    if (event.type === "player_left" && event.player === player) this.#end();
    if (event.type === "betting_closed" && table2.banker === player && event.round === table2.round && table2.beacon_round)
      this.#keepUpWith(this.#witness.keepClosedBetting(table2));
    const isRecent = !isFromBefore || event.round >= table2.round - 1;
    if (["round_settled", "round_voided"].includes(event.type) && isRecent) void this.#checkIfOwn(event);
  }
  /** @param {Json} ending */
  async #checkIfOwn({ round, payouts }) {
    await this.#keepingUp;
    const started = this.records.find(({ event }) => event.type === "round_started" && event.round === round);
    const players = [started?.event.banker, ...payouts.map((each) => each.player)];
    if (!players.includes(this.player) && !this.#witness.keptOf(round).promised.length) return;
    for (let tries = 1; (await this.check(round)).verdict === "unchecked" && tries < CHECK_TRIES; tries++) {
      await pause(RETRY_MS2 * 2 ** tries);
      if (this.#closing.signal.aborted) return;
    }
  }
  /** @param {Problem} problem */
  #lose(problem) {
    if (problem.code === "history_changed") {
      [this.records, this.table] = [[], { ...this.table, version: 0 }];
      this.#options.onWarning?.("The server has lost some of this table's history. Your receipts show what it was.");
    }
    if (problem.code === "forbidden" || problem.code === "table_not_found") this.#end();
    else if (this.status !== "ended") this.status = problem.code === "unauthorized" ? "expired" : "reconnecting";
    if (this.table) this.#changed();
    return this.status === "reconnecting" || this.status === "expired" && Boolean(this.#options.renewToken);
  }
  /** A player may be let go by the very command that ends their round, and then see no more of the table. */
  #end() {
    if (this.status === "ended") return;
    this.status = "ended";
    const { round } = this.table ?? {};
    const hasSeenEnd = this.records.some(({ event }) => event.payouts && event.round === round);
    if (round && !hasSeenEnd && this.#witness.keptOf(round).receipts.length)
      void this.#checkIfOwn({ round, payouts: [{ player: this.player }] });
  }
  /** @param {Promise<unknown>} work */
  #keepUpWith(work) {
    this.#keepingUp = Promise.allSettled([this.#keepingUp, work]);
  }
  /** @param {Types.TableRecord[]} [news] */
  #changed(news = []) {
    this.#options.onChange?.(this, news);
  }
};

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
var who = (player) => element("bdi", String(player));
var chips = (number) => number.toLocaleString("en");
var signed = (number) => (number > 0 ? "+" : number < 0 ? "\u2212" : "") + chips(Math.abs(number));
var TIME_STYLES = {
  clock: { timeStyle: "medium" },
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
var drawPairs = (pairs) => element(
  "dl",
  pairs.map(([name, value]) => element("div", element("dt", name), element("dd", value)))
);
function save(content, name) {
  const href = URL.createObjectURL(new Blob([content]));
  Object.assign(element("a"), { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 6e4);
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
function optionsOf(rules) {
  const { deposit, pack, seats, min_bet, max_bet, turn_seconds, beacon } = rules;
  const options = [
    ["Game", rules.game],
    ["Amounts are in", rules.unit],
    ["The banker's deposit", chips(deposit)],
    ["Bets", max_bet ? `${chips(min_bet)} to ${chips(max_bet)}` : `at least ${chips(min_bet)}`],
    ["Each punter may stake", rules.share_room && "only an equal share of what the bank can cover"],
    ["Pack", `${pack} cards, from ${pack === 32 ? 7 : 2} to ace`],
    ["Seats", String(seats)],
    ["Time for a turn", turn_seconds ? `${chips(turn_seconds)} s` : "no limit"],
    ["Time to bet", rules.betting_seconds && `${rules.betting_seconds} s`],
    ["The cards come from", beacon && (isQuicknet(beacon) ? "drand's public beacon, quicknet" : "a private beacon")],
    ["Smallest buy-in", rules.min_buy_in && chips(rules.min_buy_in)],
    ["Most rounds for one bank", rules.max_bank_rounds && chips(rules.max_bank_rounds)],
    ["Rake", rules.rake_bps ? `${rules.rake_bps / 100}% of a bank's profit` : "none"],
    ["Closes when idle for", rules.idle_seconds && `${chips(rules.idle_seconds)} s`]
  ];
  return options.flatMap(([name, value]) => value ? [[name, value]] : []);
}

// play/telling.js
var HANDOVERS = {
  broken: "The bank is broken: it has no chips left.",
  last_round: "That was this bank's last round.",
  exhausted: "The bank can no longer cover the smallest bet.",
  surrendered: "The bank was given up.",
  left: "The banker is leaving.",
  timed_out: "The banker ran out of time.",
  table_closed: "The table is closing."
};
function sentenceOf(record, { player: me, table: table2 }) {
  const { event } = record;
  const name = (player) => player === me ? "You" : who(player);
  const isMe = event.player === me;
  switch (event.type) {
    case "player_joined":
      return [name(event.player), event.chips ? ` sat down with ${chips(event.chips)}.` : " sat down."];
    case "chips_bought":
      return [name(event.player), ` added ${chips(event.chips)}.`];
    case "chips_cashed_out":
      return [name(event.player), ` cashed out ${chips(event.chips)}.`];
    case "player_left": {
      const how = event.reason === "removed" ? `${isMe ? "were" : "was"} removed from the table` : "left";
      return [name(event.player), ` ${how}, with ${chips(event.chips)}.`];
    }
    case "leave_requested":
      return [name(event.player), " will leave when this round ends."];
    case "bank_opened":
      return [name(event.banker), ` opened the bank with ${chips(event.deposit)}.`];
    case "round_started":
      return [`Round ${event.round} began.`, event.last_round && " It is this bank's last."];
    case "bet_placed":
      return [name(event.player), ` bet ${chips(event.amount)}.`];
    case "punter_passed":
      return [name(event.player), " passed."];
    case "pack_cut":
      return event.player === null ? ["Nobody cut in time, so the pack was dealt uncut."] : [name(event.player), " cut the pack."];
    case "cards_dealt":
      return [whyWon(event)];
    case "round_settled":
      return [
        event.winner === "punters" ? "The punters won." : "The bank won.",
        ...event.payouts.flatMap(({ player, stake, returned }) => [
          " ",
          name(player),
          returned ? ` won ${chips(returned - stake)}.` : ` lost ${chips(stake)}.`
        ])
      ];
    case "round_voided":
      return [
        `Round ${event.round} does not count: ${whyVoided(record)}.`,
        event.payouts.length > 0 && " Every bet was returned.",
        event.note && ` The note says: \u201C${event.note}\u201D`
      ];
    case "bank_handed_over":
      return [
        ...event.old_banker === null ? [] : [`${HANDOVERS[event.reason]} `],
        ...event.paid_out ? [name(event.old_banker), ` took ${chips(event.paid_out)} from it. `] : [],
        event.rake > 0 && `The house kept a rake of ${chips(event.rake)} from its profit. `,
        ...event.new_banker === null ? [] : [name(event.new_banker), ` ${event.new_banker === me ? "are" : "is"} the new banker.`]
      ];
    case "player_sat_out":
      if (event.reason !== "timed_out") return [name(event.player), " sat out."];
      return isMe ? ["You ran out of time, so you are sitting out. Press Sit in to play again."] : [name(event.player), " ran out of time, and is sitting out."];
    case "player_sat_in":
      return [name(event.player), " sat in again."];
    case "turn_restarted":
      return [
        `The service was interrupted, so nobody is blamed for being late. ${table2.rules.beacon ? "Play goes on." : "The turn began again."}`
      ];
    case "table_closed":
      return [
        event.reason === "idle" ? "The table closed, because nothing had happened for too long." : "The table closed."
      ];
    default:
      return [];
  }
}
function awaited({ phase, banker, cutter, actions }) {
  if (phase === "betting")
    return actions.flatMap(({ command, player }) => command === "place_bet" ? player : []);
  if (phase === "cutting") return [cutter];
  return ["awaiting_deposit", "between_rounds"].includes(phase) ? [banker] : [];
}
function promptOf({ table: table2, player, moves, pending, status }) {
  const may = (command) => moves.some((move) => move.command === command);
  const seat = table2.seats.find((each) => each.player === player);
  if (pending) return ["Sending your move\u2026"];
  if (status === "ended" || !seat) return ["You are no longer at this table."];
  if (status !== "live") return ["Not live: the table may have moved on."];
  if (may("sit_in")) return ["You are sitting out. Press Sit in to play."];
  if (may("place_bet")) return [may("pass_round") ? "Your turn: bet or pass." : "Your turn: place a bet."];
  if (may("cut")) return ["Your turn: cut the pack to deal."];
  if (may("open_bank")) return [`You are the banker. Open the bank with ${chips(table2.rules.deposit)}.`];
  if (may("start_round"))
    return [
      table2.last_round ? "Start the last round, or give up the bank under Seat." : "You are the banker. Start a round."
    ];
  if (table2.phase === "dealing") return ["The bets are closed. Waiting for the beacon's cards."];
  const waitingFor = awaited(table2);
  if (waitingFor.includes(player))
    return [table2.bank ? "Waiting for someone to play with." : "You need more chips to open the bank."];
  if (!waitingFor.length)
    return [table2.phase === "betting" ? "Waiting for a bet." : "Waiting for a player who can be the banker."];
  const task = { betting: "bet", cutting: "cut", awaiting_deposit: "open the bank" }[table2.phase] ?? "start a round";
  return ["Waiting for ", waitingFor.length > 1 ? `${waitingFor.length} punters` : who(waitingFor[0]), ` to ${task}.`];
}
function rulesOfGame({ beacon, betting_seconds, idle_seconds }) {
  const hasHouseRules = idle_seconds !== void 0;
  return [
    beacon ? `Punters have ${betting_seconds} seconds to bet. The cards come a few seconds later, from a random beacon that was chosen before anyone bet.` : "Once the bets are in, one punter cuts the pack. Their device adds randomness of its own, which protects them from a rigged deal.",
    hasHouseRules && "You may pass in any round. If you let your time run out, you sit out until you press Sit in.",
    "Your device checks each round that you play against the operator's signed records. Tap a round's mark to see whom that protects."
  ];
}

// play/controls.js
var WINNINGS_PER_CHIP = 2;
var HURRY_SECONDS = 5;
var amount = (
  /** @type {HTMLInputElement} */
  byId("amount")
);
var buttons = [.../** @type {NodeListOf<HTMLButtonElement>} */
document.querySelectorAll("[data-move]")];
var NUMBERS = { place_bet: ["amount", amount], cash_out: [
  "chips",
  /** @type {HTMLInputElement} */
  byId("chips")
] };
var offer = ({ moves, pending, status }, command) => pending || status !== "live" ? void 0 : moves.find((move) => move.command === command);
var numberIn = ({ value }) => /^\d+$/.test(value.trim()) ? Number(value) : NaN;
function setUpControls(client2, complain) {
  const { rules } = client2.table;
  amount.value = String(Math.max(rules.min_bet, Math.min(rules.max_bet ?? Infinity, Math.floor(rules.deposit / 10))));
  amount.addEventListener("input", () => drawHint(client2));
  amount.addEventListener("keydown", (event) => event.repeat && event.key === "Enter" && event.preventDefault());
  byId("dock").addEventListener("submit", (event) => event.preventDefault());
  for (const [id, bound] of [
    ["least", "min"],
    ["most", "max"]
  ]) {
    byId(id).addEventListener("click", () => {
      amount.value = String(offer(client2, "place_bet")?.[bound] ?? amount.value);
      drawHint(client2);
    });
  }
  for (const button2 of buttons) {
    const command = button2.dataset.move ?? "";
    if (!RULEBOOKS.get(rules.game)?.guards[command]) (button2.closest(".choice") ?? button2).remove();
    const meaning = () => offer(client2, command) && client2.table.round;
    let pressedIn;
    button2.addEventListener("pointerdown", () => pressedIn = meaning());
    button2.addEventListener("keydown", (event) => event.repeat && event.key === "Enter" && event.preventDefault());
    button2.addEventListener("click", ({ detail, pointerType }) => {
      const isStale = detail > 0 && pointerType && pressedIn !== meaning();
      if (!isStale) void send(client2, command, button2, complain);
    });
  }
  byId("dock").hidden = false;
  setInterval(() => drawCountdown(client2), 200);
}
async function send(client2, command, button2, complain) {
  const [move, dialog] = [offer(client2, command), button2.closest("dialog")];
  if (!move) return;
  const tell = dialog ? (words) => fill(byId("seat-problem"), words) : complain;
  const [name, input] = NUMBERS[command] ?? [];
  if (input && !(numberIn(input) >= move.min && numberIn(input) <= move.max)) {
    tell(`Type a whole number from ${move.min} to ${move.max}.`);
    input.focus();
    return;
  }
  tell("");
  try {
    await client2.send(command, input ? { [name]: numberIn(input) } : {});
    dialog?.close();
  } catch (error) {
    const { code, message } = (
      /** @type {Json} */
      error
    );
    tell(
      code === "version_mismatch" ? "The table changed just then, so nothing was done. Look, and try again." : message
    );
  }
}
function drawControls(client2) {
  for (const button2 of buttons) {
    const command = button2.dataset.move ?? "";
    button2.ariaDisabled = String(!offer(client2, command));
    button2.classList.toggle("pending", client2.pending === command);
  }
  for (const id of ["least", "most"]) byId(id).ariaDisabled = String(!offer(client2, "place_bet"));
  const prompt = document.createElement("p");
  fill(prompt, promptOf(client2));
  if (prompt.textContent !== byId("prompt").textContent) fill(byId("prompt"), [...prompt.childNodes]);
  drawHint(client2);
  drawCountdown(client2);
}
function drawHint(client2) {
  const { min, max } = client2.moves.find(({ command }) => command === "place_bet") ?? {};
  const stake = numberIn(amount);
  const isAllowed = min && max ? stake >= min && stake <= max : stake > 0;
  amount.ariaInvalid = String(Boolean(max) && !isAllowed);
  const lines = [
    min && max && `Bet ${chips(min)} to ${chips(max)}`,
    isAllowed && `Would win ${chips(WINNINGS_PER_CHIP * stake)}`
  ];
  byId("hint").textContent = lines.filter(Boolean).join("\n");
}
function drawCountdown(client2) {
  const until = client2.status === "live" && (client2.table.deadline ?? client2.table.deals_at);
  const seconds = until ? Math.max(0, Math.ceil((Date.parse(until) - client2.now()) / 1e3)) : NaN;
  const countdown = byId("countdown");
  countdown.textContent = until ? seconds < 200 ? `${seconds} s` : `${Math.floor(seconds / 60)} min` : "";
  countdown.classList.toggle("hurry", seconds <= HURRY_SECONDS && Boolean(client2.table.deadline));
}

// play/proof.js
function labelOf({ verdict, protects }, { player }) {
  if (verdict === "failed") return ["\u2717 This round failed the checks"];
  if (verdict !== "verified") return [verdict === "unconfirmed" ? "Cards not confirmed" : "Not checked yet"];
  if (protects === "everyone") return ["\u2713 Verified: protects everyone"];
  if (!protects.length) return ["\u2713 Verified: records only"];
  return protects[0] === player ? ["\u2713 Verified: protects you"] : ["\u2713 Verified: protects only ", who(protects[0])];
}
var drawMark = (check, client2) => button(labelOf(check, client2), () => showProof(check, client2), `mark.${check.verdict}`);
function showProof(check, client2) {
  const { table: table2, round, verdict, reasons, evidence, keys, receipts } = check;
  const name = `${table2.slice(0, 8)}-round-${round}`;
  const again = async () => showProof(await client2.check(round, table2), client2);
  fill(byId("proof-title"), `Round ${round}`);
  fill(
    byId("proof-body"),
    element(`p.mark.${verdict}`, labelOf(check, client2)),
    reasons.map((reason) => element("p", reason)),
    element(
      "p",
      verdict === "failed" ? "Save these files, and show them to someone you trust." : "With these files, anyone can check the round without the operator."
    ),
    element(
      "div.files",
      evidence && button("Save the evidence", () => save(evidence, `evidence-${name}.json`)),
      keys && button("Save the keys", () => save(keys, "jwks.json")),
      receipts.map(
        (receipt, n) => button(`Save receipt ${n + 1}`, () => save(receipt, `receipt-${n + 1}-${name}.txt`))
      ),
      verdict === "unchecked" && button("Check again", again)
    )
  );
  const dialog = (
    /** @type {HTMLDialogElement} */
    byId("proof")
  );
  if (!dialog.open) dialog.showModal();
}

// play/felt.js
var LINES = 40;
var drawn = /* @__PURE__ */ new Map();
function update(id, shows, draw2) {
  if (drawn.get(id) === JSON.stringify(shows)) return;
  drawn.set(id, JSON.stringify(shows));
  fill(byId(id), draw2());
}
function drawTable(client2) {
  const { table: table2, records } = client2;
  const ending = records.findLast(({ event }) => event.payouts);
  const dealt = records.findLast(
    ({ event }) => event.type === "cards_dealt" && event.round === ending?.event.round
  )?.event;
  const isOpen = ["betting", "cutting", "dealing"].includes(table2.phase);
  const cards = !isOpen && dealt?.round === table2.round ? [dealt.banker_card, ...dealt.punter_cards] : Array(4).fill(isOpen ? "back" : "");
  update("seats", [table2.version, client2.status], () => table2.seats.map((seat) => drawSeat(seat, client2)));
  update("bankers-card", [table2.round, cards], () => drawCard(cards[0], cards[0]));
  update("punters-cards", [table2.round, cards], () => cards.slice(1).map((card) => drawCard(card, cards[0])));
  update("bank", table2.version, () => [
    "Bank ",
    element("b", chips(table2.bank)),
    ` ${table2.rules.unit}`,
    table2.last_round && element("span.tag", "Last round")
  ]);
  const check = client2.checks.get(ending?.event.round);
  update(
    "result",
    [ending?.version, check?.verdict, isOpen],
    () => ending && drawResult(client2, ending, dealt, isOpen)
  );
  update(
    "log",
    records.map(({ version }) => version),
    () => records.map((record) => sentenceOf(record, client2)).filter((words) => words.length).slice(-LINES).toReversed().map((words) => element("li", words))
  );
}
function drawSeat({ player, chips: held, status }, { table: table2, player: me }) {
  const bet = table2.bets.find((each) => each.player === player);
  const isAwaited = awaited(table2).includes(player);
  const marks = [
    player === table2.banker && element("span.tag", "Banker"),
    bet && element("span.stake", `Bet ${chips(bet.amount)}`),
    status && status !== "playing" && element("span.away", status === "leaving" ? "Leaving" : "Sitting out"),
    isAwaited && element("span.unseen", "to move")
  ];
  return element(
    `li.${player === me ? "me" : ""}.${isAwaited ? "awaited" : ""}`,
    element("span.name", player === me ? "You" : who(player)),
    element("span.chips", chips(held)),
    element("span.marks", marks)
  );
}
function drawCard(card, bankers) {
  if (!SUITS2[card[1]]) return element(`div.card.${card === "back" ? card : "place"}`);
  const wins = beats(card, bankers);
  const node = element(
    `div.card.face.${card[1]}.${wins ? "beats" : ""}`,
    element("b", cardText(card).slice(0, -1)),
    element("i", SUITS2[card[1]][0])
  );
  return Object.assign(node, { role: "img", ariaLabel: cardName(card) + (wins ? ", which beats the banker's" : "") });
}
function drawResult(client2, ending, dealt, isOld) {
  const { round, winner, payouts } = ending.event;
  const banker = client2.records.find(({ event }) => event.type === "round_started" && event.round === round)?.event.banker;
  const gains = payouts.flatMap(
    ({ player, stake, returned }) => banker === client2.player ? stake - returned : player === client2.player ? returned - stake : []
  );
  const gain = gains.reduce((total, each) => total + each, 0);
  const own = gains.length > 0 && ` ${banker === client2.player ? "Your bank" : "You"} ${signed(gain)}`;
  const headline = winner ? [`Round ${round}: ${winner === "punters" ? "the punters" : "the bank"} won.`, own] : sentenceOf(ending, client2);
  const check = client2.checks.get(round);
  return [
    element("p", element("b", headline)),
    dealt && !isOld && element("p", whyWon(dealt)),
    check && drawMark(check, client2)
  ];
}

// play/history.js
async function showHistory(client2) {
  const [statement, list, older] = ["statement", "rounds", "older"].map(byId);
  const complain = (error) => fill(statement, Object.assign(element("p.notice", error.message), { role: "alert" }));
  async function addPage(cursor) {
    fill(older, []);
    const page = await client2.history(cursor);
    if (!cursor) fill(list, !page.items.length && element("li", "You have not banked or bet in a round yet."));
    list.append(...page.items.map((round) => drawRound(round, client2)));
    fill(older, page.has_more && button("Show older", () => addPage(page.cursor).catch(complain)));
  }
  fill(statement, element("p", "Loading\u2026"));
  await Promise.all([client2.statement(), addPage()]).then(
    ([{ units }]) => fill(statement, units.map(drawTotals)),
    complain
  );
}
var drawTotals = ({ unit, bought_in, cashed_out, net, rake, closing }) => drawPairs([
  ["Bought in", `${chips(bought_in)} ${unit}`],
  ["Won or lost", signed(net + rake)],
  ["Rake", signed(-rake)],
  ["Cashed out", chips(cashed_out)],
  ["On tables now", chips(closing)]
]);
function drawRound({ table_id, round, started_at, status, banker, bank_before, bank_after, bets, ...dealt }, client2) {
  const bet = bets.find((each) => each.player === client2.player);
  const gain = banker === client2.player ? bank_after - bank_before : bet.returned - bet.stake;
  const role = banker === client2.player ? "You were the banker" : `You bet ${chips(bet.stake)}`;
  const cards = dealt.banker_card && `${cardText(dealt.banker_card)} against ${dealt.punter_cards.map(cardText).join(" ")}`;
  const known = table_id === client2.table?.id && client2.checks.get(round);
  const checkNow = async () => {
    const made = drawMark(await client2.check(round, table_id), client2);
    mark.replaceWith(made);
    made.focus();
  };
  const mark = known ? drawMark(known, client2) : button(`Check round ${round}`, checkNow, "mark");
  return element(
    "li",
    element(
      "p",
      element("b", `Round ${round}`, status === "settled" && `: ${signed(gain)}`),
      element("time", timeText(started_at, "dated"))
    ),
    element("p", `${role}. ${cards ?? (status === "open" ? "Still open" : "Voided")}.`),
    status !== "open" && mark
  );
}

// play/pass.js
var SAVED = `polish-bank pass for ${location.pathname}`;
var onToken = () => {
};
function takePass() {
  const fragment = new URLSearchParams(location.hash.slice(1));
  const table2 = fragment.get("table") ?? "";
  const given = fragment.get("token");
  fragment.delete("token");
  history.replaceState(null, "", `${location.pathname}#${fragment}`);
  return { table: table2, token: given ? remember(table2, given) : recall(table2) };
}
function remember(table2, token2) {
  try {
    sessionStorage.setItem(`${SAVED} ${table2}`, token2);
  } catch {
  }
  return token2;
}
function recall(table2) {
  try {
    return sessionStorage.getItem(`${SAVED} ${table2}`) ?? "";
  } catch {
    return "";
  }
}
function awaitToken(table2) {
  if (parent !== window) parent.postMessage({ type: "polish-bank:token-needed", table: table2 }, "*");
  return new Promise((resolve) => onToken = resolve);
}
function listenForTokens(table2, isWaiting) {
  addEventListener("message", ({ source, data }) => {
    if (source === parent && data?.type === "polish-bank:token") onToken(remember(table2, String(data.token)));
  });
  addEventListener("hashchange", () => {
    const pass = takePass();
    if (pass.table === table2 && isWaiting()) onToken(pass.token);
    else location.reload();
  });
}

// play/main.js
var STATUSES = { live: "Live", reconnecting: "Reconnecting\u2026", expired: "Signed out", ended: "Not seated" };
var EXPIRED = "Your pass to this table has expired. Open the table again from your card room.";
var RETRY_MS3 = 2e3;
var { table, token } = takePass();
var client;
var needsToken = false;
var notices = { connection: "", move: "", warning: "" };
var failures = /* @__PURE__ */ new Set();
function notify(kind, words) {
  notices[kind] = words;
  const all = Object.values(notices).filter(Boolean).join(" ");
  if (all !== byId("notice").textContent) byId("notice").textContent = all;
}
function showStatus(status) {
  if (byId("status").className !== status) fill(byId("status"), STATUSES[status]);
  byId("status").className = status;
  document.body.classList.toggle("stale", status !== "live");
}
async function renewToken() {
  needsToken = true;
  const timer = setTimeout(() => notify("connection", EXPIRED), parent === window ? 0 : RETRY_MS3);
  showStatus("expired");
  const renewed = await awaitToken(table);
  needsToken = false;
  clearTimeout(timer);
  notify("connection", "");
  return renewed;
}
function draw(changed, news) {
  if (!client) return;
  showStatus(changed.status);
  for (const check of changed.checks.values()) {
    if (check.verdict !== "failed" || failures.has(check.round)) continue;
    failures.add(check.round);
    byId("failures").append(
      element("p", `This device's checks failed in round ${check.round}. `, drawMark(check, changed))
    );
  }
  if (!changed.table) return notify("connection", "You are not at this table. Your history is still here.");
  if (news.some(({ event }) => event.type === "round_started")) notify("move", "");
  drawTable(changed);
  drawControls(changed);
  if (news.length)
    fill(
      byId("announcer"),
      news.map((record) => [...sentenceOf(record, changed), " "])
    );
  return void 0;
}
async function start() {
  try {
    client = await connect({
      address: new URL(".", location.href).href,
      table,
      token,
      renewToken,
      onChange: draw,
      onWarning: (words) => notify("warning", words)
    });
  } catch (error) {
    const { isPassing, message } = (
      /** @type {Json} */
      error
    );
    notify("connection", message);
    showStatus(isPassing ? "reconnecting" : "expired");
    if (isPassing) setTimeout(start, RETRY_MS3);
    return;
  }
  notify("connection", "");
  if (client.table) {
    fill(
      byId("game-rules"),
      rulesOfGame(client.table.rules).map((words) => words && element("p", words))
    );
    fill(byId("options"), drawPairs(optionsOf(client.table.rules)));
    byId("felt").hidden = byId("story").hidden = false;
    setUpControls(client, (words) => notify("move", words));
  }
  draw(client, []);
}
for (
  const opener of
  /** @type {NodeListOf<HTMLElement>} */
  document.querySelectorAll("[data-opens]")
) {
  opener.addEventListener("click", () => {
    const name = opener.dataset.opens ?? "";
    if (name !== "rules" && !(name === "history" ? client : client?.table)) return;
    byId(name).showModal();
    if (name === "history" && client) void showHistory(client);
  });
}
listenForTokens(table, () => needsToken);
if (table && token) {
  void start();
} else {
  showStatus("expired");
  notify("connection", "This page needs the link from your card room, which has your table and your pass.");
}
