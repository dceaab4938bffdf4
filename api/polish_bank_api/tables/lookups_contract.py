"""What each look-up's module provides, and what it is given."""

from collections.abc import Iterable, Mapping, Sequence
from datetime import datetime
from itertools import islice
from typing import Protocol

import msgspec
from msgspec import Struct

from polish_bank import Event, Table
from polish_bank_api.log.checksums import TableSums
from polish_bank_api.postgres.connect import Connection

_ROWS_AT_ONCE = 5000


class Applied(Struct, frozen=True, kw_only=True, gc=False):
    """An accepted command, with the table on both sides of it."""

    before: Table | None  # None for the table's creation
    events: Sequence[Event]
    after: Table
    version: int  # the table's, afterwards
    labels: Mapping[str, str]
    round_started_at: datetime  # of the latest round, or else of the table


class Lookup(Protocol):
    """A summary is one number that stands for all of one table's rows. It is 0 if there are none."""

    NAME: str  # of the SQL table

    def derive(self, command: Applied) -> Mapping[str, object] | None:
        """The row that the command writes, if any, as fields for the SQL function derive()."""

    def summarise(self, so_far: int, command: Applied) -> int:
        """The summary that the rows should have after one more command."""

    def stored_summaries(self, connection: Connection, only_table: str | None) -> TableSums:
        """The summary of the rows that are stored, by table."""

    def agrees(self, stored: int, expected: int) -> bool: ...

    def rebuild(self, history: Iterable[Applied]) -> Iterable[Mapping[str, object]]:
        """Every row of one table, from its whole history."""


def replace_rows(
    connection: Connection, lookup: Lookup, table_ids: Sequence[str], rows: Iterable[Mapping[str, object]]
) -> None:
    delete = f"DELETE FROM {lookup.NAME} WHERE table_id = ANY (%s::text[]::uuid[])"  # noqa: S608 (a constant)
    connection.execute(delete, [list(table_ids)])
    remaining = iter(rows)
    while page := list(islice(remaining, _ROWS_AT_ONCE)):
        connection.execute("SELECT derive(%s::jsonb)", [msgspec.json.encode(page).decode()])
