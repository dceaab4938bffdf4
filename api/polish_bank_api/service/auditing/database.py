"""Auditing what is stored: each table's history as `verify` would, and the rest of the database against that."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from itertools import groupby

from msgspec import Struct, field

from polish_bank import Record, RoundStarted, TableCreated, strict_json
from polish_bank.audit import Auditor, Finding, RawRecord, command_of
from polish_bank.caveats import CaveatCode, caveats
from polish_bank.checkpoints import Checkpoint
from polish_bank.events import event_type
from polish_bank.games import UnknownGameError
from polish_bank.receipts import PublicKeys
from polish_bank_api.service.feed import FEED
from polish_bank_api.service.state import table_not_found
from polish_bank_api.store import commands, history
from polish_bank_api.store.connect import Connection
from polish_bank_api.store.followers import FOLLOWERS, contract, tree
from polish_bank_api.store.history import EventRow
from polish_bank_api.store.lookups import LOOKUPS
from polish_bank_api.store.lookups.contract import Applied

MAX_FINDINGS_PER_TABLE = 20
_COMMANDS = "commands"

_Summaries = Counter[str]  # of one table's rows in each look-up, and in the log of commands


class Audit(Struct):
    tables: int = 0
    records: int = 0
    rounds: int = 0
    findings: dict[str, list[Finding]] = field(default_factory=dict)  # by table, or under "feed"
    caveats: Counter[CaveatCode] = field(default_factory=Counter)
    unknown_games: dict[str, str] = field(default_factory=dict)  # by table; those tables were not checked

    def note(self, table_id: str, findings: Iterable[Finding]) -> None:
        for finding in findings:
            if len(noted := self.findings.setdefault(table_id, [])) < MAX_FINDINGS_PER_TABLE:
                noted.append(finding)

    def rebuildable(self) -> list[str]:
        """The tables whose history is sound, and whose look-ups are not. "feed" stands for the followers."""
        return [table for table, found in self.findings.items() if all(each.code == "derived" for each in found)]


def audit(
    connection: Connection,
    keys: PublicKeys,
    only_table: str | None,
    progress: Callable[[int, int], None],
    checkpoint: Checkpoint | None = None,
) -> Audit:
    """Audit one table or all. `progress` hears how many records are done, and of how many."""
    result = Audit()
    with history.snapshot(connection):
        stored = _stored_summaries(connection, only_table)
        if only_table is None:
            total, rows = history.count_all(connection), history.all_rows(connection)
            if total != (last := history.last_position(connection)):
                result.note(FEED, [Finding("chain", 0, "The feed has gaps: records were deleted.", total, last)])
        else:
            total, rows = history.count_of_table(connection, only_table), history.rows_of_table(connection, only_table)
            if not (total or stored):
                raise table_not_found()
        for table_id, its_rows in groupby(rows, lambda row: row.table_id):
            table, found = _TableAudit(table_id, keys, result), stored.pop(table_id, _Summaries())
            try:
                for command_rows, raw_records in _by_command(its_rows):
                    table.check(command_rows, raw_records)
                    progress(result.records, total)
            except UnknownGameError as error:
                result.unknown_games[table_id] = error.game
                continue
            result.tables += 1
            if table_id not in result.findings:
                result.note(table_id, _compare(found, table.expected))
        for table_id, found in stored.items():
            result.note(table_id, _compare(found, _Summaries()))
        # Followers are derived from the records, so they are judged only if the records are sound and understood.
        if only_table is None and not result.unknown_games and len(result.rebuildable()) == len(result.findings):
            result.note(FEED, _check_followers(connection))
        if checkpoint is not None:
            result.note(FEED, _check_checkpoint(connection, checkpoint))
    return result


def _check_followers(connection: Connection) -> Iterator[Finding]:
    for follower in FOLLOWERS:
        status = contract.status_now(connection, follower.NAME)
        if not (status.is_intact and follower.agrees(connection, status.tail.after)):
            yield Finding("derived", 0, f"The look-up `{follower.NAME}` does not follow from the log.")


def _check_checkpoint(connection: Connection, checkpoint: Checkpoint) -> Iterator[Finding]:
    signed = f"The operator signed a checkpoint of {checkpoint.size:,} records"
    try:
        root = tree.root_from_records(connection, checkpoint.size)
    except ValueError:
        yield Finding(
            "checkpoint", 0, f"{signed}, and some of them are gone.", history.count_all(connection), checkpoint.size
        )
        return
    if root != checkpoint.root:
        yield Finding(
            "checkpoint",
            0,
            f"{signed}, and these are not the same: records were deleted or changed.",
            root,
            checkpoint.root,
        )


class _TableAudit:
    """Checks one table's history, and works out the summaries that its other rows should have."""

    def __init__(self, table_id: str, keys: PublicKeys, result: Audit) -> None:
        self._table_id, self._auditor, self._result = table_id, Auditor(keys), result
        self._position, self._fold_from = 0, 1
        self._labels: dict[str, str] = {}
        self.expected = _Summaries()

    def check(self, rows: list[EventRow], raw_records: list[RawRecord]) -> None:
        """Check the next command."""
        auditor, result, before = self._auditor, self._result, self._auditor.table
        result.note(self._table_id, auditor.check(raw_records, rows[-1].receipt))
        result.records += len(rows)
        if not self._position and rows[0].version != 1:
            result.note(self._table_id, [Finding("chain", rows[0].version, "The history's first records are missing.")])
        for row, record in zip(rows, auditor.records, strict=False):
            if isinstance(record.event, TableCreated):
                self._labels = record.event.labels
            elif isinstance(record.event, RoundStarted):
                self._fold_from = record.version
                result.rounds += 1
            result.caveats.update(caveat.code for caveat in caveats(record))
            result.note(self._table_id, self._check_row(row, record))
        self._position = rows[-1].position
        if self._table_id in result.findings or auditor.table is None:
            return
        command = None if before is None else command_of(before, auditor.records)
        self.expected[_COMMANDS] += commands.expected_checksum(command, auditor.records)
        applied = Applied(
            before=before or auditor.table,
            events=[record.event for record in auditor.records],
            after=auditor.table,
            version=rows[-1].version,
            labels=self._labels,
        )
        for lookup in LOOKUPS:
            self.expected[lookup.NAME] = lookup.summarise(self.expected[lookup.NAME], applied)

    def _check_row(self, row: EventRow, record: Record) -> Iterator[Finding]:
        columns = row.table_id, row.version, row.type, row.fold_from
        if columns != (due := (record.table_id, record.version, event_type(record.event), self._fold_from)):
            yield Finding("chain", row.version, "The row contradicts its record.", columns, due)
        if row.position <= self._position or (row.receipt is not None and not record.ends_command):
            message = "The row is out of order in the feed, or has a receipt that it should not."
            yield Finding("chain", row.version, message)
        self._position = row.position


def _stored_summaries(connection: Connection, only_table: str | None) -> dict[str, _Summaries]:
    by_name = {lookup.NAME: lookup.stored_summaries(connection, only_table) for lookup in LOOKUPS}
    by_name[_COMMANDS] = commands.stored_summaries(connection, only_table)
    by_table: dict[str, _Summaries] = {}
    for name, summaries in by_name.items():
        for table_id, summary in summaries.items():
            by_table.setdefault(table_id, _Summaries())[name] = summary
    return by_table


def _by_command(all_rows: Iterable[EventRow]) -> Iterator[tuple[list[EventRow], list[RawRecord]]]:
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


def _compare(stored: _Summaries, expected: _Summaries) -> Iterator[Finding]:
    for lookup in LOOKUPS:
        if not lookup.agrees(stored[lookup.NAME], expected[lookup.NAME]):
            yield Finding("derived", 0, f"The look-up `{lookup.NAME}` does not follow from the log.")
    if stored[_COMMANDS] != expected[_COMMANDS]:
        yield Finding("chain", 0, "The accepted commands and the records differ: one or the other was changed.")
