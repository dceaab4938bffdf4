"""Queries of the log's records. They come back as the bytes that were stored."""

from collections.abc import Collection, Sequence
from itertools import starmap

from msgspec import Struct

from polish_bank.records import Head
from polish_bank_api.log.controls import TableControls
from polish_bank_api.log.receipts import receipt_of
from polish_bank_api.postgres.connect import Row
from polish_bank_api.postgres.queries import Reader

# ruff: noqa: S608 (queries are joined from this module's constants; every value is a parameter)

RECORD = "convert_to(record::text, 'UTF8')"
SELECT_STORED = f"SELECT position, table_id::text, version, type, {RECORD}, receipt FROM events"
# The record that a fold up to `events e` would begin at. It states the rules, and the banker of the round.
FROM_OPENING = "FROM events o WHERE o.table_id = e.table_id AND o.version = e.fold_from"
ANY_VERSION = 2**62
FOLD_PAGE = 2000  # records
_CONTROLS, _WITH_CONTROLS = ", ".join(TableControls.__struct_fields__), "LEFT JOIN table_controls USING (table_id)"

# Where a fold of table t begins, to reach the version that is asked for: the latest round_started, or else version 2.
_FOLD_FROM = """(
    SELECT greatest(fold_from, 2) FROM events WHERE table_id = t.table_id AND version <= %(version)s
    ORDER BY version DESC LIMIT 1)"""


# The records of the round that starts at r.version, through the last of the command that ended it, which has a receipt.
IN_ROUND = f"""
    table_id = r.table_id AND version BETWEEN r.version AND coalesce((
        SELECT version FROM events WHERE table_id = r.table_id AND receipt IS NOT NULL AND version >= (
            SELECT version FROM events
            WHERE table_id = r.table_id AND version > r.version AND type IN ('round_settled', 'round_voided')
            ORDER BY version LIMIT 1)
        ORDER BY version LIMIT 1), {ANY_VERSION})"""


class StoredRecord(Struct, frozen=True, gc=False):
    position: int
    table_id: str
    version: int
    type: str
    record: bytes
    stored_receipt: str | None

    @property
    def receipt(self) -> str | None:
        return receipt_of(self.record, self.stored_receipt)


def stored_records(rows: list[Row]) -> list[StoredRecord]:
    """The rows of a `SELECT_STORED`."""
    return list(starmap(StoredRecord, rows))


class ToFold(Struct, frozen=True):
    records: list[bytes]
    controls: TableControls  # the table's now, whichever version is asked for


async def to_fold(reader: Reader, table_ids: Sequence[str], version: int | None = None) -> dict[str, ToFold]:
    """For each table, `table_created` and a page from the latest `round_started` on. An unknown table has nothing."""
    query = f"""
        SELECT table_id::text, ARRAY(SELECT {RECORD} FROM events WHERE table_id = t.table_id AND version = 1) || ARRAY(
            SELECT {RECORD} FROM events WHERE table_id = t.table_id AND version BETWEEN {_FOLD_FROM} AND %(version)s
            ORDER BY version LIMIT {FOLD_PAGE}), {_CONTROLS}
        FROM unnest(%(table_ids)s::text[]::uuid[]) AS t (table_id) {_WITH_CONTROLS}"""
    rows = await reader.fetch(query, {"table_ids": list(table_ids), "version": version or ANY_VERSION})
    return {table_id: ToFold(stored, TableControls(*controls)) for table_id, stored, *controls in rows}


async def to_fold_after(reader: Reader, head: Head, version: int | None = None) -> ToFold | None:
    """A page of the records after `head`. None if the log no longer has that head, or a later round has started."""
    query = f"""
        SELECT ARRAY(
            SELECT {RECORD} FROM events WHERE table_id = t.table_id AND version > t.version AND version <= %(version)s
            ORDER BY version LIMIT {FOLD_PAGE}), {_CONTROLS}
        FROM events t {_WITH_CONTROLS}
        WHERE table_id = %(table_id)s AND version = %(known)s AND record ->> 'hash' = %(hash)s
          AND version >= {_FOLD_FROM}"""
    params = {"table_id": head.table_id, "known": head.version, "hash": head.hash, "version": version or ANY_VERSION}
    rows = await reader.fetch(query, params)
    return ToFold(rows[0][0], TableControls(*rows[0][1:])) if rows else None


# Versions and positions are dense, so a range finds a page whatever Postgres believes about the table's size.


async def of_table(reader: Reader, table_id: str, first_version: int, limit: int) -> list[StoredRecord]:
    query = f"{SELECT_STORED} WHERE table_id = %s AND version >= %s AND version < %s ORDER BY version"
    return stored_records(await reader.fetch(query, [table_id, first_version, first_version + limit]))


async def of_round(reader: Reader, table_id: str, round: int) -> list[StoredRecord]:
    """The round's start is found by halving the table's versions, so that its evidence depends on no projection."""
    query = f"""
        WITH RECURSIVE halving (low, high) AS (
            SELECT 1::bigint, max(version) FROM events WHERE table_id = %(table_id)s
            UNION ALL
            SELECT CASE WHEN has_started THEN low ELSE (low + high) / 2 + 1 END,
                   CASE WHEN has_started THEN (low + high) / 2 ELSE high END
            FROM halving LEFT JOIN LATERAL (
                SELECT (record #>> '{{event,round}}')::bigint >= %(round)s AS has_started FROM events
                WHERE table_id = %(table_id)s AND version = (
                    SELECT fold_from FROM events WHERE table_id = %(table_id)s AND version <= (low + high) / 2
                    ORDER BY version DESC LIMIT 1)
                OFFSET 0) middle ON true
            WHERE low < high
        ), r AS MATERIALIZED (
            SELECT table_id, version FROM events
            WHERE table_id = %(table_id)s AND version = (SELECT low FROM halving WHERE low = high)
              AND type = 'round_started' AND record #>> '{{event,round}}' = %(round)s::text)
        SELECT e.* FROM r, LATERAL ({SELECT_STORED} WHERE {IN_ROUND} ORDER BY version) e ORDER BY e.version"""
    return stored_records(await reader.fetch(query, {"table_id": table_id, "round": round}))


async def receipts_of_table(reader: Reader, table_id: str, first_version: int, last_version: int) -> list[str]:
    query = f"""
        {SELECT_STORED} WHERE table_id = %s AND version BETWEEN %s AND %s AND receipt IS NOT NULL ORDER BY version"""
    found = stored_records(await reader.fetch(query, [table_id, first_version, last_version]))
    return [receipt for each in found if (receipt := each.receipt)]


async def of_feed(reader: Reader, first_position: int, limit: int) -> list[StoredRecord]:
    query = f"{SELECT_STORED} WHERE position >= %s AND position < %s ORDER BY position"
    return stored_records(await reader.fetch(query, [first_position, first_position + limit]))


async def of_types(reader: Reader, types: Collection[str], first: int, last: int, limit: int) -> list[StoredRecord]:
    """The feed's records of these types between two positions, and those at both ends of that stretch."""
    query = f"""
        {SELECT_STORED} WHERE position BETWEEN %(first)s AND %(last)s AND (
            type = ANY (%(types)s::text[])
            OR position IN (%(first)s, least(%(last)s, (SELECT max(position) FROM events))))
        ORDER BY position LIMIT %(limit)s"""
    params = {"types": list(types), "first": first, "last": last, "limit": limit}
    return stored_records(await reader.fetch(query, params))


async def last_of_table(reader: Reader, table_id: str) -> StoredRecord | None:
    rows = await reader.fetch(f"{SELECT_STORED} WHERE table_id = %s ORDER BY version DESC LIMIT 1", [table_id])
    return stored_records(rows)[0] if rows else None


async def last_of_feed(reader: Reader) -> StoredRecord | None:
    rows = await reader.fetch(f"{SELECT_STORED} ORDER BY position DESC LIMIT 1")
    return stored_records(rows)[0] if rows else None
