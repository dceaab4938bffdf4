"""What an audit cannot prove. An honest history has caveats too: they mark where the operator had a choice."""

from collections.abc import Iterator
from typing import Literal

from msgspec import Struct

from polish_bank.events import PackCut, RoundStarted, RoundVoided
from polish_bank.records import Record

CaveatCode = Literal["stated_balances", "no_cut_entropy", "clock_cut", "void", "seed_withheld"]

MESSAGES: dict[CaveatCode, str] = {
    "stated_balances": "The opening balances are as the operator stated them. Only the whole history can prove them.",
    "no_cut_entropy": "The cutter sent no entropy, so whoever holds the seed key could have steered the cards.",
    "clock_cut": "The clock cut the pack. The record cannot show whether a player's cut was ignored.",
    "void": "The round was voided. The record cannot show whether that was to avoid a deal.",
    "seed_withheld": "The seed was not published: its key is said to be lost. The commitment cannot be checked.",
}


class Caveat(Struct, frozen=True):
    code: CaveatCode
    version: int
    round: int
    message: str


def caveats(record: Record, *, opens_history: bool = False) -> Iterator[Caveat]:
    codes: list[CaveatCode]
    match event := record.event:
        case RoundStarted() if opens_history:
            codes = ["stated_balances"]
        case PackCut(player=None):
            codes = ["clock_cut"]
        case PackCut(entropy=None):
            codes = ["no_cut_entropy"]
        case RoundVoided():
            codes = ["void"] if event.seed is not None else ["void", "seed_withheld"]
        case _:
            return
    for code in codes:
        yield Caveat(code=code, version=record.version, round=event.round, message=MESSAGES[code])
