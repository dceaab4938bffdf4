import asyncio
import os
from datetime import datetime
from pathlib import Path

import numpy as np
import pytest

import polish_bank as pb
from polish_bank_api import notebook
from tests.parts.clocks import ManualTime
from tests.parts.commands import clean_environment, run


@pytest.fixture(scope="module", params=["polish_bank/1", "polish_bank/2"])
def simulated(request, tmp_path_factory):
    out = tmp_path_factory.mktemp("simulated")
    run("simulate", "--rounds", 600, "--game", request.param, "--turn-seconds", 30, "--out", out)
    return list(notebook.records(out))


def test_under_the_same_rules_every_round_is_decided_as_it_was(simulated):
    bets = notebook.decide_again(simulated)
    assert len(set(zip(bets["table_id"], bets["round"], strict=True))) == 600
    assert (bets["new_stake"], bets["new_returned"]) == (bets["stake"], bets["returned"])


def test_a_cap_cuts_the_large_bets_down_and_leaves_the_cards_alone(simulated):
    bets = notebook.decide_again(simulated, max_bet=np.int64(20)).to_pylist()
    assert sum(bet["stake"] > 20 for bet in bets) > 100
    for bet in bets:
        stake = min(bet["stake"], 20)
        assert (bet["new_stake"], bet["new_returned"]) == (stake, 3 * stake if bet["returned"] else 0)


def test_a_bet_below_a_new_minimum_is_not_placed(simulated):
    bets = notebook.decide_again(simulated, min_bet=10).to_pylist()
    assert {(bet["stake"] < 10, bet["new_stake"] == 0) for bet in bets} == {(True, True), (False, False)}


@pytest.mark.parametrize("game", ["polish_bank/1", "polish_bank/2"])
def test_any_play_at_all_replays_and_is_decided_as_it_was(bank, tmp_path, game):
    time = ManualTime()
    server = bank.app(now=time)
    table = server.table(game=game, turn_seconds=30)
    for seed in range(40):
        table.play_at_random(12, seed)
        time.wait(31)
        server.tick()
    notebook.export(tmp_path / "out", database_url=bank.url)
    bets = notebook.decide_again(notebook.records(tmp_path / "out"))
    assert len(bets) > 5
    assert (bets["new_stake"], bets["new_returned"]) == (bets["stake"], bets["returned"])
    replayed, now = pb.replay(notebook.records(tmp_path / "out", table.id.upper())), table.get()
    assert (replayed.round, replayed.bank, [seat.chips for seat in replayed.seats]) == (
        now["round"],
        now["bank"],
        [seat["chips"] for seat in now["seats"]],
    )


def test_a_mistake_is_named(simulated, tmp_path):
    run("simulate", "--rounds", 1, "--out", tmp_path)
    for mistake, words in [
        (lambda: notebook.decide_again(simulated, rake_bps=5), "not rake_bps"),
        (lambda: notebook.decide_again(simulated, max_bet=2.5), "Expected `int"),
        (lambda: notebook.decide_again(r for r in simulated if not isinstance(r.event, pb.BetPlaced)), "is missing"),
        (lambda: list(notebook.records(tmp_path, "nonsense")), "no table 'nonsense'"),
        (lambda: notebook.report(tmp_path, since=datetime.fromisoformat("2026-01-01")), "with a zone"),
        (lambda: notebook.export(tmp_path, format="xlsx"), "no format 'xlsx'"),
    ]:
        with pytest.raises(notebook.UnusableError, match=words):
            mistake()


def test_what_does_not_fit_in_memory_spills_into_a_private_folder(tmp_path, monkeypatch):
    run("simulate", "--rounds", 1, "--out", tmp_path / "out")
    monkeypatch.chdir(tmp_path)
    [[spill]] = notebook.open_export("out").sql("SELECT current_setting('temp_directory')").fetchall()
    assert not Path(spill).resolve().is_relative_to(tmp_path)
    assert Path(spill).parent.stat().st_mode & 0o777 == 0o700


def test_the_local_database_is_exported_from_inside_a_notebooks_event_loop(tmp_path, monkeypatch):
    run("simulate", "--database", "--rounds", 1, env=clean_environment(home=tmp_path))
    monkeypatch.setattr(os, "environ", clean_environment(home=tmp_path))

    async def cell():
        return notebook.export(tmp_path / "history")

    assert asyncio.run(cell()) == len(list(notebook.records(tmp_path / "history"))) > 0
