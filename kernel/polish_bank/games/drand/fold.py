"""Game 3's fold: game 2's, and then the beacon's round and the wait for it."""

from datetime import datetime

from msgspec.structs import replace

from polish_bank.events import (
    BettingClosed,
    Event,
    RoundSettled,
    RoundStarted,
    RoundVoided,
    TableCreated,
    TurnRestarted,
)
from polish_bank.games.house import fold as house
from polish_bank.table import Table


def begin(table_id: str, event: TableCreated | RoundStarted, at: datetime) -> Table:
    table = house.begin(table_id, event, at)
    return replace(table, beacon_round=event.beacon_round or None) if isinstance(event, RoundStarted) else table


def evolve(before: Table, event: Event, at: datetime) -> Table:
    if isinstance(event, RoundStarted | TableCreated):
        return begin(before.id, event, at)
    table = house.evolve(before, event, at)
    if isinstance(event, BettingClosed):
        return replace(table, phase="dealing")
    if isinstance(event, RoundSettled | RoundVoided):
        return replace(table, beacon_round=None)
    if isinstance(event, TurnRestarted):  # the betting cannot begin again, so it ends, and nobody is blamed
        return replace(table, undecided=())
    return table
