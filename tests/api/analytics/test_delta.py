"""Delta in a folder. Kills at random moments, S3 and other readers are in tests/lakehouse."""

import shutil

import pytest
from deltalake import DeltaTable, write_deltalake
from deltalake.exceptions import CommitFailedError

from polish_bank_api import notebook
from polish_bank_api.analytics.export import delta_tables, lake
from polish_bank_api.audit import export_audit
from polish_bank_api.errors import UnusableError
from tests.exports import everything, everything_in_delta
from tests.parts.banks import Bank


@pytest.fixture
def table(bank):
    table = bank.app().table("ada", "bo", deposit=1000, labels={"room": "a"})
    table.round(bo=1)
    return table


def assert_whole(bank, place, tmp_path):
    shutil.rmtree(whole := tmp_path / "whole", ignore_errors=True)
    notebook.export(whole, database_url=bank.url)
    assert everything_in_delta(place) == everything(whole)


def fail_at_write(monkeypatch, number, error=OSError):
    """As a kill would, between two commits."""
    write, calls = delta_tables.write_deltalake, iter(range(1, 1000))

    def failing(*arguments, **options):
        if next(calls) == number:
            raise error("the disk is full")
        write(*arguments, **options)

    monkeypatch.setattr(delta_tables, "write_deltalake", failing)


def test_a_run_that_stops_before_any_of_its_commits_is_made_good_by_the_next(bank, table, tmp_path, monkeypatch):
    place = tmp_path / "a lake"
    for number in 9, 5, 2, 8, 1:
        table.round(bo=1)
        fail_at_write(monkeypatch, number)
        with pytest.raises(UnusableError, match=r"the disk is full\. Nothing is lost"):
            notebook.export(place, database_url=bank.url, format="delta")
        monkeypatch.undo()
    bank.run("export", place)
    assert_whole(bank, place, tmp_path)
    assert "Compacted it, which saved" in bank.run("export", place, "--compact").stdout
    table.do("close_table")
    assert notebook.export(place, database_url=bank.url) == 4
    assert_whole(bank, place, tmp_path)


def test_an_export_that_another_has_overtaken_is_refused(bank, table, tmp_path, monkeypatch):
    place, commit = tmp_path / "lake", lake.Lake.commit

    def overtaken(self):
        monkeypatch.undo()
        notebook.export(place, database_url=bank.url)
        commit(self)

    monkeypatch.setattr(lake.Lake, "commit", overtaken)
    with pytest.raises(UnusableError, match="Another export"):
        notebook.export(place, database_url=bank.url, format="delta")
    assert_whole(bank, place, tmp_path)


def test_a_commit_that_fails_for_another_reason_gives_that_reason(bank, table, tmp_path, monkeypatch):
    fail_at_write(monkeypatch, 1, CommitFailedError)
    with pytest.raises(UnusableError, match="the disk is full"):
        notebook.export(tmp_path / "lake", database_url=bank.url, format="delta")


def test_every_file_and_folder_is_synced(bank, table, tmp_path, monkeypatch):
    place, synced = tmp_path / "lake", set()
    monkeypatch.setattr(delta_tables, "sync", lambda *paths: synced.update(paths))
    for is_last in False, True:
        table.round(bo=1)
        notebook.export(place, database_url=bank.url, format="delta", compact=is_last)
    assert {place, *place.rglob("*")} <= synced


def test_datasets_that_an_unfinished_run_left_ahead_are_read_as_they_were(bank, table, tmp_path, monkeypatch):
    notebook.export(place := tmp_path / "lake", database_url=bank.url, format="delta")
    before = notebook.report(place)
    table.round(bo=1)
    fail_at_write(monkeypatch, 3)
    with pytest.raises(UnusableError):
        notebook.export(place, database_url=bank.url)
    assert notebook.report(place) == before
    with pytest.raises(UnusableError, match="is running, or was interrupted"):
        export_audit.find_signed(place)


def test_a_table_that_was_dropped_is_filled_again(bank, table, tmp_path):
    notebook.export(place := tmp_path / "lake", database_url=bank.url, format="delta")
    for name in "bets", "commands":
        shutil.rmtree(place / name)
    table.round(bo=2)
    notebook.export(place, database_url=bank.url)
    assert_whole(bank, place, tmp_path)


def test_a_table_that_was_restored_or_copied_is_refused_and_one_that_was_trimmed_goes_on(bank, table, tmp_path):
    place = tmp_path / "lake"
    for _ in range(2):
        table.round(bo=1)
        notebook.export(place, database_url=bank.url, format="delta")
    DeltaTable(place / "events").delete("version < 3")
    DeltaTable(place / "bets").restore(1)
    rounds = DeltaTable(place / "rounds").to_pyarrow_table(engine="datafusion")
    shutil.rmtree(place / "rounds")
    write_deltalake(place / "rounds", rounds, partition_by=["date"])
    for name in "rounds", "bets":
        with pytest.raises(UnusableError, match=f"{name} was restored or replaced"):
            notebook.export(place, database_url=bank.url)
        shutil.rmtree(place / name)
    notebook.export(place, database_url=bank.url)
    assert notebook.open_export(place).sql(
        "SELECT count(*) FROM rounds NATURAL JOIN (SELECT round FROM bets)"
    ).fetchall() == [(3,)]
    for file in place.glob("_manifest/*.parquet"):
        file.write_bytes(b"torn")
    with pytest.raises(UnusableError, match="Cannot read"):
        notebook.report(place)


def test_another_history_is_refused_even_if_only_one_table_has_rows(cluster, bank, table, tmp_path, monkeypatch):
    fail_at_write(monkeypatch, 2)
    with pytest.raises(UnusableError):
        notebook.export(place := tmp_path / "lake", database_url=bank.url, format="delta")
    other = Bank(cluster, tmp_path / "other").prepare()
    other.run("simulate", "--database", "--rounds", 10)
    assert "history has changed" in other.run("export", place, status=2).stderr


def test_delta_and_files_never_share_a_folder(bank, table, tmp_path):
    for first, second in ("delta", "parquet"), ("parquet", "delta"):
        notebook.export(tmp_path / first, database_url=bank.url, format=first)
        with pytest.raises(UnusableError, match=f"holds {first}"):
            notebook.export(tmp_path / first, database_url=bank.url, format=second)
    (tmp_path / "parquet/manifest.json").unlink()
    with pytest.raises(UnusableError, match="not a Delta export's"):
        notebook.export(tmp_path / "parquet", database_url=bank.url, format="delta")
