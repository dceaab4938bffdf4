import json
import shutil

import duckdb
import pytest

from polish_bank_api import notebook
from tests.servers import ROOT, Bank, clean_environment, run

NO_DATABASE = clean_environment(home="/nonexistent", database_url="nonsense")


@pytest.fixture(scope="module")
def handed_over(cluster, tmp_path_factory):
    """What a regulator has: an export, and the keys and a checkpoint that they saved themselves."""
    folder = tmp_path_factory.mktemp("regulator")
    bank = Bank(cluster, folder).prepare()
    server = bank.app()
    for seed, game in enumerate(["polish_bank/1", "polish_bank/2"] * 2):
        server.table("=ada", game=game, turn_seconds=600).play_at_random(60, seed)
    (folder / "jwks.json").write_bytes(server.http.get("/.well-known/jwks.json").content)
    (folder / "checkpoint").write_bytes(server.http.get("/v1/checkpoint").content)
    server.table("late")
    for format in "parquet", "csv", "jsonl", "delta":
        notebook.export(folder / format, database_url=bank.url, format=format)
    (folder / "audit.json").write_text(bank.run("audit", "--json").stdout)
    bank.close()
    return folder


def audit(folder, export, *options, status=0):
    files = "--keys", folder / "jwks.json", "--checkpoint", folder / "checkpoint"
    return run("audit", "--export", export, *files, *options, status=status, env=NO_DATABASE)


@pytest.mark.parametrize("format", ["parquet", "csv", "jsonl", "delta"])
def test_an_export_gives_the_databases_own_audit(handed_over, format):
    result = json.loads(audit(handed_over, handed_over / format, "--json").stdout)
    assert result == json.loads((handed_over / "audit.json").read_text())
    assert result["tables"] == 5


FIRST_TABLE = "(SELECT table_id FROM events WHERE feed_position = 1)"


@pytest.mark.parametrize(
    ("edits", "in_feed", "in_tables"),
    [
        ("""UPDATE events SET record = replace(record, '"chips":1000', '"chips":9000')""", [], ["hash"]),
        (
            """UPDATE events SET record = replace(record, '"version":3,', '"version":3,"version":3,')""",
            [],
            ["malformed"],
        ),
        ("UPDATE events SET record = NULL, table_id = NULL WHERE feed_position = 9", ["checkpoint"], ["malformed"]),
        ("UPDATE events SET receipt = NULL WHERE feed_position = 1", [], ["receipt"]),
        ("UPDATE events SET occurred_at = occurred_at + INTERVAL 1 SECOND WHERE feed_position = 5", [], ["chain"]),
        ("ALTER TABLE events ALTER receipt TYPE integer USING length(receipt)", [], ["receipt"]),
        ("INSERT INTO events FROM events WHERE feed_position = 5", ["chain", "checkpoint"], ["chain"]),
        (f"DELETE FROM events WHERE table_id = {FIRST_TABLE}", ["chain", "checkpoint"], []),
        ("DELETE FROM events WHERE table_id = (SELECT arg_max(table_id, feed_position) FROM events)", ["chain"], []),
        (
            f"DELETE FROM events WHERE table_id = {FIRST_TABLE};"
            "UPDATE events SET feed_position = feed_position - (SELECT min(feed_position) - 1 FROM events)",
            ["chain", "checkpoint"],
            [],
        ),
    ],
)
def test_an_edited_export_has_findings(handed_over, tmp_path, edits, in_feed, in_tables):
    export = shutil.copytree(handed_over / "parquet", tmp_path / "export")
    with duckdb.connect() as editor:
        files = sorted(export.glob("events/*/*.parquet"))
        editor.read_parquet(list(map(str, files)), hive_partitioning=False).create("events")
        for file in files:
            file.unlink()
        editor.execute(f"{edits}; COPY events TO '{files[0]}'")
    findings = json.loads(audit(handed_over, export, "--json", status=1).stdout)["findings"]
    assert [finding["code"] for finding in findings.pop("feed", [])] == in_feed
    codes = {finding["code"] for found in findings.values() for finding in found}
    assert codes >= set(in_tables)
    assert bool(codes) == bool(in_tables)


def test_what_cannot_be_audited_gets_no_verdict(handed_over, tmp_path):
    assert "version 1 export" in audit(handed_over, ROOT / "tests/frozen/format-1/export", status=2).stderr
    assert "needs --keys" in run("audit", "--export", handed_over / "parquet", status=2).stderr
    torn = shutil.copytree(handed_over / "parquet", tmp_path / "torn")
    (file := max(torn.glob("events/*/*"))).write_bytes(b"torn")
    assert "Cannot read" in audit(handed_over, torn, status=2).stderr
    file.rename(file.with_suffix(""))
    assert "other readers may take it" in audit(handed_over, torn, status=2).stderr
    shutil.rmtree(torn / "events")
    assert "has no records" in run("audit", "--export", torn, "--keys", handed_over / "jwks.json", status=2).stderr


def test_a_report_can_be_recomputed_from_the_audited_events_alone(handed_over, tmp_path):
    export = shutil.copytree(handed_over / "parquet", tmp_path / "export")
    honest = notebook.report(export)
    for name in "rounds", "bets", "tenures":
        shutil.rmtree(export / name)
    assert honest.rounds > 0
    assert notebook.report(export, recompute=True) == honest
