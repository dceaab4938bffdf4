"""The log of commands: searching it, exporting it, and checking it against the records."""

from collections.abc import Generator
from datetime import datetime
from itertools import starmap
from typing import Any

import msgspec
from msgspec import UNSET, Struct, UnsetType

from polish_bank import Command, Record
from polish_bank.commands import COMMAND_NAMES
from polish_bank_api.log.checksums import checksum, milliseconds, sql_checksum
from polish_bank_api.log.history import PAGE, TableRange
from polish_bank_api.log.receipts import receipt_of
from polish_bank_api.log.records import RECORD
from polish_bank_api.log.search import Search, order_of, where
from polish_bank_api.postgres.connect import Connection, Row, value
from polish_bank_api.postgres.queries import Reader

_REQUEST_FIELDS = ("player", "reference", "chips", "round", "amount", "position", "entropy", "note")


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
    refusal: str | None
    receipt: str | None


class RefusalRow(Struct, frozen=True, gc=False):
    """What the database and an export both have of a refused command."""

    id: int
    table_id: str
    version: int
    occurred_at_ms: int
    actor: str | None
    name: str
    player: str | None
    reference: str | None
    code: str
    request: str | None = None  # a version 2 export lacks these
    refusal: str | None = None
    idempotency_key: str | UnsetType | None = UNSET  # and every export lacks this


_SELECT = f"""
    SELECT id, table_id::text, version, occurred_at, actor, name, request::text, idempotency_key, events, code, detail,
           refusal, last.*
    FROM commands c LEFT JOIN LATERAL (
        SELECT {RECORD} AS last_record, receipt FROM events e
        WHERE c.events > 0 AND e.table_id = c.table_id AND e.version = c.version OFFSET 0) last ON true"""  # noqa: S608


async def find(reader: Reader, search: Search, after: tuple[datetime, int] | None, limit: int) -> list[StoredCommand]:
    after_time, after_id = after or (None, None)
    order = order_of(search.newest_first)
    conditions: dict[str, object] = {
        "player = %(player)s": search.player,
        "table_id = %(table_id)s": search.table_id,
        "reference = %(reference)s": search.reference,
        "code IS NOT NULL": search.refused,
        "code IS NULL": search.refused is False,
        "occurred_at >= %(since)s": search.since,
        "occurred_at < %(until)s": search.until,
        f"(occurred_at, id) {order.beyond} (%(after_time)s, %(after_id)s)": after,
    }
    query = (
        f"{_SELECT} {where(conditions)} ORDER BY occurred_at {order.direction}, id {order.direction} LIMIT %(limit)s"
    )
    params = msgspec.structs.asdict(search) | {"after_time": after_time, "after_id": after_id, "limit": limit}
    return [_stored(row) for row in await reader.fetch(query, params)]


class Asked(Struct, frozen=True, kw_only=True):
    """A request as the log keeps it. One that repeats an idempotency key must be the same."""

    name: str
    request: str
    key_scope: str


async def by_key(reader: Reader, asked: Asked, actor: str | None, key: str | None) -> StoredCommand | None:
    """The first command that had the idempotency key. Earlier releases stored it in the quotes that it came in.

    The first release could store it both with and without. Then it is the one with the same request, if either is,
    and otherwise one that was accepted.
    """
    query = f"""
        SELECT found.* FROM (VALUES (%(key)s::text), (to_json(%(key)s::text)::text)) spellings (key), LATERAL (
            {_SELECT} WHERE key_scope = %(key_scope)s AND actor = %(actor)s AND idempotency_key = key OFFSET 0) found
        ORDER BY (name, request::jsonb) = (%(name)s, %(request)s::jsonb) DESC, events = 0, id"""  # noqa: S608 (a constant)
    rows = await reader.fetch(query, msgspec.structs.asdict(asked) | {"actor": actor, "key": key})
    return _stored(rows[0]) if rows else None


def remarks_at_table(connection: Connection, table_id: str) -> Generator[StoredCommand]:
    return _remarks(connection, "table_id = %s", [table_id])


def remarks_in_round(connection: Connection, round: int, first: Record, last: Record) -> Generator[StoredCommand]:
    """Those that came between its first and last records, and any later one that names it."""
    condition = """
        table_id = %s AND occurred_at >= %s AND version >= %s AND (version < %s OR request ->> 'round' = %s)"""
    return _remarks(connection, condition, [first.table_id, first.occurred_at, first.version, last.version, str(round)])


def _remarks(connection: Connection, condition: str, params: list[object]) -> Generator[StoredCommand]:
    """The refused commands, and those that have the operator's note, as stored. The caller must be in a transaction."""
    with connection.cursor("remarks") as cursor:
        cursor.execute(
            f"{_SELECT} WHERE coalesce(code, detail) IS NOT NULL AND {condition} ORDER BY version, id", params
        )
        yield from map(_stored, cursor)


def refusals_of_tables(connection: Connection, tables: TableRange) -> Generator[RefusalRow]:
    """By table and then by version. The caller must be in a transaction."""
    query = f"""
        SELECT id, table_id::text, version, {milliseconds("occurred_at")}, actor, name, player, reference, code,
               request::text, refusal, idempotency_key
        FROM commands c WHERE code IS NOT NULL AND c.table_id BETWEEN %s AND %s ORDER BY c.table_id, version"""  # noqa: S608
    with connection.cursor("refusals_of_tables", binary=True) as cursor:
        cursor.execute(query, [tables.first, tables.last])
        while page := cursor.fetchmany(PAGE):
            yield from starmap(RefusalRow, page)


def last_id(connection: Connection) -> int:
    """Ids are drawn under the feed's lock, so no lower one can appear later. That is not true of times."""
    return int(value(connection, "SELECT coalesce(max(id), 0) FROM commands"))


def has_another_actor(connection: Connection, actor: str) -> bool:
    """Whether anyone but this actor and the clock has ever sent a command."""
    return bool(value(connection, "SELECT EXISTS (SELECT FROM commands WHERE actor <> %s)", actor))


def columns_after(connection: Connection, after_id: int, through_id: int) -> dict[str, list[Any]]:
    """A page of the `commands` dataset, by column."""
    query = f"""
        SELECT array_agg(table_id::text) AS table_id, array_agg(version) AS version,
               array_agg({milliseconds("occurred_at")}) AS occurred_at, array_agg(actor) AS actor,
               array_agg(name) AS command, array_agg(player) AS player, array_agg(code) AS code,
               array_agg(reference) AS reference, array_agg(id) AS id, array_agg(request::text) AS request,
               array_agg(detail) AS detail, array_agg(refusal) AS refusal
        FROM (SELECT * FROM commands WHERE id > %s AND id <= %s ORDER BY id LIMIT %s) page"""  # noqa: S608 (a constant)
    cursor = connection.execute(query, [after_id, through_id, PAGE], binary=True)
    [row] = cursor.fetchall()
    return {column.name: values for column, values in zip(cursor.description or (), row, strict=True)}


def checksum_of(connection: Connection, id: int) -> int:
    """0 if there is no such command."""
    row = connection.execute("SELECT table_id, version, occurred_at, name FROM commands WHERE id = %s", [id]).fetchone()
    return checksum(row) if row else 0


def stored_checksums(connection: Connection, tables: TableRange) -> dict[str, int]:
    """For each table, the sum of its accepted commands' checksums."""
    asked = ", ".join(f"request ->> '{name}'" for name in _REQUEST_FIELDS)
    columns = f"version, events, {milliseconds('occurred_at')}, actor, name, player, reference, {asked}"
    query = f"""
        SELECT table_id::text, sum({sql_checksum(columns)}) FROM commands c
        WHERE events > 0 AND c.table_id BETWEEN %s AND %s GROUP BY c.table_id"""  # noqa: S608 (constants)
    return {table_id: int(total) for table_id, total in connection.execute(query, [tables.first, tables.last])}


def expected_checksum(command: Command | None, records: list[Record]) -> int:
    """That of the row which these records should have. A table's creation is no `Command`."""
    last = records[-1]
    name = "create_table" if command is None else COMMAND_NAMES[type(command)]
    asked = [getattr(command, field, None) for field in ("player", "reference", *_REQUEST_FIELDS)]
    return checksum([last.version, len(records), last.occurred_at, last.actor, name, *asked])


def _stored(row: Row) -> StoredCommand:
    *fields, last_record, receipt = row
    fields.append(receipt_of(last_record, receipt))
    return StoredCommand(*fields)
