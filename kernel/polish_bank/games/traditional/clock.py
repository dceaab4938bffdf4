"""When a turn ends in the traditional game."""

from datetime import datetime, timedelta

from polish_bank.table import Table


def rests(table: Table) -> bool:
    """Whether everyone seated has let their turn at the bank go by, so that an abandoned table stops growing."""
    return table.idle_turns >= len(table.seats)


def deadline(table: Table) -> datetime | None:
    if table.rules.turn_seconds is None or rests(table):
        return None
    return table.turn_began + timedelta(seconds=table.rules.turn_seconds)
