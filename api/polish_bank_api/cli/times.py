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
_SPELLINGS = [
    (r"^(\d{4})(\d\d)(\d\d)t?(\d\d)(\d\d)(\d\d)(?=$|[z+-])", r"\1-\2-\3t\4:\5:\6"),  # 20261224214000
    (r"^(\d{4})(\d\d)(\d\d)t?(\d\d)(\d\d)(?=$|[z+-])", r"\1-\2-\3t\4:\5"),
    (r"^(\d{4}-\d\d-\d\d[ t]\d\d)$", r"\1:00"),
    (r"\b(\d\d?)h(\d\d)\b", r"\1:\2"),  # 21h40
    (r"\b([ap])\.m\.?|(?<=\d)([ap])\.m\.?", r"\1\2m"),
    (r"(?<=[a-z])\.|\.(?= [a-z])|(?<!:\d\d),|,(?!\d)", " "),  # Dec. 24, and 24. December
    (r"\b(at|on|of)\b|(?<=\d)(st|nd|rd|th)\b|(?<=\bsep)t\b", " "),
    (r"(?<=\d{4}) - (?=\d\d?:)|(?<=[+-]\d{4}) \([a-z]+\)$", " "),  # 24.12.2026 - 21:40, and a mail's +0100 (CET)
]
_ZONE_NAME = re.compile(r" (?!oct\b|sat\b)([a-z]{2,4}t)\b")  # such as CET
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
    *(form.replace("/", separator) for form in ("%d/%b/%Y", "%d/%b/%y", "%Y/%b/%d") for separator in "/- "),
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
    """In lower case, with other spellings made plain."""
    words = " ".join(text.lower().split())
    for pattern, plain in _SPELLINGS:
        words = re.sub(pattern, plain, words, flags=re.ASCII)
    return " ".join(words.split())


def _moment(words: str, zone: tzinfo, today: date) -> tuple[datetime, bool]:
    words, is_iso = re.subn(r"^(\d{4}-\d\d-\d\d)t(?=\d)", r"\1 ", words)
    clock = next((each for each in _TIME_OF_DAY.finditer(words) if each[0] != words or "." not in words[:3]), None)
    if clock is None:
        return _start_of(_days(words, today)[0], zone), True
    name = _ZONE_NAME.match(words, clock.end())
    rest = f"{words[: clock.start()]} {words[(name or clock).end() :]}"
    moment = datetime.combine(_day(" ".join(rest.split()), today), _time_of_day(clock), _offset(clock, bool(is_iso)))
    if name is None:
        return _in_zone(moment, zone)
    for fold in 0, 1:
        named = moment.replace(tzinfo=zone, fold=fold)
        if not moment.tzinfo and named.tzname() == name[1].upper() and tz.datetime_exists(named):
            return named.replace(tzinfo=timezone(named.utcoffset() or timedelta())), False
    raise _RefusedError("names a zone that is ambiguous, or not in use then. Give an offset such as +01:00, or --zone.")


def _time_of_day(clock: re.Match[str]) -> time:
    hour, minute, second = (int(clock[name] or 0) for name in ("hour", "minute", "second"))
    if clock["half"]:
        if not 1 <= hour <= 12:
            raise ValueError(clock[0])
        hour = hour % 12 + 12 * (clock["half"] == "p")
    return time(hour, minute, second, int((clock["fraction"] or "").ljust(6, "0")[:6]))


def _offset(clock: re.Match[str], is_iso: bool) -> tzinfo | None:
    if not clock["sign"]:
        return UTC if clock["utc"] else None
    digits = clock["offset"].replace(":", "")
    hours, minutes = (int(digits), 0) if len(digits) <= 2 else divmod(int(digits), 100)
    if hours > 14 or minutes not in (0, 30, 45):
        raise ValueError(clock[0])
    follows_a_year = clock["gap"] and len(digits) == 4 and re.search(r"\b\d{4}[-/. ]", clock.string)
    if clock["sign"] == "-" and not (is_iso or clock["utc"] or clock["second"] or follows_a_year):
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
