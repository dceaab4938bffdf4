// The server's time, for countdowns. It runs on the monotonic clock, so setting the device's clock changes nothing.

const SAMPLES = 20;

/**
 * An answer's `Date` and a record's time are both from the past, by an unknown amount. So of the recent ones, that which
 * implies the latest time is the best, and a stale one does no harm. Records are kept apart from the many answers,
 * because a sandbox's table may be ahead of its server.
 */
export class ServerTime {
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
}
