"""What only the whole feed, or a witness, can show: seeds that were not lost, and dates that are false."""

import json
from datetime import UTC, datetime, timedelta

import pytest

import polish_bank as pb
from polish_bank_api import notebook
from polish_bank_api.audit.journal import read_journal
from polish_bank_api.errors import UnusableError
from tests.beacon_lies import NAMES_ROUND_1000, SIGNATURES
from tests.game import GAME_3, START
from tests.parts.audits import audit_both, audit_database, audit_export, codes, keys_of
from tests.parts.commands import run

DEALS_AT = NAMES_ROUND_1000 + timedelta(seconds=13)
MILLISECOND = timedelta(milliseconds=1)


def on_quicknet(operator, start=NAMES_ROUND_1000):
    return operator.game(start=start, game="polish_bank/3").seat("ada", "bo")


def journal_of(bank):
    return read_journal(bank.home / "journal", keys_of(bank))


def test_a_seed_key_that_is_lost_at_one_table_must_be_lost_at_all(bank, operator, tmp_path):
    disliked, other = (operator.game().seat("ada", "bo") for _ in range(2))
    other.round("banker", bo=1)
    disliked.bet(bo=20).lose_seed_key()
    assert audit_both(bank).verdict == "unconfirmed"
    assert "UNCONFIRMED. No findings. But the operator may have known" in bank.run("audit").stdout
    notebook.export(tmp_path / "out", database_url=bank.url)
    assert notebook.report(tmp_path / "out").caveats == {"seed_withheld": 1}
    other.round("banker", bo=1)
    assert codes(audit_both(bank)) == {disliked.table.id: ["seed"]}


@pytest.mark.parametrize(
    ("ahead", "verdict"), [(timedelta(seconds=10), "verified"), (timedelta(seconds=10.001), "failed")]
)
def test_a_bet_cannot_follow_a_record_from_when_its_cards_were_public(bank, operator, ahead, verdict):
    operator.game(start=DEALS_AT + ahead)
    backdated = on_quicknet(operator).bet(bo=5)
    backdated.deal(SIGNATURES[1000])
    result = audit_both(bank)
    assert (result.verdict, codes(result)) == (verdict, {backdated.table.id: ["time"]} if verdict == "failed" else {})


def test_a_deal_is_withheld_an_hour_after_it_was_due_by_the_feeds_latest_record(bank, operator, tmp_path):
    on_quicknet(operator).bet(bo=5)
    on_quicknet(operator).start()
    other = operator.game(start=DEALS_AT + timedelta(hours=1) - MILLISECOND)
    assert audit_both(bank).verdict == "verified"
    other.now += MILLISECOND
    other.seat("ada")
    result = audit_both(bank)
    assert (result.verdict, result.caveats) == ("unconfirmed", {"deal_withheld": 1})
    notebook.export(tmp_path / "out", database_url=bank.url)
    assert notebook.report(tmp_path / "out").caveats == {"deal_withheld": 1}


def test_a_void_that_is_dated_ahead_gets_no_verdict_until_its_time_has_come(bank, operator):
    game = on_quicknet(operator, datetime.now(UTC).replace(microsecond=0)).bet(bo=5)
    game.now = game.table.deals_at + timedelta(hours=1)
    game.play(pb.VoidRound(1, "We would have lost."))
    assert f"table {game.table.id} has a record dated" in bank.run("audit", status=2).stderr
    assert audit_both(bank, now=game.now - timedelta(minutes=5) - MILLISECOND).verdict is None
    assert audit_both(bank, now=game.now - timedelta(minutes=5)).verdict == "unconfirmed"


def test_the_report_says_which_rounds_a_private_beacon_dealt(bank, operator, tmp_path):
    on_quicknet(operator).bet(bo=5).deal(SIGNATURES[1000])
    game = operator.game(**GAME_3).seat("ada", "bo")
    for _ in range(2):
        game.bet(bo=1).deal()
    notebook.export(out := tmp_path / "out", database_url=bank.url)
    assert "2 rounds: The cards came from a beacon that is not quicknet" in run("report", out).stdout
    assert "2 rounds, with the caveat <code>private_beacon" in (out / "report.html").read_text()
    assert notebook.report(out, since=game.now).caveats == {"private_beacon": 1}
    assert notebook.report(out, until=START).caveats == {}


@pytest.mark.parametrize(("seen_at", "witnessed"), [(DEALS_AT - MILLISECOND, 1), (DEALS_AT, 0)])
def test_a_round_is_witnessed_if_its_betting_was_seen_closed_before_its_cards(bank, operator, seen_at, witnessed):
    game = on_quicknet(operator).start()
    operator.be_witnessed(bank.home / "journal", game.now)
    game.play(pb.PlaceBet("bo", 1, 5))
    operator.be_witnessed(bank.home / "journal", seen_at)
    game.deal(SIGNATURES[1000])
    result = audit_both(bank, journal=journal_of(bank))
    assert (result.verdict, result.witnessed_rounds, result.unwitnessed_rounds) == (
        "verified",
        witnessed,
        1 - witnessed,
    )
    assert result.records_under_checkpoint == result.records - 2


@pytest.mark.parametrize("side", [1, -1], ids=["dated ahead", "backdated"])
@pytest.mark.parametrize(("off_by", "found"), [(60, {}), (60.001, {"feed": ["time"]})])
def test_a_record_must_be_dated_within_a_minute_of_what_the_witness_saw(bank, operator, side, off_by, found):
    operator.be_witnessed(bank.home / "journal", START)
    operator.game(start=START + side * timedelta(seconds=off_by))
    operator.be_witnessed(bank.home / "journal", START)
    assert codes(audit_both(bank, journal=journal_of(bank))) == found


def test_a_whole_log_that_is_backdated_to_2023_is_found_only_by_the_journal(bank, operator):
    operator.be_witnessed(journal := bank.home / "journal", datetime.now(UTC))
    on_quicknet(operator).bet(bo=5).deal(SIGNATURES[1000])
    assert "0 witnessed, and 1 with no journal" in bank.run("audit").stdout
    [finding] = json.loads(bank.run("audit", "--journal", journal, "--json", status=1).stdout)["findings"]["feed"]
    assert (finding["code"], finding["recorded"][:4]) == ("time", "2023")


def test_each_line_is_a_kept_checkpoint_but_accuses_no_export_that_is_older(bank, operator, tmp_path):
    game = operator.game()
    operator.be_witnessed(bank.home / "journal", START)
    notebook.export(tmp_path / "older", database_url=bank.url)
    game.seat("ada")
    operator.be_witnessed(bank.home / "journal", START)
    older = audit_export(tmp_path / "older", keys_of(bank), journal=journal_of(bank))
    assert (older.verdict, older.obstacles[0].reason[:9]) == (None, "line 2 of")
    bank.tamper("DELETE FROM events WHERE version > 1; DELETE FROM commands WHERE version > 1")
    assert codes(audit_database(bank, journal=journal_of(bank)))["feed"] == ["checkpoint"]


def test_a_line_accuses_nobody_unless_it_is_signed_however_far_down_it_is(bank, operator, monkeypatch):
    monkeypatch.setattr("polish_bank_api.audit.journal._SIGNATURES_CHECKED_AT_ONCE", 1)
    operator.game()
    operator.be_witnessed(journal := bank.home / "journal", START)
    line = journal.read_text()
    unsigned = line[:-12] + 'AAAAAAA=\\n"}\n'
    for forged in line.replace("\\n1\\n", "\\n0\\n"), unsigned.replace("2026", "2025"):
        journal.write_text(line + forged)
        with pytest.raises(UnusableError, match=r"line 2 of .*signature"):
            audit_database(bank, journal=journal_of(bank))


def test_a_journal_reads_the_same_however_it_was_saved_and_names_a_line_that_is_damaged(bank, operator):
    for _ in range(2):
        operator.game()
        operator.be_witnessed(journal := bank.home / "journal", START)
    text, sightings = journal.read_text(), journal_of(bank).sightings
    for saved in [
        text.replace("\n", "\r\n").encode("utf-16"),
        f"{text}\n\n".encode("utf-8-sig"),
        text.strip().encode(),
        (text + text[:90]).encode(),
        text.replace("18:00:00.000Z", "19:00:00+01:00").encode(),
    ]:
        journal.write_bytes(saved)
        assert journal_of(bank).sightings == sightings
    for damaged, cause in [
        ("", "no whole line"),
        (f"{text[:90]}\n{text}", "line 1 of"),
        (text.replace(".000Z", ""), "line 1 of .*timezone"),
        (text + "[" * 10**6, "line 3 of"),
    ]:
        journal.write_text(damaged)
        with pytest.raises(UnusableError, match=cause):
            journal_of(bank)
