import uuid

import pytest

from polish_bank.receipts import claim_of
from tests.parts.audits import audit_both
from tests.parts.callers import Table, problem
from tests.parts.waiting import at_once


def outcome(response):
    assert response.status_code == 200, response.text
    return response.json()["outcome"]


def test_a_decided_buy_in_keeps_its_receipt_or_its_refusal(server, other_server):
    table = server.table(seats=2)
    receipt = table.do("join", "in", player="ada", chips=5)["receipt"]
    refusal = table.send("join", "again", player="ada", chips=5).json()["refusal"]
    nothing = {
        "table_id": table.id,
        "request": {"player": "ada", "chips": 5},
        "receipt": None,
        "code": None,
        "refusal": None,
    }
    for each in server, other_server:
        assert each.cancel("in", f"{table.path}/join").json() == nothing | {"outcome": "accepted", "receipt": receipt}
        refused = {"outcome": "refused", "code": "already_seated", "refusal": refusal}
        assert each.cancel("again", f"{table.path}/join").json() == nothing | refused
    assert table.do("join", "in", player="ada", chips=5)["receipt"] == receipt


@pytest.mark.parametrize("command", ["join", "buy-chips", "cash-out", "leave"])
def test_a_cancelled_key_gets_the_same_409_whatever_its_body(server, other_server, command):
    table = server.table("ada", game="polish_bank/2")
    first = server.cancel("late", f"{table.path}/{command}").json()
    assert (first["outcome"], claim_of(first["refusal"]).table_id) == ("cancelled", table.id)
    for name, body in (
        (command, {"player": "ada", "chips": 5}),
        (command, {"chips": "many"}),
        ("sit_out", {"player": "ada"}),
    ):
        answer = table.via(other_server).send(name, "late", **body)
        assert (problem(answer), answer.json()["refusal"]) == ((409, "cancelled"), first["refusal"])
    assert other_server.cancel('"late"', f"/v1/tables/{table.id.upper()}/join/").json() == first
    assert table.get()["version"] == claim_of(first["refusal"]).version


def test_a_cancelled_seat_opens_no_table_and_a_taken_one_names_its_table(server):
    labels = {"test": uuid.uuid4().hex}
    assert outcome(server.cancel(key := str(uuid.uuid4()), "/v1/seats")) == "cancelled"
    for rules in {}, {"min_bet": 99}:  # the second are invalid
        assert problem(server.seat("ada", key, labels=labels, **rules)) == (409, "cancelled")
    assert server.get("/v1/tables", label=f"test:{labels['test']}")["items"] == []
    table_id = server.seat("ada", taken := str(uuid.uuid4()), labels=labels).json()["table"]["id"]
    assert server.cancel(taken, "/v1/seats").json()["table_id"] == table_id
    assert problem(server.seat("bo", key, labels=labels)) == (409, "cancelled")


@pytest.mark.parametrize("table_id", [str(uuid.UUID(int=7)), str(uuid.UUID(int=0)), "no-such-table"])
def test_a_buy_in_at_a_table_that_does_not_exist_can_be_cancelled(server, table_id):
    table, key = Table(server, table_id), str(uuid.uuid4())
    assert problem(table.send("join", key, player="ada", chips=5)) == (404, "table_not_found")
    cancelled = server.cancel(key, f"{table.path}/join").json()
    assert (cancelled["outcome"], cancelled["table_id"]) == ("cancelled", None)
    assert problem(table.send("join", key, player="ada", chips=5)) == (409, "cancelled")
    assert server.seat("ada", key).status_code == 200


def test_a_key_of_another_command_or_caller_is_not_taken_for_the_buy_ins(shared_bank, server):
    table = server.table("ada")
    table.do("leave", "used", player="ada")
    assert problem(server.cancel("used", f"{table.path}/join")) == (422, "idempotency_key_reused")
    body = {"idempotency_key": "mine", "path": f"{table.path}/join"}
    for scope, status in ("read", 403), ("manage", 403), ("play", 200):
        headers = {"Authorization": f"Bearer {shared_bank.new_key(f'other-{scope}', scope)[1]}"}
        assert server.http.post("/v1/cancellations", json=body, headers=headers).status_code == status
    table.do("join", "mine", player="ada", chips=5)
    assert problem(server.device("ada").cancel("theirs", f"{table.path}/leave")) == (403, "forbidden")


@pytest.mark.parametrize(
    "path", ["/bank/v1/seats", "/v1/tables", "/v1/tables/{id}/join", "/v1/tables/a%2Db/join", "/v1/tables/ID/cut", ""]
)
def test_a_path_that_might_mean_another_route_cancels_nothing(server, path):
    answer = server.cancel("k", path)
    assert (problem(answer), "/v1/seats, or /v1/tables/ID/" in answer.json()["detail"]) == (
        (400, "invalid_request"),
        True,
    )


def test_in_a_race_at_two_processes_every_caller_hears_of_one_outcome(bank):
    servers, seen = [bank.app(), bank.app()], set()
    table = servers[0].table("ada")
    for number in range(24):
        key, path = f"k{number}", "/v1/seats" if number % 2 else f"{table.path}/buy-chips"

        def send(caller, key=key, path=path, number=number):
            server = servers[caller % 2]
            if (caller < 2) == (number % 4 < 2):
                return outcome(server.cancel(key, path))
            if path == "/v1/seats":
                return server.seat(key, key, chips=1).json().get("code", "accepted")
            return table.via(server).send("buy_chips", key, player="ada", chips=1).json().get("code", "accepted")

        [agreed] = set(at_once(4, send))
        seen.add((key, agreed))
    bought = [each for each in servers[0].pages("/v1/transfers")[0] if each["chips"] == 1]
    assert len(bought) == sum(agreed == "accepted" for _, agreed in seen)
    assert {agreed for _, agreed in seen} <= {"accepted", "cancelled"}


def test_cancellations_need_no_beacon_or_sound_table_and_an_audit_finds_nothing_in_them(bank):
    server = bank.app()
    table, closed = server.table("ada", game="polish_bank/3"), server.table()
    closed.do("close_table")
    cut_off = bank.app(beacon_url="http://127.0.0.1:1")
    paths = [f"{table.path}/buy-chips", f"{closed.path}/join", "/v1/seats", "/v1/tables/none/leave"]
    refusals = [cut_off.cancel("k", path).json()["refusal"] for path in paths]
    result = audit_both(bank, receipts=refusals)
    assert (result.verdict, result.signed_refusals, result.kept_receipts) == ("verified", 4, 4)
    assert "was cancelled" in bank.run("replay", table.id).stdout
    bank.tamper("UPDATE events SET record = '{}' WHERE table_id = %s", closed.id)
    assert outcome(bank.app().cancel("damaged", f"{closed.path}/join")) == "cancelled"


def test_a_revoked_key_cancels_nothing(bank):
    server = bank.app()
    table = server.table()
    bank.sql("UPDATE api_keys SET revoked_at = now()")
    for path in "/v1/seats", f"{table.path}/join":
        assert problem(server.cancel("k", path)) == (401, "unauthorized")


def test_a_top_up_lands_only_in_the_stay_that_it_names(server, other_server):
    table, more = server.table("bo"), {"player": "ada", "chips": 5}
    table.do("join", player="ada", chips=1, reference="first")
    table.round(ada=1)
    accepted = table.via(other_server).do("buy_chips", "in-time", stay="first", **more)
    assert accepted["events"][0]["event"] == {"type": "chips_bought", "reference": None} | more
    assert problem(table.send("buy_chips", "in-time", stay="second", **more)) == (422, "idempotency_key_reused")
    table.do("leave", player="ada")
    assert problem(table.send("buy_chips", stay="first", **more)) == (409, "not_seated")
    table.via(other_server).do("join", player="ada", chips=1, reference="second")
    assert problem(table.send("buy_chips", "late", stay="first", **more)) == (409, "wrong_stay")
    assert problem(table.send("buy_chips", player="bo", chips=5, stay="second")) == (409, "wrong_stay")
    assert table.do("buy_chips", "in-time", stay="first", **more) == accepted
    assert table.do("buy_chips", stay="second", **more)["table"]["seats"][1]["chips"] == 6
    assert outcome(server.cancel("late", f"{table.path}/buy-chips")) == "refused"
