"""The operator's outage costs no player a turn."""

import asyncio
import signal
import time
from contextlib import closing
from datetime import UTC, datetime

import psycopg
import pytest
from litestar import Litestar

from polish_bank_api import notebook
from polish_bank_api.http.app import PolishBank
from tests.api.hosts.test_bounds import connect_to
from tests.servers import LOCK_THE_FEED, App, Bank, await_projections, eventually, problem, running_cluster

HOUSE = {"game": "polish_bank/2", "turn_seconds": 4}


def by_clock(table):
    return [record["event"]["type"] for record in table.records() if record["actor"] is None]


def sleep_past(deadline):
    time.sleep(max(0, (datetime.fromisoformat(deadline) - datetime.now(UTC)).total_seconds()) + 0.1)


def in_every_phase(server):
    """Tables that wait for a deposit, a round, a bet and a cut, and the last of their deadlines."""
    tables = [server.table("ada", "bo", **HOUSE) for _ in range(4)]
    tables[1].do("open_bank", player="ada")
    tables[2].start()
    return tables, tables[3].bet(bo=5)["deadline"]


def assert_each_turn_begins_again_once_and_then_times_out(tables):
    eventually(lambda: all(len(by_clock(table)) > 1 for table in tables))
    assert [by_clock(table)[:2] for table in tables] == [["turn_restarted", "player_sat_out"]] * len(tables)


@pytest.mark.parametrize("ending", [signal.SIGTERM, signal.SIGKILL])
def test_after_the_server_was_down_each_turn_begins_again(bank, ending, tmp_path):
    server = bank.serve()
    tables, deadline = in_every_phase(server)
    server.stop(ending)
    sleep_past(deadline)
    server = bank.serve()
    assert_each_turn_begins_again_once_and_then_times_out([table.via(server) for table in tables])

    assert "2 rounds: A turn began again" in bank.run("audit").stdout
    assert server.get(f"{tables[3].path}/evidence")["format"] == 2
    assert server.get(f"{tables[3].path}/rounds/1/evidence")["format"] == 2
    assert notebook.export(tmp_path / "export", database_url=bank.url)
    (keys := tmp_path / "jwks.json").write_bytes(server.http.get("/.well-known/jwks.json").content)
    bank.run("audit", "--export", tmp_path / "export", "--keys", keys)
    restarts = "SELECT count(*) FROM commands WHERE command = 'restart_turn' AND actor IS NULL"
    assert notebook.open_export(tmp_path / "export").sql(restarts).fetchall() == [(4,)]
    [bet] = notebook.decide_again(notebook.records(tmp_path / "export", tables[3].id)).to_pylist()
    assert bet["new_returned"] == bet["returned"]


def test_a_server_that_is_finishing_its_last_requests_times_nobody_out(bank):
    server = bank.serve()
    table = server.table("ada", "bo", **HOUSE | {"turn_seconds": 2})
    with connect_to(server) as slow:
        slow.sendall(
            f"POST /v1/tables HTTP/1.1\r\nAuthorization: Bearer {bank.key}\r\nContent-Length: 9\r\n\r\n".encode()
        )
        deadline = table.bet(bo=5)["deadline"]
        server.process.terminate()
        sleep_past(deadline)
        time.sleep(1.5)
        assert (server.process.poll(), bank.sql("SELECT name FROM commands WHERE actor IS NULL")) == (None, [])
    table = table.via(bank.serve())
    assert eventually(lambda: by_clock(table))[0] == "turn_restarted"


def test_an_application_that_is_slow_to_start_is_down_until_it_has(bank):
    table = bank.app().table("ada", "bo", **HOUSE | {"turn_seconds": 2})
    bank.close()

    async def warm_up():
        await asyncio.sleep(3.2)

    app = Litestar(plugins=[PolishBank(bank.url, bank.secrets_file)], on_startup=[warm_up], logging_config=None)
    bank.servers.append(server := App(app, bank.key))
    assert eventually(lambda: by_clock(table.via(server)))[0] == "turn_restarted"


def test_after_postgres_was_down_each_turn_begins_again_and_the_open_rounds_are_voided(tmp_path):
    with running_cluster(tmp_path) as cluster, closing(Bank(cluster, tmp_path).prepare()) as bank:
        tables, deadline = in_every_phase(server := bank.serve())
        cluster.run("pg_ctl", "stop", "--wait", "--mode=immediate")
        sleep_past(deadline)
        cluster.start()
        eventually(lambda: server.http.get(tables[0].path).is_success)
        assert_each_turn_begins_again_once_and_then_times_out(tables[:2])
        for table in tables[2:]:
            eventually(lambda table=table: server.get(f"{table.path}/rounds/1")["status"] == "voided")
            assert [record["event"]["type"] for record in table.records() if record["actor"] != "lobby"][:2] == [
                "turn_restarted",
                "round_voided",
            ]


@pytest.mark.parametrize("silences", [[3.1], [2, 2]])
def test_an_outage_that_ends_before_the_deadline_counts_too_even_if_one_beat_got_through(bank, silences):
    table = bank.serve().table("ada", "bo", **HOUSE | {"turn_seconds": 6})
    with psycopg.connect(bank.url) as blocker:
        blocker.execute(LOCK_THE_FEED)
        for number, seconds in enumerate(silences):
            if number:
                blocker.execute("SELECT beat(false)")
            time.sleep(seconds)
    assert eventually(lambda: by_clock(table))[0] == "turn_restarted"


def test_a_full_disk_is_an_outage_although_empty_commits_succeed(bank):
    servers = [bank.serve(), bank.serve()]
    table = servers[0].table("ada", "bo", **HOUSE)
    bank.sql("""
        CREATE FUNCTION no_space() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RAISE disk_full; END';
        CREATE TRIGGER no_space AFTER INSERT ON events FOR EACH ROW EXECUTE FUNCTION no_space()""")
    time.sleep(0.5)
    assert problem(table.send("open_bank", player="ada")) == (503, "unavailable")
    bank.sql("DROP FUNCTION no_space CASCADE")
    assert eventually(lambda: by_clock(table))[0] == "turn_restarted"


def test_a_late_bet_is_taken_after_the_restart_and_its_round_is_still_found_by_its_start(bank):
    server = bank.serve()
    table = server.table("ada", "bo", **HOUSE)
    deadline = table.start()["deadline"]
    server.kill()
    bank.sql("UPDATE lobby SET deadline = NULL")  # so that only the command can set the clock off
    sleep_past(deadline)
    table = table.via(server := bank.serve())
    table.do("place_bet", player="bo", round=1, amount=5)
    assert by_clock(table) == ["turn_restarted"]
    await_projections(bank)
    assert bank.sql("SELECT count(*), count(DISTINCT started_at) FROM round_players") == [(2, 1)]


def test_there_is_no_outage_while_another_process_serves_or_for_an_idle_table(bank):
    stopping, staying = bank.serve(), bank.serve()
    table = stopping.table("ada", "bo", **HOUSE).via(staying)
    stopping.kill()
    assert eventually(lambda: by_clock(table))[0] == "player_sat_out"

    idle = staying.table(**HOUSE, idle_seconds=4)
    closes_at = idle.get()["closes_at"]
    staying.kill()
    sleep_past(closes_at)
    idle = idle.via(bank.serve())
    assert eventually(lambda: by_clock(idle)) == ["table_closed"]
