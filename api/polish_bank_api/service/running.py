"""The parts of one running process, wired together, and the work that they do unasked."""

import asyncio
import logging
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager
from datetime import datetime
from functools import partial
from pathlib import Path

from polish_bank import Seeds
from polish_bank_api.errors import ProblemError
from polish_bank_api.service import following
from polish_bank_api.service.api_keys import Keyring
from polish_bank_api.service.clock import TICK_SECONDS, Clock
from polish_bank_api.service.dealer import Dealer
from polish_bank_api.service.folds import Folds
from polish_bank_api.service.sandbox import WEBHOOK_SECRET, Sandbox
from polish_bank_api.service.secrets import Secrets
from polish_bank_api.service.streams import Hub
from polish_bank_api.service.time_sources import GivenTime, SystemTime, TimeSource
from polish_bank_api.service.webhooks import deliveries, dispatch
from polish_bank_api.store import webhooks
from polish_bank_api.store.append import Appender
from polish_bank_api.store.confirmed import Confirmed
from polish_bank_api.store.pool import Pool
from polish_bank_api.store.webhooks import Lag, Webhook

log = logging.getLogger(__name__)

READ_CONNECTIONS = 8
BACKGROUND_CONNECTIONS = 3
REFRESH_SECONDS = 1
RETRY_SECONDS = 0.5


class Service:
    def __init__(
        self,
        database_url: str,
        secrets_file: Path,
        *,
        now: Callable[[], datetime] | None = None,
        seeds: Seeds | None = None,
        sandbox: Sandbox | None = None,
    ) -> None:
        """`now` and `seeds` stand in for this machine's time and for seeds that are derived from the secrets."""
        self._pool = Pool(database_url, READ_CONNECTIONS)
        self._write_pool = Pool(database_url, 1)  # its own, so that no flood of reads holds up a commit
        self._background_pool = Pool(database_url, BACKGROUND_CONNECTIONS)  # so that webhooks take none from requests
        self.sandbox = sandbox
        self._appender = Appender(self._write_pool)
        self.time: TimeSource = SystemTime(self._pool) if now is None else GivenTime(now)
        self.reader = Confirmed(self._pool, self._appender)
        self.secrets = Secrets(secrets_file)
        self.keyring = Keyring(self._pool)
        self.folds = Folds()
        self.hub = Hub(self.reader)
        self.dealer = Dealer(
            pool=self._pool,
            appender=self._appender,
            folds=self.folds,
            secrets=self.secrets,
            seeds=seeds or self.secrets,
            time=self.time,
            on_commit=self.hub.notify,
            sandbox=sandbox,
        )
        self.clock = Clock(pool=self._pool, reader=self.reader, folds=self.folds, dealer=self.dealer, time=self.time)
        self.following = following.Following(self._background_pool)
        background_reader = Confirmed(self._background_pool, self._appender)
        self._dispatch = dispatch.Dispatch(
            pool=self._background_pool,
            reader=background_reader,
            secret_of=self._webhook_secret,
            backs_off=sandbox is None,  # nobody can run `webhooks resume` there
        )

    async def webhook_lags(self) -> list[tuple[Webhook, Lag]]:
        return await webhooks.with_lags(self._pool)

    async def check_ready(self) -> None:
        """Raise the problem that a command would meet now, if any."""
        await self.time.check()
        await self._appender.commit_nothing()
        if self._appender.is_failing:
            raise ProblemError("unavailable", "The database failed to store the latest commands.")

    @asynccontextmanager
    async def connected(self) -> AsyncIterator[None]:
        async with self._pool, self._write_pool, self._background_pool:
            yield

    @asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        jobs: list[tuple[Callable[[], Awaitable[object]], float]] = [
            (self.clock.tick, TICK_SECONDS),
            (self.time.check, REFRESH_SECONDS),
            (self._refresh, REFRESH_SECONDS),
            (self.hub.poll, 0),
            (self.following.tick, following.TICK_SECONDS),
            (self._dispatch.tick, dispatch.TICK_SECONDS),
        ]
        if self.sandbox:
            jobs.append((partial(self.clock.tick_ahead, self.sandbox.ahead), TICK_SECONDS))
        async with self.connected():
            tasks = [asyncio.create_task(_repeat(job, seconds)) for job, seconds in jobs]
            try:
                yield
            finally:
                for task in tasks:
                    task.cancel()
                await asyncio.wait(tasks, timeout=5)
                await self._dispatch.close()

    def _webhook_secret(self, webhook: Webhook) -> str | None:
        if self.sandbox:
            return WEBHOOK_SECRET
        generation = self.secrets.generation(webhook.generation)
        return None if generation is None else deliveries.secret_of(generation, webhook.id, webhook.url)

    async def _refresh(self) -> None:
        self.secrets.refresh()
        revoked = await self.keyring.revoked({stream.key_id for stream in self.hub.streams()})
        for stream in self.hub.streams():
            if stream.key_id in revoked:
                stream.end()


async def _repeat(job: Callable[[], Awaitable[object]], seconds: float) -> None:
    task = asyncio.current_task()
    while task and not task.cancelling():  # a job may turn its cancellation into a database error
        try:
            await job()
        except ProblemError:  # an outage, which has been logged
            await asyncio.sleep(RETRY_SECONDS)
        except Exception:
            log.exception("A background job failed")
            await asyncio.sleep(RETRY_SECONDS)
        await asyncio.sleep(seconds)
