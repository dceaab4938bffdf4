"""The part of an export that a report covers, loaded into DuckDB."""

from collections.abc import Mapping
from datetime import UTC, datetime
from itertools import islice

import pyarrow as pa
from duckdb import DuckDBPyRelation
from msgspec import Struct, field

from polish_bank_api.analytics.datasets import SCHEMAS
from polish_bank_api.analytics.ledger import Ledger
from polish_bank_api.analytics.warehouse import Export, Warehouse, new_warehouse
from polish_bank_api.errors import UnusableError
from polish_bank_api.store.history import PAGE

_DATASETS = "rounds", "bets", "tenures"


class Selection(Struct, frozen=True, kw_only=True):
    """The rounds and tenures that ended from `since` up to `until`, at the tables that have all of the `labels`."""

    since: datetime | None = None
    until: datetime | None = None
    labels: Mapping[str, str] = field(default_factory=dict)


def load(export: Export, selection: Selection, *, recompute: bool) -> Warehouse:
    """A database with the tables `rounds`, `bets` and `tenures`, and the view `dealt`."""
    warehouse = new_warehouse()
    since = (selection.since or datetime.min.replace(tzinfo=UTC)).astimezone(UTC)
    until = (selection.until or datetime.max.replace(tzinfo=UTC)).astimezone(UTC)
    if recompute:
        sources = _folded_again(warehouse, export)
    else:
        sources = _as_exported(warehouse, export, since, until, with_tables=bool(selection.labels))
    condition = "occurred_at >= ? AND occurred_at < ?"
    if selection.labels:
        _find_labelled(warehouse, sources["tables"], selection.labels)
        condition += " AND table_id IN (FROM labelled)"
    for name in _DATASETS:
        sources[name].create_view("source")
        warehouse.execute(f"CREATE TABLE {name} AS FROM source WHERE {condition}", [since, until])
    add_dealt(warehouse)
    return warehouse


def add_dealt(warehouse: Warehouse) -> None:
    query = "SELECT *, (winner = 'punters')::int AS won FROM memory.main.rounds WHERE winner NOTNULL"
    warehouse.execute(f"CREATE VIEW dealt AS {query}")


def _as_exported(
    warehouse: Warehouse, export: Export, since: datetime, until: datetime, *, with_tables: bool
) -> dict[str, DuckDBPyRelation]:
    def rows_of(name: str) -> DuckDBPyRelation:
        return export.checked_rows(warehouse, name, since.date().isoformat(), until.date().isoformat())

    sources = {name: rows_of(name) for name in _DATASETS}
    if "rake" not in export.schemas["tenures"].names:
        rake = rows_of("movements").filter("account = 'house'").project("table_id, version, amount AS rake")
        sources["tenures"] = sources["tenures"].join(rake, "table_id, version", how="left")
    if with_tables:
        if "tables" not in export.schemas:
            raise UnusableError(f"{export.place} is a version 1 export, so a report on a label needs --recompute.")
        sources["tables"] = export.checked_rows(warehouse, "tables")
    return sources


def _folded_again(warehouse: Warehouse, export: Export) -> dict[str, DuckDBPyRelation]:
    ledger, pages = Ledger({}), {name: [SCHEMAS[name].empty_table()] for name in [*_DATASETS, "tables"]}
    records = export.records()
    while page := list(islice(records, PAGE)):
        rows = ledger.derive(page)
        for name, kept in pages.items():
            kept.append(rows[name])
    return {name: warehouse.from_arrow(pa.concat_tables(kept)) for name, kept in pages.items()}


def _find_labelled(warehouse: Warehouse, tables: DuckDBPyRelation, labels: Mapping[str, str]) -> None:
    tables.create_view("source")
    matches = " AND ".join(["labels[?] = ?"] * len(labels))
    words = [word for label in labels.items() for word in label]
    warehouse.execute(f"CREATE TABLE labelled AS SELECT table_id FROM source WHERE {matches}", words)  # noqa: S608
    if not warehouse.sql("FROM labelled LIMIT 1").fetchall():
        wanted = " and ".join(f"{key}:{value}" for key, value in labels.items())
        raise UnusableError(f"No table has the label {wanted}. Labels are compared exactly.")
