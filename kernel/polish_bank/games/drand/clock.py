"""Game 3's times: the betting has a deadline that never moves, and the cards come safely after it."""

from datetime import datetime, timedelta

from polish_bank.beacon import QUICKNET
from polish_bank.games.house import clock as house
from polish_bank.rules import Rules
from polish_bank.table import Table

MARGIN = timedelta(seconds=3)  # from the last bet to the cards, so that a clock which is a little slow does no harm


def deadline(table: Table) -> datetime | None:
    """Nobody is hurried while the beacon is awaited."""
    if table.phase == "betting":
        return table.turn_began + _betting_time(table.rules)
    return None if table.phase == "dealing" else house.deadline(table)


def beacon_round_for(rules: Rules, started_at: datetime) -> int:
    """A record keeps only milliseconds, and a verifier must find the same round."""
    recorded_at = started_at.replace(microsecond=started_at.microsecond // 1000 * 1000)
    return (rules.beacon or QUICKNET).first_round_from(recorded_at + _betting_time(rules) + MARGIN)


def _betting_time(rules: Rules) -> timedelta:
    return timedelta(seconds=rules.betting_seconds or 0)
