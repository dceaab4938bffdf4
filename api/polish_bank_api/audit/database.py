"""Auditing the database. Workers take ranges of tables, and they all read one snapshot."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Mapping
from contextlib import closing, contextmanager
from functools import partial

from msgspec import Struct

from polish_bank import Table, TableCreated
from polish_bank.findings import Finding
from polish_bank_api.audit import histories
from polish_bank_api.audit.given import Given, Trust
from polish_bank_api.audit.histories import Checked
from polish_bank_api.audit.kept_receipts import KeptByTable, KeptReceipt
from polish_bank_api.audit.parts import Part, Whole, check_part
from polish_bank_api.audit.result import Audit
from polish_bank_api.feed.pages import FEED
from polish_bank_api.log import commands, history, table_rows
from polish_bank_api.log.history import TableRange
from polish_bank_api.postgres.connect import Connection, connect, is_replica
from polish_bank_api.postgres.queries import ask
from polish_bank_api.projections import following, tree
from polish_bank_api.projections.contract import Positions, all_projections
from polish_bank_api.tables.state import table_not_found


class _Snapshot(Struct, frozen=True, kw_only=True):
    url: str
    name: str
    on_replica: bool

    @contextmanager
    def join(self) -> Iterator[Connection]:
        with (
            connect(self.url, migrated=False, joins_replica=self.on_replica) as connection,
            history.snapshot(connection, self.name),
        ):
            yield connection


class _Done(Struct, frozen=True, kw_only=True):
    part: Part
    checksums: Counter[str]  # of the rows that these tables should have, by projection


class _Expected:
    """What should be stored beside one table's records, worked out as its commands are checked."""

    def __init__(self, projected_through: Mapping[str, int]) -> None:
        self.commands, self.checksums = 0, Counter[str]()
        self._projected_through = projected_through
        self._created: tuple[int, dict[str, str]] = 0, {}  # the first record's position, and the labels
        self._table: Table | None = None

    @property
    def row(self) -> table_rows.Placed | None:
        position, labels = self._created
        return (position, table_rows.row_of(self._table, labels)) if self._table else None

    def add(self, batch: list[Checked]) -> None:
        for each in batch:
            if isinstance(created := each.records[0].event, TableCreated):
                self._created = each.rows[0].position, created.labels
            self._table = each.after
            self.commands += commands.expected_checksum(each.command, each.records)
        for name, through in self._projected_through.items():
            if checksum := all_projections()[name].checksum:
                self.checksums[name] += sum(
                    checksum.of_record(record, row.position, each.before)
                    for each in batch
                    for row, record in zip(each.rows, each.records, strict=True)
                    if each.before and row.position <= through
                )


def audit(
    connection: Connection,
    url: str,
    given: Given,
    progress: Callable[[int, int], None],
    *,
    only_table: str | None,
    processes: int | None,
) -> Audit:
    """Audit one table or all. Workers connect to `url`. `progress` hears how many records are done, of how many."""
    with history.snapshot(connection):
        snapshot = _Snapshot(url=url, name=history.share_snapshot(connection), on_replica=is_replica(connection))
        if only_table is None:
            total, ranges = history.count_all(connection), history.table_ranges(connection, histories.RECORDS_PER_JOB)
        else:
            total = history.count_of_table(connection, only_table)
            ranges = iter([TableRange(first=only_table, last=only_table)])
        whole = Whole(given, total, has_every_table=only_table is None)
        result = whole.result
        if only_table is None and total != (last := history.last_position(connection)):
            result.note(FEED, [Finding("chain", 0, "The feed has gaps: records were deleted.", total, last)])
        progress(0, total)

        with histories.workers_for(total, processes) as workers:
            # These read the whole database in another order, so they take longest and start first.
            projections = {} if only_table else all_projections()
            stored = {name: workers.start(partial(_check_projection, snapshot, name)) for name in projections}
            roots = workers.start(partial(_roots, snapshot, {size for size in given.tree_sizes if size <= total}))
            through = {name: ask(connection, following.status, each).tail.after for name, each in projections.items()}
            expected = Counter[str]()
            jobs = (partial(_check_tables, snapshot, each, given.trust, whole.kept, through) for each in ranges)
            for done in workers.results(jobs):
                whole.add(done.part)
                expected.update(done.checksums)
                progress(result.records, total)
            # Projections are derived from the records, so they are judged only if the records are sound and understood.
            if not result.too_new and len(result.rebuildable()) == len(result.findings):
                wrong = (name for name, checksum in stored.items() if checksum.result() != expected[name])
                result.note(FEED, (_does_not_follow(f"The projection `{name}`") for name in wrong))
            whole.conclude(roots.result(), total, partial(_excuse, only_table))
    if only_table and not (total or result.findings):
        raise table_not_found()
    return result


def _excuse(only_table: str | None, kept: KeptReceipt) -> str | None:
    return None if only_table in (None, kept.table_id) else "it is a receipt from another table. Leave out --table"


def _check_tables(
    snapshot: _Snapshot, tables: TableRange, trust: Trust, kept: KeptByTable, through: Mapping[str, int]
) -> _Done:
    expected = defaultdict[str, _Expected](lambda: _Expected(through))
    with (
        snapshot.join() as connection,
        closing(history.rows_of_tables(connection, tables)) as rows,
        closing(commands.refusals_of_tables(connection, tables)) as refused,
    ):
        lobby, logged = table_rows.stored_rows(connection, tables), commands.stored_checksums(connection, tables)
        part = check_part(rows, refused, trust, kept, lambda table_id, batch: expected[table_id].add(batch))
    result, checksums = part.result, Counter[str]()
    for due in expected.values():
        checksums.update(due.checksums)
    # Either side may lack a table: its row or its commands may be gone, or its history.
    for table_id in sorted({*expected, *lobby, *logged} - result.findings.keys() - result.too_new):
        if not table_rows.agrees(lobby.get(table_id), expected[table_id].row):
            result.note(table_id, [_does_not_follow("The table's row in `lobby`")])
        if logged.get(table_id, 0) != expected[table_id].commands:
            message = "The accepted commands and the records differ: one or the other was changed."
            result.note(table_id, [Finding("chain", 0, message)])
    return _Done(part=part, checksums=checksums)


def _check_projection(snapshot: _Snapshot, name: str) -> int | None:
    """The checksum of its rows, which is 0 if it uses none. None if they are wrong already."""
    projection = all_projections()[name]
    with snapshot.join() as connection:
        status = ask(connection, following.status, projection)
        if not (status.is_intact and projection.agrees(connection, Positions(after=0, through=status.tail.after))):
            return None
        return projection.checksum.stored(connection) if projection.checksum else 0


def _does_not_follow(what: str) -> Finding:
    return Finding("derived", 0, f"{what} does not follow from the log.")


def _roots(snapshot: _Snapshot, sizes: set[int]) -> dict[int, bytes]:
    with snapshot.join() as connection:
        return tree.roots_of(tree.leaves_from_records(connection, max(sizes, default=0)), sizes)
