"""Whether the cards behave as the mathematics says. Punters share their cards, so every test counts rounds, not bets.

Tests come in families, such as one for each player. A p-value is multiplied by the size of its family and by the
number of families (Bonferroni), so an honest history gives any finding at all at most `ALPHA` of the time.
"""

from collections.abc import Iterator
from math import exp, sqrt
from typing import Literal

import numpy as np
from msgspec import Struct
from scipy import stats

from polish_bank import odds
from polish_bank.cards import PACKS, RANKS, Pack
from polish_bank_api.analytics.warehouse import Warehouse

# ruff: noqa: S608 (queries are joined from this module's constants)

ALPHA = 0.01
ENOUGH_ROUNDS = 500
POWER = 0.8
PLAYERS_NAMED = 10

CHANCE = {pack: float(odds(pack).punters_win) for pack in PACKS}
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
}
# Each role's rounds, and which way luck points. A cutter may be in league with either side.
_ROLES = {
    "punter": ("SELECT b.player, pack, won FROM bets b JOIN dealt USING (table_id, round)", "greater"),
    "banker": ("SELECT banker AS player, pack, won FROM dealt", "less"),
    "cutter": ("SELECT cutter AS player, pack, won FROM dealt WHERE cut_position > 0", "two-sided"),
}


class Test(Struct, kw_only=True):
    """`detectable` is the least gap between `observed` and `expected` that would be found four times in five."""

    test: str
    description: str
    pack: Pack | None = None
    player: str | None = None
    unit: str | None = None
    rounds: int
    observed: float | None = None
    expected: float | None = None
    p_value: float = 1
    family_size: int = 1
    adjusted_p_value: float = 1
    detectable: float | None = None
    status: Literal["finding", "consistent", "too_little_data"] = "too_little_data"


def run_tests(warehouse: Warehouse, tolerated_voids: float) -> list[Test]:
    packs = [pack for [pack] in warehouse.sql("SELECT DISTINCT pack FROM rounds ORDER BY pack DESC").fetchall()]
    tests = [test for pack in packs for each in (_win_rates, _cards) for test in each(warehouse, pack)]
    tests += [
        *_serial(warehouse),
        _void_share(warehouse, tolerated_voids),
        *_lucky(warehouse),
        *_big_winners(warehouse),
    ]
    families = len({(test.test, None if test.player else test.pack) for test in tests if test.rounds}) or 1
    for test in tests:
        test.adjusted_p_value = min(1, test.p_value * test.family_size * families)
        if test.adjusted_p_value < ALPHA:
            test.status = "finding"
        elif test.rounds >= ENOUGH_ROUNDS:
            test.status = "consistent"
        if test.rounds and test.expected and test.test != "big_winner":
            z = stats.norm.isf(ALPHA / 2 / families / test.family_size) + stats.norm.ppf(POWER)
            test.detectable = float(z * sqrt(test.expected * (1 - test.expected) / test.rounds))
    # Of the players in a family, show the luckiest, and everyone who is a finding.
    luckiest = {test.test: test for test in reversed(tests) if test.player}
    return [test for test in tests if not test.player or test.status == "finding" or luckiest[test.test] is test]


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


def _lucky(warehouse: Warehouse) -> Iterator[Test]:
    for role, (source, direction) in _ROLES.items():
        query = f"SELECT player, pack, count(*), sum(won) FROM ({source}) GROUP BY ALL ORDER BY ALL"
        if not (rows := warehouse.sql(query).fetchall()):
            continue
        _, packs, rounds, won = zip(*rows, strict=True)
        law = stats.binom(rounds, [CHANCE[pack] for pack in packs])
        high, low = law.sf(np.array(won) - 1), law.cdf(won)
        p_values = {"greater": high, "less": low, "two-sided": np.minimum(1, 2 * np.minimum(high, low))}[direction]
        for at in np.argsort(p_values, kind="stable")[:PLAYERS_NAMED]:
            yield Test(
                test=f"lucky_{role}",
                description=f"Punters' win rate with the luckiest {role}",
                pack=packs[at],
                player=rows[at][0],
                rounds=rounds[at],
                observed=won[at] / rounds[at],
                expected=CHANCE[packs[at]],
                p_value=float(p_values[at]),
                family_size=len(rows),
            )


def _big_winners(warehouse: Warehouse) -> list[Test]:
    """Someone who sees the cards coming can win no more often than chance, and simply stake more when they will."""
    rows = warehouse.sql("""
        SELECT b.player, b.unit, pack, count(*), sum(stake::double), sum(stake::double * won), sum(stake::double ^ 2),
               max(stake)
        FROM bets b JOIN dealt USING (table_id, round) GROUP BY ALL ORDER BY ALL""").fetchall()
    tests = []
    for player, unit, pack, rounds, staked, on_winners, squares, largest in rows:
        chance = CHANCE[pack]
        excess = max(0, on_winners - chance * staked)
        # Bernstein's bound, since a few large stakes make the normal law far too quick to accuse.
        bound = exp(-(excess**2) / (2 * (chance * (1 - chance) * squares + largest * excess / 3)))
        tests.append(
            Test(
                test="big_winner",
                description="Share of stakes put on winning rounds, by the luckiest punter",
                pack=pack,
                player=player,
                unit=unit,
                rounds=rounds,
                observed=on_winners / staked,
                expected=chance,
                p_value=bound,
                family_size=len(rows),
            )
        )
    return sorted(tests, key=lambda test: test.p_value)[:PLAYERS_NAMED]
