import json

import msgspec
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import polish_bank as pb
from polish_bank.files import UnusableFileError
from polish_bank.receipts import Signer, fingerprint
from tests.game import SIGNER, TABLE_ID, Game
from tests.lies import (
    LIES,
    check,
    every_option,
    honest,
    last_round,
    lie,
    nudged,
    one_round,
    resign,
    signed_places,
    tampered,
    with_value,
)

seeded = settings(derandomize=True, deadline=None, database=None)


def verdict(evidence):
    try:
        return check(evidence).verdict
    except UnusableFileError:
        return "unusable"


def found(evidence, **options):
    return [(finding.code, finding.version) for finding in check(evidence, **options).findings]


@pytest.mark.parametrize("seed", range(6))
def test_honest_play_verifies_whole_and_round_by_round(seed):
    evidence = honest(seed, rounds=40)
    report = check(evidence)
    assert (report.verdict, report.findings, report.rounds) == ("verified", [], 40)
    assert (report.table_id, report.first_version, report.last_version) == (TABLE_ID, 1, len(evidence["records"]))
    assert verdict(last_round(evidence)) == "verified"


def test_named_seats_references_and_a_closed_table_verify():
    assert verdict(every_option()) == "verified"


def test_one_rounds_evidence_has_its_deadline():
    game = Game(turn_seconds=5).seat("ada", "bo")
    game.play(pb.OpenBank("ada"), pb.StartRound("ada"))
    game.time_out()
    assert verdict(last_round(game.evidence())) == "verified"


@settings(seeded, max_examples=300)
@given(tampered())
def test_changing_any_one_value_fails(evidence):
    assert verdict(evidence) in ("failed", "unusable")


def test_changing_each_value_of_a_round_in_turn_fails():
    evidence = last_round(one_round())
    assert {verdict(with_value(evidence, path, nudged)) for path in signed_places(evidence)} == {"failed", "unusable"}


@pytest.mark.parametrize("kind", LIES)
@settings(seeded, max_examples=10)
@given(seed=st.integers(0, 1000), choice=st.integers(0, 100))
def test_a_lie_that_was_hashed_and_signed_again_is_named(kind, seed, choice):
    evidence, code, version = lie(kind, seed, choice)
    assert found(evidence)[0] == (code, version)


def test_checking_resumes_at_the_round_after_a_lie():
    game = Game().seat("ada", "bo")
    game.round("banker", bo=20)
    game.round("banker", bo=20)
    records = game.evidence()["records"]
    records[4]["event"]["deposit"] = records[-1]["event"]["bank"] = 7
    assert found(resign(records)) == [("event", 5), ("bank", 17)]


def test_evidence_that_stops_inside_a_round_is_unfinished():
    assert verdict(Game().seat("ada", "bo").bet(bo=5).evidence()) == "unfinished"


def test_a_history_with_a_gap_a_torn_end_or_a_wrong_beginning_fails():
    evidence = one_round()
    records, receipts = evidence["records"], evidence["receipts"]
    gap = evidence | {"records": records[:3] + records[4:], "receipts": receipts[:2] + receipts[3:]}
    assert found(gap)[0] == ("chain", 5)
    assert found(evidence | {"records": records[:-1]})[0] == ("chain", 10)
    assert found(evidence | {"records": records[3:], "receipts": receipts[2:]}) == [("chain", 4)]
    assert found(resign([records[0] | {"previous_hash": "0" * 64}])) == [("chain", 1)]
    assert found(resign([records[0] | {"version": 2}])) == [("chain", 2)]


def test_every_command_needs_its_own_receipt_under_the_readers_keys():
    evidence = one_round()
    receipts = evidence["receipts"]
    assert found(evidence | {"receipts": receipts[:-1]}) == [("receipt", 11)]
    assert found(evidence | {"receipts": [*receipts, receipts[0]]}) == [("receipt", 11)]
    assert found(evidence | {"receipts": [receipts[1], *receipts[1:]]}) == [("receipt", 1)]
    stranger = Signer(b"s" * 32)
    findings = check(evidence, {SIGNER.kid: stranger.public_key}).findings
    assert ["does not match" in finding.message for finding in findings] == [True] * len(receipts)


def test_a_field_added_later_is_hashed_and_otherwise_ignored():
    records = one_round()["records"]
    records[3]["event"]["avatar"] = "fox"
    assert verdict(resign(records)) == "verified"


def test_what_the_file_cannot_prove_is_reported():
    game = Game(turn_seconds=5).seat("ada", "bo")
    game.round("banker", bo=1)
    game.bet(bo=1).play(pb.Cut("bo", 2, 9))
    game.bet(bo=1).time_out()
    game.bet(bo=1).play(pb.VoidRound(4, "why"))
    game.bet(bo=1).seeds = pb.KeyedSeeds({"new": b"n"}, game.random.randbytes)
    game.time_out()
    report = check(game.evidence())
    assert report.verdict == "unconfirmed"
    assert [(caveat.round, caveat.code) for caveat in report.caveats] == [
        (1, "cutter_only"),
        (2, "no_cut_entropy"),
        (3, "clock_cut"),
        (4, "void"),
        (5, "clock_cut"),
        (5, "void"),
        (5, "seed_withheld"),
    ]
    stated, _ = check(last_round(one_round())).caveats
    assert (stated.code, stated.version) == ("stated_balances", 6)
    assert stated.message.startswith("The opening balances")


def test_a_kept_receipt_exposes_a_rewritten_or_shortened_history():
    won, lost = one_round(), Game().seat("ada", "bo")
    kept = won["receipts"][-1:]
    assert check(won, kept=kept).kept_receipts == 1
    assert found(won, kept=won["receipts"]) == []
    assert found(lost.bet(bo=20).evidence(), kept=kept) == [("kept_receipt", 11)]
    lost.cut("banker")
    assert verdict(lost.evidence()) == "verified"
    assert found(lost.evidence(), kept=kept) == [("kept_receipt", 11)]


def test_a_report_is_json():
    report = json.loads(msgspec.json.encode(check(lie("payout", 0, 0)[0])))
    assert report["findings"][0]["recorded"][0]["returned"] == report["findings"][0]["expected"][0]["returned"] + 1
    assert report["key_fingerprints"] == {SIGNER.kid: fingerprint(SIGNER.public_key)}
