"""Ends overdue turns when no request does. Every process runs it; the expected hash lets only one time-out in."""

import asyncio
import logging
import time

from polish_bank_api.errors import ProblemError
from polish_bank_api.service.dealer import Dealer, Now
from polish_bank_api.store import reads
from polish_bank_api.store.pool import Pool

log = logging.getLogger(__name__)

TICK_SECONDS = 0.2
AT_ONCE = 200
RETRY_SECONDS = 0.5  # less than the shortest turn
BROKEN_SECONDS = 30


class Clock:
    def __init__(self, pool: Pool, dealer: Dealer, now: Now) -> None:
        self._pool, self._dealer, self._now = pool, dealer, now
        self._set_aside: dict[str, float] = {}  # until when, so that no table can crowd out the others

    async def tick(self) -> None:
        self._set_aside = {table: until for table, until in self._set_aside.items() if until > time.monotonic()}
        while True:
            due = await reads.overdue(self._pool, await self._now(), list(self._set_aside), AT_ONCE)
            await asyncio.gather(*map(self._time_out, due))
            if len(due) < AT_ONCE:
                return

    async def _time_out(self, table_id: str) -> None:
        self._set_aside[table_id] = time.monotonic() + RETRY_SECONDS
        try:
            await self._dealer.run_clock(table_id)
        except Exception as error:
            if not (isinstance(error, ProblemError) and error.code in ("unavailable", "overloaded")):
                log.exception("The clock cannot run at table %s", table_id)
                self._set_aside[table_id] = time.monotonic() + BROKEN_SECONDS
