"""Reading the log in bulk, a page at a time, and checking the look-ups against it."""

import hashlib
from collections.abc import Generator, Iterator, Sequence
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta

import msgspec
from msgspec import Struct

from polish_bank_api.store.connect import FEED_LOCK, Connection, lock, value
from polish_bank_api.store.derived import Change

# ruff: noqa: S608 (queries are joined from this module's constants; every value is a parameter)

PAGE = 5000
LOOKUPS = ("lobby", "deadlines", "rounds", "round_players")
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)


class Row(Struct, frozen=True, gc=False):
    position: int
    table_id: str
    version: int
    fold_from: int
    type: str
    record: bytes
    receipt: str | None


def last_position(connection: Connection) -> int:
    return int(value(connection, "SELECT coalesce(max(position), 0) FROM events"))


def count(connection: Connection, table_id: str | None) -> int:
    where = "WHERE table_id = %(id)s" if table_id else ""
    [[rows]] = connection.execute(f"SELECT count(*) FROM events {where}", {"id": table_id})
    return int(rows)


def feed_lines(connection: Connection, after: int, through: int) -> Iterator[bytes]:
    """The feed's records as pages of JSON lines: one value from Postgres, for one call to the decoder."""
    query = r"""
        SELECT convert_to(string_agg(record::text, E'\n'), 'UTF8')
        FROM (SELECT record FROM events WHERE position > %s AND position <= %s ORDER BY position) page"""
    for start in range(after, through, PAGE):
        [[lines]] = connection.execute(query, [start, min(start + PAGE, through)], binary=True)
        yield lines or b""


def rows(connection: Connection, table_id: str | None) -> Generator[Row]:
    """One table's rows by version, or every table's, one table after another."""
    select = "SELECT position, table_id::text, version, fold_from, type, convert_to(record::text, 'UTF8'), receipt"
    where = "WHERE table_id = %(id)s" if table_id else ""
    with connection.transaction(), connection.cursor("history", binary=True) as cursor:
        cursor.itersize = PAGE
        cursor.execute(f"{select} FROM events e {where} ORDER BY e.table_id, version", {"id": table_id})
        for row in cursor:
            yield Row(*row)


def open_tables(connection: Connection) -> list[str]:
    """From the log itself: this is for recovery, when the look-ups are not to be trusted."""
    query = """
        SELECT table_id::text FROM events WHERE type IN ('table_created', 'table_closed')
        GROUP BY table_id HAVING count(*) = 1"""
    return [table_id for [table_id] in connection.execute(query)]


@contextmanager
def snapshot(connection: Connection) -> Iterator[None]:
    """See one moment throughout, while play goes on."""
    with connection.transaction():
        connection.execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ, READ ONLY")
        yield


def _ms(column: str) -> str:
    return f"(extract(epoch FROM {column}) * 1000)::bigint"


REQUEST_FIELDS = ("player", "reference", "chips", "round", "amount", "position", "entropy", "note")
_REQUEST = ", ".join(f"request ->> '{name}'" for name in REQUEST_FIELDS)
# The rows that the log accounts for, in the form that `checksum` takes.
_CHECKED = {
    "lobby": ("position, open::int, free_seats, array_to_string(players || '{|}' || labels, chr(9))", "true"),
    "deadlines": (_ms("deadline"), "deadline IS NOT NULL"),
    "rounds": (f"round, version, {_ms('started_at')}", "true"),
    "round_players": (f"round, player, {_ms('started_at')}", "true"),
    "commands": (f"version, events, {_ms('occurred_at')}, actor, name, player, reference, {_REQUEST}", "events > 0"),
}


def stored_checksums(connection: Connection, table_id: str | None) -> dict[str, dict[str, int]]:
    """For each table of the game, the sum of its rows' checksums in each of `_CHECKED`. A sum needs no order."""
    sums: dict[str, dict[str, int]] = {}
    for name, (columns, where) in _CHECKED.items():
        row = f"sha256(convert_to(concat_ws(chr(9), {columns}), 'UTF8'))"
        query = f"""
            SELECT table_id::text, sum(('x' || left(encode({row}, 'hex'), 15))::bit(60)::bigint) FROM {name}
            WHERE {where} {"AND table_id = %(id)s" if table_id else ""} GROUP BY table_id"""
        for table, total in connection.execute(query, {"id": table_id}):
            sums.setdefault(table, {})[name] = int(total)
    return sums


def checksum(*columns: object) -> int:
    texts = [
        str((each - _EPOCH) // timedelta(milliseconds=1) if isinstance(each, datetime) else each)
        for each in columns
        if each is not None
    ]
    return int(hashlib.sha256("\t".join(texts).encode()).hexdigest()[:15], 16)


@contextmanager
def rebuilding(connection: Connection, table_ids: Sequence[str]) -> Iterator[None]:
    """Empty these tables' look-ups, to be filled again in the same transaction. Commands wait meanwhile."""
    with connection.transaction():
        lock(connection, FEED_LOCK)
        for name in LOOKUPS:
            connection.execute(f"DELETE FROM {name} WHERE table_id = ANY (%s::text[]::uuid[])", [table_ids])
        yield


def apply_changes(connection: Connection, changes: Sequence[Change]) -> None:
    connection.execute("SELECT derive(%s::jsonb)", [msgspec.json.encode(changes).decode()])
