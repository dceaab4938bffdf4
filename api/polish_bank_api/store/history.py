"""Reading the log in bulk, a page at a time."""

from collections.abc import Generator, Iterator
from contextlib import contextmanager

from msgspec import Struct

from polish_bank_api.store.connect import Connection, value

PAGE = 5000
_SELECT_ROWS = """
    SELECT position, table_id::text, version, fold_from, type, convert_to(record::text, 'UTF8'), receipt
    FROM events e"""


class EventRow(Struct, frozen=True, gc=False):
    position: int
    table_id: str
    version: int
    fold_from: int
    type: str
    record: bytes
    receipt: str | None


def last_position(connection: Connection) -> int:
    return int(value(connection, "SELECT coalesce(max(position), 0) FROM events"))


def count_all(connection: Connection) -> int:
    return int(value(connection, "SELECT count(*) FROM events"))


def count_of_table(connection: Connection, table_id: str) -> int:
    return int(value(connection, "SELECT count(*) FROM events WHERE table_id = %s", table_id))


def feed_lines(connection: Connection, after: int, through: int) -> Iterator[bytes]:
    """The feed's records as pages of JSON lines: one value from Postgres, for one call to the decoder."""
    query = r"""
        SELECT convert_to(string_agg(record::text, E'\n'), 'UTF8')
        FROM (SELECT record FROM events WHERE position > %s AND position <= %s ORDER BY position) page"""
    for start in range(after, through, PAGE):
        [[lines]] = connection.execute(query, [start, min(start + PAGE, through)], binary=True)
        yield lines or b""


def all_rows(connection: Connection) -> Generator[EventRow]:
    """One table after another, each by version."""
    return _rows(connection, f"{_SELECT_ROWS} ORDER BY e.table_id, version", [])


def rows_of_table(connection: Connection, table_id: str) -> Generator[EventRow]:
    return _rows(connection, f"{_SELECT_ROWS} WHERE table_id = %s ORDER BY version", [table_id])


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


def _rows(connection: Connection, query: str, params: list[str]) -> Generator[EventRow]:
    with connection.transaction(), connection.cursor("history", binary=True) as cursor:
        cursor.itersize = PAGE
        for position, table_id, version, fold_from, type, record, receipt in cursor.execute(query, params):
            yield EventRow(
                position=position,
                table_id=table_id,
                version=version,
                fold_from=fold_from,
                type=type,
                record=record,
                receipt=receipt,
            )
