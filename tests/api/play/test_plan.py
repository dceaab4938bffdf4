"""Given a table and what is known, when these requests wait, then these entries."""

from datetime import timedelta

import msgspec
import pytest
from msgspec.structs import replace

import polish_bank as pb
from polish_bank.shuffle import seed_key_id
from polish_bank_api.access.callers import Caller
from polish_bank_api.beacon.news import BeaconNews
from polish_bank_api.log.controls import Pause
from polish_bank_api.play import steps
from polish_bank_api.play.plan import Exposure, Known, answers, plan
from polish_bank_api.play.requests import Move, NotStored, Recovery, Skip, Upkeep
from polish_bank_api.tables import state
from polish_bank_api.timing.limits import DEFAULT_LIMITS
from polish_bank_api.timing.uptime import UNBROKEN
from tests.game import BEACON, GAME_3, SIGNER, START, TABLE_ID, Game

LOBBY = Caller("lobby")


def at(seconds):
    return START + timedelta(seconds=seconds)


def move(command, arrived=0, caller=LOBBY):
    asked = steps.asked_for(TABLE_ID, command)
    return Move(command=command, caller=caller, asked=asked, arrived_at=at(arrived).timestamp())


def top_up(player="bo", **options):
    return move(pb.BuyChips(player, 1), **options)


def planned(game, *waiting, now=0, **changes):
    known = Known(
        stays={},
        pause=Pause(),
        now=at(now),
        uptime=UNBROKEN,
        exposure=None,
        beacon=None,
        system_lead=0,
        database_time=1000,
        seeds=game.seeds,
        signer=SIGNER,
        limits=DEFAULT_LIMITS,
    )
    return plan(state.follow(TABLE_ID, None, state.read(TABLE_ID, game.records)), replace(known, **changes), waiting)


def names(plan):
    return [step.entry.code or step.entry.name for step, _ in plan.steps]


@pytest.fixture
def game():
    return Game(turn_seconds=10).seat("ada", "bo")


def test_all_the_waiting_moves_make_one_chain_and_a_refusal_does_not_break_it(game):
    made = planned(game, move(pb.OpenBank("ada")), move(pb.OpenBank("ada")), move(pb.StartRound("ada")))
    opened, refused, started = (step.entry for step, _ in made.steps)
    assert names(made) == ["open_bank", "wrong_phase", "start_round"]
    assert [entry.place for entry in (opened, refused, started)] == [0, 1, 2]
    assert refused.expected_hash == started.expected_hash == made.steps[0][0].after.head.hash


def test_a_repeated_key_and_a_tokens_second_move_wait_for_the_next_plan(game):
    keyed, token = Caller("lobby", idempotency_key="k"), Caller("lobby/bo", player="bo")
    waiting = [top_up(caller=keyed), top_up(caller=keyed), top_up(caller=token), top_up(caller=token), top_up()]
    assert [request for _, request in planned(game, *waiting).steps] == waiting[::2]


def test_what_the_clock_owes_comes_first(game):
    assert names(planned(game, move(pb.OpenBank("ada"), arrived=10), now=10)) == ["time_out", "not_banker"]


def test_a_move_that_arrived_in_time_is_dated_then_and_one_behind_it_now(game):
    made = planned(game, move(pb.OpenBank("ada"), arrived=9.5), top_up(arrived=9.75), now=10.25)
    assert [step.entry.occurred_at for step, _ in made.steps] == [at(9.5), at(10.25)]


def test_a_late_move_waits_until_the_turn_is_known_to_have_had_no_outage(game):
    unsure = replace(UNBROKEN, through=at(9.999))
    assert planned(game, top_up(arrived=10), now=10, uptime=unsure) == planned(game)
    [(_, answer)] = planned(game, Upkeep(), now=10, uptime=unsure).turned_away
    assert answer == NotStored()


@pytest.mark.parametrize(
    ("uptime", "ending"),
    [
        ({"since": at(0)}, "time_out"),
        ({"since": at(0.001)}, "restart_turn"),
        ({"last_departure_at": at(8)}, "time_out"),
        ({"last_departure_at": at(8.001)}, "restart_turn"),
    ],
)
def test_a_turn_begins_again_if_a_move_in_it_may_have_been_lost(game, uptime, ending):
    assert names(planned(game, Upkeep(), now=10, uptime=replace(UNBROKEN, **uptime))) == [ending]


def test_an_exposed_round_is_voided_before_anything_can_deal_it(game):
    exposure, cut = Exposure(round=1, why="Restored."), move(pb.Cut("bo", 1, 5), arrived=10)
    made = planned(game.bet(bo=5), cut, now=10, exposure=exposure)
    assert names(made) == ["restart_turn", "void_round", "wrong_round"]
    assert {step.entry.secret_round_version for step, _ in made.steps} == {None}
    assert planned(game, cut).steps[0][0].entry.secret_round_version == 6
    assert names(planned(game, Skip(game.head.version), exposure=exposure)) == ["restart_turn", "void_round"]
    assert names(planned(game, Recovery(LOBBY), now=10)) == []


def test_a_void_for_want_of_a_key_names_that_key(game):
    others = pb.KeyedSeeds({"other": b"o" * 32}, bytes)
    [(step, _)] = planned(game.bet(bo=5), move(pb.Cut("bo", 1, 5)), seeds=others).steps
    assert (step.entry.types[1], step.entry.lost_seed_key) == ("round_voided", seed_key_id(game.table.seed_ref))


def test_a_bet_expires_when_its_cards_are_due_and_is_not_backdated_after_that():
    game, news = Game(**GAME_3).seat("ada", "bo").start(), BeaconNews(beacon=BEACON.beacon, signatures={})
    bet = move(pb.PlaceBet("bo", 1, 5), arrived=9)
    assert game.table.deals_at == at(13)
    assert [planned(game, bet, now=now, beacon=news).steps[0][0].entry.expires_at for now in (1, 12)] == [1005, 1001]
    assert names(planned(game, bet, now=13, beacon=news)) == ["time_out", "wrong_round"]


def test_a_stranger_is_turned_away_only_from_a_table_that_is_known_to_be_current(game):
    stranger, seated = top_up("cy", caller=Caller("lobby/cy", player="cy")), top_up()

    def answered(made, outcomes, was_loaded=False):
        return [request for request, _ in answers(made, outcomes, was_loaded=was_loaded, lacks_secrets=False)]

    assert answered(planned(game, stranger), []) == answered(planned(game, stranger, seated), ["stale"]) == []
    assert answered(planned(game, stranger), [], was_loaded=True) == [stranger]
    assert answered(planned(game, stranger, seated), ["stored"]) == [seated, stranger]


def test_a_fold_starts_at_a_round_started_wherever_it_stands_in_its_command(game):
    [opened] = pb.decide(game.table, pb.OpenBank("ada"), START, game.seeds)
    [started] = pb.decide(pb.evolve(game.table, opened, START), pb.StartRound("ada"), START, game.seeds)
    before, asked = planned(game, top_up()).steps[0][0].after, steps.asked_at_no_table("any", {})
    events = [opened, started, pb.BetPlaced(**msgspec.structs.asdict(game.bet(bo=5).table.bets[0]), round=1)]
    step = steps.step(before, pb.OpenBank("ada"), events, caller=LOBBY, at=START, signer=SIGNER, asked=asked)
    assert (before.head.version, step.entry.folds_from, step.after.fold_from) == (5, [1, 7, 7], 7)


def test_a_top_up_that_waits_behind_a_leave_and_a_join_meets_the_new_stay(game):
    late, timely = (top_up(caller=replace(LOBBY, in_stay=stay)) for stay in ("old", "new"))
    waiting = move(pb.Leave("bo")), move(pb.Join("bo", 5, reference="new")), late, timely
    assert names(planned(game, *waiting, stays={"bo": "old"})) == ["leave", "join", "wrong_stay", "buy_chips"]
