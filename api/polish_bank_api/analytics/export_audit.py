"""Auditing an export's `events`, with no database. Nothing that its manifest says about them is trusted."""

import tempfile
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from functools import partial
from itertools import starmap, zip_longest
from pathlib import Path

import numpy as np
import pyarrow as pa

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

# ruff: noqa: S608 (queries are joined from this module's constants)

_MOST_PARTS = 200  # each is an open file while they are written
_PAGE = 20_000
# DuckDB would otherwise cache as much as the machine has room for. What does not fit goes to disk.
_READING = {"memory_limit": "192MB", "threads": "1"}
_SORTING = {"memory_limit": "512MB", "threads": "1"}
# The fields of an EventRow. A null becomes a value that no record has, so that it is a finding.
_ROWS = """
    SELECT coalesce(feed_position::bigint, 0) AS position, coalesce(table_id::text, '') AS table_id,
           coalesce(version::bigint, 0) AS version, coalesce(type::text, '') AS type,
           encode(coalesce(record::text, '')) AS record, receipt::text AS receipt, NULL::bigint AS fold_from,
           coalesce(epoch_ms(occurred_at::timestamptz), -1) AS occurred_at_ms
    FROM events"""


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
    """An export is stored by date, so its records are first dealt into temporary files by table.

    Each worker then sorts one small file at a time. To sort them all at once would need more memory as history grows.
    """
    result = Audit()
    with tempfile.TemporaryDirectory(prefix="polish-bank-audit-") as scratch, plain_errors(export.place):
        with new_warehouse(str(Path(scratch, "feed.duckdb")), **_READING) as warehouse:
            warehouse.register("events", export.present_rows(warehouse, "events"))
            stated_hash = "try(decode(record) ->> 'hash')" if checkpoint else "NULL::text"
            warehouse.execute(f"CREATE TABLE feed AS SELECT position, {stated_hash} AS hash FROM ({_ROWS})")
            [[total]] = warehouse.execute("SELECT count(*) FROM feed").fetchall()
            if not (total or checkpoint):
                raise UnusableError(f"{export.place} has no records, so nothing was checked.")
            progress(0, total)
            result.note(FEED, _check_feed(warehouse, total, export.manifest.cursor.feed_position))
            if checkpoint:
                root = _root(warehouse, checkpoint.size) if checkpoint.size <= total else None
                result.note(FEED, check_root(checkpoint, root, total))
            parts = _split_by_table(warehouse, Path(scratch), min(total // histories.RECORDS_PER_JOB + 1, _MOST_PARTS))
        with histories.workers_for(total, processes) as workers:
            for checked in workers.results(partial(_check_tables, part, keys) for part in parts):
                result.add(checked)
                progress(result.records, total)
    return result


def _require_no_strays(events: Path, suffix: str) -> None:
    """Some readers take every file in the folder for events, unless it is hidden. The audit would not have seen it."""
    for path in events.rglob("*"):
        is_read = not path.is_symlink() if path.is_dir() else path.suffix == suffix
        if not (is_read or path.name.startswith(".")):
            raise UnusableError(f"{path} is not one of the export's files, but other readers may take it for one.")


def _in_feed_order(warehouse: Warehouse, through: int) -> Iterator[tuple[int, str | None]]:
    query = "FROM feed WHERE position > ? AND position <= ? ORDER BY position"
    for after in range(0, through, _PAGE):
        yield from warehouse.execute(query, [after, min(after + _PAGE, through)]).fetchall()


def _check_feed(warehouse: Warehouse, total: int, claimed: int) -> Iterator[Finding]:
    positions = (position for position, _ in _in_feed_order(warehouse, total))
    for due, position in zip_longest(range(1, total + 1), positions):
        if position != due:
            fault = "a position twice" if position and position < due else "gaps: records were deleted or archived"
            yield Finding("chain", 0, f"The feed has {fault}.", position, due)
            return
    if total < claimed:
        yield Finding("chain", 0, "The feed stops short of the manifest's cursor: records are missing.", total, claimed)


def _root(warehouse: Warehouse, size: int) -> bytes | None:
    """From the hash that each record states. The check of its history shows that this is its true one."""
    frontier = Frontier()
    for _, stated_hash in _in_feed_order(warehouse, size):
        frontier.add(leaf_of(stated_hash))
    return frontier.root if frontier.size >= size else None


def _split_by_table(warehouse: Warehouse, folder: Path, count: int) -> list[Path]:
    paths = [folder / f"part-{number}.arrows" for number in range(count)]
    pages = warehouse.sql(f"SELECT *, hash(table_id) % {count} AS part FROM ({_ROWS})").to_arrow_reader(_PAGE)
    with ExitStack() as stack:
        files = [stack.enter_context(pa.ipc.new_stream(path, pages.schema)) for path in paths]
        for page in pages:
            parts = page["part"].to_numpy()
            for number in np.unique(parts):
                files[number].write_batch(page.take(np.flatnonzero(parts == number)))
    return paths


def _check_tables(part: Path, keys: PublicKeys) -> Audit:
    result = Audit()
    with new_warehouse(temp_directory=f"{part}.sorting", **_SORTING) as warehouse, pa.OSFile(str(part)) as file:
        warehouse.register("rows", pa.ipc.open_stream(file))
        rows = fetch_rows(warehouse, "SELECT * EXCLUDE (part) FROM rows ORDER BY table_id, version, position")
        for table_id, its_rows in histories.by_table(starmap(EventRow, rows)):
            result.add(histories.check_history(table_id, its_rows, keys))
    return result
