import json

import pytest

from polish_bank_api import notebook
from tests.parts.callers import problem
from tests.parts.commands import run


def ask(table, route, **fields):
    return table.server.http.post(f"/v1/sandbox/tables/{table.id}/{route}", json=fields)


@pytest.mark.parametrize("turn_seconds", [3, 600])
def test_a_sandbox_gives_the_chosen_winner_with_no_wait(sandbox, turn_seconds):
    table = sandbox.table("ada", "bo", game="polish_bank/3", betting_seconds=600, turn_seconds=turn_seconds)
    for winner in ["punters", "banker", "punters"] * 3:
        assert ask(table, "next-deal", winner=winner).is_success
        waiting = table.bet(bo=1)
        assert problem(ask(table, "next-deal", winner=winner)) == (409, "wrong_phase")
        assert ask(table, "time-out", version=waiting["version"]).json()["events"][1]["event"]["winner"] == winner
    assert {seat["status"] for seat in table.get()["seats"]} == {"playing"}


def test_the_simulator_the_report_and_what_if_know_game_3(bank, tmp_path):
    options = "--game", "polish_bank/3", "--rounds", 40, "--betting-seconds", 1
    bank.run("simulate", *options, "--database", "--out", tmp_path / "history")
    assert json.loads(bank.run("audit", "--json").stdout)["caveats"] == {"private_beacon": 40}
    tests = json.loads(run("report", tmp_path / "history", "--json").stdout)["tests"]
    assert {each["test"]: each["rounds"] for each in tests}["win_rate_beacon"] == 40
    bets = notebook.decide_again(notebook.records(tmp_path / "history"), max_bet=1).to_pylist()
    assert all(bet["new_returned"] == 3 * bool(bet["returned"]) for bet in bets if bet["new_stake"])
    assert {bet["new_stake"] for bet in bets} == {1}


def test_the_demo_plays_game_3():
    told = run("demo", "--game", "polish_bank/3", "--banks", 1).stdout
    assert ("The beacon publishes the cards at" in told, "The two agree" in told) == (True, True)
