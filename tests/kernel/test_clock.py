from datetime import timedelta

import polish_bank as pb
from polish_bank import events as e
from tests.game import Game

TURN = timedelta(seconds=30)


def timed():
    return Game(turn_seconds=30).seat("ada", "bo", "cy")


def test_there_is_no_deadline_without_a_clock_or_without_players():
    assert Game().seat("ada").table.deadline is None
    assert Game(turn_seconds=30).table.deadline is None


def test_each_phase_gets_a_full_turn_and_nothing_else_extends_it():
    game = timed()
    for command, begins_phase in [
        (pb.BuyChips("bo", 5), False),
        (pb.SurrenderBank("ada"), True),
        (pb.OpenBank("bo"), True),
        (pb.StartRound("bo"), True),
        (pb.PlaceBet("cy", 1, 5), False),
        (pb.Join("di", 5), False),
        (pb.CloseBetting("bo", 1), True),
        (pb.Cut("cy", 1, 5), True),
        (pb.StartRound("bo"), True),
        (pb.VoidRound(2, "x"), True),
    ]:
        deadline = game.table.deadline
        game.wait(1)
        game.play(command)
        assert game.table.deadline == (game.now + TURN if begins_phase else deadline), command


def test_the_deadline_itself_belongs_to_the_clock():
    game = timed()
    game.wait(29.999)
    assert game.attempt(pb.TimeOut()).code == "time_out_not_due"
    game.wait(0.001)
    late = game.attempt(pb.OpenBank("ada"))
    assert late == pb.Refusal("time_out_due", "The deadline has passed. Decide a TimeOut first.")
    assert game.play(pb.TimeOut()) == [e.BankHandedOver("ada", "bo", "timed_out", 0)]


def test_a_banker_who_starts_no_round_is_paid_out():
    game = timed()
    game.play(pb.OpenBank("ada"))
    assert game.time_out() == [e.BankHandedOver("ada", "bo", "timed_out", 100)]


def test_betting_times_out_into_a_void_or_a_cut_and_the_clock_deals_uncut():
    game = timed()
    game.play(pb.OpenBank("ada"), pb.StartRound("ada"))
    assert game.attempt(pb.CloseBetting("ada", 1)).code == "no_bets"
    [voided] = game.time_out()
    assert (voided.reason, len(voided.seed)) == ("no_bets", 64)
    game.play(pb.StartRound("ada"), pb.PlaceBet("bo", 2, 5))
    assert game.time_out() == [e.BettingClosed(2, "bo")]
    cut, dealt, settled = game.time_out()
    assert (cut, type(dealt), type(settled)) == (e.PackCut(2, None, 0, None), e.CardsDealt, e.RoundSettled)


def test_the_turn_after_a_late_time_out_is_a_whole_one():
    game = timed()
    game.wait(3600)
    game.play(pb.TimeOut())
    assert game.table.deadline == game.now + TURN


def test_the_clock_rests_once_everyone_has_timed_out_and_any_command_wakes_it():
    game = timed()
    for _ in range(3):
        game.time_out()
    assert game.table.deadline is None
    game.wait(500)
    game.play(pb.BuyChips("cy", 1))
    assert game.table.deadline == game.now + TURN


def test_a_command_resets_the_count_without_extending_a_running_turn():
    game = timed()
    game.time_out()
    game.time_out()
    deadline = game.table.deadline
    game.wait(5)
    game.play(pb.Leave("ada"))
    assert game.table.deadline == deadline
    game.time_out()
    assert game.table.deadline is not None
    game.time_out()
    assert game.table.deadline is None
