"""When the clock must next look at each table. That is never after its time-out, but may be before."""

from collections.abc import Sequence
from datetime import datetime

import msgspec
from msgspec import Struct

from polish_bank_api.postgres.queries import Reader, Writer, commit_lazily


class Postponement(Struct, frozen=True, kw_only=True):
    table_id: str
    old: datetime
    new: datetime | None


async def due(reader: Reader, now: datetime, ignoring: list[str], limit: int | None) -> dict[str, datetime]:
    query = """
        SELECT table_id::text, deadline FROM lobby WHERE deadline <= %s AND table_id <> ALL (%s::text[]::uuid[])
        ORDER BY deadline LIMIT %s"""
    return dict(await reader.fetch(query, [now, ignoring, limit]))


async def postpone(writer: Writer, postponements: Sequence[Postponement]) -> None:
    """A row that a command has changed meanwhile is left alone."""
    update = """
        UPDATE lobby SET deadline = unchanged.new FROM (
            SELECT table_id, p.new
            FROM jsonb_to_recordset(%s::jsonb) AS p (table_id uuid, old timestamptz, new timestamptz)
            JOIN lobby l USING (table_id) WHERE l.deadline = p.old FOR UPDATE OF l SKIP LOCKED) unchanged
        WHERE lobby.table_id = unchanged.table_id"""
    await commit_lazily(writer, update, [msgspec.json.encode(postponements).decode()])
