"""Export what is new in the feed, and in the log of commands."""

from collections.abc import Callable, Iterator
from itertools import pairwise
from typing import Any

import pyarrow as pa
from msgspec import Struct

from polish_bank import read_record
from polish_bank.records import read_records
from polish_bank_api.analytics.export.datasets import SCHEMAS, SCHEMAS_BY_VERSION
from polish_bank_api.analytics.export.ledger import Ledger
from polish_bank_api.analytics.export.manifest import Cursor, Format, Mark
from polish_bank_api.analytics.export.places import Place
from polish_bank_api.analytics.export.reader import Export
from polish_bank_api.analytics.export.targets import Target, writing
from polish_bank_api.cores import read_ahead
from polish_bank_api.errors import UnusableError
from polish_bank_api.log import commands, history
from polish_bank_api.log.receipts import receipt_of
from polish_bank_api.postgres.connect import Connection
from polish_bank_api.postgres.standby import await_standby


class Exported(Struct, frozen=True, kw_only=True):
    records: int
    schema_version: int
    archived_dates: list[str]  # those of the manifest's files that are no longer in the folder


def export(connection: Connection, place: Place, format: Format, progress: Callable[[int, int], None]) -> Exported:
    """Bring the export up to the log's present end."""
    with writing(place, format) as target:
        manifest = target.manifest
        has_commands = "commands" in SCHEMAS_BY_VERSION[manifest.schema_version]
        # In this order, every exported command has its records in the export too.
        last_command = commands.last_id(connection) if has_commands else 0
        start, end = manifest.cursor.feed_position, history.last_position(connection)
        await_standby(connection)
        try:
            _require_same_history(connection, target, place)
            progress(0, end - start)
            for position in _stage_records(connection, target, end):
                progress(position - start, end - start)
        except ValueError as error:
            raise UnusableError(f"The history cannot be folded: {error}. Run `polish-bank audit`.") from None
        _stage_commands(connection, target, last_command)
        target.commit()
        archived = sorted({file.date for file in Export(place, manifest).missing()})
        return Exported(records=end - start, schema_version=manifest.schema_version, archived_dates=archived)


def _stage_records(connection: Connection, target: Target, end: int) -> Iterator[int]:
    """Yields the position that it has reached."""
    manifest = target.manifest
    ledger = Ledger(manifest.open_tables)
    stops = {manifest.cursor.feed_position, *(mark.number for mark in target.marks_ahead()), end}
    for stretch in pairwise(sorted(stops)):
        for page in read_ahead(history.feed_pages(connection, *stretch)):
            records, stored = read_records(page.lines), page.lines.split(b"\n")
            if not len(records) == len(stored) == page.through - page.after:
                raise ValueError(f"the feed has a gap or a damaged record after position {page.after}")
            manifest.cursor = Cursor(feed_position=page.through, hash=records[-1].hash)
            receipts = list(map(receipt_of, records, page.stored_receipts))
            target.stage(ledger.add(records, stored, receipts, first_position=page.after + 1))
            if target.is_due and records[-1].ends_command:  # so that a killed export can be audited
                target.commit()
            yield page.through


def _stage_commands(connection: Connection, target: Target, last_id: int) -> None:
    manifest = target.manifest
    for mark, columns in read_ahead(_command_pages(connection, manifest.last_command, last_id)):
        manifest.last_command = mark
        target.stage({"commands": pa.table(columns, schema=SCHEMAS["commands"])})
        if target.is_due:
            target.commit()


def _command_pages(connection: Connection, mark: Mark, last_id: int) -> Iterator[tuple[Mark, dict[str, list[Any]]]]:
    while mark.number < last_id:
        columns = commands.columns_after(connection, mark.number, last_id)
        mark = _command_mark(connection, columns["id"][-1])
        yield mark, columns


def _require_same_history(connection: Connection, target: Target, place: Place) -> None:
    manifest, source = target.manifest, _cursor_at(connection, 1).hash
    if manifest.source not in (None, source):
        raise UnusableError(f"{place} holds another database's history. Export to a new folder.")
    manifest.source = source
    marks = {manifest.cursor.mark, *target.marks_ahead()}
    has_records = all(mark == _cursor_at(connection, mark.number).mark for mark in marks)
    if not (has_records and manifest.last_command == _command_mark(connection, manifest.last_command.number)):
        raise UnusableError(
            f"The history has changed: the database lacks the last record or command in {place}. "
            "If it is a replica, let it catch up. If it was restored, export to a new folder."
        )


def _cursor_at(connection: Connection, position: int) -> Cursor:
    [page] = history.feed_pages(connection, position - 1, position)
    return Cursor(feed_position=position, hash=read_record(page.lines).hash) if page.lines else Cursor()


def _command_mark(connection: Connection, id: int) -> Mark:
    return Mark(number=id, check=commands.checksum_of(connection, id))
