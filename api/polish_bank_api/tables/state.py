"""A table as the service holds it, and how it follows from records. No I/O."""

from collections.abc import Sequence
from datetime import datetime

from msgspec import Struct

from polish_bank import Event, Table, read_record
from polish_bank.events import RoundStarted, TableCreated
from polish_bank.records import Head, Record, advance
from polish_bank_api.errors import ProblemError
from polish_bank_api.log.controls import NO_CONTROLS, TableControls

TABLE_FAULTS = "table_not_found", "table_unreadable"  # the problems of a table that cannot be loaded


class State(Struct, frozen=True):
    table: Table
    labels: dict[str, str]
    head: Head
    occurred_at: datetime  # of the head
    fold_from: int  # the version of the latest round_started, or else 1
    ends_command: bool = True  # only a stream sees a table in the middle of one
    controls: TableControls = NO_CONTROLS

    @property
    def is_draining(self) -> bool:
        """From the version at which a drain was ordered, and still once it has closed the table."""
        return self.controls.drained_after is not None and self.head.version >= self.controls.drained_after


def read(table_id: str, stored: Sequence[bytes]) -> list[Record]:
    try:
        return [read_record(record) for record in stored]
    except ValueError as error:
        raise unreadable(table_id, error) from None


def follow(table_id: str, before: State | None, records: Sequence[Record]) -> State:
    """The state after more records. A fold starts at `table_created`, and may skip to any `round_started`."""
    if before is None:
        created, *records = records
        if not isinstance(created.event, TableCreated):
            raise unreadable(table_id, ValueError("records are missing"))
        before = _state_at(created, advance(None, created), created.event.labels, created.version, NO_CONTROLS)
    table, version, fold_from = before.table, before.head.version, before.fold_from
    for record in records:
        fold_from = fold_start(record.event, record.version, fold_from)
        if record.version != version + 1 and not isinstance(record.event, RoundStarted):
            raise unreadable(table_id, ValueError("records are missing"))
        table, version = advance(table, record), record.version
    return _state_at(records[-1], table, before.labels, fold_from, before.controls) if records else before


def fold_start(event: Event, version: int, earlier: int) -> int:
    """Where a fold must begin to reach this event, given where one must begin to reach the event before it."""
    return version if isinstance(event, RoundStarted) else earlier


def _state_at(record: Record, table: Table, labels: dict[str, str], fold_from: int, controls: TableControls) -> State:
    return State(
        table=table,
        labels=labels,
        head=Head(table_id=table.id, version=record.version, hash=record.hash),
        occurred_at=record.occurred_at,
        fold_from=fold_from,
        ends_command=record.ends_command,
        controls=controls,
    )


def table_not_found() -> ProblemError:
    return ProblemError("table_not_found", "There is no table with that id.")


def unreadable(table_id: str, error: Exception) -> ProblemError:
    detail = f"The history of table {table_id} cannot be folded ({error}). Its operator should run an audit."
    return ProblemError("table_unreadable", detail)
