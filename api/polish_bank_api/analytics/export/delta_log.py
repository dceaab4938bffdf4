"""What others have changed in a Delta table, as far as its log still tells."""

from collections.abc import Iterator
from datetime import UTC, date, datetime

import duckdb
import pyarrow as pa
import pyarrow.dataset
from deltalake import DeltaTable
from deltalake.exceptions import DeltaError

from polish_bank_api.analytics.export.warehouse import new_warehouse

_CHANGE_NO_ROW = ("CREATE TABLE", "OPTIMIZE", "VACUUM START", "VACUUM END", "SET TBLPROPERTIES")


def dates_changed(table: DeltaTable, *, after: int | None, unless_by: str) -> Iterator[date]:
    """The partitions whose rows were changed after that version, by commits that did not set that application's number.

    Without a version it searches the whole log. It then passes over appends, which are too many to look into.
    """
    for commit in table.history(None if after is None else table.version() - after):
        is_append = commit.get("operationParameters", {}).get("mode") == "Append"
        if commit.get("operation") in _CHANGE_NO_ROW or (is_append and after is None) or not commit["version"]:
            continue
        try:
            old, new = (DeltaTable(table.table_uri, version=commit["version"] + step) for step in (-1, 0))
        except DeltaError:  # the entries before it have expired, so it may have changed any date up to its own
            yield datetime.fromtimestamp(commit["timestamp"] / 1000, UTC).date()
            continue
        if old.transaction_version(unless_by) == new.transaction_version(unless_by):
            touched = {day for _, day in _files_of(old) ^ _files_of(new)}
            yield from (day or date.max for day in touched if not (day and _has_same_rows(old, new, day)))


def _files_of(table: DeltaTable) -> set[tuple[str, date | None]]:
    files = pa.table(table.get_add_actions(flatten=True)).to_pylist()
    return {(each["path"], each.get("partition.date")) for each in files}


def _has_same_rows(old: DeltaTable, new: DeltaTable, day: date) -> bool:
    """Whether the date's rows were only written again. Once the old files are deleted, nobody can tell."""
    try:
        return _sum_of_rows(old, day) == _sum_of_rows(new, day)
    except (DeltaError, OSError, pa.ArrowException, duckdb.Error):
        return False


def _sum_of_rows(table: DeltaTable, day: date) -> object:
    with new_warehouse() as warehouse:
        rows = table.to_pyarrow_dataset().scanner(filter=pyarrow.dataset.field("date") == day)
        warehouse.register("day", rows.to_reader())
        return warehouse.sql("SELECT count(*), sum(hash(day)) FROM day").fetchall()
