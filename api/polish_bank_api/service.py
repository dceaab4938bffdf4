"""The parts of one running process, wired together, and the work that they do unasked."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import AbstractAsyncContextManager, asynccontextmanager, suppress
from functools import partial
from pathlib import Path

from prometheus_client import Metric

from polish_bank import Seeds
from polish_bank_api.access.api_keys import Keyring
from polish_bank_api.access.callers import Caller
from polish_bank_api.access.costly_reads import CostlyReads
from polish_bank_api.access.player_tokens import PlayerTokens
from polish_bank_api.access.rate_limits import RateLimits
from polish_bank_api.access.secrets import Secrets
from polish_bank_api.audit.checkpoints import Checkpoints
from polish_bank_api.beacon.choice import BeaconChoice
from polish_bank_api.beacon.sources import BeaconSource, Relays, SandboxBeacon
from polish_bank_api.crowds import SharedWork, Turnstiles
from polish_bank_api.errors import ProblemError
from polish_bank_api.feed.streams import Hub
from polish_bank_api.jobs import Job, repeating
from polish_bank_api.log.append import Appender
from polish_bank_api.log.confirmed import Confirmed
from polish_bank_api.metrics import gauges
from polish_bank_api.metrics.counts import Counts
from polish_bank_api.play import repeats
from polish_bank_api.play.cancellations import Cancellations
from polish_bank_api.play.dealer import Dealer
from polish_bank_api.play.heartbeat import Heartbeat
from polish_bank_api.play.moves import Moves
from polish_bank_api.play.queues import Queues
from polish_bank_api.play.seating import Seating
from polish_bank_api.postgres.pool import DatabaseUrl
from polish_bank_api.postgres.pools import Pools
from polish_bank_api.sandbox import Sandbox
from polish_bank_api.tables.folds import Folds
from polish_bank_api.timing.clock import Clock
from polish_bank_api.timing.limits import DEFAULT_LIMITS, Limits
from polish_bank_api.timing.uptime import UNBROKEN
from polish_bank_api.upkeep.deals import Deals
from polish_bank_api.upkeep.recovery import Restores
from polish_bank_api.upkeep.room import Room
from polish_bank_api.upkeep.time_outs import TimeOuts


class Service:
    def __init__(
        self,
        database_url: DatabaseUrl,
        secrets_file: Path,
        *,
        clock: Clock | None = None,
        limits: Limits = DEFAULT_LIMITS,
        seeds: Seeds | None = None,
        is_sandbox: bool = False,
        counts: Counts | None = None,
        beacon: BeaconChoice | None = None,
    ) -> None:
        """`seeds` stands in for those that are derived from the secrets."""
        self.clock, self.limits = clock, limits = clock or Clock(), limits
        self._pools = pools = Pools(database_url, limits)
        self.secrets = Secrets(secrets_file)
        self._appender = Appender(pools.commits, clock, limits, held_secrets=lambda: list(self.secrets.generations))
        confirmed = partial(Confirmed, appender=self._appender)
        self._taking_stock: asyncio.Task[None] | None = None
        self._counts = counts or Counts("/")
        self._scraping = SharedWork(at_once=1)

        # Callers, and what they read
        self.keyring = Keyring(pools.api_keys, limits)
        self.tokens = PlayerTokens(pools.api_keys, self.secrets, clock)
        self.rate_limits = RateLimits(clock, limits)
        self.costly_reads = CostlyReads(clock, limits)
        self.turnstiles = Turnstiles()
        self.reader = confirmed(pools.reads)
        self.folds = folds = Folds()
        self.hub = Hub(confirmed(pools.streams), folds, self.turnstiles, limits)
        self.checkpoints = Checkpoints(confirmed(pools.checkpoints), self._appender, self.secrets, limits)

        # Play
        self._relays = Relays(beacon or BeaconChoice(), pools.play, clock, limits)
        self.beacons: BeaconSource = SandboxBeacon() if is_sandbox else self._relays
        self.queues = queues = Queues(clock, limits)
        self.heartbeat = Heartbeat(appender=self._appender, queues=queues, clock=clock, limits=limits)
        # Heartbeats go by Postgres's time, which says nothing of turns that are dated by the plugin's `now`.
        uptime_at = (lambda table_id: UNBROKEN) if clock.is_given else self.heartbeat.uptime_at
        dealer = Dealer(
            pool=pools.play,
            folds=folds,
            appender=self._appender,
            queues=queues,
            heartbeat=self.heartbeat,
            uptime_at=uptime_at,
            beacons=self.beacons,
            secrets=self.secrets,
            seeds=seeds or self.secrets,
            clock=clock,
            limits=limits,
            count=self._counts.count_command,
            announce_records=self.hub.notify,
        )
        self.moves = Moves(
            dealer=dealer,
            pool=pools.play,
            folds=folds,
            appender=self._appender,
            keyring=self.keyring,
            beacons=self.beacons,
            clock=clock,
            count=self._counts.count_command,
        )
        self.seating = Seating(pool=pools.play, moves=self.moves, secrets=self.secrets, clock=clock, limits=limits)
        self.cancellations = Cancellations(
            dealer=dealer, pool=pools.play, appender=self._appender, secrets=self.secrets, clock=clock
        )
        self.deals = Deals(dealer=dealer, beacons=self.beacons, clock=clock, limits=limits)
        self.time_outs = TimeOuts(
            pool=pools.play,
            folds=folds,
            dealer=dealer,
            deals=self.deals,
            uptime_at=uptime_at,
            is_paused=lambda: self._appender.pause.since is not None,
            clock=clock,
            limits=limits,
        )
        self.room = Room(
            reader=confirmed(pools.play),
            for_status=self.reader,
            folds=folds,
            dealer=dealer,
            appender=self._appender,
            keyring=self.keyring,
            clock=clock,
        )
        self.restores = Restores(pool=pools.play, folds=folds, dealer=dealer)
        self.sandbox = None
        if isinstance(self.beacons, SandboxBeacon):
            self.sandbox = Sandbox(
                pool=pools.play,
                folds=folds,
                dealer=dealer,
                moves=self.moves,
                time_outs=self.time_outs,
                clock=clock,
                seeds=self.secrets,
                beacon=self.beacons,
            )
        self.play = (self.sandbox or self.moves).play

    async def metrics(self) -> list[Metric]:
        """The counts are needed most when the database is in trouble, so they never wait for it to recover."""
        self._take_readings()
        try:
            async with asyncio.timeout(self.limits.scrape):
                stored = await self._scraping.run("gauges", partial(gauges.read, self._pools.reads))
        except (ProblemError, TimeoutError):
            stored = []
        is_up = gauges.gauge("database_up", "1 if the database answered this scrape", bool(stored))
        return [*self._counts.collect(), is_up, *stored]

    async def check_ready(self) -> None:
        """Raise the problem that a command would meet now, if any."""
        await self._appender.commit_nothing()
        await self.heartbeat.require_sound_clock()
        await self.heartbeat.announce()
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
        limits = self.limits
        jobs: list[tuple[Job, float]] = [
            (self._beat_in_time, 0),
            (self._end_overdue_turns, limits.time_out_interval),
            (self._deal, limits.deal_interval),
            (self._relays.tick, limits.beacon_contact_interval),
            (self.restores.tick, limits.refresh_interval),
            (self.room.tick, limits.drain_interval),
            (self.heartbeat.require_sound_clock, limits.refresh_interval),
            (self._refresh, limits.refresh_interval),
            (self._share_counts, limits.refresh_interval),
            (self.hub.poll, limits.stream_pause),
        ]
        async with self.connected():
            try:
                async with repeating(jobs, limits):
                    yield
            finally:
                if self._taking_stock:
                    self._taking_stock.cancel()
                await self._take_leave()
                await self._relays.close()

    async def begin_serving(self) -> None:
        """Players can reach this process from now on. Until then it ends no outage, and no turn."""
        self.heartbeat.is_reachable = True
        self._taking_stock = asyncio.create_task(self._take_stock())
        await asyncio.wait([self._taking_stock], timeout=self.limits.start_wait)

    def begin_shutdown(self) -> None:
        """Players can no longer reach this process. Unless another is serving, an outage begins now."""
        self.heartbeat.is_reachable = False
        self.hub.close()

    async def _take_stock(self) -> None:
        """So that the first caller already sees what a restore has voided. The repeated jobs report any failure."""
        with suppress(Exception):
            await self.heartbeat.beat()
            await self.restores.tick()
            await self.keyring.refresh()

    async def _take_leave(self) -> None:
        """Behind PgBouncer, the other processes could not tell this one's end from its standing still."""
        self.heartbeat.is_reachable = False
        with suppress(ProblemError, TimeoutError):
            async with asyncio.timeout(self.limits.stop_wait):
                await self.heartbeat.beat()

    async def _beat_in_time(self) -> None:
        """The interval runs from the start of one beat to that of the next, since a long gap counts as an outage."""
        began = self.clock.monotonic()
        await self.heartbeat.beat()
        await asyncio.sleep(began + self.limits.beat_interval - self.clock.monotonic())

    async def _end_overdue_turns(self) -> None:
        if self.heartbeat.is_reachable:
            await self.time_outs.tick()
            if self.sandbox:
                await self.sandbox.tick()

    async def _deal(self) -> None:
        await self.deals.await_work()
        await self.deals.tick()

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
