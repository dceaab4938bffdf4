"""Filters that the searches share."""

from datetime import datetime

from msgspec import Struct


class Search(Struct, frozen=True, kw_only=True):
    """What to look for among rounds or commands. The last two apply to commands alone."""

    table_id: str | None = None
    player: str | None = None
    since: datetime | None = None
    until: datetime | None = None
    reference: str | None = None
    refused_only: bool = False


def where(conditions: dict[str, object]) -> str:
    """A WHERE clause of the conditions whose value is true."""
    return "WHERE " + (" AND ".join(condition for condition, applies in conditions.items() if applies) or "true")
