import json
from datetime import UTC, datetime, timedelta
from unittest.mock import ANY

import pytest

from tests.parts.callers import Device, messages, problem


def as_key(key):
    return {"Authorization": f"Bearer {key}", "Idempotency-Key": "once"}


@pytest.mark.parametrize("header", ["", "Bearer", "Bearer pb_nope", "Basic YTpi", b"Bearer \xff"])
def test_a_missing_or_wrong_key_is_unauthorized(server, header):
    response = server.http.get("/v1/tables", headers={"Authorization": header})
    assert problem(response) == (401, "unauthorized")
    assert response.headers["www-authenticate"] == "Bearer"


@pytest.mark.parametrize(
    ("scope", "expected"), [("read", [200, 403, 403]), ("play", [200, 200, 403]), ("manage", [200, 403, 200])]
)
def test_a_scope_allows_reading_and_its_own_commands(shared_bank, server, scope, expected):
    table, headers = server.table("ada"), as_key(shared_bank.new_key(scope, scope)[1])
    responses = [
        server.http.get(table.path, headers=headers),
        server.http.post(f"{table.path}/open-bank", json={"player": "ada"}, headers=headers),
        server.http.post(f"{table.path}/close-table", headers=headers),
    ]
    assert [response.status_code for response in responses] == expected


def test_revoking_a_key_stops_its_commands_reads_and_streams_at_once(shared_bank, listening):
    id, key = shared_bank.new_key("gateway", "play")
    table, headers = listening.table("ada"), as_key(key)
    buy = {"url": f"{table.path}/buy-chips", "json": {"player": "ada", "chips": 1}}
    assert listening.http.post(**buy, headers=headers).status_code == 200
    with listening.http.stream("GET", f"{table.path}/events/stream", headers=headers) as stream:
        shared_bank.sql("UPDATE api_keys SET revoked_at = now() WHERE id = %s", id)
        assert problem(listening.http.post(**buy, headers=headers | {"Idempotency-Key": "new"})) == (
            401,
            "unauthorized",
        )
        assert problem(listening.http.post(**buy, headers=headers)) == (401, "unauthorized")
        assert problem(listening.http.get(table.path, headers=headers)) == (401, "unauthorized")
        assert list(messages(stream))[-1]["data"]["version"] == table.get()["version"] == 4


def listed(bank, id):
    [key] = [each for each in json.loads(bank.run("keys", "list", "--json").stdout) if each["id"] == id]
    return key


def test_a_rotated_key_stops_at_its_time_and_its_tokens_go_on_until_it_is_revoked(shared_bank, listening):
    id, key = shared_bank.new_key("rotated", "play", "manage")
    old = Device(listening.http, key)
    table, ada = old.table("ada"), old.device("ada")
    bought = table.do("buy_chips", "k", player="ada", chips=1)
    new = Device(listening.http, shared_bank.run("keys", "rotate", id).stdout.strip())
    assert new.get("/v1/key") == old.get("/v1/key") == {"name": "rotated", "scopes": ["manage", "play"]}
    assert table.via(new).do("buy_chips", "k", player="ada", chips=1) == bought
    left = datetime.fromisoformat(listed(shared_bank, id)["retires_at"]) - datetime.now(UTC)
    assert timedelta(minutes=50) < left <= timedelta(minutes=60)
    assert "rotated  (rotated; works until 20" in shared_bank.run("keys", "list").stdout

    path = f"{table.path}/events/stream"
    with old.http.stream("GET", path) as keys_stream, ada.http.stream("GET", path) as tokens_stream:
        shared_bank.run("keys", "rotate", id, "--after", 0)
        answers = [table.send("open_bank", player="ada"), old.http.get(table.path), old.http.get("/metrics")]
        answers.append(old.http.post("/v1/player-tokens", json={"player": "ada"}))
        assert [problem(answer) for answer in answers] == [(401, "unauthorized")] * 4
        assert list(messages(keys_stream))
        version = table.via(ada).do("open_bank", player="ada")["table"]["version"]
        assert any(message["data"]["version"] == version for message in messages(tokens_stream))
    assert table.via(ada).get()["version"] == version

    shared_bank.run("keys", "revoke", id)
    assert problem(ada.http.get(table.path)) == (401, "unauthorized")
    assert "revoked" in shared_bank.run("keys", "rotate", id, status=2).stderr


def test_the_list_of_keys_can_be_read_by_a_program(shared_bank):
    id, _ = shared_bank.new_key("prometheus", "metrics")
    times = {"created_at": ANY, "revoked_at": None, "retires_at": None}
    assert listed(shared_bank, id) == {"id": id, "name": "prometheus", "scopes": ["metrics"]} | times


def test_manage_removes_a_player_and_sends_no_other_move(shared_bank, server):
    table = server.table("ada", "bo").via(Device(server.http, shared_bank.new_key("support", "manage")[1]))
    for fields in {}, {"reason": "left"}:
        assert problem(table.send("leave", player="bo", **fields)) == (403, "forbidden")
    [record] = table.do("leave", player="bo", reason="removed")["events"]
    assert (record["actor"], record["event"]["reason"], record["event"]["chips"]) == ("support", "removed", 1000)
