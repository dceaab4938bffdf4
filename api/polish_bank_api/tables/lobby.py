"""`lobby`: one row for each table, to find it by its free seats, players and labels."""

from collections.abc import Iterable
from typing import TypedDict

import msgspec
from msgspec import Struct

from polish_bank_api.log.checksums import TableSums, checksum, sql_checksum, sums_by_table
from polish_bank_api.log.search import order_of, where
from polish_bank_api.postgres.connect import Connection
from polish_bank_api.postgres.pool import Reader
from polish_bank_api.tables.lookups_contract import Applied

NAME = "lobby"


class LobbyRow(TypedDict):
    table_id: str
    open: bool
    free_seats: int
    players: list[str]
    labels: list[str]


class TableSearch(Struct, frozen=True, kw_only=True):
    open: bool | None
    free_seats: int
    player: str | None
    labels: list[str]
    newest_first: bool


def derive(command: Applied) -> LobbyRow | None:
    table = command.after
    if command.before and len(table.seats) == len(command.before.seats) and table.phase != "closed":
        return None
    return LobbyRow(
        table_id=table.id,
        open=table.phase != "closed",
        free_seats=table.free_seats,
        players=[seat.player for seat in table.seats],
        labels=[f"{key}:{value}" for key, value in sorted(command.labels.items())],
    )


def summarise(so_far: int, command: Applied) -> int:
    if (row := derive(command)) is None:
        return so_far
    return checksum([int(row["open"]), row["free_seats"], *row["players"], "|", *row["labels"]])


def stored_summaries(connection: Connection, only_table: str | None) -> TableSums:
    created_at = "(SELECT position FROM events e WHERE e.table_id = lobby.table_id AND version = 1)"
    misplaced = f"CASE WHEN position IS DISTINCT FROM {created_at} THEN 'misplaced' END"  # a null adds nothing
    columns = f"open::int, free_seats, array_to_string(players || '{{|}}' || labels, chr(9)), {misplaced}"
    return sums_by_table(connection, NAME, sql_checksum(columns), only_table)


def agrees(stored: int, expected: int) -> bool:
    return stored == expected


def rebuild(history: Iterable[Applied]) -> list[LobbyRow]:
    latest = None
    for command in history:
        latest = derive(command) or latest
    return [latest] if latest else []


async def find(reader: Reader, search: TableSearch, after: int | None, limit: int) -> list[tuple[int, str]]:
    """The position and id of each matching table."""
    order = order_of(search.newest_first)
    conditions: dict[str, object] = {
        f"position {order.beyond} %(after)s": after is not None,
        "open": search.open or search.free_seats,
        "NOT open": search.open is False,
        "free_seats >= %(free_seats)s": search.free_seats,
        "players @> ARRAY[%(player)s::text]": search.player,
        "labels @> %(labels)s::text[]": search.labels,
    }
    # A player sits at few tables. OFFSET 0 makes Postgres find those first, and not walk every table in order.
    matching = f"SELECT * FROM lobby {where(conditions)} {'OFFSET 0' if search.player else ''}"  # noqa: S608
    query = f"SELECT position, table_id::text FROM ({matching}) m ORDER BY position {order.direction} LIMIT %(limit)s"  # noqa: S608
    return await reader.fetch(query, msgspec.structs.asdict(search) | {"after": after, "limit": limit})
