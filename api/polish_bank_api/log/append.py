"""The only way into the log: batches of decided commands, each batch one call and one commit."""

import asyncio
import logging
import time
from collections import deque
from collections.abc import Callable, Sequence
from datetime import datetime
from typing import Literal

import msgspec
import psycopg
from msgspec import Struct

from polish_bank_api.errors import ProblemError
from polish_bank_api.log.table_rows import TableRow
from polish_bank_api.postgres.connect import Connection, Row, cause, value
from polish_bank_api.postgres.pool import Pool, unavailable
from polish_bank_api.postgres.standby import cancelled_waits

log = logging.getLogger(__name__)

# The SQL function append() says what each means.
Outcome = Literal["stored", "revoked", "repeated", "stale", "exposed", "interrupted", "outdated", "rationed"]
Beat = Literal["alive", "after_outage"]

MAX_BATCH = 256
NO_TABLE = "00000000-0000-0000-0000-000000000000"  # the scope of an idempotency key, if the request names no table
FAILING_SECONDS = 5  # after a failed commit, unless another succeeds
_OUT_OF_RESOURCES = ("53", "58")  # the classes of error for a full disk, a lack of memory, and failed I/O


class Entry(Struct, kw_only=True, omit_defaults=True):
    """A decided command, as the SQL function append() takes it. A refused one has a `code` and no records."""

    table_id: str
    expected_hash: str | None
    claimed: bool = False
    key_id: str | None = None
    by_token: bool = False
    open_round_version: int | None = None  # of its round_started, if the command must not be taken in an exposed round
    turn_had_begun_at: datetime | None = None  # if it is a time-out, which an outage since then rules out
    opened_for: str | None = None  # the player, if the table is to seat them. Its idempotency key is left for the join.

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
    table_row: TableRow | None = None


def append_in_bulk(connection: Connection, entries: Sequence[Entry]) -> list[Outcome]:
    """One batch, with at most one entry for each table, as part of the caller's transaction if it has one."""
    with connection.transaction():
        outcomes: list[Outcome] = value(connection, "SELECT append(%s::jsonb, NULL, NULL)", _json(entries))
    return outcomes


class Extent(Struct, frozen=True):
    """How far the log reaches on one server, as the SQL function log_extent() gives it."""

    history: str
    last_position: int


_Waiting = tuple[Entry | None, asyncio.Future[Outcome]]  # None waits for a commit, and adds nothing to it


class Appender:
    """Group commit. Entries that arrive while one batch commits make up the next, so there is no timer."""

    def __init__(self, pool: Pool, held_secrets: Callable[[], list[str]]) -> None:
        """`held_secrets` gives the ids of the generations that this process has."""
        self._pool, self._held_secrets = pool, held_secrets
        self._waiting: deque[_Waiting] = deque()
        self._writer: asyncio.Task[None] | None = None
        self._failing_until = 0.0
        self._next_commit: asyncio.Future[Outcome] | None = None
        self._is_beat_due = False
        self._has_seen_outage = False
        self.is_serving = False  # whether players can reach this process, so that its beats count
        self.confirmed = Extent("", 0)  # what the synchronous standby is known to have, if there is one

    def append(self, entry: Entry) -> asyncio.Future[Outcome]:
        """The entry's outcome, once it is durable. Callers send one entry at a time for each table."""
        return self._join_next_batch(entry)

    async def commit_nothing(self) -> None:
        """Wait for a commit that begins after this call. It shows that writes work, and renews `confirmed`."""
        if self._next_commit is None:  # all callers share one place in the batch, however many ask for readiness
            self._next_commit = self._join_next_batch(None)
        await asyncio.shield(self._next_commit)

    async def beat(self) -> None:
        """Tell the database that commands can be stored now. It takes a silence of every process for an outage."""
        self._is_beat_due = True
        await self.commit_nothing()

    def report_outage(self) -> None:
        """This process has turned a move away for a fault of its own, so no turn that is running may time out."""
        self._has_seen_outage = True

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
            self._next_commit = None
            try:
                await self._write(batch)
            except Exception as error:  # nobody may be left waiting, or queue up to meet the same outage
                _fail([*batch, *self._waiting], error)
                self._waiting.clear()
                self._next_commit = None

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
        beat = self._take_beat(entries)
        try:
            outcomes, history, last_position = await self._call(_json(entries), beat)
        except Exception:
            if entries:
                self._failing_until = time.monotonic() + FAILING_SECONDS
            raise
        if entries:
            self._failing_until = 0.0
        if beat:
            self._has_seen_outage = False
        if history is not None:
            self.confirmed = Extent(history, last_position)
        return list(outcomes)

    def _take_beat(self, entries: list[Entry]) -> Beat | None:
        """A time-out brings a beat with it, so that an outage is over before the turn that it restarts begins."""
        is_due, self._is_beat_due = self._is_beat_due, False
        if not (self.is_serving and (is_due or any(entry.turn_had_begun_at for entry in entries))):
            return None
        return "after_outage" if self._has_seen_outage else "alive"

    async def _call(self, entries: str, beat: Beat | None) -> Row:
        """Two faults stop every process's commands, and yet let beats through. They are reported as outages."""
        async with self._pool.connection() as connection:
            try:
                with cancelled_waits(connection) as cancelled:
                    call = "CALL append_durably(%s::jsonb, %s, string_to_array(%s, ' '), NULL, NULL, NULL)"
                    held = " ".join(self._held_secrets())  # psycopg is slow to send a list
                    cursor = await connection.execute(call, [entries, beat, held], binary=True)
            except psycopg.Error as error:
                self._has_seen_outage |= (error.sqlstate or "").startswith(_OUT_OF_RESOURCES)
                raise
            [row] = await cursor.fetchall()
        if cancelled:
            self._has_seen_outage = True
            raise unavailable(cancelled[0])
        return row


def _json(entries: Sequence[Entry]) -> str:
    return msgspec.json.encode(entries).decode()


def _fail(batch: list[_Waiting], error: Exception) -> None:
    for _, future in batch:
        if not future.done():
            future.set_exception(error)
