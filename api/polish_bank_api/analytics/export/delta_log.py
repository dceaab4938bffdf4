"""Reading a Delta table's log, to learn what has been written, and what others have changed."""

import re
from collections.abc import Iterator
from datetime import date
from urllib.parse import unquote

import duckdb
import msgspec
import pyarrow as pa
import pyarrow.dataset
from deltalake import DeltaTable
from deltalake.exceptions import DeltaError
from deltalake.fs import DeltaStorageHandler

from polish_bank_api.analytics.export.warehouse import new_warehouse

_PARTITION = re.compile(r"date=(\d{4}-\d\d-\d\d)/")


class _File(msgspec.Struct, rename="camel"):
    path: str
    data_change: bool = True  # which is false for a compaction


class _Transaction(msgspec.Struct, rename="camel"):
    app_id: str


class _Action(msgspec.Struct):
    add: _File | None = None
    remove: _File | None = None
    txn: _Transaction | None = None


read_actions = msgspec.json.Decoder(_Action).decode_lines


def dates_changed(table: DeltaTable, *, after: int, unless_by: str) -> Iterator[date]:
    """The partitions whose rows were changed after that version, by commits without that application's id."""
    storage = DeltaStorageHandler(table.table_uri)
    for version in range(table.version(), after, -1):
        try:
            with storage.open_input_file(f"_delta_log/{version:020}.json") as entry:
                actions = read_actions(entry.read(entry.size()))
        except FileNotFoundError:  # it has expired, and so have those before it
            return
        if not any(action.txn and action.txn.app_id == unless_by for action in actions):
            added = {_date_of(each.add) for each in actions if each.add and each.add.data_change}
            removed = {_date_of(each.remove) for each in actions if each.remove and each.remove.data_change}
            yield from added ^ removed
            yield from (day for day in added & removed if not _has_same_rows(table.table_uri, version, day))


def _date_of(file: _File) -> date:
    """A file outside the usual folders could be of any date."""
    partition = _PARTITION.search(unquote(file.path))
    return date.fromisoformat(partition[1]) if partition else date.max


def _has_same_rows(uri: str, version: int, day: date) -> bool:
    """Whether that commit only wrote the date's rows again. Once the old files are deleted, nobody can tell."""
    sums = []
    for each in version - 1, version:
        try:
            rows = DeltaTable(uri, version=each).to_pyarrow_dataset()
            batches = rows.scanner(filter=pyarrow.dataset.field("date") == day).to_reader()
            with new_warehouse() as warehouse:
                warehouse.register("day", batches)
                sums.append(warehouse.sql("SELECT count(*), sum(hash(day)) FROM day").fetchall())
        except (DeltaError, OSError, pa.ArrowException, duckdb.Error):
            return False
    return day != date.max and sums[0] == sums[1]
