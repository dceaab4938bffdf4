"""One round's evidence with what a player kept, and the verdict that every verifier must give on it."""

from datetime import UTC, datetime, timedelta

from msgspec import Struct

import polish_bank as pb
from polish_bank.receipts import Refused, SignedRefusal, Signer
from polish_bank.records import timestamp
from tests import beacon_lies
from tests.game import GAME_3, KEYS, SIGNER, START, Game
from tests.lies import last_round

STRANGER = Signer(b"s" * 32)
LEGAL_BET = pb.PlaceBet("bo", 1, 5)


class Case(Struct, kw_only=True):
    evidence: dict
    kept: list[str] = []
    keys: dict = {}
    verdict: str | None
    says: str  # in every verifier's words
    codes: list[str] = []  # of the findings
    blames: str | None = None  # the file, if there is no verdict

    def __post_init__(self):
        self.keys = self.keys or KEYS


def refused_in_betting(command, code=None, **changed):
    game = Game(turn_seconds=30).seat("ada", "bo").start()
    refusal = game.refusal(command, code, **changed)
    game.play(LEGAL_BET)
    game.cut("banker")
    return {"evidence": last_round(game.evidence()), "kept": [refusal]}


def false_refusal(says, *arguments, **changed):
    return Case(**refused_in_betting(*arguments, **changed), verdict="failed", codes=["refusal"], says=says)


def a_true_refusal():
    return Case(**refused_in_betting(pb.PlaceBet("bo", 1, 999)), verdict="verified", says="follow from")


def a_true_version_mismatch():
    return Case(**refused_in_betting(LEGAL_BET, "version_mismatch", if_match=[5]), verdict="verified", says="follow")


def a_legal_bet_refused():
    return false_refusal("that the rules accept", LEGAL_BET, "bet_too_large")


def a_legal_cut_refused():
    game = Game().seat("ada", "bo").bet(bo=5)
    refusal = game.refusal(pb.Cut("bo", 1, 9, "e" * 16), "wrong_phase")
    game.cut("banker")
    evidence = last_round(game.evidence())
    return Case(evidence=evidence, kept=[refusal], verdict="failed", codes=["refusal"], says="(cut)")


def a_refusal_for_another_reason():
    return false_refusal("false reason", pb.PlaceBet("bo", 1, 999), "insufficient_chips")


def a_version_mismatch_that_nobody_asked_for():
    return false_refusal("that the rules accept", LEGAL_BET, "version_mismatch")


def a_version_mismatch_at_the_version_named():
    return false_refusal("that the rules accept", LEGAL_BET, "version_mismatch", if_match=[5, 6])


def a_refusal_with_a_code_of_the_services():
    return false_refusal("that the rules accept", LEGAL_BET, "overloaded")


def a_refusal_dated_after_the_deadline():
    return false_refusal(
        "after the deadline", LEGAL_BET, "time_out_due", occurred_at=timestamp(START + timedelta(hours=1))
    )


def a_refusal_dated_before_its_record():
    return false_refusal("not yet", pb.PlaceBet("bo", 1, 999), occurred_at=timestamp(START - timedelta(seconds=1)))


def a_refusal_of_a_request_that_was_spoiled():
    return false_refusal("no request", LEGAL_BET, "bet_too_small", request={"player": "bo", "round": 1, "amount": 0})


def a_cancelled_buy_in():
    cancelled = refused_in_betting(pb.Join("cy", 5), "cancelled", request={"path": "/v1/tables/ID/join"})
    return Case(**cancelled, verdict="verified", says="follow from")


def a_bet_said_to_be_cancelled():
    return false_refusal("that the rules accept", LEGAL_BET, "cancelled")


def a_cancellation_of_a_bet():
    return false_refusal("no request", LEGAL_BET, "cancelled", request={"path": "/v1/tables/ID/place-bet"})


def a_leave_said_to_be_cancelled():
    return false_refusal("that the rules accept", pb.Leave("bo"), "cancelled")


def a_top_up_for_another_stay():
    refused = refused_in_betting(pb.BuyChips("bo", 5), "wrong_stay", request={"player": "bo", "chips": 5, "stay": "x"})
    return Case(**refused, verdict="verified", says="follow from")


def a_wrong_stay_that_nobody_named():
    return false_refusal("that the rules accept", pb.BuyChips("bo", 5), "wrong_stay")


def a_wrong_stay_of_a_player_who_is_not_seated():
    request = {"player": "cy", "chips": 5, "stay": "x"}
    return false_refusal("false reason", pb.BuyChips("cy", 5), "wrong_stay", request=request)


def a_withheld_seed():
    game = Game().seat("ada", "bo").bet(bo=5).lose_seed_key()
    return Case(evidence=last_round(game.evidence()), verdict="unconfirmed", says="seed was not published")


def a_private_beacon():
    game = Game(**GAME_3).seat("ada", "bo").bet(bo=5)
    game.deal()
    return Case(evidence=last_round(game.evidence()), verdict="unconfirmed", says="whoever runs it")


def a_missed_beacon():
    return Case(evidence=last_round(beacon_lies.missed().evidence()), verdict="unconfirmed", says="could have")


def a_void_dated_an_hour_ahead():
    game = beacon_lies.on_quicknet(datetime.now(UTC).replace(microsecond=0)).bet(bo=5)
    game.now = game.table.deals_at + timedelta(hours=1)
    game.play(pb.VoidRound(1, "We would have lost."))
    return Case(evidence=last_round(game.evidence()), verdict=None, says="in the future", blames="evidence")


def keys_from_before_a_rotation():
    evidence, keys = a_true_refusal().evidence, {STRANGER.kid: STRANGER.public_key}
    return Case(evidence=evidence, keys=keys, verdict=None, says="/.well-known/jwks.json", blames="keys")


def a_false_refusal_beside_a_forged_receipt():
    """A finding outranks no verdict."""
    case = a_legal_bet_refused()
    case.kept.append(case.evidence["receipts"][0][:-4] + "AAAA")
    return case


FOR_ALL_THREE = [
    a_true_refusal,
    a_true_version_mismatch,
    a_legal_bet_refused,
    a_legal_cut_refused,
    a_refusal_for_another_reason,
    a_version_mismatch_that_nobody_asked_for,
    a_version_mismatch_at_the_version_named,
    a_refusal_with_a_code_of_the_services,
    a_refusal_dated_after_the_deadline,
    a_refusal_dated_before_its_record,
    a_refusal_of_a_request_that_was_spoiled,
    a_cancelled_buy_in,
    a_bet_said_to_be_cancelled,
    a_cancellation_of_a_bet,
    a_leave_said_to_be_cancelled,
    a_top_up_for_another_stay,
    a_wrong_stay_that_nobody_named,
    a_wrong_stay_of_a_player_who_is_not_seated,
    a_withheld_seed,
    a_private_beacon,
    a_missed_beacon,
    a_void_dated_an_hour_ahead,
    keys_from_before_a_rotation,
    a_false_refusal_beside_a_forged_receipt,
]


# A client checks one round at a time, and knows where each of its receipts came from. So it meets none of the rest.


def a_seed_key_that_is_lost_and_then_used():
    game = Game().seat("ada", "bo").bet(bo=5).lose_seed_key()
    game.round("banker", bo=5)
    return Case(evidence=game.evidence(), verdict="failed", codes=["seed"], says="a later record publishes")


def a_deal_that_is_withheld():
    game = beacon_lies.on_quicknet().bet(bo=5)
    game.now = game.table.deals_at + timedelta(hours=1)
    return Case(evidence=game.seat("di").evidence(), verdict="unfinished", says="undealt an hour")


def a_receipt_from_a_later_round():
    game = Game().seat("ada", "bo")
    game.round("banker", bo=5)
    evidence = last_round(game.evidence())
    game.round("banker", bo=5)
    return Case(evidence=evidence, kept=game.receipts[-1:], verdict=None, says="whole table's evidence", blames="kept0")


def a_receipt_from_after_the_table_closed():
    game, other = (Game().seat("ada", "bo") for _ in range(2))
    game.play(pb.CloseTable())
    other.round("punters", bo=5)
    kept = other.receipts[-1:]
    return Case(evidence=game.evidence(), kept=kept, verdict="failed", codes=["kept_receipt"], says="cut short")


def a_forged_receipt():
    evidence = a_true_refusal().evidence
    kept = [evidence["receipts"][0][:-4] + "AAAA"]
    return Case(evidence=evidence, kept=kept, verdict=None, says="damaged or forged", blames="kept0")


def seat_refused(chips, code="buy_in_too_small", request=None):
    rules = {"game": "polish_bank/2", "deposit": 100, "min_buy_in": 50}
    refused = Refused(
        command="join",
        request=request or {"player": "cy", "chips": chips, "rules": rules},
        code=code,
        occurred_at=timestamp(START),
        actor="lobby",
        idempotency_key="k",
        if_match=None,
    )
    refusal = SIGNER.sign(SignedRefusal(table_id=None, version=None, hash=None, refused=refused))
    return {"evidence": a_true_refusal().evidence, "kept": [refusal]}


def a_seat_truly_refused():
    return Case(**seat_refused(49), verdict="verified", says="follow from")


def a_seat_falsely_refused():
    return Case(**seat_refused(50), verdict="failed", codes=["refusal"], says="(join)")


def a_cancelled_seat():
    return Case(**seat_refused(0, "cancelled", {"path": "/v1/seats"}), verdict="verified", says="follow from")


CASES = [
    *FOR_ALL_THREE,
    a_seed_key_that_is_lost_and_then_used,
    a_deal_that_is_withheld,
    a_receipt_from_a_later_round,
    a_receipt_from_after_the_table_closed,
    a_forged_receipt,
    a_seat_truly_refused,
    a_seat_falsely_refused,
    a_cancelled_seat,
]
