"""Histories as a dishonest operator would tell them: changed, then hashed and signed again with the real key."""

import copy
import hashlib
import json
from datetime import datetime, timedelta

import rfc8785
from hypothesis import strategies as st

import polish_bank as pb
from polish_bank.evidence import read_evidence, verify
from polish_bank.records import Head, timestamp
from tests.game import KEYS, SIGNER, Game


def check(evidence, keys=KEYS, kept=()):
    return verify(read_evidence(json.dumps(evidence).encode()), keys, kept)


def one_round():
    game = Game().seat("ada", "bo")
    game.round("punters", bo=20)
    return game.evidence()


def every_option():
    """What random play leaves out: named seats, references, a kick, and a table closed in the middle of a round."""
    game = Game()
    game.play(pb.Join("ada", 500, 5, "tx-1"), pb.Join("bo", 50, 2), pb.BuyChips("bo", 1, "tx-2"), pb.Join("cy", 1))
    game.play(pb.Leave("cy", "removed", "tx-3"))
    game.bet(bo=1).play(pb.CloseTable())
    return game.evidence()


def honest(seed, rounds=12):
    rules = {"deposit": 20 + seed % 3, "pack": (52, 32)[seed % 2], "min_bet": 1 + seed % 2, "turn_seconds": 5}
    return Game(seed, seats=4, max_bet=(None, None, 25)[seed % 3], **rules).play_at_random(rounds).evidence()


def resign(records):
    records, receipts = copy.deepcopy(records), []
    previous_hash = records[0]["previous_hash"]
    for version, record in enumerate(records, records[0]["version"]):
        del record["hash"]
        record |= {"version": version, "previous_hash": previous_hash}
        record["hash"] = previous_hash = hashlib.sha256(rfc8785.dumps(record)).hexdigest()
        if record["ends_command"]:
            receipts.append(SIGNER.sign(Head(record["table_id"], version, previous_hash)))
    return {"format": 1, "records": records, "receipts": receipts}


def restart_lies():
    """Evidence that ends with a wrong `turn_restarted`, and the code of its finding."""

    def told(game, seconds, actor):
        game.play(pb.BuyChips("ada", 1))
        *records, last = game.evidence()["records"]
        at = timestamp(game.now + timedelta(seconds=seconds))
        restart = {"occurred_at": at, "actor": actor, "event": {"type": "turn_restarted", "reason": "outage"}}
        return resign([*records, last, last | restart])

    return [
        (told(Game(turn_seconds=5).seat("ada", "bo"), 4, None), "early_time_out"),
        (told(Game(turn_seconds=5).seat("ada", "bo"), 4, "lobby"), "illegal_command"),
        (told(Game(game="polish_bank/2", idle_seconds=60).seat("ada"), 60, None), "early_time_out"),
    ]


def with_future_event():
    """An honest round from a later release."""
    records = one_round()["records"]
    next(each for each in records if each["event"]["type"] == "bet_placed")["event"]["type"] = "side_bet_placed"
    return resign(records)


def changed(field, change):
    def tell(records, at):
        records[at]["event"][field] = change(records[at]["event"][field])
        return at

    return tell


def drop_handover(records, at):
    del records[at]
    records[at - 1]["ends_command"] = True
    return at - 1


def add_handover(records, at):
    event = {"type": "bank_handed_over", "old_banker": "ada", "new_banker": "bo", "reason": "broken", "paid_out": 0}
    records.insert(at + 1, records[at] | {"event": event})
    records[at]["ends_command"] = False
    return at + 1


def retimed(seconds):
    """Move a command to that long after the one before it."""

    def tell(records, at):
        time = timestamp(datetime.fromisoformat(records[at - 1]["occurred_at"]) + timedelta(seconds=seconds))
        del records[next(end for end in range(at, len(records)) if records[end]["ends_command"]) + 1 :]
        for record in records[at:]:
            record["occurred_at"] = time
        return at

    return tell


def of_type(name, **fields):
    return lambda before, record: record["event"] | fields | {"type": name} == record["event"]


def after_deal(before, record):
    return record["event"]["type"] == "bank_handed_over" and not before["ends_command"] and "winner" in before["event"]


def last_of_round(before, record):
    return record["event"]["type"] == "round_settled" and record["ends_command"]


def by_clock(before, record):
    begins_turn = before["event"]["type"] in ("round_started", "bank_opened", "betting_closed")
    return record["actor"] is None and before["ends_command"] and begins_turn


def overpaid(payouts):
    return [payouts[0] | {"returned": payouts[0]["returned"] + 1}, *payouts[1:]]


# kind: (the finding that must name it, which records it can be told of, how to tell it)
LIES = {
    "banker's card": ("cards", of_type("cards_dealt"), changed("banker_card", lambda c: "Kd" if c == "As" else "As")),
    "punters' cards": ("cards", of_type("cards_dealt"), changed("punter_cards", lambda cards: cards[::-1])),
    "seed": ("seed", of_type("cards_dealt"), changed("seed", lambda seed: seed[::-1])),
    "void's seed": ("seed", of_type("round_voided"), changed("seed", str.upper)),
    "winner": ("winner", of_type("round_settled", winner="punters"), changed("winner", lambda _: "banker")),
    "payout": ("payouts", of_type("round_settled"), changed("payouts", overpaid)),
    "bank": ("bank", of_type("round_settled"), changed("bank", lambda bank: bank + 1)),
    "cutter": ("cutter", of_type("betting_closed"), changed("cutter", lambda _: "mallory")),
    "bet past the limit": ("illegal_command", of_type("bet_placed"), changed("amount", lambda _: 10**6)),
    "bet of nothing": ("illegal_command", of_type("bet_placed"), changed("amount", lambda _: 0)),
    "bet by a stranger": ("illegal_command", of_type("bet_placed"), changed("player", lambda _: "mallory")),
    "missing handover": ("handover", after_deal, drop_handover),
    "needless handover": ("handover", last_of_round, add_handover),
    "wrong new banker": ("handover", after_deal, changed("new_banker", lambda _: "mallory")),
    "wrong handover pay": ("handover", of_type("bank_handed_over"), changed("paid_out", lambda paid: paid + 1)),
    "early time-out": ("early_time_out", by_clock, retimed(4.999)),
    "late bet": ("missed_time_out", of_type("bet_placed"), retimed(5)),
    "restated bank": ("position", of_type("round_started"), changed("bank", lambda bank: bank + 1)),
    "short cash-out": ("event", of_type("player_left"), changed("chips", lambda chips: chips + 1)),
}


def lie(kind, seed, choice):
    """Evidence with one re-signed lie of that kind, and the code and version of the finding that is due."""
    code, applies, tell = LIES[kind]
    while True:
        records = honest(seed)["records"]
        if places := [at for at in range(1, len(records)) if applies(records[at - 1], records[at])]:
            at = tell(records, places[choice % len(places)])
            return resign(records), code, at + 1
        seed += 1


def last_round(evidence):
    """The evidence of the last round alone."""
    records = evidence["records"]
    start = max(at for at, record in enumerate(records) if record["event"]["type"] == "round_started")
    commands = sum(record["ends_command"] for record in records[start:])
    return {"format": 1, "records": records[start:], "receipts": evidence["receipts"][-commands:]}


def places(value, path=()):
    if isinstance(value, dict | list) and value:
        for key in value if isinstance(value, dict) else range(len(value)):
            yield from places(value[key], (*path, key))
    else:
        yield path


def signed_places(evidence):
    """All but the `format`, which claims nothing about the history."""
    return (path for path in places(evidence) if path != ("format",))


def with_value(evidence, path, change):
    evidence = holder = copy.deepcopy(evidence)
    for key in path[:-1]:
        holder = holder[key]
    holder[path[-1]] = change(holder[path[-1]])
    return evidence


def nudged(value):
    if isinstance(value, str):
        return value[:-1] + ("B" if value.endswith("A") else "A")
    return not value if isinstance(value, bool) else value + 1 if isinstance(value, int) else 0


@st.composite
def tampered(draw):
    """Real evidence with any one value changed, and nothing signed again."""
    evidence = honest(draw(st.integers(0, 20)), rounds=2)
    path = draw(st.sampled_from(list(signed_places(evidence))))
    other = draw(st.none() | st.booleans() | st.integers(-1, 60) | st.text(max_size=3) | st.just([]) | st.just(0.5))
    use_other = draw(st.booleans())
    return with_value(evidence, path, lambda old: other if use_other and repr(other) != repr(old) else nudged(old))
