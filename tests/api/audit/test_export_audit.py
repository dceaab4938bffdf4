import json
import shutil
from datetime import timedelta

import duckdb
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from polish_bank.evidence import read_keys
from polish_bank_api import notebook
from polish_bank_api.analytics.export.datasets import SCHEMAS
from tests.forged_exports import other_values, refit, replace_rows, rows_of
from tests.parts.audits import audit_export
from tests.parts.banks import Bank
from tests.parts.clocks import ManualTime
from tests.parts.commands import ROOT, clean_environment, run
from tests.parts.waiting import eventually

FORMATS = ["parquet", "csv", "jsonl", "delta"]
NO_DATABASE = clean_environment(home="/nonexistent", database_url="nonsense")


@pytest.fixture(scope="module")
def handed_over(cluster, tmp_path_factory):
    """What a regulator has: an export, and the keys and a checkpoint that they saved themselves."""
    folder = tmp_path_factory.mktemp("regulator")
    bank = Bank.ready(cluster, folder)
    server = bank.app(now=(time := ManualTime()))
    for seed, game in enumerate(["polish_bank/1", "polish_bank/2"] * 2):
        server.table("=ada", game=game, turn_seconds=600).play_at_random(60, seed)
    time.wait(86_400)
    eventually(lambda: server.tick() or not bank.sql("SELECT FROM lobby WHERE deadline <= %s", time.now))
    raked = server.table("ada", "'bo\"", game="polish_bank/2", rake_bps=1000, labels={"room": "=Kraków, 1"})
    for _ in range(3):
        raked.round(**{"'bo\"": 10})
    raked.do("close_table")
    raked.send("open_bank", player="'bo\"")
    server.table("cy", "di").bet(di=7)
    (folder / "jwks.json").write_bytes(server.http.get("/.well-known/jwks.json").content)
    (folder / "checkpoint").write_bytes(server.http.get("/v1/checkpoint").content)
    server.table("late")
    server.kill()
    for format in FORMATS:
        notebook.export(folder / format, database_url=bank.url, format=format)
    (folder / "audit.json").write_text(bank.run("audit", "--json", "--checkpoint", folder / "checkpoint").stdout)
    bank.close()
    return folder


def audit(folder, export, *options, status=0):
    files = "--keys", folder / "jwks.json", "--checkpoint", folder / "checkpoint"
    return run("audit", "--export", export, *files, *options, status=status, env=NO_DATABASE)


@pytest.mark.parametrize("format", FORMATS)
def test_an_export_gives_the_databases_own_audit(handed_over, format):
    result = json.loads(audit(handed_over, handed_over / format, "--json").stdout)
    assert result == json.loads((handed_over / "audit.json").read_text()) | {"underived_datasets": ["commands"]}
    assert (result["tables"], result["records_under_checkpoint"]) == (7, result["records"] - 3)
    assert 7 in [each["staked"] for each in result["open_rounds"]]
    assert "`commands` cannot be derived" in audit(handed_over, handed_over / format).stdout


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
        ("INSERT INTO events FROM events WHERE feed_position = 5", ["chain", "checkpoint"], ["chain"]),
        (f"DELETE FROM events WHERE table_id = {FIRST_TABLE}", ["chain", "checkpoint"], ["dataset"]),
        (
            "DELETE FROM events WHERE table_id = (SELECT arg_max(table_id, feed_position) FROM events)",
            ["chain"],
            ["dataset"],
        ),
        (
            f"DELETE FROM events WHERE table_id = {FIRST_TABLE};"
            "UPDATE events SET feed_position = feed_position - (SELECT min(feed_position) - 1 FROM events)",
            ["chain", "checkpoint"],
            ["dataset"],
        ),
    ],
)
def test_an_edited_export_has_findings(handed_over, tmp_path, edits, in_feed, in_tables):
    export = shutil.copytree(handed_over / "parquet", tmp_path / "export")
    with duckdb.connect() as editor, notebook.open_export(export) as warehouse:
        editor.from_arrow(warehouse.table("events").to_arrow_table()).create("events")
        editor.execute(edits)
        replace_rows(export, "events", editor.table("events").to_arrow_table().to_pylist())
    findings = json.loads(audit(handed_over, export, "--json", status=1).stdout)["findings"]
    assert [finding["code"] for finding in findings.pop("feed", [])] == in_feed
    codes = {finding["code"] for found in findings.values() for finding in found}
    assert codes >= set(in_tables)
    assert bool(codes) == bool(in_tables)


@pytest.fixture(scope="module")
def honest_rows(handed_over):
    return {name: rows_of(handed_over / "parquet", name) for name in SCHEMAS}


def passes(handed_over, export):
    keys = read_keys((handed_over / "jwks.json").read_bytes())
    try:
        return not audit_export(export, keys).findings
    except notebook.UnusableError:
        return False


@st.composite
def one_change(draw, rows, name):
    row = rows[at := draw(st.integers(0, len(rows) - 1))]
    others, elsewhere = rows[:at] + rows[at + 1 :], row["date"] - timedelta(days=9)
    same_date, other_dates = (
        [each for each in rows if (each["date"] == row["date"]) is same] for same in (True, False)
    )
    if draw(st.integers(0, 3)):
        column = draw(st.sampled_from(list(SCHEMAS[name])))
        return [*others, row | {column.name: draw(st.sampled_from(other_values(row[column.name], column.type)))}]
    changes = [others, [*rows, row], [*others, row | {"date": elsewhere}], other_dates, rows + same_date]
    return draw(st.sampled_from([*changes, other_dates + [each | {"date": elsewhere} for each in same_date]]))


@pytest.mark.parametrize("format", FORMATS)
@settings(max_examples=10, deadline=None, derandomize=True, database=None)
@given(name=st.sampled_from(sorted(SCHEMAS.keys() - {"commands"})), data=st.data())
def test_no_change_to_one_cell_row_file_or_partition_passes(
    handed_over, honest_rows, tmp_path_factory, format, name, data
):
    export = shutil.copytree(handed_over / format, tmp_path_factory.mktemp("changed") / "export")
    replace_rows(export, name, data.draw(one_change(honest_rows[name], name)))
    assert not passes(handed_over, export)


@pytest.mark.parametrize("format", FORMATS)
def test_the_same_rows_in_other_files_pass_among_what_systems_leave_behind(handed_over, honest_rows, tmp_path, format):
    export = shutil.copytree(handed_over / format, tmp_path / "export")
    for name, rows in honest_rows.items():
        replace_rows(export, name, rows[::-1])
    partition = max(export.glob("bets/date=*"))
    for litter in "._part-1.parquet", "_SUCCESS", ".DS_Store", "Thumbs.db", ".part-0.parquet.crc":
        for folder in export, partition.parent, partition:
            (folder / litter).write_text("litter")
    run("report", export, "--tolerated-voids", 1)
    assert passes(handed_over, export)


def test_a_finding_names_the_dataset_and_the_cell(handed_over, honest_rows, tmp_path):
    export = shutil.copytree(handed_over / "csv", tmp_path / "export")
    first, *others = honest_rows["tenures"]
    replace_rows(export, "tenures", [first | {"rake": first["rake"] + 5}, *others])
    [[finding]] = json.loads(audit(handed_over, export, "--json", status=1).stdout)["findings"].values()
    assert "`tenures`" in finding["message"]
    assert (finding["recorded"], finding["expected"]) == ({"rake": first["rake"] + 5}, {"rake": first["rake"]})


def test_a_manifest_that_hides_an_open_round_is_a_finding(handed_over, tmp_path):
    export = shutil.copytree(handed_over / "parquet", tmp_path / "export")
    manifest = json.loads((export / "manifest.json").read_text())
    (export / "manifest.json").write_text(json.dumps(manifest | {"open_tables": {}}))
    assert "about its open round" in audit(handed_over, export, status=1).stdout


def rewrite(path, old, new):
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new, 1))


def last(export, name):
    return max(export.glob(f"{name}/*/*"))


@pytest.mark.parametrize(
    ("format", "spoil", "is_refitted", "cause"),
    [
        ("parquet", lambda export: shutil.rmtree(export / "bets"), False, "is missing"),
        ("parquet", lambda export: last(export, "rounds").write_bytes(b"torn"), False, "has changed"),
        ("parquet", lambda export: last(export, "rounds").write_bytes(b"torn"), True, "Cannot read"),
        ("parquet", lambda export: shutil.copy(last(export, "bets"), export / "bets"), False, "not in the manifest"),
        ("parquet", lambda export: shutil.copy(last(export, "bets"), last(export, "rounds")), True, "columns"),
        (
            "csv",
            lambda export: rewrite(last(export, "bets"), '"stake","returned"', '"returned","stake"'),
            True,
            "columns",
        ),
        ("csv", lambda export: rewrite(last(export, "bets"), ",10,", ",10.4,"), True, "not a whole number"),
        (
            "jsonl",
            lambda export: rewrite(last(export, "bets"), '"stake":10,', '"stake":10.4,'),
            True,
            "not a whole number",
        ),
        (
            "jsonl",
            lambda export: rewrite(last(export, "bets"), '"stake":10,', '"stake":"10",'),
            True,
            "not a whole number",
        ),
        ("jsonl", lambda export: rewrite(last(export, "bets"), '"stake"', '"bonus":5,"stake"'), True, "columns"),
        (
            "parquet",
            lambda export: shutil.copy(last(export, "bets"), export / "bets/.more.parquet"),
            False,
            "not in the",
        ),
        (
            "parquet",
            lambda export: shutil.copytree(last(export, "bets").parent, export / "bets/_x"),
            False,
            "not in the",
        ),
        ("parquet", lambda export: (export / "_manifest").mkdir(), False, "two exports"),
        ("delta", lambda export: shutil.rmtree(export / "events"), False, "Cannot read"),
        ("delta", lambda export: max(export.glob("bets/_delta_log/*.json")).unlink(), False, "lacks rows"),
        ("delta", lambda export: max(export.glob("bets/date=*/*")).unlink(), False, "is missing"),
    ],
)
def test_every_reader_refuses_a_damaged_export(handed_over, tmp_path, format, spoil, is_refitted, cause):
    spoil(export := shutil.copytree(handed_over / format, tmp_path / "export"))
    if is_refitted:
        refit(export)
    assert cause in audit(handed_over, export, status=2).stderr
    assert cause in run("report", export, status=2).stderr
    with pytest.raises((notebook.UnusableError, duckdb.Error), match=cause):
        notebook.open_export(export).sql("FROM bets, rounds").to_arrow_table()


def test_what_cannot_be_audited_gets_no_verdict(handed_over, tmp_path):
    assert "version 1 export" in audit(handed_over, ROOT / "tests/frozen/format-1/export", status=2).stderr
    assert "needs --keys" in run("audit", "--export", handed_over / "parquet", status=2).stderr
    export = shutil.copytree(handed_over / "parquet", tmp_path / "export")
    (export / "winnings").mkdir()
    assert "winnings is no part of the export" in audit(handed_over, export, status=2).stderr
    shutil.rmtree(export / "commands")
    refit(export)
    assert "lacks the dataset `commands`" in audit(handed_over, export, status=2).stderr
    with (export / "manifest.json").open("ab") as manifest:
        manifest.truncate(2**31)
    assert "larger than 128 MiB" in audit(handed_over, export, status=2).stderr
