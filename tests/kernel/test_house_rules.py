"""Game 2, clause by clause."""

from datetime import timedelta

import msgspec
import pytest

import polish_bank as pb
from polish_bank.games.house.rules import rake_on
from tests.game import Game


def house(*players, chips=1000, **rules):
    return Game(game="polish_bank/2", **rules).seat(*players, chips=chips)


def refused(game, command):
    return game.attempt(command).code


def types(events):
    return [type(event) for event in events]


def offered(game, command):
    return {action.player: (action.min, action.max) for action in pb.actions(game.table) if action.command == command}


def test_the_house_rules_and_a_clock_are_always_there_in_game_2_and_never_in_game_1():
    stated = msgspec.to_builtins(pb.Rules(game="polish_bank/2", deposit=10, turn_seconds=None))
    traditional = msgspec.to_builtins(pb.Rules(deposit=10))
    defaults = {"min_buy_in": 0, "share_room": False, "max_bank_rounds": None, "rake_bps": 0, "idle_seconds": None}
    assert stated == traditional | defaults | {"game": "polish_bank/2", "turn_seconds": 30}
    for name, value in defaults.items():
        assert name not in traditional
        with pytest.raises(ValueError, match=f"`{name}` is not a rule of polish_bank/1"):
            pb.Rules(deposit=10, **{name: value})


@pytest.mark.parametrize(
    ("name", "least", "most"),
    [("min_buy_in", 0, 10**12), ("max_bank_rounds", 1, 10_000), ("rake_bps", 0, 5000), ("idle_seconds", 30, 2_592_000)],
)
def test_each_house_rule_has_its_range(name, least, most):
    for value in least, most:
        assert getattr(house(**{name: value}).table.rules, name) == value
    for value in least - 1, most + 1:
        with pytest.raises(ValueError, match=name):
            house(**{name: value})


@pytest.mark.parametrize("player", ["ada", "stranger"])
def test_each_game_refuses_the_others_commands(player):
    for command in pb.PassRound(player, 1), pb.SitOut(player), pb.SitIn(player), pb.CashOut(player, 1):
        assert refused(Game().seat("ada"), command) == "wrong_game"
    assert refused(house("ada"), pb.CloseBetting(player, 1)) == "wrong_game"


def test_the_bank_waits_for_the_first_player_who_can_afford_it():
    game = house("ada", chips=99)
    assert (game.table.phase, game.table.banker, game.table.deadline) == ("waiting", None, None)
    assert game.play(pb.BuyChips("ada", 1))[1] == pb.BankHandedOver(None, "ada", "first_banker", 0, rake=0)
    game.play(pb.Leave("ada"))
    assert game.table.phase == "empty"


def test_min_buy_in_is_needed_to_join_and_must_stay_after_a_cash_out():
    game = house(min_buy_in=50)
    assert (refused(game, pb.Join("ada", 49)), offered(game, "join")) == ("buy_in_too_small", {None: (50, 10**12)})
    game.play(pb.Join("bo", 50), pb.Join("ada", 200), pb.OpenBank("ada"))
    assert (refused(game, pb.CashOut("ada", 51)), offered(game, "cash_out")) == ("insufficient_chips", {"ada": (1, 50)})
    assert game.play(pb.CashOut("ada", 50, "tx")) == [pb.ChipsCashedOut("ada", 50, "tx")]
    assert (game.chips(), game.table.banker, game.table.bank) == ({"bo": 50, "ada": 50}, "ada", 100)


def test_a_round_needs_an_able_punter():
    game = house("ada", min_bet=5)
    game.play(pb.Join("bo", 4), pb.OpenBank("ada"))
    assert refused(game, pb.StartRound("ada")) == "no_punters"
    game.play(pb.BuyChips("bo", 1), pb.StartRound("ada"))
    assert game.table.undecided == ("bo",)


def test_betting_ends_once_nobody_is_undecided_and_nobody_is_ever_added():
    game = house("ada", "bo", "cy", "di", "ed", "flo").start()
    game.play(pb.PassRound("bo", 1), pb.SitOut("cy"), pb.SitIn("cy"), pb.CashOut("di", 1000), pb.BuyChips("di", 5))
    game.play(pb.Leave("ed"), pb.Join("ed", 100))
    assert game.table.undecided == ("flo",)
    assert {refused(game, pb.PlaceBet(player, 1, 1)) for player in ("bo", "cy", "di", "ed")} == {"not_in_round"}
    assert game.play(pb.PassRound("flo", 1))[1].reason == "no_bets"


def test_betting_ends_when_the_room_is_below_the_smallest_bet():
    for amount, phase in (45, "betting"), (46, "cutting"):
        game = house("ada", "bo", "cy", min_bet=5).start()
        game.play(pb.PlaceBet("bo", 1, amount))
        assert (game.table.phase, bool(game.table.undecided)) == (phase, phase == "betting")


def test_with_share_room_a_bet_is_at_most_an_equal_share_or_the_smallest_bet():
    game = house("ada", "bo", "cy", "di", share_room=True).start()
    assert (refused(game, pb.PlaceBet("bo", 1, 17)), offered(game, "place_bet")["bo"]) == ("bet_too_large", (1, 16))
    game.play(pb.PlaceBet("bo", 1, 10))
    assert offered(game, "place_bet") == {"cy": (1, 20), "di": (1, 20)}
    for rules, most in ({"min_bet": 20}, 20), ({"max_bet": 3}, 3):
        assert offered(house("ada", "bo", "cy", "di", share_room=True, **rules).start(), "place_bet")["bo"][1] == most


def test_a_punter_with_a_bet_down_leaves_when_the_round_ends_and_is_paid_first():
    game = house("ada", "bo").bet(bo=10)
    assert game.play(pb.Leave("bo", "removed", "tx")) == [pb.LeaveRequested("bo", "removed", "tx")]
    for command in pb.Leave("bo"), pb.BuyChips("bo", 1), pb.CashOut("bo", 1), pb.SitOut("bo"):
        assert refused(game, command) == "leaving"
    assert game.cut("punters")[-1] == pb.PlayerLeft("bo", 1020, "removed", "tx")
    game.play(pb.Join("bo", 10), pb.StartRound("ada"), pb.PassRound("bo", 2))
    assert game.chips()["bo"] == 10


def test_a_leaving_banker_hands_over_and_then_the_leavers_go_by_seat():
    game = house("ada", "bo", "cy", rake_bps=5000).bet(bo=10)
    game.play(pb.Leave("bo"), pb.Leave("ada"))
    assert game.cut("banker")[3:] == [
        pb.BankHandedOver("ada", "cy", "left", 105, rake=5),
        pb.PlayerLeft("ada", 1005, "left", None),
        pb.PlayerLeft("bo", 990, "left", None),
    ]


def test_a_leaver_keeps_their_reason_and_reference_if_the_table_closes_first():
    game = house("ada", "bo").bet(bo=10)
    game.play(pb.Leave("bo", reference="tx"))
    assert game.play(pb.CloseTable())[-3:] == [
        pb.PlayerLeft("ada", 1000, "table_closed", None),
        pb.PlayerLeft("bo", 1000, "left", "tx"),
        pb.TableClosed("operator"),
    ]


def test_a_banker_who_sits_out_surrenders_unless_a_bet_is_down():
    game = house("ada", "bo", "cy").start()
    assert [event.reason for event in game.play(pb.SitOut("ada"))] == ["asked", "surrendered", "surrendered"]
    assert (refused(game, pb.SitOut("ada")), refused(game, pb.SitIn("bo"))) == ("sitting_out", "not_sitting_out")
    assert refused(game.bet(cy=1), pb.SitOut("bo")) == "bets_are_down"


def test_the_heir_is_the_first_to_the_left_who_is_playing_and_can_afford_the_deposit():
    game = house("ada", "bo")
    game.play(pb.Join("cy", 99), pb.Join("di", 100), pb.SitOut("bo"))
    assert game.play(pb.SurrenderBank("ada"))[0].new_banker == "di"


@pytest.mark.parametrize(("kept", "heir"), [(19, None), (20, "ada")])
def test_the_old_banker_comes_last_and_counts_what_the_handover_pays(kept, heir):
    game = house()
    game.play(pb.Join("ada", 100 + kept), pb.Join("bo", 10))
    game.round("punters", bo=10)
    assert game.play(pb.SurrenderBank("ada"))[0].new_banker == heir
    assert game.table.phase == ("awaiting_deposit" if heir else "waiting")


def test_a_banker_who_leaves_is_never_the_heir():
    assert house("ada").play(pb.Leave("ada"))[0].new_banker is None
    game = house(max_bank_rounds=1)
    game.play(pb.Join("ada", 1000), pb.Join("bo", 1))
    game.bet(bo=1).play(pb.Leave("ada"))
    assert game.cut("banker")[3] == pb.BankHandedOver("ada", None, "last_round", 101, rake=0)


@pytest.mark.parametrize(("winner", "paid_out", "rake"), [("banker", 135, 4), ("punters", 22, 0)])
def test_the_rake_is_a_part_of_the_banks_profit_rounded_down(winner, paid_out, rake):
    game = house("ada", "bo", rake_bps=1250)
    game.round(winner, bo=39)
    [handover] = game.play(pb.SurrenderBank("ada"))
    assert (handover.paid_out, handover.rake, game.table.bank, game.chips()["ada"]) == (
        paid_out,
        rake,
        0,
        900 + paid_out,
    )


def test_the_rake_is_exact_where_its_product_passes_2_to_the_53():
    rules = pb.Rules(game="polish_bank/2", deposit=10**12, rake_bps=4999)
    assert rake_on(10**12 + 2_000_000_005_001, rules) == 999_800_002_499


def test_a_banks_last_round_comes_after_so_many_deals_and_a_void_is_not_one():
    game = house("ada", "bo", max_bank_rounds=2)
    game.start().play(pb.PassRound("bo", 1))
    assert not game.table.last_round
    assert types(game.round("banker", bo=1))[-1] is pb.RoundSettled
    assert (game.table.bank_rounds, game.table.last_round) == (1, True)
    assert game.round("banker", bo=1)[-1].reason == "last_round"
    assert (game.table.bank_rounds, game.table.last_round) == (0, False)
    assert not house("ada", max_bank_rounds=1).table.last_round


def test_the_clock_hurries_a_banker_only_while_a_punter_is_able_and_then_gives_a_whole_turn():
    game = house("ada")
    game.wait(100)
    assert game.table.deadline is None
    game.play(pb.Join("bo", 1))
    began = game.now
    game.wait(10)
    game.play(pb.BuyChips("bo", 1))
    assert game.table.deadline == began + timedelta(seconds=30)
    assert game.time_out() == [
        pb.PlayerSatOut("ada", "timed_out"),
        pb.BankHandedOver("ada", None, "timed_out", 0, rake=0),
    ]


def test_the_clock_sits_out_the_undecided_and_then_the_cutter():
    game = house("ada", "bo", "cy", "di").start()
    game.play(pb.PlaceBet("cy", 1, 1))
    sat_out = [pb.PlayerSatOut(player, "timed_out") for player in ("bo", "di", "cy")]
    assert game.time_out() == [*sat_out[:2], pb.BettingClosed(1, "cy")]
    assert game.time_out()[:2] == [sat_out[2], pb.PackCut(1, None, 0, None)]
    assert game.table.deadline is None


@pytest.mark.parametrize("command", [pb.SitOut("bo"), pb.Leave("bo")])
def test_a_cutter_who_is_no_longer_playing_is_not_sat_out_again(command):
    game = house("ada", "bo").bet(bo=1)
    game.play(command)
    assert types(game.time_out())[0] is pb.PackCut


def test_an_idle_table_closes_that_long_after_its_latest_record():
    assert house(idle_seconds=60).time_out() == [pb.TableClosed("idle")]
    game = house("ada", idle_seconds=60)
    game.wait(59)
    game.play(pb.OpenBank("ada"))
    game.wait(59.999)
    assert refused(game, pb.TimeOut()) == "time_out_not_due"
    game.wait(0.001)
    assert refused(game, pb.Join("bo", 1)) == "time_out_due"
    assert game.play(pb.TimeOut())[1:] == [pb.PlayerLeft("ada", 1000, "table_closed", None), pb.TableClosed("idle")]
    assert game.table.closes_at is None
    assert house("ada", "bo", idle_seconds=60).table.closes_at is None


def test_a_bet_or_a_pass_must_name_the_open_round_and_come_while_it_takes_bets():
    game = house("ada", "bo", "cy").start()
    assert game.play(pb.PlaceBet("bo", 1, 5, "e" * 16)) == [pb.BetPlaced(1, "bo", 5, "e" * 16)]
    for move in (lambda player, round: pb.PlaceBet(player, round, 1)), pb.PassRound:
        codes = [refused(game, move(player, round)) for player, round in [("cy", 2), ("ada", 1), ("bo", 1)]]
        assert codes == ["wrong_round", "banker_cannot_bet", "already_bet"]
    game.play(pb.PassRound("cy", 1))
    assert refused(game, pb.PlaceBet("cy", 1, 1)) == "wrong_phase"


def test_the_limit_on_a_tables_chips_still_holds():
    game = house("ada", chips=10**12)
    game.play(*[pb.BuyChips("ada", 10**12)] * 999)
    assert refused(game, pb.BuyChips("ada", 1)) == refused(game, pb.Join("bo", 1)) == "chip_limit"


def test_without_a_rake_the_largest_profit_is_paid_whole():
    assert rake_on(10**15, pb.Rules(game="polish_bank/2", deposit=2)) == 0


def test_each_seat_is_offered_what_its_status_allows():
    game = house("ada", "bo", min_buy_in=999)
    game.play(pb.SitOut("bo"))
    assert (list(offered(game, "sit_out")), list(offered(game, "sit_in"))) == (["ada"], ["bo"])
    assert offered(game, "cash_out") == {"ada": (1, 1), "bo": (1, 1)}


def test_a_request_to_leave_ends_with_the_stay():
    game = house("ada", "bo").bet(bo=1)
    game.play(pb.Leave("bo", "removed", "old"))
    game.cut("banker")
    game.play(pb.Join("bo", 1000), pb.SurrenderBank("ada"))
    assert game.table.banker == "bo"
    assert pb.PlayerLeft("bo", 1000, "table_closed", None) in game.play(pb.CloseTable())


def test_a_turn_that_follows_a_time_out_is_not_lengthened_by_other_commands():
    game = house("ada", "bo", "cy")
    game.time_out()
    deadline = game.table.deadline
    game.wait(10)
    game.play(pb.Leave("ada"), pb.BuyChips("cy", 1))
    assert (game.table.deadline, game.table.idle_turns) == (deadline, 0)
