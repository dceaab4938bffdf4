"""The check of one table's rows. It is the same for the database, for an export and on Spark."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager
from itertools import groupby, islice
from operator import attrgetter

from msgspec import Struct

from polish_bank import Command, Record, RoundStarted, RoundVoided, Table, strict_json
from polish_bank.audit import Auditor, RawRecord, UnknownEventError
from polish_bank.caveats import caveats
from polish_bank.coverage import open_round
from polish_bank.events import event_type
from polish_bank.findings import Finding
from polish_bank.games import UnknownGameError
from polish_bank.records import Intact, read_intact, timestamp
from polish_bank.verdicts import dated_ahead
from polish_bank_api import cores
from polish_bank_api.audit.given import Trust
from polish_bank_api.audit.result import Audit
from polish_bank_api.log.checksums import since_epoch
from polish_bank_api.log.history import EventRow

RECORDS_PER_JOB = 5000  # and the rest of the last table
_COMMANDS_AT_ONCE = 50  # each step runs faster on a batch, since its code stays in the processor's cache
_LONGEST_COMMAND = 1000  # records: far more than any game gives, so that a lie cannot fill the memory


class Checked(Struct, frozen=True, kw_only=True, gc=False):
    """One command, as the auditor found it."""

    rows: list[EventRow]
    records: list[Record]
    command: Command | None
    before: Table | None
    after: Table | None
    findings: list[Finding]


Listener = Callable[[list[Checked], bool], None]  # hears each batch of commands, and whether all is sound so far


def workers_for(records: int, processes: int | None) -> AbstractContextManager[cores.Workers]:
    is_small = records <= RECORDS_PER_JOB and processes is None
    return cores.worker_thread() if is_small else cores.worker_processes(processes)


def by_table(rows: Iterable[EventRow]) -> Iterator[tuple[str, Iterator[EventRow]]]:
    return groupby(rows, attrgetter("table_id"))


def check_history(table_id: str, rows: Iterable[EventRow], trust: Trust, listener: Listener | None = None) -> Audit:
    """`rows` are all of one table's, by version."""
    result, auditor, commands = Audit(tables=1), Auditor(trust.keys), _by_command(rows)
    position, fold_from, round_started_at, caveats_of_round = 0, 1, None, set[str]()
    while not result.unknown_events and (batch := list(islice(commands, _COMMANDS_AT_ONCE))):
        checked = []
        try:
            for each in batch:
                checked.append(_check_command(auditor, *each))
        except UnknownGameError as error:
            return Audit(unknown_games={table_id: _printable(error.game)})
        except UnknownEventError as error:
            result.unknown_events[table_id] = _printable(error.type)
        findings = []
        if checked and not result.records and (first := checked[0].rows[0].version) != 1:
            findings.append(Finding("chain", first, "The history's first records are missing."))
        for command in checked:
            findings += command.findings
            result.records += len(command.rows)
            for row, record in zip(command.rows, command.records, strict=False):
                if isinstance(record.event, RoundStarted):
                    fold_from, round_started_at, caveats_of_round = record.version, record.occurred_at, set()
                    result.rounds += 1
                elif isinstance(record.event, RoundVoided):
                    result.voids += 1
                    if command.before and command.before.bets:
                        result.voided_stakes[command.before.rules.unit] += command.before.staked
                for caveat in caveats(record, auditor.rules, command.after):
                    result.caveats[caveat.code] += caveat.code not in caveats_of_round
                    caveats_of_round.add(caveat.code)
                findings += _check_row(row, record, position, fold_from)
                position = row.position
        result.note(table_id, findings)
        if times := [command.records[0].occurred_at for command in checked if command.records]:
            result.cover(timestamp(min(times)), timestamp(max(times)))
        if listener and checked:
            listener(checked, not result.findings)
    for kid, version in auditor.unknown_keys.items():
        result.note_unknown_key(table_id, version, kid, is_finding=trust.has_every_key)
    if auditor.records and (ahead := dated_ahead(auditor.rules, auditor.records[-1], trust.now)):
        result.note_obstacles([ahead])
    if still_open := open_round(auditor.table, round_started_at):
        result.open_rounds.append(still_open)
    return result


def _printable(name: str) -> str:
    return name[:40].encode(errors="backslashreplace").decode()


def _check_command(auditor: Auditor, rows: list[EventRow], records: list[RawRecord | Intact]) -> Checked:
    before = auditor.table
    findings = auditor.check(records, rows[-1].receipt)
    return Checked(
        rows=rows,
        records=auditor.records,
        command=auditor.command,
        before=before,
        after=auditor.table,
        findings=findings,
    )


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


def _by_command(all_rows: Iterable[EventRow]) -> Iterator[tuple[list[EventRow], list[RawRecord | Intact]]]:
    rows, records = [], []
    for row in all_rows:
        record = read_intact(row.record) or _parse(row)
        rows.append(row)
        records.append(record)
        ends_command = record.record.ends_command if isinstance(record, Intact) else record.get("ends_command")
        if ends_command is not False or len(rows) == _LONGEST_COMMAND:
            yield rows, records
            rows, records = [], []
    if rows:
        yield rows, records


def _parse(row: EventRow) -> RawRecord:
    try:
        raw = strict_json.parse(row.record.decode())
    except ValueError:
        raw = None
    return raw if isinstance(raw, dict) else {"version": row.version}
