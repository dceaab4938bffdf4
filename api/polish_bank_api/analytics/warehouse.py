"""An export in any format, opened in DuckDB."""

import glob
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import duckdb
import pyarrow as pa
from msgspec import Struct

from polish_bank import Record, read_record
from polish_bank_api.analytics import folder, lake
from polish_bank_api.analytics.datasets import BOOL, INT, LABELS, SCHEMAS_BY_VERSION, TEXT, TIME
from polish_bank_api.analytics.manifest import Manifest
from polish_bank_api.analytics.places import Place
from polish_bank_api.errors import UnusableError

Warehouse = duckdb.DuckDBPyConnection

_SQL_TYPES = {TEXT: "VARCHAR", INT: "BIGINT", BOOL: "BOOLEAN", TIME: "TIMESTAMPTZ", LABELS: "MAP(VARCHAR, VARCHAR)"}


class Export(Struct, frozen=True):
    place: Place
    manifest: Manifest

    @property
    def schemas(self) -> dict[str, pa.Schema]:
        return SCHEMAS_BY_VERSION[self.manifest.schema_version]

    def present_rows(self, warehouse: Warehouse, name: str) -> duckdb.DuckDBPyRelation:
        """What any reader of the dataset finds, whatever the manifest says."""
        paths = self.place.glob(f"{name}/**/*.{self.manifest.format}") if isinstance(self.place, Path) else ()
        return self._rows(warehouse, name, sorted(paths))

    def listed_rows(self, warehouse: Warehouse, name: str) -> duckdb.DuckDBPyRelation:
        """From the manifest's files, less any that were archived."""
        paths = [Path(str(self.place), each.path) for each in self.manifest.files if each.dataset == name]
        return self._rows(warehouse, name, [path for path in paths if path.exists()])

    def checked_rows(
        self, warehouse: Warehouse, name: str, first_date: str = "0", last_date: str = "9999-12-31"
    ) -> duckdb.DuckDBPyRelation:
        """At least the rows of those dates, from files that are as the export wrote them."""
        files = [each for each in self.manifest.files if each.dataset == name and each.rows]
        wanted = [each for each in files if first_date <= each.date <= last_date]
        return self._rows(warehouse, name, [folder.checked_path(Path(str(self.place)), each) for each in wanted])

    def records(self, table_id: str | None = None) -> Iterator[Record]:
        """One table's by version, or every table's in turn. A history with a gap is refused."""
        with plain_errors(self.place), new_warehouse() as warehouse:
            self.present_rows(warehouse, "events").create_view("events")
            query = "SELECT record FROM events WHERE $1::text ISNULL OR table_id = $1 ORDER BY table_id, version"
            last = None
            for [text] in fetch_rows(warehouse, query, table_id):
                try:
                    record = read_record(text or "")
                except ValueError as error:
                    raise UnusableError(f"{self.place} has a record that cannot be read: {error}.") from None
                if record.previous_hash != (last.hash if last and last.table_id == record.table_id else None):
                    raise UnusableError(f"{self.place} lacks records of table {record.table_id}, or has some twice.")
                yield (last := record)

    def _rows(self, warehouse: Warehouse, name: str, paths: Sequence[Path]) -> duckdb.DuckDBPyRelation:
        schema, format = self.schemas[name], self.manifest.format
        patterns = [glob.escape(str(path.absolute())) for path in paths]
        types = {each.name: _SQL_TYPES[each.type] for each in schema}
        columns = [f'"{column}"' for column in schema.names]
        if format == "delta":
            rows = warehouse.from_arrow(lake.read_dataset(self.place, name))
        elif not paths:
            rows = warehouse.from_arrow(schema.empty_table())
        elif format == "parquet":
            rows = warehouse.read_parquet(patterns, hive_partitioning=False)
        elif format == "jsonl":
            rows = warehouse.read_json(patterns, columns=types, format="newline_delimited", hive_partitioning=False)
        else:
            types |= {each.name: "JSON" for each in schema if each.type == LABELS}
            dialect = {"header": True, "auto_detect": False, "quotechar": '"', "escapechar": '"'}
            rows = warehouse.read_csv(patterns, columns=types, hive_partitioning=False, **dialect)  # type: ignore[arg-type]
            columns = [_from_csv(each) for each in schema]
        return rows.project(", ".join(columns))


def find_export(place: Place) -> Export:
    is_folder = isinstance(place, Path) and not lake.is_in(place)
    return Export(place, folder.read_manifest(Path(str(place))) if is_folder else lake.read_manifest(place))


def new_warehouse(database: str = ":memory:", **settings: str) -> Warehouse:
    warehouse = duckdb.connect(database, config={"autoinstall_known_extensions": False, **settings})
    warehouse.execute("SET enable_progress_bar = false; SET GLOBAL TimeZone = 'UTC'")
    return warehouse


def fetch_rows(warehouse: Warehouse, query: str, *params: object) -> Iterator[tuple[Any, ...]]:
    warehouse.execute(query, params)
    while page := warehouse.fetchmany(5000):
        yield from page


@contextmanager
def plain_errors(place: Place) -> Iterator[None]:
    """DuckDB finds out that a file is damaged only when a query reads it."""
    try:
        yield
    except duckdb.Error as error:
        raise UnusableError(f"Cannot read {place}: {str(error).splitlines()[0]}") from None


def _from_csv(column: pa.Field) -> str:
    name = f'"{column.name}"'
    if column.type == TEXT:
        return f"regexp_replace({name}, '^''', '') AS {name}"
    return f"{name}::{_SQL_TYPES[column.type]} AS {name}"
