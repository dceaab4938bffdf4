"""Reading exports as other people's tools do, and not through our own reader."""

import duckdb
from deltalake import DeltaTable

from polish_bank_api.analytics.export.datasets import SCHEMAS


def query(folder, sql, format="parquet"):
    with duckdb.connect() as warehouse:
        for name in SCHEMAS:
            if any(folder.glob(f"{name}/**/*.{format}")):
                warehouse.execute(f"CREATE VIEW {name} AS FROM '{folder}/{name}/**/*.{format}'")
        return _tuples(warehouse.sql(sql))


def everything(folder, like=None):
    """Every row of a Parquet export, by dataset. With `like`, only the datasets and columns of that one."""
    names = [name for name in SCHEMAS if ((like or folder) / name).exists()]
    columns = {
        name: ", ".join(f'"{column}"' for column, *_ in query(like or folder, f"DESCRIBE FROM {name}"))
        for name in names
    }
    return {name: query(folder, f"SELECT {columns[name]} FROM {name} ORDER BY ALL") for name in names}


def everything_in_delta(place):
    tables = {name: DeltaTable(f"{place}/{name}").to_pyarrow_table(engine="datafusion") for name in SCHEMAS}
    return {name: _tuples(duckdb.from_arrow(rows).order("ALL")) for name, rows in tables.items()}


def _tuples(relation):
    return [tuple(row.values()) for row in relation.to_arrow_table().to_pylist()]
