"""`round_players`: who banked or bet in each round. `rounds.find` searches it."""

from collections.abc import Iterable
from datetime import datetime
from typing import TypedDict

from polish_bank import BetPlaced, RoundStarted
from polish_bank_api.log.checksums import TableSums, checksum, milliseconds, sql_checksum, sums_by_table
from polish_bank_api.postgres.connect import Connection
from polish_bank_api.tables.lookups_contract import Applied

NAME = "round_players"


class PlayerRow(TypedDict):
    table_id: str
    round: int
    player: str
    started_at: datetime


def derive(command: Applied) -> PlayerRow | None:
    match event := command.events[0]:
        case BetPlaced():
            player = event.player
        case RoundStarted():
            player = event.banker
        case _:
            return None
    return PlayerRow(table_id=command.after.id, round=event.round, player=player, started_at=command.round_started_at)


def summarise(so_far: int, command: Applied) -> int:
    row = derive(command)
    return so_far if row is None else so_far + checksum([row["round"], row["player"], row["started_at"]])


def stored_summaries(connection: Connection, only_table: str | None) -> TableSums:
    return sums_by_table(connection, NAME, sql_checksum(f"round, player, {milliseconds('started_at')}"), only_table)


def agrees(stored: int, expected: int) -> bool:
    return stored == expected


def rebuild(history: Iterable[Applied]) -> Iterable[PlayerRow]:
    return filter(None, map(derive, history))
