"""The report as one HTML file, with its plots inside."""

from collections.abc import Callable
from datetime import UTC, datetime
from heapq import nlargest
from itertools import groupby
from operator import attrgetter
from pathlib import Path

import jinja2
from msgspec import Struct

from polish_bank.caveats import MESSAGES
from polish_bank_api.analytics.report import plots
from polish_bank_api.analytics.report.figures import PlayReport
from polish_bank_api.analytics.report.player_days import PlayerDay

NOTABLE_DAYS = 3  # by each measure
_SIGNS_OF_RISK: dict[str, Callable[[PlayerDay], int]] = {
    "net": lambda day: -day.net,
    "seconds": lambda day: (day.seconds or 0) if day.rounds else 0,
    "top_ups": lambda day: day.top_ups,
}


class _Players(Struct, frozen=True):
    """In one unit."""

    notable: dict[PlayerDay, list[str]]  # with the measures by which each day stands out
    days_of_each: list[list[PlayerDay]]  # the biggest loser's first


def render(report: PlayReport) -> str:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).with_name("templates")),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
    )
    environment.filters |= {
        "number": lambda value: "–" if value is None else f"{value:,}",  # noqa: RUF001
        "signed": lambda value: f"{value:+,}" if value else "0",
        "whole": lambda value: f"{round(value):,}",
        "percent": "{:.2%}".format,
        "duration": _duration,
        "utc": _in_utc,
        "wall_clock": lambda time: time[:19].replace("T", " "),
    }
    by_unit = {unit: _players(list(days)) for unit, days in groupby(report.player_days, attrgetter("unit"))}
    return environment.get_template("report.html").render(
        report=report, caveat_messages=MESSAGES, images=plots.draw_all(report), players_by_unit=by_unit
    )


def _players(days: list[PlayerDay]) -> _Players:
    notable: dict[PlayerDay, list[str]] = {}
    for name, measure in _SIGNS_OF_RISK.items():
        for day in nlargest(NOTABLE_DAYS, (day for day in days if measure(day) > 0), measure):
            notable.setdefault(day, []).append(name)
    days_of_each = [list(own) for _, own in groupby(days, attrgetter("player"))]
    return _Players(notable, sorted(days_of_each, key=lambda own: sum(day.net for day in own)))


def _duration(seconds: int | None) -> str:
    if seconds is None:
        return "unknown"
    hours, minutes = divmod(round(seconds / 60), 60)
    return f"{hours:,} h {minutes:02} min" if hours else f"{minutes} min"


def _in_utc(time: datetime | str) -> str:
    moment = datetime.fromisoformat(time) if isinstance(time, str) else time
    return f"{moment.astimezone(UTC):%Y-%m-%d %H:%M:%S} UTC"
