"""Runs commands: load, decide, append, and decide again if the table has moved meanwhile.

The cache is only a guess at a table's head. Every outcome, a refusal too, is stored under the hash
that it was decided on, so Postgres turns away whatever came from a wrong guess.
"""

import logging
import uuid
from collections import OrderedDict
from collections.abc import Awaitable, Callable
from datetime import datetime, timedelta
from functools import partial
from typing import cast

import msgspec
from msgspec.structs import replace

from polish_bank import Command, RestartTurn, Rules, Seeds, TimeOut, VoidRound, decide
from polish_bank.shuffle import seed_key_id
from polish_bank_api.access.api_keys import unauthorized
from polish_bank_api.access.callers import CLOCK, Caller, scope_for
from polish_bank_api.access.generations import known_generations
from polish_bank_api.access.secrets import Secrets
from polish_bank_api.errors import ProblemCode, ProblemError
from polish_bank_api.log import commands, records
from polish_bank_api.log.append import Appender, Entry, Outcome
from polish_bank_api.play import exposure, steps
from polish_bank_api.play.answers import Accepted
from polish_bank_api.play.steps import Step
from polish_bank_api.play.table_queues import TableQueues
from polish_bank_api.play.time_sources import TimeSource
from polish_bank_api.postgres.pool import Pool
from polish_bank_api.tables.folds import Folds
from polish_bank_api.tables.state import State

log = logging.getLogger(__name__)

CACHED_TABLES = 10_000
SERVER = Caller("polish-bank serve")
# An outage is seen to end a moment late, and by Postgres's clock. A turn that began in that moment is a whole one.
OUTAGE_SLACK = timedelta(milliseconds=250)


class Dealer:
    def __init__(
        self,
        *,
        pool: Pool,
        appender: Appender,
        folds: Folds,
        secrets: Secrets,
        seeds: Seeds,
        time: TimeSource,
        on_commit: Callable[[], None],
    ) -> None:
        self._pool, self._appender, self._folds = pool, appender, folds
        self._secrets, self._seeds, self._time, self._on_commit = secrets, seeds, time, on_commit
        self._cache: OrderedDict[str, State] = OrderedDict()
        self._queues = TableQueues(pool)

    async def create(self, rules: Rules, labels: dict[str, str], request: object, caller: Caller) -> Accepted:
        """Create a table. `request` is what the caller sent, which a repeat of its idempotency key must match."""
        caller.require("play")
        now = await self._time.now()
        step = steps.create(str(uuid.uuid4()), rules, labels, request, caller, now, self._secrets.signer)
        return await self._queues.run(step.entry.table_id, partial(self._store, step))

    def play(self, table_id: str, command: Command, caller: Caller) -> Awaitable[Accepted]:
        """Run a command, and answer once it is durable. A refusal is raised, also once it is durable."""
        caller.require(scope_for(command))
        return self._queues.run(table_id, partial(self._play, table_id, command, caller))

    async def run_clock(self, table_id: str) -> Accepted | None:
        """End the table's turn, unless someone else has. Nothing is appended then, so the cache cannot be used."""

        async def attempt(claimed: bool) -> Accepted | State | None:
            current = await self._load(table_id)
            at = await self._time_at(current)
            return await self._end_turn(current, at, claimed) if current.table.is_overdue(at) else current

        outcome = await self._queues.run(table_id, attempt)
        return outcome if isinstance(outcome, Accepted) else None

    async def void_if_exposed(self, table_id: str, caller: Caller) -> bool:
        """Whether the table had an open round whose seed may be public."""
        return await self._queues.run(table_id, partial(self._void_if_exposed, table_id, caller))

    async def _play(self, table_id: str, command: Command, caller: Caller, claimed: bool) -> Accepted | None:
        current = self._cache.get(table_id) or await self._load(table_id)
        at = await self._time_at(current)
        if current.table.is_overdue(at):
            if not (ended := await self._end_turn(current, at, claimed)):
                return None
            current, at = ended.state, ended.state.occurred_at
        return await self._store(self._decide(current, command, caller, at), claimed)

    async def _end_turn(self, current: State, at: datetime, claimed: bool) -> Accepted | None:
        """Time the table out. Only the database knows whether an outage took part of the turn, so it has the say."""
        if not self._appender.is_serving:  # it is too soon to tell whether this is the beginning of an outage
            raise ProblemError("unavailable", "This server is starting or stopping. Nothing was stored: retry.")
        time_out = self._decide(current, TimeOut(), CLOCK, at)
        if current.table.deadline and self._time.is_real:
            time_out.entry.turn_had_begun_at = current.table.turn_began + OUTAGE_SLACK
        outcome = await self._append(time_out, claimed)
        if outcome == "interrupted":
            restarted_at = max(at, await self._time_at(current))
            return await self._store(self._decide(current, RestartTurn(), CLOCK, restarted_at), claimed)
        return await self._answer(time_out, outcome)

    async def _void_if_exposed(self, table_id: str, caller: Caller, claimed: bool) -> bool | None:
        """An overdue turn is restarted first, because its time-out could deal the round."""
        current = await self._load(table_id)
        why = current.table.round_is_open and await exposure.why_exposed(self._pool, table_id, current.fold_from)
        if not why:
            return False
        void, at = VoidRound(round=current.table.round, note=why), await self._time_at(current)
        restart: list[tuple[Command, Caller]] = [(RestartTurn(), CLOCK)] if current.table.is_overdue(at) else []
        for command, by in [*restart, (void, caller)]:
            step = self._decide(current, command, by, at)
            step.entry.open_round_version = None
            if not (stored := await self._store(step, claimed)):
                return None
            current = stored.state
        log.warning("Voided round %s at table %s. %s", void.round, table_id, why)
        return True

    async def _time_at(self, current: State) -> datetime:
        """A table's time never runs backwards."""
        return max(await self._time.now(current.table.id), current.occurred_at)

    async def _load(self, table_id: str, version: int | None = None) -> State:
        return await self._folds.load(self._pool, table_id, version)

    def _decide(self, current: State, command: Command, caller: Caller, at: datetime) -> Step:
        table = current.table
        decided = decide(table, command, at, self._seeds)
        step = steps.step(current, command, decided, caller, at, self._secrets.signer)
        voided = "round_voided" in (step.entry.types or ())
        if voided and table.seed_ref and self._seeds.reveal(table.id, table.round, table.seed_ref) is None:
            return replace(step, lost_seed=table.seed_ref)
        return step

    async def _store(self, step: Step, claimed: bool) -> Accepted | None:
        """The step's answer, or None if it must be decided again."""
        return await self._answer(step, await self._append(step, claimed))

    async def _append(self, step: Step, claimed: bool) -> Outcome:
        if step.lost_seed and seed_key_id(step.lost_seed) in await known_generations(self._pool):
            # The key is not lost at all: a rotation has yet to reach this machine.
            raise ProblemError("unavailable", "This server lacks the newest secrets. Nothing was stored: retry.")
        step.entry.claimed = claimed
        self._cache.pop(step.entry.table_id, None)
        return await self._appender.append(step.entry)

    async def _answer(self, step: Step, outcome: Outcome) -> Accepted | None:
        entry = step.entry
        if outcome == "exposed":
            await self._void_if_exposed(entry.table_id, SERVER, entry.claimed)
        if outcome in ("stale", "exposed", "interrupted"):
            return None
        if outcome == "revoked":
            raise unauthorized()
        if outcome == "repeated":
            return await self._first_answer(entry)
        self._cache[entry.table_id] = step.after
        if len(self._cache) > CACHED_TABLES:
            self._cache.popitem(last=False)
        if entry.receipt is None:
            raise _refusal(entry.code, entry.detail)
        self._on_commit()
        return Accepted(records=step.records, state=step.after, receipt=entry.receipt)

    async def _first_answer(self, entry: Entry) -> Accepted | None:
        """Answers are not stored, since the log gives the same one for ever."""
        first = await commands.by_key(self._pool, entry)
        if first is None:  # the database was restored just now
            return None
        if (first.name, msgspec.json.decode(first.request)) != (entry.name, msgspec.json.decode(entry.request)):
            detail = f"That Idempotency-Key was used for a different request, a {first.name}. Use a new key."
            raise ProblemError("idempotency_key_reused", detail)
        if first.receipt is None:
            raise _refusal(first.code, first.detail)
        stored = await records.of_table(self._pool, first.table_id, first.version - first.events + 1, first.events)
        after = await self._load(first.table_id, first.version)
        return Accepted(records=[row.record for row in stored], state=after, receipt=first.receipt)


def _refusal(code: str | None, detail: str | None) -> ProblemError:
    return ProblemError(cast("ProblemCode", code), detail or "")
