"""Times as people type them. Where a text could mean two moments, it is refused and both are named."""

import re
import warnings
from datetime import datetime, timedelta, tzinfo

from dateutil import parser, tz

from polish_bank_api.errors import UnusableError

_AGO = re.compile(r"(\d{1,5}) ?(m|mins?|minutes?|h|hours?|d|days?|w|weeks?) ago")
_UNITS = {"m": "minutes", "h": "hours", "d": "days", "w": "weeks"}
_DAYS_BACK = {"today": 0, "yesterday": 1}
_WEEKDAY = re.compile(r"\b(mon|tue|wed|thu|fri|sat|sun)", re.IGNORECASE)
_HOW = 'Write it like "2026-12-24 21:40", "yesterday 21:40" or "2 hours ago".'


def find_zone(name: str | None) -> tzinfo:
    # POSIX reads UTC+2 as two hours west, and people as two hours east.
    zone = tz.gettz(name) if name is None or not re.search(r"[+-]\d|^[/:]|\.", name) else None
    if zone is None and name is not None:
        raise UnusableError(f"There is no time zone {name!r}. Use a name such as Europe/Warsaw or UTC.")
    return zone or tz.tzlocal()


def parse_time(text: str, zone: tzinfo, now: datetime) -> tuple[datetime, bool]:
    """The moment, and whether `zone` had to be assumed for it."""
    words = " ".join(text.lower().split())
    if words == "now":
        return now, False
    if ago := _AGO.fullmatch(words):
        return now - timedelta(**{_UNITS[ago[2][0]]: int(ago[1])}), False

    today = now.astimezone(zone).replace(hour=0, minute=0, second=0, microsecond=0, tzinfo=None)
    day = next((word for word in _DAYS_BACK if word in words), None)
    rest = re.sub(r"today|yesterday", "", text, flags=re.IGNORECASE).strip() or ("00:00" if day else "")
    rest = re.sub(r"(?i)\b(UTC|GMT) ?(?=[+-]\d)", "", rest)
    rest = (
        re.sub(r"(?<![\d.:])(\d\d?)\.(\d\d)(?=\s*([ap]m)?$)", r"\1:\2", rest) if day or " " in rest else rest
    )  # 21.40
    rest = re.sub(r"(?<![\d/])\d\d?/\d\d?(?![\d/])", lambda date: f"{date[0]}/{today.year}", rest)  # 24/12
    try:
        readings = _readings(rest, today, day)
    except (ValueError, ArithmeticError):
        raise UnusableError(f"Cannot read the time {text!r}. {_HOW}") from None
    except parser.UnknownTimezoneWarning:
        raise UnusableError(f"The zone in {text!r} is ambiguous. Give an offset such as +01:00, or --zone.") from None
    if len(readings) > 1:
        named = " or ".join(f"{each.day} {each:%B %Y}" for each in sorted(readings))
        raise UnusableError(f"The date {text!r} is ambiguous: {named}. Write it as YYYY-MM-DD.")

    [moment] = readings
    if moment.tzinfo:
        return moment, False
    moment = moment.replace(tzinfo=zone)
    if tz.datetime_ambiguous(moment) or not tz.datetime_exists(moment):
        raise UnusableError(f"{text!r} is ambiguous, since the clocks changed then. Add an offset such as +01:00.")
    return moment, True


def _readings(text: str, today: datetime, day: str | None) -> set[datetime]:
    def read(default: datetime, day_first: bool = False, year_first: bool = False) -> datetime:
        with warnings.catch_warnings(action="error"):
            moment = parser.parse(text, default=default, dayfirst=day_first, yearfirst=year_first)
        # dateutil takes the end of a range such as 21:30-22:00 for an offset, and reverses the sign in CET+1.
        offset = moment.utcoffset()
        if offset and (abs(offset) > timedelta(hours=14) or re.search(r"[A-Z]{3} ?[+-]\d", text)):
            raise ValueError(text)
        return moment

    # What the text leaves out is taken from the default, so two defaults show what it gives.
    one, other = read(datetime(2000, 1, 8, 1)), read(datetime(2004, 3, 22, 2))  # noqa: DTZ001
    has_year, has_month, has_day, has_time = (
        getattr(one, n) == getattr(other, n) for n in ("year", "month", "day", "hour")
    )
    if not (has_year or has_month or has_day):
        if not has_time and not _WEEKDAY.search(text):
            raise ValueError(text)
        return {read(today - timedelta(days=6 if _WEEKDAY.search(text) else _DAYS_BACK[day or "today"]))}
    if day or not (has_month and has_day):
        raise ValueError(text)
    if re.match(r"\d{4}", text) or re.search(r"\b\d{4}[./-]\d", text):
        return {read(today)}
    numeric = re.search(r"\d[./-]\d+[./-]\d\d\b", text) is not None
    orders = [(False, False), (True, False), (False, numeric)]
    readings = {read(today, *order) for order in orders}
    return {each if has_year or each.date() <= today.date() else each.replace(year=each.year - 1) for each in readings}
