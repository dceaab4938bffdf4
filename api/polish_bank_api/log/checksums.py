"""Comparing rows with what the log says they should be. Sums of checksums need no order, and no rows in memory."""

import hashlib
from collections.abc import Iterable
from datetime import UTC, datetime, timedelta

_EPOCH, _MILLISECOND = datetime(1970, 1, 1, tzinfo=UTC), timedelta(milliseconds=1)


def checksum(columns: Iterable[object]) -> int:
    texts = [f"{since_epoch(each) if type(each) is datetime else each}" for each in columns if each is not None]
    return int(hashlib.sha256("\t".join(texts).encode()).hexdigest()[:15], 16)


def sql_checksum(columns: str) -> str:
    """The SQL for `checksum`."""
    row_hash = f"sha256(convert_to(concat_ws(chr(9), {columns}), 'UTF8'))"
    return f"('x' || left(encode({row_hash}, 'hex'), 15))::bit(60)::bigint"


def milliseconds(column: str) -> str:
    """The SQL for `since_epoch`."""
    return f"(extract(epoch FROM {column}) * 1000)::bigint"


def since_epoch(time: datetime) -> int:
    return (time - _EPOCH) // _MILLISECOND
