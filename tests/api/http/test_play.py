import hashlib
import json
import re
import uuid

import jwt
import pytest
import rfc8785

from tests.parts.callers import problem


def test_a_game_is_identical_after_a_restart_and_checks_with_independent_libraries(bank):
    server = bank.serve()
    table = server.table(labels={"room": "Kraków"}, pack=32)
    answers = table.play_at_random(150)
    paths = [table.path, f"{table.path}/events?limit=1000", f"{table.path}/rounds/1", "/v1/commands?limit=1000"]
    before = [server.http.get(path).content for path in paths]
    assert server.stop() == 0

    server = bank.serve()
    assert [server.http.get(path).content for path in paths] == before
    records = table.via(server).records()
    assert records[1:] == [record for answer in answers for record in answer["events"]]
    previous_hash = None
    for version, record in enumerate(records, 1):
        assert (record["version"], record["previous_hash"], record["actor"]) == (version, previous_hash, "lobby")
        assert re.fullmatch(r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d{3}Z", record["occurred_at"])
        previous_hash = record.pop("hash")
        assert hashlib.sha256(rfc8785.dumps(record)).hexdigest() == previous_hash
    keys = jwt.PyJWKSet.from_dict(server.get("/.well-known/jwks.json"))
    for answer in answers:
        key = keys[jwt.get_unverified_header(answer["receipt"])["kid"]]
        last = answer["events"][-1]
        signed = {name: last[name] for name in ("table_id", "version", "hash")}
        assert jwt.decode(answer["receipt"], key, algorithms=["EdDSA"]) == signed
    table.via(server).play_at_random(5)


def test_a_past_version_is_the_table_as_its_command_left_it(server):
    table = server.table()
    expected = {1: table.get()}
    for answer in table.play_at_random(60):
        *inside, last = answer["events"]
        expected |= {record["version"]: expected[max(expected)] for record in inside}
        expected[last["version"]] = answer["table"]
    assert {version: table.get(version=version) for version in expected} == expected
    assert problem(server.http.get(table.path, params={"version": max(expected) + 1})) == (404, "version_not_found")


def test_a_table_shows_the_stakes_apart_and_who_may_do_what(server):
    table = server.table("ada", "bo", "cy", max_bet=40)
    table.start()
    shown = table.do("place_bet", player="bo", round=1, amount=20)["table"]
    assert (shown["bank"], [seat["chips"] for seat in shown["seats"]]) == (100, [900, 980, 1000])
    assert shown["bets"] == [{"player": "bo", "amount": 20, "entropy": None}]
    assert shown["actions"][:2] == [
        {"command": "place_bet", "player": "cy", "min": 1, "max": 30},
        {"command": "close_betting", "player": "ada", "min": None, "max": None},
    ]


def test_a_round_tells_its_bets_cards_and_payouts(server):
    table = server.table("ada", "bo")
    table.bet(bo=20)
    shown = server.get(f"{table.path}/rounds/1")
    assert (shown["status"], shown["seed"], shown["bets"][0]["returned"]) == ("open", None, None)
    _, dealt, settled = (record["event"] for record in table.do("cut", player="bo", round=1, position=3)["events"])
    table.do("buy_chips", player="bo", chips=1)
    shown = server.get(f"{table.path}/rounds/1")
    assert (shown["status"], shown["first_version"], shown["last_version"]) == ("settled", 6, 11)
    assert (shown["seed"], shown["punter_cards"]) == (dealt["seed"], dealt["punter_cards"])
    assert (shown["winner"], shown["bank_before"], shown["bank_after"]) == (settled["winner"], 100, settled["bank"])
    assert shown["bets"][0]["returned"] == settled["payouts"][0]["returned"]
    assert server.get(f"{table.path}/rounds/1/evidence")["records"] == table.records()[5:11]
    assert problem(server.http.get(f"{table.path}/rounds/2")) == (404, "round_not_found")


@pytest.mark.parametrize("table_id", [uuid.UUID(int=1), "nope"])
@pytest.mark.parametrize("path", ["", "/events", "/events/stream", "/events/stream?start=now", "/rounds/1"])
def test_an_unknown_table_is_not_found(server, table_id, path):
    assert problem(server.http.get(f"/v1/tables/{table_id}{path}")) == (404, "table_not_found")
    assert problem(server.http.post(f"/v1/tables/{table_id}/close-table")) == (404, "table_not_found")


def test_a_table_id_in_capitals_names_the_same_table(server):
    table = server.table()
    [record] = server.http.post(f"/v1/tables/{table.id.upper()}/close-table").json()["events"]
    assert record["table_id"] == table.id


def test_no_answer_log_line_or_dump_holds_a_seed_before_its_deal_or_any_secret(bank):
    server = bank.serve()
    table = server.table("ada", "bo")
    seen = [json.dumps(table.bet(bo=5)), table.send("cut", player="ada", round=1, position=1).text]
    paths = [table.path, f"{table.path}/rounds/1", f"{table.path}/rounds/1/evidence", "/v1/events", "/v1/commands"]
    seen += [server.http.get(path).text for path in [*paths, "/v1/rounds", "/metrics", "/.well-known/jwks.json"]]
    seen += [bank.dump().decode(), server.log.read_text(), (bank.cluster.data / "server.log").read_text()]

    seed = table.do("cut", player="bo", round=1, position=1)["events"][1]["event"]["seed"]
    [generation] = json.loads(bank.secrets_file.read_text())["generations"]
    for secret in seed, bank.key, bank.key.encode().hex(), generation["seed_key"], generation["signing_key"]:
        assert secret not in "".join(seen)
    assert seed in bank.dump().decode()


def test_odds_need_no_key(server):
    odds = server.http.get("/v1/odds?pack=32", headers={"Authorization": ""}).json()
    assert (odds["punters_win"]["numerator"], odds["punters_win"]["denominator"]) == (5313, 17980)
    assert server.get("/v1/odds")["bank_edge"]["numerator"] == 1844
