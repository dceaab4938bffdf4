"""The parts of one running process, wired together, and the work that they do unasked."""

import asyncio
import logging
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import AbstractAsyncContextManager, asynccontextmanager, suppress
from datetime import UTC, datetime
from functools import partial
from pathlib import Path

from prometheus_client import Metric

from polish_bank import Seeds
from polish_bank_api.access.api_keys import Keyring
from polish_bank_api.access.callers import Caller
from polish_bank_api.access.costly_reads import CostlyReads
from polish_bank_api.access.player_tokens import PlayerTokens
from polish_bank_api.access.rate_limits import RateLimits
from polish_bank_api.access.sandbox_keys import WEBHOOK_SECRET
from polish_bank_api.access.secrets import Secrets
from polish_bank_api.audit.checkpoints import Checkpoints
from polish_bank_api.beacon import sources
from polish_bank_api.beacon.choice import BeaconChoice
from polish_bank_api.beacon.sources import BeaconSource, Relays, SandboxBeacon
from polish_bank_api.clock import deals
from polish_bank_api.clock.time_outs import TICK_SECONDS, Clock
from polish_bank_api.crowds import SharedWork, Turnstiles
from polish_bank_api.errors import ProblemError
from polish_bank_api.feed.streams import PAUSE_SECONDS, Hub
from polish_bank_api.log.append import Appender
from polish_bank_api.log.confirmed import Confirmed
from polish_bank_api.metrics import gauges
from polish_bank_api.metrics.counts import Counts
from polish_bank_api.play import recovery, repeats
from polish_bank_api.play.dealer import Dealer
from polish_bank_api.play.seating import Seating
from polish_bank_api.play.time_sources import GivenTime, SystemTime, TimeSource
from polish_bank_api.postgres.pool import DatabaseUrl
from polish_bank_api.postgres.pools import Pools
from polish_bank_api.projections import following
from polish_bank_api.sandbox import Sandbox, SandboxTime
from polish_bank_api.tables.folds import Folds
from polish_bank_api.webhooks import dispatch

log = logging.getLogger(__name__)

BEAT_SECONDS = 0.25
START_SECONDS = 2  # the longest that the start waits for the database
REFRESH_SECONDS = 1
RETRY_SECONDS = 0.5
SCRAPE_SECONDS = 4  # well inside the 10 s that Prometheus waits by default


class Service:
    def __init__(
        self,
        database_url: DatabaseUrl,
        secrets_file: Path,
        *,
        now: Callable[[], datetime] | None = None,
        seeds: Seeds | None = None,
        is_sandbox: bool = False,
        counts: Counts | None = None,
        beacon: BeaconChoice | None = None,
    ) -> None:
        """`now` and `seeds` stand in for this machine's time and for seeds that are derived from the secrets."""
        self._pools = pools = Pools(database_url)
        self.secrets = Secrets(secrets_file)
        self._appender = Appender(pools.commits, held_secrets=lambda: list(self.secrets.generations))
        confirmed = partial(Confirmed, appender=self._appender)
        self._tasks: list[asyncio.Task[None]] = []
        time = SystemTime(pools.play) if now is None else GivenTime(now)
        self.time: TimeSource = SandboxTime(time) if is_sandbox else time
        self.reader = confirmed(pools.reads)
        self.keyring = Keyring(pools.api_keys)
        self.tokens = PlayerTokens(pools.api_keys, self.secrets, now or partial(datetime.now, UTC))
        self.rate_limits = RateLimits()
        self.costly_reads = CostlyReads()
        self._counts = counts or Counts("/")
        self._scraping = SharedWork(at_once=1)
        self.folds = Folds()
        self.turnstiles = Turnstiles()
        self.hub = Hub(confirmed(pools.streams), self.folds, self.turnstiles)
        self.checkpoints = Checkpoints(confirmed(pools.checkpoints), self.secrets)
        self._relays = Relays(beacon or BeaconChoice(), pools.play, now or partial(datetime.now, UTC))
        self.beacons: BeaconSource = SandboxBeacon() if is_sandbox else self._relays
        self.dealer = Dealer(
            pool=pools.play,
            appender=self._appender,
            folds=self.folds,
            secrets=self.secrets,
            seeds=seeds or self.secrets,
            time=self.time,
            keyring=self.keyring,
            beacons=self.beacons,
            on_outcome=self._note_outcome,
        )
        self.seating = Seating(pool=pools.play, dealer=self.dealer, seeds=self.secrets)
        self._deals = deals.Deals(dealer=self.dealer, beacons=self.beacons, time=self.time)
        self.clock = Clock(pool=pools.play, folds=self.folds, dealer=self.dealer, deals=self._deals, time=self.time)
        self.recovery = recovery.Recovery(pool=pools.play, folds=self.folds, dealer=self.dealer)
        self.following = following.Following(pools.background)
        self._dispatch = dispatch.Dispatch(
            pool=pools.background,
            reader=confirmed(pools.background),
            secrets=self.secrets,
            fixed_secret=WEBHOOK_SECRET if is_sandbox else None,
            backs_off=not is_sandbox,  # where nobody can run `webhooks resume`
        )
        self.sandbox = None
        if isinstance(self.time, SandboxTime) and isinstance(self.beacons, SandboxBeacon):
            self.sandbox = Sandbox(
                pool=pools.play,
                folds=self.folds,
                dealer=self.dealer,
                clock=self.clock,
                time=self.time,
                seeds=self.secrets,
                beacon=self.beacons,
            )
        self.play = (self.sandbox or self.dealer).play

    async def metrics(self) -> list[Metric]:
        """The counts are needed most when the database is in trouble, so they never wait for it to recover."""
        self._take_readings()
        try:
            async with asyncio.timeout(SCRAPE_SECONDS):
                stored = await self._scraping.run("gauges", partial(gauges.read, self._pools.reads))
        except (ProblemError, TimeoutError):
            stored = []
        is_up = gauges.gauge("database_up", "1 if the database answered this scrape", bool(stored))
        return [*self._counts.collect(), is_up, *stored]

    async def check_ready(self) -> None:
        """Raise the problem that a command would meet now, if any."""
        await self.time.check()
        await self._appender.commit_nothing()
        if self._appender.is_failing:
            raise ProblemError("unavailable", "The database failed to store the latest commands.")
        await self.secrets.require_current(self._pools.api_keys)

    async def require_unused_key(self, key_scope: str, caller: Caller) -> None:
        await self._appender.commit_nothing()  # so that a command which is being stored with that key is found
        await repeats.require_unused_key(self.reader, key_scope, caller)

    def connected(self) -> AbstractAsyncContextManager[None]:
        return self._pools.open()

    @asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        jobs: list[tuple[Callable[[], Awaitable[object]], float]] = [
            (self._beat, BEAT_SECONDS),
            (self.clock.tick, TICK_SECONDS),
            (self._deals.tick, deals.TICK_SECONDS),
            (self._relays.tick, sources.TICK_SECONDS),
            (self.recovery.tick, recovery.TICK_SECONDS),
            (self.time.check, REFRESH_SECONDS),
            (self._refresh, REFRESH_SECONDS),
            (self._share_counts, REFRESH_SECONDS),
            (self.hub.poll, PAUSE_SECONDS),
            (self.following.tick, following.TICK_SECONDS),
            (self._dispatch.tick, dispatch.TICK_SECONDS),
        ]
        if self.sandbox:
            jobs.append((self.sandbox.tick, TICK_SECONDS))
        async with self.connected():
            self._tasks = tasks = [asyncio.create_task(_repeat(job, seconds)) for job, seconds in jobs]
            try:
                yield
            finally:
                for task in tasks:
                    task.cancel()
                await asyncio.wait(tasks, timeout=5)
                await self._dispatch.close()
                await self._relays.close()

    async def begin_serving(self) -> None:
        """Players can reach this process from now on. Until then it ends no outage, and no turn."""
        self._appender.is_serving = True
        self._tasks.append(taking_stock := asyncio.create_task(self._take_stock()))
        await asyncio.wait([taking_stock], timeout=START_SECONDS)

    def begin_shutdown(self) -> None:
        """Players can no longer reach this process. Unless another is serving, an outage begins now."""
        self._appender.is_serving = False
        self.hub.close()

    async def _beat(self) -> None:
        await self.time.now()  # a process whose time is wrong stores no command
        await self._appender.beat()

    async def _take_stock(self) -> None:
        """So that the first caller already sees what a restore has voided. The repeated jobs report any failure."""
        with suppress(Exception):
            await self._beat()
            await self.recovery.tick()
            await self.keyring.refresh()

    def _note_outcome(self, command: str, outcome: str) -> None:
        self._counts.commands(command, outcome).inc()
        if outcome == "accepted":
            self.hub.notify()

    def _take_readings(self) -> None:
        self._counts.streams.set(len(self.hub.streams()))
        self._counts.beacon_lag.set(self._relays.lag_seconds)

    async def _share_counts(self) -> None:
        self._take_readings()
        self._counts.share()

    async def _refresh(self) -> None:
        self.rate_limits.forget_the_idle()
        self.costly_reads.forget_the_idle()
        streams = self.hub.streams()
        for stream in streams:
            if self.tokens.has_expired(stream.caller):
                stream.end()
        if streams and (ended := await self.keyring.ended({stream.caller for stream in streams})):
            for stream in streams:
                if stream.caller in ended:
                    stream.end()
        await self.keyring.refresh()
        await self.secrets.catch_up(self._pools.api_keys)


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
