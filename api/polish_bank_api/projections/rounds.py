"""`rounds`: where and when each round started."""

from collections.abc import Iterable, Iterator
from datetime import datetime
from typing import TypedDict

import msgspec
from msgspec import Struct

from polish_bank import RoundStarted
from polish_bank_api.log.checksums import TableSums, checksum, milliseconds, sql_checksum, sums_by_table
from polish_bank_api.log.records import ANY_VERSION, RECORD, SELECT_STORED, StoredRecord, stored_records
from polish_bank_api.log.search import Search, order_of, where
from polish_bank_api.postgres.connect import Connection
from polish_bank_api.postgres.pool import Reader
from polish_bank_api.projections import round_players
from polish_bank_api.projections.contract import Positions
from polish_bank_api.projections.round_spans import WITH_SPANS
from polish_bank_api.tables.lookups_contract import Applied

# ruff: noqa: S608 (queries are joined from this module's constants; every value is a parameter)

NAME = "rounds"

# The records of round r, through the last of the command that ended it. Only that one has a receipt.
_IN_ROUND = f"""
    table_id = r.table_id AND version BETWEEN r.version AND coalesce((
        SELECT version FROM events WHERE table_id = r.table_id AND receipt IS NOT NULL AND version >= (
            SELECT version FROM events
            WHERE table_id = r.table_id AND version > r.version AND type IN ('round_settled', 'round_voided')
            ORDER BY version LIMIT 1)
        ORDER BY version LIMIT 1), {ANY_VERSION})"""
# The rounds that began before a search's period and were open when it began. There are few, so OFFSET 0 makes Postgres
# find those first.
_STILL_OPEN = """(
    SELECT * FROM spans
    WHERE started_at < %(since)s AND tstzrange(started_at, ended_at, '[]') @> %(since)s::timestamptz OFFSET 0)"""


class RoundRow(TypedDict):
    table_id: str
    round: int
    version: int
    started_at: datetime


class FoundRound(Struct, frozen=True, kw_only=True):
    started_at: datetime
    table_id: str
    round: int
    records: list[bytes]


def derive(command: Applied) -> RoundRow | None:
    if not isinstance(command.events[0], RoundStarted):
        return None
    table = command.after
    return RoundRow(table_id=table.id, round=table.round, version=command.version, started_at=command.round_started_at)


def summarise(so_far: int, command: Applied) -> int:
    row = derive(command)
    return so_far if row is None else so_far + checksum([row["round"], row["version"], row["started_at"]])


def stored_summaries(connection: Connection, only_table: str | None) -> TableSums:
    return sums_by_table(connection, NAME, sql_checksum(f"round, version, {milliseconds('started_at')}"), only_table)


def agrees(stored: int, expected: int) -> bool:
    return stored == expected


def rebuild(history: Iterable[Applied]) -> Iterable[RoundRow]:
    return filter(None, map(derive, history))


async def records_of(reader: Reader, table_id: str, round: int) -> list[StoredRecord]:
    query = f"""
        SELECT e.* FROM rounds r, LATERAL ({SELECT_STORED} WHERE {_IN_ROUND} ORDER BY version) e
        WHERE r.table_id = %s AND r.round = %s ORDER BY e.version"""
    return stored_records(await reader.fetch(query, [table_id, round]))


async def find(
    reader: Reader, search: Search, after: tuple[datetime, str, int] | None, limit: int, tail: Positions | None
) -> list[FoundRound]:
    """`tail` is that of `round_spans`, if the search `needs_spans`."""
    order = order_of(search.newest_first)
    by_start = ", ".join(f"r.{column} {order.direction}" for column in ("started_at", "table_id", "round"))
    conditions: dict[str, object] = {
        "player = %(player)s": search.player,
        "table_id = %(table_id)s": search.table_id,
        "started_at < %(until)s": search.until,
        f"started_at {order.beyond}= %(at)s": after,
        f"(started_at, table_id, round) {order.beyond} (%(at)s, %(table)s::uuid, %(round)s)": after,
    }
    found = " UNION ALL ".join(
        f"(SELECT table_id, round FROM {source} r {where(conditions | own)} ORDER BY {by_start} LIMIT %(limit)s)"
        for source, own in _sources(search)
    )
    query = f"""
        {WITH_SPANS if tail is not None else ""}
        SELECT r.started_at, r.table_id::text, r.round,
               ARRAY(SELECT {RECORD} FROM events WHERE {_IN_ROUND} ORDER BY version)
        FROM ({found}) found JOIN rounds r USING (table_id, round) ORDER BY {by_start} LIMIT %(limit)s"""
    at, table, round = after or (None, None, None)
    params = msgspec.structs.asdict(search) | {"at": at, "table": table, "round": round, "limit": limit}
    if tail is not None:
        params |= tail.params()
    return [
        FoundRound(started_at=started_at, table_id=table_id, round=number, records=records)
        for started_at, table_id, number, records in await reader.fetch(query, params)
    ]


def _sources(search: Search) -> Iterator[tuple[str, dict[str, object]]]:
    """Where to look, and under which further conditions: rounds that start in the period, then any reaching into it."""
    in_period: dict[str, object] = {"started_at >= %(since)s": search.since}
    has_status: dict[str, object] = {"status = %(status)s": search.status}
    if search.status in ("open", "voided"):
        yield _with_players("spans", search), in_period | has_status
    else:  # most rounds are settled, so it is quicker to go through them in order and check each
        is_settled = "(SELECT status FROM spans s WHERE s.table_id = r.table_id AND s.round = r.round) = 'settled'"
        yield round_players.NAME if search.player else NAME, in_period | {is_settled: search.status}
    if search.overlaps and search.since:
        yield _with_players(_STILL_OPEN, search), has_status


def _with_players(spans: str, search: Search) -> str:
    return f"({spans} s JOIN {round_players.NAME} USING (started_at, table_id, round))" if search.player else spans
