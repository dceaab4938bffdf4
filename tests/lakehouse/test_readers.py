"""The manual's ways to read an export, on names that defaults misread."""

import json

import pytest

from polish_bank_api import notebook
from tests.test_docs import blocks

STAKES = {"007": 1, "7": 2, "NA": 3, 'Łucja, "the" \\first': 4, " null ": 5, "#1\N{LINE SEPARATOR}": 6}
DELTA, PARQUET, CSV = blocks("docs/lakehouse.md", "python")


@pytest.fixture
def exported(bank, tmp_path, monkeypatch):
    table = bank.app().table("ada", *STAKES)
    table.round(**STAKES)
    monkeypatch.chdir(tmp_path)
    for name, format in ("lake", "delta"), ("history", "parquet"), ("sheets", "csv"):
        notebook.export(name, database_url=bank.url, format=format)
    return table


def results_of(example, spark, folder):
    """Spark's executors have their own working folders."""
    names = {"spark": spark}
    exec(example.replace('"sheets/', f'"{folder}/sheets/').replace('"history/', f'"{folder}/history/'), names)
    return names


def test_polars_and_duckdb_read_delta(exported, tmp_path):
    read = results_of(DELTA, None, tmp_path)
    assert dict(read["by_polars"].rows()) == dict(read["by_duckdb"]) == STAKES


def test_parquet_needs_no_options(exported, spark, tmp_path):
    read = results_of(PARQUET, spark, tmp_path)
    assert dict(read["in_pandas"][["player", "stake"]].values) == STAKES
    assert dict(read["in_polars"].select("player", "stake").rows()) == STAKES
    assert dict(read["in_spark"].select("player", "stake").collect()) == STAKES


@pytest.mark.parametrize(("dataset", "column"), [("bets", "player"), ("events", "record")])
def test_the_csv_options_keep_every_value(exported, spark, tmp_path, dataset, column):
    read = results_of(CSV.replace("/bets", f"/{dataset}"), spark, tmp_path)
    for rows in (
        read["in_pandas"][["table_id", column]].values,
        read["in_spark"].select("table_id", column).collect(),
        read["in_duckdb"].select(f"table_id, {column}").fetchall(),
    ):
        assert {table_id for table_id, _ in rows} == {exported.id}
        if dataset == "bets":
            assert [player for _, player in rows] == list(STAKES)
        else:
            assert [json.loads(record) for _, record in rows] == exported.records()
