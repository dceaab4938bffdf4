"""The house rules: their defaults, and what they mean for a table."""

from msgspec.structs import force_setattr

from polish_bank.rules import Rules
from polish_bank.table import Table

DEFAULTS = {"min_buy_in": 0, "share_room": False, "max_bank_rounds": None, "rake_bps": 0, "idle_seconds": None}
TURN_SECONDS = 30


def complete(rules: Rules) -> None:
    """This game always has a clock."""
    turn_seconds = TURN_SECONDS if rules.turn_seconds is None else rules.turn_seconds
    force_setattr(rules, "turn_seconds", turn_seconds)
    if rules.idle_seconds and rules.idle_seconds < turn_seconds:
        raise ValueError(f"`idle_seconds` must be at least `turn_seconds`: {turn_seconds} or more")


def is_last_round(table: Table) -> bool:
    most = table.rules.max_bank_rounds
    return table.bank_has_tripled or bool(table.bank and most and table.bank_rounds >= most - 1)


def able_punters(table: Table) -> tuple[str, ...]:
    """Those who could take part in a round, by seat."""
    return tuple(
        seat.player
        for seat in table.seats
        if seat.status == "playing" and seat.player != table.banker and seat.chips >= table.rules.min_bet
    )


def rake_on(bank: int, rules: Rules) -> int:
    """What the house keeps when a bank of that size is handed over."""
    return max(0, bank - rules.deposit) * (rules.rake_bps or 0) // 10_000
