"""Runs commands: load, decide, append, and decide again if the table has moved meanwhile.

The cache is only a guess at a table's head. Every outcome, a refusal too, is stored under the hash
that it was decided on, so Postgres turns away whatever came from a wrong guess.
"""

import asyncio
import time
import uuid
from collections import OrderedDict
from collections.abc import Awaitable, Callable
from datetime import UTC, datetime, timedelta
from typing import TypeVar, cast

import msgspec
from msgspec import Struct

from polish_bank import Command, Rules, TimeOut, decide
from polish_bank.events import RoundVoided
from polish_bank.shuffle import seed_key_id
from polish_bank_api.errors import ProblemCode, ProblemError
from polish_bank_api.service import state
from polish_bank_api.service.api_keys import unauthorized
from polish_bank_api.service.secrets import Secrets
from polish_bank_api.service.state import CLOCK, Caller, State, Step
from polish_bank_api.store import keys, reads
from polish_bank_api.store.append import Appender, Entry, claim
from polish_bank_api.store.pool import Pool

T = TypeVar("T")

CACHED_TABLES = 10_000
MAX_IN_FLIGHT = 1024
MAX_AT_ONE_TABLE = 256
MAX_CLAIMS = 4  # each holds a connection, and needs the pool to have others left
RACES_BEFORE_CLAIM = 2
PATIENCE_SECONDS = 4


class Accepted(Struct, frozen=True):
    records: list[bytes]
    state: State
    receipt: str


class _Queue:
    """This process's commands for one table, which take turns."""

    def __init__(self) -> None:
        self.turn = asyncio.Lock()
        self.length = 0


def now() -> datetime:
    """The time, to the millisecond that records keep."""
    return datetime.fromtimestamp(time.time_ns() // 1_000_000 / 1000, UTC)


class Dealer:
    def __init__(self, pool: Pool, appender: Appender, secrets: Secrets, on_commit: Callable[[], None]) -> None:
        self._pool, self._appender, self._secrets, self._on_commit = pool, appender, secrets, on_commit
        self._cache: OrderedDict[str, State] = OrderedDict()
        self._queues: dict[str, _Queue] = {}
        self._claims = asyncio.Semaphore(MAX_CLAIMS)
        self._in_flight = 0

    async def create(self, rules: Rules, labels: dict[str, str], request: object, caller: Caller) -> Accepted:
        """Create a table. `request` is what the caller sent, which a repeat of its idempotency key must match."""
        table_id = str(uuid.uuid4())

        async def attempt(claimed: bool) -> Accepted | None:
            step = state.create(table_id, rules, labels, request, caller, now(), self._secrets.signer)
            return await self._store(step, claimed)

        return await self._in_turn(table_id, attempt)

    async def play(self, table_id: str, command: Command, caller: Caller) -> Accepted:
        """Run a command, and answer once it is durable. A refusal is raised, also once it is durable."""

        async def attempt(claimed: bool) -> Accepted | None:
            current = await self._run_clock(table_id, claimed)
            return None if current is None else await self._decide(*current, command, caller, claimed)

        return await self._in_turn(table_id, attempt)

    async def play_before_deadline(self, table_id: str, command: Command, caller: Caller) -> Accepted:
        """Run a command ahead of an overdue time-out, by stamping it with the turn's last millisecond.

        This is for recovery alone, where the clock would otherwise deal a round that must be voided.
        """

        async def attempt(claimed: bool) -> Accepted | None:
            current = await self._current(table_id)
            at, deadline = max(now(), current.occurred_at), current.table.deadline
            at = min(at, deadline - timedelta(milliseconds=1)) if deadline else at
            return await self._decide(current, at, command, caller, claimed)

        return await self._in_turn(table_id, attempt)

    async def run_clock(self, table_id: str) -> None:
        """Time the table out, unless someone else has."""

        async def attempt(claimed: bool) -> tuple[State, datetime] | None:
            self._cache.pop(table_id, None)  # a cached table that is not overdue would never be put right
            return await self._run_clock(table_id, claimed)

        await self._in_turn(table_id, attempt)

    async def _in_turn(self, table_id: str, attempt: Callable[[bool], Awaitable[T | None]]) -> T:
        """Wait for the table, then repeat `attempt` until it does not lose a race with another process."""
        queue = self._queues.get(table_id) or _Queue()
        if self._in_flight >= MAX_IN_FLIGHT or queue.length >= MAX_AT_ONE_TABLE:
            raise _overloaded()
        self._queues[table_id] = queue
        queue.length += 1
        self._in_flight += 1
        give_up = time.monotonic() + PATIENCE_SECONDS
        try:
            async with queue.turn:
                races = 0
                while time.monotonic() < give_up:
                    fair = races >= RACES_BEFORE_CLAIM
                    result = await (self._claimed(table_id, attempt, give_up) if fair else attempt(False))
                    if result is not None:
                        return result
                    races += 1
                raise _overloaded()
        finally:
            self._in_flight -= 1
            queue.length -= 1
            if not queue.length:
                del self._queues[table_id]

    async def _claimed(self, table_id: str, attempt: Callable[[bool], Awaitable[T | None]], give_up: float) -> T | None:
        async with self._claims:
            if time.monotonic() >= give_up:
                return None
            async with claim(self._pool, table_id):
                return await attempt(True)

    async def _current(self, table_id: str) -> State:
        return self._cache.get(table_id) or state.load(table_id, await reads.foldable(self._pool, table_id))

    async def _run_clock(self, table_id: str, claimed: bool) -> tuple[State, datetime] | None:
        """The table as the clock leaves it and the time at which that holds, or None if a race was lost."""
        current = await self._current(table_id)
        at = max(now(), current.occurred_at)
        if not current.table.is_overdue(at):
            return current, at
        timed_out = await self._decide(current, at, TimeOut(), CLOCK, claimed)
        return None if timed_out is None else (timed_out.state, at)

    async def _decide(
        self, current: State, at: datetime, command: Command, caller: Caller, claimed: bool
    ) -> Accepted | None:
        secrets = self._secrets
        key_id = seed_key_id(current.table.seed_ref or "")
        if key_id and key_id not in secrets.seeds.keys:
            secrets.refresh()
        decided = decide(current.table, command, at, secrets.seeds)
        step = state.step(current, command, decided, caller, at, secrets.signer)
        if (
            key_id not in secrets.seeds.keys
            and any(isinstance(event, RoundVoided) for event in step.events)
            and await keys.has_generation(self._pool, key_id)
        ):  # The key is not lost: a rotation has yet to reach this machine.
            raise ProblemError("unavailable", "This server lacks the newest secrets. Nothing was stored: retry.")
        return await self._store(step, claimed)

    async def _store(self, step: Step, claimed: bool) -> Accepted | None:
        entry = step.entry
        entry.claimed = claimed
        self._cache.pop(entry.table_id, None)
        outcome = await self._appender.append(entry)
        if outcome == "stale":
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
        return Accepted(step.records, step.after, entry.receipt)

    async def _first_answer(self, entry: Entry) -> Accepted | None:
        """Answers are not stored, since the log gives the same one for ever."""
        first = await reads.command_by_key(self._pool, entry.key_scope, entry.actor, entry.idempotency_key)
        if first is None:  # the database was restored just now
            return None
        if (first.name, msgspec.json.decode(first.request)) != (entry.name, msgspec.json.decode(entry.request)):
            detail = f"That Idempotency-Key was used for a different request, a {first.name}. Use a new key."
            raise ProblemError("idempotency_key_reused", detail)
        if first.receipt is None:
            raise _refusal(first.code, first.detail)
        stored = await reads.records(self._pool, first.table_id, first.version - first.events + 1, first.events)
        after = state.load(first.table_id, await reads.foldable(self._pool, first.table_id, first.version))
        return Accepted([row.record for row in stored], after, first.receipt)


def _refusal(code: str | None, detail: str | None) -> ProblemError:
    return ProblemError(cast("ProblemCode", code), detail or "")


def _overloaded() -> ProblemError:
    return ProblemError("overloaded", "Too many commands are waiting. This one was not stored: retry shortly.")
