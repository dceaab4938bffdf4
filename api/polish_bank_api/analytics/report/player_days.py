"""Each player's play by day: how long, how much, how it went, and how often they bought more."""

from datetime import date
from itertools import starmap

import pyarrow as pa
from msgspec import Struct

from polish_bank_api.analytics.export.datasets import TEXT
from polish_bank_api.analytics.export.reader import Export, span_of
from polish_bank_api.analytics.export.warehouse import Warehouse
from polish_bank_api.analytics.report.days import ON_ITS_DAY
from polish_bank_api.analytics.report.selection import Selection, at_selected_tables, open_tables

# ruff: noqa: S608 (queries are joined from constants)

# `comings` has each join, top-up and leave from the period's start on. Whoever is still seated leaves at its end, and
# whoever leaves without having joined was there at its start. Time at several tables at once counts once.
_TIME_AT_TABLES = """
    WITH stays AS (
        SELECT unit, player, occurred_at AS until,
               lag(occurred_at, 1, '-infinity')
                   OVER (PARTITION BY table_id, player ORDER BY version NULLS LAST) AS since
        FROM (FROM comings WHERE type <> 'chips_bought'
              UNION ALL BY NAME SELECT *, 'player_left' AS type, (FROM latest) AS occurred_at FROM still_seated)
        QUALIFY type = 'player_left'
    ), apart AS (
        SELECT unit, player, least(until, $until::timestamptz) AS until,
               greatest(since, $since::timestamptz, max(until) OVER (
                   PARTITION BY unit, player ORDER BY since ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING)) AS since
        FROM stays)
    SELECT unit, player, day,
           sum(epoch_ms(least(until, day_end)) - epoch_ms(greatest(since, day_start))) // 1000 AS seconds
    FROM apart JOIN days ON since < day_end AND until > day_start WHERE since < until GROUP BY ALL"""
_PLAY = f"""
    SELECT unit, player, day, sum(rounds) AS rounds, sum(staked) AS staked, sum(net) AS net,
           sum(bought_in) AS bought_in, sum(top_ups) AS top_ups
    FROM (
        SELECT occurred_at, unit, player, 1 AS rounds, if(winner NOTNULL, stake, 0) AS staked, returned - stake AS net
        FROM bets JOIN (SELECT table_id, round, winner FROM rounds) USING (table_id, round)
        UNION ALL BY NAME
        SELECT occurred_at, unit, banker AS player, 1 AS rounds, bank_after - bank_before AS net FROM rounds
        UNION ALL BY NAME
        SELECT occurred_at, unit, banker AS player, -rake AS net FROM tenures WHERE rake > 0
        UNION ALL BY NAME
        SELECT occurred_at, unit, player, -amount AS bought_in, (type = 'chips_bought')::int AS top_ups FROM comings
        WHERE amount < 0 AND occurred_at < $until::timestamptz
    ) {ON_ITS_DAY} GROUP BY ALL"""
_PLAYER_DAYS = f"""
    SELECT unit, player, day, if($knows_stays, coalesce(seconds, 0), NULL),
           coalesce(COLUMNS(['rounds', 'staked', 'net', 'bought_in', 'top_ups']), 0)
    FROM ({_PLAY}) LEFT JOIN ({_TIME_AT_TABLES}) USING (unit, player, day) ORDER BY unit, player, day"""


class PlayerDay(Struct, frozen=True, gc=False):
    """A day on which a player played or bought chips."""

    unit: str
    player: str
    day: date
    seconds: int | None  # seated at any table in that unit. None if the export lacks dates after the period.
    rounds: int  # that they banked or bet in
    staked: int  # as a punter, on rounds that were dealt
    net: int  # as punter and as banker, after rake. A loss is negative.
    bought_in: int  # with the top-ups
    top_ups: int  # how many


def player_days(warehouse: Warehouse, export: Export, selection: Selection) -> list[PlayerDay]:
    period, from_then_on = span_of(selection.since, selection.until), span_of(selection.since, None)
    knows_stays = all(export.has_all_of(name, from_then_on) for name in ("events", "movements"))
    events, movements = (
        export.rows(warehouse, name, from_then_on if knows_stays else period) for name in ("events", "movements")
    )
    types = events.filter("type IN ('player_joined', 'chips_bought', 'player_left')").project("table_id, version, type")
    wallets = movements.filter("account = 'wallet'").project("table_id, version, occurred_at, unit, player, amount")
    at_selected_tables(warehouse, selection, wallets.join(types, "table_id, version")).create("comings")
    events.aggregate("max(occurred_at)").create("latest")
    seated = [
        {"table_id": table_id, "unit": table.rules.unit, "player": seat.player}
        for table_id, table in open_tables(warehouse, export, selection).items()
        for seat in table.seats
    ]
    schema = pa.schema(dict.fromkeys(["table_id", "unit", "player"], TEXT))
    warehouse.from_arrow(pa.Table.from_pylist(seated, schema)).create("still_seated")
    params = {"since": str(period.since), "until": str(period.until), "knows_stays": knows_stays}
    return list(starmap(PlayerDay, warehouse.execute(_PLAYER_DAYS, params).fetchall()))
