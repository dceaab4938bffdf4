"""`rounds` and `round_players`: when each round started and ended, how it ended, and who took part."""

from collections.abc import Iterator
from datetime import datetime

import msgspec
from msgspec import Struct

from polish_bank_api.log.records import IN_ROUND, RECORD
from polish_bank_api.log.search import Search, order_of, where
from polish_bank_api.postgres.connect import Connection
from polish_bank_api.postgres.queries import Reader
from polish_bank_api.projections.contract import Positions, Projection, Step, same_rows

# ruff: noqa: S608 (queries are joined from this module's constants; every value is a parameter)

Place = tuple[datetime, str, int]  # in the list of rounds

# The rounds that start, take a bet or end in a stretch of the feed, as they stand after it.
# A record's fold_from is the version at which its round started.
_CHANGED = """
    changed AS MATERIALIZED (
        SELECT started_at, CASE WHEN ending IS NOT NULL THEN greatest(started_at, ended_at) END AS ended_at,
               round, fold_from AS version, table_id,
               CASE ending WHEN 'round_settled' THEN 'settled' WHEN 'round_voided' THEN 'voided' ELSE 'open' END
                   AS status,
               banker || ARRAY(
                   SELECT record #>> '{event,player}' FROM events
                   WHERE table_id = touched.table_id AND version BETWEEN touched.fold_from AND latest
                     AND type = 'bet_placed') AS players
        FROM (
            SELECT table_id, fold_from, max(version) AS latest,
                   max(type) FILTER (WHERE type IN ('round_settled', 'round_voided')) AS ending,
                   max((record ->> 'occurred_at')::timestamptz) FILTER (WHERE type IN ('round_settled', 'round_voided'))
                       AS ended_at
            FROM events WHERE position > %(after)s AND position <= %(through)s
              AND type IN ('round_started', 'bet_placed', 'round_settled', 'round_voided')
            GROUP BY table_id, fold_from
        ) touched, LATERAL (
            SELECT (record ->> 'occurred_at')::timestamptz AS started_at, (record #>> '{event,round}')::bigint AS round,
                   record #>> '{event,banker}' AS banker
            FROM events WHERE table_id = touched.table_id AND version = touched.fold_from OFFSET 0
        ) started
        WHERE started_at IS NOT NULL AND round IS NOT NULL)"""
_ROUNDS = "SELECT started_at, ended_at, round, version, table_id, status FROM changed"
_PLAYERS = "SELECT started_at, round, table_id, player FROM changed, unnest(players) AS player WHERE player IS NOT NULL"

_BY_PLAYER = """(
    SELECT p.*, version, status FROM round_players p,
        LATERAL (SELECT version, status FROM rounds WHERE (table_id, round) = (p.table_id, p.round) OFFSET 0) its)"""
_HAS_PLAYER = """EXISTS (
    SELECT FROM round_players p
    WHERE (player, p.started_at, p.table_id, p.round) = (%(player)s, r.started_at, r.table_id, r.round) OFFSET 0)"""
# The rounds that began before a search's period and were open when it began.
_STILL_OPEN = "started_at < %(since)s AND tstzrange(started_at, ended_at, '[]') @> %(since)s::timestamptz"


class FoundRound(Struct, frozen=True, kw_only=True):
    place: Place
    records: list[bytes]


async def find(reader: Reader, tail: Positions, search: Search, after: Place | None, limit: int) -> list[FoundRound]:
    order = order_of(search.newest_first)
    by_start = ", ".join(f"r.{column} {order.direction}" for column in ("started_at", "table_id", "round"))
    conditions: dict[str, object] = {
        "table_id = %(table_id)s": search.table_id,
        "status = %(status)s": search.status,
        "started_at < %(until)s": search.until,
        f"started_at {order.beyond}= %(at)s": after,
        f"(started_at, table_id, round) {order.beyond} (%(at)s, %(table)s::uuid, %(round)s)": after,
    }
    found = " UNION ALL ".join(
        f"""(SELECT started_at, table_id, round, version FROM {source} r {where(conditions | own)}
             ORDER BY {by_start} LIMIT %(limit)s)"""
        for source, own in _sources(search)
    )
    query = f"""
        WITH {_CHANGED}
        SELECT started_at, table_id::text, round, ARRAY(SELECT {RECORD} FROM events WHERE {IN_ROUND} ORDER BY version)
        FROM (SELECT * FROM ({found}) r ORDER BY {by_start} LIMIT %(limit)s) r ORDER BY {by_start}"""
    at, table, round = after or (None, None, None)
    params = msgspec.structs.asdict(search) | tail.params() | {"at": at, "table": table, "round": round, "limit": limit}
    return [FoundRound(place=row[:3], records=row[3]) for row in await reader.fetch(query, params)]


def _sources(search: Search) -> Iterator[tuple[str, dict[str, object]]]:
    """Where to look, and under which further conditions. No round is in two of them."""
    in_period: dict[str, object] = {"started_at >= %(since)s": search.since}
    unchanged: dict[str, object] = {"(table_id, round) NOT IN (SELECT table_id, round FROM changed)": True}
    has_player: dict[str, object] = {_HAS_PLAYER: search.player}
    plays_in_tail: dict[str, object] = {"%(player)s = ANY (players)": search.player}

    yield "changed", in_period | plays_in_tail
    if search.player and search.status not in ("open", "voided"):  # those are fewer than one player's rounds
        yield _BY_PLAYER, in_period | unchanged | {"player = %(player)s": True}
    else:
        yield "rounds", in_period | unchanged | has_player
    if search.overlaps and search.since:
        yield "changed", plays_in_tail | {_STILL_OPEN: True}
        # There are few, so OFFSET 0 makes Postgres find those first.
        yield f"(SELECT * FROM rounds WHERE {_STILL_OPEN} OFFSET 0)", unchanged | has_player


async def _derive(reader: Reader, positions: Positions) -> Step:
    upserts = f"""
        {_CHANGED}, added AS (
            INSERT INTO rounds SELECT c.* FROM moved, (SELECT DISTINCT ON (table_id, round) * FROM ({_ROUNDS}) r) c
            ORDER BY started_at -- which packs the index by time
            ON CONFLICT (table_id, round) DO UPDATE SET ended_at = excluded.ended_at, status = excluded.status
            WHERE rounds.status <> excluded.status
        ), took_part AS (
            INSERT INTO round_players SELECT c.* FROM moved, ({_PLAYERS}) c WHERE NOT EXISTS (
                SELECT FROM round_players p WHERE (p.player, p.started_at, p.table_id, p.round)
                    = (c.player, c.started_at, c.table_id, c.round) OFFSET 0))"""
    return Step(sql=upserts)


def _agrees(connection: Connection, positions: Positions) -> bool:
    query = f"WITH {_CHANGED} SELECT {same_rows('rounds', _ROUNDS)} AND {same_rows('round_players', _PLAYERS)}"
    [[is_same]] = connection.execute(query, positions.params())
    return bool(is_same)


PROJECTION = Projection(name="rounds", derive=_derive, agrees=_agrees)
