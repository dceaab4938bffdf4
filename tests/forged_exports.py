"""Changing an export as a careful forger would: in its own format, and with its manifest made to fit."""

import hashlib
import json
import shutil
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pyarrow as pa
from deltalake import DeltaTable, write_deltalake

from polish_bank_api import notebook
from polish_bank_api.analytics.export.datasets import SCHEMAS
from polish_bank_api.analytics.export.formats import DataFile


def rows_of(export, name):
    """As dictionaries, each with its `date`."""
    with notebook.open_export(export) as warehouse:
        return warehouse.table(name).order("ALL").to_arrow_table().to_pylist()


def replace_rows(export, name, rows):
    if (export / "_manifest").exists():
        schema = pa.schema(DeltaTable(export / name).schema().to_arrow())
        write_deltalake(export / name, pa.Table.from_pylist(rows, schema), mode="overwrite")
        return
    format = json.loads((export / "manifest.json").read_text())["format"]
    shutil.rmtree(export / name)
    for date in {row["date"] for row in rows}:
        (folder := export / name / f"date={date}").mkdir(parents=True)
        with ThreadPoolExecutor(1) as thread:
            file = DataFile(folder / f"part-0.{format}", SCHEMAS[name], format, thread)
            file.write(pa.Table.from_pylist([row for row in rows if row["date"] == date], SCHEMAS[name]))
            file.close()
    refit(export)


def refit(export):
    manifest = json.loads((export / "manifest.json").read_text())
    manifest["files"] = [
        {"path": str(path.relative_to(export)), "rows": 1, "sha256": hashlib.sha256(path.read_bytes()).hexdigest()}
        for path in sorted(export.glob("*/date=*/*"))
    ]
    (export / "manifest.json").write_text(json.dumps(manifest))


def other_values(value, kind):
    """What a cell of that Arrow type could be changed to, by as little as possible."""
    if pa.types.is_string(kind):
        others = ["", f"{value}x", f"'{value}"]
    elif pa.types.is_integer(kind):
        others = [0, (value or 0) + 1, -(value or 1)]
    elif pa.types.is_boolean(kind):
        others = [True, False]
    elif pa.types.is_map(kind):
        others = [[], [*value, ("vip", "yes")]]
    else:
        others = [value + timedelta(milliseconds=1), value - timedelta(days=1)] if value else []
    return [each for each in [*others, None] if each != value]
