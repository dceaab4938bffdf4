"""Stored tables of `polish_bank/2` must open in every later version. The files in game-2 are never regenerated."""

import gzip
import json
import shutil
from contextlib import closing
from datetime import datetime
from pathlib import Path

from alembic.command import upgrade
from alembic.config import Config

from polish_bank_api.postgres.connect import MIGRATIONS, connect
from polish_bank_api.postgres.migrate import for_alembic
from tests.exports import everything
from tests.frozen.open_round import await_void, events_of_a_cut
from tests.parts.banks import Bank
from tests.parts.callers import Table
from tests.parts.commands import run

FROZEN = Path(__file__).with_name("game-2")


def test_the_rows_and_secrets_audit_and_play_on_and_the_export_continues(cluster, tmp_path):
    given = json.loads((FROZEN / "answers.json").read_bytes())
    with closing(Bank(cluster, tmp_path)) as bank:
        with connect(bank.url, migrated=False) as connection, for_alembic(connection) as borrowed:
            config = Config(attributes={"connection": borrowed, "schema": "public"})
            config.set_main_option("script_location", str(MIGRATIONS))
            upgrade(config, "0002")
        bank.restore(gzip.decompress((FROZEN / "rows.sql.gz").read_bytes()))
        bank.run("migrate")
        shutil.copy(FROZEN / "secrets.json", bank.secrets_file)
        bank.run("audit", "--keys", FROZEN / "jwks.json")

        bank.key, then = given["api_key"], datetime.fromisoformat(given["leave"]["events"][0]["occurred_at"])
        table = Table(bank.app(now=lambda: then), given["leave"]["table"]["id"])
        repeated = table.do("leave", "frozen", player="bo", reference="out-2")
        assert (repeated["events"], repeated["receipt"]) == (given["leave"]["events"], given["leave"]["receipt"])
        assert repeated["table"].items() >= given["leave"]["table"].items()
        await_void(table, version := repeated["table"]["version"])
        assert events_of_a_cut(table, version, bank.secrets_file) == given["cut"]

        continued = shutil.copytree(FROZEN / "export", tmp_path / "continued")
        assert "A new folder would have more" in bank.run("export", continued).stdout
        bank.run("export", tmp_path / "whole")
        assert everything(continued) == everything(tmp_path / "whole", like=FROZEN / "export")


def test_the_evidence_verifies():
    assert run("verify", FROZEN / "evidence.json", "--keys", FROZEN / "jwks.json").stdout.startswith("VERIFIED")
