"""Auditing the database. Workers take ranges of tables, and they all read one snapshot."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager
from functools import partial

from msgspec import Struct

from polish_bank.audit import Finding
from polish_bank.checkpoints import Checkpoint
from polish_bank.receipts import PublicKeys
from polish_bank_api.audit import histories
from polish_bank_api.audit.result import Audit
from polish_bank_api.audit.summaries import Expected, Stored, Summaries, compare
from polish_bank_api.cores import Workers
from polish_bank_api.feed.pages import FEED
from polish_bank_api.log import history
from polish_bank_api.log.history import TableRange
from polish_bank_api.postgres.connect import Connection, connect
from polish_bank_api.projections import FOLLOWERS, contract, movements, tree
from polish_bank_api.tables.state import table_not_found


class _Snapshot(Struct, frozen=True, kw_only=True):
    url: str
    name: str

    @contextmanager
    def join(self) -> Iterator[Connection]:
        with connect(self.url, migrated=False) as connection, history.snapshot(connection, self.name):
            yield connection


class _Done(Struct, kw_only=True):
    tables: TableRange
    result: Audit
    expected: dict[str, Summaries]
    movements: int = 0


class _FollowersCheck:
    def __init__(self, workers: Workers, snapshot: _Snapshot) -> None:
        self._agree = [workers.start(partial(_follower_agrees, snapshot, place)) for place in range(len(FOLLOWERS))]
        self._stored_movements = workers.start(partial(_stored_movements, snapshot))

    def findings(self, expected_movements: int) -> Iterator[Finding]:
        for follower, agrees in zip(FOLLOWERS, self._agree, strict=True):
            has_wrong_rows = follower is movements and self._stored_movements.result() != expected_movements
            if has_wrong_rows or not agrees.result():
                yield Finding("derived", 0, f"The look-up `{follower.NAME}` does not follow from the log.")


def audit(
    connection: Connection,
    url: str,
    keys: PublicKeys,
    progress: Callable[[int, int], None],
    *,
    only_table: str | None,
    checkpoints: Sequence[Checkpoint],
    processes: int | None,
) -> Audit:
    """Audit one table or all. Workers connect to `url`. `progress` hears how many records are done, of how many."""
    result = Audit()
    with history.snapshot(connection):
        snapshot = _Snapshot(url=url, name=history.share_snapshot(connection))
        if only_table is None:
            total, ranges = history.count_all(connection), history.table_ranges(connection, histories.RECORDS_PER_JOB)
            if total != (last := history.last_position(connection)):
                result.note(FEED, [Finding("chain", 0, "The feed has gaps: records were deleted.", total, last)])
        else:
            total = history.count_of_table(connection, only_table)
            ranges = iter([TableRange(first=only_table, last=only_table)])
        progress(0, total)

        with histories.workers_for(total, processes) as workers:
            # These read the whole database in another order, so they take longest and start first.
            followers = None if only_table else _FollowersCheck(workers, snapshot)
            roots = workers.start(partial(_roots, snapshot, {each.size for each in checkpoints if each.size <= total}))
            moved_through, moved = contract.status_now(connection, movements.NAME).tail.after, 0
            stored = Stored(connection, only_table)
            jobs = (partial(_check_tables, snapshot, each, keys, moved_through) for each in ranges)
            for checked in workers.results(jobs):
                result.add(checked.result)
                _compare_summaries(checked, stored.take_through(checked.tables.last), result)
                moved += checked.movements
                progress(result.records, total)
            # Followers are derived from the records, so they are judged only if the records are sound and understood.
            if followers and not result.too_new and len(result.rebuildable()) == len(result.findings):
                result.note(FEED, followers.findings(expected_movements=moved))
            result.check_roots(checkpoints, roots.result(), total)
    if only_table and not (total or result.findings):
        raise table_not_found()
    return result


def _check_tables(snapshot: _Snapshot, tables: TableRange, keys: PublicKeys, movements_through: int) -> _Done:
    checked = _Done(tables=tables, result=Audit(), expected={})
    with snapshot.join() as connection, closing(history.rows_of_tables(connection, tables)) as rows:
        for table_id, its_rows in histories.by_table(rows):
            expected = Expected(movements_through)
            checked.result.add(histories.check_history(table_id, its_rows, keys, expected.add))
            checked.expected[table_id] = expected.summaries
            checked.movements += expected.movements
    return checked


def _compare_summaries(checked: _Done, stored: dict[str, Summaries], result: Audit) -> None:
    """Either side may lack a table: its look-ups may be gone, or its history."""
    for table_id in sorted(stored.keys() | checked.expected.keys()):
        if table_id not in result.findings and table_id not in checked.result.too_new:
            result.note(
                table_id, compare(stored.get(table_id, Summaries()), checked.expected.get(table_id, Summaries()))
            )


def _follower_agrees(snapshot: _Snapshot, place: int) -> bool:
    follower = FOLLOWERS[place]  # a module cannot be sent to another process
    with snapshot.join() as connection:
        status = contract.status_now(connection, follower.NAME)
        return status.is_intact and follower.agrees(connection, status.tail.after)


def _stored_movements(snapshot: _Snapshot) -> int:
    with snapshot.join() as connection:
        return movements.stored_checksum(connection)


def _roots(snapshot: _Snapshot, sizes: set[int]) -> dict[int, bytes]:
    with snapshot.join() as connection:
        return tree.roots_of(tree.leaves_from_records(connection, max(sizes, default=0)), sizes)
