"""Following one beacon through every relay at once, for as long as some table has a use for it.

The beacon is also the witness of this machine's clock. A slow clock would take bets on cards that are public, and it
shows as a round that arrives before its time.
"""

import asyncio
import logging
import time
from collections.abc import Awaitable, Callable, Sequence
from contextlib import aclosing, suppress
from datetime import datetime, timedelta
from math import inf
from typing import Literal

from polish_bank.beacon import Beacon
from polish_bank_api.beacon.relay import Relay, RelayError

log = logging.getLogger(__name__)

FRESH = timedelta(seconds=30)
TOO_EARLY = timedelta(seconds=1)
ASK_AHEAD = TOO_EARLY + timedelta(seconds=0.25)
USUAL_DELAY = timedelta(seconds=0.9)  # drand's relays have a round about 0.85 s after it is due
LONGEST_PAUSE = timedelta(seconds=2)
PATIENCE_SECONDS = 3
FOLLOW_SECONDS = 120  # after the latest use
WANTED_SECONDS = 5  # after the latest time that a round was looked for
LOOK_SECONDS = 0.05
PAUSE_AFTER_FAULT_SECONDS = 1
HELD_ROUNDS = 1000


class Follower:
    def __init__(self, beacon: Beacon, relays: Sequence[str], now: Callable[[], datetime]) -> None:
        self._beacon, self._relays, self._now = beacon, list(map(Relay, relays)), now
        self._signatures: dict[int, str] = {}
        self.newest = 0  # of the rounds that have been seen
        self._wanted_until: dict[int, float] = {}
        self._follow_until = self._early_until = -inf
        self._began_at = now()
        self._following: dict[Relay, asyncio.Task[None]] = {}
        self._arrival = asyncio.Event()

    @property
    def is_following(self) -> bool:
        return time.monotonic() < self._follow_until

    @property
    def is_starting(self) -> bool:
        """Whether it is too soon to blame the relays for anything."""
        return self._now() - self._began_at < TOO_EARLY

    @property
    def lag_seconds(self) -> float:
        """How long the next round has been due."""
        if not self.is_following:
            return 0
        awaited_since = self._beacon.published_at(self.newest + 1)
        return max(0, (self._now() - max(awaited_since, self._began_at)).total_seconds())

    @property
    def _is_clock_slow(self) -> bool:
        return time.monotonic() < self._early_until

    def why_out_of_touch(self) -> str | None:
        if self._is_clock_slow:
            return "This server's clock is slow: the beacon published a round before its time."
        if not self.newest or self._beacon.published_at(self.newest) < self._now() - FRESH:
            return "No relay has given this server a recent round of the beacon."
        return None

    def keep_following(self) -> None:
        if not self.is_following:
            self._began_at = self._now()
        self._follow_until = time.monotonic() + FOLLOW_SECONDS
        for relay in self._relays:
            if relay not in self._following or self._following[relay].done():
                self._following[relay] = asyncio.create_task(self._follow(relay))

    def signature(self, round: int) -> str | None:
        """If it is not held, the relays are asked for it once it is out."""
        self.keep_following()
        if round not in self._signatures:
            self._wanted_until[round] = time.monotonic() + WANTED_SECONDS
        return self._signatures.get(round)

    async def wait_until(self, is_satisfied: Callable[[], object]) -> None:
        """Wait a little for the relays. The condition is tried again whenever a new round arrives."""
        self.keep_following()
        with suppress(TimeoutError):
            async with asyncio.timeout(PATIENCE_SECONDS):
                while not is_satisfied():
                    await self._arrival.wait()

    async def close(self) -> None:
        for task in self._following.values():
            task.cancel()
        await asyncio.gather(*self._following.values(), return_exceptions=True)

    async def _follow(self, relay: Relay) -> None:
        """The relay may hold the request for the next round, so earlier rounds are fetched beside it."""
        async with aclosing(relay), asyncio.TaskGroup() as group:
            tasks = [group.create_task(self._repeat(step, relay)) for step in (self._fetch_next, self._fetch_missed)]
            while self.is_following:  # noqa: ASYNC110 (each use postpones the end)
                await asyncio.sleep(self._follow_until - time.monotonic())
            for task in tasks:
                task.cancel()

    async def _repeat(self, step: Callable[[Relay], Awaitable[None]], relay: Relay) -> None:
        last_fault = None
        while True:
            try:
                await step(relay)
                last_fault = None
            except RelayError as fault:
                if str(fault) != last_fault:
                    log.warning("The beacon's relay %s %s.", relay.base, last_fault := str(fault))
                await asyncio.sleep(PAUSE_AFTER_FAULT_SECONDS)

    async def _fetch_next(self, relay: Relay) -> None:
        """Ask for the next round a little before it is due: if it is out by then, this clock is slow."""
        awaited = self.newest + 1
        is_in_step = awaited >= self._beacon.latest_round_at(self._now()) and not self._is_clock_slow
        await self._take(relay, awaited if is_in_step else "latest")
        due, now = self._beacon.published_at(self.newest + 1), self._now()
        if self.newest >= awaited:
            await self._sleep_until(due - ASK_AHEAD)
        else:  # it was not out, and the relay did not hold the request. The later it is, the less often we ask.
            await self._sleep_until(max(due + USUAL_DELAY, now + min((now - due) / 2, LONGEST_PAUSE)))

    async def _fetch_missed(self, relay: Relay) -> None:
        """The first few of the rounds that are wanted, and were published before the newest."""
        now = time.monotonic()
        self._wanted_until = {round: until for round, until in self._wanted_until.items() if until > now}
        missed = sorted(round for round in self._wanted_until if round <= self.newest and round not in self._signatures)
        for round in missed[:4]:
            await self._take(relay, round)
        is_lacking = any(round not in self._signatures for round in missed[:4])
        await asyncio.sleep(PAUSE_AFTER_FAULT_SECONDS if is_lacking else LOOK_SECONDS)

    async def _sleep_until(self, moment: datetime) -> None:
        """For a period at most, and looking at the clock meanwhile, since that may be wrong or may jump."""
        give_up = time.monotonic() + self._beacon.period
        while True:
            await asyncio.sleep(LOOK_SECONDS)
            if self._now() >= moment or time.monotonic() >= give_up:
                return

    async def _take(self, relay: Relay, round: int | Literal["latest"]) -> None:
        if (published := await relay.ask(round)) is None:
            return
        if not self._beacon.has_signed(published.round, published.signature):  # which remembers its answers
            raise RelayError("gave a signature that is not the beacon's")
        if published.round > self._beacon.latest_round_at(self._now() + TOO_EARLY):
            self._early_until = time.monotonic() + FRESH.total_seconds()
        if published.round in self._signatures:
            return
        self.newest = max(self.newest, published.round)
        self._signatures[published.round] = published.signature
        if len(self._signatures) > HELD_ROUNDS:
            del self._signatures[next(iter(self._signatures))]
        self._arrival.set()  # which wakes all who are waiting, although it is cleared at once
        self._arrival.clear()
