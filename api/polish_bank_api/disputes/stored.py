"""A table's history as it is stored, damaged or not."""

from collections.abc import Iterator
from contextlib import contextmanager
from itertools import chain

from polish_bank_api.disputes.rounds import round_records
from polish_bank_api.log import history
from polish_bank_api.log.records import StoredRecord
from polish_bank_api.postgres.connect import Connection
from polish_bank_api.postgres.queries import ask
from polish_bank_api.tables import state


@contextmanager
def stored_rows(
    connection: Connection, table_id: str, round: int | None
) -> Iterator[Iterator[StoredRecord | history.EventRow]]:
    """A table's rows, or one round's."""
    if round is not None:
        yield iter(ask(connection, round_records, table_id, round))
        return
    rows = history.rows_of_table(connection, table_id)
    try:
        if (first := next(rows, None)) is None:
            raise state.table_not_found()
        yield chain([first], rows)
    finally:
        rows.close()
