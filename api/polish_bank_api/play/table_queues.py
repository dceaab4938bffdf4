"""Commands at one table go one at a time: in a bounded queue within a process, and by racing between processes."""

import asyncio
import time
from collections.abc import Awaitable, Callable
from typing import TypeVar

from polish_bank_api.errors import ProblemError
from polish_bank_api.postgres.locks import claim
from polish_bank_api.postgres.pool import Pool

T = TypeVar("T")
Attempt = Callable[[bool], Awaitable[T | None]]  # told whether the table is claimed; gives None if it lost a race

MAX_IN_FLIGHT = 1024
MAX_AT_ONE_TABLE = 256
MAX_CLAIMS = 2  # each holds a connection, and needs the pool to have others left
RACES_BEFORE_CLAIM = 2
PATIENCE_SECONDS = 4


class TableQueues:
    def __init__(self, pool: Pool) -> None:
        self._pool = pool
        self._behind: dict[str, list[asyncio.Future[None]]] = {}  # who waits, at each table that has a command running
        self._claims = asyncio.Semaphore(MAX_CLAIMS)
        self._in_flight = 0

    async def run(self, table_id: str, attempt: Attempt[T]) -> T:
        """Wait for the table, then repeat `attempt` until it does not lose a race with another process."""
        queue = self._behind.get(table_id)
        if self._in_flight >= MAX_IN_FLIGHT or (queue and len(queue) >= MAX_AT_ONE_TABLE - 1):
            raise _overloaded()
        give_up, races, place = time.monotonic() + PATIENCE_SECONDS, 0, None
        self._in_flight += 1
        try:
            if queue is None:
                self._behind[table_id] = []
            else:
                queue.append(place := asyncio.get_running_loop().create_future())
                await place
            while time.monotonic() < give_up:
                result = await (
                    attempt(False) if races < RACES_BEFORE_CLAIM else self._claim(table_id, attempt, give_up)
                )
                if result is not None:
                    return result
                races += 1
            raise _overloaded()
        finally:
            self._in_flight -= 1
            if place is None or not place.cancelled():
                self._admit_next(table_id)

    def _admit_next(self, table_id: str) -> None:
        queue = self._behind[table_id]
        while queue:
            if not (place := queue.pop(0)).cancelled():
                place.set_result(None)
                return
        del self._behind[table_id]

    async def _claim(self, table_id: str, attempt: Attempt[T], give_up: float) -> T | None:
        async with self._claims:
            if time.monotonic() >= give_up:
                return None
            async with claim(self._pool, table_id):
                return await attempt(True)


def _overloaded() -> ProblemError:
    return ProblemError("overloaded", "Too many commands are waiting. This one was not stored: retry shortly.")
