"""The one loop through which everything at a table goes: load, plan, append, and after a conflict plan again.

The cache is only a guess at a table's state. Every entry, a refusal too, is stored under the hash that it was decided
on, so Postgres turns away whatever came from a wrong guess.
"""

import asyncio
import logging
from collections.abc import Callable, Sequence
from datetime import timedelta
from functools import lru_cache
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from polish_bank import Seeds, TableCreated
from polish_bank_api.access.secrets import Secrets
from polish_bank_api.beacon.sources import BeaconSource
from polish_bank_api.errors import ProblemError
from polish_bank_api.log.append import Appender
from polish_bank_api.log.controls import Pause
from polish_bank_api.log.entries import Outcome
from polish_bank_api.play import exposure, steps
from polish_bank_api.play.answers import Accepted
from polish_bank_api.play.heartbeat import Heartbeat
from polish_bank_api.play.plan import Exposure, Known, Plan, answers, plan
from polish_bank_api.play.queues import Queues
from polish_bank_api.play.requests import Move, NotStored, Recovery, Request
from polish_bank_api.postgres.locks import Claims
from polish_bank_api.postgres.pool import Pool
from polish_bank_api.tables import stays
from polish_bank_api.tables.folds import Folds
from polish_bank_api.tables.state import State
from polish_bank_api.timing.clock import Clock, to_milliseconds
from polish_bank_api.timing.limits import Limits
from polish_bank_api.timing.spans import Timing
from polish_bank_api.timing.uptime import Uptime

log = logging.getLogger(__name__)

CACHED_TABLES = 10_000
RACES_BEFORE_CLAIM = 2

# What an attempt has shown. Whatever is still waiting after it is planned again.
_Result = Literal["nothing_special", "lost_race", "found_restore", "needs_heartbeat"]


class _Guess(Struct):
    state: State | None = None


class Dealer:
    def __init__(
        self,
        *,
        pool: Pool,
        folds: Folds,
        appender: Appender,
        queues: Queues,
        heartbeat: Heartbeat,
        uptime_at: Callable[[str], Uptime],
        beacons: BeaconSource,
        secrets: Secrets,
        seeds: Seeds,
        clock: Clock,
        limits: Limits,
        count: Callable[[str, str], None],
        announce_records: Callable[[], None],
    ) -> None:
        self._pool, self._folds, self._appender, self._queues = pool, folds, appender, queues
        self._heartbeat, self._uptime_at, self._beacons = heartbeat, uptime_at, beacons
        self._secrets, self._seeds, self._clock, self._limits = secrets, seeds, clock, limits
        self._count, self._announce_records = count, announce_records
        self._claims = Claims(pool, limits)
        self._guess_at = lru_cache(CACHED_TABLES)(lambda table_id: _Guess())
        self._served: dict[str, asyncio.Task[None] | None] = {}  # the tables that have requests, with any task

    async def submit(self, table_id: str, request: Request, guess: State | None = None) -> Accepted | NotStored:
        """The answer, once it is durable. A refusal is raised. A `guess` at the table saves loading it, if right."""
        answered = self._queues.add(table_id, request)
        if timing := _timing_of(request):
            timing.begin(self._clock.monotonic())
        if table_id not in self._served:
            if guess:
                self._guess_at(table_id).state = guess
            # Most requests are alone at their table, and need one attempt. That is not worth a task.
            self._served[table_id] = None
            result = None
            try:
                result = await self._attempt(table_id, [request])
            finally:
                if result is None:  # the caller has gone, perhaps during the commit, so it must not be planned again
                    answered.cancel()
                self._go_on(table_id, result or "nothing_special")
        try:
            return await answered
        except ProblemError as problem:
            if timing and problem.is_passing:
                timing.leave_queue(self._clock.monotonic())
            raise

    def _go_on(self, table_id: str, result: _Result) -> None:
        if self._queues.waiting_at(table_id):
            self._served[table_id] = asyncio.create_task(self._serve(table_id, result))
        else:
            del self._served[table_id]

    async def _serve(self, table_id: str, result: _Result) -> None:
        races_lost = 0
        while waiting := self._queues.waiting_at(table_id):
            races_lost = races_lost + 1 if result == "lost_race" else 0
            if result == "needs_heartbeat":
                with self._queues.holding(table_id):
                    await self._heartbeat.await_news()
            result = await self._attempt(table_id, waiting, races_lost >= RACES_BEFORE_CLAIM, result == "found_restore")
        del self._served[table_id]

    async def _attempt(
        self, table_id: str, waiting: list[Request], must_claim: bool = False, suspects_restore: bool = False
    ) -> _Result:
        try:
            if not must_claim:
                return await self._load_plan_append(table_id, waiting, False, suspects_restore)
            async with self._claims.claim(table_id):
                return await self._load_plan_append(table_id, waiting, True, suspects_restore)
        except Exception as error:
            self._queues.fail_all(table_id, error)
            return "nothing_special"

    async def _load_plan_append(
        self, table_id: str, waiting: list[Request], is_claimed: bool, suspects_restore: bool
    ) -> _Result:
        await self._heartbeat.require_sound_clock()
        cached = self._guess_at(table_id)
        guess, cached.state = cached.state, None
        state = guess or await self._load(table_id, waiting[0])
        known = await self._what_is_known(state, waiting, suspects_restore)
        planned = plan(state, known, waiting)
        outcomes = await self._append(planned, is_claimed) if planned.steps else []
        self._take_note(cached, planned, outcomes, known.exposure)
        lacks_secrets = "outdated" in outcomes and await self._secrets.lacks_any(self._pool)
        for request, answer in answers(planned, outcomes, was_loaded=guess is None, lacks_secrets=lacks_secrets):
            self._queues.answer(table_id, request, answer)
        if "exposed" in outcomes:
            return "found_restore"
        if outcomes[:1] == ["stale"]:
            return "lost_race"
        return "nothing_special" if guess or planned.steps or planned.turned_away else "needs_heartbeat"

    async def _load(self, table_id: str, first: Request) -> State:
        if isinstance(first, Move) and isinstance(first.command, TableCreated):
            return steps.before_creation(table_id, first.command, to_milliseconds(first.arrived_at))
        return await self._folds.load(self._pool, table_id)

    async def _what_is_known(self, state: State, waiting: Sequence[Request], suspects_restore: bool) -> Known:
        """Postgres is asked about restores, the beacon and stays only when the plan could depend on them."""
        table, clock = state.table, self._clock
        suspects_restore = suspects_restore or Recovery in map(type, waiting)
        exposed = await exposure.of_open_round(self._pool, state) if suspects_restore else None
        beacon = table.rules.beacon
        news = await self._beacons.news(beacon, table, clock.now(table.id)) if beacon else None
        players = {player for each in waiting if isinstance(each, Move) and (player := each.player_in_stay)}
        in_stays = await stays.references(self._pool, table.id, players, state.head.version) if players else {}
        return Known(
            now=clock.now(table.id),
            uptime=self._uptime_at(table.id),
            pause=self._pause_at(table.id),
            exposure=exposed,
            beacon=news,
            stays=in_stays,
            system_lead=clock.system_lead(),
            database_time=clock.database_time(),
            seeds=self._seeds,
            signer=self._secrets.signer,
            limits=self._limits,
        )

    def _pause_at(self, table_id: str) -> Pause:
        pause, lead = self._appender.pause, self._clock.leads.get(table_id)
        return (
            replace(pause, resumed_at=pause.resumed_at + timedelta(seconds=lead))
            if lead and pause.resumed_at
            else pause
        )

    async def _append(self, planned: Plan, is_claimed: bool) -> list[Outcome]:
        began = self._clock.monotonic()
        committed = self._appender.append([step.entry for step, _ in planned.steps], is_claimed=is_claimed)
        last, request = planned.steps[-1]
        if isinstance(request, Move) and isinstance(accepted := last.answer, Accepted):
            asyncio.get_running_loop().call_soon(lambda: accepted.answer)  # it is worked out while Postgres commits
        try:
            return (await committed).outcomes
        finally:
            ended = self._clock.monotonic()
            for _, request in planned.steps:
                if timing := _timing_of(request):
                    timing.add_commit(began, ended)

    def _take_note(self, cached: _Guess, planned: Plan, outcomes: Sequence[Outcome], exposed: Exposure | None) -> None:
        """Tell the cache, the metrics, the streams and the server log what has been stored."""
        for (step, request), outcome in zip(planned.steps, outcomes, strict=True):
            if outcome != "stored":
                continue
            cached.state = step.after
            self._count(step.entry.name, "refused" if step.entry.code else "accepted")
            if step.entry.records:
                self._announce_records()
            if exposed and step.entry.name == "void_round" and not isinstance(request, Move):
                log.warning("Voided round %s at table %s. %s", exposed.round, step.entry.table_id, exposed.why)


def _timing_of(request: Request | None) -> Timing | None:
    return request.caller.timing if isinstance(request, Move) else None
