"""The service's queries. Records come back as the bytes that were stored."""

from collections.abc import Sequence
from datetime import datetime
from typing import cast

from msgspec import Struct

from polish_bank_api.store.pool import Reader

# ruff: noqa: S608 (queries are joined from this module's constants; every value is a parameter)

_RECORD = "convert_to(record::text, 'UTF8')"
_ANY_VERSION = 2**62


class StoredRecord(Struct, frozen=True, gc=False):
    position: int
    table_id: str
    version: int
    record: bytes
    receipt: str | None


class StoredCommand(Struct, frozen=True):
    id: int
    table_id: str
    version: int
    occurred_at: datetime
    actor: str | None
    name: str
    request: str
    idempotency_key: str | None
    events: int
    code: str | None
    detail: str | None
    receipt: str | None


_STORED_RECORD = f"SELECT position, table_id::text, version, {_RECORD}, receipt FROM events"
_STORED_COMMAND = """
    SELECT id, table_id::text, version, occurred_at, actor, name, request::text, idempotency_key, events, code, detail,
           (SELECT receipt FROM events e WHERE c.events > 0 AND e.table_id = c.table_id AND e.version = c.version)
    FROM commands c"""

# What a fold needs: table_created, for its labels, and everything from the latest round_started.
_FOLDABLE = f"""
    (SELECT {_RECORD} FROM events WHERE table_id = t.table_id AND version = 1) || ARRAY(
        SELECT {_RECORD} FROM events WHERE table_id = t.table_id AND version <= %(version)s AND version >= (
            SELECT greatest(fold_from, 2) FROM events WHERE table_id = t.table_id AND version <= %(version)s
            ORDER BY version DESC LIMIT 1)
        ORDER BY version)"""

# From a round's start up to the next round's.
_IN_ROUND = f"""
    table_id = r.table_id AND version >= r.version AND version < coalesce(
        (SELECT version FROM rounds WHERE table_id = r.table_id AND round = r.round + 1), {_ANY_VERSION})"""


async def foldable(reader: Reader, table_id: str, version: int | None = None) -> list[bytes]:
    """The records that give a table's state, now or at a version. There are none if there is no such table."""
    query = f"SELECT {_FOLDABLE} FROM (SELECT %(table_id)s::uuid AS table_id) t"
    [[records]] = await reader.fetch(query, {"table_id": table_id, "version": version or _ANY_VERSION})
    return [record for record in records if record is not None]


async def lobby(
    reader: Reader,
    after: int,
    limit: int,
    open: bool | None,
    free_seats: int,
    player: str | None,
    labels: Sequence[str],
) -> list[tuple[int, str, list[bytes]]]:
    """Each matching table's position, id and foldable records, oldest first."""
    where = _where(
        ("position > %(after)s", True),
        ("open", open or free_seats),
        ("NOT open", open is False),
        ("free_seats >= %(free_seats)s", free_seats),
        ("players @> ARRAY[%(player)s::text]", player),
        ("labels @> %(labels)s::text[]", labels),
    )
    # A player sits at few tables. OFFSET 0 makes Postgres find those first, and not walk every table in order.
    matching = f"SELECT * FROM lobby {where} {'OFFSET 0' if player else ''}"
    query = f"""
        SELECT position, table_id::text, {_FOLDABLE}
        FROM (SELECT * FROM ({matching}) m ORDER BY position LIMIT %(limit)s) t ORDER BY position"""
    params = {"after": after, "limit": limit, "free_seats": free_seats, "player": player, "labels": list(labels)}
    return await reader.fetch(query, params | {"version": _ANY_VERSION})


async def records(reader: Reader, table_id: str | None, first: int, limit: int) -> list[StoredRecord]:
    """A table's records from version `first`, or with no table, the feed's from position `first`."""
    # Both numberings are dense, so a range finds the page whatever Postgres believes about the table's size.
    order = "position" if table_id is None else "version"
    where = _where(("table_id = %(table_id)s", table_id), (f"{order} >= %(first)s AND {order} < %(end)s", True))
    params = {"table_id": table_id, "first": first, "end": first + limit}
    return [StoredRecord(*row) for row in await reader.fetch(f"{_STORED_RECORD} {where} ORDER BY {order}", params)]


async def latest(reader: Reader, table_id: str | None) -> StoredRecord | None:
    """A table's last record, or with no table, the feed's."""
    order = "ORDER BY position" if table_id is None else "WHERE table_id = %(table_id)s ORDER BY version"
    rows = await reader.fetch(f"{_STORED_RECORD} {order} DESC LIMIT 1", {"table_id": table_id})
    return StoredRecord(*rows[0]) if rows else None


async def round_records(reader: Reader, table_id: str, round: int) -> list[StoredRecord]:
    query = f"""
        SELECT e.* FROM rounds r, LATERAL ({_STORED_RECORD} WHERE {_IN_ROUND} ORDER BY version) e
        WHERE r.table_id = %s AND r.round = %s ORDER BY e.version"""
    return [StoredRecord(*row) for row in await reader.fetch(query, [table_id, round])]


class Search(Struct, frozen=True, kw_only=True):
    table_id: str | None = None
    player: str | None = None
    reference: str | None = None
    since: datetime | None = None
    until: datetime | None = None
    refused_only: bool = False


async def rounds(
    reader: Reader, search: Search, after: tuple[datetime, str, int] | None, limit: int
) -> list[tuple[datetime, str, int, list[bytes]]]:
    """Each matching round's start, table, number and records, oldest first."""
    where = _where(
        ("player = %(player)s", search.player),
        ("table_id = %(table_id)s", search.table_id),
        ("started_at >= %(since)s", search.since),
        ("started_at < %(until)s", search.until),
        ("started_at >= %(at)s AND (started_at, table_id, round) > (%(at)s, %(table)s::uuid, %(round)s)", after),
    )
    query = f"""
        SELECT r.started_at, r.table_id::text, r.round,
               ARRAY(SELECT {_RECORD} FROM events WHERE {_IN_ROUND} ORDER BY version)
        FROM (SELECT table_id, round FROM {"round_players" if search.player else "rounds"} {where}
              ORDER BY started_at, table_id, round LIMIT %(limit)s) found
        JOIN rounds r USING (table_id, round) ORDER BY r.started_at, r.table_id, r.round"""
    return await reader.fetch(query, _params(search, limit, ("at", "table", "round"), after))


async def commands(
    reader: Reader, search: Search, after: tuple[datetime, int] | None, limit: int
) -> list[StoredCommand]:
    where = _where(
        ("player = %(player)s", search.player),
        ("table_id = %(table_id)s", search.table_id),
        ("reference = %(reference)s", search.reference),
        ("code IS NOT NULL", search.refused_only),
        ("occurred_at >= %(since)s", search.since),
        ("occurred_at < %(until)s", search.until),
        ("(occurred_at, id) > (%(at)s, %(id)s)", after),
    )
    query = f"{_STORED_COMMAND} {where} ORDER BY occurred_at, id LIMIT %(limit)s"
    return [StoredCommand(*row) for row in await reader.fetch(query, _params(search, limit, ("at", "id"), after))]


async def command_by_key(reader: Reader, scope: str | None, actor: str | None, key: str | None) -> StoredCommand | None:
    query = f"{_STORED_COMMAND} WHERE key_scope = %s AND actor = %s AND idempotency_key = %s"
    rows = await reader.fetch(query, [scope, actor, key])
    return StoredCommand(*rows[0]) if rows else None


async def overdue(reader: Reader, now: datetime, ignoring: list[str], limit: int) -> list[str]:
    query = """
        SELECT table_id::text FROM deadlines WHERE deadline <= %s AND table_id <> ALL (%s::text[]::uuid[])
        ORDER BY deadline LIMIT %s"""
    return [table_id for [table_id] in await reader.fetch(query, [now, ignoring, limit])]


async def now(reader: Reader) -> datetime:
    [[time]] = await reader.fetch("SELECT clock_timestamp()")
    return cast("datetime", time)


def _where(*conditions: tuple[str, object]) -> str:
    return "WHERE " + (" AND ".join(condition for condition, applies in conditions if applies) or "true")


def _params(search: Search, limit: int, names: Sequence[str], after: Sequence[object] | None) -> dict[str, object]:
    params: dict[str, object] = {name: getattr(search, name) for name in search.__struct_fields__}
    return params | {"limit": limit} | dict(zip(names, after or (), strict=False))
