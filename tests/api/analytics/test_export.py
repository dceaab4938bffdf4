import csv
import fcntl
import hashlib
import json
import os
import random
import resource
import subprocess
import sys
from datetime import timedelta
from pathlib import Path

import pytest

from polish_bank_api import notebook
from polish_bank_api.analytics.export.datasets import SCHEMAS
from tests.exports import everything, query
from tests.parts.banks import Bank
from tests.parts.clocks import ManualTime
from tests.parts.commands import POLISH_BANK
from tests.parts.forks import run_python

# An export in small pages and commits, which is killed at its Nth call that writes or moves a file.
KILLED_EXPORT = """
import os, sys
from polish_bank_api.analytics.export import folder, formats
from polish_bank_api.cli import main
from polish_bank_api.log import commands, history
history.PAGE, commands.PAGE, folder.ROWS_PER_COMMIT, left = 13, 13, 100, int(sys.argv.pop())
def fatal(call):
    def counted(*arguments):
        global left
        if (left := left - 1) == 0:
            os.kill(os.getpid(), 9)
        return call(*arguments)
    return counted
os.fsync, os.replace, formats.DataFile.write = fatal(os.fsync), fatal(os.replace), fatal(formats.DataFile.write)
main()
"""


def test_random_slices_with_kills_between_give_one_whole_export_and_the_apis_balances(bank, tmp_path):
    server, rng, sliced, kills = bank.app(), random.Random(1), tmp_path / "sliced", 0
    tables = [
        server.table(deposit=20, pack=pack, unit=unit) for pack, unit in [(52, "chips"), (32, "EUR"), (52, "EUR")]
    ]
    tables.append(server.table(game="polish_bank/2", deposit=20, turn_seconds=600, rake_bps=5000, max_bank_rounds=2))
    for turn in range(12):
        for table in tables:
            table.play_at_random(rng.randrange(30), seed=turn)
            table.send("open_bank", player="nobody")
        killed = run_python(["-c", KILLED_EXPORT, "export", sliced, rng.randrange(1, 90)], bank.environment())
        kills += killed.returncode == -9
        if any(sliced.glob("events/*/*")):
            assert query(sliced, "SELECT count(*) = count(DISTINCT feed_position) FROM events") == [(True,)]
    assert kills >= 6
    tables[0].do("close_table")
    bank.run("export", sliced)
    bank.run("export", tmp_path / "whole")
    assert everything(sliced) == everything(tmp_path / "whole")

    assert query(sliced, "SELECT record FROM events ORDER BY feed_position") == bank.sql(
        "SELECT record::text FROM events ORDER BY position"
    )
    assert query(sliced, "SELECT id, command, code FROM commands ORDER BY id") == bank.sql(
        "SELECT id, name, code FROM commands ORDER BY id"
    )
    assert query(sliced, "SELECT version FROM movements GROUP BY table_id, version HAVING sum(amount) <> 0") == []
    for table in map(lambda each: each.get(), tables):  # noqa: C417
        held = {("chips", seat["player"], seat["chips"]) for seat in table["seats"]}
        held |= {("stake", bet["player"], bet["amount"]) for bet in table["bets"]} | {
            ("bank", table["banker"], table["bank"])
        }
        sums = (
            f"SELECT account, player, sum(amount) AS chips FROM movements WHERE table_id = '{table['id']}' GROUP BY ALL"
        )
        assert set(query(sliced, f"FROM ({sums}) WHERE chips <> 0 AND account NOT IN ('wallet', 'house')")) == {
            each for each in held if each[2]
        }

    ended = [each for each in server.pages("/v1/rounds")[0] if each["status"] != "open"]
    columns = ["table_id", "round", "banker", "winner", "banker_card", "bank_before", "bank_after", "void_reason"]
    assert set(query(sliced, f"SELECT {', '.join(columns)} FROM rounds")) == {
        tuple(map(each.get, columns)) for each in ended
    }
    bets = {
        (each["table_id"], each["round"], bet["player"], bet["stake"], bet["returned"])
        for each in ended
        for bet in each["bets"]
    }
    assert set(query(sliced, "SELECT table_id, round, player, stake, returned FROM bets")) == bets
    from_rounds = """SELECT count(*), coalesce(sum(bank_after - bank_before), 0) FROM rounds r
                     WHERE (r.table_id, r.tenure) = (t.table_id, t.tenure)"""
    assert query(sliced, "SELECT table_id, version, rake FROM tenures WHERE rake > 0 ORDER BY ALL") == query(
        sliced, "SELECT table_id, version, amount FROM movements WHERE account = 'house' AND player ISNULL ORDER BY ALL"
    )
    assert set(
        query(
            sliced,
            "SELECT (t.rounds, paid_out + rake - deposit) = (n, gain) "
            f"FROM tenures t, LATERAL ({from_rounds}) s (n, gain)",
        )
    ) == {(True,)}

    files = json.loads((sliced / "manifest.json").read_bytes())["files"]
    assert {sliced / file["path"] for file in files} == set(sliced.rglob("*.parquet"))
    for file in files:
        assert hashlib.sha256((sliced / file["path"]).read_bytes()).hexdigest() == file["sha256"]
        assert query(Path("/nonexistent"), f"SELECT count(*) FROM '{sliced / file['path']}'") == [(file["rows"],)]


def test_a_second_run_reads_only_what_is_new(bank, tmp_path):
    out = tmp_path / "out"
    assert "0 new records" in bank.run("export", out).stdout
    assert query(out, "SELECT count(winner) FROM rounds") == [(0,)]
    table = bank.app().table("ada", "bo")
    table.bet(bo=5)
    bank.run("export", out)
    assert query(out, "SELECT count(*) FROM bets") == [(0,)]
    table.do("cut", player="bo", round=1, position=1)
    bank.tamper("UPDATE events SET record = '0' WHERE version BETWEEN 2 AND 7")
    assert "3 new records" in bank.run("export", out).stdout
    assert query(out, "SELECT tenure, staked, bank_before FROM rounds") == [(1, 5, 100)]
    assert "cannot be folded" in bank.run("export", tmp_path / "again", status=2).stderr


def test_what_would_spoil_a_folder_is_refused_and_leaves_it_as_it_was(cluster, bank, tmp_path):
    out, table = tmp_path / "out", bank.app().table("ada")
    dump = bank.dump()
    table.do("open_bank", player="ada")
    bank.run("export", out)
    before = everything(out)

    with (out / ".lock").open() as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        assert "Another export" in bank.run("export", out, status=2).stderr
    assert "holds parquet" in bank.run("export", out, "--format", "csv", status=2).stderr
    assert "Only Delta" in bank.run("export", out, "--compact", status=2).stderr
    assert "Only Delta" in bank.run("simulate", "--out", "s3://lake/history", "--format", "csv", status=2).stderr
    other = Bank(cluster, tmp_path / "other").prepare()
    assert "another database" in other.run("export", out, status=2).stderr
    assert "holds an export" in bank.run("simulate", "--out", out, status=2).stderr
    bank.restore(dump)
    for _ in range(2):
        assert "history has changed" in bank.run("export", out, status=2).stderr
        table.do("buy_chips", player="ada", chips=1)
    assert everything(out) == before
    (out / "manifest.json").unlink()
    assert "no manifest" in bank.run("export", out, status=2).stderr


def test_sessions_bets_and_tables_say_what_happened(bank, tmp_path):
    time = ManualTime()
    table = bank.app(now=time).table("ada", "bo", "cy", game="polish_bank/2", rake_bps=100, labels={"room": "Kraków"})
    table.start()
    time.wait(7)
    table.do("place_bet", player="bo", round=1, amount=5)
    table.do("void_round", round=1, note="Again.")
    [bet] = table.round(bo=4)["events"][2]["event"]["payouts"]
    table.do("buy_chips", player="bo", chips=50)
    table.do("cash_out", player="bo", chips=20)
    time.wait(8)
    table.do("leave", player="bo")
    table.do("leave", player="cy", reason="removed")
    table.do("join", player="bo", chips=1)
    table.do("close_table")
    bank.run("export", out := tmp_path / "out")

    stays = "SELECT player, epoch(occurred_at - joined_at), bought_in, cashed_out, rounds, reason FROM sessions"
    assert query(out, f"{stays} ORDER BY version") == [
        ("bo", 15, 1050, 1046 + bet["returned"], 2, "left"),
        ("cy", 15, 1000, 1000, 0, "removed"),
        ("ada", 15, 1000, 1004 - bet["returned"], 2, "table_closed"),
        ("bo", 0, 1, 1, 0, "table_closed"),
    ]
    waits = "SELECT epoch(placed_at - started_at), outcome FROM bets JOIN rounds USING (round) ORDER BY round"
    assert query(out, waits) == [(7, "voided"), (0, "won" if bet["returned"] else "lost")]
    assert query(out, "SELECT game, labels['room'], rake_bps, max_bet FROM tables") == [
        ("polish_bank/2", "Kraków", 100, None)
    ]


def test_a_refusal_is_exported_even_if_it_bears_an_earlier_time_and_a_lost_one_is_noticed(bank, tmp_path):
    time, out = ManualTime(), tmp_path / "out"
    server = bank.app(now=time)
    early = server.table("ada")
    time.wait(3600)
    server.table("bo")
    bank.run("export", out)
    dump = bank.dump()
    time.wait(-3600)
    early.send("open_bank", player="nobody")
    bank.run("export", out)
    assert query(out, "SELECT command, player, code FROM commands WHERE code NOTNULL") == [
        ("open_bank", "nobody", "not_seated")
    ]
    bank.restore(dump)
    early.send("start_round", player="nobody")
    assert "history has changed" in bank.run("export", out, status=2).stderr


def test_an_export_goes_on_after_its_old_dates_were_archived(bank, tmp_path):
    time, out = ManualTime(), tmp_path / "out"
    table, first_date = bank.app(now=time).table("ada", "bo", deposit=1000), str(time.now.date())
    for _ in range(3):
        table.round(bo=1)
        bank.run("export", out)
        time.wait(86_400)
    for folder in out.glob(f"*/date={first_date}"):
        folder.rename(tmp_path / folder.parent.name)
    table.round(bo=1)
    assert f"Files of {first_date} are not in the folder" in bank.run("export", out).stdout
    with pytest.raises(notebook.UnusableError, match=f"a period that begins after {first_date}"):
        notebook.open_export(out)
    later = notebook.open_export(out, since=time.now - timedelta(days=2, seconds=1))
    assert later.sql("SELECT count(DISTINCT date) FROM bets").fetchall() == [(3,)]
    assert "would spoil" in bank.run("report", out, "--out", out / "manifest.json", status=2).stderr
    assert "a period that begins after" in bank.run("report", out, status=2).stderr
    assert "on 1 round." in bank.run("report", out, "--from", time.now.date(), "--zone", "UTC").stdout
    assert "no totals by label" in (out / "report.html").read_text()

    for name in SCHEMAS:
        if (tmp_path / name).exists():
            (tmp_path / name).rename(out / name / f"date={first_date}")
    bank.run("export", tmp_path / "whole")
    assert everything(out) == everything(tmp_path / "whole")


@pytest.mark.parametrize(
    ("place", "format"),
    [
        ("s3://lake/history", "parquet"),
        ("S3://lake/history", "csv"),
        ("s3:/lake/history", "delta"),
        ("s3:lake", "delta"),
        (" s3://lake/history", "delta"),
        ("s3://lake/../history", "delta"),
        ("s3://", "delta"),
        ("s3a://lake/history", "delta"),
        ("gs://lake/history", "delta"),
        ("https://127.0.0.1/lake", "parquet"),
        ("file:///history", "parquet"),
        ("C:\\history", "parquet"),
        ("", "parquet"),
        ("~nobody-at-all/history", "parquet"),
        ("bad\udcff", "parquet"),
        ("a%20b", "delta"),
        ("[2026]", "delta"),
    ],
)
def test_an_address_that_the_format_cannot_write_is_refused(shared_bank, tmp_path, monkeypatch, place, format):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(notebook.UnusableError, match=r"Cannot use|cannot use|Only Delta"):
        notebook.export(place, database_url=shared_bank.url, format=format)
    assert list(tmp_path.iterdir()) == []


def test_running_out_of_space_gets_a_clear_error_and_loses_nothing(bank, tmp_path):
    bank.run("simulate", "--rounds", 300, "--database")
    out, limit = tmp_path / "out", (resource.RLIMIT_FSIZE, (50_000, 50_000))
    full = subprocess.run(
        [*POLISH_BANK, "export", out],
        env=bank.environment(),
        capture_output=True,
        text=True,
        preexec_fn=lambda: resource.setrlimit(*limit),
    )
    assert full.returncode == 2
    assert full.stderr.splitlines()[-1].startswith(f"Cannot write to {out}: {os.strerror(27)}.")
    assert not any(out.rglob("*.parquet"))
    bank.run("export", out)
    assert query(out, "SELECT count(*) FROM rounds") == [(300,)]


def test_an_export_works_on_a_read_only_connection_without_the_secrets(bank, tmp_path):
    bank.app().table("ada")
    bank.sql(f"ALTER DATABASE {bank.name} SET default_transaction_read_only = on")
    assert "3 new records" in bank.run("export", tmp_path / "out", home=tmp_path / "none").stdout
    assert not (tmp_path / "none").exists()


@pytest.mark.parametrize("name", ["=1+1", "+1", "-1", "@SUM(A1)", " =1", "'quoted"])
def test_csv_keeps_names_as_text_and_amounts_as_numbers_and_jsonl_changes_nothing(bank, tmp_path, name):
    bank.app().table(name, 'Łucja, "the" first').round(**{'Łucja, "the" first': 1})
    for format in "csv", "jsonl":
        bank.run("export", tmp_path / format, "--format", format)
    [path] = (tmp_path / "csv").glob("movements/date=*/*.csv")
    with path.open(encoding="utf-8-sig", newline="") as file:
        rows = list(csv.DictReader(file))
    assert [(row["player"], row["amount"]) for row in rows[:3:2]] == [
        (f"'{name}", "-1000"),
        ('Łucja, "the" first', "-1000"),
    ]
    assert query(tmp_path / "csv", "SELECT sum(amount) FROM movements", "csv") == [(0,)]
    assert query(tmp_path / "jsonl", "SELECT banker FROM rounds", "jsonl") == [(name,)]


def test_without_the_extra_the_commands_say_how_to_install_it(tmp_path):
    hidden = "import sys; sys.modules['pyarrow'] = None; from polish_bank_api.cli import main; main()"
    for arguments in ["export", tmp_path], ["report", tmp_path], ["simulate"]:
        done = subprocess.run([sys.executable, "-c", hidden, *arguments], capture_output=True, text=True)
        assert (done.returncode, "pip install '.[analytics]'" in done.stderr) == (2, True)
