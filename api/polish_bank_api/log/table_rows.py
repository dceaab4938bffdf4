"""Each table's row in `lobby`, by which it is found: its free seats, players and labels, and when its time is up.

The row is stored in the same commit as a command, but only if it must be. Nearly every command moves the deadline
later. If each updated the row, Postgres would keep every old version for as long as a snapshot such as pg_dump's is
open, and walk them all on every command. So the row's deadline may be early, and the clock then postpones it.
"""

from collections.abc import Mapping, Sequence
from datetime import datetime
from operator import attrgetter, countOf

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from polish_bank import Table
from polish_bank_api.log.history import TableRange
from polish_bank_api.postgres.connect import Connection

_status = attrgetter("status")


class TableRow(Struct, frozen=True, kw_only=True):
    table_id: str
    open: bool
    free_seats: int
    in_play: int
    has_room: bool
    players: list[str]
    labels: list[str]  # each KEY:VALUE
    deadline: datetime | None  # when the clock must next look at the table


Placed = tuple[int, TableRow]  # with the position of the table's first record


def row_of(table: Table, labels: Mapping[str, str]) -> TableRow:
    return TableRow(
        table_id=table.id,
        open=table.phase != "closed",
        free_seats=table.free_seats,
        in_play=_in_play(table),
        has_room=has_room(table),
        players=[seat.player for seat in table.seats],
        labels=[f"{key}:{value}" for key, value in sorted(labels.items())],
        deadline=table.due_at,
    )


def has_room(table: Table) -> bool:
    """For a player who asks for any seat. Where everyone is sitting out, they would have nobody to play with."""
    return table.free_seats > 0 and (not table.seats or _in_play(table) > 0)


def must_be_stored(before: Table, after: Table) -> bool:
    """Whether a command has changed what the row is searched by. No command both seats and unseats."""
    has_changed_seats = len(after.seats) != len(before.seats) or _in_play(after) != _in_play(before)
    return has_changed_seats or after.phase == "closed" or not _is_in_time(before.due_at, after.due_at)


def agrees(stored: Placed | None, expected: Placed | None) -> bool:
    if stored is None or expected is None:
        return stored is expected
    (position, row), (due_position, due) = stored, expected
    is_same = (position, replace(row, deadline=due.deadline)) == (due_position, due)
    return is_same and _is_in_time(row.deadline, due.deadline)


def stored_rows(connection: Connection, tables: TableRange) -> dict[str, Placed]:
    """A row with the wrong terms gets the position 0, which is no record's."""
    query = """
        SELECT CASE WHEN NOT open OR terms = (
                   SELECT terms_of(record -> 'event') FROM events WHERE position = lobby.position)
               THEN position ELSE 0 END,
               table_id::text, open, free_seats, in_play, has_room, players, labels, deadline
        FROM lobby WHERE lobby.table_id BETWEEN %s AND %s"""
    return {
        row[0]: (position, TableRow(**dict(zip(TableRow.__struct_fields__, row, strict=True))))
        for position, *row in connection.execute(query, [tables.first, tables.last], binary=True)
    }


def replace_rows(connection: Connection, table_ids: Sequence[str], rows: Sequence[TableRow]) -> None:
    connection.execute("DELETE FROM lobby WHERE table_id = ANY (%s::text[]::uuid[])", [list(table_ids)])
    connection.execute("SELECT store_table_rows(%s::jsonb)", [msgspec.json.encode(rows).decode()])


def _in_play(table: Table) -> int:
    return len(table.seats) - countOf(map(_status, table.seats), "sitting_out")


def _is_in_time(look_at: datetime | None, due_at: datetime | None) -> bool:
    return look_at == due_at if look_at is None or due_at is None else look_at <= due_at
