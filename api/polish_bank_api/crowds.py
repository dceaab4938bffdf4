"""Serving thousands of callers at once without making play wait.

Everything in a process shares one event loop, and a command needs a dozen turns of it. If each turn served a whole
crowd, a command would take seconds. So a crowd goes through a `Turnstile`, and its work is done once, as `SharedWork`.
"""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable, Hashable
from contextlib import AsyncExitStack, asynccontextmanager
from typing import Any, TypeVar

from polish_bank_api.errors import ProblemError

T = TypeVar("T")

CALLERS_PER_TURN = 8
DELIVERIES_PER_TURN = 64  # each takes far less time than a request


class Turnstile:
    """Lets a few callers through in each turn of the event loop, in the order in which they came."""

    def __init__(self, per_turn: int = CALLERS_PER_TURN) -> None:
        self._places = asyncio.Semaphore(per_turn)

    async def wait(self) -> None:
        async with self._places:
            await asyncio.sleep(0)


class Turnstiles:
    """One for each kind of caller, so that no crowd holds up another kind. Commands and the clock need none."""

    def __init__(self) -> None:
        self.strangers = Turnstile()  # who have no API key
        self.health_checks = Turnstile()
        self.reads = Turnstile()
        self.streams = Turnstile()  # and polls of the feed, as they open or catch up
        self.deliveries = Turnstile(DELIVERIES_PER_TURN)  # to the streams that are up to date


class Places:
    """A few places, for which a caller waits only so long."""

    def __init__(self, count: int, patience_seconds: float | None) -> None:
        self._free, self._patience_seconds = asyncio.Semaphore(count), patience_seconds

    @asynccontextmanager
    async def one(self) -> AsyncIterator[None]:
        try:
            async with asyncio.timeout(self._patience_seconds):
                await self._free.acquire()
        except TimeoutError:
            raise ProblemError("overloaded", "Too many requests of this kind are waiting. Retry shortly.") from None
        try:
            yield
        finally:
            self._free.release()


class SharedWork:
    """Runs a few jobs at a time, and each only once for all who are waiting for it.

    Nobody joins a job that has begun, so no answer is older than its question.
    """

    def __init__(self, at_once: int, patience_seconds: float | None = None) -> None:
        """Set a patience if callers can choose the jobs' names, and so make the queue long."""
        self._places = Places(at_once, patience_seconds)
        self._waiting: dict[Hashable, asyncio.Task[Any]] = {}

    async def run(self, name: Hashable, job: Callable[[], Awaitable[T]]) -> T:
        """Jobs with equal names must do the same. A caller that is cancelled does not interrupt the job."""
        if name not in self._waiting:
            self._waiting[name] = asyncio.create_task(self._run_in_turn(name, job))
        result: T = await asyncio.shield(self._waiting[name])
        return result

    async def _run_in_turn(self, name: Hashable, job: Callable[[], Awaitable[T]]) -> T:
        async with AsyncExitStack() as held:
            try:
                await held.enter_async_context(self._places.one())
            finally:
                del self._waiting[name]
            return await job()
