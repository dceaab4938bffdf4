"""Statistics that make a reader skip rows, and rows that are deleted from a Delta table."""

import json
import struct
from datetime import timedelta

import duckdb
import pyarrow.parquet
import pytest
from deltalake import DeltaTable, write_deltalake

from polish_bank_api import notebook
from tests.forged_exports import refit
from tests.game import START
from tests.parts.audits import audit_export, keys_of
from tests.parts.commands import run

STAKES = 41, 43
LARGE_STAKES = "SELECT count(*) FROM read_parquet(?) WHERE stake > 42"


@pytest.fixture
def export(bank, operator, tmp_path):
    """It writes a day on which both stakes were played, and then another."""
    game = operator.game(deposit=1000).seat("ada", "bo")
    for day in range(2):
        game.now = START + timedelta(days=day)
        for stake in STAKES:
            game.round("banker", bo=stake)

    def export(format):
        notebook.export(tmp_path / format, database_url=bank.url, format=format)
        return tmp_path / format

    return export


def lower_the_largest_stake(path, which=slice(None)):
    """In the footer alone, which has each bound twice."""
    data = path.read_bytes()
    start = len(data) - 8 - int.from_bytes(data[-8:-4], "little")
    true, false = (struct.pack("<q", each) for each in (43, 42))
    places = [place for place in range(start, len(data)) if data.startswith(true, place)]
    for place in places[which]:
        data = data[:place] + false + data[place + 8 :]
    path.write_bytes(data)


def told(bank, place):
    return [each.message for each in audit_export(place, keys_of(bank)).findings["feed"] if each.code == "dataset"]


@pytest.mark.parametrize("format", ["parquet", "delta"])
def test_a_footer_that_hides_rows_from_a_query_is_a_finding(bank, export, format):
    path = min((place := export(format)).glob("bets/date=*/*"))
    assert audit_export(place, keys_of(bank)).verdict == "verified"
    lower_the_largest_stake(path)
    assert duckdb.execute(LARGE_STAKES, [str(path)]).fetchall() == [(0,)]
    if format == "parquet":
        refit(place)
    assert told(bank, place) == [
        f"The statistics of `stake` for {path.relative_to(place)}, in its footer, do not fit its rows."
    ]


@pytest.mark.parametrize("which", [slice(1), slice(1, 2)], ids=["the older field", "the newer field"])
def test_either_of_a_footers_two_bounds_counts(bank, export, which):
    lower_the_largest_stake(min((place := export("parquet")).glob("bets/date=*/*")), which)
    refit(place)
    assert len(told(bank, place)) == 1


def test_compaction_changes_no_row_and_keeps_the_statistics_true(bank, operator, export):
    place = export("delta")
    operator.game().seat("Łucja" * 20, "bo").round("banker", bo=1)
    notebook.export(place, database_url=bank.url, compact=True)
    assert (audit_export(place, keys_of(bank)).verdict, notebook.report(place).rounds) == ("verified", 5)


def test_a_page_index_which_no_export_writes_gets_no_verdict(bank, export):
    path = min((place := export("parquet")).glob("bets/date=*/*"))
    pyarrow.parquet.write_table(pyarrow.parquet.ParquetFile(path).read(), path, write_page_index=True)
    refit(place)
    result = audit_export(place, keys_of(bank))
    assert (result.verdict, "page index" in result.obstacles[0].reason) == (None, True)


@pytest.mark.parametrize(
    "cooked",
    [
        {"maxValues": {"stake": 42}},
        {"minValues": {"player": "cy"}},
        {"minValues": {"occurred_at": "2030-01-01T00:00:00.000Z"}},
        {"nullCount": {"stake": 2}},
        {"numRecords": 1},
    ],
    ids=str,
)
def test_false_statistics_in_deltas_log_are_a_finding(bank, export, cooked):
    entry = max((place := export("delta")).glob("bets/_delta_log/*.json"))
    actions = list(map(json.loads, entry.read_text().splitlines()))
    added = next(action["add"] for action in actions if "add" in action)
    added["stats"] = json.dumps(json.loads(added["stats"]) | cooked)
    entry.write_text("\n".join(map(json.dumps, actions)))
    [message] = told(bank, place)
    assert "in Delta's log" in message


@pytest.mark.parametrize(
    "change",
    [
        lambda bets: bets.delete("date = '2026-12-25'"),
        lambda bets: bets.delete("date = '2026-12-25' AND stake = 43"),
        lambda bets: bets.update({"stake": "1"}, predicate="date = '2026-12-25'"),
        lambda bets: write_deltalake(bets, bets.to_pyarrow_dataset().sort_by("date").head(1), mode="append"),
    ],
    ids=["a date", "a row", "a cell", "a row added"],
)
def test_no_report_covers_a_date_whose_rows_were_deleted_even_once_the_log_has_expired(export, change):
    change(DeltaTable((place := export("delta")) / "bets"))
    assert "bets were deleted or changed, up to the date 2026-12-25" in run("report", place, status=2).stderr
    export("delta")
    DeltaTable(place / "bets").create_checkpoint()
    for entry in sorted(place.glob("bets/_delta_log/*.json"))[:-1]:
        entry.unlink()
    with pytest.raises(notebook.UnusableError, match="deleted or changed"):
        notebook.report(place)
    assert notebook.report(place, since=START + timedelta(hours=6)).rounds == 2
    warehouse = notebook.open_export(place)
    assert len(warehouse.table("rounds")) == 4
    with pytest.raises(duckdb.Error, match="deleted or changed"):
        len(warehouse.table("bets"))
