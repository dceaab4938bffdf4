import json
import re
from contextlib import ExitStack

import jwt
import pytest

from polish_bank_api.access.api_keys import digest
from polish_bank_api.access.rate_limits import BURST
from polish_bank_api.tables import stays
from tests.parts.callers import Device, messages, problem
from tests.parts.clocks import ManualTime
from tests.parts.commands import ROOT
from tests.parts.waiting import eventually

SPEC = json.loads((ROOT / "openapi/openapi.json").read_bytes())
OPERATIONS = {
    operation["operationId"]: (method.upper(), path, operation)
    for path, methods in SPEC["paths"].items()
    for method, operation in methods.items()
}
OWN_COMMANDS = {
    "open_bank", "start_round", "place_bet", "close_betting", "cut", "surrender_bank", "leave",
    "pass_round", "sit_out", "sit_in", "cash_out",
}  # fmt: skip
OWN_STAY = {"get_table", "list_table_events", "stream_table_events"}
OWN_ROUNDS = {"get_round", "get_evidence"}
OWN_LISTS = {"list_tables", "list_rounds", "list_commands", "list_movements", "get_statement"}
FOR_TOKENS = OWN_COMMANDS | OWN_STAY | OWN_ROUNDS | OWN_LISTS | {"get_own_key", "get_pause"}
FORBIDDEN, UNAUTHORIZED = (403, "forbidden"), (401, "unauthorized")


def call(device, name, table, player):
    """The status of the operation's own example, made about this player, and whether any origin may read it."""
    method, path, operation = OPERATIONS[name]
    options = {"headers": {"Idempotency-Key": f"{name}-{player}"}}
    if "requestBody" in operation:
        example = operation["requestBody"]["content"]["application/json"]["example"]
        options["json"] = {k: player if k == "player" else v for k, v in example.items() if k != "reference"}
    if any(parameter.get("name") == "player" for parameter in operation.get("parameters", ())):
        options["params"] = {"player": player}
    with device.http.stream(method, path.format(table_id=table.id, round=1), **options) as response:
        return response.status_code, "access-control-allow-origin" in response.headers


def test_a_token_may_do_what_the_manual_says_and_nothing_else_in_the_spec(sandbox):
    keyed = {name for name, (_, _, operation) in OPERATIONS.items() if operation.get("security", True)}
    assert {name for name in keyed if "player_token" in str(OPERATIONS[name][2].get("security"))} == FOR_TOKENS
    table = sandbox.table("ada", "bo", "cy", game="polish_bank/2")
    table.round(bo=5)
    bo, stranger = sandbox.device("bo"), sandbox.device("stranger")

    for_others = {name: call(bo, name, table, "ada") for name in OWN_COMMANDS | OWN_LISTS}
    assert for_others == dict.fromkeys(for_others, (403, True))
    elsewhere = {name: call(stranger, name, table, "stranger") for name in OWN_COMMANDS | OWN_STAY | OWN_ROUNDS}
    assert elsewhere == dict.fromkeys(elsewhere, (403, True))
    assert {call(sandbox.device("cy"), name, table, "cy")[0] for name in OWN_ROUNDS} == {403}  # cy passed

    own = {name: call(bo, name, table, "bo") for name in sorted(keyed, key=lambda name: name == "leave")}
    assert {name for name, outcome in own.items() if outcome != (403, False)} == FOR_TOKENS
    assert {own[name] for name in FOR_TOKENS} == {(200, True), (409, True)}
    assert not sandbox.get("/v1/commands", player="stranger")["items"]

    for name in keyed:
        method, path, _ = OPERATIONS[name]
        headers = {"Origin": "https://room.example", "Access-Control-Request-Method": method}
        preflight = sandbox.http.options(path.format(table_id=table.id, round=1), headers=headers)
        assert ("access-control-allow-origin" in preflight.headers) == (name in FOR_TOKENS), name


def test_a_list_must_name_the_tokens_player(server):
    ada = server.device("ada")
    for path in "/v1/tables", "/v1/rounds", "/v1/commands":
        assert problem(ada.http.get(path)) == FORBIDDEN


@pytest.mark.parametrize("fields", [{"reference": "tx-1"}, {"reason": "removed"}, {"reason": "left"}])
def test_a_token_sends_no_reference_and_no_reason(server, fields):
    table = server.table("ada")
    assert problem(table.via(server.device("ada")).send("leave", player="ada", **fields)) == FORBIDDEN


def test_players_play_a_round_with_one_idempotency_key_each_and_the_story_says_who_sent_what(shared_bank, server):
    table = server.table("ada", "bo", "c/y")
    table.start()
    for player in "bo", "c/y":
        answer = table.via(server.device(player)).do("place_bet", "same", player=player, round=1, amount=5)
        assert answer["events"][0]["actor"] == f"lobby/{player}"
    story = shared_bank.run("replay", table.id).stdout
    assert re.findall(r"(\S+) bets 5. Sent with (\S+)'s own token", story) == [("bo", "bo"), ("c/y", "c/y")]
    assert story.count("own token") == 2


def test_after_leaving_a_repeated_key_gets_its_first_answer_and_nothing_more_is_stored(server, other_server):
    table = server.table("ada", "leaver")
    own = table.via(Device(other_server.http, server.device("leaver").token))
    first = own.do("leave", "k", player="leaver")
    assert own.do("leave", "k", player="leaver") == first
    assert problem(own.send("leave", player="leaver")) == FORBIDDEN
    assert len(server.get("/v1/commands", player="leaver")["items"]) == 2


def test_a_player_reads_from_their_latest_join_and_their_stream_ends_when_they_leave(listening):
    table = listening.table("ada", "bo")
    table.round(bo=5)
    table.do("leave", player="bo")
    joined = table.do("join", player="bo", chips=7)["events"][0]
    bo = listening.device("bo")
    assert table.via(bo).records()[0] == joined
    assert problem(bo.http.get(table.path, params={"version": joined["version"] - 1})) == FORBIDDEN
    with bo.http.stream("GET", f"{table.path}/events/stream?after=1") as stream:
        left = table.do("leave", player="bo")["events"]
        table.do("join", player="cy", chips=7)
        assert [each["data"] for each in messages(stream) if "event" not in each] == [joined, *left]
    assert bo.get(f"{table.path}/rounds/1/evidence") == listening.get(f"{table.path}/rounds/1/evidence")


@pytest.mark.parametrize("ending", ["leave", "leave after the round", "close_table"])
def test_after_a_stay_a_token_reads_through_the_command_that_ended_it_and_no_further(listening, ending):
    table = listening.table("ada", "bo", "cy", game="polish_bank/2")
    bo = table.via(listening.device("bo"))
    if ending == "leave after the round":
        table.bet(bo=5, cy=5)
        table.do("leave", player="bo")
        table.do("leave", player="cy")  # whose `player_left` follows bo's in the same command
        last = table.do("cut", player="cy", round=1, position=5)
    else:
        last = table.do(ending, **({"player": "bo"} if ending == "leave" else {}))
    if ending != "close_table":
        table.do("join", player="di", chips=7)
    end, stay = last["table"]["version"], bo.records()
    assert stay == table.records()[stay[0]["version"] - 1 : end]
    assert (stay[0]["event"]["type"], stay[0]["event"]["player"]) == ("player_joined", "bo")
    assert bo.server.pages(f"{table.path}/events", limit=1)[0] == stay
    assert bo.get() == bo.get(version=end) == table.get(version=end)

    at_the_end = bo.server.get(f"{table.path}/events", after=end)
    assert (at_the_end["items"], at_the_end["has_more"]) == ([], False)
    with bo.server.http.stream("GET", f"{table.path}/events/stream?after={end - 1}") as stream:
        assert [each["data"] for each in messages(stream)][-2:] == [stay[-1], bo.get()]
    beyond = f"?version={end + 1}", f"/events?after={end + 1}", f"/events/stream?after={end}"
    for path in *beyond, "/events/stream?start=now":
        assert problem(bo.server.http.get(table.path + path)) == FORBIDDEN


@pytest.mark.parametrize("path", ["", "/events"])
def test_a_read_does_not_reach_past_a_stay_that_ends_just_after_it_was_checked(server, other_server, monkeypatch, path):
    table, latest, ends = other_server.table("ada", "bo"), stays.latest, []

    async def leave_meanwhile(*arguments):
        stay = await latest(*arguments)
        if not ends:
            ends.append(table.do("leave", player="bo")["table"]["version"])
            table.do("join", player="cy", chips=7)
        return stay

    monkeypatch.setattr(stays, "latest", leave_meanwhile)
    read = server.device("bo").get(table.path + path)
    assert [(read["items"][-1] if path else read)["version"]] == ends


def test_a_token_gives_back_its_room_url_which_must_be_a_web_address(server):
    url = "https://cards.example/lobby?from=table#top"
    assert server.device("ada", room_url=url).get("/v1/key")["room_url"] == url
    assert "room_url" not in server.device("ada").get("/v1/key")
    for wrong in "javascript:alert(1)", "cards.example", "https://", "https:///x", f"{url} ", f"{url}\n", url * 30:
        refused = server.http.post("/v1/player-tokens", json={"player": "ada", "room_url": wrong})
        assert (problem(refused), "room_url" in refused.text) == ((400, "invalid_request"), True)


def test_a_token_survives_a_rotation_and_ends_when_it_expires(bank):
    time = ManualTime()
    server = bank.app(now=time)
    ada = server.device("ada", ttl_seconds=60)
    bank.run("secrets", "rotate")
    later = Device(bank.app(now=time).http, ada.token)
    assert later.get("/v1/key").items() >= {"name": "lobby/ada", "player": "ada", "scopes": []}.items()
    time.wait(61)
    assert [problem(each.http.get("/v1/key")) for each in (ada, later)] == [UNAUTHORIZED] * 2


@pytest.mark.parametrize("ending", ["expiry", "revocation"])
def test_the_end_of_a_token_ends_its_commands_reads_and_streams(shared_bank, listening, ending):
    id, key = shared_bank.new_key("room", "play")
    table = listening.table("ada")
    ada = Device(listening.http, key).device("ada", ttl_seconds=3 if ending == "expiry" else 3600)
    with ada.http.stream("GET", f"{table.path}/events/stream") as stream:
        if ending == "revocation":
            shared_bank.sql("UPDATE api_keys SET revoked_at = now() WHERE id = %s", id)
        assert list(messages(stream))
    assert problem(table.via(ada).send("open_bank", player="ada")) == UNAUTHORIZED
    assert problem(ada.http.get(table.path)) == UNAUTHORIZED


def test_only_this_installations_own_token_is_taken_and_only_in_the_header(bank, server):
    token = server.device("ada").token
    header, claims = jwt.get_unverified_header(token), jwt.decode(token, options={"verify_signature": False})
    forged = [
        jwt.encode(claims, None, "none", headers={"kid": header["kid"]}),
        jwt.encode(claims, "k" * 32, "HS256", headers={"kid": header["kid"]}),
        bank.app().device("ada").token,
        server.table().do("close_table")["receipt"],
        token[:-3],
        "..",
    ]
    assert {problem(Device(server.http, each).http.get("/v1/key")) for each in forged} == {UNAUTHORIZED}
    assert problem(server.http.get(f"/v1/key?access_token={token}", headers={"Authorization": ""})) == UNAUTHORIZED


def test_no_tokens_actor_can_be_a_keys_name(bank):
    assert "may not hold a /" in bank.run("keys", "create", "eu/lobby", "--scope", "play", status=2).stderr
    id, key = bank.new_key("old", "play")
    bank.sql("UPDATE api_keys SET name = 'lobby/ada' WHERE id = %s AND sha256 = %s", id, digest(key.encode()))
    server = bank.app()
    assert problem(Device(server.http, key).http.post("/v1/player-tokens", json={"player": "bo"})) == FORBIDDEN
    assert problem(server.http.post("/v1/player-tokens", json={"player": "ada"})) == FORBIDDEN
    assert server.device("bo").get("/v1/key")["name"] == "lobby/bo"


@pytest.mark.parametrize("seconds", [0, 86_401, "60"])
def test_a_tokens_life_is_bounded(server, seconds):
    response = server.http.post("/v1/player-tokens", json={"player": "ada", "ttl_seconds": seconds})
    assert problem(response) == (400, "invalid_request")


def test_a_flood_gets_a_429_that_stores_nothing_and_costs_other_players_nothing(bank, monkeypatch):
    monkeypatch.setattr("polish_bank_api.access.rate_limits.PER_SECOND", 1 / 1024)
    server = bank.app()
    table, ada = server.table("ada", "bo"), server.device("ada")
    assert all(ada.http.get("/v1/key").is_success for _ in range(BURST))
    refused = table.via(server.device("ada")).send("open_bank", player="ada")  # a new token is no way round it
    assert (problem(refused), refused.headers["retry-after"]) == ((429, "too_many_requests"), "1")
    assert refused.headers["access-control-allow-origin"] == "*"
    assert len(server.get("/v1/commands", player="ada")["items"]) == 1
    assert table.via(server.device("bo")).get()["phase"] == "awaiting_deposit"


def test_a_player_has_eight_streams(listening):
    table, device = listening.table("streamer"), listening.device("streamer")

    def status():
        with device.http.stream("GET", f"{table.path}/events/stream") as response:
            return response.status_code

    with ExitStack() as streams:
        opened = [streams.enter_context(device.http.stream("GET", f"{table.path}/events/stream")) for _ in range(8)]
        assert ({each.status_code for each in opened}, status()) == ({200}, 429)
    eventually(lambda: status() == 200)
