"""Every transfer of a wallet, in the feed's order, from the database or from an export. It reads no projection."""

from collections.abc import Generator, Iterable, Iterator
from typing import TYPE_CHECKING

from polish_bank import PlayerJoined, PlayerLeft, Record, TableCreated, read_record
from polish_bank.bookkeeping import WALLET_TYPES, crossing
from polish_bank_api.errors import UnusableError
from polish_bank_api.feed.transfers import Transfer, transfer_of
from polish_bank_api.log import history
from polish_bank_api.postgres.connect import Connection

if TYPE_CHECKING:
    from polish_bank_api.analytics.export.reader import Export


def in_database(connection: Connection) -> Generator[Transfer]:
    try:
        with history.snapshot(connection):
            yield from _transfers(map(read_record, history.of_types(connection, ["table_created", *WALLET_TYPES])), {})
    except ValueError as error:
        raise UnusableError(f"The history is damaged: {error}. Run an audit.") from None


def in_export(export: "Export") -> Generator[Transfer]:
    """Less those of any dates that were archived."""
    from polish_bank_api.analytics.export.warehouse import fetch_rows, new_warehouse, plain_errors

    with plain_errors(export.place), new_warehouse(memory_limit="150MB", threads="1") as warehouse:
        units = export.at_hand(warehouse, "movements").filter("account = 'wallet'").project("table_id, unit").distinct()
        export.at_hand(warehouse, "events").create_view("events")
        query = "SELECT record FROM events WHERE list_contains($1, type) ORDER BY feed_position"
        records = (export.parse_record(text) for [text] in fetch_rows(warehouse, query, list(WALLET_TYPES)))
        try:
            yield from _transfers(records, dict(units.fetchall()))
        except ValueError as error:
            raise UnusableError(f"{export.place} is damaged: {error}. Audit it.") from None


def _transfers(records: Iterable[Record], units: dict[str, str]) -> Iterator[Transfer]:
    """`units` has those of the tables whose `table_created` is not among the records."""
    stays: dict[tuple[str, str], str | None] = {}
    for record in records:
        event, table_id = record.event, record.table_id
        if isinstance(event, TableCreated):
            units[table_id] = event.rules.unit
        elif crossed := crossing(event):
            if table_id not in units:
                raise ValueError(f"nothing gives the unit of table {table_id}")
            yield transfer_of(record, crossed, units[table_id], stays.get((table_id, crossed.player)))
            if isinstance(event, PlayerJoined):
                stays[table_id, event.player] = event.reference
            elif isinstance(event, PlayerLeft):
                stays.pop((table_id, event.player), None)
