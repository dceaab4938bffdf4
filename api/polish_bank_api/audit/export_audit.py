"""Auditing a whole export, with no database: its records first, and then all that follows from them."""

import tempfile
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack
from functools import partial
from itertools import starmap, zip_longest
from pathlib import Path

import numpy as np
import pyarrow as pa

from polish_bank.audit import Finding
from polish_bank.checkpoints import Checkpoint
from polish_bank.receipts import PublicKeys
from polish_bank_api.analytics.export import lake
from polish_bank_api.analytics.export.folder import MANIFEST
from polish_bank_api.analytics.export.manifest import SIMULATION
from polish_bank_api.analytics.export.places import Place
from polish_bank_api.analytics.export.reader import ALL_HISTORY, Export, find_export, is_litter
from polish_bank_api.analytics.export.warehouse import Rows, Warehouse, fetch_rows, new_warehouse, plain_errors
from polish_bank_api.audit import histories
from polish_bank_api.audit.derivation import DERIVED, UNDERIVED, Derivation
from polish_bank_api.audit.result import Audit
from polish_bank_api.errors import UnusableError
from polish_bank_api.feed.pages import FEED
from polish_bank_api.log.history import EventRow
from polish_bank_api.projections.tree import leaf_of, roots_of

_MOST_PARTS = 200  # each is an open file while they are written
_PAGE = 20_000
# DuckDB would otherwise cache as much as the machine has room for. What does not fit goes to disk.
_READING = {"memory_limit": "192MB", "threads": "1"}
_SORTING = {"memory_limit": "512MB", "threads": "1"}
# The fields of an EventRow. A null becomes a value that no record has, so that it is a finding.
_EVENT_ROW = """
    coalesce(feed_position, 0) AS position, coalesce(table_id, '') AS table_id, coalesce(version, 0) AS version,
    coalesce(type, '') AS type, encode(coalesce(record, '')) AS record, receipt, NULL::bigint AS fold_from,
    if(epoch_us(occurred_at) % 1000 = 0, epoch_ms(occurred_at), -1) AS occurred_at_ms"""
_IS_MISPLACED = "date IS DISTINCT FROM occurred_at::date"


def find_signed(place: Place, beside: Iterable[Path] = ()) -> Export:
    """`beside` are the auditor's own files, which may lie in the export's folder."""
    export = find_export(place)
    if "receipt" not in export.schemas["events"].names:
        raise UnusableError(f"{place} is a version 1 export, which has no receipts. Export to a new folder.")
    if export.manifest.source == SIMULATION:
        raise UnusableError(f"{place} holds a simulation, which nobody signed.")
    if missing := export.missing(ALL_HISTORY):
        raise UnusableError(f"{place}/{missing[0].path} is missing. An audit needs every file, archived ones too.")
    if export.manifest.format == "delta":
        lake.require_at_rest(place, export.manifest.cursor)
    elif unlisted := export.schemas.keys() - {file.dataset for file in export.manifest.files}:
        raise UnusableError(f"{place} lacks the dataset `{min(unlisted)}`. Copy the export again.")
    if isinstance(place, Path):
        _require_nothing_else(place, {path.resolve() for path in beside}, [MANIFEST, *export.schemas])
    return export


def audit(
    export: Export,
    keys: PublicKeys,
    progress: Callable[[int, int], None],
    *,
    checkpoints: Sequence[Checkpoint],
    processes: int | None,
) -> Audit:
    """An export is stored by date, so the rows of every dataset are first dealt into temporary files by table.

    Each worker then takes one small part at a time. To sort them all at once would need more memory as history grows.
    """
    result = Audit(underived_datasets=UNDERIVED)
    with (
        tempfile.TemporaryDirectory(prefix="polish-bank-audit-") as name,
        plain_errors(export.place),
        ExitStack() as stack,
    ):
        scratch = Path(name)
        with new_warehouse(str(scratch / "feed.duckdb"), spill_in=scratch, **_READING) as warehouse:
            events = export.rows(warehouse, "events")
            _feed_of(events, with_hashes=bool(checkpoints)).create("feed")
            total = len(warehouse.table("feed"))
            if not (total or checkpoints):
                raise UnusableError(f"{export.place} has no records, so nothing was checked.")
            progress(0, total)
            workers = stack.enter_context(histories.workers_for(total, processes))
            workers.prepare_for(_check_part)
            result.note(FEED, _check_feed(warehouse, total, export.manifest.cursor.feed_position))
            result.note(FEED, _check_partitions(warehouse, export))
            result.check_roots(checkpoints, _roots(warehouse, {each.size for each in checkpoints}, total), total)

            count = min(total // histories.RECORDS_PER_JOB + 1, _MOST_PARTS)
            parts = [scratch / f"part-{number}" for number in range(count)]
            _split_by_table(events.project(_EVENT_ROW), [part / "events" for part in parts])
            for dataset in DERIVED:
                _split_by_table(export.rows(warehouse, dataset), [part / dataset for part in parts])
        for checked in workers.results(partial(_check_part, part, keys) for part in parts):
            result.add(checked)
            progress(result.records, total)
    _check_open_rounds(result, export)
    return result


def _require_nothing_else(folder: Path, own: set[Path], names: list[str]) -> None:
    for path in sorted(folder.iterdir()):
        if not (path.name in names or path.suffix == ".html" or is_litter(path) or path.resolve() in own):
            raise UnusableError(f"{path} is no part of the export, so the audit would not cover it. Move it away.")


def _feed_of(events: Rows, *, with_hashes: bool) -> Rows:
    stated_hash = "try(record ->> 'hash')" if with_hashes else "NULL::text"
    columns = f"coalesce(feed_position, 0) AS position, {stated_hash} AS hash, {_IS_MISPLACED} AS is_misplaced"
    return events.project(columns)


def _in_feed_order(warehouse: Warehouse, through: int) -> Iterator[tuple[int, str | None]]:
    query = "SELECT position, hash FROM feed WHERE position > ? AND position <= ? ORDER BY position"
    for after in range(0, through, _PAGE):
        yield from warehouse.execute(query, [after, min(after + _PAGE, through)]).fetchall()


def _check_feed(warehouse: Warehouse, total: int, claimed: int) -> Iterator[Finding]:
    positions = (position for position, _ in _in_feed_order(warehouse, total))
    for due, position in zip_longest(range(1, total + 1), positions):
        if position != due:
            fault = "a position twice" if position and position < due else "gaps: records were deleted"
            yield Finding("chain", 0, f"The feed has {fault}.", position, due)
            return
    if total != claimed:
        yield Finding("chain", 0, "The feed does not end at the manifest's cursor.", total, claimed)


def _check_partitions(warehouse: Warehouse, export: Export) -> Iterator[Finding]:
    """Of the datasets that are not compared row for row. A query for one date would miss a misplaced row."""
    misplaced = {"events": warehouse.sql("FROM feed WHERE is_misplaced")}
    misplaced |= {name: export.rows(warehouse, name).filter(_IS_MISPLACED) for name in UNDERIVED}
    for name, rows in misplaced.items():
        if len(rows):
            yield Finding("dataset", 0, f"The dataset `{name}` has rows in the partition of another date.")


def _roots(warehouse: Warehouse, sizes: set[int], total: int) -> dict[int, bytes]:
    """From the hash that each record states. The check of its history shows that this is its true one."""
    through = min(max(sizes, default=0), total)
    return roots_of((leaf_of(stated_hash) for _, stated_hash in _in_feed_order(warehouse, through)), sizes)


def _split_by_table(rows: Rows, paths: list[Path]) -> None:
    pages = rows.project(f"*, hash(table_id) % {len(paths)} AS part").to_arrow_reader(_PAGE)
    schema = pages.schema.remove(pages.schema.get_field_index("part"))
    with ExitStack() as stack:
        for path in paths:
            path.parent.mkdir(exist_ok=True)
        files = [stack.enter_context(pa.ipc.new_stream(path, schema)) for path in paths]
        for page in pages:
            parts, cells = page["part"].to_numpy(), page.drop_columns("part")
            for number in np.unique(parts):
                files[number].write_batch(cells.take(np.flatnonzero(parts == number)))


def _check_part(part: Path, keys: PublicKeys) -> Audit:
    result, derivation = Audit(), Derivation(part)
    with new_warehouse(spill_in=part, **_SORTING) as warehouse, pa.OSFile(str(part / "events")) as file:
        warehouse.register("rows", pa.ipc.open_stream(file))
        rows = fetch_rows(warehouse, "FROM rows ORDER BY table_id, version, position")
        for table_id, its_rows in histories.by_table(starmap(EventRow, rows)):
            result.add(histories.check_history(table_id, its_rows, keys, derivation.hear))
        derivation.finish()
        unsound = {*result.findings, *result.too_new}
        for name in DERIVED:
            for table_id, finding in derivation.compare(warehouse, name, part / name, skipped=unsound):
                result.note(table_id, [finding])
    return result


def _check_open_rounds(result: Audit, export: Export) -> None:
    """`report` takes them from the manifest."""
    differing = {each.table_id for each in set(result.open_rounds) ^ set(export.manifest.open_rounds())}
    for table_id in sorted(differing - result.findings.keys() - result.too_new):
        result.note(table_id, [Finding("dataset", 0, "The manifest contradicts the records about its open round.")])
