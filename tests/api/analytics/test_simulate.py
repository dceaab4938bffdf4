import json
import os
import subprocess

import pytest

from tests.api.analytics.test_export import everything, query
from tests.parts.commands import POLISH_BANK, run


def test_a_seed_gives_one_history_however_many_cores_play_it(tmp_path):
    options = ["simulate", "--rounds", "4100", "--seed", "7", "--pack", "32", "--json", "--out"]
    summary = json.loads(run(*options, tmp_path / "all").stdout)
    one_core = {min(os.sched_getaffinity(0))}
    subprocess.run(
        [*POLISH_BANK, *options, tmp_path / "one"], check=True, preexec_fn=lambda: os.sched_setaffinity(0, one_core)
    )
    assert everything(tmp_path / "all") == everything(tmp_path / "one")
    assert query(tmp_path / "all", "SELECT count(DISTINCT feed_position) = max(feed_position) FROM events") == [(True,)]

    [(rounds, won, edge)] = query(
        tmp_path / "all",
        "SELECT count(*), avg((winner = 'punters')::int), sum(bank_after - bank_before) / sum(staked) FROM rounds",
    )
    assert (rounds, won, edge) == pytest.approx(
        (4100, summary["punters_win"]["observed"], summary["bank_edge"]["observed"])
    )
    for estimate in summary["punters_win"], summary["bank_edge"]:
        assert abs(estimate["observed"] - estimate["exact"]) < 2 * estimate["margin"]


def test_a_bank_that_is_open_when_its_table_closes_counts_as_it_would_have_ended(tmp_path):
    options = ["simulate", "--max-bet", 10, "--rounds-per-table", 5000, "--json", "--rounds"]
    summary = json.loads(run(*options, 300, "--out", tmp_path / "short").stdout)
    run(*options, 2000, "--out", tmp_path / "long")
    [(banks, last)] = query(tmp_path / "short", "SELECT count(*), arg_max(reason, tenure) FROM tenures")
    assert last == "table_closed"
    played_out = f"""SELECT count(*), avg(rounds), avg(tripled::int), avg(paid_out - deposit)
                     FROM tenures WHERE tenure <= {banks}"""
    assert query(tmp_path / "long", played_out)[0] == pytest.approx(
        (summary["banks"], summary["mean_rounds"], summary["tripled"], summary["bank_profit"]["observed"])
    )


def test_banks_too_long_to_play_out_are_owned_up_to():
    output = run("simulate", "--rounds", 30, "--rounds-per-table", 10, "--deposit", 10**9, "--max-bet", 1).stdout
    assert output.endswith("too long to play to the end: 3 banks. Raise --rounds-per-table.\n")


def test_a_filled_database_passes_its_audit_and_exports_the_same_rows(bank, tmp_path):
    options = [
        "--rounds",
        300,
        "--rounds-per-table",
        70,
        "--turn-seconds",
        1,
        "--min-bet",
        5,
        "--max-bet",
        20,
        "--unit",
        "EUR",
    ]
    bank.run("simulate", *options, *["--bot", "random"] * 8, "--database", "--out", tmp_path / "simulated")
    assert "5 tables, 300 rounds" in bank.run("audit").stdout
    bank.run("export", tmp_path / "exported")
    for sql in "FROM rounds", "FROM bets", "FROM tenures", "FROM movements", "SELECT record FROM events":
        assert query(tmp_path / "simulated", f"{sql} ORDER BY ALL") == query(
            tmp_path / "exported", f"{sql} ORDER BY ALL"
        )
    assert "already" in bank.run("simulate", *options, *["--bot", "random"] * 8, "--database", status=2).stderr


@pytest.mark.parametrize(
    "options",
    [
        ["--deposit", 2],
        ["--deposit", 10**12],
        ["--seats", 2],
        ["--rounds-per-table", 1],
        *(["--game", "polish_bank/2", "--deposit", deposit] for deposit in (2, 10**12)),
    ],
)
def test_bots_play_under_extreme_rules(options):
    assert run("simulate", "--rounds", 200, *options).stdout.startswith("200 rounds")


@pytest.mark.parametrize(
    ("options", "words"),
    [
        (["--min-bet", 51], "twice"),
        (["--bot", "bold"], "--bot"),
        (["--seats", 13], "seats"),
        (["--rake-bps", 1], "not a rule of polish_bank/1"),
    ],
)
def test_impossible_options_are_named(options, words):
    assert words in run("simulate", *options, status=2).stderr


def test_bots_play_game_2_and_its_rake_reaches_the_summary_the_export_and_the_report(bank, tmp_path):
    rules = [
        "--game",
        "polish_bank/2",
        "--share-room",
        "--rake-bps",
        1000,
        "--max-bank-rounds",
        3,
        "--min-buy-in",
        1500,
    ]
    done = bank.run("simulate", "--rounds", 2000, *rules, "--database", "--out", out := tmp_path / "out", "--json")
    summary = json.loads(done.stdout)
    assert (summary["rounds"], summary["longest_rounds"]) == (2000, 3)
    assert "4 tables, 2,000 rounds" in bank.run("audit").stdout
    assert {"punter_passed", "player_sat_out", "player_sat_in"} <= {
        name for [name] in query(out, "SELECT type FROM events")
    }

    [(rake,)] = query(out, "SELECT sum(amount) FROM movements WHERE account = 'house' AND player IS NULL")
    assert rake == sum(record["event"].get("rake", 0) for [record] in bank.sql("SELECT record FROM events")) > 0
    assert summary["rake_per_bank"] == pytest.approx(float(rake) / summary["banks"], rel=0.05)
    assert query(out, "SELECT sum(amount) FROM movements WHERE account = 'wallet'") == [(-rake,)]
    by_size = """SELECT reason, tripled, max(bank_after) >= 300 FROM tenures JOIN rounds USING (table_id, tenure)
                 GROUP BY table_id, tenure, reason, tripled"""
    banks = query(out, by_size)
    assert ("last_round", False, False) in banks
    assert all(tripled == reached_300 for _, tripled, reached_300 in banks)
    [unit] = json.loads(run("report", out, "--json").stdout)["units"]
    assert sum(result["net"] for result in unit["results"]) == -rake


def test_a_seed_gives_the_history_that_it_gave_in_the_first_release(tmp_path):
    run("simulate", "--rounds", 50, "--seed", 1, "--turn-seconds", 5, "--out", tmp_path / "out")
    [(last,)] = query(tmp_path / "out", "SELECT arg_max(record, feed_position) FROM events")
    assert json.loads(last)["hash"] == "06f9e357c8fcbf837528fe8d2ef53fed0aeb9ad37059b25f07176c8965a0b707"


def test_a_running_servers_clock_leaves_simulated_tables_alone(bank):
    bank.app()
    bank.run("simulate", "--database", "--rounds", 600, "--rounds-per-table", 300, "--game", "polish_bank/2")
    assert bank.sql("SELECT count(*) FROM events WHERE type = 'round_settled'") == [(600,)]
    bank.run("audit")
