"""What the first release stored must open in every later one. The files in format-1 are never regenerated."""

import gzip
import json
import shutil
from contextlib import closing
from pathlib import Path

from tests.exports import everything
from tests.frozen.open_round import await_void, events_of_a_cut
from tests.parts.banks import Bank
from tests.parts.callers import Table
from tests.parts.commands import run

FROZEN = Path(__file__).with_name("format-1")


def test_the_database_and_secrets_migrate_audit_and_play_on_and_the_export_continues(cluster, tmp_path):
    given = json.loads((FROZEN / "answers.json").read_bytes())
    with closing(Bank(cluster, tmp_path)) as bank:
        bank.restore(gzip.decompress((FROZEN / "database.sql.gz").read_bytes()))
        shutil.copy(FROZEN / "secrets.json", bank.secrets_file)
        assert bank.run("migrate").stderr == ""
        bank.run("audit", "--keys", FROZEN / "jwks.json")

        bank.key = given["api_key"]
        server = bank.serve()
        assert server.get("/.well-known/jwks.json") == json.loads((FROZEN / "jwks.json").read_bytes())
        assert server.get("/v1/events", cursor=given["cursor"], limit=1)["items"] == [given["record_after_cursor"]]
        table = Table(server, given["bet"]["table"]["id"])
        repeated = table.do("place_bet", "frozen", player="bo", round=2, amount=20)
        assert (repeated["events"], repeated["receipt"]) == (given["bet"]["events"], given["bet"]["receipt"])
        assert repeated["table"].items() >= given["bet"]["table"].items()
        await_void(table, version := repeated["table"]["version"])
        assert events_of_a_cut(table, version, bank.secrets_file)[1] == given["deal"]

        server.table("ada", "bo", game="polish_bank/2", turn_seconds=600).round(bo=1)

        continued = shutil.copytree(FROZEN / "export", tmp_path / "continued")
        run("report", continued)
        assert "A new folder would have more" in bank.run("export", continued).stdout
        bank.run("export", tmp_path / "whole")
        assert everything(continued) == everything(tmp_path / "whole", like=FROZEN / "export")


def test_the_evidence_verifies():
    assert run("verify", FROZEN / "evidence.json", "--keys", FROZEN / "jwks.json").stdout.startswith("VERIFIED")
