// A player's connection to one table. client.d.ts describes it.

import { within } from "../common/values.js";
import { follow } from "./follow.js";
import { fresh } from "../common/bytes.js";
import { pause } from "../common/waiting.js";
import { Http, Problem } from "./http.js";
import { Keeping } from "./keeping.js";
import { PauseWatch } from "./pauses.js";
import { Witness } from "./witness.js";

/** @import * as Types from "../client.js" */
/** @import { Json } from "../common/values.js" */
/** @import { Sent } from "./refused.js" */

const KEPT_RECORDS = 200;
const RETRY_MS = 1000;
const CHECK_TRIES = 6;
const IN_A_ROUND = ["place_bet", "pass_round", "close_betting", "cut"];
const FOR_ONE_VERSION = ["open_bank", "start_round", "surrender_bank"]; // they name no round, and risk chips
const FOR_THE_BACKEND = ["buy_chips"];
const STOPPED_BY_A_PAUSE = ["open_bank", "start_round"];

/** @type {typeof Types.connect} */
export async function connect(options) {
  const client = new Client(options);
  await client.start();
  return client;
}

/** @implements {Types.Client} */
class Client {
  player = "";
  /** @type {string | null} */
  roomUrl = null;
  /** @type {Types.Table} */
  table = /** @type {any} */ (null); // only if the player has never sat here
  /** @type {Types.TableRecord[]} */
  records = [];
  /** @type {Types.Status} */
  status = "reconnecting";
  /** @type {string | null} */
  pending = null;
  /** @type {Map<number, Types.Check>} */
  checks = new Map();

  /** @type {number | undefined} the round that was being cut when this connected */
  #cameInDuringCut;
  #closing = new AbortController();
  #following = new AbortController(); // which ends with the stay, while its last round may still be checked
  #isAwaitingToken = false;
  /** @type {Promise<unknown>} what must be kept before a round is checked */
  #keepingUp = Promise.resolve();
  #options;
  #http;
  #path;
  #pauses;
  /** @type {Witness} */
  #witness = /** @type {any} */ (null);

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
    const { player, room_url = null } = await this.#http.get("v1/key");
    [this.player, this.roomUrl] = [player, room_url];
    if (!this.player) throw new Problem("That is an API key. A device needs a player's token.", 403, "forbidden");
    const keeping = new Keeping(this.#http.address, storage);
    const setting = { http: this.#http, keeping, player: this.player, table: table.toLowerCase(), keys };
    this.#witness = new Witness(setting, (words) => onWarning?.(words));
    await new Promise((resolve) => {
      void follow(this.#http, this.#path, this.#following.signal, {
        hear: (records, shown) => resolve(this.#hear(records, shown, "live")),
        lose: (problem) => this.#lose(problem) || Boolean(resolve(undefined)),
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
      ...(this.pause ? STOPPED_BY_A_PAUSE : []),
      this.#isBankerRemoved() && "place_bet",
    ];
    return this.table.actions.filter(({ player, command }) => player === this.player && !barred.includes(command));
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
      return /** @type {Types.Answer} */ (await sending);
    } catch (error) {
      this.pending = null;
      this.#changed();
      throw error;
    }
  }

  /** @type {Types.Client["check"]} */
  async check(round, table = this.#witness.setting.table) {
    await this.#keptUp();
    const check = await this.#witness.check(table, round);
    if (table === this.#witness.setting.table) this.checks.set(round, check);
    this.#changed();
    return check;
  }

  /** @type {Types.Client["history"]} */
  async history(cursor) {
    return /** @type {any} */ (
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
    if (!seats.some(({ player, status }) => player === banker && status === "leaving")) return false;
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
    const token = await renewToken().finally(() => (this.#isAwaitingToken = false));
    if (this.status === "expired") this.status = status;
    this.#changed();
    return token;
  }

  /** @type {(command: string, table: Types.Table) => Json} */
  #bodyOf(command, { round }) {
    return {
      player: this.player,
      ...(IN_A_ROUND.includes(command) && { round }),
      ...(command === "place_bet" && { entropy: fresh() }),
    };
  }

  /**
   * A cut is made once, and only after the betting has closed. An operator that saw one sooner could fit the bets to it,
   * and one that saw two could choose between them.
   * @param {number} [chosen] the player's own position
   */
  async #fixCut(chosen) {
    const { keeping, table: id } = this.#witness.setting;
    const closing = () =>
      this.records.find(({ event }) => event.type === "betting_closed" && event.round === this.table.round);
    if (!keeping.cut(this.player, id, this.table.round) && !closing()) await this.#catchUp();
    const { round, phase, cutter, rules } = this.table;
    let cut = keeping.cut(this.player, id, round);
    if (!cut) {
      const [draw] = crypto.getRandomValues(new Uint32Array(1));
      const [position, closedWith] = [chosen ?? 1 + (draw % (rules.pack - 1)), closing()?.hash];
      if (phase !== "cutting" || !closedWith) throw new Problem("The pack cannot be cut now.", 409, "wrong_phase");
      if (cutter !== this.player) throw new Problem(`It is for ${cutter} to cut.`, 409, "not_cutter");
      if (!within(position, 1, rules.pack - 1))
        throw new Problem(`Cut at a position from 1 to ${rules.pack - 1}.`, 409, "bad_cut");
      const made = { entropy: fresh(), position, closedWith };
      cut = await keeping.fixCut([this.player, id, round], made, round !== this.#cameInDuringCut);
    }
    return { round, entropy: cut.entropy, position: cut.position };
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
    const headers = { "Idempotency-Key": key, ...(ifMatch && { "If-Match": `"${ifMatch}"` }) };
    const attempt = this.#http.command(`${this.#path}/${command.replaceAll("_", "-")}`, body, headers);
    const untilCards = command === "place_bet" && table.deals_at && Date.parse(table.deals_at) - this.now();
    const alarm = untilCards ? setTimeout(() => this.#witness.noteMissingReceipt(table), untilCards) : undefined;
    try {
      for (;;) {
        try {
          // oxlint-disable-next-line no-await-in-loop
          return await attempt();
        } catch (error) {
          if (!(error instanceof Problem && error.isPassing) || this.#closing.signal.aborted) throw error;
          // The server has not stored this move, and will not for a while. To wait would hold up the player's others.
          if (error.code === "paused") throw error;
          if (error.code === "too_many_requests" && error.retryAfter * 1000 > RETRY_MS) throw error;
          // oxlint-disable-next-line no-await-in-loop
          await pause(RETRY_MS);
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
    void keeping.then((failedRound) => (failedRound ? this.check(failedRound) : null));
  }

  /**
   * An answer and the stream can pass each other, so either may bring what the other has brought.
   * @type {(records: Json[], table: Json | undefined, status: Types.Status) => void}
   */
  #hear(records, table, status) {
    const known = new Set(this.records.map(({ version }) => version));
    const news = /** @type {Types.TableRecord[]} */ (records.filter(({ version }) => !known.has(version)));
    const statusBefore = this.status;
    if (this.status !== "ended" && !this.#isAwaitingToken) this.status = status;
    const isUnchanged = !news.length && !table && statusBefore === this.status;
    this.#witness.see(records, table);
    if (isUnchanged) return;
    this.records = [...this.records, ...news]
      .toSorted((one, other) => one.version - other.version)
      .slice(-KEPT_RECORDS);
    const isFirst = !this.table;
    if (isFirst && table?.phase === "cutting") this.#cameInDuringCut = table.round;
    if (table && (isFirst || table.version >= this.table.version)) this.table = /** @type {Types.Table} */ (table);
    for (const record of news) this.#follow(record, isFirst);
    if (!this.table.seats.some(({ player }) => player === this.player)) this.#end();
    const { deadline, phase } = this.table;
    if (isFirst && this.status !== "ended") void this.#pauses.ask();
    else if (news.length)
      this.#pauses.startOver(
        deadline && ["betting", "cutting"].includes(phase) ? Date.parse(deadline) - this.now() : 0,
      );
    this.#changed(isFirst ? [] : news);
  }

  /** @type {(record: Types.TableRecord, isFromBefore: boolean) => void} */
  #follow({ event, occurred_at }, isFromBefore) {
    const { table, player } = this;
    this.#http.time.note("record", occurred_at);
    if (event.type === "betting_closed" && table.banker === player && event.round === table.round && table.beacon_round)
      this.#keepUpWith(this.#witness.keepClosedBetting(table));
    const isRecent = !isFromBefore || event.round >= table.round - 1;
    if (["round_settled", "round_voided"].includes(event.type) && isRecent) void this.#checkIfOwn(event);
  }

  /** @param {Json} ending */
  async #checkIfOwn({ round, payouts }) {
    await this.#keptUp();
    const started = this.records.find(({ event }) => event.type === "round_started" && event.round === round);
    const players = [started?.event.banker, ...payouts.map((/** @type {Json} */ each) => each.player)];
    if (!players.includes(this.player) && !this.#witness.hasPartIn(round)) return;
    /* oxlint-disable no-await-in-loop */
    for (let tries = 1; tries <= CHECK_TRIES; tries++) {
      const { verdict, browserLacks } = await this.check(round);
      if (verdict !== "unchecked" || browserLacks) return;
      await pause(RETRY_MS * 2 ** tries);
      if (this.#closing.signal.aborted) return;
    }
    /* oxlint-enable no-await-in-loop */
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
    return this.status === "reconnecting" || (this.status === "expired" && Boolean(this.#options.renewToken));
  }

  /** If the records stop short of the end of a round that this device has played in, that round is still checked. */
  #end() {
    if (this.status === "ended") return;
    this.status = "ended";
    this.#following.abort();
    const { round } = this.table ?? {};
    const hasSeenEnd = this.records.some(({ event }) => event.payouts && event.round === round);
    if (round && !hasSeenEnd && (this.#witness.keptOf(round).receipts.length || this.#witness.hasPartIn(round)))
      void this.#checkIfOwn({ round, payouts: [{ player: this.player }] });
  }

  /** @param {Promise<unknown>} work */
  #keepUpWith(work) {
    this.#keepingUp = Promise.allSettled([this.#keepingUp, work]);
  }

  /** Some of that work leads to more, as a move does to the check of its refusal. */
  async #keptUp() {
    for (let awaited; awaited !== this.#keepingUp; ) {
      awaited = this.#keepingUp;
      // oxlint-disable-next-line no-await-in-loop
      await awaited;
    }
  }

  /** @param {Types.TableRecord[]} [news] */
  #changed(news = []) {
    this.#options.onChange?.(this, news);
  }
}
