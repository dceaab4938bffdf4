"""`round_spans`: when each round ended, and how. `rounds.find` searches it."""

from polish_bank_api.postgres.connect import Connection
from polish_bank_api.postgres.pool import Reader
from polish_bank_api.projections.contract import Positions, Step

# ruff: noqa: S608 (queries are joined from this module's constants; every value is a parameter)

NAME = "round_spans"
TABLES = "round_spans"

# The rounds that start or end in a stretch of the feed, as they stand after it.
# A record's fold_from is the version at which its round started.
_CHANGES = """
    SELECT started_at, CASE WHEN type <> 'round_started' THEN greatest(started_at, at) END AS ended_at, round, table_id,
           CASE type WHEN 'round_started' THEN 'open' WHEN 'round_settled' THEN 'settled' ELSE 'voided' END AS status
    FROM (
        SELECT DISTINCT ON (table_id, fold_from) table_id, fold_from, type,
               (record ->> 'occurred_at')::timestamptz AS at
        FROM events WHERE position > %(after)s AND position <= %(through)s
          AND type IN ('round_started', 'round_settled', 'round_voided')
        ORDER BY table_id, fold_from, version DESC
    ) latest, LATERAL (
        SELECT (record ->> 'occurred_at')::timestamptz AS started_at, (record #>> '{event,round}')::bigint AS round
        FROM events s WHERE s.table_id = latest.table_id AND s.version = latest.fold_from OFFSET 0
    ) started
    WHERE started_at IS NOT NULL AND round IS NOT NULL"""

# A WITH clause for `spans`: every round as it stands now. Its parameters are those of the follower's tail.
WITH_SPANS = f"""
    WITH changed AS MATERIALIZED ({_CHANGES}), spans AS NOT MATERIALIZED (
        SELECT * FROM round_spans s
        WHERE NOT EXISTS (SELECT FROM changed c WHERE (c.table_id, c.round) = (s.table_id, s.round))
        UNION ALL TABLE changed)"""


async def derive(reader: Reader, positions: Positions) -> Step:
    upsert = f"""
        added AS (
            INSERT INTO round_spans SELECT DISTINCT ON (table_id, round) c.* FROM moved, ({_CHANGES}) c
            ON CONFLICT (table_id, round) DO UPDATE SET ended_at = excluded.ended_at, status = excluded.status)"""
    return Step(sql=upsert, params={})


def agrees(connection: Connection, through: int) -> bool:
    query = f"""
        WITH expected AS ({_CHANGES})
        SELECT NOT EXISTS (
            (TABLE expected EXCEPT TABLE round_spans) UNION ALL (TABLE round_spans EXCEPT TABLE expected))"""
    [[is_same]] = connection.execute(query, Positions(after=0, through=through).params())
    return bool(is_same)
