"""`deadlines`: when the clock must next look at each table. That is never after its time-out, but may be before.

Nearly every command moves the deadline later. If each updated the row, Postgres would keep every old version for as
long as a snapshot such as pg_dump's is open, and walk them all on every command. So the row is left as it is, and the
clock postpones it when it finds that it has come too early.
"""

from collections.abc import Iterable, Sequence
from datetime import datetime
from typing import TypedDict

import msgspec
from msgspec import Struct

from polish_bank_api.log.checksums import TableSums, milliseconds, since_epoch, sums_by_table
from polish_bank_api.postgres.connect import Connection
from polish_bank_api.postgres.pool import Pool
from polish_bank_api.tables.lookups_contract import Applied

NAME = "deadlines"


class DeadlineRow(TypedDict):
    table_id: str
    retimed: bool  # tells a null deadline from none given
    deadline: datetime | None


class Postponement(Struct, frozen=True, kw_only=True):
    table_id: str
    old: datetime
    new: datetime | None


def derive(command: Applied) -> DeadlineRow | None:
    old, new = command.before.time_out_at if command.before else None, command.after.time_out_at
    if new == old or (old is not None and new is not None and new > old):
        return None
    return DeadlineRow(table_id=command.after.id, retimed=True, deadline=new)


def summarise(so_far: int, command: Applied) -> int:
    deadline = command.after.time_out_at
    return 0 if deadline is None else since_epoch(deadline)


def stored_summaries(connection: Connection, only_table: str | None) -> TableSums:
    return sums_by_table(connection, NAME, milliseconds("deadline"), only_table, condition="deadline IS NOT NULL")


def agrees(stored: int, expected: int) -> bool:
    return stored == expected or 0 < stored < expected


def rebuild(history: Iterable[Applied]) -> list[DeadlineRow]:
    rows = []
    for command in history:
        rows = [DeadlineRow(table_id=command.after.id, retimed=True, deadline=command.after.time_out_at)]
    return [row for row in rows if row["deadline"] is not None]


async def due(pool: Pool, now: datetime, ignoring: list[str], limit: int | None) -> dict[str, datetime]:
    query = """
        SELECT table_id::text, deadline FROM deadlines WHERE deadline <= %s AND table_id <> ALL (%s::text[]::uuid[])
        ORDER BY deadline LIMIT %s"""
    return dict(await pool.fetch(query, [now, ignoring, limit]))


async def postpone(pool: Pool, postponements: Sequence[Postponement]) -> None:
    """A row that a command has changed meanwhile is left alone."""
    update = """
        UPDATE deadlines SET deadline = unchanged.new FROM (
            SELECT table_id, p.new
            FROM jsonb_to_recordset(%s::jsonb) AS p (table_id uuid, old timestamptz, new timestamptz)
            JOIN deadlines d USING (table_id) WHERE d.deadline = p.old FOR UPDATE OF d SKIP LOCKED) unchanged
        WHERE deadlines.table_id = unchanged.table_id RETURNING true"""
    await pool.commit_lazily(update, [msgspec.json.encode(postponements).decode()])
