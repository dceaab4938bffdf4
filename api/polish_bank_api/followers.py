"""What follows the feed: the projections and the webhooks.

They have a thread, an event loop and connections of their own, so that neither they nor the commands wait for the
other's turn. `serve` runs them in its supervisor, where they do not share the commands' interpreter either.
"""

from collections.abc import AsyncIterator, Iterator
from contextlib import aclosing, asynccontextmanager, contextmanager
from pathlib import Path

from anyio.from_thread import start_blocking_portal

from polish_bank_api.access.sandbox_keys import WEBHOOK_SECRET
from polish_bank_api.access.secrets import Secrets
from polish_bank_api.jobs import repeating
from polish_bank_api.log.append import Appender
from polish_bank_api.log.confirmed import Confirmed
from polish_bank_api.postgres.line import Line
from polish_bank_api.postgres.pool import DatabaseUrl, Pool
from polish_bank_api.projections.following import Following
from polish_bank_api.timing.clock import Clock
from polish_bank_api.timing.limits import DEFAULT_LIMITS, Limits
from polish_bank_api.webhooks.dispatch import Dispatch

CONNECTIONS = 3  # one of which only confirms what a synchronous standby has


@contextmanager
def following_the_feed(
    database_url: DatabaseUrl, secrets_file: Path, *, is_sandbox: bool, limits: Limits = DEFAULT_LIMITS
) -> Iterator[None]:
    with (
        start_blocking_portal(backend_options={"use_uvloop": True}) as thread,
        thread.wrap_async_context_manager(_running(database_url, Secrets(secrets_file), is_sandbox, limits)),
    ):
        yield


@asynccontextmanager
async def _running(url: DatabaseUrl, secrets: Secrets, is_sandbox: bool, limits: Limits) -> AsyncIterator[None]:
    clock = Clock()
    pool, line = Pool(url, CONNECTIONS - 1, limits, use="followers"), Line(url, limits, use="followers", kept_open=0)
    async with pool, line:
        dispatch = Dispatch(
            pool=pool,
            reader=Confirmed(pool, Appender(line, clock, limits, held_secrets=list)),
            secrets=secrets,
            limits=limits,
            fixed_secret=WEBHOOK_SECRET if is_sandbox else None,
            backs_off=not is_sandbox,  # where nobody can run `webhooks resume`
        )
        jobs = Following(pool, clock, limits).tick, dispatch.tick
        async with aclosing(dispatch), repeating(((job, limits.refresh_interval) for job in jobs), limits):
            yield
