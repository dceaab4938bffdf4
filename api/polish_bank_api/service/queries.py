"""Reading tables, rounds and commands. Nothing here is cached, so no read is ever old."""

import logging
from collections.abc import Sequence
from datetime import UTC, datetime, timedelta
from typing import Annotated, Generic, TypeVar
from uuid import UUID

from msgspec import Meta, Raw, Struct

from polish_bank import read_record
from polish_bank.evidence import write_evidence
from polish_bank.records import Time
from polish_bank.values import MAX_EXACT
from polish_bank_api.errors import ProblemError
from polish_bank_api.service import feed, state, views
from polish_bank_api.service.cursors import read_cursor, write_cursor
from polish_bank_api.service.state import State
from polish_bank_api.store import reads
from polish_bank_api.store.pool import Reader
from polish_bank_api.store.reads import Search, StoredRecord

log = logging.getLogger(__name__)

T = TypeVar("T")
_Number = Annotated[int, Meta(ge=0, le=MAX_EXACT)]


class Page(Struct, Generic[T], frozen=True):
    """Part of a list, oldest first."""

    items: list[T]
    cursor: Annotated[str, Meta(description="Send this back for what follows. It is given even when `items` is empty.")]
    has_more: Annotated[bool, Meta(description="Whether more is there already.")]


def in_utc(time: datetime) -> datetime:
    """Postgres takes narrower offsets than RFC 3339 does, and UTC cannot hold the very ends of the calendar."""
    earliest, latest = datetime.min.replace(tzinfo=UTC), datetime.max.replace(tzinfo=UTC)
    return min(max(time, earliest + timedelta(days=2)), latest - timedelta(days=2)).astimezone(UTC)


async def table(reader: Reader, table_id: str, version: int | None = None, *, whole_commands: bool = True) -> State:
    """A table now, or at a version, which is rounded down to a command's end if `whole_commands`."""
    stored = await reads.foldable(reader, table_id, version)
    loaded = state.load(table_id, stored, whole_commands=whole_commands)
    if version is not None and read_record(stored[-1]).version < version:
        raise ProblemError("version_not_found", f"The table has only reached version {loaded.head.version}.")
    return loaded


async def records(reader: Reader, table_id: str | None, after: feed.Mark, limit: int) -> Page[Raw]:
    """A table's records, or with no table the feed's, as they were stored."""
    items = await feed.page(reader, table_id, after, limit + 1)
    shown = items[:limit]
    if not shown and after.number and after.hash is None:  # a cursor should name the record, to notice a restore
        after = next((item.mark for item in await feed.page(reader, table_id, feed.Mark(after.number - 1), 1)), after)
    cursor = feed.cursor_of(table_id, shown[-1].mark if shown else after)
    return Page([Raw(item.record) for item in shown], cursor, len(items) > limit)


async def lobby(
    reader: Reader,
    cursor: str | None,
    limit: int,
    open: bool | None,
    free_seats: int,
    player: str | None,
    labels: Sequence[str],
) -> Page[views.Table]:
    [after] = read_cursor("tables", cursor, tuple[_Number]) or [0]
    rows = await reads.lobby(reader, after, limit + 1, open, free_seats, player, labels)
    tables = []
    for position, table_id, stored in rows[:limit]:
        after = position
        try:
            tables.append(views.table_view(state.load(table_id, stored)))
        except ProblemError as problem:  # one damaged table must not close the lobby
            log.error("Left out of the lobby: %s", problem.detail)
    return Page(tables, write_cursor("tables", [after]), len(rows) > limit)


async def rounds(reader: Reader, search: Search, cursor: str | None, limit: int) -> Page[views.Round]:
    place = read_cursor("rounds", cursor, tuple[Time, UUID, _Number])
    after = place and (in_utc(place[0]), str(place[1]), place[2])
    rows = await reads.rounds(reader, search, after, limit + 1)
    shown = rows[:limit]
    items = [_round_view(table_id, stored) for _, table_id, _, stored in shown]
    return Page(items, write_cursor("rounds", shown[-1][:3] if shown else after), len(rows) > limit)


async def commands(reader: Reader, search: Search, cursor: str | None, limit: int) -> Page[views.LoggedCommand]:
    place = read_cursor("commands", cursor, tuple[Time, _Number])
    after = place and (in_utc(place[0]), place[1])
    rows = await reads.commands(reader, search, after, limit + 1)
    shown = rows[:limit]
    last = (shown[-1].occurred_at, shown[-1].id) if shown else after
    return Page([views.command_view(row) for row in shown], write_cursor("commands", last), len(rows) > limit)


async def round(reader: Reader, table_id: str, number: int) -> tuple[views.Round, list[StoredRecord]]:
    """A round, and its records through the command that ended it."""
    rows = await reads.round_records(reader, table_id, number)
    if not rows:
        await feed.latest(reader, table_id)  # which raises if it is the table that is missing
        raise ProblemError("round_not_found", f"The table has no round {number}.")
    view = _round_view(table_id, [row.record for row in rows])
    return view, [row for row in rows if row.version <= view.last_version]


def evidence(rows: Sequence[StoredRecord]) -> bytes:
    return write_evidence((row.record for row in rows), (row.receipt for row in rows if row.receipt is not None))


def _round_view(table_id: str, stored: Sequence[bytes]) -> views.Round:
    try:
        return views.round_view(map(read_record, stored))
    except ValueError as error:
        raise state.unreadable(table_id, error) from None
