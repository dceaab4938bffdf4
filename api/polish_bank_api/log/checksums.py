"""Comparing rows with what the log says they should be. Sums of checksums need no order, and no rows in memory."""

import hashlib
from collections.abc import Iterable, Iterator
from datetime import UTC, datetime, timedelta

from polish_bank_api.postgres.connect import Connection

_EPOCH, _MILLISECOND = datetime(1970, 1, 1, tzinfo=UTC), timedelta(milliseconds=1)

TableSums = Iterator[tuple[str, int]]  # in the order of the tables' ids


def checksum(columns: Iterable[object]) -> int:
    texts = [f"{since_epoch(each) if type(each) is datetime else each}" for each in columns if each is not None]
    return int(hashlib.sha256("\t".join(texts).encode()).hexdigest()[:15], 16)


def sql_checksum(columns: str) -> str:
    """The SQL for `checksum`."""
    row_hash = f"sha256(convert_to(concat_ws(chr(9), {columns}), 'UTF8'))"
    return f"('x' || left(encode({row_hash}, 'hex'), 15))::bit(60)::bigint"


def sums_by_table(
    connection: Connection, name: str, term: str, only_table: str | None, condition: str = "true"
) -> TableSums:
    """For each table of the game, the sum of `term` over its rows in the SQL table `name`. It needs a transaction."""
    query = f"""
        SELECT table_id::text, sum({term}) FROM {name}
        WHERE {condition} AND (%(table_id)s::uuid IS NULL OR table_id = %(table_id)s::uuid)
        GROUP BY {name}.table_id ORDER BY {name}.table_id"""  # noqa: S608 (the callers' constants)
    with connection.cursor(f"sums_of_{name}") as cursor:
        for table_id, total in cursor.execute(query, {"table_id": only_table}):
            yield table_id, int(total)


def milliseconds(column: str) -> str:
    """The SQL for `since_epoch`."""
    return f"(extract(epoch FROM {column}) * 1000)::bigint"


def since_epoch(time: datetime) -> int:
    return (time - _EPOCH) // _MILLISECOND
