"""Interrupted commands, and processes that die."""

import os
import signal
import socket
import subprocess
from contextlib import closing, suppress

import psycopg
import pytest

from polish_bank_api.errors import UnusableError
from polish_bank_api.server.process import reserve
from tests.parts.commands import POLISH_BANK, clean_environment, run
from tests.parts.servers import Server, children, free_port
from tests.parts.waiting import eventually

SIGNALS = pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM], ids=["Ctrl-C", "SIGTERM"])
# A signal can land inside a library, whose clean-up then fails with an error of its own.
AUDIT_THAT_FAILS_WHEN_INTERRUPTED = """
import time
from polish_bank_api.cli import main
from polish_bank_api.log import history

def count(connection, *_):
    connection.pgconn.send_query(b"SELECT pg_sleep(1)")
    try:
        print(flush=True)
        while True:  # one long sleep would miss a signal that came just before it began
            time.sleep(0.01)
    finally:
        connection.execute("SELECT 1")
        raise RuntimeError("the clean-up failed")

history.last_position = count
main()
"""
# A new worker is sent its instructions only after it has started. Any thread may be the one that takes a signal.
SIMULATION_THAT_PAUSES_AFTER_STARTING_A_WORKER = """
import threading, time
from multiprocessing import util
from polish_bank_api.cli import main

def spawn(path, arguments, descriptors, spawn=util.spawnv_passfds):
    pid = spawn(path, arguments, descriptors)
    if "--multiprocessing-fork" in arguments:
        print(flush=True)
        time.sleep(1)
    return pid

util.spawnv_passfds = spawn
threading.Thread(target=threading.Event().wait, daemon=True).start()
main()
"""
AS_A_CONTAINERS_FIRST_PROCESS = """
import ctypes
from polish_bank_api.cli import main

PR_SET_CHILD_SUBREAPER = 36
ctypes.CDLL(None).prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
main()
"""


def start(command, env):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    return subprocess.Popen(
        list(map(str, command)),
        env=env,
        text=True,
        start_new_session=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),  # as at a terminal, however pytest was started
        **pipes,
    )


def assert_stops_quietly(process, number, send=os.killpg):
    send(process.pid, number)
    _, stderr = process.communicate(timeout=60)
    assert process.returncode == 128 + number, stderr
    assert [line for line in stderr.splitlines() if line and "━" not in line and "0/" not in line] == []


@SIGNALS
def test_an_interrupt_is_quiet_even_if_cleaning_up_fails(bank, number):
    process = start([POLISH_BANK[0], "-c", AUDIT_THAT_FAILS_WHEN_INTERRUPTED, "audit"], bank.environment())
    process.stdout.readline()
    assert_stops_quietly(process, number)


@SIGNALS
def test_a_command_that_waits_for_the_database_can_be_interrupted(bank, tmp_path, number):
    table_id = "00000000-0000-0000-0000-000000000001"
    commands = [["audit"], ["export", tmp_path / "out"], ["rounds"], ["replay", table_id], ["recover"]]
    waiting = "SELECT pid FROM pg_stat_activity WHERE datname = current_database() AND wait_event_type = 'Lock'"
    with psycopg.connect(bank.url) as blocker:
        blocker.execute("LOCK events")
        processes = [start([*POLISH_BANK, *command], bank.environment()) for command in commands]
        eventually(lambda: len(bank.sql(waiting)) == len(commands))
        for process in processes:
            assert_stops_quietly(process, number)
        eventually(lambda: not bank.sql(waiting), 10)


@SIGNALS
def test_a_simulation_can_be_interrupted_while_its_workers_start(number):
    process = start([*POLISH_BANK, "simulate", "--rounds", 10**8], clean_environment())
    eventually(lambda: children(process.pid))
    assert_stops_quietly(process, number)


@SIGNALS
def test_an_interrupt_leaves_no_worker_half_started(number):
    command = [POLISH_BANK[0], "-c", SIMULATION_THAT_PAUSES_AFTER_STARTING_A_WORKER, "simulate", "--rounds", 10**8]
    process = start(command, clean_environment())
    process.stdout.readline()
    assert_stops_quietly(process, number, send=os.kill)


@pytest.mark.parametrize("command", ["export out", "audit", "rounds", "keys list", "recover", "secrets rotate"])
def test_a_mistyped_home_is_not_given_a_database(tmp_path, monkeypatch, command):
    monkeypatch.chdir(tmp_path)
    [line] = run(*command.split(), status=2, env=clean_environment(home=tmp_path / "typo")).stderr.splitlines()
    assert line.startswith(f"There is no database in {tmp_path / 'typo'}.")
    assert list(tmp_path.iterdir()) == []


def test_a_local_database_that_dies_is_started_again(tmp_path):
    env = clean_environment(home=tmp_path)
    server = Server(
        [POLISH_BANK[0], "-c", AS_A_CONTAINERS_FIRST_PROCESS, "serve", "--port", "0"], env, tmp_path / "log"
    )
    try:
        server.connect((tmp_path / "api-key").read_text())
        table = server.table("ada")
        for version, number in enumerate([signal.SIGKILL, signal.SIGINT], 4):
            postmaster = (tmp_path / "postgres/postmaster.pid").read_text().split()[0]
            os.kill(int(postmaster), number)
            eventually(lambda times=version - 3: server.log.read_text().count("database has stopped") >= times)
            eventually(lambda key=str(version): table.send("buy_chips", key, player="ada", chips=1).is_success)
            assert table.get()["version"] == version
    finally:
        assert server.stop() == 0
        server.kill()
    assert not (tmp_path / "postgres/postmaster.pid").exists()


def test_a_workers_death_is_logged_and_workers_do_not_outlive_their_supervisor(bank):
    server = bank.serve("--workers", "2", command=POLISH_BANK)
    try:
        victim = min(server.workers())
        os.kill(victim, signal.SIGKILL)
        eventually(lambda: len(server.workers() - {victim}) == 2)
        eventually(lambda: [line for line in server.log_lines() if line["level"] == "error"])

        def port_is_free():
            with suppress(OSError), closing(socket.create_server(("127.0.0.1", server.http.base_url.port))):
                return True

        server.process.send_signal(signal.SIGKILL)
        eventually(port_is_free)
    finally:
        with suppress(ProcessLookupError):
            os.killpg(server.process.pid, signal.SIGKILL)


@pytest.mark.parametrize("is_chosen", [True, False], ids=["a chosen port", "a free port"])
def test_of_two_servers_that_start_together_only_one_has_the_port(shared_bank, is_chosen):
    with reserve("127.0.0.1", free_port() if is_chosen else 0) as starting:
        with pytest.raises(UnusableError, match="Cannot listen"), reserve("0.0.0.0", starting.port):
            pass
        assert "Cannot listen" in shared_bank.run("serve", "--port", starting.port, status=2).stderr


def test_a_server_can_start_at_once_on_the_port_of_one_that_has_stopped(bank):
    port = (first := bank.serve(port=free_port())).http.base_url.port
    assert first.stop() == 0
    assert bank.serve(port=port).get("/health/live") == {"status": "ok"}


def test_a_second_server_does_not_share_the_port(bank):
    port = bank.serve().http.base_url.port
    assert "Cannot listen" in bank.run("serve", "--port", port, status=2).stderr
