"""What an audit cannot prove. An honest history has caveats too: they mark where the operator had a choice."""

from collections.abc import Iterator
from typing import Literal

from msgspec import Struct

from polish_bank.events import PackCut, RoundStarted, RoundVoided, TurnRestarted
from polish_bank.records import Record
from polish_bank.table import Table

CaveatCode = Literal[
    "stated_balances", "cutter_only", "no_cut_entropy", "clock_cut", "void", "seed_withheld", "turn_restarted"
]

MESSAGES: dict[CaveatCode, str] = {
    "stated_balances": "The opening balances are as the operator stated them. Only the whole history can prove them.",
    "cutter_only": (
        "A cut's entropy protects only the cutter. A cutter in league with the operator could have steered the cards "
        "against the banker, or against the other punters."
    ),
    "no_cut_entropy": "The cutter sent no entropy, so whoever holds the seed key could have steered the cards.",
    "clock_cut": "The clock cut the pack. The record cannot show whether a player's cut was ignored.",
    "void": "The round was voided. The record cannot show whether that was to avoid a deal.",
    "seed_withheld": "The seed was not published: its key is said to be lost. The commitment cannot be checked.",
    "turn_restarted": "A turn began again after an outage. The record cannot show whether a player's cut was dropped.",
}


class Caveat(Struct, frozen=True):
    code: CaveatCode
    version: int
    round: int
    message: str
    protects: str | None = None  # the cutter, for `cutter_only`


def caveats(record: Record, table: Table | None, *, opens_history: bool = False) -> Iterator[Caveat]:
    """`table` is as the record's command left it, or None if that command broke the rules."""
    codes: list[CaveatCode]
    match event := record.event:
        case RoundStarted() if opens_history:
            codes, round = ["stated_balances"], event.round
        case PackCut(player=None):
            codes, round = ["clock_cut"], event.round
        case PackCut(entropy=None):
            codes, round = ["no_cut_entropy"], event.round
        case PackCut():
            yield Caveat("cutter_only", record.version, event.round, MESSAGES["cutter_only"], protects=event.player)
            return
        case RoundVoided():
            codes, round = ["void"] if event.seed is not None else ["void", "seed_withheld"], event.round
        case TurnRestarted() if table and table.round_is_open:
            codes, round = ["turn_restarted"], table.round
        case _:
            return
    for code in codes:
        yield Caveat(code=code, version=record.version, round=round, message=MESSAGES[code])
