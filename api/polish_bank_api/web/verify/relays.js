// Asking quicknet's own relays. Their addresses are here, and never come from the operator.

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

/** @typedef {{ round: number, signature: string }} Published */

/**
 * @param {string} host
 * @param {number | "latest"} round
 * @param {number} patience
 * @returns {Promise<Published | null>}
 */
async function ask(host, round, patience) {
  try {
    const response = await fetch(`${host}/${CHAIN}/public/${round}`, {
      cache: round === "latest" ? "no-store" : "default",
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

/** The number of the latest round that any relay has, or null if none answers. */
export async function latestRound() {
  const answers = await Promise.all(HOSTS.map((host) => ask(host, "latest", LATEST_PATIENCE_MS)));
  return Math.max(0, ...answers.map((each) => each?.round ?? 0)) || null;
}
