"""The only way into the log: batches of decided commands, each batch one call and one commit."""

import asyncio
import logging
import time
from collections import deque
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from datetime import datetime
from typing import Literal

import msgspec
import psycopg
from msgspec import Struct

from polish_bank_api.errors import ProblemError
from polish_bank_api.store.connect import Connection, cause, value
from polish_bank_api.store.pool import Pool, unavailable
from polish_bank_api.store.standby import cancelled_waits

log = logging.getLogger(__name__)

Outcome = Literal["stored", "revoked", "repeated", "stale"]

MAX_BATCH = 256
CREATION_SCOPE = "00000000-0000-0000-0000-000000000000"
FAILING_SECONDS = 5  # after a failed commit, unless another succeeds


class Entry(Struct, kw_only=True, omit_defaults=True):
    """A decided command, as the SQL function append() takes it. A refused one has a `code` and no records."""

    table_id: str
    expected_hash: str | None
    claimed: bool = False
    key_id: str | None = None

    occurred_at: datetime
    version: int
    name: str
    actor: str | None
    request: str
    player: str | None = None
    reference: str | None = None
    key_scope: str | None = None
    idempotency_key: str | None = None
    other_spelling: str | None = None  # of that key
    code: str | None = None
    detail: str | None = None

    records: list[str]
    types: list[str] | None = None
    fold_from: int | None = None
    receipt: str | None = None
    derived: dict[str, object] | None = None


def append_now(connection: Connection, entries: Sequence[Entry]) -> list[Outcome]:
    """Append one batch, with at most one entry for each table, and wait for it."""
    with connection.transaction():
        outcomes: list[Outcome] = value(connection, "SELECT append(%s::jsonb)", _json(entries))
    return outcomes


class Extent(Struct, frozen=True):
    """How far the log reaches on one server, as the SQL function log_extent() gives it."""

    history: str
    last_position: int


_Waiting = tuple[Entry | None, asyncio.Future[Outcome]]  # None waits for a commit, and adds nothing to it


class Appender:
    """Group commit. Entries that arrive while one batch commits make up the next, so there is no timer."""

    def __init__(self, pool: Pool) -> None:
        self._pool = pool
        self._waiting: deque[_Waiting] = deque()
        self._writer: asyncio.Task[None] | None = None
        self._failing_until = 0.0
        self.confirmed = Extent("", 0)  # what the synchronous standby is known to have, if there is one

    def append(self, entry: Entry) -> asyncio.Future[Outcome]:
        """The entry's outcome, once it is durable. Callers send one entry at a time for each table."""
        return self._join_next_batch(entry)

    async def commit_nothing(self) -> None:
        """Wait for a commit that begins after this call. It shows that writes work, and renews `confirmed`."""
        await self._join_next_batch(None)

    @property
    def is_failing(self) -> bool:
        """Whether the latest commands failed. An empty commit cannot show some faults, such as a full disk."""
        return time.monotonic() < self._failing_until

    def _join_next_batch(self, entry: Entry | None) -> asyncio.Future[Outcome]:
        outcome: asyncio.Future[Outcome] = asyncio.get_running_loop().create_future()
        self._waiting.append((entry, outcome))
        if self._writer is None or self._writer.done():
            self._writer = asyncio.create_task(self._drain())
        return outcome

    async def _drain(self) -> None:
        while self._waiting:
            batch = [self._waiting.popleft() for _ in range(min(len(self._waiting), MAX_BATCH))]
            try:
                await self._write(batch)
            except Exception as error:  # nobody may be left waiting, or queue up to meet the same outage
                _fail([*batch, *self._waiting], error)
                self._waiting.clear()

    async def _write(self, batch: list[_Waiting]) -> None:
        entries = [entry for entry, _ in batch if entry is not None]
        try:
            outcomes = iter(await self._commit(entries))
        except psycopg.Error as error:  # Postgres rejected the batch and stored none of it: find whose fault it is
            if not entries:
                _fail(batch, unavailable(cause(error)))
            elif len(batch) > 1:
                for waiting in batch:
                    await self._write([waiting])
            else:
                log.error("Postgres rejected a command at table %s: %s", entries[0].table_id, cause(error))
                _fail(batch, ProblemError("internal_error", "The database rejected the command. Nothing was stored."))
            return
        for entry, future in batch:
            outcome = "stored" if entry is None else next(outcomes)
            if not future.done():
                future.set_result(outcome)

    async def _commit(self, entries: list[Entry]) -> list[Outcome]:
        try:
            async with self._pool.connection() as connection:
                with cancelled_waits(connection) as cancelled:
                    call = "CALL append_durably(%s::jsonb, NULL, NULL, NULL)"
                    cursor = await connection.execute(call, [_json(entries)], binary=True)
                [[outcomes, history, last_position]] = await cursor.fetchall()
            if cancelled:
                raise unavailable(cancelled[0])
        except Exception:
            if entries:
                self._failing_until = time.monotonic() + FAILING_SECONDS
            raise
        if entries:
            self._failing_until = 0.0
        if history is not None:
            self.confirmed = Extent(history, last_position)
        return list(outcomes)


def _json(entries: Sequence[Entry]) -> str:
    return msgspec.json.encode(entries).decode()


def _fail(batch: list[_Waiting], error: Exception) -> None:
    for _, future in batch:
        if not future.done():
            future.set_exception(error)


@asynccontextmanager
async def claim(pool: Pool, table_id: str) -> AsyncIterator[None]:
    """Queue for a table, and keep other processes' entries out of it meanwhile.

    This is for fairness alone, so that a busy process cannot win every race. The expected hash keeps the log right.
    """
    async with pool.connection() as connection, connection.transaction(force_rollback=True):
        await connection.execute(
            "SELECT set_config('idle_in_transaction_session_timeout', '2s', true),"
            " set_config('lock_timeout', '3s', true), pg_advisory_xact_lock(7002, hashtext(%s))",
            [table_id],
        )
        yield
