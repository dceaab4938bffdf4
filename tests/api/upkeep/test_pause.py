"""The time is driven, and Postgres's too, so nothing here sleeps."""

import random

import msgspec
import pytest
from msgspec.structs import asdict

import polish_bank as pb
from polish_bank.commands import COMMAND_NAMES
from polish_bank_api.bots import Bots
from tests.parts.callers import problem
from tests.parts.clocks import ManualTime
from tests.parts.waiting import eventually

HOUSE, PAUSED = {"game": "polish_bank/2", "turn_seconds": 4}, (503, "paused")


def by_clock(table):
    return [record["event"]["type"] for record in table.records() if record["actor"] is None]


def test_a_pause_stops_what_begins_play_at_every_process_and_stores_nothing(bank):
    server, other = bank.app(), bank.app()
    playing, waiting, unopened = (other.table("ada", "bo", "cy") for _ in range(3))
    waiting.do("open_bank", player="ada")
    playing.start()
    joined, seated = playing.do("join", "joined", player="di", chips=5), other.seat("ed", "seated").json()
    status = server.order("/v1/pause", message="Back at <b>4</b>.")
    assert status | {"since": ""} == {"paused": True, "since": "", "message": "Back at <b>4</b>.", "open_rounds": 1}

    stored = bank.sql("SELECT count(*) FROM commands")
    for answer in (
        other.http.post("/v1/tables", json={"rules": {"deposit": 100}}),
        other.seat("fay"),
        other.seat("fay", chips=1, game="polish_bank/2", min_buy_in=50),
        playing.send("join", "later", player="fay", chips=5),
        playing.send("join", player="ada", chips=5),
        unopened.send("open_bank", player="ada"),
        waiting.via(other.device("ada")).send("start_round", player="ada"),
    ):
        assert (problem(answer), "Back at" in answer.text, "retry-after" in answer.headers) == (PAUSED, True, True)
    assert bank.sql("SELECT count(*) FROM commands") == stored
    assert (playing.do("join", "joined", player="di", chips=5), other.seat("ed", "seated").json()) == (joined, seated)
    assert other.cancel("given-up", f"{playing.path}/join").json()["outcome"] == "cancelled"

    playing.do("place_bet", player="bo", round=1, amount=5)
    playing.do("close_betting", player="ada", round=1)
    playing.do("cut", player="bo", round=1, position=1)
    playing.do("leave", player="bo")
    assert other.http.get("/health/ready").status_code == 200
    assert "polish_bank_paused 1.0" in other.http.get("/metrics").text
    assert server.order("/v1/pause", message="Back at <b>4</b>.") == status | {"open_rounds": 0}
    for _ in range(2):
        assert server.order("/v1/resume") == {"paused": False, "since": None, "message": None, "open_rounds": 0}
    playing.do("join", "later", player="fay", chips=5)


def test_anyone_may_ask_about_a_pause_and_only_a_manager_may_order(bank):
    server = bank.app()
    table, device = server.table("ada"), server.device("ada")
    assert device.get("/v1/pause")["paused"] is False
    for scope in "metrics", "read", "play":
        headers = {"Authorization": f"Bearer {bank.new_key(scope, scope)[1]}"}
        assert server.http.get("/v1/pause", headers=headers).status_code == 200
        for path in "/v1/pause", "/v1/resume", f"{table.path}/drain", "/v1/removals":
            assert server.http.post(path, headers=headers).status_code == device.http.post(path).status_code == 403
    bank.sql("UPDATE api_keys SET revoked_at = now()")
    assert problem(server.http.post("/v1/pause")) == (401, "unauthorized")


def test_in_a_pause_an_overdue_turn_begins_again_only_at_its_next_command_or_on_resume(bank):
    server = bank.app(now=(time := ManualTime()))
    cutting, betting = (server.table("ada", "bo", "cy", **HOUSE) for _ in range(2))
    idle = server.table("ada", **HOUSE, idle_seconds=10)
    cutting.bet(bo=5)
    betting.start()
    server.order("/v1/pause")
    for _ in range(3):
        time.wait(10)
        server.tick()
    assert (by_clock(cutting), by_clock(betting), idle.get()["phase"]) == ([], [], "closed")
    betting.do("place_bet", player="bo", round=1, amount=5)
    assert by_clock(betting) == ["turn_restarted"]

    time.wait(1)
    server.order("/v1/resume")
    server.tick()
    assert by_clock(cutting) == ["turn_restarted"]
    time.wait(4)
    server.tick()
    assert (by_clock(cutting)[1], by_clock(betting)) == ("player_sat_out", ["turn_restarted"] * 2)


def play(table, bots, until):
    while not until(state := pb.replay(msgspec.convert(table.records(), list[pb.Record]))):
        if not (command := bots.choose(state)):
            return
        fields = {name: value for name, value in asdict(command).items() if value is not None}
        table.do(COMMAND_NAMES[type(command)], **fields)


@pytest.mark.parametrize("seed", range(2))
def test_bots_lose_no_turn_and_no_bet_while_every_server_is_replaced_in_a_pause(bank, time, seed):
    players = ["ada", "bo", "cy"]
    old, bots = [time.app(), time.app()], Bots(dict.fromkeys(players, "timid"), random.Random(seed))
    games = [{}, {"game": "polish_bank/2"}, {"game": "polish_bank/3", "betting_seconds": 4}]
    stops = [lambda state: state.bets, lambda state: state.phase == "between_rounds", lambda state: len(state.bets) > 1]
    tables = [old[0].table(*players, deposit=200, turn_seconds=4, **rules) for rules in games for _ in stops]
    for table, stop in zip(tables, stops * 3, strict=True):
        play(table, bots, until=lambda state, stop=stop: stop(state) or state.phase == "cutting")
    old[1].order("/v1/pause")
    time.wait(13)
    for server in old:
        server.kill()
    time.jump(20)
    new = [time.app(), time.app()]
    time.wait(13)
    assert new[0].get("/v1/pause")["paused"] is True
    tables = [table.via(new[number % 2]) for number, table in enumerate(tables)]
    eventually(lambda: [table.get()["phase"] in ("betting", "dealing") for table in tables[6:]] == [False] * 3)

    new[1].order("/v1/resume")
    for table in tables:
        play(table, bots, until=lambda state: state.round > 2)
    events = [record["event"] for table in tables for record in table.records()]
    assert sum(event["type"] == "round_settled" for event in events) >= 14
    assert [event for event in events if event.get("reason") == "timed_out" or event["type"] == "round_voided"] == []
    assert bank.sql("SELECT count(*) FROM commands WHERE name = 'time_out'") == [(0,)]
    bank.run("audit")
