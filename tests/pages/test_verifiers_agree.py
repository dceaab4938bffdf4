"""The browser's verifier and Python's reach the same verdicts on games 1 and 2."""

import json

import pytest
from hypothesis import given, settings
from nacl.signing import SigningKey

import polish_bank as pb
from polish_bank.receipts import Signer, base64url
from tests import house_lies
from tests.game import Game
from tests.lies import (
    LIES,
    every_option,
    honest,
    last_round,
    lie,
    resign,
    restart_lies,
    tampered,
)
from tests.pages.verifiers import (
    assert_both_verify_whole_and_by_the_last_round,
    assert_same_verdict_on_every_value_changed,
    both,
    both_for_each,
)


def test_the_browser_and_python_agree_on_a_thousand_honest_rounds(modules):
    assert_both_verify_whole_and_by_the_last_round(modules, [honest(seed, rounds=50) for seed in range(20)])


def test_they_agree_on_lost_seeds_resting_clocks_closed_tables_and_open_rounds(modules):
    game = Game(turn_seconds=5).seat("ada", "bo").bet(bo=1)
    verdicts = [both(modules, game.evidence())]
    game.seeds = pb.KeyedSeeds({"new": b"n"}, game.random.randbytes)
    while game.table.deadline:
        game.time_out()
    game.wait(60)
    game.play(pb.BuyChips("bo", 1))
    game.time_out()
    game.bet(ada=1).play(pb.CloseTable())
    verdicts += [both(modules, game.evidence()), both(modules, every_option())]
    assert [in_python for in_python, _ in verdicts] == [in_browser for _, in_browser in verdicts]
    assert [in_browser[0] for _, in_browser in verdicts] == ["unfinished", "unconfirmed", "verified"]


@pytest.mark.parametrize("kind", LIES)
def test_they_name_the_same_lies(modules, kind):
    lies = [lie(kind, seed, seed) for seed in range(6)]
    outcomes = both_for_each(modules, [evidence for evidence, _, _ in lies])
    for (_, code, version), (in_python, in_browser) in zip(lies, outcomes, strict=True):
        assert in_python == in_browser
        assert in_browser[1][0] == [code, version]


@settings(max_examples=200, derandomize=True, deadline=None, database=None)
@given(evidence=tampered())
def test_they_agree_that_any_changed_value_fails(modules, evidence):
    in_python, in_browser = both(modules, evidence)
    assert in_python[0] == in_browser[0] != "verified"


def test_they_agree_on_every_value_changed_and_signed_again(modules):
    assert_same_verdict_on_every_value_changed(modules, honest(4, rounds=4))


def test_they_agree_on_kept_receipts(modules):
    evidence, other = honest(1, rounds=2), honest(7, rounds=9)
    verdicts = {
        evidence["receipts"][3]: "verified",
        other["receipts"][3]: "failed",
        other["receipts"][-1]: "unusable",
        "a.b.c": "unusable",
    }
    for kept, verdict in verdicts.items():
        in_python, in_browser = both(modules, evidence, [kept])
        assert (in_python, in_browser[0]) == (in_browser, verdict)


@pytest.mark.parametrize(
    ("header", "verdict"),
    [
        ({"alg": "Ed25519"}, "verified"),
        ({"alg": "EdDSA", "typ": "JWT"}, "verified"),
        ({"alg": "Ed448"}, "failed"),
        ({"alg": ["EdDSA"]}, "failed"),
        ({"alg": "EdDSA", "crit": ["exp"], "exp": 1}, "failed"),
        ({"alg": "Ed25519", "crit": []}, "failed"),
    ],
)
def test_they_take_either_name_of_the_algorithm_and_no_critical_extension(modules, header, verdict):
    evidence, key = honest(1, rounds=1), SigningKey(b"k" * 32)
    signer = Signer(bytes(key))
    for number, receipt in enumerate(evidence["receipts"]):
        message = f"{base64url(json.dumps(header | {'kid': signer.kid}).encode())}.{receipt.split('.')[1]}"
        evidence["receipts"][number] = f"{message}.{base64url(key.sign(message.encode()).signature)}"
    in_python, in_browser = both(modules, evidence, keys={signer.kid: signer.public_key})
    assert (in_python, in_browser[0]) == (in_browser, verdict)


@pytest.mark.parametrize(("evidence", "code"), restart_lies())
def test_they_name_the_same_wrong_restarts(modules, evidence, code):
    in_python, in_browser = both(modules, evidence)
    assert (in_python, in_browser[1][0][0]) == (in_browser, code)


def test_they_agree_on_a_thousand_honest_rounds_of_game_2_and_on_a_huge_rake(modules):
    closed_when_idle = Game(game=house_lies.HOUSE, idle_seconds=60).seat("ada", "bo").bet(bo=1)
    while closed_when_idle.table.phase != "closed":
        closed_when_idle.time_out()
    histories = [house_lies.honest(seed, rounds=50) for seed in range(20)]
    histories += [house_lies.huge_rake(), closed_when_idle.evidence()]
    assert_both_verify_whole_and_by_the_last_round(modules, histories)


@pytest.mark.parametrize("lie", house_lies.LIES)
def test_they_name_the_same_lies_in_game_2(modules, lie):
    evidence, code, version = house_lies.told(lie)
    in_python, in_browser = both(modules, evidence)
    assert in_python == in_browser
    assert in_browser[:2] == ["failed", [[code, version]]]


def test_they_agree_on_every_value_of_game_2_changed_and_signed_again(modules):
    game = house_lies.table(rake_bps=5000, share_room=True, max_bank_rounds=9, idle_seconds=60)
    game.play(pb.SitOut("cy"), pb.SitIn("cy"), pb.CashOut("cy", 1, "tx"))
    game.bet(bo=10).play(pb.Leave("bo", reference="tx"), pb.Leave("ada"))
    game.cut("banker")
    game.time_out()
    assert_same_verdict_on_every_value_changed(modules, game.evidence())


@pytest.mark.parametrize("player", ["x" * 129, "a\tb", ""])
def test_they_agree_that_a_round_cannot_open_with_an_impossible_player(modules, player):
    records = last_round(house_lies.table().start().evidence())["records"]
    records[0]["event"]["seats"][1]["player"] = player
    in_python, in_browser = both(modules, resign(records))
    assert in_python == in_browser
    assert in_browser[1][0][0] == "position"
