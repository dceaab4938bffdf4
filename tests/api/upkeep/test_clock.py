from concurrent.futures import ThreadPoolExecutor
from datetime import datetime

import pytest

from polish_bank_api.upkeep.time_outs import AT_ONCE
from tests.parts.callers import problem
from tests.parts.clocks import ManualTime
from tests.parts.servers import App
from tests.parts.waiting import eventually


@pytest.fixture
def time():
    return ManualTime()


def kinds(table):
    return [
        record["event"].get("reason") or record["event"]["type"] for record in table.records() if not record["actor"]
    ]


def test_the_clock_runs_unasked_on_the_real_time(bank):
    table = bank.app().table("ada", turn_seconds=1)
    assert eventually(lambda: kinds(table)) == ["timed_out"]


def test_two_instances_time_each_turn_out_once_and_then_let_the_clock_rest(bank, time):
    apps = [bank.app(now=time), bank.app(now=time)]
    table = apps[0].table("ada", "bo", "cy", turn_seconds=30, deposit=10)
    table.start()
    table.do("place_bet", player="bo", round=1, amount=1)
    with ThreadPoolExecutor() as threads:
        for _ in range(7):
            time.wait(30)
            list(threads.map(App.tick, apps))
    assert table.get()["deadline"] is None
    assert kinds(table) == ["betting_closed", "pack_cut", "cards_dealt", "round_settled", *["timed_out"] * 3]
    logged = apps[0].get("/v1/commands", table_id=table.id)["items"]
    assert [bool(command["receipt"]) for command in logged if command["command"] == "time_out"] == [True] * 5


def test_commands_leave_the_stored_deadline_alone_and_the_clock_postpones_it(bank, time):
    app = bank.app(now=time)
    table = app.table("ada", "bo", turn_seconds=30)
    first = bank.sql("SELECT xmin::text, deadline FROM lobby")
    time.wait(20)
    deadline = datetime.fromisoformat(table.bet(bo=1)["deadline"])
    assert bank.sql("SELECT xmin::text, deadline FROM lobby") == first
    bank.run("audit")

    time.wait(29.999)
    app.tick()
    assert (kinds(table), bank.sql("SELECT deadline FROM lobby")) == ([], [(deadline,)])
    time.wait(1)
    app.tick()
    assert kinds(table)[0] == "pack_cut"
    bank.sql("UPDATE lobby SET deadline = deadline + interval '1 hour'")
    assert "`lobby` does not follow" in bank.run("audit", status=1).stdout


def test_deadlines_survive_a_restart_and_a_broken_table_stops_no_other_clock(bank, time, caplog):
    app = bank.app(now=time)
    broken, sound = app.table("ada", turn_seconds=30), app.table("ada", turn_seconds=30)
    past_the_calendar = app.table("ada", turn_seconds=30)
    app.kill()
    last_moment = """regexp_replace(record::text, 'at":"[^"]*', 'at":"9999-12-31T23:59:59.999Z')::json"""
    bank.tamper(f"UPDATE events SET record = {last_moment} WHERE table_id = %s", past_the_calendar.id)
    bank.sql("UPDATE lobby SET open = false WHERE table_id = %s", past_the_calendar.id)
    bank.tamper("UPDATE events SET record = '{}' WHERE table_id = %s AND version = 2", broken.id)
    time.wait(30)
    app = bank.app(now=time)
    app.tick()
    assert kinds(sound.via(app)) == ["timed_out"]
    assert problem(app.http.get(broken.path)) == (500, "table_unreadable")
    assert [table["id"] for table in app.get("/v1/tables", open=True)["items"]] == [sound.id]
    assert f"The clock cannot run at table {broken.id}" in caplog.messages


def test_a_late_command_meets_the_table_as_the_clock_left_it(bank, time):
    table = bank.app(now=time).table("ada", "bo", turn_seconds=30)
    bank.sql("UPDATE lobby SET deadline = NULL")  # so that only the command can set the clock off
    time.wait(30)
    assert problem(table.send("open_bank", player="ada")) == (409, "not_banker")
    assert kinds(table) == ["timed_out"]


def test_many_deadlines_that_never_clear_do_not_starve_a_real_one(bank, time):
    app = bank.app(now=time)
    table = app.table("ada", turn_seconds=30)
    ghosts = "SELECT gen_random_uuid(), 0, true, 0, '{}', '{}', '2000-01-01' FROM generate_series(1, %s)"
    bank.sql(f"INSERT INTO lobby {ghosts}", 2 * AT_ONCE)
    time.wait(30)
    app.tick()
    assert kinds(table) == ["timed_out"]
