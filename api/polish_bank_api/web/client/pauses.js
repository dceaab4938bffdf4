// Learning of a pause. It makes no record, so the client asks whenever its table has stood still for a while.

/** @import { Pause } from "../client.js" */
/** @import { Http } from "./http.js" */

const FIRST_WAIT_MS = 4000;
const LONGEST_WAIT_MS = 16_000;

export class PauseWatch {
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
    const told = answer ? (answer.paused ? { since: answer.since, message: answer.message } : null) : this.current;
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
}
