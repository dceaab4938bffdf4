// Asking quicknet's own relays. Their addresses are here, and never come from the operator.

import { fresh } from "../common/bytes.js";
import { pause } from "../common/waiting.js";
import { isSignature } from "../games/beacon.js";

const CHAIN = "52db9ba70e0cc0f6eaf7803dd07447a1f5477735fd3f661792ba94600c84e971";
const HOSTS = [
  "https://api.drand.sh",
  "https://api2.drand.sh",
  "https://api3.drand.sh",
  "https://drand.cloudflare.com",
];
const PATIENCE_MS = 4000;
const LATEST_PATIENCE_MS = 1000; // a bet waits for this
const RELAYS_DELAY_MS = 1000; // relays have a round about 0.85 s after it is due

/** @typedef {{ round: number, signature: string }} Published */

/**
 * @param {string} host
 * @param {number | "latest"} round
 * @param {number} patience
 * @param {boolean} [isLive] whether no cache may answer
 * @returns {Promise<Published | null>}
 */
async function ask(host, round, patience, isLive = false) {
  try {
    const query = isLive ? `?${fresh()}` : "";
    const response = await fetch(`${host}/${CHAIN}/public/${round}${query}`, {
      cache: isLive ? "no-store" : "default",
      referrerPolicy: "no-referrer",
      signal: AbortSignal.timeout(patience),
    });
    const published = await response.json();
    const isAsked = round === "latest" ? Number.isInteger(published.round) : published.round === round;
    return isAsked && isSignature(published.signature) ? published : null;
  } catch {
    return null;
  }
}

/**
 * A round's signature, or null if no relay gives it. One relay's word is not enough to contradict the `expected` one.
 * @param {number} round
 * @param {string} [expected]
 */
export async function signatureOf(round, expected) {
  const first = await ask(HOSTS[0], round, PATIENCE_MS);
  if (first && (expected ?? first.signature) === first.signature) return first.signature;
  const others = await Promise.all(HOSTS.slice(1).map((host) => ask(host, round, PATIENCE_MS)));
  const signatures = [first, ...others].flatMap((each) => each?.signature ?? []);
  return signatures.find((each) => each === expected) ?? signatures[0] ?? null;
}

/**
 * The latest round that any relay has, or null if none answers. It is at least `awaited` if that one is out.
 *
 * A cache that ignores the query can give the round before last as `latest`. So if `latest` is one short of `awaited`,
 * that is asked for by its number. A relay holds such a request until it has the round, so silence means "not yet".
 * @param {number} awaited
 * @param {boolean} [orDue] also count it if it is due, and only the relays' delay keeps it back
 */
export async function latestRound(awaited, orDue = false) {
  const began = performance.now();
  let quickest = LATEST_PATIENCE_MS;
  const rounds = await Promise.all(
    HOSTS.map(async (host) => {
      const published = await ask(host, "latest", LATEST_PATIENCE_MS, true);
      if (published) quickest = Math.min(quickest, performance.now() - began);
      return published?.round ?? 0;
    }),
  );
  const latest = Math.max(...rounds);
  if (latest !== awaited - 1) return latest || null;
  if (orDue) await pause(began + RELAYS_DELAY_MS - performance.now());
  const answers = await Promise.all(HOSTS.map((host) => ask(host, awaited, Math.ceil(2 * quickest) + 250, true)));
  return answers.some(Boolean) ? awaited : latest;
}
