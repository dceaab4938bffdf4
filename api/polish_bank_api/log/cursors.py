"""Opaque cursors. Each names the list that it belongs to, so one from another list is refused."""

from datetime import UTC, datetime
from typing import Annotated, TypeVar

import msgspec
from msgspec import Meta

from polish_bank.receipts import base64url, from_base64url
from polish_bank.values import MAX_EXACT
from polish_bank_api.errors import ProblemError

T = TypeVar("T")

EARLIEST, LATEST = datetime(1, 1, 3, tzinfo=UTC), datetime(9999, 12, 29, tzinfo=UTC)


def write_cursor(list_name: str, place: object) -> str:
    return base64url(msgspec.json.encode([list_name, place]))


def read_cursor(list_name: str, cursor: str | None, shape: type[T]) -> T | None:
    """The place that a cursor names. None is the beginning."""
    if not cursor:
        return None
    try:
        name, place = msgspec.json.decode(from_base64url(cursor), type=tuple[str, object])
        if name == list_name:
            return None if place is None else msgspec.convert(place, shape)
    except (ValueError, RecursionError):
        pass
    raise ProblemError("invalid_cursor", "The `cursor` is not one that this list gave. Send it back unchanged.")


Number = Annotated[int, Meta(ge=0, le=MAX_EXACT)]


def in_utc(time: datetime) -> datetime:
    """Postgres takes narrower offsets than RFC 3339 does, and UTC cannot hold the very ends of the calendar."""
    return min(max(time, EARLIEST), LATEST).astimezone(UTC)


def list_name(name: str, newest_first: bool) -> str:
    """Each order is a list of its own, so that a cursor is refused by the other."""
    return f"{name}/newest" if newest_first else name
