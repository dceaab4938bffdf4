import pytest

from tests.servers import Device, messages, problem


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


def test_manage_removes_a_player_and_sends_no_other_move(shared_bank, server):
    table = server.table("ada", "bo").via(Device(server.http, shared_bank.new_key("support", "manage")[1]))
    for fields in {}, {"reason": "left"}:
        assert problem(table.send("leave", player="bo", **fields)) == (403, "forbidden")
    [record] = table.do("leave", player="bo", reason="removed")["events"]
    assert (record["actor"], record["event"]["reason"], record["event"]["chips"]) == ("support", "removed", 1000)
