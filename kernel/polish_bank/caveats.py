"""What an audit cannot prove. An honest history has caveats too: they mark where the operator had a choice."""

from datetime import datetime
from typing import Literal

from msgspec import Struct

from polish_bank.beacon import QUICKNET, WAIT_FOR_BEACON
from polish_bank.events import RoundStarted
from polish_bank.games import rulebook_of
from polish_bank.records import Record
from polish_bank.rules import Rules
from polish_bank.table import Table

CaveatCode = Literal[
    "stated_balances",
    "cutter_only",
    "no_cut_entropy",
    "clock_cut",
    "void",
    "seed_withheld",
    "turn_restarted",
    "beacon_missed",
    "private_beacon",
    "deal_withheld",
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
    "beacon_missed": (
        "The round was voided an hour after its cards were due. If the beacon published them, the operator could have "
        "seen who would win."
    ),
    "private_beacon": "The cards came from a beacon that is not quicknet, so whoever runs it may have known them.",
    "deal_withheld": (
        "The round is undealt an hour after its cards were due. The operator could have seen who would win."
    ),
}
# With one of these, the operator may have known the cards and nobody can check. The verdict is then `unconfirmed`.
GRAVE: tuple[CaveatCode, ...] = ("beacon_missed", "deal_withheld", "private_beacon", "seed_withheld")


class Caveat(Struct, frozen=True):
    code: CaveatCode
    version: int
    round: int
    message: str
    protects: str | None = None  # the cutter, for `cutter_only`


def caveats(record: Record, rules: Rules | None, table: Table | None, *, opens_history: bool = False) -> list[Caveat]:
    """`table` is as the record's command left it, or None if that command broke the rules.

    `rules` is None if the history states none that can be read. It has failed then, and gets the first game's caveats.
    """
    event, rules = record.event, rules or Rules(deposit=2)
    codes = rulebook_of(rules).caveats(event, rules, table)
    if opens_history and isinstance(event, RoundStarted):
        codes = ["stated_balances", *codes]
    return [
        Caveat(
            code=code,
            version=record.version,
            round=getattr(event, "round", table.round if table else 0),
            message=MESSAGES[code],
            protects=getattr(event, "player", None) if code == "cutter_only" else None,
        )
        for code in codes
    ]


def withheld_from(table: Table | None) -> datetime | None:
    """The time from which the open round has the caveat `deal_withheld`, if it can get it."""
    if table and table.bets and table.deals_at and table.rules.beacon == QUICKNET:
        return table.deals_at + WAIT_FOR_BEACON
    return None
