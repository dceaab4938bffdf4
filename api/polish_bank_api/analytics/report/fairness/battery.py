"""Running every test, on the whole history and on its latest rounds, since a long past hides a new fault.

An honest history may give any finding at all at most `ALPHA` of the time. So that chance is divided up (Bonferroni):
half for the whole history and half for the windows, then equally among families, and then among a family's tests.
"""

from collections.abc import Iterator
from math import sqrt

from msgspec.structs import replace
from scipy import stats

from polish_bank_api.analytics.export.warehouse import Warehouse
from polish_bank_api.analytics.report.fairness import cards, luck
from polish_bank_api.analytics.report.fairness.results import ENOUGH_ROUNDS, Family, Test, Window

ALPHA = 0.01
POWER = 0.8
WINDOW_GROWTH = 4


def run_tests(warehouse: Warehouse, tolerated_voids: float) -> list[Test]:
    """Of the whole history, this lists each family's findings, or else its most surprising test.

    Of a window it lists the win rate, and any finding that is stronger there than anywhere else.
    """
    [[rounds]] = warehouse.sql("SELECT count(*) FROM rounds").fetchall()
    sizes = sorted(_window_sizes(rounds), reverse=True)
    families = _judged(warehouse, tolerated_voids, parts=2 if sizes else 1)
    whole = [test for family in families for test in family.tests if test is family.tests[0] or _is_finding(test)]
    recent = [test for size in sizes for test in _in_window(warehouse, size, tolerated_voids, parts=2 * len(sizes))]
    strongest: dict[tuple[object, ...], Test] = {}
    for test in sorted(filter(_is_finding, whole + recent), key=lambda test: test.adjusted_p_value):
        strongest.setdefault(_subject(test), test)
    listed = [test for test in recent if test.test == "win_rate" or strongest.get(_subject(test)) is test]
    return whole + [replace(test, test=f"recent_{test.test}") for test in listed]


def _subject(test: Test) -> tuple[object, ...]:
    return test.description, test.pack, test.player, test.table_id, test.unit


def _window_sizes(rounds: int) -> Iterator[int]:
    """However long a fault has lasted, one of these is within a factor of two of it."""
    size = ENOUGH_ROUNDS
    while size <= rounds // 2:
        yield size
        size *= WINDOW_GROWTH


def _in_window(warehouse: Warehouse, size: int, tolerated_voids: float, parts: int) -> list[Test]:
    with warehouse.cursor() as latest:  # in which a temporary table hides the whole one
        latest.execute("CREATE TEMP TABLE rounds AS FROM rounds ORDER BY occurred_at DESC, table_id LIMIT ?", [size])
        latest.execute("CREATE TEMP VIEW dealt AS FROM memory.main.dealt SEMI JOIN rounds USING (table_id, round)")
        [[since]] = latest.sql("SELECT strftime(min(occurred_at), '%Y-%m-%dT%H:%M:%S.%gZ') FROM rounds").fetchall()
        families = _judged(latest, tolerated_voids, parts)
    window = Window(rounds=size, since=since)
    return [replace(test, window=window) for family in families for test in family.tests]


def _judged(warehouse: Warehouse, tolerated_voids: float, parts: int) -> list[Family]:
    """These rounds may use one of that many equal parts of `ALPHA`."""
    families = [*cards.families(warehouse, tolerated_voids), *luck.families(warehouse, tolerated_voids)]
    in_use = sum(any(test.rounds for test in family.tests) for family in families) or 1
    for family in families:
        for test in family.tests:
            _judge(test, parts * in_use * test.family_size, family.counts_wins)
    return families


def _judge(test: Test, factor: int, counts_wins: bool) -> None:
    test.adjusted_p_value = min(1, test.p_value * factor)
    if test.adjusted_p_value < ALPHA:
        test.status = "finding"
    elif test.rounds >= ENOUGH_ROUNDS:
        test.status = "consistent"
    if counts_wins and test.rounds and test.expected:
        z = stats.norm.isf(ALPHA / 2 / factor) + stats.norm.ppf(POWER)
        test.detectable = float(z * sqrt(test.expected * (1 - test.expected) / test.rounds))


def _is_finding(test: Test) -> bool:
    return test.status == "finding"
