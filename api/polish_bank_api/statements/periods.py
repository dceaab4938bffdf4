"""What a player's statement and the room's totals both do with a period."""

from collections.abc import Iterable
from datetime import datetime

from polish_bank.records import timestamp
from polish_bank.values import MAX_EXACT
from polish_bank_api.errors import ProblemError
from polish_bank_api.log.cursors import EARLIEST, LATEST


def ends_of(since: datetime | None, until: datetime | None) -> tuple[datetime, datetime]:
    start, end = since or EARLIEST, until or LATEST
    if start > end:
        raise ProblemError("invalid_period", "`from` must not be after `to`.")
    return start, end


def require_exact(totals: Iterable[int]) -> None:
    if any(abs(total) > MAX_EXACT for total in totals):
        detail = f"A total would be past {MAX_EXACT:,}, which JSON does not hold exactly. Ask for a shorter period."
        raise ProblemError("invalid_period", detail)


def shown(time: datetime | None) -> str | None:
    return None if time is None else timestamp(time)
