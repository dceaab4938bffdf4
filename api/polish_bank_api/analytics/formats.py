"""One dataset file, in each of the formats."""

from pathlib import Path

import msgspec
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv
import pyarrow.parquet

from polish_bank_api.analytics.datasets import LABELS, TEXT
from polish_bank_api.analytics.manifest import Format
from polish_bank_api.json_lines import escape_separators
from polish_bank_api.spreadsheets import FORMULA_START

ROWS_PER_GROUP = 25_000
# No dictionary would pay for these columns.
_DISTINCT = {"record", "receipt", "feed_position", "version", "occurred_at", "started_at", "placed_at", "id"}


class DataFile:
    def __init__(self, path: Path, schema: pa.Schema, format: Format) -> None:
        self.rows = 0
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
        if self._writer is not None:
            self._writer.close()
        self._file.close()

    def _flush(self) -> None:
        if not self._waiting:
            return
        table, self._waiting = pa.concat_tables(self._waiting), []
        if self._writer is None:
            lines = msgspec.json.Encoder().encode_lines(_with_text_times(table).to_pylist(maps_as_pydicts="strict"))
            self._file.write(escape_separators(lines))
        else:
            self._writer.write_table(_as_text(table) if self._format == "csv" else table)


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
        return pa.array([msgspec.json.encode(dict(labels)) for labels in column.to_pylist()], TEXT)
    if column.type == TEXT:
        return pc.replace_substring_regex(column, FORMULA_START, r"'\1", max_replacements=1)
    return column
