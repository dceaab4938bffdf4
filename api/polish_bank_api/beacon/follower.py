"""Following one beacon through every relay at once, for as long as some table has a use for it.

The beacon is also the witness of this machine's clock. A slow clock would take bets on cards that are public, and it
shows as a round that arrives before its time.
"""

import asyncio
import logging
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from datetime import datetime, timedelta
from math import inf
from typing import Literal

from polish_bank.beacon import Beacon
from polish_bank_api.beacon.relay import Relay, RelayError

log = logging.getLogger(__name__)

FRESH = timedelta(seconds=30)
TOO_EARLY = timedelta(seconds=1)
PATIENCE_SECONDS = 3
FOLLOW_SECONDS = 120  # after the latest use
WANTED_SECONDS = 5  # after the latest time that a round was looked for
PAUSE_SECONDS = 0.2  # between one relay's requests
PAUSE_AFTER_FAULT_SECONDS = 1
HELD_ROUNDS = 1000


class Follower:
    def __init__(self, beacon: Beacon, relays: Sequence[str], now: Callable[[], datetime]) -> None:
        self._beacon, self._relays, self._now = beacon, relays, now
        self._signatures: dict[int, str] = {}
        self.newest = 0  # of the rounds that have been seen
        self._wanted_until: dict[int, float] = {}
        self._follow_until = self._early_until = -inf
        self._began_at = now()
        self._following: dict[str, tuple[asyncio.Task[None], asyncio.Event]] = {}  # and the way to wake each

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

    def why_out_of_touch(self) -> str | None:
        if time.monotonic() < self._early_until:
            return "This server's clock is slow: the beacon published a round before its time."
        if not self.newest or self._beacon.published_at(self.newest) < self._now() - FRESH:
            return "No relay has given this server a recent round of the beacon."
        return None

    def keep_following(self) -> None:
        if not self.is_following:
            self._began_at = self._now()
        self._follow_until = time.monotonic() + FOLLOW_SECONDS
        for base in self._relays:
            if base not in self._following or self._following[base][0].done():
                wake = asyncio.Event()
                self._following[base] = asyncio.create_task(self._follow(Relay(base), wake)), wake

    def signature(self, round: int) -> str | None:
        """If it is not held, the relays are asked for it once it is due."""
        self.keep_following()
        if round not in self._signatures:
            self._wanted_until[round] = time.monotonic() + WANTED_SECONDS
            if self._beacon.published_at(round) <= self._now():
                self._wake()
        return self._signatures.get(round)

    async def ask_until(self, is_satisfied: Callable[[], object]) -> None:
        """Ask the relays now, and wait a little for what they say."""
        self.keep_following()
        give_up = time.monotonic() + PATIENCE_SECONDS
        while not is_satisfied() and time.monotonic() < give_up:
            self._wake()
            await asyncio.sleep(0.02)

    async def close(self) -> None:
        tasks = [task for task, _ in self._following.values()]
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)

    def _wake(self) -> None:
        for _, wake in self._following.values():
            wake.set()

    async def _follow(self, relay: Relay, wake: asyncio.Event) -> None:
        last_fault = None
        try:
            while self.is_following:
                try:
                    await self._take(relay, "latest")
                    await asyncio.gather(*(self._take(relay, round) for round in self._missing()))
                except RelayError as fault:
                    if str(fault) != last_fault:
                        log.warning("The beacon's relay %s %s.", relay.base, last_fault := str(fault))
                    await asyncio.sleep(PAUSE_AFTER_FAULT_SECONDS)
                    continue
                last_fault = None
                await asyncio.sleep(PAUSE_SECONDS)
                wake.clear()
                with suppress(TimeoutError):
                    await asyncio.wait_for(wake.wait(), self._seconds_to_next_look())
        finally:
            await relay.close()

    def _missing(self) -> list[int]:
        """The first few that are wanted and due. A relay's cache would keep its 404 for any other."""
        due, now = self._beacon.latest_round_at(self._now()), time.monotonic()
        self._wanted_until = {round: until for round, until in self._wanted_until.items() if until > now}
        return sorted(round for round in self._wanted_until if round <= due and round not in self._signatures)[:4]

    def _seconds_to_next_look(self) -> float:
        """A round is looked for when it is due, and once before: if it is out by then, this clock is slow."""
        left = self._beacon.published_at(self.newest + 1) - self._now()
        until_probe = left - TOO_EARLY * 1.2
        return min((until_probe if until_probe > timedelta() else left).total_seconds(), self._beacon.period)

    async def _take(self, relay: Relay, round: int | Literal["latest"]) -> None:
        if (published := await relay.ask(round)) is None:
            return
        if not self._beacon.has_signed(published.round, published.signature):  # which remembers its answers
            raise RelayError("gave a signature that is not the beacon's")
        if published.round > self._beacon.latest_round_at(self._now() + TOO_EARLY):
            self._early_until = time.monotonic() + FRESH.total_seconds()
        self.newest = max(self.newest, published.round)
        self._signatures[published.round] = published.signature
        if len(self._signatures) > HELD_ROUNDS:
            del self._signatures[next(iter(self._signatures))]
