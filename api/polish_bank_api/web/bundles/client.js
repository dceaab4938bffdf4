// Made by `make bundles`, from the modules in the folder above this one.

// common/values.js
var isObject = (value) => typeof value === "object" && value !== null && !Array.isArray(value);
var isString = (value) => typeof value === "string";
var within = (number, least, most) => Number.isInteger(number) && least <= number && number <= most;
var isText = (text, most = 128) => isString(text) && within(Array.from(text).length, 1, most) && !/[\p{Cc}\p{Cs}]/u.test(text);

// common/waiting.js
var pause = (milliseconds) => new Promise((resolve) => setTimeout(resolve, milliseconds));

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

// client/time.js
var SAMPLES = 20;
var ServerTime = class {
  /** @type {{ answer: number[], record: number[] }} how far each was ahead of the monotonic clock, in milliseconds */
  #leads = { answer: [], record: [] };
  /** @type {(source: "answer" | "record", time: string | null) => void} */
  note(source, time) {
    const lead = Date.parse(time ?? "") - performance.now();
    if (!Number.isNaN(lead)) this.#leads[source] = [...this.#leads[source], lead].slice(-SAMPLES);
  }
  now() {
    const { answer, record } = this.#leads;
    return answer.length ? performance.now() + Math.max(...answer, ...record) : Date.now();
  }
};

// client/http.js
var PATIENCE_MS = 1e4;
var UNREACHABLE = "The server cannot be reached.";
var Problem = class extends Error {
  /** @type {string | null} the operator's signature on it, if it is a refusal */
  refusal = null;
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
function queryOf(params) {
  const given = Object.entries(params).filter(([, value]) => value !== void 0 && value !== null && value !== "");
  return new URLSearchParams(given.map(([name, value]) => [name, String(value)])).toString();
}
var Http = class {
  time = new ServerTime();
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
   * @param {Record<string, string>} [ownHeaders] which may name the key
   * @returns {() => Promise<Json>}
   */
  command(path, body, ownHeaders = {}) {
    const headers = { "Content-Type": "application/json", "Idempotency-Key": fresh(), ...ownHeaders };
    return async () => jsonOf(await this.request(path, { method: "POST", body: JSON.stringify(body), headers }));
  }
  /**
   * @param {string} path
   * @param {RequestInit & { headers?: Record<string, string> }} options
   */
  async #requestOnce(path, options) {
    const response = await fetch(this.address + path, {
      signal: AbortSignal.timeout(PATIENCE_MS),
      ...options,
      headers: { Authorization: `Bearer ${this.credential}`, ...options.headers }
    }).catch(() => Promise.reject(new Problem(UNREACHABLE)));
    this.time.note("answer", response.headers.get("Date"));
    if (response.ok) return response;
    const isOurs = response.headers.get("Content-Type")?.startsWith("application/problem+json");
    const problem = isOurs ? await jsonOf(response) : {};
    const detail = problem.detail ?? `The server answered ${response.status}.`;
    const failure = new Problem(detail, response.status, problem.code, Number(response.headers.get("Retry-After")));
    throw Object.assign(failure, { refusal: typeof problem.refusal === "string" ? problem.refusal : null });
  }
};
var jsonOf = (response) => response.json().catch(() => Promise.reject(new Problem("The answer was cut off.")));

// client/stream.js
var STREAMS = 3;
var RETRY_MS = 1e3;
var LONGEST_RETRY_MS = 6e4;
var SILENT_MS = 1e4;
async function keepStreaming(http, path, signal, reader) {
  for (let wait = RETRY_MS; !signal.aborted; await pause(wait)) {
    const stream = async () => {
      wait = Math.min(2 * wait, LONGEST_RETRY_MS);
      try {
        for await (const messages of read(
          http,
          `${path}/events/stream?${queryOf({ cursor: reader.cursor() })}`,
          signal
        )) {
          wait = RETRY_MS;
          const records = messages.filter(({ event }) => !event);
          const table = messages.findLast(({ event }) => event === "table");
          reader.hear(
            records.map(({ data }) => JSON.parse(data)),
            table && JSON.parse(table.data),
            records.at(-1)?.id
          );
        }
      } finally {
        reader.end();
      }
    };
    await inFreePlace(http.address, stream).catch(() => {
    });
  }
}
async function* read(http, address, signal) {
  if (signal.aborted) return;
  const ending = new AbortController();
  const [end, whileOpen] = [() => ending.abort(), { signal: ending.signal }];
  signal.addEventListener("abort", end, whileOpen);
  globalThis.document?.addEventListener("visibilitychange", end, whileOpen);
  let watchdog = setTimeout(end, SILENT_MS);
  try {
    const { body } = await http.request(address, whileOpen);
    const [chunks, decoder] = [
      /** @type {ReadableStream} */
      body.getReader(),
      new TextDecoder()
    ];
    for (let unread = "", chunk = await chunks.read(); !chunk.done; chunk = await chunks.read()) {
      clearTimeout(watchdog);
      watchdog = setTimeout(end, SILENT_MS);
      const texts = (unread + decoder.decode(chunk.value, { stream: true })).split("\n\n");
      unread = (texts.pop() ?? "").replace(/^(:.*\n)+/, "");
      yield texts.map(fieldsOf).filter(({ data }) => data);
    }
  } finally {
    clearTimeout(watchdog);
    end();
  }
}
var fieldsOf = (message) => Object.fromEntries([...message.matchAll(/^(\w+): (.*)$/gm)].map(([, name, value]) => [name, value]));
async function inFreePlace(address, stream) {
  if (!globalThis.document) return stream();
  for (let place = 0, hasRun = false; place < STREAMS && !hasRun && !document.hidden; place++) {
    const name = `polish-bank stream ${place} from ${new URL(address).host}`;
    hasRun = await navigator.locks.request(
      name,
      { ifAvailable: true },
      (lock) => lock ? stream().then(() => true) : false
    );
  }
  return void 0;
}

// client/follow.js
var POLL_MS = 700;
var RETRY_MS2 = 1e3;
var QUIET_MS = 2500;
var LOST_MS = 3500;
var RECENT_RECORDS = 80;
async function follow(http, path, signal, { hear, lose }) {
  let reached = { cursor: "", record: 0, table: 0 };
  let [heardAt, streamedAt] = [performance.now(), -Infinity];
  let wake;
  let streaming;
  function take(records, table, cursor) {
    const version = records.at(-1)?.version ?? 0;
    if (version > reached.record) [reached.cursor, reached.record] = [cursor, version];
    reached.table = Math.max(reached.table, table?.version ?? 0);
    heardAt = performance.now();
    if (!signal.aborted) hear(records, table);
  }
  async function ask2(address, params) {
    const patience = Math.max(LOST_MS - QUIET_MS, heardAt + LOST_MS - performance.now());
    const alarm = setTimeout(() => signal.aborted || lose(new Problem(UNREACHABLE)), patience);
    const answer = await http.get(address, params).finally(() => clearTimeout(alarm));
    heardAt = performance.now();
    return answer;
  }
  async function poll() {
    const { cursor } = reached;
    const after = cursor ? void 0 : Math.max(0, (await ask2(path)).version - RECENT_RECORDS);
    const page = await ask2(`${path}/events`, { cursor, after, limit: 1e3 });
    const version = page.items.at(-1)?.version ?? reached.record;
    take(page.items, version > reached.table ? await ask2(path, { version }) : void 0, page.cursor);
    return page.has_more;
  }
  function startStreaming() {
    const own = new AbortController();
    void keepStreaming(http, path, own.signal, {
      cursor: () => reached.cursor,
      hear(records, table, cursor) {
        streamedAt = performance.now();
        take(records, table, cursor);
      },
      end() {
        if (streamedAt > -Infinity) wake?.();
        streamedAt = -Infinity;
      }
    });
    return own;
  }
  function rest(milliseconds) {
    return new Promise((resolve) => {
      const timer = setTimeout(resolve, milliseconds);
      wake = () => resolve(clearTimeout(timer));
    });
  }
  signal.addEventListener("abort", () => streaming?.abort());
  while (!signal.aborted) {
    const trustedFor = streamedAt + QUIET_MS - performance.now();
    try {
      if (trustedFor > 0) await rest(trustedFor);
      else if (!await poll() && !signal.aborted) {
        streaming ??= startStreaming();
        await rest(POLL_MS);
      }
    } catch (error) {
      const problem = error instanceof Problem ? error : new Problem(String(error));
      streaming?.abort();
      [streaming, streamedAt] = [void 0, -Infinity];
      if (signal.aborted || !lose(problem)) return;
      if (problem.code === "history_changed") reached = { cursor: "", record: 0, table: 0 };
      await pause(RETRY_MS2 * (0.5 + Math.random()));
    }
  }
}

// client/keeping.js
var KEPT_ROUNDS = 300;
var SETTLING_MS = 100;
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
  round(player2, table, round2) {
    return this.#read(`rounds of ${player2}`)[`${table} ${round2}`] ?? { receipts: [], promised: [] };
  }
  /** @type {(player: string, table: string, round: number, change: (kept: Kept) => unknown) => void} */
  changeRound(player2, table, round2, change) {
    const kept = this.round(player2, table, round2);
    change(kept);
    this.#add(`rounds of ${player2}`, `${table} ${round2}`, kept);
  }
  /** @type {(player: string, table: string, round: number) => FixedCut | undefined} */
  cut(player2, table, round2) {
    return this.#read(`cuts of ${player2}`)[`${table} ${round2}`];
  }
  /**
   * The round's cut: the one that any tab has stored, or else this one. Tabs take turns at that, and cuts are stored
   * apart from all else, so that no tab can write over another's.
   *
   * A cut that finds no room takes that of the round's receipts. Left alone, those would tell the next tab that this
   * device had bet and had not cut.
   * @param {[string, string, number]} round the player, the table and the round's number
   * @param {Omit<FixedCut, "isFirst">} cut
   * @param {boolean} wasWatching whether this tab was open before the betting closed
   * @returns {Promise<FixedCut>}
   */
  fixCut([player2, table, round2], cut, wasWatching) {
    const [cuts, rounds, entry] = [`cuts of ${player2}`, `rounds of ${player2}`, `${table} ${round2}`];
    const fix = () => {
      const stored = this.cut(player2, table, round2);
      if (stored) return stored;
      const hasBet2 = this.round(player2, table, round2).promised.length > 0;
      const store = () => this.#add(cuts, entry, { ...cut, isFirst: hasBet2 || wasWatching });
      const lasts = store() || this.#keepOnlyInMemory(rounds, entry) && store();
      if (!lasts) this.#add(cuts, entry, { ...cut, isFirst: hasBet2 });
      return (
        /** @type {FixedCut} */
        this.cut(player2, table, round2)
      );
    };
    if (!globalThis.document || !navigator.locks) return Promise.resolve(fix());
    return new Promise((resolve) => {
      const inTurn = async () => {
        resolve(fix());
        await pause(SETTLING_MS);
      };
      navigator.locks.request(`${this.prefix}cuts`, inTurn).catch(() => resolve(fix()));
    });
  }
  /**
   * Notes a round's end, and says whether it is one of a pair: a seed key said to be lost, and a later seed of it.
   * @type {(key: string, isLost: boolean, at: string) => boolean}
   */
  noteSeedKey(key, isLost, at) {
    const uses = { ...this.#read("seed keys")[`key ${key}`] };
    if (isLost && !(uses.lost < at)) uses.lost = at;
    if (!isLost && !(uses.published > at)) uses.published = at;
    this.#add("seed keys", `key ${key}`, uses);
    return isLost ? at < uses.published : uses.lost < at;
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
  /** @type {(name: string, entry: string, value: Json) => boolean} */
  #add(name, entry, value) {
    const all = Object.entries({ ...this.#read(name), [entry]: value });
    return this.#write(name, Object.fromEntries(all.slice(-KEPT_ROUNDS)));
  }
  /** @type {(name: string, entry: string) => boolean} */
  #keepOnlyInMemory(name, entry) {
    const all = this.#read(name);
    delete this.#memory[name];
    const hasRoom = this.#write(name, { ...this.#read(name), [entry]: void 0 });
    this.#memory[name] = all;
    return hasRoom;
  }
  /** @type {(name: string) => Json} */
  #read(name) {
    try {
      return this.#memory[name] ?? JSON.parse(this.#storage().getItem(this.prefix + name) ?? "{}");
    } catch {
      return {};
    }
  }
  /**
   * It says whether the value will outlast this tab.
   * @type {(name: string, value: Json) => boolean}
   */
  #write(name, value) {
    try {
      this.#storage().setItem(this.prefix + name, JSON.stringify(value));
      delete this.#memory[name];
    } catch {
      this.#memory[name] = value;
    }
    return !(name in this.#memory);
  }
  /** It throws where there is none. */
  #storage() {
    return this.storage ?? window.localStorage;
  }
};

// client/pauses.js
var FIRST_WAIT_MS = 4e3;
var LONGEST_WAIT_MS = 16e3;
var PauseWatch = class {
  /** @type {Pause | null} */
  current = null;
  /** @type {ReturnType<typeof setTimeout> | undefined} */
  #timer;
  /**
   * @param {Http} http
   * @param {AbortSignal} signal
   * @param {() => void} onChange
   */
  constructor(http, signal, onChange) {
    this.http = http;
    this.signal = signal;
    this.onChange = onChange;
    signal.addEventListener("abort", () => clearTimeout(this.#timer));
  }
  /**
   * Call it after each record. In a round, a pause changes nothing until a deadline passes.
   * @param {number} [turnLeft] in milliseconds, if a round is open and has a clock
   */
  startOver(turnLeft = 0) {
    this.#askAfter(this.current ? 0 : FIRST_WAIT_MS + Math.max(0, turnLeft));
  }
  /** @param {number} [waited] since it last asked. It asks less and less often while there is no pause. */
  async ask(waited = 0) {
    const answer = await this.http.get("v1/pause").catch(() => null);
    const told = answer ? answer.paused ? { since: answer.since, message: answer.message } : null : this.current;
    const hasChanged = JSON.stringify(told) !== JSON.stringify(this.current);
    this.current = told;
    this.#askAfter(told ? FIRST_WAIT_MS : Math.min(waited + FIRST_WAIT_MS, LONGEST_WAIT_MS));
    if (hasChanged) this.onChange();
  }
  /** @param {number} milliseconds */
  #askAfter(milliseconds) {
    clearTimeout(this.#timer);
    if (!this.signal.aborted) this.#timer = setTimeout(() => this.ask(milliseconds), milliseconds);
  }
};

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
var fieldsOf2 = (name) => Object.keys(FIELDS.get(name) ?? {});
var isWellFormed = (command) => Object.entries(FIELDS.get(command.name) ?? {}).every(([field, isAllowed]) => isAllowed(command[field]));
function requested(name, body) {
  const fields = fieldsOf2(name);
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
  demand(isSeated || name === "join" || !fieldsOf2(name).includes("player"), "not_seated", "The player is not seated.");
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
var RELAYS_DELAY_MS = 1e3;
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
  const first = await ask(HOSTS[0], round2, PATIENCE_MS2);
  if (first && (expected ?? first.signature) === first.signature) return first.signature;
  const others = await Promise.all(HOSTS.slice(1).map((host) => ask(host, round2, PATIENCE_MS2)));
  const signatures = [first, ...others].flatMap((each) => each?.signature ?? []);
  return signatures.find((each) => each === expected) ?? signatures[0] ?? null;
}
async function latestRound(awaited, orDue = false) {
  const began = performance.now();
  let quickest = LATEST_PATIENCE_MS;
  const rounds = await Promise.all(
    HOSTS.map(async (host) => {
      const published = await ask(host, "latest", LATEST_PATIENCE_MS, true);
      if (published) quickest = Math.min(quickest, performance.now() - began);
      return published?.round ?? 0;
    })
  );
  const latest = Math.max(...rounds);
  if (latest !== awaited - 1) return latest || null;
  if (orDue) await pause(began + RELAYS_DELAY_MS - performance.now());
  const answers = await Promise.all(HOSTS.map((host) => ask(host, awaited, Math.ceil(2 * quickest) + 250, true)));
  return answers.some(Boolean) ? awaited : latest;
}

// client/abilities.js
var ANY_KEY = fromHex("d75a980182b10ab7d54bfed3c964073a0ee172f3daa62325af021a68f707511a");
async function whatBrowserLacks() {
  if (!crypto.subtle) return "webcrypto";
  try {
    await crypto.subtle.importKey("raw", ANY_KEY, "Ed25519", false, ["verify"]);
    return null;
  } catch {
    return "ed25519";
  }
}

// common/words.js
var SUITS2 = { c: ["\u2663", "clubs"], d: ["\u2666", "diamonds"], h: ["\u2665", "hearts"], s: ["\u2660", "spades"] };
var suitOf = (card) => SUITS2[card[1]] ?? ["?", "no suit"];
var cardText = (card) => (card[0] === "T" ? "10" : card[0]) + suitOf(card)[0];
function whatWouldHaveBeen(pack) {
  const { bankers, punters, winner } = topOf(pack);
  return `the cards would have been ${cardText(bankers)} against ${punters.map(cardText).join(" ")}: a win for the ${winner}.`;
}

// verify/findings.js
var finding = (code, version, message, recorded = null, expected = null) => ({
  code,
  version,
  message,
  recorded,
  expected
});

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
  const { signed, fault, unknownKey } = await openReceipt(receipt, keys);
  if (unknownKey !== void 0) return void unknownKeys.set(version, unknownKey);
  if (fault) return finding("receipt", version, `The command's receipt ${fault}.`);
  if (signed.refused || !matches({ table_id, version, hash }, signed)) return finding("receipt", version, "The command's receipt is for another record.");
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

// client/checking.js
var UNJUDGED = "A move of yours was refused on a record that this device was not shown, so that cannot be checked.";
var without2 = (verdict, ...reasons) => ({ verdict, protects: [], reasons: [...new Set(reasons)] });
async function checkRound(evidence, keys, seen) {
  const { kept } = seen;
  const { records } = evidence;
  const [{ version: first, event: started }, { version: last }] = [records[0], records.at(-1)];
  const refusals = (kept.refusals ?? []).filter((each) => within(partsOf(each)?.claim.version, first, last));
  const judgement = await judge(evidence, keys, [...kept.receipts, ...refusals]);
  const faults = [
    ...judgement.findings.map(({ message }) => message),
    ...judgement.setAside.map(
      ({ reason }) => `The evidence does not bear out a receipt that this device got: ${reason}.`
    ),
    ...kept.faults ?? []
  ];
  if (!faults.length) faults.push(...await differences(records, seen));
  if (!faults.length && showsFalseLoss(records, seen)) faults.push(FALSE_LOSS);
  const ignored = judgement.unsigned.size ? [] : await ignoredCut(records, seen).catch(() => []);
  if (faults.length) return without2("failed", ...faults, ...ignored);
  if (judgement.verdict === "unfinished") return without2("unchecked", "The evidence stops before the round's end.");
  const doubts = [...ignored, ...doubtsIn(kept, refusals)];
  if (judgement.caveats.some(({ code }) => code === "seed_withheld"))
    doubts.push("The seed was not published, so nobody can check what the cards would have been.");
  if (recordOf(records, "round_voided")?.event.payouts.length) {
    const doubt = "The round was called off with bets down, and the operator could have known the cards.";
    return without2("unconfirmed", "The records are true, and every stake came back.", doubt, ...doubts);
  }
  if (doubts.length) return without2("unconfirmed", "The records are true.", ...doubts);
  if (!recordOf(records, "cards_dealt")) return without2("verified", "No cards were dealt, and no chips moved.");
  return started.beacon_round ? byBeacon(started, judgement, kept) : byCut(records, seen);
}
var doubtsIn = ({ lateness, hasUnsignedRefusal, unjudged = [] }, judged = []) => [
  ...unjudged.every((each) => judged.includes(each)) ? [] : [UNJUDGED],
  ...lateness ? [lateness] : [],
  ...hasUnsignedRefusal ? ["A move of yours was refused without a signature, so that cannot be checked."] : []
];
function withoutEvidence(error, kept) {
  const isDenied = error instanceof Problem && error.code === "forbidden";
  if (kept.faults) return without2("failed", ...kept.faults);
  if (isDenied && kept.promised.length)
    return without2("failed", "Your move has a receipt, but the server now says that you took no part.");
  if (isDenied && doubtsIn(kept).length) return without2("unconfirmed", ...doubtsIn(kept));
  if (error instanceof NoVerdict) return without2("unchecked", `There is no verdict: ${error.message}.`);
  if (error instanceof Problem || error instanceof Unusable)
    return without2("unchecked", `The evidence could not be read: ${error.message}`);
  return without2("unchecked", `The check could not be finished: ${error}`);
}
function withoutSignatures({ verdict, reasons }) {
  const lack = "This browser is too old to check the operator's signatures. A newer one can, with the saved files.";
  const rest = "It has checked the rest: the records follow the rules, and agree with what this device sent and saw.";
  return verdict === "verified" ? without2("unchecked", lack, rest) : without2(verdict, ...reasons, lack);
}
function withoutWebCrypto({ faults }) {
  const lack = "This page was not opened over HTTPS, so the browser cannot check the round. Use the saved files instead.";
  return faults ? without2("failed", ...faults) : without2("unchecked", lack);
}
function showsFalseLoss(records, { keeping }) {
  const [{ seed_ref }, ending] = [records[0].event, recordOf(records, "cards_dealt", "round_voided")];
  if (!seed_ref || !ending) return false;
  return keeping.noteSeedKey(seedKeyOf(seed_ref), ending.event.seed === null, ending.occurred_at);
}
var hasOwnCut = (records, { player: player2, cut }) => Boolean(cut) && agrees({ player: player2, entropy: cut?.entropy, position: cut?.position }, recordOf(records, "pack_cut")?.event);
async function ignoredCut(records, seen) {
  const { cut, table, round: round2 } = seen;
  const ending = recordOf(records, "cards_dealt", "round_voided")?.event;
  if (!cut || !ending || ending.seed && hasOwnCut(records, seen)) return [];
  const ignored = "The round ended without the cut that this device sent, and the operator may have seen that cut.";
  if (!ending.seed) return [ignored];
  const entropy2 = records.filter(({ event }) => event.type === "bet_placed").map(({ event }) => event.entropy);
  const pack = await shuffled(records[0].event.rules.pack, ending.seed, table, round2, [...entropy2, cut.entropy]);
  return [ignored, `With your cut, ${whatWouldHaveBeen([...pack.slice(cut.position), ...pack])}`];
}
async function differences(signed, { table, round: round2, kept, cut, records, tables }) {
  const [first] = signed;
  if (first.table_id !== table || first.event.round !== round2) return ["The evidence is of another round."];
  const found = [];
  if (!kept.promised.every((promised) => signed.some(({ event }) => agrees(promised, event))))
    found.push("A move of yours was confirmed, but the signed records lack it.");
  if ((kept.bankersReceiptFor ?? Infinity) < recordOf(signed, "betting_closed")?.version)
    found.push("The receipt for the closing of the bets does not cover them all.");
  if (cut && cut.closedWith !== recordOf(signed, "betting_closed")?.hash)
    found.push(
      "The bets that this device cut on are not the signed ones, so they may have been changed to suit its cut."
    );
  const isOfRound = ({ version, event }) => signed[version - first.version] || event?.round === round2;
  if (records.filter(isOfRound).some((shown) => canonical(shown) !== canonical(signed[shown.version - first.version])))
    found.push("What this device was shown differs from the signed records.");
  const isFalse = await Promise.all(
    tables.filter(isOfRound).map(async (shown) => {
      const due = await tableAfter(signed.slice(0, shown.version - first.version + 1));
      return !due || !agrees(positionOf(due), shown);
    })
  );
  if (isFalse.includes(true)) found.push("The table that this device was shown differs from the signed records.");
  return found;
}
function byCut(records, seen) {
  const { player: cutter, entropy: entropy2 } = recordOf(records, "pack_cut")?.event ?? {};
  const sound = "The cards and payouts follow from the signed records.";
  if (!entropy2)
    return without2(
      "verified",
      sound,
      "Nobody cut with randomness of their own, so the operator could have steered the cards."
    );
  if (hasOwnCut(records, seen) && seen.cut?.isFirst) {
    const own = "This device's own randomness went into the cut, so nobody could steer the cards against you.";
    return { verdict: "verified", protects: [cutter], reasons: [sound, own] };
  }
  if (cutter === seen.player)
    return without2(
      "verified",
      sound,
      "This device cannot tell that the cut was the only one sent for you, so the operator may have chosen among cuts."
    );
  const whom = "A cut protects only the player who makes it. With the operator's help, a cutter could steer the cards.";
  return { verdict: "verified", protects: [cutter], reasons: [sound, whom] };
}
function byBeacon({ beacon_round }, { caveats, confirmation }, { beaconAtReceipt }) {
  const sound = "The cards and payouts follow from the signed records.";
  if (caveats.some(({ code }) => code === "private_beacon"))
    return without2(
      "unconfirmed",
      sound,
      "But this table's beacon is private, so whoever runs it may have known the cards."
    );
  if (confirmation?.unconfirmed) return without2("unchecked", "None of the public beacon's relays could be reached.");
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

// client/refused.js
function faultInRefusal(refusal, code, { command, body, key, ifMatch, table }) {
  const { table_id, version, refused } = partsOf(refusal)?.claim ?? {};
  if (!refused) return "A move of yours was refused, and what came as the signed refusal is not one.";
  const request = Object.fromEntries(Object.entries(body).filter(([, value]) => (value ?? null) !== null));
  const signed = [table_id, refused.command, refused.request, refused.idempotency_key, refused.if_match, refused.code];
  const sent = [table.id, command, request, key, ifMatch && [ifMatch], code];
  if (!(agrees(sent, signed) && agrees(refused.request, request)))
    return "A move of yours was refused, and the signed refusal is of another request or for another reason.";
  return version < table.version ? "A move of yours was refused on an older table than this device had seen." : null;
}
async function faultByRecords(claim, shown) {
  const byVersion = new Map(shown.map((record) => [record.version, record]));
  const records = [];
  for (let record = byVersion.get(claim.version); record; record = byVersion.get(record.version - 1)) {
    records.unshift(record);
    if (!["table_created", "round_started"].includes(record.event.type)) continue;
    const table = await tableAfter(records);
    return checkKept(claim, records[records.length - 1], table)?.message ?? (table ? null : void 0);
  }
  return void 0;
}

// client/witness.js
var REMEMBERED = 400;
var KEPT_REFUSALS = 20;
var NEVER_SIGNED = ["invalid_request", "unauthorized", "forbidden"];
var PROMISED_EVENTS = { place_bet: "bet_placed", cut: "pack_cut" };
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
  see(records, table) {
    this.#shown.records = [...this.#shown.records, ...records].slice(-REMEMBERED);
    if (table) this.#shown.tables = [...this.#shown.tables, table].slice(-REMEMBERED);
  }
  /** @param {number} round */
  keptOf(round2, table = this.setting.table) {
    return this.setting.keeping.round(this.setting.player, table, round2);
  }
  /**
   * Whether this device did anything in the round that its end must bear out.
   * @param {number} round
   */
  hasPartIn(round2) {
    const { keeping, player: player2, table } = this.setting;
    const kept = this.keptOf(round2);
    return Boolean(kept.promised.length || kept.faults || doubtsIn(kept).length || keeping.cut(player2, table, round2));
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
    const round2 = command === "start_round" ? events[0].event.round : body.round;
    if (!round2) return;
    this.#change(round2, (kept) => {
      kept.receipts.push(receipt);
      if (command in PROMISED_EVENTS) kept.promised.push({ type: PROMISED_EVENTS[command], ...body });
    });
    if (command === "place_bet") await this.#noteBeacon(before);
  }
  /**
   * For a move that has failed for good. Like a receipt, the refusal of a bet must come before the cards are public.
   * @param {Sent} sent
   * @param {Problem} problem
   * @returns {Promise<number | null>} the round that it has failed, if it is false
   */
  async keepRefusal(sent, { code, refusal, isPassing }) {
    const { command, body, table } = sent;
    const round2 = body.round || table.round || 1;
    const [fault] = await Promise.all([
      refusal && (faultInRefusal(refusal, code, sent) ?? this.#faultInSigned(refusal)),
      command === "place_bet" && this.#noteLateRefusal(table)
    ]);
    const isCut = command === "cut";
    if (!refusal && (isCut || isPassing || NEVER_SIGNED.includes(code ?? ""))) return null;
    this.#change(round2, (kept) => {
      const { refusals = [], unjudged = [], faults = [] } = kept;
      if (fault) kept.faults = [.../* @__PURE__ */ new Set([...faults, fault])];
      if (!refusal) kept.hasUnsignedRefusal = true;
      else if (fault !== null || refusals.length < KEPT_REFUSALS) kept.refusals = [...refusals, refusal];
      if (refusal && fault === void 0 && body.round && !isCut) kept.unjudged = [...unjudged, refusal];
    });
    if (fault) this.warn(fault);
    return fault ? round2 : null;
  }
  /**
   * A bet that is still unanswered when the cards come out could yet be taken or dropped, as suits the operator.
   * @param {Json} table
   */
  noteMissingReceipt({ round: round2 }) {
    this.#noteLateness(
      round2,
      "No receipt for your bet had come when the cards were due, so the operator could have looked at them first."
    );
  }
  /**
   * For the banker. With this receipt, no bet can be added once the cards are known.
   * @param {Json} table whose betting has just closed
   */
  async keepClosedBetting(table) {
    if (!isQuicknet(table.rules.beacon) || this.keptOf(table.round).beaconAtReceipt) return;
    try {
      const { receipts } = await this.setting.http.get(`v1/tables/${table.id}/rounds/${table.round}/evidence`);
      this.#change(table.round, (kept) => {
        kept.receipts.push(receipts.at(-1));
        kept.bankersReceiptFor = partsOf(receipts.at(-1))?.claim.version ?? 0;
      });
      await this.#noteBeacon(table);
    } catch {
      this.#noteLateness(
        table.round,
        "No receipt for the closing of the bets came, so bets could have been added after the cards were public."
      );
    }
  }
  /**
   * @param {string} table
   * @param {number} round
   * @returns {Promise<Check>}
   */
  async check(table, round2) {
    const { http, keeping, player: player2 } = this.setting;
    const [kept, cut] = [structuredClone(this.keptOf(round2, table)), keeping.cut(player2, table, round2)];
    const shown = table === this.setting.table ? this.#shown : { records: [], tables: [] };
    const seen = { player: player2, table, round: round2, kept, cut, keeping, ...shown };
    const [{ receipts, refusals = [] }, browserLacks] = [kept, await whatBrowserLacks()];
    const files = { table, round: round2, receipts, refusals, evidence: "", keys: "", browserLacks, isChosenDeal: false };
    try {
      files.keys = JSON.stringify(await this.#keySet());
      const response = await http.request(`v1/tables/${table}/rounds/${round2}/evidence`);
      [files.evidence, files.isChosenDeal] = [await response.text(), response.headers.has("Polish-Bank-Chosen-Deal")];
      if (browserLacks === "webcrypto") return { ...files, ...withoutWebCrypto(kept) };
      const keys = browserLacks ? ON_TRUST : readKeys(utf8(files.keys));
      const outcome = await checkRound(readEvidence(utf8(files.evidence)), keys, seen);
      if (outcome.verdict === "failed") this.#change(round2, (each) => each.faults = outcome.reasons, table);
      if (outcome.verdict === "unchecked") return { ...files, ...outcome, browserLacks: null };
      return { ...files, ...browserLacks ? withoutSignatures(outcome) : outcome };
    } catch (error) {
      return { ...files, ...withoutEvidence(error, kept), browserLacks: null };
    }
  }
  /**
   * @param {string} refusal
   * @returns {Promise<string | null | undefined>} null if it is true, and undefined for want of a key or a record
   */
  async #faultInSigned(refusal) {
    const { http, table } = this.setting;
    try {
      const keys = await whatBrowserLacks() ? ON_TRUST : readKeys(utf8(JSON.stringify(await this.#keySet())));
      const { signed, fault } = await openReceipt(refusal, keys);
      if (!signed) return fault ? `The refusal of a move of yours ${fault}.` : void 0;
      const after = Math.max(0, ...this.#shown.records.map(({ version }) => version));
      const missed = after < signed.version && await http.get(`v1/tables/${table}/events`, { after, limit: 1e3 });
      return await faultByRecords(signed, [...this.#shown.records, ...missed ? missed.items : []]);
    } catch {
      return void 0;
    }
  }
  /** @param {Json} table */
  async #noteLateRefusal({ rules, round: round2, beacon_round }) {
    if (!isQuicknet(rules.beacon) || !beacon_round || this.keptOf(round2).promised.length) return;
    if ((await latestRound(beacon_round, true) ?? 0) < beacon_round) return;
    this.#noteLateness(
      round2,
      "Your bet was refused after the cards were public, so the operator could have looked at them first."
    );
  }
  /** @type {(round: number, why: string) => void} */
  #noteLateness(round2, why) {
    this.#change(round2, (kept) => kept.lateness = why);
    this.warn(why);
  }
  async #keySet() {
    const { http, keeping, keys } = this.setting;
    if (keys) return keys;
    const served = readKeys(utf8(JSON.stringify(await http.get(".well-known/jwks.json"))));
    return { keys: [...keeping.keysWith(served)].map(([kid, x]) => ({ kty: "OKP", crv: "Ed25519", kid, x })) };
  }
  /** @param {Json} table */
  async #noteBeacon({ rules, round: round2, beacon_round }) {
    if (!isQuicknet(rules.beacon)) return;
    const latest = await latestRound(beacon_round, true);
    this.#change(round2, (kept) => kept.beaconAtReceipt = latest);
    if (latest && latest >= beacon_round) this.warn(TOO_LATE);
  }
  /** @type {(round: number, change: (kept: Kept) => unknown, table?: string) => void} */
  #change(round2, change, table = this.setting.table) {
    this.setting.keeping.changeRound(this.setting.player, table, round2, change);
  }
};

// client/client.js
var KEPT_RECORDS = 200;
var RETRY_MS3 = 1e3;
var CHECK_TRIES = 6;
var IN_A_ROUND = ["place_bet", "pass_round", "close_betting", "cut"];
var FOR_ONE_VERSION = ["open_bank", "start_round", "surrender_bank"];
var FOR_THE_BACKEND = ["buy_chips"];
var STOPPED_BY_A_PAUSE = ["open_bank", "start_round"];
async function connect(options) {
  const client = new Client(options);
  await client.start();
  return client;
}
var Client = class {
  player = "";
  /** @type {string | null} */
  roomUrl = null;
  /** @type {Types.Table} */
  table = (
    /** @type {any} */
    null
  );
  // only if the player has never sat here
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
  #following = new AbortController();
  // which ends with the stay, while its last round may still be checked
  #isAwaitingToken = false;
  /** @type {Promise<unknown>} what must be kept before a round is checked */
  #keepingUp = Promise.resolve();
  #options;
  #http;
  #path;
  #pauses;
  /** @type {Witness} */
  #witness = (
    /** @type {any} */
    null
  );
  /** @param {Types.Options} options */
  constructor(options) {
    this.#options = options;
    const { renewToken } = options;
    this.#http = new Http(options.address, options.token, renewToken && (() => this.#awaitToken(renewToken)));
    this.#path = `v1/tables/${encodeURIComponent(options.table)}`;
    this.#pauses = new PauseWatch(this.#http, this.#following.signal, () => this.#changed());
  }
  async start() {
    const { table, storage, keys, onWarning } = this.#options;
    const { player: player2, room_url = null } = await this.#http.get("v1/key");
    [this.player, this.roomUrl] = [player2, room_url];
    if (!this.player) throw new Problem("That is an API key. A device needs a player's token.", 403, "forbidden");
    const keeping = new Keeping(this.#http.address, storage);
    const setting = { http: this.#http, keeping, player: this.player, table: table.toLowerCase(), keys };
    this.#witness = new Witness(setting, (words) => onWarning?.(words));
    await new Promise((resolve) => {
      void follow(this.#http, this.#path, this.#following.signal, {
        hear: (records, shown) => resolve(this.#hear(records, shown, "live")),
        lose: (problem) => this.#lose(problem) || Boolean(resolve(void 0))
      });
    });
  }
  get pause() {
    return this.#pauses.current;
  }
  get moves() {
    if (this.status === "ended" || this.status === "expired") return [];
    const barred = [
      ...FOR_THE_BACKEND,
      ...this.pause ? STOPPED_BY_A_PAUSE : [],
      this.#isBankerRemoved() && "place_bet"
    ];
    return this.table.actions.filter(({ player: player2, command }) => player2 === this.player && !barred.includes(command));
  }
  now() {
    return this.#http.time.now();
  }
  /** @type {Types.Client["send"]} */
  async send(command, fields = {}) {
    if (this.pending) throw new Problem("Another move is still on its way.", 409, "move_pending");
    this.pending = command;
    this.#changed();
    try {
      const chosen = command === "cut" ? await this.#fixCut(fields.position) : fields;
      const { table } = this;
      if (command === "place_bet") await this.#witness.requireSecretCards(table);
      const body = { ...this.#bodyOf(command, table), ...chosen };
      const ifMatch = FOR_ONE_VERSION.includes(command) ? table.version : null;
      const sending = this.#sendUntilAnswered({ command, body, key: fresh(), ifMatch, table }).then(async (answer) => {
        const kept = this.#witness.keepAnswer(command, body, answer, table);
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
  async check(round2, table = this.#witness.setting.table) {
    await this.#keptUp();
    const check = await this.#witness.check(table, round2);
    if (table === this.#witness.setting.table) this.checks.set(round2, check);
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
    this.#following.abort();
  }
  /** In game 3 they stay until the round is dealt, and the server takes no more bets against them. */
  #isBankerRemoved() {
    const { banker, seats } = this.table;
    if (!seats.some(({ player: player2, status }) => player2 === banker && status === "leaving")) return false;
    const asked = this.records.findLast(({ event }) => event.type === "leave_requested" && event.player === banker);
    return asked?.event.reason === "removed";
  }
  /**
   * No move is on offer meanwhile: it would wait for the token, and by then the table may have moved on.
   * @param {() => Promise<string>} renewToken
   */
  async #awaitToken(renewToken) {
    const { status } = this;
    if (status === "ended" || !this.table) return renewToken();
    this.status = "expired";
    this.#changed();
    this.#isAwaitingToken = true;
    const token = await renewToken().finally(() => this.#isAwaitingToken = false);
    if (this.status === "expired") this.status = status;
    this.#changed();
    return token;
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
    const { keeping, table: id } = this.#witness.setting;
    const closing = () => this.records.find(({ event }) => event.type === "betting_closed" && event.round === this.table.round);
    if (!keeping.cut(this.player, id, this.table.round) && !closing()) await this.#catchUp();
    const { round: round2, phase, cutter, rules } = this.table;
    let cut = keeping.cut(this.player, id, round2);
    if (!cut) {
      const [draw] = crypto.getRandomValues(new Uint32Array(1));
      const [position, closedWith] = [chosen ?? 1 + draw % (rules.pack - 1), closing()?.hash];
      if (phase !== "cutting" || !closedWith) throw new Problem("The pack cannot be cut now.", 409, "wrong_phase");
      if (cutter !== this.player) throw new Problem(`It is for ${cutter} to cut.`, 409, "not_cutter");
      if (!within(position, 1, rules.pack - 1))
        throw new Problem(`Cut at a position from 1 to ${rules.pack - 1}.`, 409, "bad_cut");
      const made = { entropy: fresh(), position, closedWith };
      cut = await keeping.fixCut([this.player, id, round2], made, round2 !== this.#cameInDuringCut);
    }
    return { round: round2, entropy: cut.entropy, position: cut.position };
  }
  /** The stream may be a moment behind, and a round may have more records than were read at the start. */
  async #catchUp() {
    const table = await this.#http.get(this.#path);
    const after = Math.max(0, table.version - KEPT_RECORDS);
    const { items } = await this.#http.get(`${this.#path}/events`, { after, limit: table.version - after });
    this.#hear(items, table, this.status);
  }
  /** @type {(sent: Sent) => Promise<Json>} */
  async #sendUntilAnswered(sent) {
    const { command, body, key, ifMatch, table } = sent;
    const headers = { "Idempotency-Key": key, ...ifMatch && { "If-Match": `"${ifMatch}"` } };
    const attempt = this.#http.command(`${this.#path}/${command.replaceAll("_", "-")}`, body, headers);
    const untilCards = command === "place_bet" && table.deals_at && Date.parse(table.deals_at) - this.now();
    const alarm = untilCards ? setTimeout(() => this.#witness.noteMissingReceipt(table), untilCards) : void 0;
    try {
      for (; ; ) {
        try {
          return await attempt();
        } catch (error) {
          if (!(error instanceof Problem && error.isPassing) || this.#closing.signal.aborted) throw error;
          if (error.code === "paused") throw error;
          if (error.code === "too_many_requests" && error.retryAfter * 1e3 > RETRY_MS3) throw error;
          await pause(RETRY_MS3);
        }
      }
    } catch (error) {
      if (error instanceof Problem && error.code === "paused") await this.#pauses.ask();
      if (error instanceof Problem) this.#checkRefusal(sent, error);
      throw error;
    } finally {
      clearTimeout(alarm);
    }
  }
  /**
   * The player hears of the refusal meanwhile. A false one fails its round at once.
   * @type {(sent: Sent, problem: Problem) => void}
   */
  #checkRefusal(sent, problem) {
    const keeping = this.#witness.keepRefusal(sent, problem);
    this.#keepUpWith(keeping);
    void keeping.then((failedRound) => failedRound ? this.check(failedRound) : null);
  }
  /**
   * An answer and the stream can pass each other, so either may bring what the other has brought.
   * @type {(records: Json[], table: Json | undefined, status: Types.Status) => void}
   */
  #hear(records, table, status) {
    const known = new Set(this.records.map(({ version }) => version));
    const news = (
      /** @type {Types.TableRecord[]} */
      records.filter(({ version }) => !known.has(version))
    );
    const statusBefore = this.status;
    if (this.status !== "ended" && !this.#isAwaitingToken) this.status = status;
    const isUnchanged = !news.length && !table && statusBefore === this.status;
    this.#witness.see(records, table);
    if (isUnchanged) return;
    this.records = [...this.records, ...news].toSorted((one, other) => one.version - other.version).slice(-KEPT_RECORDS);
    const isFirst = !this.table;
    if (isFirst && table?.phase === "cutting") this.#cameInDuringCut = table.round;
    if (table && (isFirst || table.version >= this.table.version)) this.table = /** @type {Types.Table} */
    table;
    for (const record of news) this.#follow(record, isFirst);
    if (!this.table.seats.some(({ player: player2 }) => player2 === this.player)) this.#end();
    const { deadline, phase } = this.table;
    if (isFirst && this.status !== "ended") void this.#pauses.ask();
    else if (news.length)
      this.#pauses.startOver(
        deadline && ["betting", "cutting"].includes(phase) ? Date.parse(deadline) - this.now() : 0
      );
    this.#changed(isFirst ? [] : news);
  }
  /** @type {(record: Types.TableRecord, isFromBefore: boolean) => void} */
  #follow({ event, occurred_at }, isFromBefore) {
    const { table, player: player2 } = this;
    this.#http.time.note("record", occurred_at);
    if (event.type === "betting_closed" && table.banker === player2 && event.round === table.round && table.beacon_round)
      this.#keepUpWith(this.#witness.keepClosedBetting(table));
    const isRecent = !isFromBefore || event.round >= table.round - 1;
    if (["round_settled", "round_voided"].includes(event.type) && isRecent) void this.#checkIfOwn(event);
  }
  /** @param {Json} ending */
  async #checkIfOwn({ round: round2, payouts }) {
    await this.#keptUp();
    const started = this.records.find(({ event }) => event.type === "round_started" && event.round === round2);
    const players = [started?.event.banker, ...payouts.map((each) => each.player)];
    if (!players.includes(this.player) && !this.#witness.hasPartIn(round2)) return;
    for (let tries = 1; tries <= CHECK_TRIES; tries++) {
      const { verdict, browserLacks } = await this.check(round2);
      if (verdict !== "unchecked" || browserLacks) return;
      await pause(RETRY_MS3 * 2 ** tries);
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
    else if (this.status !== "ended" && !this.#isAwaitingToken)
      this.status = problem.code === "unauthorized" ? "expired" : "reconnecting";
    if (this.table) this.#changed();
    return this.status === "reconnecting" || this.status === "expired" && Boolean(this.#options.renewToken);
  }
  /** If the records stop short of the end of a round that this device has played in, that round is still checked. */
  #end() {
    if (this.status === "ended") return;
    this.status = "ended";
    this.#following.abort();
    const { round: round2 } = this.table ?? {};
    const hasSeenEnd = this.records.some(({ event }) => event.payouts && event.round === round2);
    if (round2 && !hasSeenEnd && (this.#witness.keptOf(round2).receipts.length || this.#witness.hasPartIn(round2)))
      void this.#checkIfOwn({ round: round2, payouts: [{ player: this.player }] });
  }
  /** @param {Promise<unknown>} work */
  #keepUpWith(work) {
    this.#keepingUp = Promise.allSettled([this.#keepingUp, work]);
  }
  /** Some of that work leads to more, as a move does to the check of its refusal. */
  async #keptUp() {
    for (let awaited; awaited !== this.#keepingUp; ) {
      awaited = this.#keepingUp;
      await awaited;
    }
  }
  /** @param {Types.TableRecord[]} [news] */
  #changed(news = []) {
    this.#options.onChange?.(this, news);
  }
};
export {
  connect
};
