import json
import random
import subprocess
import sys

import polars as pl
import pytest
from deltalake import DeltaTable

from polish_bank_api import notebook
from polish_bank_api.analytics.export.datasets import SCHEMAS
from tests.exports import everything, everything_in_delta
from tests.parts.clocks import ManualTime
from tests.parts.commands import POLISH_BANK

# An export in small pages and commits, which is killed some milliseconds into its Nth call that changes a table.
KILLED_EXPORT = """
import os, sys, threading
from deltalake import DeltaTable, table
from polish_bank_api.analytics.export import delta_tables, lake
from polish_bank_api.cli import main
from polish_bank_api.log import commands, history
history.PAGE, commands.PAGE, lake.ROWS_PER_COMMIT = 29, 29, 300
delay, left = int(sys.argv.pop()) / 1000, int(sys.argv.pop())
def fatal(call):
    def counted(*arguments, **options):
        global left
        if (left := left - 1) == 0:
            threading.Timer(delay, os.kill, [os.getpid(), 9]).start()
        return call(*arguments, **options)
    return counted
delta_tables.write_deltalake, DeltaTable.create = fatal(delta_tables.write_deltalake), fatal(DeltaTable.create)
table.TableOptimizer.compact = fatal(table.TableOptimizer.compact)
main()
"""


@pytest.fixture(params=["folder", "s3"])
def place(request, tmp_path):
    return f"{request.getfixturevalue('bucket')}/a/history" if request.param == "s3" else str(tmp_path / "lake")


@pytest.fixture
def play(bank):
    """A function that plays on at three tables, with a refusal at each, over several dates."""
    time, rng = ManualTime(), random.Random(1)
    server = bank.app(now=time)
    tables = [server.table(deposit=20, labels={"room": room}) for room in "ab"]
    tables.append(server.table(game="polish_bank/2", deposit=20, turn_seconds=86_400, rake_bps=5000))

    def play():
        time.wait(4 * 3600)
        for table in tables:
            table.send("open_bank", player="nobody")
            table.play_at_random(rng.randrange(25), seed=rng.random())

    return play


def whole(bank, folder):
    notebook.export(folder, database_url=bank.url)
    return everything(folder)


def test_exports_with_kills_between_hold_one_whole_export_before_and_after_compaction(bank, play, place, tmp_path):
    rng, export = random.Random(1), ["export", place, "--format", "delta"]

    def killed(call, *options):
        command = [sys.executable, "-c", KILLED_EXPORT, *export, *options, str(call), str(rng.randrange(25))]
        return subprocess.run(command, env=bank.environment()).returncode

    # The first calls create the tables. A run may end before its Nth, if the last kill left it little to do.
    calls, kills = iter([1, 4, *(rng.randrange(1, 15) for _ in range(50))]), 0
    while kills < 12:
        play()
        status = killed(next(calls))
        assert status in {0, -9}
        kills += status == -9
    bank.run(*export)
    expected = whole(bank, tmp_path / "whole")
    assert all(expected.values())
    assert everything_in_delta(place) == expected

    assert killed(3, "--compact") == -9
    assert everything_in_delta(place) == expected
    bank.run(*export, "--compact")
    assert everything_in_delta(place) == expected
    assert len(DeltaTable(f"{place}/movements").file_uris()) == len({row[-1] for row in expected["movements"]})
    assert pl.read_delta(f"{place}/bets")["stake"].sum() == pl.read_parquet(tmp_path / "whole/bets")["stake"].sum()

    play()
    bank.run(*export)
    assert everything_in_delta(place) == whole(bank, tmp_path / "whole")
    (keys := tmp_path / "jwks.json").write_text(json.dumps(bank.servers[0].get("/.well-known/jwks.json")))
    assert "Audited 3 tables" in bank.run("audit", "--export", place, "--keys", keys).stdout
    assert notebook.report(place).rounds == notebook.report(tmp_path / "whole").rounds


def test_exports_at_once_lose_and_double_nothing(bank, play, place, tmp_path):
    command = [*POLISH_BANK, "export", place, "--format", "delta"]
    for _ in range(4):
        play()
        rivals = [
            subprocess.Popen([*command, *options], env=bank.environment(), stderr=subprocess.PIPE, text=True)
            for options in ([], [], ["--compact"])
        ]
        for rival in rivals:
            told = rival.communicate()[1]
            assert rival.returncode == 0 or (rival.returncode, "Another export" in told) == (2, True), told
    bank.run(*command[len(POLISH_BANK) :])
    assert everything_in_delta(place) == whole(bank, tmp_path / "whole")


def test_a_missing_bucket_gets_one_line(bank, bucket):
    told = bank.run("export", f"{bucket}-misspelt/history", "--format", "delta", status=2).stderr
    assert "NoSuchBucket" in told.splitlines()[-1]
    assert "holds no export" in bank.run("report", f"{bucket}/history", status=2).stderr


def test_an_export_to_s3_is_delta_and_lists_only_the_log_after_its_checkpoint(bank, play, bucket, caplog):
    play()
    bank.run("export", place := f"{bucket}/history")
    for name in [*SCHEMAS, "_manifest"]:
        DeltaTable(f"{place}/{name}").create_checkpoint()
    play()
    caplog.clear()
    bank.run("export", place)
    listings = [line for line in caplog.messages if "list-type" in line and "_delta_log" in line]
    assert listings
    assert [line for line in listings if "start-after" not in line] == []
