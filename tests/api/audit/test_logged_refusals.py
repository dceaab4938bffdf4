"""False refusals, refusals that are changed or deleted later, and what players kept."""

import json

import pytest

import polish_bank as pb
from polish_bank.receipts import Signer
from polish_bank.records import Head
from polish_bank_api import notebook
from tests.parts.audits import audit_both, audit_database, audit_export, codes, keys_of

TOO_LARGE, LEGAL = pb.PlaceBet("bo", 1, 999), pb.PlaceBet("bo", 1, 5)


@pytest.fixture
def game(operator):
    return operator.game().seat("ada", "bo").start()


def test_a_true_refusal_is_counted_and_a_false_one_is_a_finding(bank, game):
    game.attempt(TOO_LARGE)
    result = audit_both(bank, receipts=[game.answer.refusal])
    assert (result.verdict, result.signed_refusals, result.kept_receipts) == ("verified", 1, 1)
    game.refuse(LEGAL, "bet_too_large")
    game.play(LEGAL)
    assert codes(audit_both(bank)) == {game.table.id: ["refusal"]}


@pytest.mark.parametrize(
    "change",
    [
        "code = 'insufficient_chips'",
        """request = '{"player": "bo", "round": 1, "amount": 998}'""",
        "player = 'ada'",
        "occurred_at = occurred_at + interval '1 second'",
        "version = 5",
        "version = 500",
        "refusal = left(refusal, -4) || 'AAAA'",
        "refusal = NULL",
    ],
)
def test_a_refusals_row_cannot_be_changed(bank, game, change):
    game.attempt(pb.SitIn("bo"))
    game.attempt(TOO_LARGE)
    bank.tamper(f"UPDATE commands SET {change} WHERE code = 'bet_too_large'")
    assert list(codes(audit_both(bank)).values()) == [["refusal"]]


def test_the_refusals_of_an_earlier_release_are_counted_as_unsigned(bank, game):
    game.attempt(TOO_LARGE)
    bank.tamper("UPDATE commands SET refusal = NULL")
    game.attempt(TOO_LARGE)
    result = audit_both(bank)
    assert (result.verdict, result.unsigned_refusals, result.signed_refusals) == ("verified", 1, 1)


def test_a_deleted_refusal_is_found_by_the_players_saved_response(bank, game, tmp_path):
    refusal = game.refuse(LEGAL, "bet_too_large")
    game.attempt(TOO_LARGE)
    true_refusal = game.answer.refusal
    game.play(LEGAL)
    bank.tamper("DELETE FROM commands WHERE code IS NOT NULL")
    assert audit_both(bank).verdict == "verified"
    assert codes(audit_both(bank, receipts=[true_refusal])) == {game.table.id: ["kept_receipt"]}
    (saved := tmp_path / "saved.json").write_text(
        json.dumps({"status": 409, "code": "bet_too_large", "refusal": refusal})
    )
    result = json.loads(bank.run("audit", "--receipt", saved, "--json", status=1).stdout)
    assert [each["code"] for each in result["findings"][game.table.id]] == ["refusal", "kept_receipt"]


def test_a_receipt_that_the_log_contradicts_is_a_finding_even_in_a_damaged_history(bank, operator, game):
    other = operator.signer.sign(Head(game.table.id, 6, "0" * 64))
    assert codes(audit_both(bank, receipts=[other])) == {game.table.id: ["kept_receipt"]}
    bank.tamper("UPDATE events SET receipt = NULL WHERE version = 1")
    assert sorted(codes(audit_database(bank, receipts=[other]))[game.table.id]) == ["kept_receipt", "receipt"]


def test_what_may_be_newer_than_an_export_gets_no_verdict(bank, operator, game, tmp_path):
    closed = operator.game()
    closed.play(pb.CloseTable())
    notebook.export(tmp_path / "export", database_url=bank.url)
    game.attempt(TOO_LARGE)
    later = [game.answer.refusal]
    game.play(LEGAL)
    later += [game.answer.receipt, closed.refuse(pb.CloseTable(), "table_closed")]
    assert audit_database(bank, receipts=later).kept_receipts == 3
    result = audit_export(tmp_path / "export", keys_of(bank), receipts=later)
    assert (result.verdict, sorted(each.receipt for each in result.obstacles)) == (None, [0, 1, 2])
    after_the_end = operator.signer.sign(Head(closed.table.id, 3, "0" * 64))
    result = audit_export(tmp_path / "export", keys_of(bank), receipts=[*later, after_the_end])
    assert (result.verdict, codes(result)) == ("failed", {closed.table.id: ["kept_receipt"]})


def test_a_forged_receipt_or_old_keys_get_no_verdict_but_the_secrets_know_every_key(bank, operator, game, tmp_path):
    (forged := tmp_path / "forged").write_text(game.answer.receipt[:-4] + "AAAA")
    assert f"Cannot use {forged}: it has a signature" in bank.run("audit", "--receipt", forged, status=2).stderr

    (keys := tmp_path / "jwks.json").write_bytes(bank.app().http.get("/.well-known/jwks.json").content)
    operator.signer = Signer(b"s" * 32)
    game.play(LEGAL)
    done = bank.run("audit", "--keys", keys, "--json", status=2)
    assert (json.loads(done.stdout)["verdict"], f"Cannot use {keys}: it lacks the key" in done.stderr) == (None, True)
    assert "not among the keys given. [receipt]" in bank.run("audit", status=1).stdout


def test_a_top_up_may_be_refused_only_for_a_stay_that_is_another(bank, game):
    game.play(pb.Join("cy", 5, reference="first"), pb.Leave("cy"), pb.Join("cy", 5, reference="second"))
    game.refuse(pb.BuyChips("cy", 1), "wrong_stay", stay="first")
    assert audit_both(bank).verdict == "verified"
    game.refuse(pb.BuyChips("cy", 1), "wrong_stay", stay="second")
    assert codes(audit_both(bank)) == {game.table.id: ["refusal"]}
