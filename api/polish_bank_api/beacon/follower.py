"""Following one beacon through every relay at once, for as long as some table has a use for it.

The beacon is also the witness of our clock. A slow clock would take bets on cards that are public, and it
shows as a round that arrives before its time.
"""

import asyncio
import logging
from collections.abc import Awaitable, Callable, Sequence
from contextlib import aclosing, suppress
from datetime import datetime, timedelta
from math import inf
from typing import Literal

from cachetools import FIFOCache

from polish_bank.beacon import Beacon
from polish_bank_api.beacon.relay import Relay, RelayError
from polish_bank_api.timing.clock import Clock
from polish_bank_api.timing.limits import Limits

log = logging.getLogger(__name__)

HELD_ROUNDS = 1000


class Follower:
    def __init__(self, beacon: Beacon, relays: Sequence[str], clock: Clock, limits: Limits) -> None:
        self._beacon, self._relays = beacon, [Relay(base, clock, limits) for base in relays]
        self._now, self._monotonic, self._limits = clock.now, clock.monotonic, limits
        self._signatures = FIFOCache[int, str](HELD_ROUNDS)
        self.newest = 0  # of the rounds that have been seen
        self._wanted_until: dict[int, float] = {}
        self._follow_until = self._early_until = -inf
        self._began_at = clock.now()
        self._following: dict[Relay, asyncio.Task[None]] = {}
        self._arrival = asyncio.Event()

    @property
    def is_following(self) -> bool:
        return self._monotonic() < self._follow_until

    @property
    def is_starting(self) -> bool:
        """Whether it is too soon to blame the relays for anything."""
        return (self._now() - self._began_at).total_seconds() < self._limits.beacon_earliness

    @property
    def lag_seconds(self) -> float:
        """How long the next round has been due."""
        if not self.is_following:
            return 0
        awaited_since = self._beacon.published_at(self.newest + 1)
        return max(0, (self._now() - max(awaited_since, self._began_at)).total_seconds())

    @property
    def _is_clock_slow(self) -> bool:
        return self._monotonic() < self._early_until

    def why_out_of_touch(self) -> str | None:
        if self._is_clock_slow:
            return "This server's clock is slow: the beacon published a round before its time."
        age = self._now() - self._beacon.published_at(self.newest)
        if not self.newest or age.total_seconds() > self._limits.beacon_freshness:
            return "No relay has given this server a recent round of the beacon."
        return None

    def keep_following(self) -> None:
        if not self.is_following:
            self._began_at = self._now()
        self._follow_until = self._monotonic() + self._limits.beacon_follow
        for relay in self._relays:
            if relay not in self._following or self._following[relay].done():
                self._following[relay] = asyncio.create_task(self._follow(relay))

    def signature(self, round: int) -> str | None:
        """If it is not held, the relays are asked for it once it is out."""
        self.keep_following()
        if round not in self._signatures:
            self._wanted_until[round] = self._monotonic() + self._limits.beacon_wanted
        return self._signatures.get(round)

    async def wait_until(self, is_satisfied: Callable[[], object]) -> None:
        """Wait a little for the relays. The condition is tried again whenever a new round arrives."""
        self.keep_following()
        with suppress(TimeoutError):
            async with asyncio.timeout(self._limits.beacon_wait):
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
                await asyncio.sleep(self._follow_until - self._monotonic())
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
                await asyncio.sleep(self._limits.relay_retry)

    async def _fetch_next(self, relay: Relay) -> None:
        """Ask for the next round a little before it is due: if it is out by then, this clock is slow."""
        awaited = self.newest + 1
        is_in_step = awaited >= self._beacon.latest_round_at(self._now()) and not self._is_clock_slow
        await self._take(relay, awaited if is_in_step else "latest")
        due, now = self._beacon.published_at(self.newest + 1), self._now()
        if self.newest >= awaited:
            await self._sleep_until(due - timedelta(seconds=self._limits.beacon_lead))
        else:  # it was not out, and the relay did not hold the request. The later it is, the less often we ask.
            usually_out_at = due + timedelta(seconds=self._limits.beacon_usual_delay)
            pause = min((now - due) / 2, timedelta(seconds=self._limits.beacon_longest_pause))
            await self._sleep_until(max(usually_out_at, now + pause))

    async def _fetch_missed(self, relay: Relay) -> None:
        """The first few of the rounds that are wanted, and were published before the newest."""
        now = self._monotonic()
        self._wanted_until = {round: until for round, until in self._wanted_until.items() if until > now}
        missed = sorted(round for round in self._wanted_until if round <= self.newest and round not in self._signatures)
        for round in missed[:4]:
            await self._take(relay, round)
        is_lacking = any(round not in self._signatures for round in missed[:4])
        await asyncio.sleep(self._limits.relay_retry if is_lacking else self._limits.beacon_look_interval)

    async def _sleep_until(self, moment: datetime) -> None:
        """For a period at most, and looking at the clock meanwhile, since that may be wrong or may jump."""
        give_up = self._monotonic() + self._beacon.period
        while True:
            await asyncio.sleep(self._limits.beacon_look_interval)
            if self._now() >= moment or self._monotonic() >= give_up:
                return

    async def _take(self, relay: Relay, round: int | Literal["latest"]) -> None:
        if (published := await relay.ask(round)) is None:
            return
        if not self._beacon.has_signed(published.round, published.signature):  # which remembers its answers
            raise RelayError("gave a signature that is not the beacon's")
        if published.round > self._beacon.latest_round_at(
            self._now() + timedelta(seconds=self._limits.beacon_earliness)
        ):
            self._early_until = self._monotonic() + self._limits.beacon_freshness
        if published.round in self._signatures:
            return
        self.newest = max(self.newest, published.round)
        self._signatures[published.round] = published.signature
        self._arrival.set()  # which wakes all who are waiting, although it is cleared at once
        self._arrival.clear()
