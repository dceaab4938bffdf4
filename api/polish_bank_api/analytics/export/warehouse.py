"""DuckDB, as every reader of an export uses it."""

import atexit
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Any
from uuid import uuid4

import duckdb

from polish_bank_api.analytics.export.places import Place
from polish_bank_api.errors import UnusableError

Warehouse = duckdb.DuckDBPyConnection
Rows = duckdb.DuckDBPyRelation


def new_warehouse(database: str = ":memory:", *, spill_in: Path | None = None, **settings: str) -> Warehouse:
    """What does not fit in memory goes to a private folder. DuckDB's own choice is the current one."""
    spill = str((spill_in or _private_folder()) / f"spill-{uuid4()}")
    config = {"autoinstall_known_extensions": "false", "temp_directory": spill, **settings}
    warehouse = duckdb.connect(database, config={**config})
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


@cache
def _private_folder() -> Path:
    folder = tempfile.mkdtemp(prefix="polish-bank-")
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    return Path(folder)
