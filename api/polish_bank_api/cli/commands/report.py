"""Total and plot an export's money, and test whether its cards are fair."""

import re
from pathlib import Path
from typing import TYPE_CHECKING

import click

from polish_bank.caveats import MESSAGES
from polish_bank_api.cli import verdicts
from polish_bank_api.cli.extras import require_analytics
from polish_bank_api.cli.frame import Command
from polish_bank_api.cli.options import FILE, json_option, period_options
from polish_bank_api.cli.periods import ask_period
from polish_bank_api.cli.terminal import say, say_json
from polish_bank_api.errors import UnusableError
from polish_bank_api.words import counted

if TYPE_CHECKING:
    from polish_bank_api.analytics.report.fairness.results import Test
    from polish_bank_api.analytics.report.figures import PlayReport


_LABEL = re.compile(r"([^:=]+)[:=](.+)")  # a key has neither sign
_VERDICTS = {
    "findings": "Some results need explaining:",
    "consistent": "No findings: the cards are consistent with chance.",
    "too_little_data": "No findings, but there is too little data to tell.",
}


@click.command(cls=Command)
@click.argument("given", metavar="DIR")
@click.option(
    "--out", "-o", type=FILE, help="Where to write the page.  [default: report.html, in DIR if that is a folder]"
)
@click.option(
    "--tolerated-voids",
    default=0.02,
    type=click.FloatRange(0, 1, min_open=True),
    metavar="SHARE",
    help="The share of rounds with bets that may be voided without a finding.",
)
@period_options
@click.option("--label", "labels", multiple=True, metavar="KEY:VALUE", help="Only tables with this label. Repeatable.")
@json_option
def report(
    given: str,
    out: Path | None,
    tolerated_voids: float,
    labels: tuple[str, ...],
    as_json: bool,
    **times: str | None,
) -> bool:
    """Total and plot an export's money, and test whether its cards are fair.

    Days are those of --zone. Exit 1 means that a test has a finding, and 2 that there was nothing to test.
    """
    require_analytics()
    from polish_bank_api.analytics.export.datasets import SCHEMAS
    from polish_bank_api.analytics.export.folder import MANIFEST
    from polish_bank_api.analytics.export.places import parse_place
    from polish_bank_api.analytics.export.reader import find_export
    from polish_bank_api.analytics.report.figures import build_report
    from polish_bank_api.analytics.report.page import render
    from polish_bank_api.analytics.report.selection import Selection

    period, of_export = ask_period(**times, aside=True), [MANIFEST, *SCHEMAS]
    place = parse_place(given)
    selection = Selection(since=period.since, until=period.until, labels=_parse_labels(labels))
    out = out or (place if isinstance(place, Path) else Path()) / "report.html"
    if isinstance(place, Path) and any(out.resolve().is_relative_to((place / each).resolve()) for each in of_export):
        raise UnusableError(f"--out {out} would spoil the export. Write the page somewhere else.")
    result = build_report(find_export(place), selection, tolerated_voids, zone=period.zone, zone_name=period.zone_name)
    out.write_text(render(result), encoding="utf-8")
    say(f"Wrote {out}, on {counted(result.rounds, 'round')}.", err=as_json)
    if as_json:
        say_json(result)
    else:
        _tell(result)
    if not result.rounds:
        which = "in that period, at those tables" if selection != Selection() else "in this export"
        raise UnusableError(f"No round ended {which}, so nothing was tested.")
    return result.verdict != "findings"


def _tell(result: "PlayReport") -> None:
    if result.rounds:
        ended = verdicts.period(result.first_round_at, result.last_round_at)
        say(f"It covers {counted(result.tables, 'table')}{ended}. Voided: {counted(result.voided, 'round')}.")
    for each in result.balances:
        moved = f"{each.bought_in:,} bought in, {each.cashed_out:,} cashed out, {each.rake:,} rake"
        held = "" if each.opening is None else f" The balance went from {each.opening:,} to {each.closing:,}."
        say(f"In {each.unit}: {moved}.{held}")
    verdicts.tell_open_rounds(result.open_rounds)
    if result.rounds:
        say(_VERDICTS[result.verdict])
    for test in result.tests:
        if test.status == "finding":
            say(f"  {_in_words(test)}", colour="red")
    if result.caveats:
        say(verdicts.grave_doubts(result.caveats).strip(), colour="yellow")
    for code, rounds in result.caveats.items():
        say(f"  {counted(rounds, 'round')}: {MESSAGES[code]}")


def _parse_labels(texts: tuple[str, ...]) -> dict[str, str]:
    labels: dict[str, str] = {}
    for text in texts:
        if not (found := _LABEL.fullmatch(text)):
            raise UnusableError(f"Cannot read the label {text!r}. Write it as KEY:VALUE, like club:main.")
        key, value = found.groups()
        if labels.setdefault(key, value) != value:
            raise UnusableError(f"A table must have every --label, and none has two values of {key}. Report on each.")
    return labels


def _in_words(test: "Test") -> str:
    about = [
        test.description,
        test.player or test.table_id,
        test.unit and f"in {test.unit}",
        test.pack and f"{test.pack} cards",
        f"in the latest {counted(test.window.rounds, 'round')}" if test.window else None,
    ]
    gap = "" if test.observed is None else f"{test.observed:.2%} against {test.expected:.2%}, "
    return f"{', '.join(filter(None, about))}: {gap}adjusted p = {test.adjusted_p_value:.2g}"
