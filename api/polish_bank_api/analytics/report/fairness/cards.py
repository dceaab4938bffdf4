"""Tests of all rounds together: the win rate, the cards, streaks and voids."""

from collections.abc import Iterator

import numpy as np
from scipy import stats

from polish_bank.cards import PACKS, RANKS, Pack
from polish_bank_api.analytics.export.warehouse import Warehouse
from polish_bank_api.analytics.report.fairness.results import CHANCE, ENOUGH_ROUNDS, Family, Test

# ruff: noqa: S608 (queries are joined from this module's constants)

_POSITIONS = {
    "banker_card": "The banker's card",
    "punter_card_1": "The punters' first card",
    "punter_card_2": "The punters' second card",
    "punter_card_3": "The punters' third card",
}
_GROUPS = {
    "win_rate": ("all rounds", "true"),
    "win_rate_with_entropy": ("the cutter sent entropy", "cut_entropy"),
    "win_rate_bet_entropy": ("only bets had entropy", "bet_entropy AND NOT cut_entropy AND cut_position > 0"),
    "win_rate_without_entropy": ("nobody sent entropy", "NOT bet_entropy AND NOT cut_entropy AND cut_position > 0"),
    "win_rate_clock_cuts": ("the clock cut", "cut_position = 0"),
    "win_rate_beacon": ("the beacon dealt", "cut_position ISNULL"),
}


def families(warehouse: Warehouse, tolerated_voids: float) -> list[Family]:
    """Each test is a family of its own."""
    packs = [pack for [pack] in warehouse.sql("SELECT DISTINCT pack FROM rounds ORDER BY pack DESC").fetchall()]
    tests = [test for pack in packs for each in (_win_rates, _cards) for test in each(warehouse, pack)]
    return [Family([test]) for test in [*tests, *_serial(warehouse), _void_share(warehouse, tolerated_voids)]]


def _win_rates(warehouse: Warehouse, pack: Pack) -> Iterator[Test]:
    sources = {
        name: (f"Punters' win rate: {words}", f"dealt WHERE {where}") for name, (words, where) in _GROUPS.items()
    }
    uncut = "(SELECT pack, (uncut_winner = 'punters')::int AS won FROM rounds) WHERE won NOTNULL"
    sources["win_rate_voided"] = ("Punters' win rate: voided rounds, had they been dealt uncut", uncut)
    for name, (description, source) in sources.items():
        [[rounds, won]] = warehouse.execute(f"SELECT count(*), sum(won) FROM {source} AND pack = ?", [pack]).fetchall()
        test = Test(test=name, description=description, pack=pack, rounds=rounds, expected=CHANCE[pack])
        if rounds:
            test.observed, test.p_value = won / rounds, float(stats.binomtest(won, rounds, CHANCE[pack]).pvalue)
        yield test


def _cards(warehouse: Warehouse, pack: Pack) -> Iterator[Test]:
    for column, words in _POSITIONS.items():
        query = f"SELECT {column}, count(*) FROM dealt WHERE pack = ? GROUP BY ALL"
        seen = dict(warehouse.execute(query, [pack]).fetchall())
        counts = [seen.get(card, 0) for card in PACKS[pack]]
        test = Test(test=column, description=f"{words} is any card equally often", pack=pack, rounds=sum(counts))
        if test.rounds >= 5 * pack:  # below which the chi-squared law is a poor guide
            test.p_value = float(stats.chisquare(counts).pvalue)
        yield test


def _serial(warehouse: Warehouse) -> Iterator[Test]:
    """Each value is centred on its own pack's mean, so that mixing packs makes no correlation."""
    series = {
        "serial_outcome": ("A round's outcome", f"won - if(pack = 52, {CHANCE[52]}, {CHANCE[32]})"),
        "serial_rank": ("The banker's rank", f"instr('{RANKS}', banker_card[1]) - if(pack = 52, 7, 9.5)"),
    }
    for name, (words, value) in series.items():
        pairs = warehouse.sql(f"""
            SELECT ({value})::double AS this, lag(this) OVER (PARTITION BY table_id ORDER BY round) AS before
            FROM dealt QUALIFY before NOTNULL""").fetchnumpy()
        this, before = np.asarray(pairs["this"]), np.asarray(pairs["before"])
        test = Test(test=name, description=f"{words} is independent of the table's last", rounds=len(this))
        if test.rounds >= ENOUGH_ROUNDS and np.ptp(this) and np.ptp(before):
            result = stats.pearsonr(this, before)
            test.observed, test.expected, test.p_value = float(result.statistic), 0, float(result.pvalue)
        yield test


def _void_share(warehouse: Warehouse, tolerated: float) -> Test:
    """Chance has no say in how often a round is voided, so this is a test against what the reader tolerates."""
    [[rounds, voided]] = warehouse.sql("SELECT count(*), count(void_reason) FROM rounds WHERE punters > 0").fetchall()
    description = "Share of voids among rounds with bets, against the most that is tolerated"
    test = Test(test="void_share", description=description, rounds=rounds, expected=tolerated)
    if rounds:
        test.observed, test.p_value = voided / rounds, float(stats.binom.sf(voided - 1, rounds, tolerated))
    return test
