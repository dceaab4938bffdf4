"""Dealing every table that waits on a round of the beacon, as soon as that round has come."""

import asyncio
import logging
from collections import defaultdict

from polish_bank.beacon import Beacon
from polish_bank_api.beacon.sources import BeaconSource
from polish_bank_api.errors import ProblemError
from polish_bank_api.log.append import MAX_BATCH
from polish_bank_api.play.dealer import Dealer
from polish_bank_api.play.requests import Upkeep
from polish_bank_api.tables.state import State
from polish_bank_api.timing.clock import Clock
from polish_bank_api.timing.limits import Limits

log = logging.getLogger(__name__)


class Deals:
    """The clock finds these tables when their betting ends, so they are loaded before the cards are due."""

    def __init__(self, *, dealer: Dealer, beacons: BeaconSource, clock: Clock, limits: Limits) -> None:
        self._dealer, self._beacons, self._clock, self._limits = dealer, beacons, clock, limits
        self._waiting: defaultdict[tuple[Beacon, int], dict[str, State]] = defaultdict(dict)
        self._forget_at: dict[tuple[Beacon, int], float] = {}
        self._has_work = asyncio.Event()

    @property
    def table_ids(self) -> list[str]:
        return [table_id for tables in self._waiting.values() for table_id in tables]

    def expect(self, current: State) -> None:
        """If the table is waiting for its cards."""
        beacon, round = current.table.rules.beacon, current.table.beacon_round
        if beacon and round and current.table.phase == "dealing":
            self._waiting[beacon, round][current.table.id] = current
            self._forget_at.setdefault((beacon, round), self._clock.monotonic() + self._limits.deal_wait)
            self._has_work.set()

    async def await_work(self) -> None:
        if not self._waiting:
            self._has_work.clear()
            await self._has_work.wait()

    async def tick(self) -> None:
        now = self._clock.now()
        for beacon, round in list(self._waiting):
            if self._beacons.signature(beacon, round) and beacon.published_at(round) <= now:
                await self._deal_all(list(self._waiting[beacon, round].values()))
            elif self._clock.monotonic() < self._forget_at[beacon, round]:
                continue
            del self._waiting[beacon, round], self._forget_at[beacon, round]

    async def _deal_all(self, tables: list[State]) -> None:
        """Two batches at a time: one is decided while the other commits, and players' commands still have room."""
        places = asyncio.Semaphore(2 * MAX_BATCH)

        async def deal(current: State) -> None:
            async with places:
                try:
                    await self._dealer.submit(current.table.id, Upkeep(), guess=current)
                except ProblemError as problem:  # the table is still due, so the clock finds it again
                    if not problem.is_passing:
                        log.error("Table %s cannot be dealt: %s", current.table.id, problem.detail)

        await asyncio.gather(*map(deal, tables))
