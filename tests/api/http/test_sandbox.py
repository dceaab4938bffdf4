import os
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from datetime import datetime, timedelta
from pathlib import Path

import pytest

import polish_bank as pb
from polish_bank.verdicts import NoVerdictError
from tests.parts.callers import problem
from tests.parts.commands import ROOT, clean_environment, run
from tests.parts.servers import start_sandbox
from tests.parts.waiting import eventually
from tests.receiver import Receiver


def rig(table, route, **body):
    return table.server.http.post(f"/v1/sandbox/tables/{table.id}/{route}", json=body)


def winner_of(answer):
    return next(record["event"]["winner"] for record in answer["events"] if "winner" in record["event"])


def verdict(table, round, keys_of):
    evidence = pb.read_evidence(table.server.http.get(f"{table.path}/rounds/{round}/evidence").content)
    return pb.verify(evidence, pb.read_keys(keys_of.http.get("/.well-known/jwks.json").content)).verdict


@pytest.mark.parametrize("game", ["polish_bank/1", "polish_bank/2"])
def test_the_chosen_side_wins_and_the_evidence_verifies_only_with_the_sandboxs_keys(sandbox, server, game):
    table = sandbox.table("ada", "bo", game=game)
    for winner in ["punters", "banker", "punters"] * 5:
        assert rig(table, "next-deal", winner=winner).json() == {"table_id": table.id, "winner": winner}
        assert winner_of(table.round(bo=1)) == winner
    assert verdict(table, 15, sandbox) == "verified"
    with pytest.raises(NoVerdictError, match="lacks the key"):
        verdict(table, 15, server)


def test_a_choice_outlasts_refusals_and_the_clock_and_is_then_used_up(sandbox):
    table = sandbox.table("ada", "bo", turn_seconds=600)
    rig(table, "next-deal", winner="punters")
    rig(table, "time-out", version=table.bet(bo=1)["version"]).raise_for_status()
    early = table.send("cut", "early", player="bo", round=2, position=5)
    table.bet(bo=1)
    assert table.send("cut", "early", player="bo", round=2, position=5).content == early.content
    assert problem(table.send("cut", player="ada", round=2, position=5)) == (409, "not_cutter")
    cut = {"player": "bo", "round": 2, "position": 5, "entropy": "e" * 16}
    first = table.do("cut", "k", **cut)
    assert (winner_of(first), first["events"][0]["event"]["entropy"] != "e" * 16) == ("punters", True)

    table.bet(bo=1)
    assert table.do("cut", **cut | {"round": 3})["events"][0]["event"]["entropy"] == "e" * 16
    rig(table, "next-deal", winner="banker")
    assert [table.do("cut", key, **cut) for key in ("k", '"k"')] == [first, first]
    assert problem(table.send("cut", "k", **cut | {"position": 6})) == (422, "idempotency_key_reused")


def test_a_time_out_is_dated_at_the_deadline_happens_once_and_moves_no_other_tables_clock(sandbox):
    table, other = sandbox.table("ada", "bo", turn_seconds=600), sandbox.table("ada", "bo", turn_seconds=600)
    before, untouched = table.start(), other.start()
    answer = rig(table, "time-out", version=before["version"]).json()
    assert {(record["occurred_at"], record["actor"]) for record in answer["events"]} == {(before["deadline"], None)}
    assert problem(rig(table, "time-out", version=before["version"])) == (409, "time_out_not_due")
    later = table.do("buy_chips", player="bo", chips=1)["events"][0]["occurred_at"]
    assert (
        timedelta() <= datetime.fromisoformat(later) - datetime.fromisoformat(before["deadline"]) < timedelta(minutes=5)
    )
    assert (verdict(table, 1, sandbox), other.get()) == ("verified", untouched)


@pytest.mark.parametrize("game", ["polish_bank/1", "polish_bank/3"])
def test_a_time_out_is_answered_to_its_caller_whatever_else_waits_at_the_table(sandbox, game):
    betting = {"betting_seconds": 600} if game == "polish_bank/3" else {}
    table = sandbox.table("ada", "bo", game=game, turn_seconds=600, **betting)
    with ThreadPoolExecutor(8) as threads:
        for _ in range(5):
            version = table.bet(bo=1)["version"]
            refused = [threads.submit(table.send, "buy_chips", player="nobody", chips=1) for _ in range(24)]
            refused[0].result()
            answer = rig(table, "time-out", version=version)
            assert answer.is_success, answer.text
            assert answer.json()["events"][0]["version"] == version + 1
            assert {each.result().status_code for each in refused} == {409}


def test_an_idle_table_can_be_closed_and_one_without_a_clock_cannot_time_out(sandbox):
    idle, untimed = sandbox.table("ada", game="polish_bank/2", idle_seconds=3600), sandbox.table("ada", "bo")
    assert rig(idle, "time-out", version=idle.get()["version"]).json()["table"]["phase"] == "closed"
    for table in idle, untimed:
        assert problem(rig(table, "time-out", version=table.get()["version"])) == (409, "time_out_not_due")


def test_a_clock_that_was_moved_on_keeps_running(sandbox):
    table = sandbox.table(*(f"p{number}" for number in range(12)), seats=12, turn_seconds=3)
    state = table.get()
    for _ in range(11):  # which puts it 33 seconds ahead, with one turn left
        state = rig(table, "time-out", version=state["version"]).json()["table"]
    due = datetime.fromisoformat(state["deadline"])
    eventually(lambda: table.get()["deadline"] is None)
    assert datetime.now(due.tzinfo) < due


@pytest.mark.parametrize("route", ["next-deal", "time-out"])
def test_other_servers_have_no_such_routes_and_do_not_know_the_key(server, sandbox, route):
    table, headers = server.table(), {"Authorization": "Bearer pb_sandbox"}
    assert problem(rig(table, route, winner="punters")) == (404, "not_found")
    assert problem(server.http.post(f"/v1/sandbox/tables/{table.id}/{route}", headers=headers)) == (404, "not_found")
    assert problem(server.http.get(table.path, headers=headers)) == (401, "unauthorized")
    body = {"winner": "banker"} if route == "next-deal" else {"version": 1}
    assert problem(rig(table.via(sandbox), route, **body)) == (404, "table_not_found")
    assert [each.http.get("/v1/odds").headers.get("polish-bank-sandbox") for each in (server, sandbox)] == [
        None,
        "true",
    ]


@contextmanager
def inherited_hang_up(action):
    """What a program that starts meanwhile does on SIGHUP, however pytest was started."""
    before = signal.signal(signal.SIGHUP, action)
    try:
        yield
    finally:
        signal.signal(signal.SIGHUP, before)


def test_under_nohup_it_outlives_its_terminal(tmp_path):
    with inherited_hang_up(signal.SIG_IGN):
        server = start_sandbox(tmp_path, is_forked=False)
    try:
        server.process.send_signal(signal.SIGHUP)
        with pytest.raises(subprocess.TimeoutExpired):
            server.process.wait(2)
        assert server.table("ada").get()["version"] == 3
    finally:
        assert server.stop() == 0


def test_it_opens_nothing_that_is_configured_delivers_with_the_manuals_secret_and_leaves_nothing(tmp_path):
    secret = "whsec_" + (ROOT / "docs/sandbox.md").read_text().partition("`whsec_")[2].partition("`")[0]
    configured = {
        "home": tmp_path / "home",
        "secrets_file": tmp_path / "secrets",
        "database_url_file": tmp_path / "url",
    }
    with Receiver(secret=secret) as receiver:
        with inherited_hang_up(signal.SIG_DFL):
            server = start_sandbox(tmp_path, "--webhook", receiver.url, is_forked=False, **configured)
        try:
            assert "SANDBOX" in server.banner
            receiver.await_records(server.table("ada").records())
            scratch = Path(server.log.read_text().split()[5]).parent
            postmaster = Path("/proc") / (scratch / "postgres/postmaster.pid").read_text().split()[0]
        finally:
            assert server.stop(signal.SIGHUP) == 0
    assert (scratch.exists(), [path.name for path in tmp_path.iterdir()]) == (False, ["sandbox.log"])
    eventually(lambda: not (postmaster / "cwd").exists())


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--sandbox", "--workers", "2"], "takes no --workers"),
        (["--webhook", "http://127.0.0.1:1"], "--webhook is for --sandbox"),
        (["--sandbox", "--webhook", "here"], "starts with https://"),
    ],
)
def test_options_that_do_not_go_together_are_refused(options, cause, tmp_path):
    assert cause in run("serve", "--port", "0", *options, status=2, env=clean_environment(home=tmp_path)).stderr


def test_the_example_tests_pass_in_a_project_of_their_own(tmp_path):
    (tmp_path / "test_copied.py").write_bytes((ROOT / "examples/test_with_sandbox.py").read_bytes())
    env = clean_environment() | {"PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}"}
    done = subprocess.run([sys.executable, "-m", "pytest"], cwd=tmp_path, env=env, capture_output=True, text=True)
    assert " 5 passed" in done.stdout, done.stdout
