"""Tests of each player, each table and each size of stake. A fault in one of them is lost in the overall figures."""

from collections.abc import Iterator

import numpy as np
import pyarrow as pa
from msgspec import Struct

from polish_bank.rules import returned_for
from polish_bank_api.analytics.export.warehouse import Warehouse
from polish_bank_api.analytics.report.fairness import tails
from polish_bank_api.analytics.report.fairness.results import CHANCE, Family, Test
from polish_bank_api.analytics.report.fairness.tails import Numbers, Side

# ruff: noqa: S608 (queries are joined from this module's constants)

MOST_NAMED = 10  # of one family


class _Question(Struct, frozen=True):
    test: str
    description: str
    side: Side


def _rank_of(column: str, among: str) -> str:
    """SQL for a number from 0 to 1. Equal values share the middle of their ranks, so their order does not matter."""
    window = f"OVER (PARTITION BY {among} ORDER BY {column})"
    return f"(percent_rank() {window} + cume_dist() {window}) / 2"


_PUNTED = "bets b JOIN dealt USING (table_id, round)"
# Each query gives rounds, and whose they are. A cutter may be in league with either side.
_WIN_RATES = {
    f"SELECT b.player, pack, won FROM {_PUNTED}": [
        _Question("lucky_punter", "Punters' win rate with the luckiest punter", "high"),
        _Question("unlucky_punter", "Punters' win rate with the unluckiest punter", "low"),
    ],
    "SELECT banker AS player, pack, won FROM dealt": [
        _Question("lucky_banker", "Punters' win rate with the luckiest banker", "low"),
        _Question("unlucky_banker", "Punters' win rate with the unluckiest banker", "high"),
    ],
    "SELECT cutter AS player, pack, won FROM dealt WHERE cut_position > 0": [
        _Question("lucky_cutter", "Punters' win rate with the most unusual cutter", "either"),
    ],
    "SELECT table_id, pack, won FROM dealt": [
        _Question("table_win_rate", "Punters' win rate at the most unusual table", "either"),
    ],
}
# Someone who sees the cards coming can win no more often than chance, and simply stake more when they will.
_STAKES = {
    f"SELECT b.player, b.unit, pack, stake, won FROM {_PUNTED}": [
        _Question("big_winner", "Share of stakes put on winning rounds, by the luckiest punter", "high"),
        _Question("big_loser", "Share of stakes put on winning rounds, by the unluckiest punter", "low"),
    ],
    # One huge bet would drown all the others, so each is also weighted by its rank among that punter's own.
    f"SELECT b.player, b.unit, pack, {_rank_of('stake', 'b.player, b.unit, pack')} AS stake, won FROM {_PUNTED}": [
        _Question(
            "stake_timing", "Win rate weighted by the size of their bets, with the most unusual punter", "either"
        ),
    ],
}
_EDGE = _Question("edge", "The bank's edge", "either")
# A band's name, and the ranks that it covers: 0 is the smallest round, and 1 the largest.
_STAKE_BANDS = {
    "the smaller half": (0, 0.5),
    "the larger half": (0.5, 1),
    "the largest 10%": (0.9, 1),
    "the largest 2%": (0.98, 1),
    "the largest 0.4%": (0.996, 1),
    "the largest 0.08%": (0.9992, 1),
}


def families(warehouse: Warehouse, tolerated_voids: float) -> Iterator[Family]:
    yield _edges(warehouse)
    yield _voids_by_table(warehouse, tolerated_voids)
    yield _voids_by_stake(warehouse, tolerated_voids)
    yield _by_size_of_stake(warehouse)
    for source, questions in _WIN_RATES.items():
        yield from _win_rates(warehouse, source, questions)
    for source, questions in _STAKES.items():
        yield from _stakes(warehouse, source, questions)


def _win_rates(warehouse: Warehouse, source: str, questions: list[_Question]) -> Iterator[Family]:
    query = f"SELECT * EXCLUDE (won), count(*) AS rounds, sum(won)::bigint AS won FROM ({source}) GROUP BY ALL"
    rows = _fetch(warehouse, query)
    won, rounds = _numbers(rows, "won"), _numbers(rows, "rounds")
    found = tails.of_wins(won, rounds, chances := _chances(rows))
    for question in questions:
        yield Family(_most_surprising(question, rows, won / rounds, chances, found.p_values(question.side)))


def _stakes(warehouse: Warehouse, source: str, questions: list[_Question]) -> Iterator[Family]:
    rows = _fetch(warehouse, f"SELECT * EXCLUDE (stake, won), {tails.STAKE_SUMS} FROM ({source}) GROUP BY ALL")
    sums = _stake_sums(rows)
    found, shares = tails.of_stakes(sums, chances := _chances(rows)), sums["on_winners"] / sums["staked"]
    for question in questions:
        yield Family(
            _most_surprising(question, rows, shares, chances, found.p_values(question.side)), counts_wins=False
        )


def _edges(warehouse: Warehouse) -> Family:
    """The edge is what is left of the stakes once the winning ones are paid."""
    [family] = _stakes(warehouse, "SELECT unit, pack, staked AS stake, won FROM dealt", [_EDGE])
    for test in family.tests:
        test.observed, test.expected = (
            1 - returned_for(1, "punters") * (share or 0) for share in (test.observed, test.expected)
        )
    return family


def _by_size_of_stake(warehouse: Warehouse) -> Family:
    """Rounds are also ranked within their own table, where even the largest may be small beside another's."""
    bands = ", ".join(f"('{name}', {low}, {high})" for name, (low, high) in _STAKE_BANDS.items())
    source = f"""
        SELECT band, among, unit, pack, won FROM (
            SELECT unit, pack, won, 'all' AS among, {_rank_of("staked", "unit, pack")} AS size FROM dealt
            UNION ALL SELECT unit, pack, won, 'each table''s', {_rank_of("staked", "table_id")} FROM dealt
        ) JOIN (VALUES {bands}) AS bands (band, low, high) ON size > low AND size <= high"""
    question = _Question("win_rate_by_stake", "Punters' win rate in {band} of {among} rounds by stake", "either")
    [family] = _win_rates(warehouse, source, [question])
    return family


def _voids_by_table(warehouse: Warehouse, tolerated: float) -> Family:
    query = "SELECT table_id, count(*) AS rounds, count(void_reason) AS voided FROM rounds WHERE punters > 0 GROUP BY 1"
    rows = _fetch(warehouse, query)
    voided, rounds, most = _numbers(rows, "voided"), _numbers(rows, "rounds"), np.full(len(rows), tolerated)
    question = _Question("table_void_share", "Share of voids at the table with the most", "high")
    return Family(_most_surprising(question, rows, voided / rounds, most, tails.of_wins(voided, rounds, most).high))


def _voids_by_stake(warehouse: Warehouse, tolerated: float) -> Family:
    """An operator who voids only the largest rounds stays far below the tolerated share of all rounds."""
    source = "SELECT unit, staked AS stake, (void_reason NOTNULL)::int AS won FROM rounds WHERE punters > 0"
    rows = _fetch(warehouse, f"SELECT unit, {tails.STAKE_SUMS} FROM ({source}) GROUP BY ALL")
    sums, most = _stake_sums(rows), np.full(len(rows), tolerated)
    question = _Question("void_share_by_stake", "Share of stakes that voids refunded", "high")
    shares, p_values = sums["on_winners"] / sums["staked"], tails.of_stakes(sums, most).high
    return Family(_most_surprising(question, rows, shares, most, p_values), counts_wins=False)


def _stake_sums(rows: pa.Table) -> dict[str, Numbers]:
    return {name: _numbers(rows, name) for name in ("staked", "on_winners", "squares", "cubes", "largest")}


def _most_surprising(
    question: _Question, rows: pa.Table, observed: Numbers, expected: Numbers, p_values: Numbers
) -> list[Test]:
    tests = []
    for at in np.argsort(p_values, kind="stable")[:MOST_NAMED]:
        [row] = rows.slice(at, 1).to_pylist()
        test = Test(
            test=question.test,
            description=question.description.format_map(row),
            pack=row.get("pack"),
            player=row.get("player"),
            table_id=row.get("table_id"),
            unit=row.get("unit"),
            rounds=row["rounds"],
            observed=float(observed[at]),
            expected=float(expected[at]),
            p_value=float(p_values[at]),
            family_size=len(rows),
        )
        tests.append(test)
    return tests


def _fetch(warehouse: Warehouse, query: str) -> pa.Table:
    return warehouse.sql(f"{query} ORDER BY ALL").to_arrow_table()


def _numbers(rows: pa.Table, column: str) -> Numbers:
    return np.asarray(rows[column].to_numpy(), dtype=np.float64)


def _chances(rows: pa.Table) -> Numbers:
    return np.array([CHANCE[pack] for pack in rows["pack"].to_pylist()])
