"""A refusal is signed when it is stored, and is the same wherever it is read."""

from concurrent.futures import ThreadPoolExecutor

import jwt

from polish_bank_api.log.entries import NO_TABLE
from tests.parts.audits import audit_database
from tests.parts.callers import problem

PICKY = {"game": "polish_bank/2", "min_buy_in": 50}


def payload_of(refusal, server):
    """As any JOSE library reads it."""
    [key] = server.get("/.well-known/jwks.json")["keys"]
    return jwt.decode(refusal, jwt.PyJWK(key), algorithms=["EdDSA"])


def test_a_refusal_names_its_record_and_its_request_and_is_the_same_on_a_retry_and_in_the_log(server, other_server):
    table = server.table("ada", "bo")
    table.start()
    last = table.records()[-1]
    refused = table.send("place_bet", "k", if_match='"6", "2"', player="bo", round=1, amount=999, entropy=None).json()
    table.do("place_bet", player="bo", round=1, amount=5)
    [logged] = server.get("/v1/commands", table_id=table.id, refused=True)["items"]
    assert payload_of(refused["refusal"], server) == {
        "table_id": table.id,
        "version": 6,
        "hash": last["hash"],
        "refused": {
            "command": "place_bet",
            "request": {"player": "bo", "round": 1, "amount": 999},
            "code": "bet_too_large",
            "occurred_at": logged["occurred_at"],
            "actor": "lobby",
            "idempotency_key": "k",
            "if_match": [2, 6],
        },
    }
    assert table.via(other_server).send("place_bet", "k", player="bo", round=1, amount=999).json() == refused
    assert logged["refusal"] == refused["refusal"]


def test_what_is_not_logged_is_not_signed(server):
    table = server.table("ada")
    assert table.send("place_bet", player="ada", round=1, amount=0).json()["refusal"] is None
    too_many = ", ".join(f'"{version}"' for version in range(101))
    assert problem(table.send("open_bank", if_match=too_many, player="ada")) == (400, "invalid_request")


def test_a_seat_that_is_refused_at_no_table_is_logged_once_and_opens_none(shared_bank, server, other_server):
    def ask(each):
        return each.seat("short", "seat-key", chips=49, labels={"room": "picky"}, **PICKY)

    with ThreadPoolExecutor(4) as threads:
        first, *others = threads.map(ask, [server, other_server] * 2)
    assert problem(first) == (409, "buy_in_too_small")
    assert [each.json() for each in others] == [first.json()] * 3
    [logged] = server.get("/v1/commands", player="short")["items"]
    assert (logged["table_id"], logged["code"], logged["refusal"]) == (
        NO_TABLE,
        "buy_in_too_small",
        first.json()["refusal"],
    )
    signed = payload_of(logged["refusal"], server)
    assert [signed["table_id"], signed["version"], signed["hash"]] == [None] * 3
    assert server.get("/v1/tables", label="room:picky")["items"] == []
    assert problem(server.seat("short", "seat-key", chips=50, **PICKY)) == (422, "idempotency_key_reused")

    server.seat("rich", labels={"room": "picky"}, **PICKY).raise_for_status()
    at_a_table = server.seat("shorter", chips=1, labels={"room": "picky"}, **PICKY).json()
    assert payload_of(at_a_table["refusal"], server)["version"] == 3
    assert audit_database(shared_bank).findings == {}
