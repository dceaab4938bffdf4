// Seed keys that are said to be lost. A lost key publishes no more seeds.

import { finding } from "./findings.js";

/** @import { Json } from "../common/values.js" */
/** @import { Finding } from "./judgement.js" */

export const FALSE_LOSS = "The seed's key is said to be lost, but a later record publishes a seed of that key.";

/** @param {string} seedRef */
export const seedKeyOf = (seedRef) => seedRef.slice(0, Math.max(0, seedRef.lastIndexOf(".")));

export class SeedKeyUses {
  /** @type {Map<string, number>} */
  #firstLost = new Map();
  /** @type {Map<string, number>} */
  #lastPublished = new Map();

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
    return [...this.#firstLost]
      .filter(([key, lost]) => (this.#lastPublished.get(key) ?? 0) > lost)
      .map(([, version]) => finding("seed", version, FALSE_LOSS));
  }
}
