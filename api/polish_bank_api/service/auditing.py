"""Auditing what is stored: each table's history as `verify` would, and the rest of the database against that."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import groupby

from msgspec import Struct, field

from polish_bank import Record, Table, fold, read_record, strict_json
from polish_bank.audit import Auditor, Finding, RawRecord, command_of
from polish_bank.caveats import CaveatCode, caveats
from polish_bank.commands import COMMAND_NAMES
from polish_bank.events import RoundStarted, TableCreated, event_type
from polish_bank.evolve import begin
from polish_bank.receipts import PublicKeys
from polish_bank_api.service.state import table_not_found, unreadable
from polish_bank_api.store import history
from polish_bank_api.store.connect import Connection
from polish_bank_api.store.derived import Change, derive
from polish_bank_api.store.history import Row, checksum

MAX_FINDINGS_PER_TABLE = 20


class Audit(Struct):
    tables: int = 0
    records: int = 0
    rounds: int = 0
    findings: dict[str, list[Finding]] = field(default_factory=dict)  # by table, or under "feed"
    caveats: Counter[CaveatCode] = field(default_factory=Counter)

    def note(self, table_id: str, findings: Iterable[Finding]) -> None:
        for finding in findings:
            if len(noted := self.findings.setdefault(table_id, [])) < MAX_FINDINGS_PER_TABLE:
                noted.append(finding)

    def rebuildable(self) -> list[str]:
        """The tables whose history is sound, and whose look-ups are not."""
        return [table for table, found in self.findings.items() if all(each.code == "derived" for each in found)]


class _Lookups:
    """What one table's look-ups should hold, given its commands in order."""

    def __init__(self) -> None:
        self._table: Table | None = None
        self._labels: dict[str, str] = {}
        self._lobby: Change | None = None

    def add(self, records: Sequence[Record]) -> Change | None:
        """The rows that a command adds to the rounds' look-ups, if any."""
        first, events = records[0], [record.event for record in records]
        if isinstance(first.event, TableCreated):
            self._labels = first.event.labels
        before = self._table or begin(first.table_id, first.event, first.occurred_at)
        self._table = fold(before, events, first.occurred_at)
        change = derive(before, events, self._table, records[-1].version, self._labels)
        if change is None or change.player is None:
            self._lobby = change if change and change.open is not None else self._lobby
            return None
        change.retimed, change.deadline = False, None
        return change

    def last(self) -> list[Change]:
        """The lobby row and the deadline, which later commands overwrite."""
        if self._lobby is None or self._table is None:
            return []
        self._lobby.deadline = self._table.deadline
        self._lobby.retimed = self._lobby.deadline is not None
        return [self._lobby]


def audit(
    connection: Connection, keys: PublicKeys, table_id: str | None, progress: Callable[[int, int], None]
) -> Audit:
    """Audit one table or all. `progress` hears how many records are done, and of how many."""
    result = Audit()
    with history.snapshot(connection):
        total, stored = history.count(connection, table_id), history.stored_checksums(connection, table_id)
        if table_id is not None and not (total or stored):
            raise table_not_found()
        if table_id is None and total != (last := history.last_position(connection)):
            result.note("feed", [Finding("chain", 0, "The feed has gaps: records were deleted.", total, last)])
        for table, rows in groupby(history.rows(connection, table_id), lambda row: row.table_id):
            expected = _audit_table(table, rows, keys, result, lambda: progress(result.records, total))
            found = stored.pop(table, {})
            if table not in result.findings:
                result.note(table, _compare(found, expected))
        for table, found in stored.items():
            result.note(table, _compare(found, {}))
    return result


def rebuild(connection: Connection, table_ids: Sequence[str]) -> None:
    with history.rebuilding(connection, table_ids):
        for table_id in table_ids:
            lookups, changes = _Lookups(), []
            for rows, _ in _commands(history.rows(connection, table_id)):
                try:
                    change = lookups.add([read_record(row.record) for row in rows])
                except ValueError as error:
                    raise unreadable(table_id, error) from None
                changes += [change] if change else []
                if len(changes) == history.PAGE:
                    history.apply_changes(connection, changes)
                    changes = []
            history.apply_changes(connection, [*changes, *lookups.last()])


def _audit_table(
    table_id: str, all_rows: Iterable[Row], keys: PublicKeys, result: Audit, progress: Callable[[], None]
) -> Counter[str]:
    """Check a table's history, and give the checksums that its other rows should have."""
    auditor, lookups, sums = Auditor(keys), _Lookups(), Counter[str]()
    created_at, position, fold_from = 0, 0, 1
    result.tables += 1
    for rows, raw_records in _commands(all_rows):
        result.records += len(rows)
        progress()
        before = auditor.table
        result.note(table_id, auditor.check(raw_records, rows[-1].receipt))
        if not created_at and rows[0].version != 1:
            result.note(table_id, [Finding("chain", rows[0].version, "The history's first records are missing.")])
        created_at = created_at or rows[0].position
        for row, record in zip(rows, auditor.records, strict=False):
            if isinstance(record.event, RoundStarted):
                fold_from = record.version
                result.rounds += 1
            result.caveats.update(caveat.code for caveat in caveats(record))
            columns = row.table_id, row.version, row.type, row.fold_from
            if columns != (due := (record.table_id, record.version, event_type(record.event), fold_from)):
                result.note(table_id, [Finding("chain", row.version, "The row contradicts its record.", columns, due)])
            if row.position <= position or (row.receipt is not None and not record.ends_command):
                message = "The row is out of order in the feed, or has a receipt that it should not."
                result.note(table_id, [Finding("chain", row.version, message)])
            position = row.position
        if table_id in result.findings:
            continue
        sums["commands"] += _command_checksum(before, auditor.records)
        if change := lookups.add(auditor.records):
            sums["round_players"] += checksum(change.round, change.player, change.started_at)
            sums["rounds"] += checksum(change.round, change.version, change.started_at) if change.version else 0
    for change in lookups.last():
        seated = *(change.players or ()), "|", *(change.labels or ())
        sums["lobby"] = checksum(created_at, int(bool(change.open)), change.free_seats, *seated)
        sums["deadlines"] = checksum(change.deadline) if change.deadline else 0
    return sums


def _command_checksum(before: Table | None, records: Sequence[Record]) -> int:
    command, last = None if before is None else command_of(before, records), records[-1]
    name = "create_table" if command is None else COMMAND_NAMES[type(command)]
    asked = [getattr(command, field, None) for field in ("player", "reference", *history.REQUEST_FIELDS)]
    return checksum(last.version, len(records), last.occurred_at, last.actor, name, *asked)


def _commands(all_rows: Iterable[Row]) -> Iterator[tuple[list[Row], list[RawRecord]]]:
    rows, raw_records = [], []
    for row in all_rows:
        try:
            raw = strict_json.parse(row.record.decode())
        except ValueError:
            raw = None
        rows.append(row)
        raw_records.append(raw if isinstance(raw, dict) else {"version": row.version})
        if raw_records[-1].get("ends_command") is not False:
            yield rows, raw_records
            rows, raw_records = [], []
    if rows:
        yield rows, raw_records


def _compare(stored: dict[str, int], expected: dict[str, int]) -> Iterator[Finding]:
    for name in (*history.LOOKUPS, "commands"):
        if stored.get(name, 0) == expected.get(name, 0):
            continue
        if name == "commands":
            yield Finding("chain", 0, "The accepted commands and the records differ: one or the other was changed.")
        else:
            yield Finding("derived", 0, f"The look-up `{name}` does not follow from the log.")
