"""The only way into the log: batches of decided commands, each batch one call and one commit."""

import asyncio
import logging
import math
from collections import deque
from collections.abc import Callable, Sequence
from datetime import datetime
from itertools import islice

import msgspec
import psycopg
from msgspec import Struct
from msgspec.structs import replace

from polish_bank_api.errors import ProblemError
from polish_bank_api.log.controls import Control, Pause
from polish_bank_api.log.entries import Beat, Entry, Outcome
from polish_bank_api.postgres.connect import Connection, cause, value
from polish_bank_api.postgres.line import Line
from polish_bank_api.postgres.pool import unavailable
from polish_bank_api.timing.clock import Clock
from polish_bank_api.timing.limits import Limits
from polish_bank_api.timing.uptime import Uptime

log = logging.getLogger(__name__)

MAX_BATCH = 256  # entries, after which no further table's are added


class Extent(Struct, frozen=True):
    """How far the log reaches on one server, as the SQL function log_extent() gives it."""

    history: str
    last_position: int


class _Batch(Struct, frozen=True, kw_only=True, omit_defaults=True):
    entries: Sequence[Entry]  # a table's are next to each other, in order
    claimed: Sequence[str] = ()  # the tables that this process has claimed
    held_secrets: Sequence[str] | None = None
    beat: Beat | None = None
    controls: Sequence[Control] = ()
    pause_changes: int | None = None  # as far as this process knows


class Committed(Struct, frozen=True, kw_only=True):
    outcomes: list[Outcome]
    time: datetime
    lock_wait: float  # in seconds, behind other processes' batches
    pause: Pause | None = None  # if it is news to this process
    uptime: Uptime | None = None  # if the batch had a beat
    extent: Extent | None = None  # if there is a synchronous standby


class _Part(Struct, frozen=True):
    """One caller's part of a batch. It is told the outcomes of its own entries."""

    committed: asyncio.Future[Committed]
    entries: Sequence[Entry] = ()
    is_claimed: bool = False
    beat: Beat | None = None
    control: Control | None = None


_encode, _read_committed = msgspec.json.Encoder().encode, msgspec.json.Decoder(Committed).decode


def append_in_bulk(connection: Connection, entries: Sequence[Entry]) -> list[Outcome]:
    """One batch, as part of the caller's transaction if it has one."""
    with connection.transaction():
        batch, records = map(bytes.decode, _arguments(_Batch(entries=entries)))
        return _read_committed(value(connection, "SELECT append(%s::jsonb, %s)::text", batch, records)).outcomes


class Appender:
    """Group commit. Entries that arrive while one batch commits make up the next.

    A batch that queues for the feed's lock can take no more entries. So after such a wait, the next batch spends half
    as long here first, where it can still grow. A process that writes alone does not pause.
    """

    def __init__(self, line: Line, clock: Clock, limits: Limits, held_secrets: Callable[[], list[str]]) -> None:
        """`held_secrets` gives the ids of the generations that this process has."""
        self._line, self._clock, self._limits, self._held_secrets = line, clock, limits, held_secrets
        self._waiting: deque[_Part] = deque()
        self._writer: asyncio.Task[None] | None = None
        self._failing_until = 0.0
        self._committed_through = -math.inf  # every batch that any process began before then has ended
        self._delay = 0.0  # before the next batch
        self._empty_part: _Part | None = None  # of the next batch
        self.confirmed = Extent("", 0)  # what the synchronous standby is known to have, if there is one
        self.pause = Pause()  # as of the latest commit

    def append(self, entries: Sequence[Entry], *, is_claimed: bool = False) -> asyncio.Future[Committed]:
        """Done once one table's entries are durable, or turned away. Wait for that before sending it more."""
        return self._join_next_batch(entries, is_claimed).committed

    async def beat(self, beat: Beat) -> Uptime | None:
        return (await self._join_next_batch(beat=beat).committed).uptime

    async def set_control(self, control: Control) -> None:
        """Once this returns, no process can store an entry that was planned without knowing of it."""
        await self._join_next_batch(control=control).committed

    async def commit_nothing(self) -> None:
        """Wait for a commit that begins after this call. It shows that writes work, and renews `confirmed`."""
        if self._empty_part is None:  # all callers share one, however many ask for readiness
            self._empty_part = self._join_next_batch()
        await asyncio.shield(self._empty_part.committed)

    async def require_no_stuck_commit(self) -> None:
        """A commit can wait minutes for a standby, and then appear with its old dates. No other passes it meanwhile."""
        if self._clock.monotonic() - self._committed_through > self._limits.decision_life:
            await self.commit_nothing()

    @property
    def is_failing(self) -> bool:
        """Whether the latest commands failed. An empty commit cannot show some faults, such as a full disk."""
        return self._clock.monotonic() < self._failing_until

    def _join_next_batch(
        self,
        entries: Sequence[Entry] = (),
        is_claimed: bool = False,
        beat: Beat | None = None,
        control: Control | None = None,
    ) -> _Part:
        part = _Part(asyncio.get_running_loop().create_future(), entries, is_claimed, beat, control)
        self._waiting.append(part)
        if self._writer is None or self._writer.done():
            self._writer = asyncio.create_task(self._drain())
        return part

    async def _drain(self) -> None:
        while self._waiting:
            parts, size = [], 0
            while self._waiting and size < MAX_BATCH:
                if not (part := self._waiting.popleft()).committed.cancelled():
                    parts.append(part)
                    size += len(part.entries)
            self._empty_part = None
            try:
                await self._write(parts)
                await asyncio.sleep(self._delay)  # those who were answered go first, and the next batch fills meanwhile
            except Exception as error:  # nobody may be left waiting, or queue up to meet the same outage
                _fail([*parts, *self._waiting], error)
                self._waiting.clear()
                self._empty_part = None

    async def _write(self, parts: list[_Part]) -> None:
        batch = _Batch(
            entries=[entry for part in parts for entry in part.entries],
            claimed=[part.entries[0].table_id for part in parts if part.is_claimed],
            held_secrets=self._held_secrets(),
            beat=next((part.beat for part in parts if part.beat), None),
            controls=tuple(part.control for part in parts if part.control),
            pause_changes=self.pause.changes,
        )
        try:
            committed = await self._commit(batch)
        except psycopg.Error as error:  # Postgres rejected the batch and stored none of it: find whose fault it is
            if not batch.entries:
                _fail(parts, unavailable(cause(error)))
            elif len(parts) > 1:
                for part in parts:
                    await self._write([part])
            else:
                log.error("Postgres rejected a command at table %s: %s", batch.entries[0].table_id, cause(error))
                _fail(parts, ProblemError("internal_error", "The database rejected the command. Nothing was stored."))
            return
        outcomes = iter(committed.outcomes)
        for part in parts:
            own = replace(committed, outcomes=list(islice(outcomes, len(part.entries))))
            if not part.committed.done():
                part.committed.set_result(own)

    async def _commit(self, batch: _Batch) -> Committed:
        try:
            committed = await self._call(batch)
        except Exception:
            if batch.entries:
                self._failing_until = self._clock.monotonic() + self._limits.unready_after_failure
            raise
        if batch.entries:
            self._failing_until = 0.0
        has_queued = committed.lock_wait > self._limits.free_lock_wait
        self._delay = min(committed.lock_wait / 2, self._limits.longest_batch_pause) if has_queued else 0
        self.confirmed, self.pause = committed.extent or self.confirmed, committed.pause or self.pause
        return committed

    async def _call(self, batch: _Batch) -> Committed:
        asked_at = self._clock.monotonic()
        committed = _read_committed(await self._line.call(b"CALL append_durably($1, $2, NULL)", _arguments(batch)))
        self._clock.track(committed.time, asked_at=asked_at)
        self._committed_through = asked_at
        return committed


def _arguments(batch: _Batch) -> tuple[bytes, bytes]:
    """The records go apart from the rest, since Postgres is slow to read them as strings in JSON."""
    entries, records = [], list[bytes]()
    for entry in batch.entries:
        entries.append(replace(entry, records=(), first_record=len(records) + 1))
        records += entry.records
    return _encode(replace(batch, entries=entries)), b"\n".join(records)


def _fail(parts: list[_Part], error: Exception) -> None:
    for part in parts:
        if not part.committed.done():
            part.committed.set_exception(error)
