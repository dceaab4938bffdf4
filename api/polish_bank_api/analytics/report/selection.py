"""The part of an export that a report covers, loaded into DuckDB."""

from collections.abc import Mapping
from datetime import datetime

from msgspec import Struct, field

from polish_bank import Table
from polish_bank_api.analytics.export.ledger import Ledger
from polish_bank_api.analytics.export.reader import Export, span_of
from polish_bank_api.analytics.export.warehouse import Rows, Warehouse, new_warehouse
from polish_bank_api.errors import UnusableError

_DATASETS = "rounds", "bets", "tenures"


class Selection(Struct, frozen=True, kw_only=True):
    """The rounds and tenures that ended from `since` up to `until`, at the tables that have all of the `labels`."""

    since: datetime | None = None
    until: datetime | None = None
    labels: Mapping[str, str] = field(default_factory=dict)


def load(export: Export, selection: Selection) -> Warehouse:
    """A database with the tables `rounds`, `bets`, `tenures` and `transfers`, and the view `dealt`.

    `transfers` has the movements of the wallets and of the house.
    Unless `has_all_labels` denies it, there is also `labels`, with a row for each label of each table.
    """
    warehouse, span = new_warehouse(), span_of(selection.since, selection.until)
    export.require_as_written(span)
    sources = {name: export.rows(warehouse, name, span) for name in _DATASETS}
    sources["transfers"] = export.rows(warehouse, "movements", span).filter("account IN ('wallet', 'house')")
    if "rake" not in export.schemas["tenures"].names:
        rake = sources["transfers"].filter("account = 'house'").project("table_id, version, amount AS rake")
        sources["tenures"] = sources["tenures"].join(rake, "table_id, version", how="left")
    if has_all_labels(export):
        entries = _tables(warehouse, export).project("table_id, unnest(map_entries(labels), recursive := true)")
        entries.create("labels")
    if selection.labels:
        _find_labelled(warehouse, export, selection.labels)
    for name, rows in sources.items():
        at_selected_tables(warehouse, selection, rows).create(name)
    add_dealt(warehouse)
    return warehouse


def at_selected_tables(warehouse: Warehouse, selection: Selection, rows: Rows) -> Rows:
    return rows.join(warehouse.table("labelled"), "table_id", how="semi") if selection.labels else rows


def open_tables(warehouse: Warehouse, export: Export, selection: Selection) -> dict[str, Table]:
    """The selected tables that are open where the export ends, as they are there."""
    tables = {table_id: each.table for table_id, each in export.manifest.open_tables.items()}
    if not selection.labels:
        return tables
    return {table_id: tables[table_id] for [table_id] in warehouse.table("labelled").fetchall() if table_id in tables}


def has_all_labels(export: Export) -> bool:
    """A table's labels lie under the date on which it was created, which may have been archived."""
    return export.has_all_of("tables" if "tables" in export.schemas else "events")


def add_dealt(warehouse: Warehouse) -> None:
    query = "SELECT *, (winner = 'punters')::int AS won FROM memory.main.rounds WHERE winner NOTNULL"
    warehouse.execute(f"CREATE VIEW dealt AS {query}")


def _tables(warehouse: Warehouse, export: Export) -> Rows:
    if "tables" in export.schemas:
        return export.rows(warehouse, "tables")
    firsts = export.rows(warehouse, "events").filter("version = 1").project("record").fetchall()
    return warehouse.from_arrow(Ledger({}).derive([export.parse_record(text) for [text] in firsts])["tables"])


def _find_labelled(warehouse: Warehouse, export: Export, labels: Mapping[str, str]) -> None:
    if not has_all_labels(export):
        raise UnusableError(f"The labels of some tables in {export.place} were archived. Put them back to use a label.")
    warehouse.execute(
        """CREATE TABLE labelled AS SELECT table_id FROM labels
           JOIN (SELECT unnest($keys) AS key, unnest($values) AS value) USING (key, value)
           GROUP BY table_id HAVING count(*) = len($keys)""",
        {"keys": list(labels), "values": list(labels.values())},
    )
    if not len(warehouse.table("labelled")):
        wanted = " and ".join(f"{key}:{value}" for key, value in labels.items())
        raise UnusableError(f"No table has the label {wanted}. Labels are compared exactly.")
