"""Reads whose cost grows with a player's history. The rate limit counts requests, so it does not bound those.

A player has one at a time, and over any few seconds theirs may take only a small share of the time. The rest wait.
"""

import asyncio
from collections import defaultdict
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager

from msgspec import Struct, field

from polish_bank_api.errors import ProblemError
from polish_bank_api.timing.clock import Clock
from polish_bank_api.timing.limits import Limits

SHARE = 0.2  # of the time


class _Reader(Struct):
    turn: asyncio.Lock = field(default_factory=asyncio.Lock)
    paid_up_at: float = 0  # when their reads so far will have taken no more than their share of the time


class CostlyReads:
    def __init__(self, clock: Clock, limits: Limits) -> None:
        self._clock, self._limits = clock, limits
        self._readers = defaultdict[str, _Reader](_Reader)

    @asynccontextmanager
    async def turn_of(self, player: str) -> AsyncIterator[None]:
        reader = self._readers[player]
        async with AsyncExitStack() as held:
            try:
                async with asyncio.timeout(self._limits.costly_read_wait):
                    await held.enter_async_context(reader.turn)
                    await asyncio.sleep(
                        reader.paid_up_at - self._limits.costly_read_burst / SHARE - self._clock.monotonic()
                    )
            except TimeoutError:
                detail = "A player may search or replay their history only once at a time. Wait, and retry."
                raise ProblemError("too_many_requests", detail) from None
            began = self._clock.monotonic()
            try:
                yield
            finally:
                took = min(self._clock.monotonic() - began, self._limits.costly_read_charge)
                reader.paid_up_at = max(reader.paid_up_at, began) + took / SHARE

    def forget_the_idle(self) -> None:
        now = self._clock.monotonic()
        for player, reader in list(self._readers.items()):
            if not reader.turn.locked() and reader.paid_up_at < now:
                del self._readers[player]
