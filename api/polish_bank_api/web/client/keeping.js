// What a device keeps: each round's receipts and what it saw at the time, and the operator's keys as it first got them.

/** @import { Json } from "../common/values.js" */

const KEPT_ROUNDS = 300;

/**
 * @typedef {object} Kept
 * @property {string[]} receipts
 * @property {Json[]} promised the events that this player's own moves must have given
 * @property {number | null} [beaconAtReceipt] the beacon's latest round just after the bets were fixed; null if unknown
 * @property {number} [bankersReceiptFor] the version of the receipt that a banker took when the betting closed
 * @property {string} [lateness] why no receipt showed in time that they were fixed
 * @property {string[]} [faults] that only this device saw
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
    const all = Object.entries({ ...this.#read(`rounds of ${player}`), [`${table} ${round}`]: kept });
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
}
