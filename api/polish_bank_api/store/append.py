"""The only way into the log: batches of decided commands, each batch one call and one commit."""

import asyncio
import logging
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
from polish_bank_api.store.derived import Change
from polish_bank_api.store.pool import Pool

log = logging.getLogger(__name__)

Outcome = Literal["stored", "revoked", "repeated", "stale"]

MAX_BATCH = 256
CREATION_SCOPE = "00000000-0000-0000-0000-000000000000"
_APPEND = "SELECT append(%s::jsonb)"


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
    code: str | None = None
    detail: str | None = None

    records: list[str]
    types: list[str] | None = None
    fold_from: int | None = None
    receipt: str | None = None
    derived: Change | None = None


def append_now(connection: Connection, entries: Sequence[Entry]) -> list[Outcome]:
    """Append one batch, with at most one entry for each table, and wait for it."""
    with connection.transaction():
        outcomes: list[Outcome] = value(connection, _APPEND, msgspec.json.encode(entries).decode())
    return outcomes


_Waiting = tuple[Entry, asyncio.Future[Outcome]]


class Appender:
    """Group commit. Entries that arrive while one batch commits make up the next, so there is no timer."""

    def __init__(self, pool: Pool) -> None:
        self._pool = pool
        self._waiting: deque[_Waiting] = deque()
        self._writer: asyncio.Task[None] | None = None

    def append(self, entry: Entry) -> asyncio.Future[Outcome]:
        """The entry's outcome, once it is durable. Callers send one entry at a time for each table."""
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
        try:
            [[outcomes]] = await self._pool.fetch(_APPEND, [msgspec.json.encode([e for e, _ in batch]).decode()])
        except psycopg.Error as error:  # Postgres rejected the batch and stored none of it: find whose fault it is
            if len(batch) > 1:
                for waiting in batch:
                    await self._write([waiting])
            else:
                log.error("Postgres rejected a command at table %s: %s", batch[0][0].table_id, cause(error))
                _fail(batch, ProblemError("internal_error", "The database rejected the command. Nothing was stored."))
            return
        for (_, future), outcome in zip(batch, outcomes, strict=True):
            if not future.done():
                future.set_result(outcome)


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
