from datetime import datetime

import pytest

from polish_bank_api.cli.times import find_zone, parse_period, parse_time
from polish_bank_api.errors import UnusableError

NOW = datetime.fromisoformat("2026-12-25T10:00:00Z")  # a Friday
WARSAW = find_zone("Europe/Warsaw")


@pytest.mark.parametrize(
    ("text", "expected", "assumed"),
    [
        ("2026-12-24T21:40:00Z", "2026-12-24T21:40Z", False),
        ("2026-12-24 21:40 +02:00", "2026-12-24T19:40Z", False),
        ("2026-12-24 21:40 UTC+2", "2026-12-24T19:40Z", False),
        ("2026-01-02 21:40", "2026-01-02T20:40Z", True),
        ("2026-07-01", "2026-06-30T22:00Z", True),
        ("2026/01/02", "2026-01-01T23:00Z", True),
        ("24/12/2026 21:40", "2026-12-24T20:40Z", True),
        ("12/24/2026 9:40 PM", "2026-12-24T20:40Z", True),
        ("24.12.2026", "2026-12-23T23:00Z", True),
        ("02/02/2026", "2026-02-01T23:00Z", True),
        ("2 Jan 2026 9pm", "2026-01-02T20:00Z", True),
        ("Dec 31", "2025-12-30T23:00Z", True),
        ("Yesterday at 21:40", "2026-12-24T20:40Z", True),
        ("9:40pm yesterday", "2026-12-24T20:40Z", True),
        ("yesterday 21.40", "2026-12-24T20:40Z", True),
        ("24 Dec 21.40", "2026-12-24T20:40Z", True),
        ("21:40 2026-12-03", "2026-12-03T20:40Z", True),
        ("24/12 21:40", "2026-12-24T20:40Z", True),
        ("yesterday", "2026-12-23T23:00Z", True),
        ("today 08:15", "2026-12-25T07:15Z", True),
        ("08:15", "2026-12-25T07:15Z", True),
        ("monday 21:40", "2026-12-21T20:40Z", True),
        ("2 hours ago", "2026-12-25T08:00Z", False),
        ("-2h", "2026-12-25T08:00Z", False),
        ("1798148400", "2026-12-24T21:40Z", False),
        ("1798148400250", "2026-12-24T21:40:00.250Z", False),
        ("2026-12", "2026-11-30T23:00Z", True),
        ("20261224", "2026-12-23T23:00Z", True),
        ("31/12", "2025-12-30T23:00Z", True),
        ("29 Feb", "2024-02-28T23:00Z", True),
        ("December 24th, 2026 at 12:05 am", "2026-12-23T23:05Z", True),
        ("2026-12-24T21:40-05:00", "2026-12-25T02:40Z", False),
        ("2026-12-24 21:40 -05:00", "2026-12-25T02:40Z", False),
        ("2026-12-24 21:40:00.123-05", "2026-12-25T02:40:00.123Z", False),
        ("2026-12-24 21:40:00,123", "2026-12-24T20:40:00.123Z", True),
        ("yesterday 9:00 UTC-10:00", "2026-12-24T19:00Z", False),
        ("Thu, 24 Dec 2026 21:40:00 GMT", "2026-12-24T21:40Z", False),
        ("Thu Dec 24 21:40:00 CET 2026", "2026-12-24T20:40Z", False),
        ("2026-10-25 02:30 CEST", "2026-10-25T00:30Z", False),
        ("24.12.2026 21.40", "2026-12-24T20:40Z", True),
        ("21:40 oct 3", "2026-10-03T19:40Z", True),
        ("21:40 sat", "2026-12-19T20:40Z", True),
        ("2026-12-24T21.40", "2026-12-24T20:40Z", True),
        ("2026-12-24T9:40:00 +01:00", "2026-12-24T08:40Z", False),
        ("2026-12-24T21:40:00.000Z", "2026-12-24T21:40Z", False),
        ("Thu, 24 Dec 2026 21:40:00 +0100 (CET)", "2026-12-24T20:40Z", False),
        ("Dec. 24, 2026 9:40 p.m.", "2026-12-24T20:40Z", True),
        ("24. December 2026 21h40", "2026-12-24T20:40Z", True),
        ("20261224T214000Z", "2026-12-24T21:40Z", False),
        ("24-Dec-26", "2026-12-23T23:00Z", True),
        ("24 Dec 9:40pm", "2026-12-24T20:40Z", True),
        ("Dec 2026", "2026-11-30T23:00Z", True),
        ("7 days ago", "2026-12-18T10:00Z", False),
        ("12/24/26", "2026-12-23T23:00Z", True),
        ("20260102", "2026-01-01T23:00Z", True),
        ("2026-12-24T21", "2026-12-24T20:00Z", True),
        ("20261224T2140-0500", "2026-12-25T02:40Z", False),
        ("20261224T214005.25Z", "2026-12-24T21:40:05.250Z", False),
        ("2026-12-24 21:40:00.123456+01", "2026-12-24T20:40:00.123456Z", False),
        ("Thu 24 Dec 2026 09:40:00 PM CET", "2026-12-24T20:40Z", False),
        ("Thu Dec 24 21:40:00 -03 2026", "2026-12-25T00:40Z", False),
        ("2026-10-25 02:30 CET", "2026-10-25T01:30Z", False),
        ("09:00 Sept. 3", "2026-09-03T07:00Z", True),
        ("monday 21.40", "2026-12-21T20:40Z", True),
        ("yesterday 10.12", "2026-12-24T09:12Z", True),
        ("9.40pm", "2026-12-25T20:40Z", True),
        ("now", "2026-12-25T10:00Z", False),
    ],
)
def test_times_are_read_as_people_mean_them(text, expected, assumed):
    assert parse_time(text, WARSAW, NOW) == (datetime.fromisoformat(expected), assumed)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("01/02/2026 21:40", "ambiguous: 2 January 2026 or 1 February 2026"),
        ("1.2.2026", "ambiguous"),
        ("03/12 21:40", "ambiguous"),
        ("2026-12-24 21:40 CET+1", "Cannot read"),
        ("yesterday 21:30-22:00", "Cannot read"),
        ("21:" + "9" * 40, "Cannot read"),
        ("24/12/26", "ambiguous"),
        ("2026-10-25 02:30", "is ambiguous, because the clocks"),
        ("2026-03-29 02:30", "does not exist"),
        *(
            (text, "range")
            for text in ["yesterday 9:00-10:00", "2026-12-24 09:00-10:00", "today 9:00 -10:00", "9pm-10"]
        ),
        *((text, "Cannot read") for text in ["today 9:00 - 10:00", "9:00 10:00", "2h", "+2h", "24 Dec 25 Dec", "13pm"]),
        *((text, "Cannot read") for text in ["2026-12-24T09-15", "2026-12-24T21:40.5"]),
        ("2026-03-29 02:30 CET", "not in use"),
        ("Friday 24 Dec 2026", "is a Thursday"),
        ("2026-12-24 21:40 IST", "zone"),
        *((text, "Cannot read") for text in ["", "soon", "5", "2140", "December", "24.12", "2026-02-30", "9" * 30]),
        *((text, "Cannot read") for text in ["24.12.2026 - 21:40", "202612242140", "2026-12-24 21", "24 Dec 26"]),
        *((text, "Cannot read") for text in ["32 Dec", "32/12/26", "32-Dec-26", "31/11/26", "2026-24-12", "0012-05"]),
        *((text, "Cannot read") for text in ["24 Dec 2140", "Dec 24 21", "1-15 Dec", "9-17", "Dec 2026 21:40"]),
        *((text, "Cannot read") for text in ["10.12", "10.12 UTC", "Thu 10.12", "0:30 pm", "9pm 21:40"]),
        ("01/02/30", "ambiguous: 2 January 2030 or 1 February 2030"),
        ("2/2/26", "ambiguous"),
        ("9:00 -10:00 24.12.2026", "range"),
        ("20261224 9:00 -10:00", "range"),
    ],
)
def test_a_time_that_could_mean_two_things_or_none_is_refused_by_name(text, words):
    with pytest.raises(UnusableError, match=words):
        parse_time(text, WARSAW, NOW)


@pytest.mark.parametrize("name", ["Mars/Olympus", "UTC+2", __file__])
def test_a_zone_must_be_a_real_name(name):
    with pytest.raises(UnusableError, match="no time zone"):
        find_zone(name)


def test_a_day_without_a_year_typed_in_january_is_last_decembers():
    january = datetime.fromisoformat("2027-01-05T10:00Z")
    assert parse_time("24/12", WARSAW, january)[0] == datetime.fromisoformat("2026-12-23T23:00Z")


@pytest.mark.parametrize(
    ("text", "zone", "since", "until"),
    [
        ("2026-12", "Europe/Warsaw", "2026-11-30T23:00Z", "2026-12-31T23:00Z"),
        ("Feb 2026", "UTC", "2026-02-01T00:00Z", "2026-03-01T00:00Z"),
        ("yesterday", "Europe/Warsaw", "2026-12-23T23:00Z", "2026-12-24T23:00Z"),
        ("2026-03-29", "Europe/Warsaw", "2026-03-28T23:00Z", "2026-03-29T22:00Z"),
        ("2026-09-06", "America/Santiago", "2026-09-06T04:00Z", "2026-09-07T03:00Z"),
    ],
)
def test_a_day_or_a_month_runs_from_its_first_moment_up_to_the_next_ones(text, zone, since, until):
    period = parse_period(None, None, text, find_zone(zone), NOW)
    assert [each.timestamp() for each in (period.since, period.until)] == [
        datetime.fromisoformat(each).timestamp() for each in (since, until)
    ]


@pytest.mark.parametrize(("since", "on"), [(None, "yesterday 9:00"), (None, ""), (None, "01/02"), ("today", "today")])
def test_on_takes_one_day_or_month_and_nothing_else(since, on):
    with pytest.raises(UnusableError):
        parse_period(since, None, on, WARSAW, NOW)
