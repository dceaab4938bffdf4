"""Work that is repeated in the background, for as long as a service runs."""

import asyncio
import logging
from collections.abc import AsyncIterator, Awaitable, Callable, Iterable
from contextlib import asynccontextmanager

from polish_bank_api.errors import ProblemError
from polish_bank_api.timing.limits import Limits

log = logging.getLogger(__name__)

Job = Callable[[], Awaitable[object]]


@asynccontextmanager
async def repeating(jobs: Iterable[tuple[Job, float]], limits: Limits) -> AsyncIterator[None]:
    """Each job comes with the seconds to rest after it. One that fails is tried again."""
    tasks = [asyncio.create_task(_repeat(job, seconds, limits)) for job, seconds in jobs]
    try:
        yield
    finally:
        for task in tasks:
            task.cancel()
        await asyncio.wait(tasks, timeout=limits.stop_wait)


async def _repeat(job: Job, seconds: float, limits: Limits) -> None:
    task = asyncio.current_task()
    while task and not task.cancelling():  # a job may turn its cancellation into a database error
        try:
            await job()
        except ProblemError:  # an outage, which has been logged
            await asyncio.sleep(limits.job_retry)
        except Exception:
            log.exception("A background job failed")
            await asyncio.sleep(limits.job_retry)
        await asyncio.sleep(seconds)
