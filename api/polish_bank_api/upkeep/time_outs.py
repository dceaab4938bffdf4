"""Ends overdue turns when no request does. Every process runs it; the expected hash lets only one time-out in."""

import asyncio
import logging
from collections.abc import Callable
from datetime import datetime, timedelta

from polish_bank_api.errors import ProblemError
from polish_bank_api.play.answers import Accepted
from polish_bank_api.play.dealer import Dealer
from polish_bank_api.play.requests import Upkeep
from polish_bank_api.postgres.pool import Pool
from polish_bank_api.tables.folds import Folds
from polish_bank_api.tables.state import State
from polish_bank_api.timing.clock import Clock
from polish_bank_api.timing.limits import Limits
from polish_bank_api.timing.uptime import Uptime
from polish_bank_api.upkeep import deadlines
from polish_bank_api.upkeep.deadlines import Postponement
from polish_bank_api.upkeep.deals import Deals

log = logging.getLogger(__name__)

AT_ONCE = 200


class TimeOuts:
    def __init__(
        self,
        *,
        pool: Pool,
        folds: Folds,
        dealer: Dealer,
        deals: Deals,
        uptime_at: Callable[[str], Uptime],
        is_paused: Callable[[], bool],
        clock: Clock,
        limits: Limits,
    ) -> None:
        self._pool, self._folds, self._dealer, self._deals = pool, folds, dealer, deals
        self._uptime_at, self._clock, self._limits = uptime_at, clock, limits
        self._set_aside: dict[str, datetime] = {}  # until when, so that no table can crowd out the others
        self._is_paused, self._was_paused = is_paused, False
        self._ticking = asyncio.Lock()

    async def tick(self) -> None:
        """Deal with every table whose deadline has passed, and has been passed by every process's heartbeat."""
        async with self._ticking:
            now = self._clock.now()
            due_by = min(now, self._uptime_at("").through)
            has_resumed, self._was_paused = self._was_paused and not self._is_paused(), self._is_paused()
            self._set_aside = {
                each: until for each, until in self._set_aside.items() if until > now and not has_resumed
            }
            while due := await deadlines.due(self._pool, due_by, [*self._set_aside, *self._deals.table_ids], AT_ONCE):
                self._set_aside |= dict.fromkeys(due, now + timedelta(seconds=self._limits.time_out_retry))
                await self.look_at(due)
                if len(due) < AT_ONCE:
                    return

    async def look_at(self, due: dict[str, datetime]) -> None:
        """Time out those of the tables that are overdue, hand on those that await a deal, and postpone the rest."""
        overdue, too_early = [], []
        for table_id, loaded in (await self._folds.load_each(self._pool, list(due))).items():
            try:
                if isinstance(loaded, ProblemError):
                    raise loaded
                if loaded.table.is_overdue(self._clock.now(table_id)):
                    overdue.append(loaded)
                    continue
                self._deals.expect(loaded)
                if loaded.table.due_at != due[table_id]:
                    too_early.append(Postponement(table_id=table_id, old=due[table_id], new=loaded.table.due_at))
            except Exception as error:  # a damaged table must stop no other's clock
                self._give_up_on(table_id, error)
        await asyncio.gather(*map(self._time_out, overdue))
        if too_early:
            await deadlines.postpone(self._pool, too_early)

    async def _time_out(self, overdue: State) -> None:
        try:
            if isinstance(ended := await self._dealer.submit(overdue.table.id, Upkeep(), guess=overdue), Accepted):
                self._deals.expect(ended.state)
            elif self._is_paused():  # its turn stays overdue until its next command
                self._was_paused = True
                self._set_aside[overdue.table.id] = self._clock.now() + timedelta(seconds=self._limits.pause_retry)
        except Exception as error:
            if not (isinstance(error, ProblemError) and error.is_passing):
                self._give_up_on(overdue.table.id, error)

    def _give_up_on(self, table_id: str, error: Exception) -> None:
        log.error("The clock cannot run at table %s", table_id, exc_info=error)
        self._set_aside[table_id] = self._clock.now() + timedelta(seconds=self._limits.damage_retry)
