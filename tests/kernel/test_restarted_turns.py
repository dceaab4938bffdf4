import json

import pytest
from msgspec.structs import replace

import polish_bank as pb
from polish_bank.files import UnusableFileError
from tests.game import Game
from tests.lies import check, last_round, resign, restart_lies, with_future_event

GAMES = ["polish_bank/1", "polish_bank/2"]


def seated(game):
    return Game(game=game, turn_seconds=30).seat("ada", "bo", "cy")


@pytest.mark.parametrize("game", GAMES)
def test_in_every_phase_a_restart_gives_a_whole_turn_and_changes_nothing_else(game):
    game = seated(game)
    for command in pb.OpenBank("ada"), pb.StartRound("ada"), pb.PlaceBet("bo", 1, 5), pb.PlaceBet("cy", 1, 5), None:
        before = game.table
        game.wait(29.999)
        assert game.attempt(pb.RestartTurn()).code == "time_out_not_due"
        game.wait(100)
        assert game.play(pb.RestartTurn()) == [pb.TurnRestarted("outage")]
        assert game.table == replace(before, turn_began=game.now, last_record_at=before.last_record_at and game.now)
        game.play(command or pb.Cut("cy", 1, 5))


def test_a_restart_neither_counts_as_an_idle_turn_nor_resets_the_count():
    game = seated("polish_bank/1")
    for idle_turns in range(3):
        game.restart_turn()
        assert game.table.idle_turns == idle_turns
        game.time_out()
    assert game.attempt(pb.RestartTurn()).code == "time_out_not_due"


def test_an_idle_table_has_no_turn_to_restart():
    game = Game(game="polish_bank/2", idle_seconds=60).seat("ada")
    game.wait(60)
    assert game.attempt(pb.RestartTurn()).code == "time_out_not_due"
    assert game.play(pb.TimeOut())[-1] == pb.TableClosed("idle")


@pytest.mark.parametrize("game", GAMES)
def test_a_restart_makes_evidence_format_2_and_is_a_caveat_only_inside_a_round(game):
    game = seated(game)
    game.play(pb.Join('"event":{"type":"turn_restarted"', 0))
    game.restart_turn()
    assert (game.evidence()["format"], check(game.evidence()).caveats) == (2, [])
    game.bet(bo=5).restart_turn()
    version = game.head.version
    game.cut("banker")
    report = check(last_round(game.evidence()))
    assert report.verdict == "verified"
    assert [(each.code, each.version, each.round) for each in report.caveats][1:] == [
        ("turn_restarted", version, 1),
        ("cutter_only", version + 1, 1),
    ]


@pytest.mark.parametrize(("evidence", "code"), restart_lies())
def test_a_restart_that_was_not_due_or_not_the_clocks_is_a_finding(evidence, code):
    assert [finding.code for finding in check(evidence).findings] == [code]


def test_an_unknown_event_gets_no_verdict_if_the_operator_signed_it_and_is_a_finding_if_not():
    signed = with_future_event()
    with pytest.raises(UnusableFileError, match="too old to know the event 'side_bet_placed'"):
        check(signed)
    edited = json.loads(json.dumps(signed).replace("side_bet_placed", "other"))
    rehashed = resign(edited["records"]) | {"receipts": signed["receipts"]}
    assert [check(each).verdict for each in (edited, rehashed)] == ["failed", "failed"]


def test_an_unknown_event_does_not_hide_a_lie_before_it():
    records = with_future_event()["records"]
    records[3]["event"]["seat"] = 0
    assert [finding.code for finding in check(resign(records)).findings] == ["illegal_command"]
