from datetime import datetime

import pytest

from polish_bank_api.cli.times import find_zone, parse_time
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
        ("2026-10-25 02:30", "clocks changed"),
        ("2026-03-29 02:30", "clocks changed"),
        ("2026-12-24 21:40 IST", "zone"),
        *((text, "Cannot read") for text in ["", "soon", "5", "2140", "December", "24.12", "2026-02-30", "9" * 30]),
    ],
)
def test_a_time_that_could_mean_two_things_or_none_is_refused_by_name(text, words):
    with pytest.raises(UnusableError, match=words):
        parse_time(text, WARSAW, NOW)


@pytest.mark.parametrize("name", ["Mars/Olympus", "UTC+2", __file__])
def test_a_zone_must_be_a_real_name(name):
    with pytest.raises(UnusableError, match="no time zone"):
        find_zone(name)
