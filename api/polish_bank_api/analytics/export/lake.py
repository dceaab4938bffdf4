"""An export as Delta tables, in a folder or in S3.

Delta has no transaction across tables. So each table stores its own cursor in the commit that adds its rows, and the
manifest is saved after them all. A run that follows a kill folds on from the manifest, and gives each table only what
lies past that table's cursor. Delta refuses a commit if the cursor has moved since it was read, so no lock is needed.
"""

import re
import shutil
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from datetime import date
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import msgspec
import pyarrow as pa
import pyarrow.dataset
from deltalake import CommitProperties, DeltaTable, Transaction
from deltalake.exceptions import DeltaError, TableNotFoundError
from deltalake.fs import DeltaStorageHandler
from pyarrow.fs import FileType

from polish_bank_api.analytics.export.datasets import SCHEMA_VERSION, SCHEMAS, SCHEMAS_BY_VERSION, TEXT, TIME, dates_of
from polish_bank_api.analytics.export.delta_log import dates_changed
from polish_bank_api.analytics.export.delta_tables import OvertakenError, Table
from polish_bank_api.analytics.export.manifest import Cursor, Manifest, Mark, parse_manifest
from polish_bank_api.analytics.export.places import Place
from polish_bank_api.errors import UnusableError

ROWS_PER_COMMIT = 400_000  # in all datasets; they wait in memory

# These names are stored contracts.
_MANIFEST = "_manifest"  # a table of one row: deltalake has no way to write a plain file with the same credentials
_NUMBER, _CHECK = "polish-bank/cursor", "polish-bank/check"
_BASE = "polish-bank/base"  # the table's version that the last export added to
_ALTERED = "polish-bank/altered"  # the latest date whose rows anyone else had changed by then, as a day's number, or 0

_MANIFEST_SCHEMA = pa.schema({"manifest": TEXT})
_UNSAFE_IN_PATH = re.compile(r"[%#?\[\]\\|^\x00-\x1f]")  # deltalake takes a path for a URL


class _Dataset:
    def __init__(self, place: Place, name: str, schema: pa.Schema) -> None:
        self.columns, self._schema = schema.names, _delta_schema(schema)
        self.table = Table(_uri(place, name), self._schema, partition_by=["date"])
        self.mark = _mark_of(self.table.delta)
        self.staged: list[pa.Table] = []
        if self._has_lost_its_place():
            raise UnusableError(
                f"{place}/{name} was restored or replaced, so its cursor does not go with its rows. "
                "Delete that table, and the next export fills it again."
            )
        self._altered = _altered_through(self.table.delta)

    def _has_lost_its_place(self) -> bool:
        """A copy of a table has no cursor, and RESTORE takes rows away without moving it back."""
        delta = self.table.delta
        if (base := delta.transaction_version(_BASE)) is None:
            return bool(delta.file_uris())
        return any(each.get("operation") == "RESTORE" for each in delta.history(delta.version() - base))

    def commit(self, mark: Mark) -> None:
        """Even with no rows, the cursor moves. It goes through the handle that read it, which is what Delta checks."""
        if mark.number <= self.mark.number and self._altered == (self.table.delta.transaction_version(_ALTERED) or 0):
            return
        mark = mark if mark.number > self.mark.number else self.mark
        dated = [each.append_column("date", dates_of(each)).cast(self._schema) for each in self.staged]
        numbers = {_NUMBER: mark.number, _CHECK: mark.check, _BASE: self.table.delta.version(), _ALTERED: self._altered}
        cursor = CommitProperties(app_transactions=[Transaction(*each) for each in numbers.items()])
        rows = pa.concat_tables([self._schema.empty_table(), *dated])
        self.table.write(rows, "append", cursor)
        self.mark, self.staged = mark, []


class Lake:
    def __init__(self, place: Place) -> None:
        _require_ours(place)
        retention = {"delta.deletedFileRetentionDuration": "interval 1 hours"}
        self._saved = Table(_uri(place, _MANIFEST), _MANIFEST_SCHEMA, configuration=retention)
        self.manifest = _manifest_in(self._saved.delta, place)
        # A first run that was killed has saved no manifest, and its tables show which version it was writing.
        if not self.manifest.source and _lacks_refusals(place):
            self.manifest.schema_version = 2
        schemas = SCHEMAS_BY_VERSION[self.manifest.schema_version]
        self._datasets = {name: _Dataset(place, name, schema) for name, schema in schemas.items()}
        self._of_feed = [dataset for name, dataset in self._datasets.items() if name != "commands"]
        self.manifest.last_command = self._datasets["commands"].mark
        if any(dataset.mark.number < self.manifest.cursor.feed_position for dataset in self._of_feed):
            self.manifest.cursor, self.manifest.open_tables = Cursor(), {}  # a table was dropped
        self._last_saved = self.manifest.cursor, self.manifest.source

    @property
    def is_due(self) -> bool:
        return sum(len(rows) for dataset in self._datasets.values() for rows in dataset.staged) >= ROWS_PER_COMMIT

    def marks_ahead(self) -> set[Mark]:
        return {dataset.mark for dataset in self._of_feed if dataset.mark.number > self.manifest.cursor.feed_position}

    def stage(self, tables: Mapping[str, pa.Table]) -> None:
        for name, rows in tables.items():
            if self._mark_for(name).number > self._datasets[name].mark.number:
                self._datasets[name].staged.append(rows.select(self._datasets[name].columns))

    def commit(self) -> None:
        for name, dataset in self._datasets.items():
            dataset.commit(self._mark_for(name))
        if (state := (self.manifest.cursor, self.manifest.source)) != self._last_saved:
            row = pa.table([[msgspec.json.encode(self.manifest).decode()]], schema=_MANIFEST_SCHEMA)
            self._saved.write(row, "overwrite")
            self._last_saved = state

    def tables(self) -> list[Table]:
        return [*(dataset.table for dataset in self._datasets.values()), self._saved]

    def _mark_for(self, name: str) -> Mark:
        return self.manifest.last_command if name == "commands" else self.manifest.cursor.mark


@contextmanager
def writing(place: Place) -> Iterator[Lake]:
    with _plain_errors(place, "write to"):
        yield Lake(place)


def compact(place: Place) -> int:
    """Merge each date's small files, and delete those that no table has listed for a week. Gives how many it saved."""
    with _plain_errors(place, "compact"):
        return sum(table.compact() for table in Lake(place).tables())


def is_in(folder: Path) -> bool:
    return (folder / _MANIFEST).exists()


def read_manifest(place: Place) -> Manifest:
    with _plain_errors(place, "read"):
        try:
            return _manifest_in(DeltaTable(_uri(place, _MANIFEST)), place)
        except TableNotFoundError:
            raise UnusableError(f"{place} holds no export. Fill it with `polish-bank export`.") from None


def read_dataset(place: Place, name: str, manifest: Manifest) -> pyarrow.dataset.Dataset:
    """The table as it was at the manifest's cursor, so that all of them agree while an export is running."""
    with _plain_errors(place, "read"):
        table, cursor = DeltaTable(_uri(place, name)), manifest.cursor
        while name != "commands" and (mark := _mark_of(table)) != cursor.mark:
            base = table.transaction_version(_BASE)
            if mark.number <= cursor.feed_position or base is None or base >= table.version():
                raise UnusableError(f"{place}/{name} lacks rows that the other datasets have. Rerun the export.")
            table.load_as_version(base)
        dataset = table.to_pyarrow_dataset()
        if dataset.schema != _delta_schema(SCHEMAS_BY_VERSION[manifest.schema_version][name]):
            raise UnusableError(f"{place}/{name} does not have its dataset's columns. Export to a new place.")
        if isinstance(place, Path) and (gone := [each for each in dataset.files if not (place / name / each).exists()]):
            raise UnusableError(f"{place}/{name}/{gone[0]} is missing. Copy the export again.")
        return _without_statistics(dataset)


def altered_through(place: Place, name: str) -> date | None:
    """The latest date from which anyone but an export has deleted rows, or in which they changed or added any."""
    with _plain_errors(place, "read"):
        day = _altered_through(DeltaTable(_uri(place, name)))
        return date.fromordinal(day) if day else None


def local_files(place: Place, name: str, scratch: Path) -> Iterator[tuple[str, Path, dict[str, Any]]]:
    """Each of a table's files: its name, a path on this machine, and its statistics in the log."""
    with _plain_errors(place, "read"):
        table = DeltaTable(_uri(place, name))
        for logged in pa.table(table.get_add_actions(flatten=True)).to_pylist():
            inner = unquote(logged["path"])
            path = place / name / inner if isinstance(place, Path) else scratch / "download.parquet"
            if not isinstance(place, Path):
                storage = DeltaStorageHandler(table.table_uri, known_sizes={inner: logged["size_bytes"]})
                with storage.open_input_file(inner) as remote, path.open("wb") as copy:
                    shutil.copyfileobj(remote, copy, 8 << 20)
            yield f"{name}/{inner}", path, logged


def require_at_rest(place: Place, cursor: Cursor) -> None:
    """Otherwise a table has rows that `read_dataset` leaves out."""
    with _plain_errors(place, "read"):
        for name in SCHEMAS:
            if name != "commands" and _mark_of(DeltaTable(_uri(place, name))).number > cursor.feed_position:
                raise UnusableError(f"An export to {place} is running, or was interrupted. Let one finish first.")


def _without_statistics(dataset: pyarrow.dataset.FileSystemDataset) -> pyarrow.dataset.Dataset:
    """Arrow would take the log's word that a column of a file is all null, and not read it."""
    files = list(dataset.get_fragments())
    dates = [pyarrow.dataset.get_partition_keys(file.partition_expression).get("date") for file in files]
    partitions = [pyarrow.dataset.field("date") == pa.scalar(each, pa.date32()) for each in dates]
    return pyarrow.dataset.FileSystemDataset.from_paths(
        [file.path for file in files], dataset.schema, dataset.format, dataset.filesystem, partitions
    )


def _altered_through(table: DeltaTable) -> int:
    """Entries of the log expire, so each export carries on what they showed."""
    known, base = table.transaction_version(_ALTERED), table.transaction_version(_BASE)
    if known is not None and base is not None and table.version() == base + 1:  # only that export has committed since
        return known
    changed = dates_changed(table, after=None if known is None else base, unless_by=_BASE)
    return max([known or 0, *map(date.toordinal, changed)])


def _lacks_refusals(place: Place) -> bool:
    uri = _uri(place, "commands")
    return DeltaTable.is_deltatable(uri) and all(each.name != "refusal" for each in DeltaTable(uri).schema().fields)


def _mark_of(table: DeltaTable) -> Mark:
    return Mark(number=table.transaction_version(_NUMBER) or 0, check=table.transaction_version(_CHECK) or 0)


def _manifest_in(table: DeltaTable, place: Place) -> Manifest:
    if texts := pa.table(table.scan())["manifest"].to_pylist():
        manifest = parse_manifest(texts[0], f"{place}/{_MANIFEST}")
        if manifest.format != "delta" or manifest.files or manifest.schema_version == 1:
            raise UnusableError(f"{place}/{_MANIFEST} is not a Delta export's. Export to a new place.")
        return manifest
    return Manifest(schema_version=SCHEMA_VERSION, format="delta", files=[])


def _require_ours(place: Place) -> None:
    """Compaction deletes the files that a table does not list, so a table must never begin among another's."""
    if isinstance(place, Path):
        Path(_uri(place, "")).mkdir(parents=True, exist_ok=True)
    found = DeltaStorageHandler(_uri(place, "")).get_file_info([*SCHEMAS, _MANIFEST])
    *has_datasets, has_manifest = (each.type != FileType.NotFound for each in found)
    if any(has_datasets) and not has_manifest:
        raise UnusableError(f"{place} has datasets that are not a Delta export's. Export to a new place.")


def _uri(place: Place, name: str) -> str:
    if not isinstance(place, Path):
        return f"{place}/{name}"
    if unsafe := _UNSAFE_IN_PATH.search(str(folder := place.resolve())):
        raise UnusableError(f"Delta cannot use {folder}, because its path has {unsafe[0]!r}. Give another folder.")
    return str(folder / name)


def _delta_schema(schema: pa.Schema) -> pa.Schema:
    """Delta's times are in microseconds."""
    columns = {each.name: pa.timestamp("us", "UTC") if each.type == TIME else each.type for each in schema}
    return pa.schema(columns | {"date": pa.date32()})


@contextmanager
def _plain_errors(place: Place, action: str) -> Iterator[None]:
    try:
        yield
    except OvertakenError:
        raise UnusableError(f"Another export is writing to {place}. Nothing is lost: wait for it to end.") from None
    except (DeltaError, OSError, pa.ArrowException) as error:
        reason = " ".join(re.sub(r"\x1b\[\d*m|↳", "", str(error)).split())  # it comes in colour, on several lines
        raise UnusableError(f"Cannot {action} {place}: {reason}. Nothing is lost: put that right and rerun.") from None
