"""An export, checked against its manifest and opened in DuckDB."""

from pathlib import Path

import duckdb
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv
import pyarrow.dataset
import pyarrow.json

from polish_bank_api.analytics.datasets import SCHEMAS
from polish_bank_api.analytics.folder import read_manifest, sha256
from polish_bank_api.errors import UnusableError

Warehouse = duckdb.DuckDBPyConnection

_CSV = pyarrow.csv.ConvertOptions(strings_can_be_null=True, null_values=[""])


def open_export(root: Path) -> Warehouse:
    """A database with the datasets that the report reads."""
    manifest, tables = read_manifest(root), {}
    for name in "rounds", "bets", "tenures":
        files = [file for file in manifest.files if file.path.startswith(f"{name}/") and file.rows]
        for file in files:
            if not (root / file.path).exists() or sha256(root / file.path) != file.sha256:
                raise UnusableError(f"{root / file.path} is missing, or has changed since the export. Run that again.")
        format = {"parquet": "parquet", "jsonl": "json", "csv": pyarrow.dataset.CsvFileFormat(convert_options=_CSV)}
        paths = [str(root / file.path) for file in files]
        tables[name] = pyarrow.dataset.dataset(paths, SCHEMAS[name], format[manifest.format])
        if manifest.format == "csv":
            tables[name] = _unescaped(tables[name].to_table())
    return warehouse_of(tables)


def warehouse_of(tables: dict[str, pa.Table]) -> Warehouse:
    warehouse = duckdb.connect(config={"autoinstall_known_extensions": False})
    warehouse.execute("SET enable_progress_bar = false")
    for name, table in tables.items():
        warehouse.register("source", table)
        warehouse.execute(f"CREATE TABLE {name} AS FROM source")
    warehouse.execute(
        "CREATE VIEW dealt AS SELECT *, (winner = 'punters')::int AS won FROM rounds WHERE winner NOTNULL"
    )
    return warehouse


def _unescaped(table: pa.Table) -> pa.Table:
    columns = [
        pc.replace_substring_regex(column, "^'", "", max_replacements=1) if column.type == pa.string() else column
        for column in table.columns
    ]
    return pa.table(columns, schema=table.schema)
