"""The part of an export that a report covers, loaded into DuckDB."""

from collections.abc import Mapping
from datetime import UTC, datetime

from duckdb import DuckDBPyRelation
from msgspec import Struct, field

from polish_bank_api.analytics.warehouse import Export, Warehouse, new_warehouse
from polish_bank_api.errors import UnusableError


class Selection(Struct, frozen=True, kw_only=True):
    """The rounds and tenures that ended from `since` up to `until`, at the tables that have all of the `labels`."""

    since: datetime | None = None
    until: datetime | None = None
    labels: Mapping[str, str] = field(default_factory=dict)


def load(export: Export, selection: Selection) -> Warehouse:
    """A database with the tables `rounds`, `bets` and `tenures`, and the view `dealt`."""
    warehouse = new_warehouse()
    since = (selection.since or datetime.min.replace(tzinfo=UTC)).astimezone(UTC)
    until = (selection.until or datetime.max.replace(tzinfo=UTC)).astimezone(UTC)

    def rows_of(name: str) -> DuckDBPyRelation:
        return export.checked_rows(warehouse, name, since.date().isoformat(), until.date().isoformat())

    sources = {name: rows_of(name) for name in ("rounds", "bets", "tenures")}
    if "rake" not in export.schemas["tenures"].names:
        rake = rows_of("movements").filter("account = 'house'").project("table_id, version, amount AS rake")
        sources["tenures"] = sources["tenures"].join(rake, "table_id, version", how="left")
    condition = "occurred_at >= ? AND occurred_at < ?"
    if selection.labels:
        _find_labelled(warehouse, export, selection.labels)
        condition += " AND table_id IN (FROM labelled)"
    for name, rows in sources.items():
        rows.create_view("source")
        warehouse.execute(f"CREATE TABLE {name} AS FROM source WHERE {condition}", [since, until])
    add_dealt(warehouse)
    return warehouse


def add_dealt(warehouse: Warehouse) -> None:
    query = "SELECT *, (winner = 'punters')::int AS won FROM memory.main.rounds WHERE winner NOTNULL"
    warehouse.execute(f"CREATE VIEW dealt AS {query}")


def _find_labelled(warehouse: Warehouse, export: Export, labels: Mapping[str, str]) -> None:
    if "tables" not in export.schemas:
        raise UnusableError(f"{export.place} is a version 1 export, which has no labels. Export to a new folder.")
    export.checked_rows(warehouse, "tables").create_view("source")
    matches = " AND ".join(["labels[?] = ?"] * len(labels))
    words = [word for label in labels.items() for word in label]
    warehouse.execute(f"CREATE TABLE labelled AS SELECT table_id FROM source WHERE {matches}", words)  # noqa: S608
    if not warehouse.sql("FROM labelled LIMIT 1").fetchall():
        wanted = " and ".join(f"{key}:{value}" for key, value in labels.items())
        raise UnusableError(f"No table in {export.place} has the label {wanted}. Labels are compared exactly.")
