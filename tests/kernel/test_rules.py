"""One test for each clause of docs/rules.md."""

import time
from datetime import timedelta, timezone

import msgspec
import pytest

import polish_bank as pb
from polish_bank import events as e
from polish_bank.cards import winner
from polish_bank.records import timestamp
from tests.game import START, TABLE_ID, Game


def refused(game, command):
    refusal = game.attempt(command)
    return refusal.code, refusal.detail


@pytest.mark.parametrize(
    ("banker_card", "punter_cards", "expected"),
    [
        ("9h", ["2c", "Th", "3s"], "punters"),
        ("Kh", ["2c", "3s", "Ah"], "punters"),
        ("9h", ["8h", "As", "9d"], "banker"),
        ("Ah", ["Kh", "Qh", "2h"], "banker"),
    ],
)
def test_only_a_higher_card_of_the_bankers_suit_wins(banker_card, punter_cards, expected):
    assert winner(banker_card, punter_cards) == expected


def test_winners_get_their_stake_and_twice_as_much_from_the_bank():
    game = Game().seat("ada", "bo", "cy")
    *_, settled = game.round("punters", cy=5, bo=20)
    assert settled == e.RoundSettled(1, "punters", (e.Payout("cy", 5, 15), e.Payout("bo", 20, 60)), 50)
    assert game.chips() == {"ada": 900, "bo": 1040, "cy": 1010}


def test_lost_stakes_go_into_the_bank():
    game = Game().seat("ada", "bo")
    game.round("banker", bo=20)
    assert (game.table.bank, game.chips()) == (120, {"ada": 900, "bo": 980})


def test_the_cutter_is_the_nearest_punter_on_the_bankers_right_who_has_bet():
    game = Game().seat("ada", "bo", "cy", "di")
    game.play(pb.SurrenderBank("ada"), pb.SurrenderBank("bo"))
    assert game.bet(di=1, ada=1).table.cutter == "ada"


@pytest.mark.parametrize(("chips", "phase"), [(4, "cutting"), (5, "betting")])
def test_betting_stays_open_for_a_punter_who_can_just_afford_the_smallest_bet(chips, phase):
    game = Game(min_bet=5).seat("ada", "bo").seat("cy", chips=chips)
    game.play(pb.OpenBank("ada"), pb.StartRound("ada"), pb.PlaceBet("bo", 1, 5))
    assert game.table.phase == phase


def test_a_cut_that_comes_late_does_not_land_in_the_next_round():
    game = Game().seat("ada", "bo")
    game.round("banker", bo=1)
    assert game.bet(bo=1).attempt(pb.Cut("bo", 1, 5)).code == "wrong_round"


@pytest.mark.parametrize(("deposit", "reason", "paid_out"), [(100, "broken", 0), (101, "exhausted", 1)])
def test_a_bank_that_cannot_pay_the_smallest_bet_is_handed_over(deposit, reason, paid_out):
    events = Game(deposit=deposit).seat("ada", "bo").round("punters", bo=50)
    assert events[-1] == e.BankHandedOver("ada", "bo", reason, paid_out)


def test_a_bank_that_can_just_pay_the_smallest_bet_plays_on():
    game = Game().seat("ada", "bo")
    game.round("punters", bo=49)
    assert (game.table.phase, game.table.bank) == ("between_rounds", 2)


def tripled():
    game = Game().seat("ada", "bo")
    for stake in (50, 75, 74):
        game.round("banker", bo=stake)
    assert (game.table.bank, game.table.last_round) == (299, False)
    game.round("banker", bo=1)
    assert game.table.last_round
    return game


@pytest.mark.parametrize(
    ("won_by", "stake", "reason", "paid_out"),
    [("banker", 10, "last_round", 310), ("punters", 10, "last_round", 280), ("punters", 150, "broken", 0)],
)
def test_a_tripled_bank_is_handed_over_after_one_more_round(won_by, stake, reason, paid_out):
    assert tripled().round(won_by, bo=stake)[-1] == e.BankHandedOver("ada", "bo", reason, paid_out)


def test_a_voided_round_is_not_the_last_round():
    game = tripled().bet(bo=10)
    [voided] = game.play(pb.VoidRound(5, "oops"))
    assert (voided.reason, voided.note, voided.payouts) == ("operator", "oops", (e.Payout("bo", 10, 10),))
    assert (game.table.banker, game.table.last_round) == ("ada", True)


def test_a_lone_banker_gets_the_bank_back_and_leaves_nobody_behind():
    game = Game().seat("ada")
    assert game.play(pb.OpenBank("ada"), pb.SurrenderBank("ada")) == [
        e.BankHandedOver("ada", "ada", "surrendered", 100)
    ]
    assert game.play(pb.OpenBank("ada"), pb.Leave("ada", "removed", "tx")) == [
        e.BankHandedOver("ada", None, "left", 100),
        e.PlayerLeft("ada", 1000, "removed", "tx"),
    ]
    assert game.table.phase == "empty"


@pytest.mark.parametrize(
    ("command", "reason"),
    [(pb.SurrenderBank("ada"), "surrendered"), (pb.Leave("ada"), "left"), (pb.CloseTable(), "table_closed")],
)
def test_giving_up_the_bank_voids_the_open_round_and_publishes_its_seed(command, reason):
    game = Game().seat("ada", "bo")
    [started] = game.play(pb.OpenBank("ada"), pb.StartRound("ada"))
    voided, handover, *_ = game.play(command)
    assert voided == e.RoundVoided(1, reason, None, game.seeds.reveal(TABLE_ID, 1, started.seed_ref).hex(), ())
    assert handover.reason == reason


@pytest.mark.parametrize("keys", [{"other": b"x" * 32}, {"k": b"a different secret under that name"}])
def test_a_lost_seed_voids_the_round_and_returns_the_stakes(keys):
    game = Game().seat("ada", "bo").bet(bo=20)
    game.seeds = pb.KeyedSeeds(keys, game.random.randbytes)
    assert game.play(pb.Cut("bo", 1, 5)) == [
        e.PackCut(1, "bo", 5, None),
        e.RoundVoided(1, "seed_lost", None, None, (e.Payout("bo", 20, 20),)),
    ]


def test_seeds_are_derived_as_stored_rounds_expect_and_keys_stay_out_of_repr():
    seeds = pb.KeyedSeeds({"old": b"o" * 32, "new.1": b"n" * 32}, lambda size: b"\x01" * size)
    commitment, seed_ref = seeds.commit(TABLE_ID, 7)
    assert seed_ref == "new.1." + "01" * 16
    assert commitment == "7c669beac203d6aa2ed08cd47686904da5804411a3444fc368a9a4ee3d828c00"
    assert len({seeds.reveal(table, round, seed_ref) for table in "ab" for round in (1, 2)} - {None}) == 4
    assert repr(seeds) == "KeyedSeeds(['old', 'new.1'])"


def test_a_table_holds_at_most_ten_to_the_fifteenth_chips_counting_bank_and_stakes():
    game = Game().seat("ada", "bo", chips=10**12).bet(bo=10)
    game.play(*[pb.BuyChips("bo", 10**12)] * 997, pb.BuyChips("bo", 10**12 - 1))
    detail = "A table holds at most 1000000000000000 chips, which leaves room for 1."
    assert refused(game, pb.BuyChips("bo", 2)) == refused(game, pb.Join("cy", 2)) == ("chip_limit", detail)
    assert pb.Action("buy_chips", "bo", 1, 1) in pb.actions(game.table)
    game.play(pb.BuyChips("bo", 1), pb.Join("cy", 0))
    assert "buy_chips" not in [action.command for action in pb.actions(game.table)]
    assert pb.Action("join", None, 0, 0) in pb.actions(game.table)


def test_each_refusal_says_what_to_change():
    game = Game(seats=4, min_bet=5, pack=32).seat("ada", "bo")
    game.play(pb.Join("cy", 7))
    expected = [
        (pb.Join("bo", 1), "already_seated", "bo already sits in seat 1."),
        (pb.Join("di", 1, seat=2), "seat_unavailable", "Seat 2 is not free. These are: [3]."),
        (pb.Leave("di"), "not_seated", "di is not at this table. Join it first."),
        (pb.OpenBank("bo"), "not_banker", "Only the banker, ada, may do that."),
        (
            pb.StartRound("ada"),
            "wrong_phase",
            "That needs the phase between_rounds, and the table is in awaiting_deposit.",
        ),
        (pb.VoidRound(1, "x"), "wrong_round", "Round 1 is not open, and nor is any other."),
        (pb.TimeOut(), "time_out_not_due", "No deadline has passed."),
        [pb.Join("di", 50), pb.OpenBank("ada"), pb.StartRound("ada")],
        (pb.CloseBetting("ada", 1), "no_bets", "Nobody has bet yet. Wait for a bet, or surrender the bank."),
        [pb.PlaceBet("bo", 1, 30)],
        (pb.Join("ed", 1), "table_full", "All 4 seats are taken."),
        (pb.PlaceBet("cy", 2, 5), "wrong_round", "Round 2 is not open; round 1 is."),
        (pb.PlaceBet("ada", 1, 5), "banker_cannot_bet", "ada holds the bank, and cannot bet against it."),
        (pb.PlaceBet("bo", 1, 5), "already_bet", "bo has bet in this round, and a bet is final."),
        (pb.PlaceBet("cy", 1, 4), "bet_too_small", "The smallest bet is 5."),
        (pb.PlaceBet("di", 1, 21), "bet_too_large", "The largest bet that the table takes now is 20."),
        (pb.PlaceBet("cy", 1, 8), "insufficient_chips", "cy has 7 chips, and that takes 8."),
        (pb.Leave("ada"), "bets_are_down", "A bet is down, and bets are final. Wait for the round to end."),
        [pb.PlaceBet("di", 1, 20)],
        (pb.Cut("bo", 1, 3), "not_cutter", "It is for di to cut."),
        (pb.Cut("di", 1, 32), "bad_cut", "Cut at a position from 1 to 31."),
        [pb.CloseTable()],
        (pb.CloseTable(), "table_closed", "The table is closed for good. Play at another."),
    ]
    for step in expected:
        if isinstance(step, list):
            game.play(*step)
        else:
            assert refused(game, step[0]) == step[1:]
    assert game.table.free_seats == 0


@pytest.mark.parametrize(
    "command",
    [
        pb.Join("ada", -1),
        pb.Join("ada", 2.5),
        pb.Join("ada", True),
        pb.Join("ada", 10**12 + 1),
        pb.Join("", 1),
        pb.Join("ada\n", 1),
        pb.Join("a\x85", 1),
        pb.Join("\ud800", 1),
        pb.Join("a" * 129, 1),
        pb.BuyChips("ada", 0),
        pb.PlaceBet("ada", 1, 0),
        pb.PlaceBet("ada", 1, 1, "short"),
        pb.PlaceBet("ada", 1, 1, "a" * 16 + "\n"),
        pb.Cut("ada", 1, 0),
    ],
    ids=ascii,
)
def test_a_malformed_command_raises_instead_of_being_refused(command):
    with pytest.raises(ValueError, match=r"at `\$\."):
        Game().attempt(command)


@pytest.mark.parametrize(
    ("rules", "cause"),
    [
        ({"deposit": 9, "min_bet": 5}, "twice `min_bet`: 10 or more"),
        ({"min_bet": 5, "max_bet": 4}, "at least `min_bet`: 5 or more"),
        ({"pack": 36}, "pack"),
        ({"seats": 13}, "seats"),
        ({"game": "polish_bank/99"}, "game"),
        ({"turn_seconds": 0}, "turn_seconds"),
    ],
)
def test_impossible_rules_are_refused_by_name(rules, cause):
    with pytest.raises(ValueError, match=cause):
        Game(**rules)


def test_the_tightest_rules_are_allowed():
    assert Game(deposit=10, min_bet=5, max_bet=5).table.rules.smallest_bank == 10


@pytest.mark.parametrize(("known", "unknown"), [(b"table_created", b"table_flipped"), (b"bank/1", b"bank/99")])
def test_an_unknown_event_or_game_is_never_folded(known, unknown):
    with pytest.raises(msgspec.ValidationError):
        pb.read_record(Game().records[0].replace(known, unknown))


def test_a_field_added_later_is_tolerated():
    record = Game().records[0]
    assert pb.read_record(record.replace(b'"pack"', b'"felt":"green","pack"')) == pb.read_record(record)


def test_a_fold_cannot_begin_just_anywhere():
    with pytest.raises(ValueError, match="begins at table_created or round_started"):
        pb.replay(map(pb.read_record, Game().seat("ada").records[1:]))
    with pytest.raises(ValueError, match="no records"):
        pb.replay([])


def test_times_are_written_in_utc_with_three_decimals_whatever_the_machines_zone(monkeypatch):
    with monkeypatch.context() as machine:
        machine.setenv("TZ", "EST5")
        time.tzset()
        written = timestamp(START.astimezone(timezone(timedelta(hours=2))))
    time.tzset()
    assert written == "2026-12-25T18:00:00.000Z"
