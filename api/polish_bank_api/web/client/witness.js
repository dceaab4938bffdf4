// A player's witness: it keeps their receipts, makes game 3's live checks, and verifies each of their rounds.

import { fromBase64url, utf8 } from "../common/bytes.js";
import { isQuicknet } from "../games/beacon.js";
import { Unusable, readEvidence, readKeys } from "../verify/files.js";
import { latestRound } from "../verify/relays.js";
import { TOO_LATE, checkRound, without } from "./checking.js";
import { Problem } from "./http.js";

/** @import { Check } from "../client.js" */
/** @import { Json } from "../common/values.js" */
/** @import { Http } from "./http.js" */
/** @import { Keeping, Kept } from "./keeping.js" */

const REMEMBERED = 400; // records, and tables

/** @type {Record<string, string>} */
const PROMISED_EVENTS = { place_bet: "bet_placed", cut: "pack_cut" };

/** @type {(receipt: string) => Json} */
const claimOf = (receipt) => JSON.parse(new TextDecoder().decode(fromBase64url(receipt.split(".")[1])));

export class Witness {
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
  keptOf(round, table = this.setting.table) {
    return this.setting.keeping.round(this.setting.player, table, round);
  }

  /** @param {Json} table */
  async requireSecretCards({ rules, beacon_round }) {
    if (isQuicknet(rules.beacon) && ((await latestRound()) ?? 0) >= beacon_round)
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
    const lateness =
      "No receipt for your bet had come when the cards were due, so the operator could have looked at them first.";
    this.#change(round, (kept) => (kept.lateness = lateness));
    this.warn(lateness);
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
        kept.bankersReceiptFor = claimOf(receipts.at(-1)).version;
      });
      await this.#noteBeacon(table);
    } catch {
      const lateness =
        "No receipt for the closing of the bets came, so bets could have been added after the cards were public.";
      this.#change(table.round, (kept) => (kept.lateness = lateness));
      this.warn(lateness);
    }
  }

  /**
   * @param {string} table
   * @param {number} round
   * @returns {Promise<Check>}
   */
  async check(table, round) {
    const { http, player } = this.setting;
    const files = { table, round, receipts: this.keptOf(round, table).receipts, evidence: "", keys: "" };
    try {
      files.evidence = await (await http.request(`v1/tables/${table}/rounds/${round}/evidence`)).text();
      files.keys = JSON.stringify(await this.#keySet());
      const shown = table === this.setting.table ? this.#shown : { records: [], tables: [] };
      const seen = { player, table, round, kept: this.keptOf(round, table), ...shown };
      const outcome = await checkRound(readEvidence(utf8(files.evidence)), readKeys(utf8(files.keys)), seen);
      if (outcome.verdict === "failed") this.#change(round, (kept) => (kept.faults = outcome.reasons), table);
      return { ...files, ...outcome };
    } catch (error) {
      if (error instanceof Problem && error.code === "forbidden" && this.keptOf(round, table).promised.length)
        return {
          ...files,
          ...without("failed", "Your move has a receipt, but the server now says that you took no part."),
        };
      const isKnown = error instanceof Problem || error instanceof Unusable;
      const why = isKnown
        ? `The evidence could not be read: ${error.message}`
        : "Checking needs HTTPS and a recent browser.";
      return { ...files, ...without("unchecked", why) };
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
    this.#change(round, (kept) => (kept.beaconAtReceipt = latest));
    if (latest && latest >= beacon_round) this.warn(TOO_LATE);
  }

  /** @type {(round: number, change: (kept: Kept) => unknown, table?: string) => void} */
  #change(round, change, table = this.setting.table) {
    this.setting.keeping.changeRound(this.setting.player, table, round, change);
  }
}
