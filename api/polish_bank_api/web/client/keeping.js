// What a device keeps: each round's receipts, its cut and what it saw, and the operator's keys as it first got them.

import { pause } from "../common/waiting.js";

/** @import { Json } from "../common/values.js" */

const KEPT_ROUNDS = 300;
const SETTLING_MS = 100; // for a write to reach the tabs in a browser's other processes

/**
 * @typedef {object} Kept
 * @property {string[]} receipts
 * @property {Json[]} promised the events that this player's own moves must have given
 * @property {number | null} [beaconAtReceipt] the beacon's latest round just after the bets were fixed; null if unknown
 * @property {number} [bankersReceiptFor] the version of the receipt that a banker took when the betting closed
 * @property {string} [lateness] why no receipt showed in time that they were fixed
 * @property {string[]} [faults] that only this device saw
 * @property {string[]} [refusals] the signed ones of this player's moves
 * @property {string[]} [unjudged] those of them that named the round, and could not be decided again at the time
 * @property {boolean} [hasUnsignedRefusal]
 */

/**
 * The one cut that this device makes in a round.
 * @typedef {object} FixedCut
 * @property {string} entropy
 * @property {number} position
 * @property {string} closedWith the hash of the `betting_closed` that it was made after
 * @property {boolean} isFirst whether this device knows that it sent no other
 */

export class Keeping {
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
  round(player, table, round) {
    return this.#read(`rounds of ${player}`)[`${table} ${round}`] ?? { receipts: [], promised: [] };
  }

  /** @type {(player: string, table: string, round: number, change: (kept: Kept) => unknown) => void} */
  changeRound(player, table, round, change) {
    const kept = this.round(player, table, round);
    change(kept);
    this.#add(`rounds of ${player}`, `${table} ${round}`, kept);
  }

  /** @type {(player: string, table: string, round: number) => FixedCut | undefined} */
  cut(player, table, round) {
    return this.#read(`cuts of ${player}`)[`${table} ${round}`];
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
  fixCut([player, table, round], cut, wasWatching) {
    const [cuts, rounds, entry] = [`cuts of ${player}`, `rounds of ${player}`, `${table} ${round}`];
    const fix = () => {
      const stored = this.cut(player, table, round);
      if (stored) return stored;
      const hasBet = this.round(player, table, round).promised.length > 0;
      const store = () => this.#add(cuts, entry, { ...cut, isFirst: hasBet || wasWatching });
      const lasts = store() || (this.#keepOnlyInMemory(rounds, entry) && store());
      // Without storage, a tab that was shown the betting may be a reloaded one that was shown it again.
      if (!lasts) this.#add(cuts, entry, { ...cut, isFirst: hasBet });
      return /** @type {FixedCut} */ (this.cut(player, table, round));
    };
    if (!globalThis.document || !navigator.locks) return Promise.resolve(fix());
    return new Promise((resolve) => {
      const inTurn = async () => {
        resolve(fix());
        await pause(SETTLING_MS);
      };
      // Where site data is blocked, tabs share neither locks nor storage.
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
    const hasRoom = this.#write(name, { ...this.#read(name), [entry]: undefined });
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
}
