from datetime import timedelta

import duckdb
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pytest

from polish_bank_api.analytics.report.fairness import tails
from polish_bank_api.analytics.simulate.simulator import START
from tests.cheats import BetterOfTwoSeeds, Honest, KnowsTheCards, VoidsWinners, datasets, findings


@pytest.fixture(scope="module")
def honest():
    return datasets(Honest, 0, 20_000, seed=1)


def test_honest_play_gives_no_finding(honest):
    assert findings(honest) == []


@pytest.mark.parametrize(
    ("cheat", "strength", "rounds", "expected"),
    [
        (BetterOfTwoSeeds, 1, 25_000, {("win_rate_without_entropy", None)}),
        (VoidsWinners, 0.3, 6000, {("win_rate", None), ("void_share", None)}),
        (KnowsTheCards, 0.3, 3000, {("lucky_cutter", "timid-0"), ("lucky_punter", "timid-0")}),
    ],
)
def test_steering_that_passes_every_audit_is_found(cheat, strength, rounds, expected):
    assert expected <= {(test.test, test.player) for test in findings(datasets(cheat, strength, rounds, seed=1))}


def changed(table, columns):
    return duckdb.from_arrow(table).query("rows", f"SELECT * REPLACE ({columns}) FROM rows").to_arrow_table()


def replaced(table, **columns):
    for name, values in columns.items():
        table = table.set_column(table.column_names.index(name), name, values)
    return table


def test_streaks_marked_cards_and_well_timed_stakes_are_found_though_the_win_rate_is_right(honest):
    rounds, bets = honest["rounds"], honest["bets"]
    in_streaks = replaced(rounds.sort_by("winner"), round=pa.array(range(len(rounds))))
    assert "serial_outcome" in [test.test for test in findings(honest | {"rounds": in_streaks})]
    no_aces = replaced(rounds, banker_card=pc.replace_substring(rounds["banker_card"], "As", "Ks"))
    assert [test.test for test in findings(honest | {"rounds": no_aces})] == ["banker_card"]
    sees_it_coming = pc.and_(pc.equal(bets["player"], "timid-0"), pc.greater(bets["returned"], 0))
    timed = replaced(bets, stake=pc.if_else(sees_it_coming, pc.multiply(bets["stake"], 2), bets["stake"]))
    assert {(test.test, test.player) for test in findings(honest | {"bets": timed})} == {
        ("big_winner", "timid-0"),
        ("stake_timing", "timid-0"),
    }
    behind_one_huge_bet = changed(
        timed, "if(row_number() OVER (PARTITION BY player) = 1, 10 ** 9, stake)::bigint AS stake"
    )
    assert "stake_timing" in [test.test for test in findings(honest | {"bets": behind_one_huge_bet})]


def test_more_punters_on_the_same_cards_are_no_more_evidence(honest):
    crowd = [
        replaced(honest["bets"], player=pc.binary_join_element_wise(honest["bets"]["player"], str(n), ""))
        for n in range(10)
    ]
    assert findings(honest | {"bets": pa.concat_tables(crowd)}) == []


def lost_by_the_punters(tables, condition):
    """The same history, but the banker wins the rounds that `condition` selects."""
    return tables | {"rounds": changed(tables["rounds"], f"if({condition}, 'banker', winner) AS winner")}


def test_the_largest_rounds_all_going_to_the_bank_is_found(honest):
    rigged = lost_by_the_punters(honest, "row_number() OVER (ORDER BY staked DESC, table_id, round) <= 400")
    by_name = {test.test: test for test in reversed(findings(rigged))}
    assert "largest 2%" in by_name["win_rate_by_stake"].description
    assert by_name["edge"].observed > 0.14
    assert by_name["edge"].expected == pytest.approx(0.0885, abs=0.0001)
    assert "win_rate" not in by_name


def test_the_largest_rounds_at_tables_with_small_stakes_are_watched_too(honest):
    mixed = honest | {"rounds": changed(honest["rounds"], "staked * if(table_id < '8', 1, 1000) AS staked")}
    rigged = lost_by_the_punters(mixed, "table_id < '8' AND rank() OVER (PARTITION BY table_id ORDER BY -staked) <= 10")
    assert any("2% of each table's rounds" in test.description for test in findings(rigged))


def test_one_table_that_voids_the_punters_wins_is_found(honest):
    table_id = honest["rounds"]["table_id"][0].as_py()
    voided = f"table_id = '{table_id}' AND winner = 'punters' AND round % 5 = 0"
    rounds = changed(
        honest["rounds"], f"if({voided}, 'operator', NULL) AS void_reason, if({voided}, NULL, winner) AS winner"
    )
    assert [(test.test, test.table_id) for test in findings(honest | {"rounds": rounds})] == [
        ("table_void_share", table_id)
    ]


def test_a_player_who_loses_300_bets_of_300_is_found(honest):
    lost = honest["bets"].filter(pc.equal(honest["bets"]["outcome"], "lost"))
    victims = replaced(lost.take(np.arange(300) * 50), player=pa.array(["victim"] * 300))
    flagged = findings(honest | {"bets": pa.concat_tables([honest["bets"], victims])})
    assert {test.player for test in flagged} == {"victim"}
    assert ("unlucky_punter", 300, 0) in [(test.test, test.rounds, test.observed) for test in flagged]


def test_a_table_where_the_punters_never_win_is_found(honest):
    table_id = honest["rounds"]["table_id"][0].as_py()
    flagged = findings(lost_by_the_punters(honest, f"table_id = '{table_id}'"))
    assert [(test.test, test.table_id, test.rounds) for test in flagged] == [("table_win_rate", table_id, 500)]


def test_a_rigged_last_week_is_found_after_a_clean_year(honest):
    """The tables all play throughout the year, so that no one of them stands out."""
    rounds = honest["rounds"].sort_by([("round", "ascending"), ("table_id", "ascending")])
    times = [START + timedelta(days=372) * number / len(rounds) for number in range(len(rounds))]
    year = honest | {"rounds": replaced(rounds, occurred_at=pa.array(times))}
    assert findings(year) == []
    flagged = findings(lost_by_the_punters(year, "occurred_at >= '2027-01-01' AND round % 3 > 0"))
    assert all(test.window for test in flagged)
    [window] = [test.window for test in flagged if test.test == "recent_win_rate" and test.window.rounds == 500]
    assert window.since.startswith("2026-12-29T")


@pytest.mark.parametrize(
    "stakes",
    [
        np.ones(150),
        np.arange(1.0, 400),
        np.r_[np.ones(2000), np.full(110, 1000)],
        np.r_[np.ones(2000), np.full(8, 1000)],
        np.random.default_rng(1).pareto(3, 3000) + 1,
    ],
    ids=["equal", "spread", "many large", "a few large", "a long tail"],
)
def test_honest_stakes_are_accused_no_more_often_than_their_p_value_says(stakes):
    rng, chance, trials = np.random.default_rng(1), 0.3, 20_000
    on_winners = np.concatenate([(rng.random((trials // 20, len(stakes))) < chance) @ stakes for _ in range(20)])
    sums = {"staked": stakes.sum(), "squares": (stakes**2).sum(), "cubes": (stakes**3).sum(), "largest": stakes.max()}
    result = tails.of_stakes(sums | {"on_winners": on_winners}, chance)
    for side in "high", "low":
        assert (result.p_values(side) < 0.005).sum() <= 130  # 100 would be exact, and 30 is three standard errors


@pytest.mark.parametrize(("voided", "is_found"), [("big", True), ("small", False)])
def test_nine_voids_among_the_largest_bets_are_found_and_nine_among_the_smallest_are_not(honest, voided, is_found):
    rounds = replaced(honest["rounds"][:900], round=pa.array(range(900)))
    rounds = changed(rounds, "if(round % 30 = 0, 40000, round % 30 + 1) AS staked")
    chosen = f"round < 270 AND round % 30 = {0 if voided == 'big' else 1}"
    rounds = changed(rounds, f"if({chosen}, 'operator', NULL) AS void_reason, if({chosen}, NULL, winner) AS winner")
    found = findings(honest | {"rounds": rounds, "bets": honest["bets"][:0]})
    assert [test.test for test in found] == ["void_share_by_stake"] * is_found
