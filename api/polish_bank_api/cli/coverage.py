"""What a verdict covers, in words. `verify`, `audit` and `report` say it alike."""

from collections import Counter
from collections.abc import Sequence

from polish_bank.coverage import OpenRound
from polish_bank_api.cli.terminal import counted, say

MOST_LISTED = 10


def period(first: str | None, last: str | None) -> str:
    return f", from {first} to {last}" if first and last else ""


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
