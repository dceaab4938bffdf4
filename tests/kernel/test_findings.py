"""Each finding in full: the version, what was recorded, and what should have been."""

import hashlib

import pytest
import rfc8785

import polish_bank as pb
from polish_bank import events as e
from polish_bank.findings import Finding
from polish_bank.records import Head
from tests.game import SIGNER, TABLE_ID, Game
from tests.lies import check, last_round, one_round, resign

AT = "2026-12-25T18:00:00.000Z"
CREATED, JOINED, OPENED, STARTED, BET, CLOSED, CUT, DEALT, SETTLED = 0, 3, 4, 5, 6, 7, 8, 9, 10


def retold(at, evidence=None, event=None, **fields):
    """The findings when one record is changed, and the history is signed again."""
    records = (evidence or one_round())["records"]
    records[at] |= fields | {"event": records[at]["event"] | (event or {})}
    return check(resign(records)).findings


def test_a_changed_record_gives_both_hashes():
    evidence = one_round()
    record = evidence["records"][JOINED]
    record["event"]["reference"] = "tx"
    true_hash = hashlib.sha256(rfc8785.dumps({k: v for k, v in record.items() if k != "hash"})).hexdigest()
    message = "The record was changed after it was hashed."
    assert check(evidence).findings == [Finding("hash", 4, message, record["hash"], true_hash)]


def test_a_broken_chain_gives_the_link_that_was_due():
    evidence = one_round()
    records = evidence["records"]
    due, link = (TABLE_ID, 4, records[2]["hash"]), (TABLE_ID, 5, records[3]["hash"])
    del records[3], evidence["receipts"][2]
    assert check(evidence).findings[0] == Finding("chain", 5, "The record does not follow version 3.", link, due)


def test_a_command_keeps_one_time_and_time_never_goes_back():
    earlier = "2026-12-25T17:59:59.999Z"
    assert retold(JOINED, occurred_at=earlier) == [
        Finding("time", 4, "Time goes backwards.", earlier, f"{AT} or later")
    ]
    assert retold(SETTLED, actor="x") == [Finding("chain", 11, "The records of one command differ in time or actor.")]


@pytest.mark.parametrize(
    ("at", "change", "version", "cause"),
    [
        (JOINED, {"occurred_at": "2026-12-25T18:00:00Z"}, 4, "`occurred_at` is not UTC with three decimals"),
        (STARTED, {"event": {"rules": {"deposit": 100}}}, 6, "`rules` lacks a field"),
    ],
)
def test_an_unreadable_record_gives_the_cause_and_no_other_finding(at, change, version, cause):
    assert retold(at, **change) == [Finding("malformed", version, f"The record cannot be read: {cause}.")]


def test_each_fault_in_a_receipt_has_its_own_words():
    evidence = one_round()
    records, (*receipts, last) = evidence["records"], evidence["receipts"]
    head, other = Head(TABLE_ID, 11, records[-1]["hash"]), Head(TABLE_ID, 8, records[CLOSED]["hash"])
    for ending, *expected in [
        ([], "The command has no receipt."),
        ([last, last], "There are more receipts than commands."),
        (["a.b.c"], "The command's receipt is not a well-formed receipt."),
        ([last[:-4] + "AAAA"], "The command's receipt has a signature that does not match."),
        ([receipts[-1]], "The command's receipt is for another record.", other, head),
    ]:
        assert check(evidence | {"receipts": receipts + ending}).findings == [Finding("receipt", 11, *expected)]


def test_a_history_must_begin_and_end_at_the_edge_of_a_command():
    evidence = one_round()
    records = evidence["records"]
    for part, version, message in [
        (records[:-1], 10, "The history stops in the middle of a command."),
        (records[JOINED:], 4, "The history does not begin with table_created or round_started."),
        (
            [records[STARTED] | {"ends_command": False}, records[CLOSED]],
            6,
            "The history does not begin with table_created or round_started.",
        ),
        ([records[0] | {"version": 2}], 2, "Only table_created is version 1, and only it has no previous hash."),
    ]:
        assert check(resign(part)).findings[0] == Finding("chain", version, message)


def test_an_impossible_opening_is_quoted_and_the_barely_possible_pass():
    [finding] = retold(0, last_round(one_round()), {"bank": 1})
    assert (finding.message, finding.recorded.bank) == ("The round opens with an impossible position.", 1)
    started = last_round(one_round())["records"][0]
    seats = [{"seat": 0, "player": "ada", "chips": 10**15 - 2}, {"seat": 7, "player": "bo", "chips": 0}]
    assert check(resign([started | {"event": started["event"] | {"bank": 2, "seats": seats}}])).findings == []


def test_another_seed_gives_both_commitments():
    committed = one_round()["records"][STARTED]["event"]["commitment"]
    message = "The seed is not the one committed to before the bets. These are the SHA-256 values."
    given = hashlib.sha256(bytes(32)).hexdigest()
    assert retold(DEALT, event={"seed": "00" * 32}) == [Finding("seed", 10, message, given, committed)]


def test_an_illegal_command_is_quoted_with_its_refusal():
    message = "The rules refuse this command. The largest bet that the table takes now is 50."
    bet = e.BetPlaced(1, "bo", 51, None)
    assert retold(BET, event={"amount": 51}) == [Finding("illegal_command", 7, message, bet, "bet_too_large")]
    message = "No command gives this event: table_created cannot come first."
    [finding] = retold(OPENED, event=one_round()["records"][CREATED]["event"])
    assert finding == Finding("illegal_command", 5, message, e.TableCreated(pb.Rules(deposit=100), {}))


def test_a_wrong_time_out_gives_the_time_and_the_deadline():
    early, deadline = "The clock acted before the deadline.", "2026-12-25T18:00:05.000Z"
    game = Game(turn_seconds=5).seat("ada", "bo")
    assert retold(JOINED, actor=None) == [Finding("early_time_out", 4, early, AT, "no deadline")]
    assert retold(JOINED, game.evidence(), actor=None) == [Finding("early_time_out", 4, early, AT, deadline)]
    late = Finding("missed_time_out", 4, "A command was taken after the deadline.", deadline, f"before {deadline}")
    assert retold(JOINED, game.evidence(), occurred_at=deadline) == [late]


def test_a_wrong_field_is_named_with_both_values():
    assert retold(SETTLED, event={"bank": 61}) == [Finding("bank", 11, "round_settled has the wrong bank.", 61, 60)]


def test_a_missing_or_needless_event_is_named_with_what_was_due():
    records = one_round()["records"]
    message = "The record has nothing more where the rules give betting_closed."
    short = [*records[:BET], records[BET] | {"ends_command": True}]
    assert check(resign(short)).findings == [Finding("event", 7, message, None, e.BettingClosed(1, "bo"))]

    handover = {"type": "bank_handed_over", "old_banker": "ada", "new_banker": "bo", "reason": "broken", "paid_out": 0}
    recorded = e.BankHandedOver("ada", "bo", "broken", 0)
    message = "The record has bank_handed_over where the rules give betting_closed."
    assert retold(CLOSED, event=handover) == [Finding("handover", 8, message, recorded, e.BettingClosed(1, "bo"))]


def test_a_kept_receipt_says_how_the_evidence_departs_from_it():
    evidence = Game().seat("ada", "bo").start().evidence()
    first = evidence["records"][0]["hash"]
    lacks = "The operator signed this version, but the evidence lacks it: it was cut short."
    differs = "The operator signed a different record at the time: history was rewritten."
    for receipt, *expected in [
        (SIGNER.sign(Head(TABLE_ID, 12, "ab")), 12, lacks, None, "ab"),
        (SIGNER.sign(Head(TABLE_ID, 1, "ab")), 1, differs, first, "ab"),
    ]:
        assert check(evidence, kept=[receipt]).findings == [Finding("kept_receipt", *expected)]
