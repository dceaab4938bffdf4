"""Game 3's live check, against relays that behave as drand's do, on a clock that the test moves."""

import pytest

from tests.pages.node import in_node

# Round 100 is due at the time 0. It answers whether each receipt, got at one of the `given.times`, is called late.
IS_LATE = """
import { latestRound } from "./verify/relays.js";

const [PERIOD, DELAY, AWAITED] = [3000, 850, 100];
let [now, timers] = [0, []];
globalThis.setTimeout = (action, milliseconds) => timers.push({ at: now + Math.max(0, milliseconds), action });
performance.now = () => now;
const wait = (milliseconds) => new Promise((resolve) => setTimeout(resolve, milliseconds));
AbortSignal.timeout = (milliseconds) => wait(milliseconds).then(() => Promise.reject(new Error("timed out")));
const roundOut = (time) => AWAITED + Math.floor((time - DELAY) / PERIOD);

async function relay({ pathname, search }) {
  const [asked, oneWay] = [pathname.split("/").at(-1), 10 + 140 * random()];
  await wait(oneWay);
  // At worst, the cache was filled just when the latest round fell due, and so before that one was out.
  const isCached = given.ignoresQuery || !search;
  const round = asked === "latest" ? roundOut(isCached ? Math.floor(now / PERIOD) * PERIOD : now) : Number(asked);
  if (given.holds && round === roundOut(now) + 1) await wait((round - AWAITED) * PERIOD + DELAY - now + 1);
  const isOut = round <= roundOut(now);
  await wait(oneWay);
  return { json: async () => (isOut ? { round, signature: "a".repeat(96) } : JSON.parse("")) };
}
globalThis.fetch = (url, { signal }) => Promise.race([relay(new URL(url)), signal]);

const late = [];
for (const time of given.times) {
  [now, timers] = [time, []];
  let latest;
  latestRound(AWAITED, true).then((round) => (latest = round));
  for (await new Promise(setImmediate); latest === undefined; await new Promise(setImmediate)) {
    const next = timers.sort((one, other) => one.at - other.at).shift();
    now = next.at;
    next.action();
  }
  late.push(latest === null || latest >= AWAITED);
}
answer(late);
"""


@pytest.mark.parametrize("ignores_query", [False, True])
@pytest.mark.parametrize("holds", [False, True])
def test_no_cache_hides_cards_that_are_due_and_no_receipt_in_time_is_called_late(ignores_query, holds):
    """The betting closes at least 3 s before the cards are due, and the clock takes at most 2 s to say so."""
    in_time, late = list(range(-16_000, -1000, 100)), list(range(0, 6000, 100))
    told = in_node(IS_LATE, {"times": in_time + late, "ignoresQuery": ignores_query, "holds": holds})
    assert told == [False] * len(in_time) + [True] * len(late)
