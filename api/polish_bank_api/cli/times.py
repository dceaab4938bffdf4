"""Times as people type them. dateutil reads them, and whatever it would have to guess is refused."""

import re
from contextlib import suppress
from datetime import UTC, date, datetime, time, timedelta, tzinfo

from dateutil import parser, rrule, tz
from msgspec import Struct

from polish_bank_api.errors import UnusableError

_HOW = 'Write it like "2026-12-24 21:40", "yesterday 21:40" or "2 hours ago".'
_EPOCH = re.compile(r"(?P<seconds>1\d{9}(\.\d{1,6})?)|1\d{12}", re.ASCII)  # from 2001 to 2033
_AGO = re.compile(
    r"(?P<minus>-)?(?P<count>\d{1,5}) ?(?P<unit>m|mins?|minutes?|h|hours?|d|days?|w|weeks?)(?(minus)| ago)"
)
_UNITS = {"m": "minutes", "h": "hours", "d": "days", "w": "weeks"}
_DAYS_BACK = {"today": 0, "yesterday": 1}
_WEEKDAYS = ["monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"]
_FILLER = re.compile(r"\b(at|on|of)\b|(?<=\d)(st|nd|rd|th)\b|(?<!:\d\d),|,(?!\d)|(?<=[a-z]{3})\.|\.(?= [a-z])")

# dateutil finds a meaning for any stray number, and lets a second time replace the first, so it gets only these shapes.
_CLOCK = re.compile(
    r"""(^ | [ ] | (?P<iso> (?<=^\d{4}-\d\d-\d\d)t | (?<=^\d{8})t ))
    (?P<time> (0?[1-9]|1[0-2]) (\.\d\d | (:\d\d){0,2}) [ ]?[ap]\.?m\.?  # 9:40 pm
            | \d\d?[:.h]\d\d | \d\d?:\d\d:\d\d([.,]\d+)?                # 21:40
            | (?<=t) (\d\d(?![ ]?-) | \d{4} | \d{6}([.,]\d+)?) )        # t2140
    ( [ ](?!oct|sat|sept|gmt) (?P<name>[a-z]{2,4}t)                     # cet
    | (?P<utc>[ ]?(z|utc|gmt))? (?P<offset>[ ]?[+-](0?\d|1[0-4])(:?(00|30|45))?)? )
    ((?<=[+-]\d{4})[ ]\([a-z]+\))? ($ | [ ])                            # a mail's +0100 (cet)""",
    re.VERBOSE,
)
_YEAR = r"(19|20)\d\d"
_MONTH = r"(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*"
_DAY = r"(0?[1-9]|[12]\d|3[01])"
_WHOLE_MONTH = rf"{_YEAR}[-/]\d\d?|{_MONTH} {_YEAR}"
_DATES = [
    rf"\d{{8}}|\d{{4}}([-/. ])(\d\d?|{_MONTH})\1{_DAY}",  # 2026-12-24
    rf"{_DAY}/{_DAY}|{_DAY}(?P<mark>[-/.])(\d\d?|{_MONTH})(?P=mark)({_YEAR}|[0-5]\d)",  # 24/12, 24.12.2026
    rf"({_DAY} {_MONTH}|{_MONTH} {_DAY})( {_YEAR})?",  # 24 dec, dec 24 2026
]
_DOTTED_DAY = r" \d\d?\.\d\d|(?!today|yesterday)[a-z]+ \d\d?\.(0[1-9]|1[0-2])"  # 10.12 and thu 10.12 may be days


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
    return " ".join(_FILLER.sub(" ", " ".join(text.lower().split())).split())


def _moment(words: str, zone: tzinfo, today: date) -> tuple[datetime, bool]:
    clock = _CLOCK.search(words)
    if clock is None:
        return _start_of(_days(words, today)[0], zone), True
    rest = f"{words[: clock.start()]} {words[clock.end() :]}".strip()
    if re.fullmatch(_DOTTED_DAY, f"{rest} {clock['time']}"):
        raise ValueError(words)
    # dateutil would take 21.40 for a day, and UTC+2 for two hours west.
    time_of_day = re.sub(r"^(\d\d?)[.h]", r"\1:", clock["time"])
    offset = clock["offset"] or ("+00" if clock["utc"] else "")
    moment = parser.parse(f"{_day(rest or 'today', today)} {time_of_day}{offset}", tzinfos=lambda _, seconds: seconds)
    # 9:00-10:00 has an offset only if it says UTC, or looks as if a program wrote it.
    is_set_apart = re.fullmatch(r" -\d\d:?\d\d", offset) and re.search(r"\b\d{4}\b", words[: clock.start()])
    if "-" in offset and not (clock["iso"] or clock["utc"] or time_of_day.count(":") == 2 or is_set_apart):
        raise _RefusedError(
            "could be a range of times, or have an offset. Give a range as --from and --to, and an offset as UTC-05:00."
        )
    return (moment, False) if offset else (_in_zone(moment, zone, clock["name"]), not clock["name"])


def _in_zone(moment: datetime, zone: tzinfo, name: str | None) -> datetime:
    """Zones share names such as IST, so a name counts only if it is that of `zone` at the time."""
    folds = [moment.replace(tzinfo=zone, fold=fold) for fold in (0, 1)]
    readings = [each for each in folds if tz.datetime_exists(each) and (not name or each.tzname() == name.upper())]
    if name and not readings:
        raise _RefusedError("names a zone that is ambiguous, or not in use then. Give an offset (+01:00), or --zone.")
    if not readings:
        raise _RefusedError("does not exist, because the clocks skipped that hour.")
    if readings[0].utcoffset() != readings[-1].utcoffset():
        raise _RefusedError("is ambiguous, because the clocks repeated that hour. Add an offset such as +01:00.")
    return readings[0].astimezone(UTC)


def _start_of(day: date, zone: tzinfo) -> datetime:
    """In some zones the clocks skip midnight."""
    return tz.resolve_imaginary(datetime.combine(day, time(), zone))


def _days(words: str, today: date) -> tuple[date, date]:
    """The first day of a day or a month, and the day after its last."""
    if re.fullmatch(_WHOLE_MONTH, words):
        first = parser.parse(words).date().replace(day=1)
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
    if not any(re.fullmatch(shape, words) for shape in _DATES):
        raise ValueError(words)
    if re.search(r"^\d{4}|[a-z]", words):  # a leading year or a month's name settles the order
        return _reading(words, today)
    days = {_reading(words, today, dayfirst=True)}
    for yearfirst in False, True:
        with suppress(ValueError):
            days.add(_reading(words, today, yearfirst=yearfirst))
    if len(days) > 1:
        raise _RefusedError(f"is ambiguous: {' or '.join(map(_in_words, sorted(days)))}. Write it as YYYY-MM-DD.")
    return days.pop()


def _reading(words: str, today: date, *, dayfirst: bool = False, yearfirst: bool = False) -> date:
    """Two default years, both with a 29 February, show up a day without a year. It is the latest such day."""
    defaults = [datetime(year, 1, 1, tzinfo=UTC) for year in (2000, 2004)]
    one, other = (parser.parse(words, default=each, dayfirst=dayfirst, yearfirst=yearfirst).date() for each in defaults)
    return one if one == other else max(rrule.rrule(rrule.YEARLY, one, until=today)).date()


def _in_words(day: date) -> str:
    return f"{day.day} {day:%B %Y}"
