"""Ends overdue turns when no request does. Every process runs it; the expected hash lets only one time-out in."""

import asyncio
import logging
from datetime import datetime, timedelta

from polish_bank_api.clock import deadlines
from polish_bank_api.clock.deadlines import Postponement
from polish_bank_api.clock.deals import Deals
from polish_bank_api.errors import ProblemError
from polish_bank_api.play.dealer import Dealer
from polish_bank_api.play.time_sources import TimeSource
from polish_bank_api.postgres.pool import Pool
from polish_bank_api.tables.folds import Folds

log = logging.getLogger(__name__)

TICK_SECONDS = 0.2
AT_ONCE = 200
RETRY_AFTER = timedelta(seconds=0.5)  # less than the shortest turn
RETRY_BROKEN_AFTER = timedelta(seconds=30)


class Clock:
    def __init__(self, *, pool: Pool, folds: Folds, dealer: Dealer, deals: Deals, time: TimeSource) -> None:
        self._deals = deals
        self._pool, self._folds, self._dealer, self._time = pool, folds, dealer, time
        self._set_aside: dict[str, datetime] = {}  # until when, so that no table can crowd out the others
        self._ticking = asyncio.Lock()

    async def tick(self) -> None:
        """Deal with every table that is due now."""
        async with self._ticking:
            now = await self._time.now()
            self._set_aside = {table_id: until for table_id, until in self._set_aside.items() if until > now}
            while due := await deadlines.due(self._pool, now, [*self._set_aside, *self._deals.table_ids], AT_ONCE):
                self._set_aside |= dict.fromkeys(due, now + RETRY_AFTER)
                await self.look_at(due, now)
                if len(due) < AT_ONCE:
                    return

    async def look_at(self, due: dict[str, datetime], now: datetime) -> None:
        """Time out those of the tables that are overdue, hand on those that await a deal, and postpone the rest."""
        overdue, too_early = [], []
        for table_id, loaded in (await self._folds.load_each(self._pool, list(due))).items():
            try:
                if isinstance(loaded, ProblemError):
                    raise loaded
                if loaded.table.is_overdue(now):
                    overdue.append(table_id)
                    continue
                if loaded.table.phase == "dealing":
                    self._deals.expect(loaded)
                if loaded.table.due_at != due[table_id]:
                    too_early.append(Postponement(table_id=table_id, old=due[table_id], new=loaded.table.due_at))
            except Exception as error:  # a damaged table must stop no other's clock
                self._give_up_on(table_id, error, now)
        await asyncio.gather(*(self._time_out(table_id, now) for table_id in overdue))
        if too_early:
            await deadlines.postpone(self._pool, too_early)

    async def _time_out(self, table_id: str, now: datetime) -> None:
        try:
            ended = await self._dealer.run_clock(table_id)
            if ended and ended.state.table.phase == "dealing":
                self._deals.expect(ended.state)
        except Exception as error:
            if not (isinstance(error, ProblemError) and error.is_passing):
                self._give_up_on(table_id, error, now)

    def _give_up_on(self, table_id: str, error: Exception, now: datetime) -> None:
        log.error("The clock cannot run at table %s", table_id, exc_info=error)
        self._set_aside[table_id] = now + RETRY_BROKEN_AFTER
