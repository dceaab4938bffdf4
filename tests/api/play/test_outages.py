"""The operator's outage costs no player a turn. The time is driven, and Postgres's too, so nothing here sleeps."""

import asyncio
import json
import shutil
import uuid
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from datetime import datetime

import psycopg
import pytest
from litestar import Litestar

from polish_bank_api import notebook
from polish_bank_api.http.app import PolishBank
from polish_bank_api.play import queues
from polish_bank_api.timing.clock import Clock
from tests.parts.banks import LOCK_THE_FEED, Bank
from tests.parts.callers import Device, problem
from tests.parts.clocks import DrivenTime
from tests.parts.clusters import running_cluster
from tests.parts.servers import App
from tests.parts.waiting import await_projections, eventually
from tests.relay import Relay

HOUSE = {"game": "polish_bank/2", "turn_seconds": 4}
UNAVAILABLE = 503, "unavailable"


@pytest.fixture
def time(bank):
    return DrivenTime(bank)


def by_clock(table):
    return [record["event"]["type"] for record in table.records() if record["actor"] is None]


def first_by_clock(table):
    return eventually(lambda: by_clock(table))[0]


def in_every_phase(server):
    """Tables that wait for a deposit, a round, a bet and a cut."""
    tables = [server.table("ada", "bo", **HOUSE) for _ in range(4)]
    tables[1].do("open_bank", player="ada")
    tables[2].start()
    tables[3].bet(bo=5)
    return tables


def assert_each_turn_begins_again_once_and_then_times_out(time, tables):
    assert list(map(first_by_clock, tables)) == ["turn_restarted"] * len(tables)
    time.wait(4)
    eventually(lambda: all(len(by_clock(table)) > 1 for table in tables))
    assert [by_clock(table)[1] for table in tables] == ["player_sat_out"] * len(tables)


def await_backends_of_dead_processes(bank):
    connected = "SELECT count(*) FROM heartbeats JOIN pg_stat_activity ON pid = backend"
    eventually(lambda: bank.sql(connected) == [(sum(app.is_running for app in bank.servers),)])


def await_a_waiting_move(server):
    eventually(lambda: server.call(server.service.queues.longest_wait) is not None)


@pytest.mark.parametrize("end", [App.kill, App.crash])
def test_after_the_server_was_down_each_turn_begins_again(bank, time, end, tmp_path):
    tables = in_every_phase(server := time.app())
    end(server)
    await_backends_of_dead_processes(bank)
    time.wait(5)
    server = time.app()
    assert_each_turn_begins_again_once_and_then_times_out(time, [table.via(server) for table in tables])

    assert "2 rounds: A turn began again" in bank.run("audit").stdout
    assert notebook.export(tmp_path / "export", database_url=bank.url)
    (keys := tmp_path / "jwks.json").write_bytes(server.http.get("/.well-known/jwks.json").content)
    bank.run("audit", "--export", tmp_path / "export", "--keys", keys)
    restarts = "SELECT count(*) FROM commands WHERE command = 'restart_turn' AND actor IS NULL"
    assert notebook.open_export(tmp_path / "export").sql(restarts).fetchall() == [(4,)]
    [bet] = notebook.decide_again(notebook.records(tmp_path / "export", tables[3].id)).to_pylist()
    assert bet["new_returned"] == bet["returned"]


def test_a_server_that_is_finishing_its_last_requests_times_nobody_out(time):
    table = (server := time.app()).table("ada", "bo", **HOUSE)
    server.call(server.service.begin_shutdown)
    time.wait(6)
    server.call(server.service._end_overdue_turns)
    assert by_clock(table) == []
    assert first_by_clock(table.via(time.app())) == "turn_restarted"


@pytest.mark.parametrize(("silence", "is_outage"), [(0.9, False), (1.1, True)])
@pytest.mark.parametrize("has_died", [True, False])
def test_a_process_that_goes_after_a_stall_still_leaves_an_outage(bank, time, silence, is_outage, has_died):
    """It may have held a move for all that time, which leaves its player none to retry."""
    gone, other = str(uuid.uuid4()), str(uuid.uuid4())

    def is_beat_in_outage(process, is_serving=True):
        beat = {"process": process, "is_serving": is_serving, "answered_through": time.seconds, "has_failed": False}
        beat |= {"longest_stall": 1, "silent_process_life": 30}
        [(is_in_outage,)] = bank.sql("SELECT (beat(%s) ->> 'since')::timestamptz = database_time()", json.dumps(beat))
        return is_in_outage

    is_beat_in_outage(gone)
    time.jump(0.4)
    assert not is_beat_in_outage(other)
    time.jump(silence - 0.4)
    if has_died:
        bank.sql("UPDATE heartbeats SET backend = 0 WHERE process = %s", gone)
    assert (is_beat_in_outage(other) if has_died else is_beat_in_outage(gone, is_serving=False)) == is_outage
    assert bank.sql("SELECT count(*) FROM heartbeats WHERE process = %s", gone) == [(0,)]


def test_an_application_that_is_slow_to_start_is_down_until_it_has(bank, time):
    table = time.app().table("ada", "bo", **HOUSE)
    bank.close()

    async def warm_up():
        for _ in range(10):
            await plugin.service.heartbeat.beat()
            await asyncio.to_thread(time.jump, 0.5)

    clock = Clock(monotonic=lambda: time.seconds, system=lambda: time.seconds)
    plugin = PolishBank(bank.url, bank.secrets_file, _clock=clock)
    bank.servers.append(server := App(Litestar(plugins=[plugin], on_startup=[warm_up], logging_config=None), bank.key))
    assert first_by_clock(table.via(server)) == "turn_restarted"


def test_after_postgres_was_down_each_turn_begins_again_and_the_open_rounds_are_voided(tmp_path):
    with running_cluster(tmp_path) as cluster, closing(Bank(cluster, tmp_path).prepare()) as bank:
        time = DrivenTime(bank)
        tables = in_every_phase(server := time.app())
        with server.standing_still():
            cluster.run("pg_ctl", "stop", "--wait", "--mode=fast")
            cluster.start()
            time.wait(5, standing_still=[server])
        eventually(lambda: server.http.get(tables[0].path).is_success)
        for table in tables[2:]:
            eventually(lambda table=table: server.get(f"{table.path}/rounds/1")["status"] == "voided")
            assert [record["event"]["type"] for record in table.records() if record["actor"] != "lobby"][:2] == [
                "turn_restarted",
                "round_voided",
            ]
        assert_each_turn_begins_again_once_and_then_times_out(time, tables[:2])


@pytest.mark.parametrize(("stall", "ending"), [(1, "player_sat_out"), (1.1, "turn_restarted")])
def test_standing_still_for_over_a_second_is_an_outage_even_if_it_ends_before_the_deadline(time, stall, ending):
    table = time.app().table("ada", "bo", **HOUSE)
    time.wait(0.5)
    time.jump(stall)
    table.server.call(table.server.service.heartbeat.beat)
    time.wait(3)
    assert first_by_clock(table) == ending


@pytest.mark.parametrize("seconds", [2, 20])
def test_a_move_in_the_socket_of_a_process_that_stands_still_is_not_timed_out_by_another(time, seconds):
    stalled, other = time.app(), time.app()
    table = other.table("ada", "bo", **HOUSE | {"turn_seconds": seconds})
    with ThreadPoolExecutor(1) as thread:
        with stalled.standing_still():
            time.wait(seconds - 1, standing_still=[stalled])
            answer = thread.submit(table.via(stalled).do, "open_bank", player="ada")
            time.wait(1, standing_still=[stalled])
            assert first_by_clock(table) == "turn_restarted"
        assert answer.result()["table"]["phase"] == "between_rounds"


def test_a_time_out_waits_until_every_process_has_beaten_since_the_deadline(time):
    slow, other = time.app(), time.app()
    table = other.table("ada", "bo", **HOUSE)
    time.wait(3.5)
    with slow.standing_still():
        time.wait(0.75, standing_still=[slow])
        other.tick()
        assert by_clock(table) == []
    assert first_by_clock(table) == "player_sat_out"


def test_a_move_that_arrived_in_time_counts_although_it_is_decided_after_the_deadline(bank, time):
    table = (server := time.app()).table("ada", "bo", **HOUSE)
    time.wait(3.5)
    arrived_at = time()
    with ThreadPoolExecutor(2) as threads, psycopg.connect(bank.url) as blocker:
        blocker.execute(LOCK_THE_FEED)
        threads.submit(table.do, "buy_chips", player="bo", chips=1)
        await_a_waiting_move(server)
        answer = threads.submit(table.do, "open_bank", player="ada")
        eventually(lambda: server.service.queues._count == 2)
        time.jump(0.9)
        blocker.rollback()
        [opened] = answer.result()["events"]
    assert (datetime.fromisoformat(opened["occurred_at"]), by_clock(table)) == (arrived_at, [])


def test_a_move_that_is_turned_away_for_load_is_an_outage(time, monkeypatch):
    busy, other = time.app(), time.app()
    table = other.table("ada", "bo", **HOUSE)
    time.wait(2.5)
    with monkeypatch.context() as patch:
        patch.setattr(queues, "MAX_WAITING", 0)
        assert problem(table.via(busy).send("open_bank", player="ada")) == (503, "overloaded")
    time.wait(1.5)
    table.do("open_bank", player="ada")
    assert by_clock(table) == ["turn_restarted"]


def test_a_move_that_waits_for_over_a_second_is_an_outage_although_the_beats_go_on(bank, time):
    server = time.app()
    held_up, table = server.table("ada"), server.table("ada", "bo", **HOUSE)
    held_up.via(time.app()).do("join", player="bo", chips=1)
    with ThreadPoolExecutor(1) as thread, psycopg.connect(bank.url) as blocker:
        blocker.execute("SELECT FROM claims WHERE slot = claim_slot(%s) FOR UPDATE", [held_up.id])
        answer = thread.submit(held_up.do, "open_bank", player="ada")
        await_a_waiting_move(server)
        time.wait(1.5)
        blocker.rollback()
        answer.result()
    time.wait(2.5)
    assert first_by_clock(table) == "turn_restarted"


def test_a_tokens_429_is_no_outage(time, monkeypatch):
    table = (server := time.app({"rate_limit_wait": 0})).table("ada", "bo", **HOUSE)
    time.wait(1)
    monkeypatch.setattr("polish_bank_api.access.rate_limits.BURST", 0)
    assert problem(table.via(server.device("ada")).send("open_bank", player="ada")) == (429, "too_many_requests")
    time.wait(3)
    assert first_by_clock(table) == "player_sat_out"


def test_one_token_cannot_fill_a_queue(bank, time):
    table = (server := time.app()).table("ada", "bo", **HOUSE)
    device = table.via(server.device("stranger"))
    with ThreadPoolExecutor(queues.MAX_OF_A_PLAYER + 1) as threads, psycopg.connect(bank.url) as blocker:
        blocker.execute(LOCK_THE_FEED)
        threads.submit(table.do, "buy_chips", player="bo", chips=1)
        await_a_waiting_move(server)
        waiting = [threads.submit(device.send, "sit_in", player="stranger") for _ in range(queues.MAX_OF_A_PLAYER)]
        eventually(lambda: server.service.queues._count == queues.MAX_OF_A_PLAYER + 1)
        assert problem(device.send("sit_in", player="stranger")) == (429, "too_many_requests")
        blocker.rollback()
    assert {problem(each.result()) for each in waiting} == {problem(device.send("sit_in", player="stranger"))}
    time.wait(4)
    assert first_by_clock(table) == "player_sat_out"


def test_late_moves_at_many_tables_do_not_wait_for_each_other(time):
    server, tables = time.app({"beat_interval": 600, "longest_stall": 600}), []
    for _ in range(5):
        tables.append(server.table("ada", "bo", **HOUSE))
        time.wait(0.05)
    time.wait(3.7)
    with ThreadPoolExecutor(5) as threads:
        answers = []
        for table in tables:
            time.jump(0.051)
            answers.append(threads.submit(table.send, "buy_chips", player="bo", chips=1))
            eventually(lambda table=table: table.id in server.service.queues._held_tables)
        server.call(server.service.heartbeat.beat)
        assert [answer.result(30).status_code for answer in answers] == [200] * 5
    assert {by_clock(table)[0] for table in tables} == {"player_sat_out"}


def test_a_move_whose_token_cannot_be_checked_for_a_missed_rotation_is_an_outage(bank, time, tmp_path):
    current, old_file = time.app(), shutil.copy(bank.secrets_file, tmp_path / "old.json")
    bank.run("secrets", "rotate")
    bank.secrets_file = old_file
    table, lagging = current.table("ada", "bo", **HOUSE), time.app()
    time.wait(1)
    device = Device(lagging.http, current.device("ada").token)
    assert problem(table.via(device).send("open_bank", player="ada")) == UNAVAILABLE
    time.wait(3)
    assert first_by_clock(table) == "turn_restarted"


def test_a_full_disk_is_an_outage_although_empty_commits_succeed(bank, time):
    table = [time.app(), time.app()][0].table("ada", "bo", **HOUSE)
    bank.sql("""
        CREATE FUNCTION no_space() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RAISE disk_full; END';
        CREATE TRIGGER no_space AFTER INSERT ON events FOR EACH ROW EXECUTE FUNCTION no_space()""")
    time.wait(0.5)
    assert problem(table.send("open_bank", player="ada")) == UNAVAILABLE
    bank.sql("DROP FUNCTION no_space CASCADE")
    time.wait(3.5)
    assert first_by_clock(table) == "turn_restarted"


def test_a_late_bet_is_taken_after_the_restart_and_its_round_is_still_found_by_its_start(bank, time):
    table = time.app().table("ada", "bo", **HOUSE)
    table.start()
    bank.close()
    bank.sql("UPDATE lobby SET deadline = NULL")  # so that only the command can set the clock off
    time.wait(5)
    table = table.via(time.app(follows_feed=True))
    table.do("place_bet", player="bo", round=1, amount=5)
    assert by_clock(table) == ["turn_restarted"]
    await_projections(bank)
    assert bank.sql("SELECT count(*), count(DISTINCT started_at) FROM round_players") == [(2, 1)]


@pytest.mark.parametrize(("dies_at", "ending"), [(0.5, "player_sat_out"), (3, "turn_restarted")])
def test_one_process_dying_spoils_a_turn_only_if_a_lost_move_has_no_time_to_be_retried(bank, time, dies_at, ending):
    dying, staying = time.app(), time.app()
    table = staying.table("ada", "bo", **HOUSE)
    time.wait(dies_at)
    dying.crash()
    await_backends_of_dead_processes(bank)
    time.wait(4 - dies_at)
    assert first_by_clock(table) == ending


def test_a_process_that_is_silent_but_still_connected_is_forgotten_in_the_end(time):
    silent, other = time.app(), time.app({"silent_process_life": 3})
    with silent.standing_still():
        time.wait(4, standing_still=[silent])
        table = other.table("ada", "bo", **HOUSE)
        time.wait(4, standing_still=[silent])
        assert first_by_clock(table) == "player_sat_out"


def test_an_idle_table_closes_although_there_was_an_outage(bank, time):
    idle = time.app().table(**HOUSE, idle_seconds=4)
    bank.close()
    time.wait(5)
    assert first_by_clock(idle.via(time.app())) == "table_closed"


@pytest.mark.parametrize("lead", [4, -4])
def test_a_system_clock_that_is_a_little_wrong_changes_no_time(time, lead):
    wrong = time.app(system_lead=lead)
    table = wrong.table("ada", "bo", **HOUSE)
    time.wait(3.5)
    wrong.tick()
    [opened] = table.do("open_bank", player="ada")["events"]
    assert (datetime.fromisoformat(opened["occurred_at"]), by_clock(table)) == (time(), [])


def test_no_bet_is_taken_once_the_system_clock_says_that_the_cards_are_due_and_nobody_is_sat_out(time):
    with closing(Relay(time)) as relay:
        server = time.app({"beacon_wait": 30}, beacon_url=relay.url)
        table = server.table("ada", "bo", game="polish_bank/3", betting_seconds=2)
        table.start()
        time.wait(1)
        server.system_lead.seconds = 4.5
        assert problem(table.send("place_bet", player="bo", round=1, amount=5)) == UNAVAILABLE
        time.wait(1)
        assert eventually(lambda: by_clock(table)) == ["turn_restarted", "round_voided"]


@pytest.mark.parametrize(("lead", "words"), [(86_400, "86,400 s ahead"), (-600, "600 s behind")])
def test_a_process_whose_clock_is_far_out_stores_nothing_says_so_and_is_unready(time, lead, words, caplog):
    table = (server := time.app()).table("ada", "bo", turn_seconds=600)
    before = table.bet(bo=5)

    server.system_lead.seconds = lead
    assert problem(table.send("cut", "k", player="bo", round=1, position=1)) == UNAVAILABLE
    assert problem(server.http.post("/v1/tables", json={"rules": {"deposit": 2}})) == UNAVAILABLE
    assert words in server.http.get("/health/ready").json()["detail"]
    assert any(words in record.message for record in caplog.records if record.levelname == "ERROR")
    assert table.get() == before

    server.system_lead.seconds = 0
    assert server.get("/health/ready") == {"status": "ok"}
    assert table.do("cut", "k", player="bo", round=1, position=1)["events"][0]["event"]["player"] == "bo"


def test_a_process_is_ready_again_only_once_the_others_know_to_wait_for_it(time, bank):
    server = time.app({"beat_interval": 3600})
    server.system_lead.seconds = 600
    time.wait(0.5)
    assert bank.sql("SELECT count(*) FROM heartbeats") == [(0,)]

    server.system_lead.seconds = 0
    assert server.get("/health/ready") == {"status": "ok"}
    assert bank.sql("SELECT count(*) FROM heartbeats") == [(1,)]
