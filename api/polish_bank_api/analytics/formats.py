"""One dataset file, in each of the formats."""

from pathlib import Path
from typing import Literal

import msgspec
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv
import pyarrow.parquet

from polish_bank_api.json_lines import escape_separators

Format = Literal["parquet", "csv", "jsonl"]

ROWS_PER_GROUP = 25_000
_DISTINCT = {"record", "feed_position", "version", "occurred_at", "started_at"}  # no dictionary would pay
# A spreadsheet takes a cell that starts like this for a formula. A leading ' is doubled, so the escape can be undone.
_FORMULA = r"^([\s\p{Z}]*[=+\-@\x{ff1d}\x{ff0b}\x{ff0d}\x{ff20}]|')"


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
            self._writer = pyarrow.csv.CSVWriter(self._file, schema)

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
            lines = msgspec.json.Encoder().encode_lines(_with_text_times(table).to_pylist())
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
    columns = [
        pc.replace_substring_regex(column, _FORMULA, r"'\1", max_replacements=1)
        if column.type == pa.string()
        else column
        for column in table.columns
    ]
    return pa.table(columns, schema=table.schema)
