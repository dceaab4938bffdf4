"""What a verdict found and what it covers, in words. `verify`, `audit` and `report` say it alike."""

import json
from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import groupby
from pathlib import Path

import msgspec

from polish_bank.caveats import GRAVE, CaveatCode
from polish_bank.coverage import OpenRound
from polish_bank.findings import Finding
from polish_bank.verdicts import Obstacle
from polish_bank_api.cli.terminal import say
from polish_bank_api.words import counted

MOST_LISTED = 10


def period(first: str | None, last: str | None) -> str:
    return f", from {first} to {last}" if first and last else ""


def grave_doubts(codes: Iterable[CaveatCode]) -> str:
    """For the verdict's own line."""
    named = ", ".join(sorted(set(codes) & set(GRAVE)))
    return f" But the operator may have known the cards: {named}." if named else ""


def blame(obstacle: Obstacle, records: Path | str, keys_file: Path, receipt_files: Sequence[Path]) -> str:
    if obstacle.receipt is not None:
        return f"Cannot use {receipt_files[obstacle.receipt]}: {obstacle.reason}."
    if obstacle.file == "keys":
        return f"Cannot use {keys_file}: {obstacle.reason}."
    return f"Cannot judge {records}: {obstacle.reason}."


def tell_open_rounds(rounds: Sequence[OpenRound]) -> None:
    if not rounds:
        say("No round is still open.")
        return
    staked = Counter[str]()
    for each in rounds:
        staked[each.unit] += each.staked
    totals = " and ".join(f"{total:,} {unit}" for unit, total in sorted(staked.items()))
    say(f"Still open, and so neither dealt nor voided: {counted(len(rounds), 'round')}, with {totals} down.")
    for each in sorted(rounds, key=lambda each: -each.staked)[:MOST_LISTED]:
        say(f"  Table {each.table_id}, round {each.round}, since {each.started_at}: {each.staked:,} {each.unit}")
    if len(rounds) > MOST_LISTED:
        say(f"  And {len(rounds) - MOST_LISTED:,} with smaller stakes, which --json lists.")


def tell_findings(findings: Iterable[Finding]) -> None:
    """A cause that repeats, such as the wrong keys, is told once."""
    for _, same in groupby(findings, lambda each: (each.code, each.message, each.recorded, each.expected)):
        finding, *more = same
        place = f"Versions {finding.version} to {more[-1].version}" if more else f"Version {finding.version}"
        times = f" ({len(more) + 1} times)" if more else ""
        say(f"  {f'{place}{times}: ' if finding.version else ''}{finding.message} [{finding.code}]")
        if (finding.recorded, finding.expected) != (None, None):
            for label, value in ("recorded: ", finding.recorded), ("should be:", finding.expected):
                say(f"      {label} {json.dumps(msgspec.to_builtins(value), ensure_ascii=False)}")
