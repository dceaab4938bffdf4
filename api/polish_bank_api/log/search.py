"""Filters that the searches share."""

from datetime import datetime
from typing import Literal

from msgspec import Struct

RoundStatus = Literal["open", "settled", "voided"]


class Search(Struct, frozen=True, kw_only=True):
    """What to look for among rounds or commands."""

    table_id: str | None = None
    player: str | None = None
    since: datetime | None = None
    until: datetime | None = None
    newest_first: bool = False
    # For rounds alone:
    status: RoundStatus | None = None
    overlaps: bool = False
    # For commands alone:
    reference: str | None = None
    refused: bool | None = None


class Order(Struct, frozen=True, kw_only=True):
    """The SQL for a list's direction."""

    direction: str
    beyond: str  # compares a row that comes later in the list with one that came before


def order_of(newest_first: bool) -> Order:
    return Order(direction="DESC", beyond="<") if newest_first else Order(direction="ASC", beyond=">")


def where(conditions: dict[str, object]) -> str:
    """A WHERE clause of the conditions whose value is true."""
    return "WHERE " + (" AND ".join(condition for condition, applies in conditions.items() if applies) or "true")
