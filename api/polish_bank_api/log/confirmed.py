"""Reads whose rows may leave the process, because no failover can lose them. `postgres/standby.py` explains why."""

from polish_bank_api.log.append import Appender, Extent
from polish_bank_api.postgres.connect import Row
from polish_bank_api.postgres.pool import Pool, unavailable
from polish_bank_api.postgres.queries import Params
from polish_bank_api.postgres.standby import EXTENT


class Confirmed:
    is_patient = False

    def __init__(self, pool: Pool, appender: Appender) -> None:
        self._pool, self._appender = pool, appender
        self._has_standby = False

    async def fetch(self, query: str, params: Params = ()) -> list[Row]:
        """The rows, once any synchronous standby has every record that the query could see."""
        rows, extents = await self._pool.fetch_each((query, params), (EXTENT, ()))
        self._has_standby = bool(extents)
        if not extents:
            return rows
        [[history, last_position]] = extents
        if not self._is_confirmed(seen := Extent(history=history, last_position=last_position)):
            await self._appender.commit_nothing()
            if not self._is_confirmed(seen):
                raise unavailable("it was restarted or replaced during a read")
        return rows

    async def confirm_refusals(self) -> None:
        """Call this after reading refused commands. They have no position in the feed, so `fetch` misses them."""
        if self._has_standby:
            await self._appender.commit_nothing()

    def _is_confirmed(self, seen: Extent) -> bool:
        confirmed = self._appender.confirmed
        return confirmed.history == seen.history and confirmed.last_position >= seen.last_position
