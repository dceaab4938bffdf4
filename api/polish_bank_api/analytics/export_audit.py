"""Auditing an export's `events`, with no database. Nothing that its manifest says about them is trusted."""

import tempfile
from collections.abc import Callable, Iterator
from functools import partial
from itertools import pairwise, starmap
from pathlib import Path

from polish_bank.audit import Finding
from polish_bank.checkpoints import Checkpoint
from polish_bank.merkle import Frontier
from polish_bank.receipts import PublicKeys
from polish_bank_api.analytics.manifest import SIMULATION
from polish_bank_api.analytics.places import Place
from polish_bank_api.analytics.warehouse import Export, Warehouse, fetch_rows, find_export, new_warehouse, plain_errors
from polish_bank_api.errors import UnusableError
from polish_bank_api.service.auditing import histories
from polish_bank_api.service.auditing.result import Audit, check_root
from polish_bank_api.service.feed import FEED
from polish_bank_api.store.followers.tree import leaf_of
from polish_bank_api.store.history import EventRow

_SORTING = {"memory_limit": "256MB", "threads": "2"}  # the rest goes to disk
_READING = {"memory_limit": "64MB", "threads": "1"}
# The fields of an EventRow. A null becomes a value that no record has, so that it is a finding.
_SORT = """
    CREATE TABLE sorted AS
    SELECT coalesce(feed_position::bigint, 0) AS position, coalesce(table_id::text, '') AS table_id,
           coalesce(version::bigint, 0) AS version, coalesce(type::text, '') AS type,
           encode(coalesce(record::text, '')) AS record, receipt::text AS receipt, NULL AS fold_from,
           coalesce(epoch_ms(occurred_at::timestamptz), -1) AS occurred_at_ms
    FROM events ORDER BY table_id, version, position"""
_JOB_STARTS = """
    SELECT min(first_row) FROM (SELECT min(rowid) AS first_row FROM sorted GROUP BY table_id)
    GROUP BY first_row // ? ORDER BY 1"""


def find_signed(place: Place) -> Export:
    export = find_export(place)
    if "receipt" not in export.schemas["events"].names:
        raise UnusableError(f"{place} is a version 1 export, which has no receipts. Export to a new folder.")
    if export.manifest.source == SIMULATION:
        raise UnusableError(f"{place} holds a simulation, which nobody signed.")
    if isinstance(place, Path) and export.manifest.format != "delta":
        _require_no_strays(place / "events", suffix=f".{export.manifest.format}")
    return export


def audit(
    export: Export,
    keys: PublicKeys,
    progress: Callable[[int, int], None],
    *,
    checkpoint: Checkpoint | None,
    processes: int | None,
) -> Audit:
    """An export is stored by date, so its records are first sorted by table, into a temporary file."""
    result = Audit()
    with tempfile.TemporaryDirectory(prefix="polish-bank-audit-") as scratch, plain_errors(export.place):
        database = str(Path(scratch, "audit.duckdb"))
        with new_warehouse(database, read_only=False, **_SORTING) as warehouse:
            warehouse.register("events", export.present_rows(warehouse, "events"))
            warehouse.execute(_SORT)
            [[total]] = warehouse.execute("SELECT count(*) FROM sorted").fetchall()
            if not (total or checkpoint):
                raise UnusableError(f"{export.place} has no records, so nothing was checked.")
            starts = [start for [start] in warehouse.execute(_JOB_STARTS, [histories.RECORDS_PER_JOB]).fetchall()]
            result.note(FEED, _check_feed(warehouse, total, export.manifest.cursor.feed_position))
            if checkpoint:
                result.note(FEED, check_root(checkpoint, _root(warehouse, checkpoint.size), total))
        progress(0, total)
        with histories.workers_for(total, processes) as workers:
            jobs = (partial(_check_tables, database, range(*rows), keys) for rows in pairwise([*starts, total]))
            for checked in workers.results(jobs):
                result.add(checked)
                progress(result.records, total)
    return result


def _require_no_strays(events: Path, suffix: str) -> None:
    """Some readers take every file in the folder for events, unless it is hidden. The audit would not have seen it."""
    for path in events.rglob("*"):
        is_read = not path.is_symlink() if path.is_dir() else path.suffix == suffix
        if not (is_read or path.name.startswith(".")):
            raise UnusableError(f"{path} is not one of the export's files, but other readers may take it for one.")


def _check_feed(warehouse: Warehouse, total: int, claimed: int) -> Iterator[Finding]:
    positions = fetch_rows(warehouse, "SELECT position FROM sorted ORDER BY position")
    for due, [position] in enumerate(positions, 1):
        if position != due:
            fault = "has gaps: records were deleted or archived" if position > due else "has a position twice"
            yield Finding("chain", 0, f"The feed {fault}.", position, due)
            return
    if total < claimed:
        yield Finding("chain", 0, "The feed stops short of the manifest's cursor: records are missing.", total, claimed)


def _root(warehouse: Warehouse, size: int) -> bytes | None:
    """From the hash that each record states. The check of its history shows that this is its true one."""
    query = "SELECT try(decode(record) ->> 'hash') FROM sorted WHERE position BETWEEN 1 AND ? ORDER BY position"
    frontier = Frontier()
    for [text] in fetch_rows(warehouse, query, size):
        frontier.add(leaf_of(text))
    return frontier.root if frontier.size >= size else None


def _check_tables(database: str, rows: range, keys: PublicKeys) -> Audit:
    result = Audit()
    with new_warehouse(database, read_only=True, **_READING) as warehouse:
        found = fetch_rows(warehouse, "FROM sorted WHERE rowid >= ? AND rowid < ?", rows.start, rows.stop)
        for table_id, its_rows in histories.by_table(starmap(EventRow, found)):
            result.add(histories.check_history(table_id, its_rows, keys))
    return result
