"""When a turn ends at a game 2 table, and when an idle one closes. It never has both times at once."""

from datetime import datetime, timedelta

from polish_bank.games.house.rules import able_punters
from polish_bank.table import Table


def runs(table: Table) -> bool:
    """A banker is hurried only if someone is waiting to play."""
    return table.round_is_open or (table.banker is not None and bool(able_punters(table)))


def deadline(table: Table) -> datetime | None:
    if table.rules.turn_seconds is None or not runs(table):
        return None
    return table.turn_began + timedelta(seconds=table.rules.turn_seconds)


def closes_at(table: Table) -> datetime | None:
    if not (table.rules.idle_seconds and table.last_record_at) or runs(table) or table.phase == "closed":
        return None
    return table.last_record_at + timedelta(seconds=table.rules.idle_seconds)
