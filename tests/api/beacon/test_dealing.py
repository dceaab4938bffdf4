"""Game 3 in the service, against relays of the test's own. Time moves only when a test moves it."""

import json
from contextlib import closing

import msgspec
import pytest

from polish_bank_api.beacon import follower
from polish_bank_api.beacon.private import PrivateBeacon
from tests.game import BEACON, Game
from tests.parts.callers import problem
from tests.parts.clocks import ManualTime
from tests.parts.waiting import eventually
from tests.relay import Relay

GAME_3 = {"game": "polish_bank/3"}
UNAVAILABLE = 503, "unavailable"
# It takes no slow first answer for an outage, as a server would on a busy machine.
PATIENT = {"beacon_contact_interval": 600, "beacon_wait": 30}


@pytest.fixture
def time():
    return ManualTime()


@pytest.fixture
def relay(time):
    with closing(Relay(time)) as relay:
        yield relay


@pytest.fixture
def server(bank, time, relay):
    return bank.app({"beacon_wait": 30}, now=time, beacon_url=relay.url)


@pytest.fixture
def patient_server(bank, time, relay):
    return bank.app(PATIENT, now=time, beacon_url=relay.url)


def create(server, key="new"):
    return server.http.post("/v1/tables", json={"rules": {"deposit": 100} | GAME_3}, headers={"Idempotency-Key": key})


def news(server):
    now = server.service.clock.now()
    return server.call(server.service.beacons.news, BEACON.beacon, Game().table, now)


def stop_waiting(server):
    """From now on it gives up on the relays at once. Getting in touch at first can be slow on a busy machine."""
    msgspec.structs.force_setattr(server.service.limits, "beacon_wait", 0.05)


def types_after(table, version):
    return [record["event"]["type"] for record in table.records()[version:]]


def test_a_round_is_dealt_from_the_beacon_round_that_it_named_and_every_tool_knows_it(bank, server, time, tmp_path):
    table = server.table("ada", "bo", **GAME_3)
    waiting = table.bet(bo=5)
    assert waiting.items() >= {"phase": "dealing", "deadline": None, "commitment": None, "cutter": None}.items()
    assert waiting["rules"]["beacon"]["public_key"] == BEACON.beacon.public_key
    assert problem(table.send("cut", player="bo", round=1, position=1)) == (409, "wrong_game")
    assert problem(table.send("close_table")) == (409, "bets_are_down")
    bank.run("export", tmp_path / "history")  # which must go on from an open round

    time.wait(14)
    round = table.await_deal()
    assert round["beacon_signature"] == BEACON.sign(waiting["beacon_round"])
    assert (round["commitment"], table.records()[-1]["actor"], table.get()["deals_at"]) == (None, None, None)
    assert server.get("/v1/statement", player="bo")["units"][0]["net"] == round["bets"][0]["returned"] - 5
    assert (
        server.get(f"{table.path}/evidence")["format"] == server.get(f"{table.path}/rounds/1/evidence")["format"] == 2
    )

    (keys := tmp_path / "keys.json").write_bytes(server.http.get("/.well-known/jwks.json").content)
    bank.run("evidence", table.id, "--round", 1, "--out", evidence := tmp_path / "evidence.json")
    bank.run("export", tmp_path / "history")
    assert "private_beacon" in bank.run("verify", evidence, "--keys", keys).stdout.splitlines()[0]
    for options in [], ["--export", tmp_path / "history", "--keys", keys]:
        assert "private_beacon" in bank.run("audit", *options).stdout.splitlines()[-1]
    assert f"the beacon's round {waiting['beacon_round']}" in bank.run("replay", table.id).stdout
    assert "bo staked 5" in bank.run("rounds", "--player", "bo").stdout


def test_a_request_cannot_name_the_beacon(server):
    rules = {"deposit": 100, "beacon": {"public_key": BEACON.beacon.public_key, "genesis_time": 9, "period": 1}}
    assert problem(server.http.post("/v1/tables", json={"rules": rules | GAME_3})) == (400, "invalid_request")


def test_games_1_and_2_open_no_connection_to_a_relay(server, time, relay):
    for game in "polish_bank/1", "polish_bank/2":
        server.table("ada", "bo", game=game, turn_seconds=5).round(bo=1)
    time.wait(6)
    server.tick()
    assert server.http.get("/health/ready").is_success
    assert "polish_bank_beacon_lag_seconds 0.0" in server.http.get("/metrics").text
    assert relay.connections == 0


@pytest.mark.parametrize("fault", ["down", "lies", "empty", "huge", "slow", "behind"])
def test_with_no_sound_relay_no_table_opens_and_the_server_is_still_ready(server, relay, fault):
    relay.fault, relay.slow_by, relay.ahead_by = fault, 60 * (fault == "slow"), -31 * (fault == "behind")
    stop_waiting(server)
    refused = create(server)
    assert (problem(refused), "No relay" in refused.json()["detail"]) == (UNAVAILABLE, True)
    assert problem(server.seat("ada", **GAME_3)) == UNAVAILABLE
    assert (server.get("/v1/tables")["items"], server.http.get("/health/ready").status_code) == ([], 200)


def test_one_sound_relay_is_enough_whatever_its_neighbours_do(bank, time, relay):
    slow, lying, other_chain = Relay(time), Relay(time), Relay(time, PrivateBeacon(b"another", period=1))
    slow.slow_by, lying.fault = 60, "lies"
    with closing(slow), closing(lying), closing(other_chain):
        urls = ",".join(each.url for each in (slow, lying, other_chain, relay))
        table = bank.app(now=time, beacon_url=urls).table("ada", "bo", **GAME_3)
        named = table.bet(bo=5)["beacon_round"]
        time.wait(20)
        assert table.await_deal()["beacon_signature"] == BEACON.sign(named)


def test_a_relays_fault_delays_play_and_costs_nobody_a_seat_or_a_bank(server, time, relay):
    table = server.table("ada", "bo", "cy", betting_seconds=60, **GAME_3)
    created, idle = create(server).json(), server.table("di", "ed", turn_seconds=50, **GAME_3)
    named = table.start()["beacon_round"]
    first = table.do("place_bet", "bet", player="bo", round=1, amount=5)
    relay.fault = "down"
    stop_waiting(server)
    time.wait(40)
    assert problem(table.send("place_bet", player="cy", round=1, amount=5)) == UNAVAILABLE
    assert (table.do("place_bet", "bet", player="bo", round=1, amount=5), create(server).json()) == (first, created)
    assert "polish_bank_beacon_lag_seconds 0.0" not in server.http.get("/metrics").text

    time.wait(100)
    eventually(lambda: table.get()["phase"] == "dealing" and types_after(idle, 4))
    assert types_after(table, first["table"]["version"]) == ["turn_restarted", "betting_closed"]
    assert types_after(idle, 4) == ["turn_restarted"]
    relay.mend()
    assert table.await_deal()["beacon_signature"] == BEACON.sign(named)


def test_a_process_that_is_in_touch_knows_that_another_turned_a_bet_away(bank, server, time):
    table = server.table("ada", "bo", **GAME_3)
    started = table.start()
    with closing(Relay(time)) as broken:
        broken.fault = "down"
        cut_off = bank.app(now=time, beacon_url=broken.url)
        stop_waiting(cut_off)
        assert problem(table.via(cut_off).send("place_bet", player="bo", round=1, amount=5)) == UNAVAILABLE
        cut_off.kill()
    time.wait(10)
    assert eventually(lambda: types_after(table, started["version"])) == ["turn_restarted", "round_voided"]


def test_with_a_sound_relay_a_punter_who_dawdles_is_sat_out_even_by_a_new_process(bank, patient_server, time, relay):
    table = patient_server.table("ada", "bo", **GAME_3)
    started = table.start()
    patient_server.kill()
    time.wait(10)
    relay.slow_by = 0.6
    table = table.via(bank.app(PATIENT, now=time, beacon_url=relay.url))
    assert eventually(lambda: types_after(table, started["version"])) == ["player_sat_out", "round_voided"]


def test_being_out_of_touch_is_an_outage_only_from_the_second_look(bank, patient_server, relay):
    relay.fault, relays, call = "down", patient_server.service.beacons, patient_server.http.blocking_portal.call
    assert news(patient_server).why_out_of_touch
    for losses in 0, 1:
        call(relays.tick)
        assert bank.sql("SELECT count(*) FROM beacon_contact") == [(losses,)]


def test_a_slow_clock_takes_no_bet(server, relay):
    table = server.table("ada", "bo", betting_seconds=600, **GAME_3)
    table.start()
    relay.ahead_by = 4
    stop_waiting(server)
    eventually(lambda: news(server).why_out_of_touch)
    refused = table.send("place_bet", player="bo", round=1, amount=5)
    assert (problem(refused), "clock is slow" in refused.json()["detail"]) == (UNAVAILABLE, True)


def test_no_bet_is_taken_on_a_round_that_has_been_seen(server, relay, monkeypatch):
    table = server.table("ada", "bo", **GAME_3)
    table.start()
    monkeypatch.setattr(follower.Follower, "why_out_of_touch", lambda _: None)
    relay.ahead_by = 15
    stop_waiting(server)
    eventually(lambda: news(server).newest_round >= table.get()["beacon_round"])
    assert problem(table.send("place_bet", player="bo", round=1, amount=5)) == UNAVAILABLE


@pytest.mark.parametrize(("fault", "status"), [("down", "voided"), (None, "settled")])
def test_after_the_hour_a_round_is_voided_only_if_it_cannot_be_dealt(bank, server, time, relay, fault, status):
    table = server.table("ada", "bo", **GAME_3)
    table.bet(bo=5)
    server.kill()
    relay.fault, relay.slow_by = fault, 0.3
    time.wait(3700)
    table = table.via(bank.app({"beacon_wait": 0.05 if fault else 30}, now=time, beacon_url=relay.url))
    if fault:
        offered = [action["command"] for action in table.get()["actions"]]
        assert {"void_round", "close_table"} <= set(offered)
        assert "void_round" not in [action["command"] for action in table.get(version=8)["actions"]]
    assert table.send("void_round", round=1, note="The beacon has died.").is_success == (status == "voided")
    assert table.await_deal()["status"] == status
    caveats = json.loads(bank.run("audit", "--json").stdout)["caveats"]
    assert list(caveats) == ["beacon_missed" if fault else "private_beacon"]


def test_a_restore_and_recover_leave_the_round_to_be_dealt_the_same(bank, server, time, relay):
    table = server.table("ada", "bo", **GAME_3)
    table.bet(bo=5)
    dump = bank.dump()
    time.wait(14)
    first = table.await_deal()
    server.kill()
    bank.restore(dump)
    assert "Voided 0" in bank.run("recover").stdout
    again = table.via(bank.app(now=time, beacon_url=relay.url)).await_deal()
    assert (again["status"], again["punter_cards"]) == ("settled", first["punter_cards"])


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"beacon": "quicknet"}, "JSON"),
        ({"beacon": '{"period": 3}'}, "public_key"),
        ({"beacon": json.dumps({"public_key": "00" * 96, "genesis_time": 0, "period": 3})}, "G2 point"),
        ({"beacon_url": ""}, "needs the addresses"),
        ({"beacon_url": "relay.example"}, "http or https"),
    ],
)
def test_a_setting_that_cannot_work_stops_the_server_with_its_cause(shared_bank, settings, cause):
    assert cause in shared_bank.run("serve", "--port", 0, status=2, **settings).stderr
