"""Deriving an export's datasets again from its audited records, and comparing them row for row."""

from collections.abc import Collection, Iterator
from contextlib import ExitStack
from itertools import groupby
from pathlib import Path

import msgspec
import pyarrow as pa

from polish_bank import Record
from polish_bank.findings import Finding
from polish_bank_api.analytics.export.datasets import SCHEMAS
from polish_bank_api.analytics.export.ledger import Ledger
from polish_bank_api.analytics.export.warehouse import Warehouse, fetch_rows
from polish_bank_api.audit.histories import Checked
from polish_bank_api.audit.result import MAX_FINDINGS_PER_TABLE
from polish_bank_api.feed.pages import FEED

UNDERIVED = ["commands"]  # a refused command leaves no record. Its signature is checked instead.
DERIVED = [name for name in SCHEMAS if name not in ("events", *UNDERIVED)]

_RECORDS_AT_ONCE = 5000
# A row that is on both sides equally often cancels out.
_DIFFERENCES = """
    WITH both_sides AS (FROM stated SELECT *, 1 AS side UNION ALL FROM derived SELECT *, occurred_at::date, -1),
         surplus AS (SELECT * EXCLUDE (side), sum(side) AS excess FROM both_sides GROUP BY ALL HAVING excess != 0)
    SELECT table_id, version, excess > 0, to_json(surplus) FROM surplus
    WHERE NOT coalesce(list_contains($1::text[], table_id), false)
    QUALIFY dense_rank() OVER (PARTITION BY table_id ORDER BY version) <= $2 ORDER BY ALL"""

Row = dict[str, object]


class Derivation:
    """Hears of sound records, and writes the rows that they give to files in a folder."""

    def __init__(self, folder: Path) -> None:
        self._folder, self._ledger, self._files = folder, Ledger({}), ExitStack()
        self._waiting: list[Record] = []
        self._writers = {
            name: self._files.enter_context(pa.ipc.new_stream(self._path(name), SCHEMAS[name])) for name in DERIVED
        }

    def hear(self, commands: list[Checked]) -> None:
        self._waiting += [record for command in commands for record in command.records]
        if len(self._waiting) >= _RECORDS_AT_ONCE:
            self._write()

    def finish(self) -> None:
        self._write()
        self._files.close()

    def compare(
        self, warehouse: Warehouse, name: str, stated: Path, skipped: Collection[str]
    ) -> Iterator[tuple[str, Finding]]:
        """Findings by table. `stated` has the export's rows. The `skipped` tables have no sound history to go by."""
        with pa.OSFile(str(stated)) as stated_file, pa.OSFile(str(self._path(name))) as derived_file:
            warehouse.register("stated", pa.ipc.open_stream(stated_file))
            warehouse.register("derived", pa.ipc.open_stream(derived_file))
            found = fetch_rows(warehouse, _DIFFERENCES, list(skipped), MAX_FINDINGS_PER_TABLE)
            for (table_id, version), group in groupby(found, lambda row: row[:2]):
                sides: dict[bool, list[Row]] = {True: [], False: []}
                for *_, is_stated, text in group:
                    sides[is_stated].append(msgspec.json.decode(text))
                yield table_id or FEED, _finding(name, version or 0, stated=sides[True], due=sides[False])

    def _write(self) -> None:
        for name, rows in self._ledger.derive(self._waiting).items():
            self._writers[name].write_table(rows)
        self._waiting = []

    def _path(self, name: str) -> Path:
        return self._folder / f"{name}.derived"


def _finding(name: str, version: int, *, stated: list[Row], due: list[Row]) -> Finding:
    if not due:
        return Finding("dataset", version, f"The dataset `{name}` has a row that the records do not give.")
    if not stated:
        return Finding("dataset", version, f"The dataset `{name}` lacks a row that the records give.")
    columns = [column for column in due[0] if column != "excess" and stated[0][column] != due[0][column]]
    recorded, expected = ({column: rows[0][column] for column in columns} for rows in (stated, due))
    return Finding("dataset", version, f"A row of the dataset `{name}` contradicts the records.", recorded, expected)
