"""Times as people type them. A text must match one of a few forms in full, and mean one moment, or it is refused."""

import re
from contextlib import suppress
from datetime import UTC, date, datetime, time, timedelta, timezone, tzinfo

from dateutil import tz
from msgspec import Struct

from polish_bank_api.errors import UnusableError

_HOW = 'Write it like "2026-12-24 21:40", "yesterday 21:40" or "2 hours ago".'
_EPOCH = re.compile(r"(?P<seconds>1\d{9}(\.\d{1,6})?)|1\d{12}", re.ASCII)  # from 2001 to 2033
_AGO = re.compile(
    r"(?P<minus>-)?(?P<count>\d{1,5}) ?(?P<unit>m|mins?|minutes?|h|hours?|d|days?|w|weeks?)(?(minus)| ago)"
)
_UNITS = {"m": "minutes", "h": "hours", "d": "days", "w": "weeks"}
_DAYS_BACK = {"": 0, "today": 0, "yesterday": 1}
_WEEKDAYS = ["monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"]
_TIME_OF_DAY = re.compile(
    r"""(?:^|(?<=[ ]))
    (?P<hour>\d\d?) (?=[:.]\d\d|[ ]?[ap]m)
    (?: (?: :|\.(?=\d\d(?![.\d/-])) ) (?P<minute>\d\d) (?: :(?P<second>\d\d) (?:[.,](?P<fraction>\d{1,9}))? )? )?
    (?: [ ]?(?P<half>[ap])m )?
    (?: [ ]?(?P<utc>z|utc|gmt) )?
    (?: (?P<gap>[ ])?(?P<sign>[+-])(?P<offset>\d\d?:\d\d|\d{4}|\d\d?) )?
    (?=$|[ ])""",
    re.ASCII | re.VERBOSE,
)
_NUMERIC_DATES = ["%Y/%m/%d", "%d/%m/%Y", "%m/%d/%Y", "%d/%m/%y", "%m/%d/%y", "%y/%m/%d"]
_NAMED_DAYS = ["%d %b", "%d %B", "%b %d", "%B %d"]
_DATES = [
    *(form.replace("/", separator) for form in _NUMERIC_DATES for separator in "/-."),
    *(f"{form} %Y" for form in _NAMED_DAYS),
    *(f"%Y {form}" for form in _NAMED_DAYS),
    "%d-%b-%Y",
]
_DATES_WITHOUT_YEAR = [*_NAMED_DAYS, "%d/%m", "%m/%d"]
_MONTHS = ["%Y-%m", "%Y/%m", "%b %Y", "%B %Y"]


class Period(Struct, frozen=True, kw_only=True):
    since: datetime | None
    until: datetime | None
    assumed_at: datetime | None  # a moment for which the zone had to be assumed, if there is one


class _RefusedError(ValueError):
    """Its message completes a sentence about the text."""


def find_zone(name: str | None) -> tzinfo:
    # POSIX reads UTC+2 as two hours west, and people as two hours east.
    zone = tz.gettz(name) if name is None or not re.search(r"[+-]\d|^[/:]|\.", name) else None
    if zone is None and name is not None:
        raise UnusableError(f"There is no time zone {name!r}. Use a name such as Europe/Warsaw or UTC.")
    return zone or tz.tzlocal()


def parse_period(since: str | None, until: str | None, on: str | None, zone: tzinfo, now: datetime) -> Period:
    if on is None:
        parsed = [(None, False) if text is None else parse_time(text, zone, now) for text in (since, until)]
        assumed_at = next((moment for moment, is_assumed in parsed if is_assumed), None)
        return Period(since=parsed[0][0], until=parsed[1][0], assumed_at=assumed_at)
    if since is not None or until is not None:
        raise UnusableError("Give --on, or --from and --to, but not both.")
    try:
        first, last = (_start_of(day, zone) for day in _days(_words(on), now.astimezone(zone).date()))
    except _RefusedError as error:
        raise UnusableError(f"{on!r} {error}") from None
    except (ValueError, OverflowError):
        raise UnusableError(
            f"Cannot read {on!r} as a day or a month. Write it like 2026-12-24, yesterday or 2026-12."
        ) from None
    return Period(since=first, until=last, assumed_at=first)


def parse_time(text: str, zone: tzinfo, now: datetime) -> tuple[datetime, bool]:
    """The moment, and whether `zone` had to be assumed for it. A day or a month stands for its start."""
    words = _words(text)
    if words == "now":
        return now, False
    if ago := _AGO.fullmatch(words):
        return now - timedelta(**{_UNITS[ago["unit"][0]]: int(ago["count"])}), False
    if epoch := _EPOCH.fullmatch(words):
        return datetime.fromtimestamp(float(words) / (1 if epoch["seconds"] else 1000), UTC), False
    try:
        return _moment(words, zone, now.astimezone(zone).date())
    except _RefusedError as error:
        raise UnusableError(f"{text!r} {error}") from None
    except (ValueError, OverflowError):
        raise UnusableError(f"Cannot read the time {text!r}. {_HOW}") from None


def _words(text: str) -> str:
    """In lower case, without what only makes it read well."""
    return " ".join(
        re.sub(r",(?!\d{3}\b)|\b(at|on|of)\b|(?<=\d)(st|nd|rd|th)\b|(?<=\bsep)t\b", " ", text.lower()).split()
    )


def _moment(words: str, zone: tzinfo, today: date) -> tuple[datetime, bool]:
    if re.fullmatch(r"\d{4}-?\d\d-?\d\dt\S+", words):
        return _in_zone(datetime.fromisoformat(words.upper()), zone)
    clock = next((each for each in _TIME_OF_DAY.finditer(words) if each[0] != words or "." not in words[:3]), None)
    if clock is None:
        return _start_of(_days(words, today)[0], zone), True
    rest = f"{words[: clock.start()]} {words[clock.end() :]}".strip()
    name = re.match(r" ([a-z]{2,4}t)\b", words[clock.end() :])  # such as CET
    if name and name[1] != "sept":
        rest = rest.replace(name[1], "", 1)
    moment = datetime.combine(_day(" ".join(rest.split()), today), _time_of_day(clock))
    if name is None:
        return _in_zone(moment, zone)
    for fold in 0, 1:
        if not moment.tzinfo and (named := moment.replace(tzinfo=zone, fold=fold)).tzname() == name[1].upper():
            return named.replace(tzinfo=timezone(named.utcoffset() or timedelta())), False
    raise _RefusedError("names a zone that is ambiguous. Give an offset such as +01:00, or --zone.")


def _time_of_day(clock: re.Match[str]) -> time:
    hour, minute, second = (int(clock[name] or 0) for name in ("hour", "minute", "second"))
    if clock["half"]:
        if not 1 <= hour <= 12:
            raise ValueError(clock[0])
        hour = hour % 12 + 12 * (clock["half"] == "p")
    return time(hour, minute, second, int((clock["fraction"] or "").ljust(6, "0")[:6]), _offset(clock))


def _offset(clock: re.Match[str]) -> tzinfo | None:
    if not clock["sign"]:
        return UTC if clock["utc"] else None
    digits = clock["offset"].replace(":", "")
    hours, minutes = (int(digits), 0) if len(digits) <= 2 else divmod(int(digits), 100)
    if hours > 14 or minutes not in (0, 30, 45):
        raise ValueError(clock[0])
    as_programs_write_it = clock["second"] or (
        clock["gap"] and len(digits) == 4 and re.search(r"\b\d{4}[-/. ]", clock.string)
    )
    if clock["sign"] == "-" and not (clock["utc"] or as_programs_write_it):
        raise _RefusedError(
            "could be a range of times, or have an offset. Give a range as --from and --to, and an offset as UTC-05:00."
        )
    return timezone(timedelta(hours=hours, minutes=minutes) * (1 if clock["sign"] == "+" else -1))


def _in_zone(moment: datetime, zone: tzinfo) -> tuple[datetime, bool]:
    if moment.tzinfo:
        return moment, False
    moment = moment.replace(tzinfo=zone)
    if not tz.datetime_exists(moment):
        raise _RefusedError("does not exist, because the clocks skipped that hour.")
    if tz.datetime_ambiguous(moment):
        raise _RefusedError(
            "is ambiguous, because the clocks went through that hour twice. Add an offset such as +01:00."
        )
    return moment, True


def _start_of(day: date, zone: tzinfo) -> datetime:
    """In some zones the clocks skip midnight."""
    return tz.resolve_imaginary(datetime.combine(day, time(), zone))


def _days(words: str, today: date) -> tuple[date, date]:
    """The first day of a day or a month, and the day after its last."""
    if not words:
        raise ValueError(words)
    if months := _readings(words, _MONTHS):
        [first] = months
        return first, (first + timedelta(days=31)).replace(day=1)
    day = _day(words, today)
    return day, day + timedelta(days=1)


def _day(words: str, today: date) -> date:
    if words in _DAYS_BACK:
        return today - timedelta(days=_DAYS_BACK[words])
    first, _, rest = words.partition(" ")
    if weekdays := [number for number, name in enumerate(_WEEKDAYS) if len(first) > 2 and name.startswith(first)]:
        day = _day(rest, today) if rest else today - timedelta(days=(today.weekday() - weekdays[0]) % 7)
        if day.weekday() != weekdays[0]:
            raise _RefusedError(f"contradicts itself: {_in_words(day)} is a {day:%A}.")
        return day
    days = _readings(words, ["%Y%m%d"] if re.fullmatch(r"\d{8}", words) else _DATES)
    for form in _DATES_WITHOUT_YEAR:  # the latest such day that has begun
        years = range(today.year - 8, today.year + 1)
        past = [day for year in years for day in _readings(f"{words} {year}", [f"{form} %Y"]) if day <= today]
        days |= set(past[-1:])
    if len(days) > 1:
        raise _RefusedError(f"is ambiguous: {' or '.join(map(_in_words, sorted(days)))}. Write it as YYYY-MM-DD.")
    [day] = days
    return day


def _readings(words: str, forms: list[str]) -> set[date]:
    days = set()
    for form in forms:
        with suppress(ValueError):
            days.add(datetime.strptime(words, form).date())  # noqa: DTZ007 (only the date is kept)
    return days


def _in_words(day: date) -> str:
    return f"{day.day} {day:%B %Y}"
