"""The audit in several processes. What it finds is tested with the disputes, the projections and the witness."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

from polish_bank_api import notebook
from polish_bank_api.audit import histories
from tests.parts.audits import audit_database, audit_export, codes, keys_of
from tests.parts.waiting import await_projections, eventually


@pytest.fixture
def tables(bank, monkeypatch):
    """Enough for many jobs, in the order of their ids."""
    monkeypatch.setattr(histories, "RECORDS_PER_JOB", 40)
    server = bank.app(follows_feed=True)
    tables = [server.table("ada", turn_seconds=600) for _ in range(12)]
    for seed, table in enumerate(tables):
        table.play_at_random(5 * seed, seed)
    await_projections(bank)
    return sorted(tables, key=lambda table: table.id)


def test_every_process_sees_the_moment_at_which_the_audit_began(bank, tables):
    [(records,)] = bank.sql("SELECT count(*) FROM events")

    def play_on(done, total):
        for table in tables:
            table.play_at_random(1, done)

    result = audit_database(bank, play_on, processes=2)
    assert (result.tables, result.records, result.findings) == (12, records, {})


def test_no_table_falls_between_two_jobs(bank, tables, tmp_path):
    bank.tamper(
        "UPDATE events SET receipt = NULL WHERE version = 1 AND table_id = ANY (%s::uuid[])",
        [t.id for t in tables[::2]],
    )
    bank.sql("DELETE FROM lobby")
    ghosts = ["00000000-0000-0000-0000-000000000000", "ffffffff-ffff-ffff-ffff-ffffffffffff"]
    bank.sql("INSERT INTO lobby SELECT unnest(%s::uuid[]), 1, true, 1, '{}', '{}'", ghosts)
    lies = {table.id: ["receipt"] for table in tables[::2]}
    assert (
        codes(audit_database(bank, processes=2))
        == {id: ["derived"] for id in [*ghosts, *(table.id for table in tables)]} | lies
    )

    notebook.export(tmp_path / "out", database_url=bank.url)
    result = audit_export(tmp_path / "out", keys_of(bank), processes=2)
    assert (codes(result), result.tables) == (lies, 12)


LONG_JOB = """
import os, time
from functools import partial
from polish_bank_api.cores import worker_processes
with worker_processes(1) as workers:
    print([workers.start(os.getpid).result()])
    workers.start(partial(time.sleep, 600)).result()
"""


@pytest.mark.parametrize("signal", [2, 9])
def test_a_worker_ends_with_its_parent_even_in_the_middle_of_a_job(signal):
    handled = "import signal; signal.signal(2, signal.default_int_handler)"  # even if the tests run in the background
    with subprocess.Popen([sys.executable, "-uc", handled + LONG_JOB], stdout=subprocess.PIPE) as parent:
        [worker] = json.loads(parent.stdout.readline())
        parent.send_signal(signal)
        parent.wait(30)
    status = Path(f"/proc/{worker}/status")
    eventually(lambda: not status.exists() or "zombie" in status.read_text())
