"""Opaque cursors. Each names the list that it belongs to, so one from another list is refused."""

from typing import TypeVar

import msgspec

from polish_bank.receipts import base64url, from_base64url
from polish_bank_api.errors import ProblemError

T = TypeVar("T")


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
