// A player's witness: it keeps their receipts and refusals, makes game 3's live checks, and verifies each of their rounds.

import { utf8 } from "../common/bytes.js";
import { isQuicknet } from "../games/beacon.js";
import { readEvidence, readKeys } from "../verify/files.js";
import { ON_TRUST, openReceipt, partsOf } from "../verify/receipts.js";
import { latestRound } from "../verify/relays.js";
import { whatBrowserLacks } from "./abilities.js";
import { TOO_LATE, checkRound, doubtsIn, withoutEvidence, withoutSignatures, withoutWebCrypto } from "./checking.js";
import { Problem } from "./http.js";
import { faultByRecords, faultInRefusal } from "./refused.js";

/** @import { Check } from "../client.js" */
/** @import { Json } from "../common/values.js" */
/** @import { Http } from "./http.js" */
/** @import { Keeping, Kept } from "./keeping.js" */
/** @import { Sent } from "./refused.js" */

const REMEMBERED = 400; // records, and tables
const KEPT_REFUSALS = 20; // of one round, beside any that may be false
const NEVER_SIGNED = ["invalid_request", "unauthorized", "forbidden"]; // these do not reach the rules

/** @type {Record<string, string>} */
const PROMISED_EVENTS = { place_bet: "bet_placed", cut: "pack_cut" };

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

  /**
   * Whether this device did anything in the round that its end must bear out.
   * @param {number} round
   */
  hasPartIn(round) {
    const { keeping, player, table } = this.setting;
    const kept = this.keptOf(round);
    return Boolean(kept.promised.length || kept.faults || doubtsIn(kept).length || keeping.cut(player, table, round));
  }

  /** @param {Json} table */
  async requireSecretCards({ rules, beacon_round }) {
    if (isQuicknet(rules.beacon) && ((await latestRound(beacon_round)) ?? 0) >= beacon_round)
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
   * For a move that has failed for good. Like a receipt, the refusal of a bet must come before the cards are public.
   * @param {Sent} sent
   * @param {Problem} problem
   * @returns {Promise<number | null>} the round that it has failed, if it is false
   */
  async keepRefusal(sent, { code, refusal, isPassing }) {
    const { command, body, table } = sent;
    const round = body.round || table.round || 1;
    const [fault] = await Promise.all([
      refusal && (faultInRefusal(refusal, code, sent) ?? this.#faultInSigned(refusal)),
      command === "place_bet" && this.#noteLateRefusal(table),
    ]);
    const isCut = command === "cut"; // however that was refused, the round's end shows whether it was used
    if (!refusal && (isCut || isPassing || NEVER_SIGNED.includes(code ?? ""))) return null;
    this.#change(round, (kept) => {
      const { refusals = [], unjudged = [], faults = [] } = kept;
      if (fault) kept.faults = [...new Set([...faults, fault])];
      if (!refusal) kept.hasUnsignedRefusal = true;
      else if (fault !== null || refusals.length < KEPT_REFUSALS) kept.refusals = [...refusals, refusal];
      if (refusal && fault === undefined && body.round && !isCut) kept.unjudged = [...unjudged, refusal];
    });
    if (fault) this.warn(fault);
    return fault ? round : null;
  }

  /**
   * A bet that is still unanswered when the cards come out could yet be taken or dropped, as suits the operator.
   * @param {Json} table
   */
  noteMissingReceipt({ round }) {
    this.#noteLateness(
      round,
      "No receipt for your bet had come when the cards were due, so the operator could have looked at them first.",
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
        "No receipt for the closing of the bets came, so bets could have been added after the cards were public.",
      );
    }
  }

  /**
   * @param {string} table
   * @param {number} round
   * @returns {Promise<Check>}
   */
  async check(table, round) {
    const { http, keeping, player } = this.setting;
    // All of this is from before the evidence is read, since an open round may go on meanwhile.
    const [kept, cut] = [structuredClone(this.keptOf(round, table)), keeping.cut(player, table, round)];
    const shown = table === this.setting.table ? this.#shown : { records: [], tables: [] };
    const seen = { player, table, round, kept, cut, keeping, ...shown };
    const [{ receipts, refusals = [] }, browserLacks] = [kept, await whatBrowserLacks()];
    const files = { table, round, receipts, refusals, evidence: "", keys: "", browserLacks, isChosenDeal: false };
    try {
      files.keys = JSON.stringify(await this.#keySet());
      const response = await http.request(`v1/tables/${table}/rounds/${round}/evidence`);
      [files.evidence, files.isChosenDeal] = [await response.text(), response.headers.has("Polish-Bank-Chosen-Deal")];
      if (browserLacks === "webcrypto") return { ...files, ...withoutWebCrypto(kept) };
      const keys = browserLacks ? ON_TRUST : readKeys(utf8(files.keys));
      const outcome = await checkRound(readEvidence(utf8(files.evidence)), keys, seen);
      if (outcome.verdict === "failed") this.#change(round, (each) => (each.faults = outcome.reasons), table);
      if (outcome.verdict === "unchecked") return { ...files, ...outcome, browserLacks: null };
      return { ...files, ...(browserLacks ? withoutSignatures(outcome) : outcome) };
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
      const keys = (await whatBrowserLacks()) ? ON_TRUST : readKeys(utf8(JSON.stringify(await this.#keySet())));
      const { signed, fault } = await openReceipt(refusal, keys);
      if (!signed) return fault ? `The refusal of a move of yours ${fault}.` : undefined;
      const after = Math.max(0, ...this.#shown.records.map(({ version }) => version));
      const missed = after < signed.version && (await http.get(`v1/tables/${table}/events`, { after, limit: 1000 }));
      return await faultByRecords(signed, [...this.#shown.records, ...(missed ? missed.items : [])]);
    } catch {
      return undefined;
    }
  }

  /** @param {Json} table */
  async #noteLateRefusal({ rules, round, beacon_round }) {
    if (!isQuicknet(rules.beacon) || !beacon_round || this.keptOf(round).promised.length) return;
    if (((await latestRound(beacon_round, true)) ?? 0) < beacon_round) return;
    this.#noteLateness(
      round,
      "Your bet was refused after the cards were public, so the operator could have looked at them first.",
    );
  }

  /** @type {(round: number, why: string) => void} */
  #noteLateness(round, why) {
    this.#change(round, (kept) => (kept.lateness = why));
    this.warn(why);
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
    const latest = await latestRound(beacon_round, true);
    this.#change(round, (kept) => (kept.beaconAtReceipt = latest));
    if (latest && latest >= beacon_round) this.warn(TOO_LATE);
  }

  /** @type {(round: number, change: (kept: Kept) => unknown, table?: string) => void} */
  #change(round, change, table = this.setting.table) {
    this.setting.keeping.changeRound(this.setting.player, table, round, change);
  }
}
