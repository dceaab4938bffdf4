"""The time that goes into the log. A wrong one would end turns early, and then stay in the records for ever."""

import logging
import time
from collections.abc import Callable
from datetime import UTC, datetime, timedelta
from functools import partial
from typing import Protocol

from polish_bank_api.crowds import SharedWork
from polish_bank_api.errors import ProblemError
from polish_bank_api.postgres.pool import Pool
from polish_bank_api.postgres.queries import postgres_time

log = logging.getLogger(__name__)

TOLERANCE = timedelta(seconds=5)


class TimeSource(Protocol):
    is_real: bool  # only then can an outage be told

    async def now(self, table_id: str | None = None) -> datetime:
        """The time at one table, if it is named."""

    async def check(self) -> datetime:
        """The same, but raises the problem if the time cannot be trusted."""


class SystemTime:
    """This machine's time, for as long as it agrees with Postgres's.

    Every reading is compared with the time that Postgres last gave, so a jump is caught at the first reading after it.
    """

    is_real = True

    def __init__(self, pool: Pool) -> None:
        self._pool = pool
        self._postgres_time = datetime.min.replace(tzinfo=UTC)
        self._is_wrong = False
        self._asking = SharedWork(at_once=1)

    async def now(self, table_id: str | None = None) -> datetime:
        reading = _read()
        if self._is_wrong or abs(reading - self._postgres_time) > TOLERANCE:
            return await self.check()
        return reading

    async def check(self) -> datetime:
        """Ask Postgres for its time, and give ours if the two agree."""
        self._postgres_time = await self._asking.run("time", partial(postgres_time, self._pool))
        reading, was_wrong = _read(), self._is_wrong
        ahead = reading - self._postgres_time
        self._is_wrong = abs(ahead) > TOLERANCE
        if not self._is_wrong:
            if was_wrong:
                log.warning("This machine's clock agrees with Postgres's again.")
            return reading
        gap = f"{abs(ahead).total_seconds():,.0f} s {'ahead of' if ahead > timedelta() else 'behind'} the database's"
        if not was_wrong:
            log.error("This machine's clock is %s. Nothing will be written until they agree.", gap)
        raise ProblemError("unavailable", f"This server's clock is {gap}, so it writes nothing. Retry.")


class GivenTime:
    """Whatever time a caller says it is, for tests. It is not compared with Postgres's, and so knows of no outage."""

    is_real = False

    def __init__(self, read: Callable[[], datetime]) -> None:
        self._read = read

    async def now(self, table_id: str | None = None) -> datetime:
        reading = self._read().astimezone(UTC)
        return reading.replace(microsecond=reading.microsecond // 1000 * 1000)

    async def check(self) -> datetime:
        return await self.now()


def _read() -> datetime:
    """To the millisecond that records keep."""
    return datetime.fromtimestamp(time.time_ns() // 1_000_000 / 1000, UTC)
