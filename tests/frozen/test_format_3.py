"""What the third release stored must open in every later one. The files in format-3 are never regenerated."""

import gzip
import json
import shutil
from contextlib import closing
from datetime import datetime
from pathlib import Path

import pytest
from deltalake import DeltaTable

from polish_bank_api import notebook
from tests.exports import everything, everything_in_delta
from tests.frozen.open_round import await_void
from tests.parts.banks import Bank
from tests.parts.callers import Device, Table
from tests.parts.commands import run
from tests.receiver import Receiver

FROZEN = Path(__file__).with_name("format-3")
GIVEN = json.loads((FROZEN / "answers.json").read_bytes())
TRUSTED = "--keys", FROZEN / "jwks.json", "--checkpoint", FROZEN / "checkpoint.txt"


def test_the_database_secrets_and_token_work_and_the_webhook_and_exports_continue(cluster, tmp_path, monkeypatch):
    with closing(Bank(cluster, tmp_path)) as bank, Receiver(secret=GIVEN["webhook_secret"]) as receiver:
        bank.restore(gzip.decompress((FROZEN / "database.sql.gz").read_bytes()))
        shutil.copy(FROZEN / "secrets.json", bank.secrets_file)
        bank.run("migrate")
        bank.run("audit", *TRUSTED)

        # The webhook's secret depends on its URL, so the receiver stands in as the proxy for that URL.
        monkeypatch.setenv("http_proxy", f"http://127.0.0.1:{receiver.server_port}")
        bet, bank.key, receiver.cursor = GIVEN["bet"], GIVEN["api_key"], GIVEN["cursor"]
        server = bank.app(follows_feed=True, now=lambda: datetime.fromisoformat(bet["events"][0]["occurred_at"]))
        table = Table(server, bet["table"]["id"])
        repeated = table.do("place_bet", "frozen", player="bo", round=2, amount=20)
        assert repeated == bet | {"table": bet["table"] | {"draining": False}}
        assert Device(server.http, GIVEN["token"]).get("/v1/statement", player="bo") == GIVEN["statement"]
        [voided] = await_void(table, bet["table"]["version"])
        assert voided["event"]["seed"] == GIVEN["seed"]
        seated = server.seat("ida", **GIVEN["house_rules"]).json()
        assert seated["table"]["id"] == GIVEN["lively_table"]
        receiver.await_records([*bet["events"], voided, *seated["events"]])

        bank.run("export", tmp_path / "whole")
        bank.run("export", shutil.copytree(FROZEN / "export", tmp_path / "export"))
        bank.run("export", shutil.copytree(FROZEN / "delta", tmp_path / "delta"))
        whole = everything(tmp_path / "whole", like=FROZEN / "export")
        assert everything(tmp_path / "export") == everything_in_delta(tmp_path / "delta") == whole


@pytest.mark.parametrize("export", ["export", "delta"])
def test_the_exports_audit_offline(export):
    assert json.loads(run("audit", "--export", FROZEN / export, *TRUSTED, "--json").stdout)["tables"] == 5


def test_the_report_notices_rows_that_were_deleted_from_its_delta_tables(tmp_path):
    lake = shutil.copytree(FROZEN / "delta", tmp_path / "delta")
    assert notebook.report(lake).rounds == notebook.report(FROZEN / "export").rounds
    DeltaTable(lake / "bets").delete("round = 1")
    assert "deleted or changed" in run("report", lake, status=2).stderr


@pytest.mark.parametrize("name", ["evidence.json", "evidence-game-3.json"])
def test_the_evidence_verifies(name):
    assert json.loads(run("verify", FROZEN / name, "--keys", FROZEN / "jwks.json", "--json").stdout)["findings"] == []
