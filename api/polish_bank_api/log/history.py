"""Reading the log in bulk, a page at a time."""

from collections.abc import Collection, Generator, Iterator
from contextlib import contextmanager
from uuid import UUID

from msgspec import Struct
from psycopg import sql

from polish_bank_api.log.receipts import receipt_of
from polish_bank_api.postgres.connect import Connection, prepare_for_long_reads, value

PAGE = 5000
_LOWEST_ID, _HIGHEST_ID = str(UUID(int=0)), str(UUID(int=2**128 - 1))


class EventRow(Struct, frozen=True, gc=False):
    position: int
    table_id: str
    version: int
    type: str
    record: bytes
    receipt: str | None
    fold_from: int | None = None  # only the database has this column
    occurred_at_ms: int | None = None  # and only an export has this one


class FeedPage(Struct, frozen=True, kw_only=True):
    after: int
    through: int
    lines: bytes  # the records as JSON lines: one value from Postgres, for one call to the decoder
    stored_receipts: list[str | None]


class TableRange(Struct, frozen=True, kw_only=True):
    """The tables with ids from `first` up to and including `last`."""

    first: str
    last: str


def last_position(connection: Connection) -> int:
    return int(value(connection, "SELECT coalesce(max(position), 0) FROM events"))


def count_all(connection: Connection) -> int:
    return int(value(connection, "SELECT count(*) FROM events"))


def count_of_table(connection: Connection, table_id: str) -> int:
    return int(value(connection, "SELECT count(*) FROM events WHERE table_id = %s", table_id))


def feed_pages(connection: Connection, after: int, through: int) -> Iterator[FeedPage]:
    query = r"""
        SELECT convert_to(string_agg(record::text, E'\n'), 'UTF8'), array_agg(receipt) FROM (
            SELECT record, receipt FROM events WHERE position > %s AND position <= %s ORDER BY position) page"""
    for start in range(after, through, PAGE):
        end = min(start + PAGE, through)
        [[lines, receipts]] = connection.execute(query, [start, end], binary=True)
        yield FeedPage(after=start, through=end, lines=lines or b"", stored_receipts=receipts or [])


def of_types(connection: Connection, types: Collection[str]) -> Iterator[bytes]:
    """The records of these types, in the feed's order."""
    query = """
        SELECT convert_to(record::text, 'UTF8') FROM events
        WHERE position > %s AND position <= %s AND type = ANY (%s::text[]) ORDER BY position"""
    for start in range(0, last_position(connection), 4 * PAGE):
        for [record] in connection.execute(query, [start, start + 4 * PAGE, list(types)], binary=True).fetchall():
            yield record


def table_ranges(connection: Connection, records: int) -> Iterator[TableRange]:
    """Ranges that cover every possible id, in order. Each holds that many records, and the rest of its last table."""
    query = "SELECT table_id FROM events WHERE table_id >= %s ORDER BY table_id OFFSET %s LIMIT 1"
    first = _LOWEST_ID
    while (last := value(connection, query, first, records)) and str(last) != _HIGHEST_ID:
        yield TableRange(first=first, last=str(last))
        first = str(UUID(int=last.int + 1))
    yield TableRange(first=first, last=_HIGHEST_ID)


def rows_of_tables(connection: Connection, tables: TableRange) -> Generator[EventRow]:
    """One table after another, each by version."""
    query = """
        SELECT position, table_id::text, version, type, convert_to(record::text, 'UTF8'), receipt,
               coalesce(fold_from, 0)
        FROM events e WHERE table_id BETWEEN %s AND %s ORDER BY e.table_id, version"""
    with connection.transaction(), connection.cursor("history", binary=True) as cursor:
        prepare_for_long_reads(connection)
        cursor.execute(query, [tables.first, tables.last])
        while page := cursor.fetchmany(PAGE):
            for position, table_id, version, type, record, receipt, fold_from in page:
                yield EventRow(position, table_id, version, type, record, receipt_of(record, receipt), fold_from)


def rows_of_table(connection: Connection, table_id: str) -> Generator[EventRow]:
    return rows_of_tables(connection, TableRange(first=table_id, last=table_id))


@contextmanager
def snapshot(connection: Connection, shared: str | None = None) -> Iterator[None]:
    """See one moment throughout, while play goes on: now, or that of another connection's `share_snapshot`."""
    with connection.transaction():
        connection.execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ, READ ONLY")
        if shared is not None:
            connection.execute(sql.SQL("SET TRANSACTION SNAPSHOT {}").format(shared))
        prepare_for_long_reads(connection)
        yield


def share_snapshot(connection: Connection) -> str:
    """A name for this transaction's snapshot. It lasts as long as the transaction."""
    return str(value(connection, "SELECT pg_export_snapshot()"))
