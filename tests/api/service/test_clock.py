import time
from datetime import UTC, datetime

from polish_bank_api.service.clock import AT_ONCE
from tests.servers import eventually, problem


def kinds(table):
    return [
        record["event"].get("reason") or record["event"]["type"] for record in table.records() if not record["actor"]
    ]


def test_two_processes_time_each_turn_out_once_and_then_let_the_clock_rest(server, other_server):
    table = server.table("ada", "bo", "cy", turn_seconds=2)
    table.start()
    table.do("place_bet", player="bo", round=1, amount=1)
    eventually(lambda: table.get()["deadline"] is None)
    assert kinds(table) == ["betting_closed", "pack_cut", "cards_dealt", "round_settled", *["timed_out"] * 3]
    logged = server.get("/v1/commands", table_id=table.id)["items"]
    assert [bool(command["receipt"]) for command in logged if command["command"] == "time_out"] == [True] * 5


def test_deadlines_survive_a_restart_and_a_broken_table_stops_no_other_clock(bank):
    server = bank.serve()
    broken, sound = server.table("ada", turn_seconds=3), server.table("ada", turn_seconds=3)
    server.kill()
    bank.tamper("UPDATE events SET record = '{}' WHERE table_id = %s AND version = 2", broken.id)
    server = bank.serve()
    eventually(lambda: kinds(sound.via(server)) == ["timed_out"])
    assert problem(server.http.get(broken.path)) == (500, "table_unreadable")
    assert [table["id"] for table in server.get("/v1/tables")["items"]] == [sound.id]
    assert any(broken.id in line["message"] for line in server.log_lines() if line["level"] == "error")


def test_a_late_command_meets_the_table_as_the_clock_left_it(bank):
    table = bank.serve().table("ada", "bo", turn_seconds=2)
    bank.sql("DELETE FROM deadlines")  # so that only the command can set the clock off
    time.sleep(max(0, (datetime.fromisoformat(table.get()["deadline"]) - datetime.now(UTC)).total_seconds()))
    assert problem(table.send("open_bank", player="ada")) == (409, "not_banker")
    assert kinds(table)[:1] == ["timed_out"]


def test_many_deadlines_that_never_clear_do_not_starve_a_real_one(bank):
    server = bank.serve("--quiet")
    for _ in range(AT_ONCE):
        server.table()
    bank.sql("INSERT INTO deadlines SELECT table_id, '2000-01-01' FROM lobby")
    table = server.table("ada", turn_seconds=1)
    assert eventually(lambda: kinds(table)) == ["timed_out"]
