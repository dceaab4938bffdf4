"""The check of one table's rows. It is the same for the database, for an export and on Spark."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager
from itertools import groupby
from operator import attrgetter

from polish_bank import Record, RoundStarted, Table, strict_json
from polish_bank.audit import Auditor, Finding, RawRecord
from polish_bank.caveats import caveats
from polish_bank.events import event_type
from polish_bank.games import UnknownGameError
from polish_bank.receipts import PublicKeys
from polish_bank_api import cores
from polish_bank_api.service.auditing.result import Audit
from polish_bank_api.store.checksums import since_epoch
from polish_bank_api.store.history import EventRow

RECORDS_PER_JOB = 5000  # and the rest of the last table
_LONGEST_COMMAND = 1000  # records: far more than any game gives, so that a lie cannot fill the memory

# Hears of each sound command: the table before it, its rows, and the auditor that has just checked it.
Listener = Callable[[Table | None, list[EventRow], Auditor], None]


def workers_for(records: int, processes: int | None) -> AbstractContextManager[cores.Workers]:
    is_small = records <= RECORDS_PER_JOB and processes is None
    return cores.worker_thread() if is_small else cores.worker_processes(processes)


def by_table(rows: Iterable[EventRow]) -> Iterator[tuple[str, Iterator[EventRow]]]:
    return groupby(rows, attrgetter("table_id"))


def check_history(table_id: str, rows: Iterable[EventRow], keys: PublicKeys, listener: Listener | None = None) -> Audit:
    """`rows` are all of one table's, by version."""
    result, auditor = Audit(tables=1), Auditor(keys)
    position, fold_from = 0, 1
    for command_rows, raw_records in _by_command(rows):
        before = auditor.table
        try:
            findings = auditor.check(raw_records, command_rows[-1].receipt)
        except UnknownGameError as error:
            return Audit(unknown_games={table_id: error.game.encode(errors="backslashreplace").decode()})
        if not result.records and command_rows[0].version != 1:
            findings.append(Finding("chain", command_rows[0].version, "The history's first records are missing."))
        for row, record in zip(command_rows, auditor.records, strict=False):
            if isinstance(record.event, RoundStarted):
                fold_from = record.version
                result.rounds += 1
            for caveat in caveats(record):
                result.caveats[caveat.code] += 1
            findings += _check_row(row, record, position, fold_from)
            position = row.position
        result.records += len(command_rows)
        result.note(table_id, findings)
        if listener and not result.findings:
            listener(before, command_rows, auditor)
    return result


def _check_row(row: EventRow, record: Record, last_position: int, fold_from: int) -> Iterator[Finding]:
    stated = row.table_id, row.version, row.type, row.fold_from, row.occurred_at_ms
    due = (
        record.table_id,
        record.version,
        event_type(record.event),
        None if row.fold_from is None else fold_from,
        None if row.occurred_at_ms is None else since_epoch(record.occurred_at),
    )
    if stated != due:
        yield Finding("chain", row.version, "The row contradicts its record.", stated, due)
    if row.position <= last_position or (row.receipt is not None and not record.ends_command):
        yield Finding("chain", row.version, "The row is out of order in the feed, or has a receipt that it should not.")


def _by_command(all_rows: Iterable[EventRow]) -> Iterator[tuple[list[EventRow], list[RawRecord]]]:
    rows, raw_records = [], []
    for row in all_rows:
        try:
            raw = strict_json.parse_compact(row.record)
        except ValueError:
            raw = None
        rows.append(row)
        raw_records.append(raw if isinstance(raw, dict) else {"version": row.version})
        if raw_records[-1].get("ends_command") is not False or len(rows) == _LONGEST_COMMAND:
            yield rows, raw_records
            rows, raw_records = [], []
    if rows:
        yield rows, raw_records
