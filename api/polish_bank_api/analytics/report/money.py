"""The report's money: what was staked, returned and raked, and who paid whom. Each `unit` is counted apart."""

from datetime import date
from math import sqrt
from typing import Any

from msgspec import Struct

from polish_bank.rules import returned_for
from polish_bank_api.analytics.export.warehouse import Warehouse
from polish_bank_api.analytics.report.days import ON_ITS_DAY
from polish_bank_api.analytics.report.fairness.results import CHANCE
from polish_bank_api.analytics.simulate.tally import Z_95

# ruff: noqa: S608 (queries are joined from this module's constants)

MOST_PAIRS = 10

# A row for each player in each round, and for each rake. A voided round's stakes were refunded, so they count nowhere.
_ENTRIES = """
    CREATE VIEW entries AS FROM (
        SELECT table_id, occurred_at, unit, banker AS player, 1 AS rounds FROM rounds
        UNION ALL BY NAME
        SELECT table_id, b.occurred_at, b.unit, player,
               if(winner NOTNULL, stake, 0) AS staked, if(winner NOTNULL, returned, 0) AS returned
        FROM bets b JOIN rounds USING (table_id, round)
        UNION ALL BY NAME
        SELECT table_id, occurred_at, unit, banker AS player, rake FROM tenures WHERE rake > 0)"""
_TOTALS = """
    coalesce(sum(rounds), 0) AS rounds, coalesce(sum(staked), 0) AS staked, coalesce(sum(returned), 0) AS returned,
    coalesce(sum(rake), 0) AS rake, count(DISTINCT player) AS players"""


class Totals(Struct, frozen=True, kw_only=True):
    rounds: int
    staked: int  # on rounds that were dealt
    returned: int  # to the punters of those rounds, with their stakes
    rake: int  # from the banks that were handed over
    players: int


class Day(Totals, frozen=True, kw_only=True):
    day: date


class Label(Totals, frozen=True, kw_only=True):
    key: str
    value: str


class Flow(Struct, frozen=True, kw_only=True):
    """`net` went from the banker to the punter. Chance keeps it within `margin` of `expected` 19 times in 20."""

    banker: str
    punter: str
    rounds: int
    staked: int
    net: int
    expected: float
    margin: float


def prepare(warehouse: Warehouse) -> None:
    """Adds what the queries below read."""
    warehouse.execute(_ENTRIES)


def by_unit(warehouse: Warehouse) -> dict[str, Totals]:
    query = f"SELECT unit, {_TOTALS} FROM entries GROUP BY unit ORDER BY rounds DESC, unit"
    return {row.pop("unit"): Totals(**row) for row in _named_rows(warehouse, query)}


def by_day(warehouse: Warehouse, unit: str) -> list[Day]:
    query = f"SELECT day, {_TOTALS} FROM entries {ON_ITS_DAY} WHERE unit = ? GROUP BY day ORDER BY day"
    return [Day(**row) for row in _named_rows(warehouse, query, unit)]


def by_label(warehouse: Warehouse, unit: str) -> list[Label]:
    query = f"""
        SELECT key, value, {_TOTALS} FROM entries JOIN labels USING (table_id) WHERE unit = ?
        GROUP BY key, value ORDER BY staked DESC, key, value"""
    return [Label(**row) for row in _named_rows(warehouse, query, unit)]


def largest_flows(warehouse: Warehouse, unit: str) -> list[Flow]:
    query = """
        WITH chances AS (SELECT unnest($2) AS pack, unnest($3) AS chance)
        SELECT banker, player AS punter, count(*) AS rounds, sum(stake) AS staked, sum(returned - stake) AS net,
               fsum(stake * ($4 * chance - 1)) AS expected,
               fsum((stake::double * $4) ^ 2 * chance * (1 - chance)) AS variance
        FROM bets b JOIN dealt USING (table_id, round) JOIN chances USING (pack) WHERE b.unit = $1
        GROUP BY ALL ORDER BY abs(net) DESC, banker, punter LIMIT $5"""
    flows = []
    for row in _named_rows(
        warehouse, query, unit, [*CHANCE], [*CHANCE.values()], returned_for(1, "punters"), MOST_PAIRS
    ):
        expected, margin = row.pop("expected"), Z_95 * sqrt(row.pop("variance"))
        flows.append(Flow(**row, expected=round(expected, 2), margin=round(margin, 2)))
    return flows


def _named_rows(warehouse: Warehouse, query: str, *params: object) -> list[dict[str, Any]]:
    names = [column[0] for column in warehouse.execute(query, params).description]
    return [dict(zip(names, row, strict=True)) for row in warehouse.fetchall()]
