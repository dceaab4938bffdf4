"""Finding out when there was an outage, so that none costs a player a turn.

Each process commits a heartbeat several times a second, by the same path as a command. So whatever holds a command up
holds a beat up too: a busy event loop, a stopped process, a slow Postgres. A beat also says up to what time the process
has answered all its moves. The SQL function beat() puts all the processes' beats together into an `Uptime`.
"""

import asyncio
import logging
import uuid
from contextlib import suppress

from msgspec.structs import replace

from polish_bank_api.errors import ProblemError
from polish_bank_api.log.append import Appender
from polish_bank_api.log.entries import Beat
from polish_bank_api.play.queues import Queues
from polish_bank_api.timing.clock import Clock, to_milliseconds
from polish_bank_api.timing.limits import Limits
from polish_bank_api.timing.uptime import UNKNOWN, Uptime

log = logging.getLogger(__name__)


class Heartbeat:
    def __init__(self, *, appender: Appender, queues: Queues, clock: Clock, limits: Limits) -> None:
        self._appender, self._queues, self._clock, self._limits = appender, queues, clock, limits
        self._process = str(uuid.uuid4())
        self._uptime = UNKNOWN
        self._reported_failures = 0
        self._beating = asyncio.Lock()
        self._has_beaten = asyncio.Event()
        self._was_serving = self._was_clock_wrong = False
        self.is_reachable = False  # whether players can send this process commands

    def uptime_at(self, table_id: str) -> Uptime:
        lead = self._clock.leads.get(table_id)
        return self._uptime.shifted(lead) if lead else self._uptime

    async def beat(self) -> None:
        async with self._beating:
            wait, failures = self._queues.longest_wait(), self._queues.failures
            is_finishing = self._was_serving and wait is not None
            # Late moves wait for this very beat. If they held it back, each would wait for all those before it.
            timely_wait = self._queues.longest_wait(of_late_moves_too=False) or 0
            beat = Beat(
                process=self._process,
                is_serving=(self.is_reachable or is_finishing) and not self._is_clock_wrong(),
                answered_through=self._clock.database_time() - timely_wait,
                has_failed=failures > self._reported_failures or (wait or 0) > self._limits.longest_stall,
                longest_stall=self._limits.longest_stall,
                silent_process_life=self._limits.silent_process_life,
            )
            if not (self.is_reachable or self._was_serving or beat.has_failed):
                return  # it has not begun to serve, or has said already that it has stopped
            uptime = await self._appender.beat(beat) or UNKNOWN
            self._uptime = replace(uptime, since=to_milliseconds(uptime.since.timestamp()))  # like a turn's start
            self._was_serving, self._reported_failures = beat.is_serving, failures
        self._has_beaten.set()  # which wakes all who are waiting, although it is cleared at once
        self._has_beaten.clear()

    async def announce(self) -> None:
        """The other processes wait only for one that they know to be serving. Call this before inviting moves."""
        if not self._was_serving:
            await self.beat()

    async def await_news(self) -> None:
        """Wait for the next beat, but not for long if it fails."""
        with suppress(TimeoutError):
            async with asyncio.timeout(self._limits.longest_stall):
                await self._has_beaten.wait()

    async def require_sound_clock(self) -> None:
        """A wrong time would end turns early, and stay in the records for ever. Either clock may be the wrong one."""
        if self._clock.has_reading and not (self._was_clock_wrong or self._is_clock_wrong()):
            return
        await self._appender.commit_nothing()  # for a new reading, in case Postgres's clock has jumped
        was_wrong, self._was_clock_wrong = self._was_clock_wrong, self._is_clock_wrong()
        if not self._was_clock_wrong:
            if was_wrong:
                log.warning("This machine's clock agrees with Postgres's again.")
            return
        lead = self._clock.system_lead()
        gap = f"{abs(lead):,.0f} s {'ahead of' if lead > 0 else 'behind'} the database's"
        if not was_wrong:
            log.error("This machine's clock is %s. Nothing will be written until they agree.", gap)
        raise ProblemError("unavailable", f"This server's clock is {gap}, so it writes nothing. Retry.")

    def _is_clock_wrong(self) -> bool:
        return abs(self._clock.system_lead()) > self._limits.clock_tolerance
