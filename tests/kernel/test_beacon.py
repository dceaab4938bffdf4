from datetime import timedelta

import pytest

import polish_bank as pb
from polish_bank.beacon import QUICKNET, QUICKNET_HOSTS
from polish_bank.events import event_type
from tests.beacon_lies import LIES, SIGNATURES, VECTORS, at_ms, dealt, honest, missed, on_quicknet, with_a_later_genesis
from tests.game import GAME_3, Game
from tests.lies import check, last_round, resign


def types(events):
    return [event_type(event) for event in events]


def caveats(game):
    report = check(game.evidence())
    assert report.verdict == ("unconfirmed" if report.caveats else "verified")
    return [caveat.code for caveat in report.caveats]


def test_quicknet_is_the_one_in_the_vectors():
    stated = VECTORS["quicknet"]
    assert pb.Beacon(stated["public_key"], stated["genesis_time"], stated["period"]) == QUICKNET
    assert tuple(stated["relays"]) == QUICKNET_HOSTS


@pytest.mark.parametrize("vector", VECTORS["rounds"], ids=lambda each: each["beacon_round"])
def test_the_real_rounds_are_named_verify_and_give_their_cards(vector):
    earliest, latest = (vector["named_by_a_start_at_ms"][end] for end in ("earliest", "latest"))
    named = [on_quicknet(at_ms(ms)).start().table.beacon_round for ms in (earliest - 1, earliest, latest, latest + 1)]
    assert [each - vector["beacon_round"] for each in named] == [-1, 0, 0, 1]
    for deal in vector["deals"]:
        game = on_quicknet(at_ms(latest), deal["table_id"], pack=deal["pack"])
        for _ in range(1, deal["round"]):
            game.bet()  # everyone passes
        cards, *_ = game.bet(bo=5).deal(vector["signature"])
        assert (cards.seed, [cards.banker_card, *cards.punter_cards]) == (vector["seed"], deal["cards"])
        assert game.now == at_ms(1000 * vector["published_at"])
        assert caveats(game) == []


def test_a_start_between_two_milliseconds_names_the_round_that_its_record_does():
    game = on_quicknet(QUICKNET.published_at(1000) - timedelta(seconds=13, microseconds=-500)).start()
    assert (game.table.beacon_round, check(game.evidence()).findings) == (1000, [])


@pytest.mark.parametrize("lie", LIES)
def test_each_lie_is_a_finding_in_the_whole_history_and_in_one_rounds(lie):
    game, code = lie()
    for evidence in game.evidence(), last_round(game.evidence()):
        assert [finding.code for finding in check(evidence).findings] == [code]


def test_only_a_private_beacon_and_a_missed_one_are_caveats():
    assert caveats(dealt()) == caveats(on_quicknet().bet()) == []
    assert caveats(with_a_later_genesis()) == ["private_beacon"]
    assert caveats(missed()) == ["beacon_missed"]


def test_honest_histories_on_a_private_beacon_have_no_finding_and_have_format_2():
    for evidence in map(honest, range(6)):
        assert (check(evidence).verdict, check(last_round(evidence)).findings) == ("unconfirmed", [])
    assert on_quicknet().evidence()["format"] == 2


def test_a_round_has_no_commitment_no_cutter_and_no_cut_and_entropy_changes_nothing():
    game = on_quicknet().start()
    game.play(pb.PlaceBet("bo", 1, 5, "e" * 16), pb.PassRound("cy", 1))
    assert game.attempt(pb.Cut("bo", 1, 5)).code == "wrong_game"
    events = game.deal(SIGNATURES[1000])
    assert (types(events), events[0]) == (["cards_dealt", "round_settled"], pb.read_record(dealt().records[-2]).event)
    fields = {name for record in game.evidence()["records"] for name in record["event"]}
    assert fields.isdisjoint({"commitment", "seed_ref", "cutter"})
    assert (game.table.beacon_round, game.table.deals_at) == (None, None)


def test_while_the_beacon_is_late_nobody_is_hurried_and_nobody_calls_the_round_off():
    game = on_quicknet(idle_seconds=60).bet(bo=5)
    game.wait(3000)
    assert (game.table.phase, game.table.time_out_at) == ("dealing", None)
    game.play(pb.Join("di", 50), pb.BuyChips("cy", 1), pb.CashOut("cy", 1), pb.Leave("bo"))
    for command in pb.VoidRound(1, "why"), pb.CloseTable(), pb.SurrenderBank("ada"), pb.SitOut("ada"):
        assert game.attempt(command).code == "bets_are_down"
    assert types(game.deal(SIGNATURES[1000]))[-1] == "player_left"


@pytest.mark.parametrize(("bets", "ending"), [([pb.PlaceBet("bo", 1, 5)], "betting_closed"), ([], "round_voided")])
def test_an_outage_ends_the_betting_and_blames_nobody(bets, ending):
    game = on_quicknet().start()
    game.play(*bets)
    assert game.table.deadline == game.now + timedelta(seconds=10)
    assert types(game.restart_turn()) == ["turn_restarted", ending]
    assert {seat.status for seat in game.table.seats} == {"playing"}
    assert check(game.evidence()).caveats == []


@pytest.mark.parametrize("signature", ["", "zz", "c0" + "00" * 47, SIGNATURES[1000] + "00", SIGNATURES[1000] + "\n"])
def test_only_the_signature_deals(signature):
    game = on_quicknet().bet(bo=5)
    game.now = game.table.deals_at
    assert game.attempt(pb.Deal(1, signature)).code == "bad_signature"


def test_a_key_that_would_accept_anything_accepts_nothing():
    assert not pb.Beacon("c0" + "00" * 95, 0, 3).has_signed(1, "c0" + "00" * 47)


def test_no_game_takes_anothers_rules_or_fields():
    with pytest.raises(ValueError, match="must be polish_bank/3"):
        pb.Rules(game="polish_bank/2", deposit=2, betting_seconds=5)
    for rules, change in [
        ({}, lambda event: event.update(beacon_round=5)),
        ({"game": "polish_bank/2"}, lambda event: event.pop("commitment")),
        (GAME_3, lambda event: event.update(commitment="0" * 64)),
    ]:
        whole = Game(**rules).seat("ada", "bo").start().evidence()
        change(whole["records"][-1]["event"])
        assert {check(resign(each["records"])).verdict for each in (whole, last_round(whole))} == {"failed"}
