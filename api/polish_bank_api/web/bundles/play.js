// Made by `make bundles` from the modules that are named below.

// common/values.js
var isObject = (value) => typeof value == "object" && value !== null && !Array.isArray(value), isString = (value) => typeof value == "string", within = (number, least, most) => Number.isInteger(number) && least <= number && number <= most, isText = (text, most = 128) => isString(text) && within(Array.from(text).length, 1, most) && !/[\p{Cc}\p{Cs}]/u.test(text);

// common/bytes.js
var utf8 = (text) => new TextEncoder().encode(text), toHex = (bytes) => [...bytes].map((byte) => byte.toString(16).padStart(2, "0")).join(""), fromHex = (text) => Uint8Array.from(text.match(/../g) ?? [], (pair) => parseInt(pair, 16)), fromBase64 = (text) => Uint8Array.from(atob(text), (letter) => letter.charCodeAt(0)), toBase64url = (bytes) => btoa(String.fromCharCode(...bytes)).replaceAll("+", "-").replaceAll("/", "_").replaceAll("=", "");
function fromBase64url(text) {
  let bytes = fromBase64(text.replaceAll("-", "+").replaceAll("_", "/"));
  if (toBase64url(bytes) !== text) throw new Error("not canonical base64url");
  return bytes;
}
var digest = async (bytes) => new Uint8Array(await crypto.subtle.digest("SHA-256", bytes)), sha256 = async (bytes) => toHex(await digest(bytes));
async function hmac(key, message) {
  let secret = await crypto.subtle.importKey("raw", key, { name: "HMAC", hash: "SHA-256" }, !1, ["sign"]);
  return new Uint8Array(await crypto.subtle.sign("HMAC", secret, message));
}

// client/http.js
var PATIENCE_MS = 1e4, Problem = class extends Error {
  /** @type {string | null} the operator's signature on it, if it is a refusal */
  refusal = null;
  /**
   * @param {string} detail
   * @param {number} [status]
   * @param {string} [code]
   * @param {number} [retryAfter] in seconds
   */
  constructor(detail, status = 0, code, retryAfter = 0) {
    super(detail), this.status = status, this.code = code, this.retryAfter = retryAfter;
  }
  /** Whether the very same request should be sent again. */
  get isPassing() {
    return !this.code || this.status >= 500 || [408, 429].includes(this.status) || this.code === "damaged_request";
  }
}, fresh = () => toHex(crypto.getRandomValues(new Uint8Array(16))), pause = (milliseconds) => new Promise((resolve) => setTimeout(resolve, milliseconds));
function queryOf(params) {
  let given = Object.entries(params).filter(([, value]) => value != null && value !== "");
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
    this.address = address.replace(/\/*$/, "/"), this.credential = credential, this.renew = renew;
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
    let { credential } = this;
    try {
      return await this.#requestOnce(path, options);
    } catch (error) {
      if (!(error instanceof Problem && error.code === "unauthorized" && this.renew)) throw error;
      return this.credential === credential && (this.#renewal ??= this.renew().finally(() => this.#renewal = void 0), this.credential = await this.#renewal.catch(() => Promise.reject(error))), this.#requestOnce(path, options);
    }
  }
  /**
   * @param {string} path
   * @param {Record<string, unknown>} [params]
   * @returns {Promise<Json>}
   */
  async get(path, params = {}) {
    let query = queryOf(params);
    return jsonOf(await this.request(query ? `${path}?${query}` : path));
  }
  /**
   * A command with an idempotency key of its own. Calling the result again is a retry, which cannot act twice.
   * @param {string} path
   * @param {Json} body
   * @param {Record<string, string>} [ownHeaders] which may name the key
   * @returns {() => Promise<Json>}
   */
  command(path, body, ownHeaders = {}) {
    let headers = { "Content-Type": "application/json", "Idempotency-Key": fresh(), ...ownHeaders };
    return async () => jsonOf(await this.request(path, { method: "POST", body: JSON.stringify(body), headers }));
  }
  /**
   * @param {string} path
   * @param {RequestInit & { headers?: Record<string, string> }} options
   */
  async #requestOnce(path, options) {
    let sentAt = Date.now(), response = await fetch(this.address + path, {
      signal: AbortSignal.timeout(PATIENCE_MS),
      ...options,
      headers: { Authorization: `Bearer ${this.credential}`, ...options.headers }
    }).catch(() => Promise.reject(new Problem("The server cannot be reached.")));
    if (this.#noteTime(Date.parse(response.headers.get("Date") ?? ""), sentAt), response.ok) return response;
    let problem = response.headers.get("Content-Type")?.startsWith("application/problem+json") ? await jsonOf(response) : {}, detail = problem.detail ?? `The server answered ${response.status}.`, failure = new Problem(detail, response.status, problem.code, Number(response.headers.get("Retry-After")));
    throw Object.assign(failure, { refusal: typeof problem.refusal == "string" ? problem.refusal : null });
  }
  /**
   * The header counts whole seconds, and was written at some time during the request.
   * @param {number} date
   * @param {number} sentAt
   */
  #noteTime(date, sentAt) {
    date && (this.#ahead = Math.min(Math.max(this.#ahead, date - Date.now()), date + 1e3 - sentAt));
  }
}, jsonOf = (response) => response.json().catch(() => Promise.reject(new Problem("The answer was cut off.")));

// client/follow.js
var STREAMS = 3, POLL_MS = 700, RETRY_MS = 1e3, QUIET_MS = 15e3, RECENT_RECORDS = 80;
async function follow(http, path, signal, { hear, lose }) {
  let cursor = "", isBehind = !0;
  async function poll() {
    let table2 = cursor ? void 0 : await http.get(path), after = table2 && Math.max(0, table2.version - RECENT_RECORDS), page = await http.get(`${path}/events`, { cursor, after, limit: 1e3 }), version = page.items.at(-1)?.version, shown = version || isBehind ? await http.get(path, { version }) : void 0;
    [cursor, isBehind] = [page.cursor, page.has_more], signal.aborted || hear(page.items, shown);
  }
  async function stream() {
    let [ending, done] = [new AbortController(), new AbortController()], end = () => ending.abort(), watchdog = setTimeout(end, QUIET_MS);
    globalThis.document?.addEventListener("visibilitychange", end, { signal: done.signal });
    try {
      let address = `${path}/events/stream?${queryOf({ cursor })}`, { body } = await http.request(address, { signal: AbortSignal.any([signal, ending.signal]) }), reader = (
        /** @type {ReadableStream} */
        body.pipeThrough(new TextDecoderStream()).getReader()
      ), read = () => reader.read().catch(() => ({ done: !0, value: "" }));
      for (let unread = "", chunk = await read(); !chunk.done; chunk = await read()) {
        clearTimeout(watchdog), watchdog = setTimeout(end, QUIET_MS);
        let texts = (unread + chunk.value).split(`

`);
        unread = texts.pop() ?? "";
        let messages = texts.map(fieldsOf).filter(({ data }) => data);
        cursor = messages.findLast(({ id }) => id)?.id ?? cursor;
        let table2 = messages.findLast(({ event }) => event === "table"), records = messages.filter(({ event }) => !event).map(({ data }) => JSON.parse(data));
        hear(records, table2 && JSON.parse(table2.data));
      }
    } finally {
      clearTimeout(watchdog), done.abort(), end();
    }
  }
  for (; !signal.aborted; )
    try {
      if (await poll(), isBehind) continue;
      let hasStreamed = await inPlaceForStream(http.address, stream).catch(unlessTooMany);
      await pause(hasStreamed ? POLL_MS / 2 : POLL_MS);
    } catch (error) {
      let problem = error instanceof Problem ? error : new Problem(String(error));
      if (signal.aborted || !lose(problem)) return;
      problem.code === "history_changed" && (cursor = ""), isBehind = !0, await pause(RETRY_MS * (0.5 + Math.random()));
    }
}
var fieldsOf = (message) => Object.fromEntries([...message.matchAll(/^(\w+): (.*)$/gm)].map(([, name, value]) => [name, value]));
function unlessTooMany(error) {
  if (error instanceof Problem && error.status === 429) return !1;
  throw error;
}
async function inPlaceForStream(address, stream) {
  let run = () => stream().then(() => !0);
  if (!globalThis.document) return run();
  if (document.hidden || !navigator.locks || globalThis.origin === "null") return !1;
  for (let place = 0; place < STREAMS; place++) {
    let name = `polish-bank stream ${place} from ${new URL(address).host}`;
    if (await navigator.locks.request(name, { ifAvailable: !0 }, (lock) => !!lock && run())) return !0;
  }
  return !1;
}

// client/keeping.js
var KEPT_ROUNDS = 300, SETTLING_MS = 100, Keeping = class {
  /** @type {Json} all of it, in case the storage is full or forbidden */
  #memory = {};
  /**
   * @param {string} address
   * @param {Pick<Storage, "getItem" | "setItem">} [storage]
   */
  constructor(address, storage) {
    this.prefix = `polish-bank ${address} `, this.storage = storage;
  }
  /** @type {(player: string, table: string, round: number) => Kept} */
  round(player2, table2, round2) {
    return this.#read(`rounds of ${player2}`)[`${table2} ${round2}`] ?? { receipts: [], promised: [] };
  }
  /** @type {(player: string, table: string, round: number, change: (kept: Kept) => unknown) => void} */
  changeRound(player2, table2, round2, change) {
    let kept = this.round(player2, table2, round2);
    change(kept), this.#add(`rounds of ${player2}`, `${table2} ${round2}`, kept);
  }
  /** @type {(player: string, table: string, round: number) => FixedCut | undefined} */
  cut(player2, table2, round2) {
    return this.#read(`cuts of ${player2}`)[`${table2} ${round2}`];
  }
  /**
   * The round's cut: the one that any tab has stored, or else this one. Tabs take turns at that, and cuts are stored
   * apart from all else, so that no tab can write over another's.
   * @type {(player: string, table: string, round: number, cut: FixedCut) => Promise<FixedCut>}
   */
  fixCut(player2, table2, round2, cut) {
    let fix = () => {
      let stored = this.cut(player2, table2, round2);
      return stored || this.#add(`cuts of ${player2}`, `${table2} ${round2}`, cut), stored ?? cut;
    };
    return !globalThis.document || !navigator.locks ? Promise.resolve(fix()) : new Promise((resolve) => {
      let inTurn = async () => {
        resolve(fix()), await pause(SETTLING_MS);
      };
      navigator.locks.request(`${this.prefix}cuts`, inTurn).catch(() => resolve(fix()));
    });
  }
  /**
   * Notes a round's end, and says whether it is one of a pair: a seed key said to be lost, and a later seed of it.
   * @type {(key: string, isLost: boolean, at: string) => boolean}
   */
  noteSeedKey(key, isLost, at) {
    let uses = { ...this.#read("seed keys")[`key ${key}`] };
    return isLost && !(uses.lost < at) && (uses.lost = at), !isLost && !(uses.published > at) && (uses.published = at), this.#add("seed keys", `key ${key}`, uses), isLost ? at < uses.published : uses.lost < at;
  }
  /**
   * A key that has been seen never changes. New ones come with a rotation.
   * @param {Map<string, string>} served
   * @returns {Map<string, string>}
   */
  keysWith(served) {
    let keys = { ...Object.fromEntries(served), ...this.#read("keys") };
    return this.#write("keys", keys), new Map(Object.entries(keys));
  }
  /** @type {(name: string, entry: string, value: Json) => void} */
  #add(name, entry, value) {
    let all = Object.entries({ ...this.#read(name), [entry]: value });
    this.#write(name, Object.fromEntries(all.slice(-KEPT_ROUNDS)));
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
      this.#storage().setItem(this.prefix + name, JSON.stringify(value)), delete this.#memory[name];
    } catch {
      this.#memory[name] = value;
    }
  }
  /** It throws where there is none. */
  #storage() {
    return this.storage ?? window.localStorage;
  }
};

// games/beacon.js
var QUICKNET = {
  public_key: "83cf0f2896adee7eb8b5f01fcad3912212c437e0073e911fb90022d3e760183c8c4b450b6a0a6c3ac6a5776a2d1064510d1fec758c921cc22b0e17e63aaf4bcb5ed66304de9cf809bd274ca73bab4af5a6e9c76a4bc09e76eae8991ef5ece45a",
  genesis_time: 1692803367,
  period: 3
}, isBeacon = (value) => isObject(value) && isString(value.public_key) && /^[0-9a-f]{192}$/.test(value.public_key) && within(value.genesis_time, 0, 2 ** 32) && within(value.period, 1, 3600), isQuicknet = (beacon) => beacon?.public_key === QUICKNET.public_key && beacon.genesis_time === QUICKNET.genesis_time && beacon.period === QUICKNET.period, isSignature = (text) => isString(text) && /^[0-9a-f]{96}$/.test(text), publishedAt = ({ genesis_time, period }, round2) => 1e3 * (genesis_time + (round2 - 1) * period), firstRoundFrom = ({ genesis_time, period }, moment) => Math.max(1, Math.ceil((moment - 1e3 * genesis_time) / (1e3 * period)) + 1);

// games/cards.js
var RANKS = "23456789TJQKA".split(""), SUITS = "cdhs".split(""), beats = (card, bankers) => card[1] === bankers[1] && RANKS.indexOf(card[0]) > RANKS.indexOf(bankers[0]);
function topOf([bankers, ...rest]) {
  let punters = rest.slice(0, 3);
  return { bankers, punters, winner: punters.some((card) => beats(card, bankers)) ? "punters" : "banker" };
}
async function shuffled(pack, seed, tableId, round2, entropy2) {
  let key = await hmac(fromHex(seed), utf8(JSON.stringify(["polish-bank/shuffle/1", tableId, round2, entropy2]))), cards = SUITS.flatMap((suit) => RANKS.slice(-pack / 4).map((rank) => rank + suit)), bytes = [], counter = 0;
  for (let choices = pack; choices > 1; ) {
    if (!bytes.length) {
      let block = new DataView(new ArrayBuffer(4));
      block.setUint32(0, counter++), bytes = [...await hmac(key, block)];
    }
    let [byte] = bytes.splice(0, 1);
    if (byte >= 256 - 256 % choices) continue;
    let drawn2 = byte % choices--;
    [cards[choices], cards[drawn2]] = [cards[drawn2], cards[choices]];
  }
  return cards;
}

// games/commands.js
var MAX_AMOUNT = 1e12, orNull = (test) => (value) => value === null || test(value), between = (least, most) => (value) => within(value, least, most), player = (text) => isText(text), [amount, round] = [between(1, MAX_AMOUNT), between(1, Number.MAX_SAFE_INTEGER)], reference = orNull(isText), entropy = orNull((text) => isString(text) && /^[\w-]{16,64}$/.test(text)), BY_NAME = {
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
}, FIELDS = new Map(Object.entries(BY_NAME)), fieldsOf2 = (name) => Object.keys(FIELDS.get(name) ?? {}), isWellFormed = (command) => Object.entries(FIELDS.get(command.name) ?? {}).every(([field, isAllowed]) => isAllowed(command[field]));
function requested(name, body) {
  let fields = fieldsOf2(name), command = { ...Object.fromEntries(fields.map((field) => [field, body[field] ?? null])), name };
  return FIELDS.has(name) && Object.keys(body).every((field) => fields.includes(field)) && isWellFormed(command) ? command : null;
}

// games/rulebook.js
var Refused = class extends Error {
  /**
   * @param {string} code the server's for this refusal, or "malformed" for what the server would not have decided
   * @param {string} message
   */
  constructor(code, message) {
    super(message), this.code = code;
  }
};
function demand(condition, code, otherwise) {
  if (!condition) throw new Refused(code, otherwise);
}
var without = (guards4, command) => Object.fromEntries(Object.entries(guards4).filter(([name]) => name !== command));
function demandAllowed(rulebook, table2, command, now) {
  let { name, player: player2 } = command;
  demand(isWellFormed(command), "malformed", "It is malformed."), demand(table2.phase !== "closed", "table_closed", "The table is closed."), demand(name in rulebook.guards, "wrong_game", "This game has no such command.");
  let isSeated = table2.seats.some((seat) => seat.player === player2);
  demand(isSeated || name === "join" || !fieldsOf2(name).includes("player"), "not_seated", "The player is not seated."), rulebook.guards[name]({ ...table2, now }, command);
}
async function decide(rulebook, table2, command, { now, seed, byClock }) {
  demand(command, "malformed", "No command begins with this event."), demandAllowed(rulebook, table2, command, now);
  let events = [], play = {
    table: { ...table2, now },
    seed,
    announce(type, fields) {
      let event = { type, ...fields };
      events.push(event), play.table = { ...play.table, ...rulebook.fold[type](play.table, event) };
    }
  };
  return await rulebook.consequences[command.name](play, command), rulebook.closingSteps?.(play), { events, table: rulebook.clock.wind(play.table, table2, byClock) };
}

// games/traditional.js
var CHIP_LIMIT = 1e15, ruleFields = {
  unit: (unit) => isString(unit) && /^[\w.-]{1,32}$/.test(unit),
  deposit: (deposit, { min_bet }) => Number.isInteger(min_bet) && within(deposit, 2 * min_bet, MAX_AMOUNT),
  pack: (cards) => cards === 32 || cards === 52,
  seats: (seats) => within(seats, 2, 12),
  min_bet: (least) => within(least, 1, MAX_AMOUNT),
  max_bet: (most, { min_bet }) => most === null || within(most, min_bet, MAX_AMOUNT),
  turn_seconds: (seconds) => seconds === null || within(seconds, 1, 86400)
}, newTable = (id, rules, now) => ({
  id,
  rules,
  now,
  phase: "empty",
  seats: [],
  banker: null,
  bank: 0,
  round: 0,
  roundIsOpen: !1,
  bets: [],
  commitment: null,
  seedRef: null,
  cutter: null,
  isLastRound: !1,
  turnBegan: now,
  idleTurns: 0
}), sum = (numbers) => numbers.reduce((total, number) => total + number, 0), stakedAt = ({ bets }) => sum(bets.map((bet) => bet.amount)), chipsAt = (table2) => table2.bank + stakedAt(table2) + sum(table2.seats.map((seat) => seat.chips)), roomAt = (table2) => Math.floor(table2.bank / 2) - stakedAt(table2), bankHasTripled = ({ bank, rules }) => bank >= 3 * rules.deposit, hasBet = ({ bets }, player2) => bets.some((bet) => bet.player === player2), hasStake = (table2, player2) => player2 === table2.banker ? table2.bets.length > 0 : hasBet(table2, player2);
function puntersAt({ seats, banker }) {
  let place = seats.findIndex((seat) => seat.player === banker);
  return [...seats.slice(place + 1), ...seats.slice(0, place)];
}
function seatOf({ seats }, player2) {
  let seat = seats.find((each) => each.player === player2);
  return demand(seat, "not_seated", "The player is not at the table."), seat;
}
function statedPosition(empty, started) {
  let { banker, bank, round: round2 } = started, seats = (Array.isArray(started.seats) ? started.seats : []).map((each) => ({
    seat: each?.seat,
    player: each?.player,
    chips: each?.chips,
    status: each?.status
  })), table2 = { ...empty, ...fold.round_started(empty, started), banker, bank, seats }, isSeat = ({ seat, player: player2, chips: chips2 }, place) => within(seat, place === 0 ? 0 : seats[place - 1].seat + 1, table2.rules.seats - 1) && isText(player2) && within(chips2, 0, CHIP_LIMIT), players = new Set(seats.map((seat) => seat.player));
  return seats.every(isSeat) && players.size === seats.length && players.has(banker) && within(round2, 1, Number.MAX_SAFE_INTEGER) && within(bank, 2 * table2.rules.min_bet, CHIP_LIMIT) && chipsAt(table2) <= CHIP_LIMIT ? table2 : null;
}
function openingPosition(empty, started) {
  let table2 = statedPosition(empty, started);
  return table2 && isCommitted(started) && started.last_round === bankHasTripled(table2) && started.bank_rounds === void 0 && table2.seats.every((seat) => seat.status === void 0) ? table2 : null;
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
function recognise(events, byClock, table2) {
  let [first, last] = [events[0], events[events.length - 1]];
  if (byClock) return { name: first.type === "turn_restarted" ? "restart_turn" : "time_out" };
  if (last.type === "table_closed") return { name: "close_table" };
  if (last.type === "player_left") return { ...last, ...leaveRequest(last), name: "leave" };
  if (first.type === "round_voided" && first.reason === "operator") return { ...first, name: "void_round" };
  let name = COMMAND_BY_FIRST_EVENT.get(first.type);
  return name ? ["open_bank", "start_round"].includes(name) ? { ...first, name, player: first.banker } : ["close_betting", "surrender_bank"].includes(name) ? { ...first, name, player: table2.banker } : { ...first, name } : null;
}
var isCommitted = ({ commitment, seed_ref, beacon_round }) => isString(commitment) && isString(seed_ref) && beacon_round === void 0;
function demandRound(table2, round2) {
  demand(table2.roundIsOpen && round2 === table2.round, "wrong_round", "That round is not open.");
}
function demandPhase(table2, phase) {
  demand(table2.phase === phase, "wrong_phase", `That needs the phase ${phase}.`);
}
function demandBanker({ banker }, player2) {
  demand(player2 === banker, "not_banker", "Only the banker may do that.");
}
function demandChips(table2, player2, chips2) {
  demand(seatOf(table2, player2).chips >= chips2, "insufficient_chips", "The player has too few chips.");
}
function demandRoomFor(table2, chips2) {
  demand(chipsAt(table2) + chips2 <= CHIP_LIMIT, "chip_limit", "The table would hold too many chips.");
}
function demandNothingAtStake(table2, player2) {
  demand(!hasStake(table2, player2), "bets_are_down", "A bet is down.");
}
function demandYetToBet(table2, { round: round2, player: player2 }) {
  demandRound(table2, round2), demandPhase(table2, "betting"), demand(player2 !== table2.banker, "banker_cannot_bet", "The banker cannot bet."), demand(!hasBet(table2, player2), "already_bet", "The player has bet already.");
}
function demandAllowedStake(table2, { player: player2, amount: amount3 }, share = MAX_AMOUNT) {
  let { min_bet, max_bet } = table2.rules;
  demand(amount3 >= min_bet, "bet_too_small", "The bet is too small."), demand(amount3 <= Math.min(max_bet ?? MAX_AMOUNT, roomAt(table2), share), "bet_too_large", "The bet is too large."), demandChips(table2, player2, amount3);
}
var guards = {
  join(table2, { player: player2, seat, chips: chips2 }) {
    let { seats, rules } = table2, isFree = seat < rules.seats && seats.every((each) => each.seat !== seat);
    demand(!seats.some((each) => each.player === player2), "already_seated", "The player is seated already."), demand(seats.length < rules.seats, "table_full", "Every seat is taken."), demand(seat === null || isFree, "seat_unavailable", "The seat is not free."), demandRoomFor(table2, chips2);
  },
  buy_chips: (table2, { chips: chips2 }) => demandRoomFor(table2, chips2),
  open_bank(table2, { player: player2 }) {
    demandBanker(table2, player2), demandPhase(table2, "awaiting_deposit"), demandChips(table2, player2, table2.rules.deposit);
  },
  start_round(table2, { player: player2 }) {
    demandBanker(table2, player2), demandPhase(table2, "between_rounds");
  },
  place_bet(table2, bet) {
    demandYetToBet(table2, bet), demandAllowedStake(table2, bet);
  },
  close_betting(table2, { round: round2, player: player2 }) {
    demandRound(table2, round2), demandBanker(table2, player2), demandPhase(table2, "betting"), demand(table2.bets.length > 0, "no_bets", "Nobody has bet.");
  },
  cut(table2, { round: round2, player: player2, position }) {
    demandRound(table2, round2), demandPhase(table2, "cutting"), demand(player2 === table2.cutter, "not_cutter", "It is not for them to cut."), demand(position < table2.rules.pack, "bad_cut", "The pack has too few cards for that cut.");
  },
  surrender_bank(table2, { player: player2 }) {
    demandBanker(table2, player2), demandNothingAtStake(table2, player2);
  },
  leave: (table2, { player: player2 }) => demandNothingAtStake(table2, player2),
  void_round: (table2, { round: round2 }) => demandRound(table2, round2),
  close_table() {
  },
  time_out() {
  },
  restart_turn() {
  }
}, consequences = {
  join(play, command) {
    seatPlayer(play, command), play.table.seats.length === 1 && handOver(play, "first_banker", command.player);
  },
  buy_chips(play, { player: player2, chips: chips2, reference: reference2 }) {
    play.announce("chips_bought", { player: player2, chips: chips2, reference: reference2 });
  },
  open_bank(play, { banker }) {
    play.announce("bank_opened", { banker, deposit: play.table.rules.deposit });
  },
  start_round(play, command) {
    demand(isCommitted(command), "malformed", "It commits to no seed."), play.announce("round_started", roundStarted(play.table, command));
  },
  place_bet(play, { round: round2, player: player2, amount: amount3, entropy: entropy2 }) {
    play.announce("bet_placed", { round: round2, player: player2, amount: amount3, entropy: entropy2 });
    let { table: table2 } = play, couldBet = (punter) => !hasBet(table2, punter.player) && Math.min(punter.chips, roomAt(table2)) >= table2.rules.min_bet;
    puntersAt(table2).some(couldBet) || closeBetting(play);
  },
  close_betting: closeBetting,
  async cut(play, { player: player2, position, entropy: entropy2 }) {
    let reason = await cutAndDeal(play, { player: player2, position, entropy: entropy2 });
    reason && handOver(play, reason);
  },
  surrender_bank(play) {
    voidAnyRound(play, "surrendered"), handOver(play, "surrendered");
  },
  leave(play, command) {
    command.player === play.table.banker && (voidAnyRound(play, "left"), handOver(play, "left", puntersAt(play.table)[0]?.player ?? null)), letGo(play, command.player, leaveRequest(command));
  },
  void_round(play, { note }) {
    voidAnyRound(play, "operator", note);
  },
  close_table(play) {
    voidAnyRound(play, "table_closed"), play.table.banker !== null && handOver(play, "table_closed", null);
    for (let { player: player2 } of play.table.seats) letGo(play, player2, TABLE_CLOSED);
    play.announce("table_closed", { reason: void 0 });
  },
  async time_out(play) {
    let { phase, bets } = play.table;
    phase === "cutting" ? await consequences.cut(play, CLOCKS_CUT) : phase !== "betting" ? handOver(play, "timed_out") : bets.length > 0 ? closeBetting(play) : voidAnyRound(play, "no_bets");
  },
  restart_turn(play) {
    play.announce("turn_restarted", { reason: "outage" });
  }
}, TABLE_CLOSED = { reason: "table_closed", reference: null }, CLOCKS_CUT = { name: "cut", player: null, position: 0, entropy: null }, leaveRequest = ({ reason, reference: reference2 }) => ({ reason: reason === "removed" ? reason : "left", reference: reference2 });
function seatPlayer({ announce }, { player: player2, seat, chips: chips2, reference: reference2 }) {
  demand(seat !== null, "malformed", "It names no seat."), announce("player_joined", { player: player2, seat, chips: chips2, reference: reference2 });
}
function roundStarted(table2, { commitment, seed_ref }) {
  let { round: round2, rules, banker, bank, seats } = table2, last_round = bankHasTripled(table2);
  return { round: round2 + 1, rules, banker, bank, last_round, seats, commitment, seed_ref, bank_rounds: void 0 };
}
function closeBetting({ table: table2, announce }) {
  let cutter = puntersAt(table2).findLast((seat) => hasBet(table2, seat.player))?.player;
  announce("betting_closed", { round: table2.round, cutter });
}
var payoutsAt = ({ bets }, times) => bets.map(({ player: player2, amount: amount3 }) => ({ player: player2, stake: amount3, returned: times * amount3 }));
function voidAnyRound({ table: table2, seed, announce }, reason, note = null) {
  table2.roundIsOpen && announce("round_voided", { round: table2.round, reason, note, seed, payouts: payoutsAt(table2, 1) });
}
function letGo({ table: table2, announce }, player2, { reason, reference: reference2 }) {
  announce("player_left", { player: player2, chips: seatOf(table2, player2).chips, reason, reference: reference2 });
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
async function cutAndDeal(play, { player: player2, position, entropy: entropy2 }) {
  let {
    table: { id, rules, round: round2, bets },
    seed
  } = play;
  if (play.announce("pack_cut", { round: round2, player: player2, position, entropy: entropy2 }), seed === null)
    return voidAnyRound(play, "seed_lost"), null;
  let pack = await shuffled(rules.pack, seed, id, round2, [...bets.map((bet) => bet.entropy), entropy2]);
  return dealFrom(play, [...pack.slice(position), ...pack], { seed, beacon_signature: void 0 });
}
function dealFrom(play, pack, source) {
  let { bankers: banker_card, punters: punter_cards, winner } = topOf(pack);
  return play.announce("cards_dealt", { round: play.table.round, ...source, banker_card, punter_cards }), settle(play, winner === "punters"), reasonToHandOver(play.table);
}
function settle({ table: table2, announce }, isBeaten) {
  let { round: round2, bank } = table2, staked = stakedAt(table2);
  isBeaten ? announce("round_settled", { round: round2, winner: "punters", payouts: payoutsAt(table2, 3), bank: bank - 2 * staked }) : announce("round_settled", { round: round2, winner: "banker", payouts: payoutsAt(table2, 0), bank: bank + staked });
}
function reasonToHandOver({ bank, isLastRound, rules }) {
  return bank === 0 ? "broken" : isLastRound ? "last_round" : bank < 2 * rules.min_bet ? "exhausted" : null;
}
var recordWithSeed = (records) => records.find(({ event }) => ["cards_dealt", "round_voided"].includes(event.type) && event.seed !== null), deal = {
  seedIn: (records) => recordWithSeed(records)?.event.seed ?? null,
  async checkSeed({ roundIsOpen, commitment }, records) {
    let published = recordWithSeed(records);
    if (!published || !roundIsOpen) return null;
    let { seed } = published.event, hash = isString(seed) && /^[0-9a-f]{64}$/.test(seed) ? await sha256(fromHex(seed)) : null;
    return hash === commitment ? null : { version: published.version, message: "The seed is not the one committed to before the bets. These are the SHA-256 values.", recorded: hash, expected: commitment };
  },
  caveatsOf({ version, event }, table2) {
    let caveat = (code) => ({ code, version, round: event.round });
    switch (event.type) {
      case "turn_restarted":
        return table2?.roundIsOpen ? [{ ...caveat("turn_restarted"), round: table2.round }] : [];
      case "pack_cut":
        return event.entropy !== null ? [{ ...caveat("cutter_only"), protects: event.player }] : [caveat(event.player === null ? "clock_cut" : "no_cut_entropy")];
      case "round_voided":
        return event.seed === null ? [caveat("void"), caveat("seed_withheld")] : [caveat("void")];
      default:
        return [];
    }
  }
}, credited = (seats, player2, chips2) => seats.map((seat) => seat.player === player2 ? { ...seat, chips: seat.chips + chips2 } : seat), withNewcomer = (seats, { seat, player: player2, chips: chips2 }, status) => [...seats, { seat, player: player2, chips: chips2, status }].toSorted((one, other) => one.seat - other.seat), newTurn = ({ now }, phase) => ({ phase, turnBegan: now }), endOfRound = (table2, payouts) => ({
  ...newTurn(table2, "between_rounds"),
  seats: payouts.reduce(
    (seats, { player: player2, returned }) => credited(seats, player2, returned),
    table2.seats
  ),
  bets: [],
  roundIsOpen: !1
}), fold = {
  player_joined: ({ seats }, event) => ({ seats: withNewcomer(seats, event) }),
  chips_bought: ({ seats }, { player: player2, chips: chips2 }) => ({ seats: credited(seats, player2, chips2) }),
  player_left: ({ seats }, { player: player2 }) => ({ seats: seats.filter((seat) => seat.player !== player2) }),
  bank_opened: (table2, { banker, deposit }) => ({
    ...newTurn(table2, "between_rounds"),
    seats: credited(table2.seats, banker, -deposit),
    bank: deposit
  }),
  round_started: (table2, { round: round2, commitment, seed_ref, last_round }) => ({
    ...newTurn(table2, "betting"),
    round: round2,
    roundIsOpen: !0,
    commitment,
    seedRef: seed_ref,
    isLastRound: last_round
  }),
  bet_placed: ({ seats, bets }, { player: player2, amount: amount3, entropy: entropy2 }) => ({
    seats: credited(seats, player2, -amount3),
    bets: [...bets, { player: player2, amount: amount3, entropy: entropy2 }]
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
}, clockRests = ({ idleTurns, seats }) => idleTurns >= seats.length, clock = {
  deadline(table2) {
    let { turn_seconds } = table2.rules;
    return turn_seconds === null || clockRests(table2) ? null : table2.turnBegan + 1e3 * turn_seconds;
  },
  wind(table2, before, byClock) {
    return byClock ? table2 : { ...table2, idleTurns: 0, turnBegan: clockRests(before) ? table2.now : table2.turnBegan };
  }
}, traditional = {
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
  share_room: (isShared) => typeof isShared == "boolean",
  max_bank_rounds: (rounds) => rounds === null || within(rounds, 1, 1e4),
  rake_bps: (rake) => within(rake, 0, 5e3),
  idle_seconds: (seconds, { turn_seconds }) => seconds === null || within(seconds, turn_seconds, 2592e3)
}, newTable2 = (id, rules, now) => ({
  ...traditional.newTable(id, rules, now),
  undecided: [],
  leaveRequests: [],
  bankRounds: 0
}), ablePunters = ({ seats, banker, rules }) => seats.filter(({ player: player2, status, chips: chips2 }) => status === "playing" && player2 !== banker && chips2 >= rules.min_bet).map(({ player: player2 }) => player2);
function isDueItsLastRound(table2) {
  let most = table2.rules.max_bank_rounds;
  return bankHasTripled(table2) || most !== null && table2.bankRounds >= most - 1;
}
var rakeAt = ({ bank, rules }) => Number(BigInt(Math.max(0, bank - rules.deposit)) * BigInt(rules.rake_bps) / 10000n), firstWhoCanBank = ({ rules }, seats) => seats.find(({ status, chips: chips2 }) => status === "playing" && chips2 >= rules.deposit)?.player ?? null;
function heirAt(table2) {
  let banker = seatOf(table2, table2.banker);
  return firstWhoCanBank(table2, [...puntersAt(table2), { ...banker, chips: banker.chips + table2.bank - rakeAt(table2) }]);
}
var leaveRequestOf = ({ leaveRequests }, player2) => leaveRequests.find((request) => request.player === player2);
function housePosition(empty, started) {
  let stated = statedPosition(empty, started);
  if (!stated) return null;
  let table2 = { ...stated, bankRounds: started.bank_rounds, undecided: ablePunters(stated) }, { seats, banker, round: round2, rules, bankRounds, undecided } = table2;
  return within(bankRounds, 0, Math.min(round2, rules.max_bank_rounds ?? 1 / 0) - 1) && started.last_round === isDueItsLastRound(table2) && seats.every(({ player: player2, status }) => status === "playing" || status === "sitting_out" && player2 !== banker) && undecided.length > 0 ? table2 : null;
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
  let [first] = events;
  if (byClock) return traditional.recognise(events, byClock, table2);
  let givesUpSomething = ["round_voided", "bank_handed_over", "player_left"].includes(first.type);
  if (givesUpSomething && first.reason === "table_closed") return { name: "close_table" };
  if (givesUpSomething && first.reason === "left") {
    let left = events.find(({ type }) => type === "player_left") ?? { player: table2.banker, reference: null };
    return { ...left, ...leaveRequest(left), name: "leave" };
  }
  let name = COMMAND_BY_FIRST_EVENT2.get(first.type);
  return name === "leave" ? { ...first, ...leaveRequest(first), name } : name ? { ...first, name } : traditional.recognise([first], byClock, table2);
}
function demandStaying(table2, { player: player2 }) {
  demand(seatOf(table2, player2).status !== "leaving", "leaving", "The player has asked to leave.");
}
function demandUndecided(table2, command) {
  demandYetToBet(table2, command), demand(table2.undecided.includes(command.player), "not_in_round", "The round is not waiting for that player.");
}
var guards2 = {
  ...without(traditional.guards, "close_betting"),
  join(table2, command) {
    traditional.guards.join(table2, command), demand(command.chips >= table2.rules.min_buy_in, "buy_in_too_small", "The buy-in is too small.");
  },
  buy_chips(table2, command) {
    demandStaying(table2, command), traditional.guards.buy_chips(table2, command);
  },
  cash_out(table2, command) {
    demandStaying(table2, command);
    let kept = seatOf(table2, command.player).chips - command.chips;
    demand(kept >= table2.rules.min_buy_in, "insufficient_chips", "The player would keep too few chips.");
  },
  start_round(table2, command) {
    traditional.guards.start_round(table2, command), demand(ablePunters(table2).length > 0, "no_punters", "No punter could take part.");
  },
  place_bet(table2, bet) {
    demandUndecided(table2, bet);
    let { min_bet, share_room } = table2.rules, share = Math.max(min_bet, Math.floor(roomAt(table2) / table2.undecided.length));
    demandAllowedStake(table2, bet, share_room ? share : void 0);
  },
  pass_round: demandUndecided,
  sit_out(table2, command) {
    demand(seatOf(table2, command.player).status !== "sitting_out", "sitting_out", "The player is sitting out already."), demandStaying(table2, command), command.player === table2.banker && traditional.guards.surrender_bank(table2, command);
  },
  sit_in(table2, { player: player2 }) {
    demand(seatOf(table2, player2).status === "sitting_out", "not_sitting_out", "The player is not sitting out.");
  },
  leave: demandStaying
}, consequences2 = {
  buy_chips: traditional.consequences.buy_chips,
  open_bank: traditional.consequences.open_bank,
  void_round: traditional.consequences.void_round,
  restart_turn: traditional.consequences.restart_turn,
  join: seatPlayer,
  cash_out(play, { player: player2, chips: chips2, reference: reference2 }) {
    play.announce("chips_cashed_out", { player: player2, chips: chips2, reference: reference2 });
  },
  start_round({ table: table2, announce }, command) {
    demand(isCommitted(command), "malformed", "It commits to no seed."), announce("round_started", {
      ...roundStarted(table2, command),
      last_round: isDueItsLastRound(table2),
      bank_rounds: table2.bankRounds
    });
  },
  place_bet(play, { round: round2, player: player2, amount: amount3, entropy: entropy2 }) {
    play.announce("bet_placed", { round: round2, player: player2, amount: amount3, entropy: entropy2 });
  },
  pass_round(play, { round: round2, player: player2 }) {
    play.announce("punter_passed", { round: round2, player: player2 });
  },
  async cut(play, cut) {
    let reason = await cutAndDeal(play, cut);
    reason && handOver2(play, reason);
  },
  surrender_bank: surrenderBank,
  sit_out(play, { player: player2 }) {
    play.announce("player_sat_out", { player: player2, reason: "asked" }), player2 === play.table.banker && surrenderBank(play);
  },
  sit_in(play, { player: player2 }) {
    play.announce("player_sat_in", { player: player2 });
  },
  leave(play, command) {
    let { player: player2 } = command;
    if (hasStake(play.table, player2)) {
      play.announce("leave_requested", { player: player2, ...leaveRequest(command) });
      return;
    }
    player2 === play.table.banker && (voidAnyRound(play, "left"), handOver2(play, "left", firstWhoCanBank(play.table, puntersAt(play.table)))), letGo(play, player2, leaveRequest(command));
  },
  close_table(play) {
    closeTable(play, "operator");
  },
  async time_out(play) {
    let { table: table2 } = play, sitOut = (player2) => play.announce("player_sat_out", { player: player2, reason: "timed_out" });
    if (!clockRuns(table2))
      closeTable(play, "idle");
    else if (table2.phase === "betting")
      for (let player2 of table2.undecided) sitOut(player2);
    else table2.phase === "cutting" ? (seatOf(table2, table2.cutter).status === "playing" && sitOut(table2.cutter), await consequences2.cut(play, CLOCKS_CUT)) : (sitOut(table2.banker), handOver2(play, "timed_out"));
  }
};
function closingSteps(play) {
  bettingIsOver(play.table) && play.table.bets.length > 0 ? closeBetting(play) : bettingIsOver(play.table) && voidAnyRound(play, "no_bets"), play.table.roundIsOpen || letLeaversGo(play);
  let first = firstWhoCanBank(play.table, play.table.seats);
  play.table.banker === null && first !== null && handOver2(play, "first_banker", first);
}
var bettingIsOver = (table2) => table2.phase === "betting" && (table2.undecided.length === 0 || roomAt(table2) < table2.rules.min_bet);
function letLeaversGo(play) {
  leaveRequestOf(play.table, play.table.banker) && handOver2(play, "left");
  for (let { player: player2 } of play.table.seats) {
    let request = leaveRequestOf(play.table, player2);
    request && letGo(play, player2, request);
  }
}
function surrenderBank(play) {
  voidAnyRound(play, "surrendered"), handOver2(play, "surrendered");
}
function closeTable(play, reason) {
  voidAnyRound(play, "table_closed"), play.table.banker !== null && handOver2(play, "table_closed", null);
  for (let { player: player2 } of play.table.seats) letGo(play, player2, leaveRequestOf(play.table, player2) ?? TABLE_CLOSED);
  play.announce("table_closed", { reason });
}
function handOver2({ table: table2, announce }, reason, heir = heirAt(table2)) {
  let rake = rakeAt(table2);
  announce("bank_handed_over", {
    old_banker: table2.banker,
    new_banker: heir,
    reason,
    paid_out: table2.bank - rake,
    rake
  });
}
var withStatus = ({ seats }, player2, status) => seats.map((seat) => seat.player === player2 ? { ...seat, status } : seat), undecidedBut = ({ undecided }, player2) => undecided.filter((other) => other !== player2), fold2 = {
  ...traditional.fold,
  player_joined: ({ seats }, event) => ({ seats: withNewcomer(seats, event, "playing") }),
  chips_cashed_out(table2, { player: player2, chips: chips2 }) {
    let canStillBet = seatOf(table2, player2).chips - chips2 >= table2.rules.min_bet;
    return {
      seats: credited(table2.seats, player2, -chips2),
      undecided: canStillBet ? table2.undecided : undecidedBut(table2, player2)
    };
  },
  player_sat_out: (table2, { player: player2 }) => ({
    seats: withStatus(table2, player2, "sitting_out"),
    undecided: undecidedBut(table2, player2)
  }),
  player_sat_in: (table2, { player: player2 }) => ({ seats: withStatus(table2, player2, "playing") }),
  leave_requested: (table2, { player: player2, reason, reference: reference2 }) => ({
    seats: withStatus(table2, player2, "leaving"),
    leaveRequests: [...table2.leaveRequests, { player: player2, reason, reference: reference2 }]
  }),
  player_left: (table2, event) => ({
    ...traditional.fold.player_left(table2, event),
    undecided: undecidedBut(table2, event.player),
    leaveRequests: table2.leaveRequests.filter(({ player: player2 }) => player2 !== event.player)
  }),
  round_started: (table2, event) => ({ ...traditional.fold.round_started(table2, event), undecided: ablePunters(table2) }),
  bet_placed: (table2, event) => ({
    ...traditional.fold.bet_placed(table2, event),
    undecided: undecidedBut(table2, event.player)
  }),
  punter_passed: (table2, { player: player2 }) => ({ undecided: undecidedBut(table2, player2) }),
  round_settled: (table2, event) => ({
    ...traditional.fold.round_settled(table2, event),
    bankRounds: table2.bankRounds + 1
  }),
  bank_handed_over: (table2, event) => ({ ...traditional.fold.bank_handed_over(table2, event), bankRounds: 0 })
}, clockRuns = (table2) => table2.roundIsOpen || table2.banker !== null && ablePunters(table2).length > 0, clock2 = {
  /** The end of the turn, or else the time at which an idle table closes. Only a turn can be restarted. */
  deadline(table2, command) {
    let { turn_seconds, idle_seconds } = table2.rules;
    return clockRuns(table2) ? table2.turnBegan + 1e3 * turn_seconds : idle_seconds === null || table2.phase === "closed" || command?.name === "restart_turn" ? null : table2.now + 1e3 * idle_seconds;
  },
  wind: (table2, before) => clockRuns(before) ? table2 : { ...table2, turnBegan: table2.now }
}, house = {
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
var MARGIN_SECONDS = 3, WAIT_FOR_BEACON_MS = 36e5, beaconRoundFor = ({ beacon, betting_seconds }, startedAt) => firstRoundFrom(beacon, startedAt + 1e3 * (betting_seconds + MARGIN_SECONDS)), dealsAt = ({ rules, beaconRound = 1 }) => publishedAt(rules.beacon, beaconRound), isWithheld = (table2) => isQuicknet(table2.rules.beacon) && table2.bets.length > 0 && table2.now >= dealsAt(table2) + WAIT_FOR_BEACON_MS, seedOf = (signature) => sha256(fromHex(signature));
function openingPosition2(empty, started) {
  let { commitment, seed_ref, beacon_round } = started;
  return !(beacon_round === beaconRoundFor(empty.rules, empty.now)) || commitment !== void 0 || seed_ref !== void 0 ? null : housePosition({ ...empty, beaconRound: beacon_round }, started);
}
function demandNoBetsOrDeadBeacon(table2) {
  demand(!table2.bets.length || table2.now >= dealsAt(table2) + WAIT_FOR_BEACON_MS, "bets_are_down", "A bet is down.");
}
var guards3 = {
  ...without(house.guards, "cut"),
  close_table: demandNoBetsOrDeadBeacon,
  void_round(table2, command) {
    house.guards.void_round(table2, command), demandNoBetsOrDeadBeacon(table2);
  },
  deal(table2, { round: round2 }) {
    demandRound(table2, round2), demandPhase(table2, "dealing");
  }
}, consequences3 = {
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
    let { id, rules, round: round2 } = play.table, seed = await seedOf(beacon_signature), reason = dealFrom(play, await shuffled(rules.pack, seed, id, round2, []), { seed, beacon_signature });
    reason && handOver2(play, reason);
  }
}, fold3 = {
  ...house.fold,
  round_started: (table2, event) => ({ ...house.fold.round_started(table2, event), beaconRound: event.beacon_round }),
  betting_closed: () => ({ phase: "dealing" }),
  turn_restarted: ({ now }) => ({ turnBegan: now, undecided: [] })
}, deal2 = {
  seedIn: () => null,
  async checkSeed(_, records) {
    let published = records.find(({ event }) => event.type === "cards_dealt");
    if (!published) return null;
    let { seed, beacon_signature: signature } = published.event, due = isSignature(signature) ? await seedOf(signature) : null;
    return due !== null && seed === due ? null : { version: published.version, message: "The seed is not the SHA-256 of a signature of the beacon.", recorded: seed, expected: due };
  },
  caveatsOf({ version, event }, _, rules) {
    return event.type === "cards_dealt" && !isQuicknet(rules.beacon) ? [{ code: "private_beacon", version, round: event.round }] : event.type === "round_voided" && event.payouts?.length ? [{ code: "beacon_missed", version, round: event.round }] : [];
  }
}, drand = {
  name: "polish_bank/3",
  title: "Public beacon",
  ruleFields: { ...house.ruleFields, betting_seconds: (seconds) => within(seconds, 1, 600), beacon: isBeacon },
  newTable: house.newTable,
  openingPosition: openingPosition2,
  recognise: (events, byClock, table2) => byClock && events[0].type === "cards_dealt" ? { ...events[0], name: "deal" } : house.recognise(events, byClock, table2),
  guards: guards3,
  consequences: consequences3,
  closingSteps(play) {
    let { table: table2, announce } = play;
    bettingIsOver(table2) && table2.bets.length > 0 && announce("betting_closed", { round: table2.round, cutter: void 0 }), house.closingSteps?.(play);
  },
  fold: fold3,
  clock: {
    deadline(table2, command) {
      return table2.phase === "betting" ? table2.turnBegan + 1e3 * table2.rules.betting_seconds : table2.phase === "dealing" ? command?.name === "deal" ? dealsAt(table2) : null : house.clock.deadline(table2, command);
    },
    wind: house.clock.wind
  },
  deal: deal2
};

// games/registry.js
var GAMES = [traditional, house, drand], RULEBOOKS = new Map(GAMES.map((rulebook) => [rulebook.name, rulebook])), DEFAULT_RULEBOOK = GAMES[0], EVENT_TYPES = /* @__PURE__ */ new Set(["table_created", ...GAMES.flatMap(({ fold: fold4 }) => Object.keys(fold4))]), RULE_NAMES = [...new Set(GAMES.flatMap(({ ruleFields: ruleFields3 }) => Object.keys(ruleFields3)))];
function readRules(stated) {
  let fields = RULEBOOKS.get(stated?.game)?.ruleFields;
  if (!stated || !fields) return null;
  let isAllowed = (name) => name in fields ? fields[name](stated[name], stated) : stated[name] === void 0;
  return RULE_NAMES.every(isAllowed) ? Object.fromEntries(["game", ...RULE_NAMES].map((name) => [name, stated[name]])) : null;
}

// verify/files.js
var Unusable = class extends Error {
}, FORMATS = [1, 2], MAX_FILE_BYTES = 64 * 2 ** 20, [MAX_BRACKETS, MAX_COMMAS] = [2e6, 8e6], TOKENS = /("[^"\\]*(?:\\.[^"\\]*)*")(\s*:)?|[{}]|-?(\d+)(?:\.(\d+))?(?:[eE]([+-]?\d+))?/g;
function textOf(bytes) {
  if (bytes.length > MAX_FILE_BYTES) throw new Unusable("it is larger than the limit of 64 MiB");
  let encoding = bytes[0] === 254 || bytes[0] === 0 ? "utf-16be" : bytes[0] === 255 || bytes[1] === 0 ? "utf-16le" : "utf-8", text;
  try {
    text = new TextDecoder(encoding, { fatal: !0 }).decode(bytes);
  } catch {
    throw new Unusable("it is not UTF-8 or UTF-16 text");
  }
  if (!text.trim()) throw new Unusable("it is empty");
  if (text.trimStart().startsWith("<")) throw new Unusable("it is a web page, and not JSON. Download the file itself");
  return text;
}
function countIn(text, signs) {
  let count = 0;
  for (let sign of signs) for (let at = text.indexOf(sign); at >= 0; at = text.indexOf(sign, at + 1)) count++;
  return count;
}
function parseJson(text) {
  let opened = countIn(text, "{[");
  if (opened > MAX_BRACKETS || countIn(text, ",") > MAX_COMMAS) throw new Unusable("it is past the limit of 2,000,000 brackets or 8,000,000 commas");
  let open = [], check = (token2, string, colon, whole, fraction = "", exponent = "0") => {
    if (token2 === "{" && open.push(/* @__PURE__ */ new Set()), token2 === "}" && open.pop(), colon) {
      let key = JSON.parse(string);
      if (open.at(-1).has(key)) throw new Error(`the key ${string} is a duplicate`);
      open.at(-1).add(key);
    }
    return whole === void 0 || !Number.isInteger(Number(token2)) ? token2 : /[1-9]/.test((whole + fraction).slice(Math.max(0, whole.length + Number(exponent)))) ? "1e999" : token2;
  };
  try {
    return JSON.parse(text), JSON.parse(text.replace(TOKENS, check));
  } catch (error) {
    throw opened > countIn(text, "}]") ? new Unusable("it is cut off before its JSON ends. Download it again") : new Unusable(`it is not sound JSON: ${error.message}`);
  }
}
function readEvidence(bytes) {
  let value = parseJson(textOf(bytes));
  if (isObject(value) && Number.isInteger(value.format) && !FORMATS.includes(value.format))
    throw new Unusable(`it has format ${value.format}, and this verifier is too old to read that`);
  let game = value?.records?.[0]?.event?.rules?.game;
  if (isString(game) && !RULEBOOKS.has(game))
    throw new Unusable(`this verifier is too old to know the game ${JSON.stringify(game.slice(0, 40))}`);
  let isRecord = (record) => isObject(record) && isString(record.table_id) && Number.isInteger(record.version) && isObject(record.event) && typeof record.ends_command == "boolean" && isString(record.hash);
  if (!(isObject(value) && FORMATS.includes(value.format) && Array.isArray(value.records) && value.records.length > 0 && value.records.every(isRecord) && Array.isArray(value.receipts) && value.receipts.every(isString))) throw new Unusable("it is not evidence: that has a format, whole records and their receipts");
  return value;
}
function readKeys(bytes) {
  let value = parseJson(textOf(bytes));
  if (!Array.isArray(value?.keys)) throw new Unusable("it is not a key set (JWKS)");
  let keys = /* @__PURE__ */ new Map();
  for (let { kid = "", x } of value.keys.filter((key) => key?.kty === "OKP" && key.crv === "Ed25519")) {
    if (!/^[\w-]{42}[AEIMQUYcgkosw048]$/.test(x) || (keys.get(kid) ?? x) !== x)
      throw new Unusable(`the key ${JSON.stringify(kid)} is damaged, or its name is used twice`);
    keys.set(kid, x);
  }
  if (!keys.size) throw new Unusable("it holds no Ed25519 key");
  return keys;
}

// verify/receipts.js
var isNullOr = (value, test) => value === null || test(value), isRefusal = ({ table_id, version, hash, refused }) => isObject(refused) && isObject(refused.request) && [refused.command, refused.code, refused.occurred_at].every(isString) && [table_id, hash, refused.actor, refused.idempotency_key].every((each) => isNullOr(each, isString)) && isNullOr(version, Number.isInteger) && isNullOr(refused.if_match, (versions) => Array.isArray(versions) && versions.every(Number.isInteger));
function partsOf(receipt) {
  try {
    let parts = receipt.split(".").map(fromBase64url), [header, claim] = parts.slice(0, 2).map((part) => parseJson(new TextDecoder().decode(part))), isClaim = "refused" in claim ? isRefusal(claim) : isString(claim.table_id) && Number.isInteger(claim.version);
    return parts.length === 3 && isString(header.kid) && isClaim ? { header, claim, signature: parts[2] } : null;
  } catch {
    return null;
  }
}
async function openReceipt(receipt, keys) {
  let parts = partsOf(receipt);
  if (!parts) return { fault: "is not a well-formed receipt" };
  let { header, claim, signature } = parts, x = keys.get(header.kid);
  if (!x) return { unknownKey: header.kid };
  let key = await crypto.subtle.importKey("raw", fromBase64url(x), "Ed25519", !1, ["verify"]);
  return await crypto.subtle.verify("Ed25519", key, signature, utf8(receipt.slice(0, receipt.lastIndexOf(".")))) ? ["EdDSA", "Ed25519"].includes(header.alg) ? "crit" in header ? { fault: "depends on an extension (`crit`) that this verifier does not know" } : { signed: claim } : { fault: "does not name the algorithm EdDSA" } : { fault: "has a signature that does not match" };
}

// verify/relays.js
var CHAIN = "52db9ba70e0cc0f6eaf7803dd07447a1f5477735fd3f661792ba94600c84e971", HOSTS = [
  "https://api.drand.sh",
  "https://api2.drand.sh",
  "https://api3.drand.sh",
  "https://drand.cloudflare.com"
], PATIENCE_MS2 = 4e3, LATEST_PATIENCE_MS = 1e3, RELAYS_DELAY_MS = 1e3;
async function ask(host, round2, patience, isLive = !1) {
  try {
    let query = isLive ? `?${toHex(crypto.getRandomValues(new Uint8Array(8)))}` : "", published = await (await fetch(`${host}/${CHAIN}/public/${round2}${query}`, {
      cache: isLive ? "no-store" : "default",
      referrerPolicy: "no-referrer",
      signal: AbortSignal.timeout(patience)
    })).json();
    return (round2 === "latest" ? Number.isInteger(published.round) : published.round === round2) && isSignature(published.signature) ? published : null;
  } catch {
    return null;
  }
}
async function signatureOf(round2, expected) {
  let first = await ask(HOSTS[0], round2, PATIENCE_MS2);
  if (first && (expected ?? first.signature) === first.signature) return first.signature;
  let others = await Promise.all(HOSTS.slice(1).map((host) => ask(host, round2, PATIENCE_MS2))), signatures = [first, ...others].flatMap((each) => each?.signature ?? []);
  return signatures.find((each) => each === expected) ?? signatures[0] ?? null;
}
async function latestRound(awaited2, orDue = !1) {
  let began = performance.now(), quickest = LATEST_PATIENCE_MS, rounds = await Promise.all(
    HOSTS.map(async (host) => {
      let published = await ask(host, "latest", LATEST_PATIENCE_MS, !0);
      return published && (quickest = Math.min(quickest, performance.now() - began)), published?.round ?? 0;
    })
  ), latest = Math.max(...rounds);
  return latest !== awaited2 - 1 ? latest || null : (orDue && await new Promise((resolve) => setTimeout(resolve, began + RELAYS_DELAY_MS - performance.now())), (await Promise.all(HOSTS.map((host) => ask(host, awaited2, Math.ceil(2 * quickest) + 250, !0)))).some(Boolean) ? awaited2 : latest);
}

// common/dom.js
function element(tagAndClasses, ...children) {
  let [tag, ...classes] = tagAndClasses.split("."), node = document.createElement(tag);
  return node.classList.add(...classes.filter(Boolean)), fill(node, ...children), node;
}
function fill(node, ...children) {
  node.replaceChildren();
  for (let child of children.flat(2)) child && node.append(child);
}
var byId = (id) => (
  /** @type {HTMLElement} */
  document.getElementById(id)
), button = (label, onclick, classes = "") => Object.assign(element(`button.${classes}`, label), { type: "button", onclick }), who = (player2) => element("bdi", String(player2)), chips = (number) => number.toLocaleString("en"), signed = (number) => (number > 0 ? "+" : number < 0 ? "\u2212" : "") + chips(Math.abs(number));
var TIME_STYLES = {
  clock: { timeStyle: "medium" },
  dated: { dateStyle: "medium", timeStyle: "medium" },
  full: { dateStyle: "full", timeStyle: "long" }
}, timeFormats = /* @__PURE__ */ new Map();
function timeText(at, style, zone) {
  let name = `${style} ${zone}`, format = timeFormats.get(name) ?? new Intl.DateTimeFormat("en-GB", { ...TIME_STYLES[style], timeZone: zone });
  return timeFormats.set(name, format), format.format(new Date(at));
}
var drawPairs = (pairs) => element(
  "dl",
  pairs.map(([name, value]) => element("div", element("dt", name), element("dd", value)))
);
function save(content, name) {
  let href = URL.createObjectURL(new Blob([content]));
  Object.assign(element("a"), { href, download: name }).click(), setTimeout(() => URL.revokeObjectURL(href), 6e4);
}

// common/words.js
var SUITS2 = { c: ["\u2663", "clubs"], d: ["\u2666", "diamonds"], h: ["\u2665", "hearts"], s: ["\u2660", "spades"] }, RANK_NAMES = { T: "10", J: "jack", Q: "queen", K: "king", A: "ace" }, REASONS = {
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
}, suitOf = (card) => SUITS2[card[1]] ?? ["?", "no suit"], cardText = (card) => (card[0] === "T" ? "10" : card[0]) + suitOf(card)[0], cardName = (card) => `the ${RANK_NAMES[card[0]] ?? card[0]} of ${suitOf(card)[1]}`;
function whyWon({ banker_card, punter_cards }) {
  let winning = punter_cards.filter((card) => beats(card, banker_card));
  return winning.length ? `${winning.map(cardText).join(" and ")} beat ${cardText(banker_card)}: the same suit, and a higher rank.` : `The banker's card stands: none of the punters' cards is in ${suitOf(banker_card)[1]} and higher than ${cardName(banker_card)}.`;
}
var whyVoided = ({ actor, event: { reason } }) => reason === "no_bets" && actor !== null ? "nobody chose to bet" : REASONS[reason];
function optionsOf(rules) {
  let { deposit, pack, seats, min_bet, max_bet, turn_seconds, beacon } = rules;
  return [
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
  ].flatMap(([name, value]) => value ? [[name, value]] : []);
}
function whatWouldHaveBeen(pack) {
  let { bankers, punters, winner } = topOf(pack);
  return `the cards would have been ${cardText(bankers)} against ${punters.map(cardText).join(" ")}: a win for the ${winner}.`;
}

// verify/refusals.js
var UNREADABLE = "A signed refusal is of no request that the service takes.", finding = (version, message, recorded = null, expected = null) => ({
  code: "refusal",
  version,
  message,
  recorded,
  expected
});
function checkRefusal({ refused }, { version, ends_command }, table2) {
  let [command, now] = [commandOf(refused), Date.parse(refused.occurred_at)];
  if (!command) return finding(version, UNREADABLE);
  if (!ends_command || now < table2.now)
    return finding(version, "A command was refused at a table that was not yet in that state.");
  let rulebook = RULEBOOKS.get(table2.rules.game) ?? DEFAULT_RULEBOOK;
  if (now >= (rulebook.clock.deadline(table2, null) ?? 1 / 0))
    return finding(version, "A command was refused after the deadline, on the turn that had ended.");
  let isMismatch = refused.if_match !== null && !refused.if_match.includes(version);
  return compare(refused, isMismatch ? "version_mismatch" : codeFor(rulebook, table2, command, now), version);
}
function checkRefusalAtNoTable({ version, hash, refused }) {
  let [join, { rules }] = [commandOf(refused), refused.request], rulebook = rules && RULEBOOKS.get(rules.game ?? DEFAULT_RULEBOOK.name);
  if (join?.name !== "join" || !rulebook || version !== null || hash !== null) return finding(0, UNREADABLE);
  let empty = rulebook.newTable("", { seats: 8, min_buy_in: 0, ...rules }, 0);
  return compare(refused, codeFor(rulebook, empty, join, 0), 0);
}
function commandOf({ command, request, occurred_at }) {
  let { rules: _rules, labels: _labels, ...ofJoin } = request;
  return new Date(occurred_at).toJSON() === occurred_at ? requested(command, command === "join" ? ofJoin : request) : null;
}
function codeFor(rulebook, table2, command, now) {
  if (["time_out", "restart_turn"].includes(command.name)) return "time_out_not_due";
  try {
    return demandAllowed(rulebook, table2, command, now), null;
  } catch (error) {
    if (error instanceof Refused) return error.code;
    throw error;
  }
}
function compare({ command, code }, due, version) {
  return due === code ? null : due === null ? finding(version, `The operator refused a ${command} that the rules accept.`, code, "accepted") : finding(version, `The operator refused a ${command} for a false reason.`, code, due);
}

// verify/kept.js
var finding2 = (version, message, recorded, expected) => ({
  code: "kept_receipt",
  version,
  message,
  recorded,
  expected
});
function checkKept(claim, record, table2) {
  let rewritten = "The operator signed a different record at the time: history was rewritten.";
  return claim.hash !== record.hash ? finding2(record.version, rewritten, record.hash, claim.hash) : table2 && claim.refused ? checkRefusal(claim, record, table2) : null;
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
    let opened = await Promise.all(receipts.map((receipt) => openReceipt(receipt, keys)));
    for (let [place, { signed: claim, unknownKey, fault }] of opened.entries()) {
      let receipt = receipts[place];
      unknownKey !== void 0 ? this.unknownKeys.push(unknownKey) : claim ? claim.table_id === null ? this.findings.push(checkRefusalAtNoTable(claim)) : claim.table_id !== tableId ? this.setAside.push({ receipt, reason: "it is from another table" }) : this.#waiting.set(claim.version, [...this.#waiting.get(claim.version) ?? [], { receipt, claim }]) : this.setAside.push({ receipt, reason: `it ${fault}, so it is damaged or forged` });
    }
  }
  /** @type {(record: Json, table: Table | null) => void} */
  compare(record, table2) {
    for (let { claim } of this.#waiting.get(record.version) ?? [])
      this.findings.push(checkKept(claim, record, table2));
    this.#waiting.delete(record.version);
  }
  /**
   * Evidence may end between two rounds, but not inside one, and a closed table has no later record.
   * @type {(first: number, last: number, table: Table | null) => void}
   */
  accountForTheRest(first, last, table2) {
    let mayGoOn = table2 && !table2.roundIsOpen && table2.phase !== "closed", cutShort = "The operator signed this version, but the evidence lacks it: it was cut short.";
    for (let [version, all] of this.#waiting) {
      let side = version < first ? "before this evidence begins" : "after this evidence ends";
      for (let { receipt, claim } of all)
        version < first || version > last && mayGoOn ? this.setAside.push({ receipt, reason: `it is from ${side}. Fetch the whole table's evidence` }) : this.findings.push(finding2(version, cutShort, null, claim.hash));
    }
  }
};

// verify/lost-seeds.js
var FALSE_LOSS = "The seed's key is said to be lost, but a later record publishes a seed of that key.", seedKeyOf = (seedRef) => seedRef.slice(0, Math.max(0, seedRef.lastIndexOf("."))), SeedKeyUses = class {
  /** @type {Map<string, number>} */
  #firstLost = /* @__PURE__ */ new Map();
  /** @type {Map<string, number>} */
  #lastPublished = /* @__PURE__ */ new Map();
  /**
   * Takes in one command.
   * @type {(before: Json | null, records: Json[]) => void}
   */
  note(before, records) {
    if (!before?.roundIsOpen || typeof before.seedRef != "string") return;
    let key = seedKeyOf(before.seedRef);
    for (let { version, event } of records)
      ["cards_dealt", "round_voided"].includes(event.type) && (event.seed !== null ? this.#lastPublished.set(key, version) : this.#firstLost.has(key) || this.#firstLost.set(key, version));
  }
  /** @returns {Finding[]} */
  findings() {
    return [...this.#firstLost].filter(([key, lost]) => (this.#lastPublished.get(key) ?? 0) > lost).map(([, version]) => ({ code: "seed", version, message: FALSE_LOSS, recorded: null, expected: null }));
  }
};

// verify/obstacles.js
var CLOCK_TOLERANCE_MS = 3e5, NoVerdict = class extends Unusable {
  /**
   * @param {"keys" | "evidence"} file the one to blame
   * @param {string} reason
   */
  constructor(file, reason) {
    super(reason), this.file = file;
  }
}, lacksKey = (kid) => new NoVerdict(
  "keys",
  `a signature names the key ${JSON.stringify(kid.slice(0, 40))}, which is not among the keys given. Fetch the operator's /.well-known/jwks.json again, since they may be from before a rotation`
);
function datedAhead(rules, { occurred_at }) {
  return !isQuicknet(rules?.beacon) || !(Date.parse(occurred_at) > Date.now() + CLOCK_TOLERANCE_MS) ? null : new NoVerdict(
    "evidence",
    `a record is dated ${occurred_at}, which is in the future by this device's clock. If that clock is right, the date is false: keep a copy, and note the time`
  );
}

// verify/audit.js
var GRAVE_CAVEATS = ["beacon_missed", "deal_withheld", "private_beacon", "seed_withheld"], finding3 = (code, version, message, recorded = null, expected = null) => ({ code, version, message, recorded, expected });
var iso = (time) => new Date(time).toISOString();
function canonical(value) {
  if (Array.isArray(value)) return `[${value.map(canonical)}]`;
  if (isObject(value)) return `{${Object.keys(value).sort().map((key) => `${canonical(key)}:${canonical(value[key])}`)}}`;
  if (Math.abs(value) === 1 / 0 && !isString(value)) throw new Error("a number is not exact");
  if (isString(value) && /\p{Cs}/u.test(value)) throw new Error("a text has a lone surrogate");
  return JSON.stringify(value);
}
function matches(expected, recorded) {
  return Array.isArray(expected) ? Array.isArray(recorded) && recorded.length === expected.length && expected.every((each, n) => matches(each, recorded[n])) : isObject(expected) ? isObject(recorded) && Object.keys(expected).every((key) => matches(expected[key], recorded[key])) : expected === recorded;
}
async function checkRecord(record, last) {
  let { hash, ...fields } = record, { version, occurred_at, actor, previous_hash } = record, trueHash;
  try {
    if (trueHash = await sha256(utf8(canonical(fields))), !(within(version, 1, Number.MAX_SAFE_INTEGER) && iso(occurred_at) === occurred_at && [actor, previous_hash].every((each) => each === null || isString(each)))) throw new Error("a field is missing or of the wrong kind");
  } catch (error) {
    return [finding3("malformed", version, `The record cannot be read: ${error.message}.`)];
  }
  let found = hash === trueHash ? [] : [finding3("hash", version, "The record was changed after it was hashed.", hash, trueHash)];
  return last && ((record.table_id !== last.table_id || version !== last.version + 1 || previous_hash !== last.hash) && found.push(finding3("chain", version, `The record does not follow version ${last.version}.`)), occurred_at < last.occurred_at && found.push(finding3("time", version, "Time goes backwards.", occurred_at, last.occurred_at)), !last.ends_command && (occurred_at !== last.occurred_at || actor !== last.actor) && found.push(finding3("chain", version, "The records of one command differ in time or actor."))), found;
}
async function checkReceipt({ table_id, version, hash, ends_command }, receipt, keys, unknownKeys) {
  if (!ends_command) return finding3("chain", version, "The history stops in the middle of a command.");
  if (receipt === void 0) return finding3("receipt", version, "The command has no receipt.");
  let { signed: signed2, fault, unknownKey } = await openReceipt(receipt, keys);
  if (unknownKey !== void 0) return void unknownKeys.set(version, unknownKey);
  if (fault) return finding3("receipt", version, `The command's receipt ${fault}.`);
  if (signed2.refused || !matches({ table_id, version, hash }, signed2)) return finding3("receipt", version, "The command's receipt is for another record.");
}
function openingTable([{ table_id, version, occurred_at, previous_hash, event }, ...others]) {
  let created = event.type === "table_created";
  if (others.length || !(created || event.type === "round_started") || created !== (version === 1) || created !== (previous_hash === null))
    return { fault: finding3("chain", version, "The history does not begin with table_created or round_started.") };
  let isLabel = ([key, value]) => /^[a-z0-9_.-]{1,40}$/.test(key) && isText(value), areLabels = (labels) => isObject(labels) && Object.keys(labels).length <= 16 && Object.entries(labels).every(isLabel), rules = readRules(event.rules);
  if (!rules || created && !areLabels(event.labels))
    return { fault: finding3("malformed", version, "The table's rules or labels are not allowed.") };
  let rulebook = RULEBOOKS.get(rules.game), empty = rulebook.newTable(table_id, rules, Date.parse(occurred_at)), table2 = created ? empty : rulebook.openingPosition(empty, event);
  return table2 ? { table: table2 } : { fault: finding3("position", version, "The round opens with an impossible position.") };
}
var FIELD_CODES = { cutter: "cutter", banker_card: "cards", punter_cards: "cards", winner: "winner", payouts: "payouts", bank: "bank" };
async function checkRules(table2, records) {
  let { version, occurred_at, actor } = records[0], recorded = records.map((record) => record.event), rulebook = RULEBOOKS.get(table2.rules.game), wrong = await rulebook.deal.checkSeed(table2, records);
  if (wrong) return { fault: finding3("seed", wrong.version, wrong.message, wrong.recorded, wrong.expected) };
  let byClock = actor === null, command = rulebook.recognise(recorded, byClock, table2), [now, deadline] = [Date.parse(occurred_at), rulebook.clock.deadline(table2, command)], overdue = deadline !== null && now >= deadline;
  if (actor === null && !overdue)
    return { fault: finding3("early_time_out", version, "The clock acted before the deadline.", occurred_at, deadline ? iso(deadline) : "no deadline") };
  if (actor !== null && overdue)
    return { fault: finding3("missed_time_out", version, "A command was taken after the deadline.", occurred_at, `before ${iso(deadline)}`) };
  let decided;
  try {
    decided = await decide(rulebook, table2, command, { now, seed: rulebook.deal.seedIn(records), byClock });
  } catch (error) {
    if (!(error instanceof Refused)) throw error;
    return { fault: finding3("illegal_command", version, `The rules refuse this command. ${error.message}`, recorded[0]) };
  }
  for (let n = 0; n < Math.max(recorded.length, decided.events.length); n++) {
    let [found, due, at] = [recorded[n], decided.events[n], version + Math.min(n, records.length - 1)], handover = [found?.type, due?.type].includes("bank_handed_over");
    if (!found || !due || found.type !== due.type) {
      let message = `The record has ${found ? JSON.stringify(found.type) : "nothing more"} where the rules give ${due?.type ?? "nothing more"}.`;
      return { fault: finding3(handover ? "handover" : "event", at, message, found, due) };
    }
    let field = Object.keys(due).find((name) => !matches(due[name], found[name])), code = handover ? "handover" : due.type === "round_started" ? "position" : FIELD_CODES[field] ?? "event";
    if (field) return { fault: finding3(code, at, `${due.type} has the wrong ${field}.`, found[field], due[field]) };
  }
  return { table: decided.table };
}
async function tableAfter(records) {
  let [table2, command] = [null, []];
  for (let [n, record] of records.entries()) {
    if ((await checkRecord(record, records[n - 1])).length) return null;
    if (command.push(record), !!record.ends_command) {
      if (table2 = (table2 ? await checkRules(table2, command) : openingTable(command)).table, !table2) return null;
      command = [];
    }
  }
  return table2;
}
async function verify({ records, receipts }, keys, keptReceipts = []) {
  let [findings, caveats, unknownKeys, seedKeys, kept] = [[], [], /* @__PURE__ */ new Map(), new SeedKeyUses(), new KeptReceipts()], [{ table_id, version, event: opening }, last] = [records[0], records.at(-1)];
  await kept.open(keptReceipts, keys, table_id), opening.type === "round_started" && caveats.push({ code: "stated_balances", version, round: opening.round });
  let { deal: deal3 } = RULEBOOKS.get(opening.rules?.game) ?? DEFAULT_RULEBOOK, [table2, command, commands] = [null, [], 0];
  for (let [n, record] of records.entries()) {
    if (findings.push(...await checkRecord(record, records[n - 1])), command.push(record), !record.ends_command && n < records.length - 1) continue;
    findings.push(await checkReceipt(record, receipts[commands], keys, unknownKeys));
    let unknown = command.find(({ event }) => isString(event.type) && !EVENT_TYPES.has(event.type));
    if (unknown && ![...findings, ...kept.findings].some(Boolean))
      throw new Unusable(`this verifier is too old to know the event ${JSON.stringify(unknown.event.type.slice(0, 40))}`);
    let outcome = {};
    table2 && !unknown ? outcome = await checkRules(table2, command) : !unknown && (commands === 0 || command[0].event.type === "round_started") && (outcome = openingTable(command)), seedKeys.note(table2, command), table2 = outcome.table ?? null;
    for (let each of command) kept.compare(each, table2);
    findings.push(outcome.fault);
    for (let each of command) caveats.push(...deal3.caveatsOf(each, table2, opening.rules));
    [command, commands] = [[], commands + 1];
  }
  receipts.length > commands && findings.push(finding3("receipt", last.version, "There are more receipts than commands.")), kept.accountForTheRest(version, last.version, table2);
  let found = [...findings, ...seedKeys.findings(), ...kept.findings].filter(Boolean), [unknownKey] = [...unknownKeys.values(), ...kept.unknownKeys], obstacle = unknownKey === void 0 ? datedAhead(opening.rules, last) : lacksKey(unknownKey);
  if (obstacle && !found.length) throw obstacle;
  table2 && isWithheld(table2) && caveats.push({ code: "deal_withheld", version: last.version, round: table2.round });
  let isInDoubt = caveats.some(({ code }) => GRAVE_CAVEATS.includes(code));
  return {
    verdict: found.length ? "failed" : table2.roundIsOpen ? "unfinished" : isInDoubt ? "unconfirmed" : "verified",
    findings: found,
    caveats,
    setAside: kept.setAside,
    byUnknownKeys: [...unknownKeys.keys()]
  };
}

// verify/position.js
var positionOf = ({ id, rules, banker, bank, round: round2, seats, bets, roundIsOpen, beaconRound }) => ({
  id,
  rules,
  banker,
  bank,
  round: round2,
  seats: seats.map(({ seat, player: player2, chips: chips2 }) => ({ seat, player: player2, chips: chips2 })),
  bets: bets.map(({ player: player2, amount: amount3 }) => ({ player: player2, amount: amount3 })),
  beacon_round: roundIsOpen ? beaconRound : null
}), agrees = (expected, shown) => typeof expected == "object" && expected !== null ? expected.length === shown?.length && Object.keys(expected).every((key) => agrees(expected[key], shown?.[key])) : (expected ?? null) === (shown ?? null);

// verify/rounds.js
var recordOf = (records, ...types) => records.find(({ event }) => types.includes(event.type));
function splitIntoRounds(records) {
  let rounds = [];
  for (let record of records)
    (!rounds.length || record.event.type === "round_started") && rounds.push([]), rounds[rounds.length - 1].push(record);
  return rounds;
}

// verify/confirmation.js
var AT_ONCE = 6;
async function confirmDeals(rounds) {
  let confirmation = { findings: [], unconfirmed: 0, missed: /* @__PURE__ */ new Map() }, waiting = rounds.filter(([{ event }]) => event.type === "round_started" && isQuicknet(event.rules.beacon));
  async function confirm(records) {
    let { beacon_round } = records[0].event, dealt = recordOf(records, "cards_dealt");
    if (!dealt && !recordOf(records, "round_voided")?.event.payouts.length) return;
    let recorded = dealt?.event.beacon_signature, expected = confirmation.unconfirmed < AT_ONCE ? await signatureOf(beacon_round, recorded) : null;
    if (!dealt)
      expected && confirmation.missed.set(beacon_round, expected);
    else if (expected === null)
      confirmation.unconfirmed++;
    else if (expected !== recorded) {
      let message = `The cards were not dealt from the beacon's signature of its round ${beacon_round}.`;
      confirmation.findings.push({ code: "seed", version: dealt.version, message, recorded, expected });
    }
  }
  async function work() {
    for (let records = waiting.pop(); records; records = waiting.pop()) await confirm(records);
  }
  return await Promise.all(Array.from({ length: AT_ONCE }, work)), confirmation.findings.sort((one, other) => one.version - other.version), confirmation;
}

// verify/judgement.js
var ABOUT_THE_RECORDS = ["malformed", "hash", "chain", "receipt", "kept_receipt"];
function unsignedVersions(records, { findings, byUnknownKeys }) {
  let versionsWith = (...codes) => new Set(findings.filter(({ code }) => codes.includes(code)).map(({ version }) => version)), [changed, unlinked, badReceipt] = [
    versionsWith("malformed", "hash"),
    versionsWith("chain"),
    /* @__PURE__ */ new Set([...versionsWith("receipt"), ...byUnknownKeys])
  ], unsigned = /* @__PURE__ */ new Set(), isCoveredByNext = !1;
  for (let { version, ends_command } of records.toReversed()) {
    let isSigned = !changed.has(version) && (isCoveredByNext || ends_command && !badReceipt.has(version));
    isSigned || unsigned.add(version), isCoveredByNext = isSigned && !unlinked.has(version);
  }
  return unsigned;
}
async function judge({ records, receipts }, keys, keptReceipts = []) {
  let outcome = (
    /** @type {Outcome} */
    await verify({ records, receipts }, keys, keptReceipts)
  ), rounds = splitIntoRounds(records), unsigned = unsignedVersions(records, outcome), broken = /* @__PURE__ */ new Set([
    ...unsigned,
    ...outcome.findings.filter(({ code }) => code === "chain").map(({ version }) => version)
  ]), spoiled = /* @__PURE__ */ new Set();
  for (let [place, round2] of rounds.entries())
    if (round2.some(({ version }) => broken.has(version)))
      for (let { version } of [...round2, ...rounds[place + 1]?.slice(0, 1) ?? []]) spoiled.add(version);
  let causes = outcome.findings.filter(
    ({ code, version }) => ABOUT_THE_RECORDS.includes(code) || !spoiled.has(version)
  ), findings = causes.length ? causes : outcome.findings, judgement = { ...outcome, findings, unsigned, rounds };
  return outcome.verdict === "failed" ? judgement : withConfirmation(judgement, await confirmDeals(rounds));
}
function withConfirmation(judgement, confirmation) {
  let { findings, unconfirmed } = confirmation, sound = judgement.verdict === "verified" && unconfirmed > 0 ? "unconfirmed" : judgement.verdict;
  return { ...judgement, findings, confirmation, verdict: findings.length ? "failed" : sound };
}

// client/checking.js
var without2 = (verdict, ...reasons) => ({ verdict, protects: [], reasons: [...new Set(reasons)] });
async function checkRound(evidence, keys, seen) {
  let { kept } = seen, { records } = evidence, [{ version: first, event: started }, { version: last }] = [records[0], records.at(-1)], refusals = (kept.refusals ?? []).filter((each) => within(partsOf(each)?.claim.version, first, last)), judgement = await judge(evidence, keys, [...kept.receipts, ...refusals]), faults = [
    ...judgement.findings.map(({ message }) => message),
    ...judgement.setAside.map(
      ({ reason }) => `The evidence does not bear out a receipt that this device got: ${reason}.`
    ),
    ...kept.faults ?? []
  ];
  faults.length || faults.push(...await differences(records, seen)), !faults.length && showsFalseLoss(records, seen) && faults.push(FALSE_LOSS);
  let ignored = judgement.unsigned.size ? [] : await ignoredCut(records, seen).catch(() => []);
  if (faults.length) return without2("failed", ...faults, ...ignored);
  if (judgement.verdict === "unfinished") return without2("unchecked", "The evidence stops before the round's end.");
  let doubts = [...ignored, ...doubtsIn(kept)];
  return judgement.caveats.some(({ code }) => code === "seed_withheld") && doubts.push("The seed was not published, so nobody can check what the cards would have been."), recordOf(records, "round_voided")?.event.payouts.length ? without2("unconfirmed", "The records are true, and every stake came back.", "The round was called off with bets down, and the operator could have known the cards.", ...doubts) : doubts.length ? without2("unconfirmed", "The records are true.", ...doubts) : recordOf(records, "cards_dealt") ? started.beacon_round ? byBeacon(started, judgement, kept) : byCut(records, seen) : without2("verified", "No cards were dealt, and no chips moved.");
}
var doubtsIn = ({ lateness, hasUnsignedRefusal }) => [
  ...lateness ? [lateness] : [],
  ...hasUnsignedRefusal ? ["A move of yours was refused without a signature, so that cannot be checked."] : []
];
function withoutEvidence(error, kept) {
  let isDenied = error instanceof Problem && error.code === "forbidden";
  return kept.faults ? without2("failed", ...kept.faults) : isDenied && kept.promised.length ? without2("failed", "Your move has a receipt, but the server now says that you took no part.") : isDenied && doubtsIn(kept).length ? without2("unconfirmed", ...doubtsIn(kept)) : error instanceof NoVerdict ? without2("unchecked", `There is no verdict: ${error.message}.`) : error instanceof Problem || error instanceof Unusable ? without2("unchecked", `The evidence could not be read: ${error.message}`) : without2("unchecked", "Checking needs HTTPS and a recent browser.");
}
function showsFalseLoss(records, { keeping }) {
  let [{ seed_ref }, ending] = [records[0].event, recordOf(records, "cards_dealt", "round_voided")];
  return !seed_ref || !ending ? !1 : keeping.noteSeedKey(seedKeyOf(seed_ref), ending.event.seed === null, ending.occurred_at);
}
var hasOwnCut = (records, { player: player2, cut }) => !!cut && agrees({ player: player2, entropy: cut?.entropy, position: cut?.position }, recordOf(records, "pack_cut")?.event);
async function ignoredCut(records, seen) {
  let { cut, table: table2, round: round2 } = seen, ending = recordOf(records, "cards_dealt", "round_voided")?.event;
  if (!cut || !ending || ending.seed && hasOwnCut(records, seen)) return [];
  let ignored = "The round ended without the cut that this device sent, and the operator may have seen that cut.";
  if (!ending.seed) return [ignored];
  let entropy2 = records.filter(({ event }) => event.type === "bet_placed").map(({ event }) => event.entropy), pack = await shuffled(records[0].event.rules.pack, ending.seed, table2, round2, [...entropy2, cut.entropy]);
  return [ignored, `With your cut, ${whatWouldHaveBeen([...pack.slice(cut.position), ...pack])}`];
}
async function differences(signed2, { table: table2, round: round2, kept, cut, records, tables }) {
  let [first] = signed2;
  if (first.table_id !== table2 || first.event.round !== round2) return ["The evidence is of another round."];
  let found = [];
  kept.promised.every((promised) => signed2.some(({ event }) => agrees(promised, event))) || found.push("A move of yours was confirmed, but the signed records lack it."), (kept.bankersReceiptFor ?? 1 / 0) < recordOf(signed2, "betting_closed")?.version && found.push("The receipt for the closing of the bets does not cover them all."), cut && cut.closedWith !== recordOf(signed2, "betting_closed")?.hash && found.push(
    "The bets that this device cut on are not the signed ones, so they may have been changed to suit its cut."
  );
  let isOfRound = ({ version, event }) => signed2[version - first.version] || event?.round === round2;
  return records.filter(isOfRound).some((shown) => canonical(shown) !== canonical(signed2[shown.version - first.version])) && found.push("What this device was shown differs from the signed records."), (await Promise.all(
    tables.filter(isOfRound).map(async (shown) => {
      let due = await tableAfter(signed2.slice(0, shown.version - first.version + 1));
      return !due || !agrees(positionOf(due), shown);
    })
  )).includes(!0) && found.push("The table that this device was shown differs from the signed records."), found;
}
function byCut(records, seen) {
  let { player: cutter, entropy: entropy2 } = recordOf(records, "pack_cut")?.event ?? {}, sound = "The cards and payouts follow from the signed records.";
  if (!entropy2)
    return without2(
      "verified",
      sound,
      "Nobody cut with randomness of their own, so the operator could have steered the cards."
    );
  if (hasOwnCut(records, seen) && seen.cut?.isFirst)
    return { verdict: "verified", protects: [cutter], reasons: [sound, "This device's own randomness went into the cut, so nobody could steer the cards against you."] };
  if (cutter === seen.player)
    return without2(
      "verified",
      sound,
      "This device cannot tell that the cut was the only one sent for you, so the operator may have chosen among cuts."
    );
  let whom = `That protects only ${cutter}, who cut. With the operator's help, a cutter could steer the cards.`;
  return { verdict: "verified", protects: [cutter], reasons: [sound, whom] };
}
function byBeacon({ beacon_round }, { caveats, confirmation }, { beaconAtReceipt }) {
  let sound = "The cards and payouts follow from the signed records.";
  return caveats.some(({ code }) => code === "private_beacon") ? without2(
    "unconfirmed",
    sound,
    "But this table's beacon is private, so whoever runs it may have known the cards."
  ) : confirmation?.unconfirmed ? without2("unchecked", "None of the public beacon's relays could be reached.") : beaconAtReceipt ? beaconAtReceipt >= beacon_round ? without2("unconfirmed", sound, TOO_LATE) : { verdict: "verified", protects: "everyone", reasons: [sound, "The public beacon gave the cards after the bets were fixed, so nobody could steer them. That protects everyone."] } : without2(
    "unconfirmed",
    sound,
    "But this device did not see that the bets were fixed before the cards were public."
  );
}
var TOO_LATE = "The receipt came after the cards were public, so the operator could have looked at them first.";

// client/refused.js
function faultInRefusal(refusal, code, { command, body, key, ifMatch, table: table2 }) {
  let { table_id, version, refused } = partsOf(refusal)?.claim ?? {};
  if (!refused) return "A move of yours was refused, and what came as the signed refusal is not one.";
  let request = Object.fromEntries(Object.entries(body).filter(([, value]) => (value ?? null) !== null)), signed2 = [table_id, refused.command, refused.request, refused.idempotency_key, refused.if_match, refused.code], sent = [table2.id, command, request, key, ifMatch && [ifMatch], code];
  return agrees(sent, signed2) && agrees(refused.request, request) ? version < table2.version ? "A move of yours was refused on an older table than this device had seen." : null : "A move of yours was refused, and the signed refusal is of another request or for another reason.";
}
async function faultByRecords(claim, shown) {
  let byVersion = new Map(shown.map((record) => [record.version, record])), records = [];
  for (let record = byVersion.get(claim.version); record; record = byVersion.get(record.version - 1))
    if (records.unshift(record), !!["table_created", "round_started"].includes(record.event.type))
      return checkKept(claim, records[records.length - 1], await tableAfter(records))?.message ?? null;
  return null;
}

// client/witness.js
var REMEMBERED = 400, KEPT_REFUSALS = 20, PROMISED_EVENTS = { place_bet: "bet_placed", cut: "pack_cut" }, Witness = class {
  /** @type {{ records: Json[], tables: Json[] }} all that the server has shown, by any route */
  #shown = { records: [], tables: [] };
  /**
   * @param {{ http: Http, keeping: Keeping, player: string, table: string, keys?: Json }} setting
   * @param {(words: string) => void} warn
   */
  constructor(setting, warn) {
    this.setting = setting, this.warn = warn;
  }
  /** @type {(records: Json[], table?: Json) => void} */
  see(records, table2) {
    this.#shown.records = [...this.#shown.records, ...records].slice(-REMEMBERED), table2 && (this.#shown.tables = [...this.#shown.tables, table2].slice(-REMEMBERED));
  }
  /** @param {number} round */
  keptOf(round2, table2 = this.setting.table) {
    return this.setting.keeping.round(this.setting.player, table2, round2);
  }
  /**
   * Whether this device did anything in the round that its end must bear out.
   * @param {number} round
   */
  hasPartIn(round2) {
    let { keeping, player: player2, table: table2 } = this.setting, kept = this.keptOf(round2);
    return !!(kept.promised.length || kept.faults || doubtsIn(kept).length || keeping.cut(player2, table2, round2));
  }
  /** @param {Json} table */
  async requireSecretCards({ rules, beacon_round }) {
    if (isQuicknet(rules.beacon) && (await latestRound(beacon_round) ?? 0) >= beacon_round)
      throw new Problem("The cards of this round are public already, so no bet was sent.", 409, "cards_are_public");
  }
  /**
   * @param {string} command
   * @param {Json} body as it was sent
   * @param {Json} answer
   * @param {Json} before the table
   */
  async keepAnswer(command, body, { receipt, events }, before) {
    let round2 = command === "start_round" ? events[0].event.round : body.round;
    round2 && (this.#change(round2, (kept) => {
      kept.receipts.push(receipt), command in PROMISED_EVENTS && kept.promised.push({ type: PROMISED_EVENTS[command], ...body });
    }), command === "place_bet" && await this.#noteBeacon(before));
  }
  /**
   * For a move that has failed for good. Like a receipt, the refusal of a bet must come before the cards are public.
   * @param {Sent} sent
   * @param {Problem} problem
   * @returns {Promise<number | null>} the round that it has failed, if it is false
   */
  async keepRefusal(sent, { status, code, refusal }) {
    let { command, body, table: table2 } = sent, round2 = body.round || table2.round || 1, [fault] = await Promise.all([
      refusal && (faultInRefusal(refusal, code, sent) ?? this.#faultInSigned(refusal)),
      command === "place_bet" && this.#noteLateRefusal(table2)
    ]);
    return !refusal && (command === "cut" || ![409, 412].includes(status)) ? null : (this.#change(round2, (kept) => {
      let refusals = kept.refusals ?? [];
      refusal ? (fault || refusals.length < KEPT_REFUSALS) && (kept.refusals = [...refusals, refusal]) : kept.hasUnsignedRefusal = !0, fault && (kept.faults = [.../* @__PURE__ */ new Set([...kept.faults ?? [], fault])]);
    }), fault && this.warn(fault), fault ? round2 : null);
  }
  /**
   * A bet that is still unanswered when the cards come out could yet be taken or dropped, as suits the operator.
   * @param {Json} table
   */
  noteMissingReceipt({ round: round2 }) {
    let lateness = "No receipt for your bet had come when the cards were due, so the operator could have looked at them first.";
    this.#change(round2, (kept) => kept.lateness = lateness), this.warn(lateness);
  }
  /**
   * For the banker. With this receipt, no bet can be added once the cards are known.
   * @param {Json} table whose betting has just closed
   */
  async keepClosedBetting(table2) {
    if (!(!isQuicknet(table2.rules.beacon) || this.keptOf(table2.round).beaconAtReceipt))
      try {
        let { receipts } = await this.setting.http.get(`v1/tables/${table2.id}/rounds/${table2.round}/evidence`);
        this.#change(table2.round, (kept) => {
          kept.receipts.push(receipts.at(-1)), kept.bankersReceiptFor = partsOf(receipts.at(-1))?.claim.version ?? 0;
        }), await this.#noteBeacon(table2);
      } catch {
        let lateness = "No receipt for the closing of the bets came, so bets could have been added after the cards were public.";
        this.#change(table2.round, (kept) => kept.lateness = lateness), this.warn(lateness);
      }
  }
  /**
   * @param {string} table
   * @param {number} round
   * @returns {Promise<Check>}
   */
  async check(table2, round2) {
    let { http, keeping, player: player2 } = this.setting, { receipts, refusals = [] } = this.keptOf(round2, table2), files = { table: table2, round: round2, receipts, refusals, evidence: "", keys: "" };
    try {
      files.keys = JSON.stringify(await this.#keySet()), files.evidence = await (await http.request(`v1/tables/${table2}/rounds/${round2}/evidence`)).text();
      let shown = table2 === this.setting.table ? this.#shown : { records: [], tables: [] }, [kept, cut] = [this.keptOf(round2, table2), keeping.cut(player2, table2, round2)], seen = { player: player2, table: table2, round: round2, kept, cut, keeping, ...shown }, outcome = await checkRound(readEvidence(utf8(files.evidence)), readKeys(utf8(files.keys)), seen);
      return outcome.verdict === "failed" && this.#change(round2, (each) => each.faults = outcome.reasons, table2), { ...files, ...outcome };
    } catch (error) {
      return { ...files, ...withoutEvidence(error, this.keptOf(round2, table2)) };
    }
  }
  /**
   * Whatever cannot be checked now, for want of a key or a record, is left to the check of the round.
   * @param {string} refusal
   */
  async #faultInSigned(refusal) {
    let { http, table: table2 } = this.setting;
    try {
      let { signed: signed2, fault } = await openReceipt(refusal, readKeys(utf8(JSON.stringify(await this.#keySet()))));
      if (!signed2) return fault ? `The refusal of a move of yours ${fault}.` : null;
      let after = Math.max(0, ...this.#shown.records.map(({ version }) => version)), missed = after < signed2.version && await http.get(`v1/tables/${table2}/events`, { after, limit: 1e3 });
      return await faultByRecords(signed2, [...this.#shown.records, ...missed ? missed.items : []]);
    } catch {
      return null;
    }
  }
  /** @param {Json} table */
  async #noteLateRefusal({ rules, round: round2, beacon_round }) {
    if (!isQuicknet(rules.beacon) || !beacon_round || this.keptOf(round2).promised.length || (await latestRound(beacon_round, !0) ?? 0) < beacon_round) return;
    let lateness = "Your bet was refused after the cards were public, so the operator could have looked at them first.";
    this.#change(round2, (kept) => kept.lateness = lateness), this.warn(lateness);
  }
  async #keySet() {
    let { http, keeping, keys } = this.setting;
    if (keys) return keys;
    let served = readKeys(utf8(JSON.stringify(await http.get(".well-known/jwks.json"))));
    return { keys: [...keeping.keysWith(served)].map(([kid, x]) => ({ kty: "OKP", crv: "Ed25519", kid, x })) };
  }
  /** @param {Json} table */
  async #noteBeacon({ rules, round: round2, beacon_round }) {
    if (!isQuicknet(rules.beacon)) return;
    let latest = await latestRound(beacon_round, !0);
    this.#change(round2, (kept) => kept.beaconAtReceipt = latest), latest && latest >= beacon_round && this.warn(TOO_LATE);
  }
  /** @type {(round: number, change: (kept: Kept) => unknown, table?: string) => void} */
  #change(round2, change, table2 = this.setting.table) {
    this.setting.keeping.changeRound(this.setting.player, table2, round2, change);
  }
};

// client/client.js
var KEPT_RECORDS = 200, RETRY_MS2 = 1e3, CHECK_TRIES = 6, IN_A_ROUND = ["place_bet", "pass_round", "close_betting", "cut"], FOR_ONE_VERSION = ["open_bank", "start_round", "surrender_bank"], FOR_THE_BACKEND = ["buy_chips"];
async function connect(options) {
  let client2 = new Client(options);
  return await client2.start(), client2;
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
  /** @type {number | undefined} the round that was being cut when this connected */
  #cameInDuringCut;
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
    let { renewToken: renewToken2 } = options;
    this.#http = new Http(options.address, options.token, renewToken2 && (() => this.#awaitToken(renewToken2))), this.#path = `v1/tables/${encodeURIComponent(options.table)}`;
  }
  async start() {
    let { table: table2, storage, keys, onWarning } = this.#options;
    if (this.player = (await this.#http.get("v1/key")).player, !this.player) throw new Problem("That is an API key. A device needs a player's token.", 403, "forbidden");
    let keeping = new Keeping(this.#http.address, storage), setting = { http: this.#http, keeping, player: this.player, table: table2.toLowerCase(), keys };
    this.#witness = new Witness(setting, (words) => onWarning?.(words)), await new Promise((resolve) => {
      follow(this.#http, this.#path, this.#closing.signal, {
        hear: (records, shown) => resolve(this.#hear(records, shown, "live")),
        lose: (problem) => this.#lose(problem) || !!resolve(void 0)
      });
    });
  }
  get moves() {
    return this.status === "ended" || this.status === "expired" ? [] : this.table.actions.filter(
      ({ player: player2, command }) => player2 === this.player && !FOR_THE_BACKEND.includes(command)
    );
  }
  now() {
    return this.#http.now() + this.#tableAhead;
  }
  /** @type {Types.Client["send"]} */
  async send(command, fields = {}) {
    if (this.pending) throw new Problem("Another move is still on its way.", 409, "move_pending");
    this.pending = command, this.#changed();
    try {
      let chosen = command === "cut" ? await this.#fixCut(fields.position) : fields, { table: table2 } = this;
      command === "place_bet" && await this.#witness.requireSecretCards(table2);
      let body = { ...this.#bodyOf(command, table2), ...chosen }, ifMatch = FOR_ONE_VERSION.includes(command) ? table2.version : null, sending = this.#sendUntilAnswered({ command, body, key: fresh(), ifMatch, table: table2 }).then(async (answer) => {
        let kept = this.#witness.keepAnswer(command, body, answer, table2);
        return this.pending = null, this.#hear(answer.events, answer.table, this.status), await kept, answer;
      });
      return this.#keepUpWith(sending), /** @type {Types.Answer} */
      await sending;
    } catch (error) {
      throw this.pending = null, this.#changed(), error;
    }
  }
  /** @type {Types.Client["check"]} */
  async check(round2, table2 = this.#witness.setting.table) {
    await this.#keptUp();
    let check = await this.#witness.check(table2, round2);
    return table2 === this.#witness.setting.table && this.checks.set(round2, check), this.#changed(), check;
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
    let { status } = this;
    if (status === "ended" || !this.table) return renewToken2();
    this.status = "expired", this.#changed();
    let token2 = await renewToken2();
    return this.status === "expired" && (this.status = status), this.#changed(), token2;
  }
  /** @type {(command: string, table: Types.Table) => Json} */
  #bodyOf(command, { round: round2 }) {
    return {
      player: this.player,
      ...IN_A_ROUND.includes(command) && { round: round2 },
      ...command === "place_bet" && { entropy: fresh() }
    };
  }
  /**
   * A cut is made once, and only after the betting has closed. An operator that saw one sooner could fit the bets to it,
   * and one that saw two could choose between them.
   * @param {number} [chosen] the player's own position
   */
  async #fixCut(chosen) {
    let { keeping, table: id } = this.#witness.setting, closing = () => this.records.find(({ event }) => event.type === "betting_closed" && event.round === this.table.round);
    !keeping.cut(this.player, id, this.table.round) && !closing() && await this.#catchUp();
    let { round: round2, phase, cutter, rules } = this.table, cut = keeping.cut(this.player, id, round2);
    if (!cut) {
      let [draw2] = crypto.getRandomValues(new Uint32Array(1)), [position, closedWith] = [chosen ?? 1 + draw2 % (rules.pack - 1), closing()?.hash];
      if (phase !== "cutting" || !closedWith) throw new Problem("The pack cannot be cut now.", 409, "wrong_phase");
      if (cutter !== this.player) throw new Problem(`It is for ${cutter} to cut.`, 409, "not_cutter");
      if (!within(position, 1, rules.pack - 1))
        throw new Problem(`Cut at a position from 1 to ${rules.pack - 1}.`, 409, "bad_cut");
      let isFirst = round2 !== this.#cameInDuringCut || this.#witness.keptOf(round2).promised.length > 0;
      cut = await keeping.fixCut(this.player, id, round2, { entropy: fresh(), position, closedWith, isFirst });
    }
    return { round: round2, entropy: cut.entropy, position: cut.position };
  }
  /** The stream may be a moment behind, and a round may have more records than were read at the start. */
  async #catchUp() {
    let table2 = await this.#http.get(this.#path), after = Math.max(0, table2.version - KEPT_RECORDS), { items } = await this.#http.get(`${this.#path}/events`, { after, limit: table2.version - after });
    this.#hear(items, table2, this.status);
  }
  /** @type {(sent: Sent) => Promise<Json>} */
  async #sendUntilAnswered(sent) {
    let { command, body, key, ifMatch, table: table2 } = sent, headers = { "Idempotency-Key": key, ...ifMatch && { "If-Match": `"${ifMatch}"` } }, attempt = this.#http.command(`${this.#path}/${command.replaceAll("_", "-")}`, body, headers), untilCards = command === "place_bet" && table2.deals_at && Date.parse(table2.deals_at) - this.now(), alarm = untilCards ? setTimeout(() => this.#witness.noteMissingReceipt(table2), untilCards) : void 0;
    try {
      for (; ; )
        try {
          return await attempt();
        } catch (error) {
          if (!(error instanceof Problem && error.isPassing) || this.#closing.signal.aborted || error.code === "too_many_requests" && error.retryAfter * 1e3 > RETRY_MS2) throw error;
          await pause(RETRY_MS2);
        }
    } catch (error) {
      throw error instanceof Problem && this.#checkRefusal(sent, error), error;
    } finally {
      clearTimeout(alarm);
    }
  }
  /**
   * The player hears of the refusal meanwhile. A false one fails its round at once.
   * @type {(sent: Sent, problem: Problem) => void}
   */
  #checkRefusal(sent, problem) {
    let keeping = this.#witness.keepRefusal(sent, problem);
    this.#keepUpWith(keeping), keeping.then((failedRound) => failedRound ? this.check(failedRound) : null);
  }
  /**
   * An answer and the stream can pass each other, so either may bring what the other has brought.
   * @type {(records: Json[], table: Json | undefined, status: Types.Status) => void}
   */
  #hear(records, table2, status) {
    let known = new Set(this.records.map(({ version }) => version)), news = (
      /** @type {Types.TableRecord[]} */
      records.filter(({ version }) => !known.has(version))
    ), isUnchanged = !news.length && !table2 && status === this.status;
    if (this.status !== "ended" && (this.status = status), this.#witness.see(records, table2), isUnchanged) return;
    this.records = [...this.records, ...news].toSorted((one, other) => one.version - other.version).slice(-KEPT_RECORDS);
    let isFirst = !this.table;
    isFirst && table2?.phase === "cutting" && (this.#cameInDuringCut = table2.round), table2 && (isFirst || table2.version >= this.table.version) && (this.table = /** @type {Types.Table} */
    table2);
    for (let record of news) this.#follow(record, isFirst);
    this.#changed(isFirst ? [] : news);
  }
  /** @type {(record: Types.TableRecord, isFromBefore: boolean) => void} */
  #follow({ event, occurred_at }, isFromBefore) {
    let { table: table2, player: player2 } = this, ahead = Date.parse(occurred_at) - this.#http.now();
    ahead > 1e3 && (this.#tableAhead = Math.max(this.#tableAhead, ahead)), event.type === "player_left" && event.player === player2 && this.#end(), event.type === "betting_closed" && table2.banker === player2 && event.round === table2.round && table2.beacon_round && this.#keepUpWith(this.#witness.keepClosedBetting(table2));
    let isRecent = !isFromBefore || event.round >= table2.round - 1;
    ["round_settled", "round_voided"].includes(event.type) && isRecent && this.#checkIfOwn(event);
  }
  /** @param {Json} ending */
  async #checkIfOwn({ round: round2, payouts }) {
    if (await this.#keptUp(), !(![this.records.find(({ event }) => event.type === "round_started" && event.round === round2)?.event.banker, ...payouts.map((each) => each.player)].includes(this.player) && !this.#witness.hasPartIn(round2))) {
      for (let tries = 1; (await this.check(round2)).verdict === "unchecked" && tries < CHECK_TRIES; tries++)
        if (await pause(RETRY_MS2 * 2 ** tries), this.#closing.signal.aborted) return;
    }
  }
  /** @param {Problem} problem */
  #lose(problem) {
    return problem.code === "history_changed" && ([this.records, this.table] = [[], { ...this.table, version: 0 }], this.#options.onWarning?.("The server has lost some of this table's history. Your receipts show what it was.")), problem.code === "forbidden" || problem.code === "table_not_found" ? this.#end() : this.status !== "ended" && (this.status = problem.code === "unauthorized" ? "expired" : "reconnecting"), this.table && this.#changed(), this.status === "reconnecting" || this.status === "expired" && !!this.#options.renewToken;
  }
  /** A player may be let go by the very command that ends their round, and then see no more of the table. */
  #end() {
    if (this.status === "ended") return;
    this.status = "ended";
    let { round: round2 } = this.table ?? {}, hasSeenEnd = this.records.some(({ event }) => event.payouts && event.round === round2);
    round2 && !hasSeenEnd && (this.#witness.keptOf(round2).receipts.length || this.#witness.hasPartIn(round2)) && this.#checkIfOwn({ round: round2, payouts: [{ player: this.player }] });
  }
  /** @param {Promise<unknown>} work */
  #keepUpWith(work) {
    this.#keepingUp = Promise.allSettled([this.#keepingUp, work]);
  }
  /** Some of that work leads to more, as a move does to the check of its refusal. */
  async #keptUp() {
    for (let awaited2; awaited2 !== this.#keepingUp; )
      awaited2 = this.#keepingUp, await awaited2;
  }
  /** @param {Types.TableRecord[]} [news] */
  #changed(news = []) {
    this.#options.onChange?.(this, news);
  }
};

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
  let { event } = record, name = (player2) => player2 === me ? "You" : who(player2), isMe = event.player === me;
  switch (event.type) {
    case "player_joined":
      return [name(event.player), event.chips ? ` sat down with ${chips(event.chips)}.` : " sat down."];
    case "chips_bought":
      return [name(event.player), ` added ${chips(event.chips)}.`];
    case "chips_cashed_out":
      return [name(event.player), ` cashed out ${chips(event.chips)}.`];
    case "player_left": {
      let how = event.reason === "removed" ? `${isMe ? "were" : "was"} removed from the table` : "left";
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
        ...event.payouts.flatMap(({ player: player2, stake, returned }) => [
          " ",
          name(player2),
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
      return event.reason !== "timed_out" ? [name(event.player), " sat out."] : isMe ? ["You ran out of time, so you are sitting out. Press Sit in to play again."] : [name(event.player), " ran out of time, and is sitting out."];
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
  return phase === "betting" ? actions.flatMap(({ command, player: player2 }) => command === "place_bet" ? player2 : []) : phase === "cutting" ? [cutter] : ["awaiting_deposit", "between_rounds"].includes(phase) ? [banker] : [];
}
function promptOf({ table: table2, player: player2, moves, pending, status }) {
  let may = (command) => moves.some((move) => move.command === command), seat = table2.seats.find((each) => each.player === player2);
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
  let waitingFor = awaited(table2);
  if (waitingFor.includes(player2))
    return [table2.bank ? "Waiting for someone to play with." : "You need more chips to open the bank."];
  if (!waitingFor.length)
    return [table2.phase === "betting" ? "Waiting for a bet." : "Waiting for a player who can be the banker."];
  let task = { betting: "bet", cutting: "cut", awaiting_deposit: "open the bank" }[table2.phase] ?? "start a round";
  return ["Waiting for ", waitingFor.length > 1 ? `${waitingFor.length} punters` : who(waitingFor[0]), ` to ${task}.`];
}
function rulesOfGame({ beacon, betting_seconds, idle_seconds }) {
  let hasHouseRules = idle_seconds !== void 0;
  return [
    beacon ? `Punters have ${betting_seconds} seconds to bet. The cards come a few seconds later, from a random beacon that was chosen before anyone bet.` : "Once the bets are in, one punter cuts the pack. Their device adds randomness of its own, which protects them from a rigged deal.",
    hasHouseRules && "You may pass in any round. If you let your time run out, you sit out until you press Sit in.",
    "Your device checks each round that you play against the operator's signed records. Tap a round's mark to see whom that protects."
  ];
}

// play/controls.js
var WINNINGS_PER_CHIP = 2, HURRY_SECONDS = 5, amount2 = (
  /** @type {HTMLInputElement} */
  byId("amount")
), buttons = [.../** @type {NodeListOf<HTMLButtonElement>} */
document.querySelectorAll("[data-move]")], NUMBERS = { place_bet: ["amount", amount2], cash_out: [
  "chips",
  /** @type {HTMLInputElement} */
  byId("chips")
] }, offer = ({ moves, pending, status }, command) => pending || status !== "live" ? void 0 : moves.find((move) => move.command === command), numberIn = ({ value }) => /^\d+$/.test(value.trim()) ? Number(value) : NaN;
function setUpControls(client2, complain) {
  let { rules } = client2.table;
  amount2.value = String(Math.max(rules.min_bet, Math.min(rules.max_bet ?? 1 / 0, Math.floor(rules.deposit / 10)))), amount2.addEventListener("input", () => drawHint(client2)), amount2.addEventListener("keydown", (event) => event.repeat && event.key === "Enter" && event.preventDefault()), byId("dock").addEventListener("submit", (event) => event.preventDefault());
  for (let [id, bound] of [
    ["least", "min"],
    ["most", "max"]
  ])
    byId(id).addEventListener("click", () => {
      amount2.value = String(offer(client2, "place_bet")?.[bound] ?? amount2.value), drawHint(client2);
    });
  for (let button2 of buttons) {
    let command = button2.dataset.move ?? "";
    RULEBOOKS.get(rules.game)?.guards[command] || (button2.closest(".choice") ?? button2).remove();
    let meaning = () => offer(client2, command) && client2.table.round, pressedIn;
    button2.addEventListener("pointerdown", () => pressedIn = meaning()), button2.addEventListener("keydown", (event) => event.repeat && event.key === "Enter" && event.preventDefault()), button2.addEventListener("click", ({ detail, pointerType }) => {
      detail > 0 && pointerType && pressedIn !== meaning() || send(client2, command, button2, complain);
    });
  }
  byId("dock").hidden = !1, setInterval(() => drawCountdown(client2), 200);
}
async function send(client2, command, button2, complain) {
  let [move, dialog] = [offer(client2, command), button2.closest("dialog")];
  if (!move) return;
  let tell = dialog ? (words) => fill(byId("seat-problem"), words) : complain, [name, input] = NUMBERS[command] ?? [];
  if (input && !(numberIn(input) >= move.min && numberIn(input) <= move.max)) {
    tell(`Type a whole number from ${move.min} to ${move.max}.`), input.focus();
    return;
  }
  tell("");
  try {
    await client2.send(command, input ? { [name]: numberIn(input) } : {}), dialog?.close();
  } catch (error) {
    let { code, message } = (
      /** @type {Json} */
      error
    );
    tell(
      code === "version_mismatch" ? "The table changed just then, so nothing was done. Look, and try again." : message
    );
  }
}
function drawControls(client2) {
  for (let button2 of buttons) {
    let command = button2.dataset.move ?? "";
    button2.ariaDisabled = String(!offer(client2, command)), button2.classList.toggle("pending", client2.pending === command);
  }
  for (let id of ["least", "most"]) byId(id).ariaDisabled = String(!offer(client2, "place_bet"));
  let prompt = document.createElement("p");
  fill(prompt, promptOf(client2)), prompt.textContent !== byId("prompt").textContent && fill(byId("prompt"), [...prompt.childNodes]), drawHint(client2), drawCountdown(client2);
}
function drawHint(client2) {
  let { min, max } = client2.moves.find(({ command }) => command === "place_bet") ?? {}, stake = numberIn(amount2), isAllowed = min && max ? stake >= min && stake <= max : stake > 0;
  amount2.ariaInvalid = String(!!max && !isAllowed);
  let lines = [
    min && max && `Bet ${chips(min)} to ${chips(max)}`,
    isAllowed && `Would win ${chips(WINNINGS_PER_CHIP * stake)}`
  ];
  byId("hint").textContent = lines.filter(Boolean).join(`
`);
}
function drawCountdown(client2) {
  let until = client2.status === "live" && (client2.table.deadline ?? client2.table.deals_at), seconds = until ? Math.max(0, Math.ceil((Date.parse(until) - client2.now()) / 1e3)) : NaN, countdown = byId("countdown");
  countdown.textContent = until ? seconds < 200 ? `${seconds} s` : `${Math.floor(seconds / 60)} min` : "", countdown.classList.toggle("hurry", seconds <= HURRY_SECONDS && !!client2.table.deadline);
}

// play/proof.js
function labelOf({ verdict, protects }, { player: player2 }) {
  return verdict === "failed" ? ["\u2717 This round failed the checks"] : verdict !== "verified" ? [verdict === "unconfirmed" ? "Cards not confirmed" : "Not checked yet"] : protects === "everyone" ? ["\u2713 Verified: protects everyone"] : protects.length ? protects[0] === player2 ? ["\u2713 Verified: protects you"] : ["\u2713 Verified: protects only ", who(protects[0])] : ["\u2713 Verified: records only"];
}
var drawMark = (check, client2) => button(labelOf(check, client2), () => showProof(check, client2), `mark.${check.verdict}`);
function showProof(check, client2) {
  let { table: table2, round: round2, verdict, reasons, evidence, keys, receipts, refusals } = check, name = `${table2.slice(0, 8)}-round-${round2}`, again = async () => showProof(await client2.check(round2, table2), client2);
  fill(byId("proof-title"), `Round ${round2}`), fill(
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
      refusals.map(
        (refusal, n) => button(`Save refusal ${n + 1}`, () => save(refusal, `refusal-${n + 1}-${name}.txt`))
      ),
      verdict === "unchecked" && button("Check again", again)
    )
  );
  let dialog = (
    /** @type {HTMLDialogElement} */
    byId("proof")
  );
  dialog.open || dialog.showModal();
}

// play/felt.js
var LINES = 40, drawn = /* @__PURE__ */ new Map();
function update(id, shows, draw2) {
  drawn.get(id) !== JSON.stringify(shows) && (drawn.set(id, JSON.stringify(shows)), fill(byId(id), draw2()));
}
function drawTable(client2) {
  let { table: table2, records } = client2, ending = records.findLast(({ event }) => event.payouts), dealt = records.findLast(
    ({ event }) => event.type === "cards_dealt" && event.round === ending?.event.round
  )?.event, isOpen = ["betting", "cutting", "dealing"].includes(table2.phase), cards = !isOpen && dealt?.round === table2.round ? [dealt.banker_card, ...dealt.punter_cards] : Array(4).fill(isOpen ? "back" : "");
  update("seats", [table2.version, client2.status], () => table2.seats.map((seat) => drawSeat(seat, client2))), update("bankers-card", [table2.round, cards], () => drawCard(cards[0], cards[0])), update("punters-cards", [table2.round, cards], () => cards.slice(1).map((card) => drawCard(card, cards[0]))), update("bank", table2.version, () => [
    "Bank ",
    element("b", chips(table2.bank)),
    ` ${table2.rules.unit}`,
    table2.last_round && element("span.tag", "Last round")
  ]);
  let check = client2.checks.get(ending?.event.round);
  update(
    "result",
    [ending?.version, check?.verdict, isOpen],
    () => ending && drawResult(client2, ending, dealt, isOpen)
  ), update(
    "log",
    records.map(({ version }) => version),
    () => records.map((record) => sentenceOf(record, client2)).filter((words) => words.length).slice(-LINES).toReversed().map((words) => element("li", words))
  );
}
function drawSeat({ player: player2, chips: held, status }, { table: table2, player: me }) {
  let bet = table2.bets.find((each) => each.player === player2), isAwaited = awaited(table2).includes(player2), marks = [
    player2 === table2.banker && element("span.tag", "Banker"),
    bet && element("span.stake", `Bet ${chips(bet.amount)}`),
    status && status !== "playing" && element("span.away", status === "leaving" ? "Leaving" : "Sitting out"),
    isAwaited && element("span.unseen", "to move")
  ];
  return element(
    `li.${player2 === me ? "me" : ""}.${isAwaited ? "awaited" : ""}`,
    element("span.name", player2 === me ? "You" : who(player2)),
    element("span.chips", chips(held)),
    element("span.marks", marks)
  );
}
function drawCard(card, bankers) {
  if (!SUITS2[card[1]]) return element(`div.card.${card === "back" ? card : "place"}`);
  let wins = beats(card, bankers), node = element(
    `div.card.face.${card[1]}.${wins ? "beats" : ""}`,
    element("b", cardText(card).slice(0, -1)),
    element("i", SUITS2[card[1]][0])
  );
  return Object.assign(node, { role: "img", ariaLabel: cardName(card) + (wins ? ", which beats the banker's" : "") });
}
function drawResult(client2, ending, dealt, isOld) {
  let { round: round2, winner, payouts } = ending.event, banker = client2.records.find(({ event }) => event.type === "round_started" && event.round === round2)?.event.banker, gains = payouts.flatMap(
    ({ player: player2, stake, returned }) => banker === client2.player ? stake - returned : player2 === client2.player ? returned - stake : []
  ), gain = gains.reduce((total, each) => total + each, 0), own = gains.length > 0 && ` ${banker === client2.player ? "Your bank" : "You"} ${signed(gain)}`, headline = winner ? [`Round ${round2}: ${winner === "punters" ? "the punters" : "the bank"} won.`, own] : sentenceOf(ending, client2), check = client2.checks.get(round2);
  return [
    element("p", element("b", headline)),
    dealt && !isOld && element("p", whyWon(dealt)),
    check && drawMark(check, client2)
  ];
}

// play/history.js
async function showHistory(client2) {
  let [statement, list, older] = ["statement", "rounds", "older"].map(byId), complain = (error) => fill(statement, Object.assign(element("p.notice", error.message), { role: "alert" }));
  async function addPage(cursor) {
    fill(older, []);
    let page = await client2.history(cursor);
    cursor || fill(list, !page.items.length && element("li", "You have not banked or bet in a round yet.")), list.append(...page.items.map((round2) => drawRound(round2, client2))), fill(older, page.has_more && button("Show older", () => addPage(page.cursor).catch(complain)));
  }
  fill(statement, element("p", "Loading\u2026")), await Promise.all([client2.statement(), addPage()]).then(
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
function drawRound({ table_id, round: round2, started_at, status, banker, bank_before, bank_after, bets, ...dealt }, client2) {
  let bet = bets.find((each) => each.player === client2.player), gain = banker === client2.player ? bank_after - bank_before : bet.returned - bet.stake, role = banker === client2.player ? "You were the banker" : `You bet ${chips(bet.stake)}`, cards = dealt.banker_card && `${cardText(dealt.banker_card)} against ${dealt.punter_cards.map(cardText).join(" ")}`, known = table_id === client2.table?.id && client2.checks.get(round2), checkNow = async () => {
    let made = drawMark(await client2.check(round2, table_id), client2);
    mark.replaceWith(made), made.focus();
  }, mark = known ? drawMark(known, client2) : button(`Check round ${round2}`, checkNow, "mark");
  return element(
    "li",
    element(
      "p",
      element("b", `Round ${round2}`, status === "settled" && `: ${signed(gain)}`),
      element("time", timeText(started_at, "dated"))
    ),
    element("p", `${role}. ${cards ?? (status === "open" ? "Still open" : "Voided")}.`),
    status !== "open" && mark
  );
}

// play/pass.js
var SAVED = `polish-bank pass for ${location.pathname}`, onToken = () => {
};
function takePass() {
  let fragment = new URLSearchParams(location.hash.slice(1)), table2 = fragment.get("table") ?? "", given = fragment.get("token");
  return fragment.delete("token"), history.replaceState(null, "", `${location.pathname}#${fragment}`), { table: table2, token: given ? remember(table2, given) : recall(table2) };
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
  return parent !== window && parent.postMessage({ type: "polish-bank:token-needed", table: table2 }, "*"), new Promise((resolve) => onToken = resolve);
}
function listenForTokens(table2, isWaiting) {
  addEventListener("message", ({ source, data }) => {
    source === parent && data?.type === "polish-bank:token" && onToken(remember(table2, String(data.token)));
  }), addEventListener("hashchange", () => {
    let pass = takePass();
    pass.table === table2 && isWaiting() ? onToken(pass.token) : location.reload();
  });
}

// play/main.js
var STATUSES = { live: "Live", reconnecting: "Reconnecting\u2026", expired: "Signed out", ended: "Not seated" }, EXPIRED = "Your pass to this table has expired. Open the table again from your card room.", RETRY_MS3 = 2e3, { table, token } = takePass(), client, needsToken = !1, notices = { connection: "", move: "", warning: "" }, failures = /* @__PURE__ */ new Set();
function notify(kind, words) {
  notices[kind] = words;
  let all = Object.values(notices).filter(Boolean).join(" ");
  all !== byId("notice").textContent && (byId("notice").textContent = all);
}
function showStatus(status) {
  byId("status").className !== status && fill(byId("status"), STATUSES[status]), byId("status").className = status, document.body.classList.toggle("stale", status !== "live");
}
async function renewToken() {
  needsToken = !0;
  let timer = setTimeout(() => notify("connection", EXPIRED), parent === window ? 0 : RETRY_MS3);
  showStatus("expired");
  let renewed = await awaitToken(table);
  return needsToken = !1, clearTimeout(timer), notify("connection", ""), renewed;
}
function draw(changed, news) {
  if (client) {
    showStatus(changed.status);
    for (let check of changed.checks.values())
      check.verdict !== "failed" || failures.has(check.round) || (failures.add(check.round), byId("failures").append(
        element("p", `This device's checks failed in round ${check.round}. `, drawMark(check, changed))
      ));
    if (!changed.table) return notify("connection", "You are not at this table. Your history is still here.");
    news.some(({ event }) => event.type === "round_started") && notify("move", ""), drawTable(changed), drawControls(changed), news.length && fill(
      byId("announcer"),
      news.map((record) => [...sentenceOf(record, changed), " "])
    );
  }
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
    let { isPassing, message } = (
      /** @type {Json} */
      error
    );
    notify("connection", message), showStatus(isPassing ? "reconnecting" : "expired"), isPassing && setTimeout(start, RETRY_MS3);
    return;
  }
  notify("connection", ""), client.table && (fill(
    byId("game-rules"),
    rulesOfGame(client.table.rules).map((words) => words && element("p", words))
  ), fill(byId("options"), drawPairs(optionsOf(client.table.rules))), byId("felt").hidden = byId("story").hidden = !1, setUpControls(client, (words) => notify("move", words))), draw(client, []);
}
for (
  let opener of
  /** @type {NodeListOf<HTMLElement>} */
  document.querySelectorAll("[data-opens]")
)
  opener.addEventListener("click", () => {
    let name = opener.dataset.opens ?? "";
    name !== "rules" && !(name === "history" ? client : client?.table) || (byId(name).showModal(), name === "history" && client && showHistory(client));
  });
listenForTokens(table, () => needsToken);
table && token ? start() : (showStatus("expired"), notify("connection", "This page needs the link from your card room, which has your table and your pass."));
