import json
import os
import subprocess

import pytest

from tests.api.analytics.test_export import everything, query
from tests.servers import POLISH_BANK, run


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
    "options", [["--deposit", 2], ["--deposit", 10**12], ["--seats", 2], ["--rounds-per-table", 1]]
)
def test_bots_play_under_extreme_rules(options):
    assert run("simulate", "--rounds", 200, *options).stdout.startswith("200 rounds")


@pytest.mark.parametrize(
    ("options", "words"), [(["--min-bet", 51], "twice"), (["--bot", "bold"], "--bot"), (["--seats", 13], "seats")]
)
def test_impossible_options_are_named(options, words):
    assert words in run("simulate", *options, status=2).stderr
