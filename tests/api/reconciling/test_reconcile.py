import csv
import json
import shutil

import pytest

from polish_bank_api import notebook
from tests.parts.clocks import ManualTime
from tests.parts.commands import ROOT, run


def write_ledger(path, transfers):
    with path.open("w", newline="") as file:
        rows = csv.writer(file)
        rows.writerow(["player", "amount", "unit", "table_id", "version"])
        for each in transfers:
            amount = -each["chips"] if each["type"] == "buy_in" else each["chips"]
            rows.writerow([each["player"], amount, each["unit"], each["table_id"], each["version"]])
    return path


def test_after_a_restore_it_names_the_acknowledged_transfers_that_were_lost(bank, tmp_path):
    server = bank.app()
    table, dump = server.table("007", "bo", unit="EUR"), bank.dump()
    table.do("buy_chips", player="007", chips=40)
    table.do("leave", player="bo")
    ledger = write_ledger(tmp_path / "ledger.csv", server.pages("/v1/transfers")[0])
    assert "They agree." in bank.run("reconcile", ledger).stdout
    server.kill()
    bank.restore(dump)
    told = bank.run("reconcile", ledger, status=1).stdout
    assert f"not in the log (2):\n  row 4: 007  -40 EUR  table {table.id}  version 5\n  row 5: bo  +1,000" in told
    ledger.write_text("player;amount;reference\n007;-1.000;x\n")
    assert "row 2 has the amount '-1.000'" in bank.run("reconcile", ledger, status=2).stderr


@pytest.mark.parametrize("format", ["parquet", "csv", "delta"])
def test_the_database_and_an_export_have_the_routes_transfers(bank, tmp_path, format):
    server = bank.app()
    table = server.table(deposit=20, game="polish_bank/2", rake_bps=5000, max_bank_rounds=1, unit="EUR")
    table.do("join", player="=ada", chips=100, reference="-1")
    table.play_at_random(60)
    table.do("close_table")
    notebook.export(tmp_path / "out", database_url=bank.url, format=format)
    empty = write_ledger(tmp_path / "ledger.csv", [])
    expected = [each for each in server.pages("/v1/transfers")[0] if each["type"] != "rake" and each["chips"]]
    for source in [], ["--export", tmp_path / "out"]:
        found = json.loads(bank.run("reconcile", empty, "--json", *source, status=1).stdout)["differences"]
        assert [each["transfer"] for each in found] == expected


def test_an_export_with_archived_dates_serves_only_a_later_period(bank, tmp_path):
    server = bank.app(now=(time := ManualTime()))
    table = server.table("ada", "bo")
    time.wait(2 * 86_400)
    table.do("leave", player="bo")
    notebook.export(out := tmp_path / "out", database_url=bank.url)
    for dataset in "events", "movements":
        shutil.rmtree(min((out / dataset).iterdir()))
    ledger = write_ledger(tmp_path / "ledger.csv", server.pages("/v1/transfers")[0][2:])
    assert "is missing" in run("reconcile", ledger, "--export", out, status=2).stderr
    asked = "reconcile", ledger, "--export", out, "--on", f"{time.now:%Y-%m-%d}", "--zone", "UTC"
    run(*asked)
    write_ledger(ledger, server.pages("/v1/transfers")[0])
    assert "may be in its archived dates" in run(*asked, status=2).stderr


def test_a_version_1_export_can_be_reconciled(tmp_path):
    asked = "reconcile", write_ledger(tmp_path / "ledger.csv", []), "--export", ROOT / "tests/frozen/game-2/export"
    missing = [each["transfer"] for each in json.loads(run(*asked, "--json", status=1).stdout)["differences"]]
    write_ledger(tmp_path / "ledger.csv", missing)
    assert json.loads(run(*asked, "--json").stdout)["matched"] == len(missing) > 0
