"""Writing and reading a dataset's files, in each of the formats."""

import csv
import glob
from collections.abc import Sequence
from concurrent.futures import Executor, Future
from pathlib import Path
from typing import Any

import msgspec
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv
import pyarrow.parquet

from polish_bank_api.analytics.export.datasets import BOOL, INT, LABELS, TEXT, TIME
from polish_bank_api.analytics.export.manifest import Format
from polish_bank_api.analytics.export.warehouse import Rows, Warehouse
from polish_bank_api.errors import UnusableError
from polish_bank_api.json_lines import escape_separators
from polish_bank_api.spreadsheets import FORMULA_START

ROWS_PER_GROUP = 25_000
# No dictionary would pay for these columns.
_DISTINCT = {
    "record",
    "receipt",
    "feed_position",
    "version",
    "occurred_at",
    "started_at",
    "placed_at",
    "id",
    "request",
    "refusal",
}
# A whole number is read as text first, because DuckDB would round 5.4 to 5.
_READ_AS = {TEXT: "VARCHAR", INT: "VARCHAR", BOOL: "BOOLEAN", TIME: "TIMESTAMPTZ", LABELS: "JSON"}
_LONGEST_HEADER = 1000
_WITH_OTHER_KEYS = """
    SELECT filename FROM read_ndjson_objects($1, filename = true, hive_partitioning = false)
    WHERE list_sort(json_keys(json)) != list_sort($2) LIMIT 1"""
_PARTITION = "regexp_extract(filename, 'date=([^/]*)/[^/]*$', 1)::date AS date"


class DataFile:
    """`thread` compresses and writes one group of rows, on another core, while the caller makes the next."""

    def __init__(self, path: Path, schema: pa.Schema, format: Format, thread: Executor) -> None:
        self.rows, self._thread = 0, thread
        self._writing: Future[None] | None = None
        self._format, self._file = format, pa.OSFile(str(path), "wb")
        self._waiting: list[pa.Table] = []
        self._writer = None
        if format == "parquet":
            repeating = [name for name in schema.names if name not in _DISTINCT]
            self._writer = pyarrow.parquet.ParquetWriter(
                self._file, schema, compression="zstd", use_dictionary=repeating
            )
        elif format == "csv":
            self._file.write("\ufeff".encode())  # without which Excel misreads UTF-8
            self._writer = pyarrow.csv.CSVWriter(self._file, _as_text(schema.empty_table()).schema)

    def write(self, table: pa.Table) -> None:
        self.rows += len(table)
        self._waiting.append(table)
        if self._format != "parquet" or sum(map(len, self._waiting)) >= ROWS_PER_GROUP:
            self._flush()

    def close(self) -> None:
        self._flush()
        self._await_writing()
        if self._writer is not None:
            self._writer.close()
        self._file.close()

    def _flush(self) -> None:
        if self._waiting:
            self._await_writing()
            self._writing = self._thread.submit(self._write_group, pa.concat_tables(self._waiting))
            self._waiting = []

    def _await_writing(self) -> None:
        """Raises the thread's error, such as that of a full disk."""
        if self._writing is not None:
            self._writing.result()

    def _write_group(self, table: pa.Table) -> None:
        if self._writer is None:
            lines = msgspec.json.Encoder().encode_lines(_with_text_times(table).to_pylist(maps_as_pydicts="strict"))
            self._file.write(escape_separators(lines))
        else:
            self._writer.write_table(_as_text(table) if self._format == "csv" else table)


def read_files(warehouse: Warehouse, paths: Sequence[Path], schema: pa.Schema, format: Format) -> Rows:
    """The schema's columns, and then `date`, from the name of each file's folder."""
    if not paths:
        return warehouse.from_arrow(schema.append(pa.field("date", pa.date32())).empty_table())
    for path in paths:
        if not _has_columns(path, schema, format):
            raise UnusableError(f"{path} does not have its dataset's columns. Export to a new folder.")
    patterns = [glob.escape(str(path.absolute())) for path in paths]
    options: dict[str, Any] = {"filename": True, "hive_partitioning": False}
    if format == "parquet":
        return warehouse.read_parquet(patterns, **options).project(f"* EXCLUDE (filename), {_PARTITION}")
    options["columns"] = {column.name: _READ_AS[column.type] for column in schema}
    if format == "jsonl":
        options["columns"] |= {column.name: "JSON" for column in schema if column.type == INT}  # so "5" is not 5
        if other := warehouse.execute(_WITH_OTHER_KEYS, [patterns, schema.names]).fetchone():
            raise UnusableError(f"{other[0]} does not have its dataset's columns. Export to a new folder.")
        rows = warehouse.read_json(patterns, format="newline_delimited", **options)
    else:
        options |= {"header": True, "auto_detect": False, "allow_quoted_nulls": False}
        rows = warehouse.read_csv(patterns, quotechar='"', escapechar='"', **options)
    return rows.project(", ".join([*(f'{_from_text(each, format)} AS "{each.name}"' for each in schema), _PARTITION]))


def _has_columns(path: Path, schema: pa.Schema, format: Format) -> bool:
    try:
        if format == "parquet":
            return bool(pyarrow.parquet.read_schema(path) == schema)
        with path.open(encoding="utf-8-sig", errors="replace") as file:
            return format != "csv" or next(csv.reader([file.readline(_LONGEST_HEADER)]), None) == schema.names
    except (pa.ArrowException, OSError) as error:
        raise UnusableError(f"Cannot read {path}: {str(error).splitlines()[0]}") from None


def _from_text(column: pa.Field, format: Format) -> str:
    cell = f'"{column.name}"'
    if column.type == INT:
        refusal = f"error('the column {column.name} has something that is not a whole number')"
        return f"if({cell}::bigint::text != {cell}::text, {refusal}, {cell}::bigint)"
    if column.type == LABELS:
        return f"{cell}::MAP(VARCHAR, VARCHAR)"
    return f"regexp_replace({cell}, '^''', '')" if column.type == TEXT and format == "csv" else cell


def _with_text_times(table: pa.Table) -> pa.Table:
    """As in records: UTC, with three decimals."""
    columns = [
        pc.strftime(column.cast(pa.timestamp("ms")), "%Y-%m-%dT%H:%M:%SZ")
        if pa.types.is_timestamp(column.type)
        else column
        for column in table.columns
    ]
    return pa.table(columns, names=table.column_names)


def _as_text(table: pa.Table) -> pa.Table:
    return pa.table([_as_cells(column) for column in table.columns], names=table.column_names)


def _as_cells(column: pa.ChunkedArray) -> pa.Array | pa.ChunkedArray:
    if column.type == LABELS:
        return pa.array(
            [None if each is None else msgspec.json.encode(dict(each)) for each in column.to_pylist()], TEXT
        )
    if column.type == TEXT:
        return pc.replace_substring_regex(column, FORMULA_START, r"'\1", max_replacements=1)
    return column
