"""Auditing a whole export, with no database: its records first, and then all that follows from them."""

import tempfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack
from functools import partial
from itertools import starmap, zip_longest
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
from msgspec.structs import replace

from polish_bank.findings import Finding
from polish_bank.receipts import SignedRefusal
from polish_bank.verdicts import Obstacle
from polish_bank_api.analytics.export import lake
from polish_bank_api.analytics.export.folder import MANIFEST
from polish_bank_api.analytics.export.manifest import SIMULATION
from polish_bank_api.analytics.export.places import Place
from polish_bank_api.analytics.export.reader import ALL_HISTORY, Export, find_export, is_litter
from polish_bank_api.analytics.export.warehouse import Rows, Warehouse, fetch_rows, new_warehouse, plain_errors
from polish_bank_api.audit import histories
from polish_bank_api.audit.derivation import DERIVED, UNDERIVED, Derivation
from polish_bank_api.audit.given import Given, Trust
from polish_bank_api.audit.kept_receipts import KeptByTable, KeptReceipt
from polish_bank_api.audit.parts import Part, Whole, check_part
from polish_bank_api.audit.result import Audit
from polish_bank_api.audit.statistics import check_statistics
from polish_bank_api.errors import UnusableError
from polish_bank_api.feed.pages import FEED
from polish_bank_api.log.commands import RefusalRow
from polish_bank_api.log.history import EventRow
from polish_bank_api.projections.tree import leaf_of, roots_of

_MOST_PARTS = 200  # each is an open file while they are written
_PAGE = 20_000
# DuckDB would otherwise cache as much as the machine has room for. What does not fit goes to disk.
_READING = {"memory_limit": "192MB", "threads": "1"}
_SORTING = {"memory_limit": "512MB", "threads": "1"}
_OCCURRED_AT_MS = "if(epoch_us(occurred_at) % 1000 = 0, epoch_ms(occurred_at), -1) AS occurred_at_ms"
# The fields of an EventRow. A null becomes a value that no record has, so that it is a finding.
_EVENT_ROW = f"""
    coalesce(feed_position, 0) AS position, coalesce(table_id, '') AS table_id, coalesce(version, 0) AS version,
    coalesce(type, '') AS type, encode(coalesce(record, '')) AS record, receipt, NULL::bigint AS fold_from,
    {_OCCURRED_AT_MS}"""
# The fields of a RefusalRow, but for those that a version 2 export lacks.
_REFUSAL_ROW = f"""
    coalesce(id, 0) AS id, coalesce(table_id, '') AS table_id, coalesce(version, 0) AS version,
    {_OCCURRED_AT_MS}, actor, command, player,
    reference, code"""
# A command that was stored after a refusal: a later one at its table, or any that is dated well after it.
_LATER_COMMAND = """
    FROM commands
    WHERE (table_id = $1 AND version > $2) OR occurred_at > try_cast($3 AS timestamptz) + INTERVAL 1 MINUTE LIMIT 1"""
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


def audit(export: Export, given: Given, progress: Callable[[int, int], None], *, processes: int | None) -> Audit:
    """An export is stored by date, so the rows of every dataset are first dealt into temporary files by table.

    Each worker then takes one small part at a time. To sort them all at once would need more memory as history grows.
    """
    with (
        tempfile.TemporaryDirectory(prefix="polish-bank-audit-") as name,
        plain_errors(export.place),
        ExitStack() as stack,
    ):
        scratch = Path(name)
        with new_warehouse(str(scratch / "feed.duckdb"), spill_in=scratch, **_READING) as warehouse:
            events = export.rows(warehouse, "events")
            events.project(f"coalesce(feed_position, 0) AS position, {_IS_MISPLACED} AS is_misplaced").create("feed")
            total = len(warehouse.table("feed"))
            if not (total or given.checkpoints or given.journal):
                raise UnusableError(f"{export.place} has no records, so nothing was checked.")
            progress(0, total)
            workers = stack.enter_context(histories.workers_for(total, processes))
            workers.prepare_for(_check_part)
            given, beyond = _up_to(given, total, export)
            # These run while this process deals the rows out.
            statistics = workers.start(partial(check_statistics, export, scratch))
            roots = workers.start(
                partial(_roots, export, scratch, {size for size in given.tree_sizes if size <= total})
            )
            whole = Whole(given, total)
            result = whole.result
            result.note_obstacles(beyond)
            result.note(FEED, _check_feed(warehouse, total, export.manifest.cursor.feed_position))
            result.note(FEED, _check_partitions(warehouse, export))

            count = min(total // histories.RECORDS_PER_JOB + 1, _MOST_PARTS)
            parts = [scratch / f"part-{number}" for number in range(count)]
            _split_by_table(events.project(_EVENT_ROW), [part / "events" for part in parts])
            for dataset in DERIVED:
                _split_by_table(export.rows(warehouse, dataset), [part / dataset for part in parts])
            commands = export.rows(warehouse, "commands")
            _split_by_table(_refusal_rows(commands), [part / "refusals" for part in parts])
            older_refusals = _older_refusals(warehouse, commands, whole.kept)
        for checked in workers.results(partial(_check_part, part, given.trust, whole.kept) for part in parts):
            whole.add(checked)
            progress(result.records, total)
        result.note(FEED, (each for each in statistics.result() if isinstance(each, Finding)))
        result.note_obstacles(each for each in statistics.result() if isinstance(each, Obstacle))
        _check_open_rounds(result, export)
        result.underived_datasets = UNDERIVED
        return whole.conclude(roots.result(), total, partial(_excuse, older_refusals, whole.closed_tables))


def _up_to(given: Given, records: int, export: Export) -> tuple[Given, list[Obstacle]]:
    """A witness goes on after an export is made, so the later lines of its journal accuse nobody."""
    journal = given.journal
    if journal is None or not (later := [each for each in journal.sightings if each.size > records]):
        return given, []
    reason = (
        f"line {later[0].line:,} of {journal.path} is newer than {export.place}. Fetch a newer export, or give only "
        "the lines before that one"
    )
    covered = replace(journal, sightings=[each for each in journal.sightings if each.size <= records])
    return replace(given, journal=covered), [Obstacle(file="records", reason=reason)]


def _refusal_rows(commands: Rows) -> Rows:
    signed = ", coalesce(request, '') AS request, refusal" if "refusal" in commands.columns else ""
    return commands.filter("code IS NOT NULL").project(_REFUSAL_ROW + signed)


def _older_refusals(warehouse: Warehouse, commands: Rows, kept: KeptByTable) -> set[int]:
    """The numbers of the kept refusals that must have been stored before the export was made."""
    refusals = [(each, each.claim) for its in kept.values() for each in its if isinstance(each.claim, SignedRefusal)]
    if refusals:
        commands.project("table_id, version, occurred_at").create("commands")
    return {
        each.number
        for each, claim in refusals
        if warehouse.execute(_LATER_COMMAND, [each.table_id, each.version, claim.refused.occurred_at]).fetchone()
    }


def _excuse(older_refusals: set[int], closed_tables: set[str], kept: KeptReceipt) -> str | None:
    is_refusal = isinstance(kept.claim, SignedRefusal)  # a closed table still refuses
    is_older = kept.number in older_refusals if is_refusal else kept.table_id in closed_tables
    return None if is_older else "it may be newer than the export, which lacks it. Fetch a newer export"


def _require_nothing_else(folder: Path, own: set[Path], names: list[str]) -> None:
    for path in sorted(folder.iterdir()):
        if not (path.name in names or path.suffix == ".html" or is_litter(path) or path.resolve() in own):
            raise UnusableError(f"{path} is no part of the export, so the audit would not cover it. Move it away.")


def _positions_in_order(warehouse: Warehouse, through: int) -> Iterator[int]:
    query = "SELECT position FROM feed WHERE position > ? AND position <= ? ORDER BY position"
    for after in range(0, through, _PAGE):
        yield from (
            position for [position] in warehouse.execute(query, [after, min(after + _PAGE, through)]).fetchall()
        )


def _check_feed(warehouse: Warehouse, total: int, claimed: int) -> Iterator[Finding]:
    for due, position in zip_longest(range(1, total + 1), _positions_in_order(warehouse, total)):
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


def _roots(export: Export, scratch: Path, sizes: set[int]) -> dict[int, bytes]:
    """From the hash that each record states. The check of its history shows that this is its true one."""
    if not any(sizes):
        return roots_of([], sizes)
    query = "SELECT try(record ->> 'hash') FROM events WHERE feed_position BETWEEN 1 AND ? ORDER BY feed_position"
    with plain_errors(export.place), new_warehouse(spill_in=scratch, **_SORTING) as warehouse:
        export.rows(warehouse, "events").create_view("events")
        return roots_of((leaf_of(stated_hash) for [stated_hash] in fetch_rows(warehouse, query, max(sizes))), sizes)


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


def _check_part(folder: Path, trust: Trust, kept: KeptByTable) -> Part:
    derivation = Derivation(folder)
    with new_warehouse(spill_in=folder, **_SORTING) as warehouse:
        rows = starmap(EventRow, _sorted(warehouse, folder / "events", "table_id, version, position"))
        refused = starmap(RefusalRow, _sorted(warehouse, folder / "refusals", "table_id, version"))
        part = check_part(rows, refused, trust, kept, lambda _, batch: derivation.hear(batch))
        derivation.finish()
        unsound = {*part.result.findings, *part.result.too_new}
        for name in DERIVED:
            for table_id, finding in derivation.compare(warehouse, name, folder / name, skipped=unsound):
                part.result.note(table_id, [finding])
    return part


def _sorted(warehouse: Warehouse, path: Path, order: str) -> Iterator[tuple[Any, ...]]:
    """On a connection of its own, so that two files can be read in step."""
    with warehouse.cursor() as connection, pa.OSFile(str(path)) as file:
        connection.register("rows", pa.ipc.open_stream(file))
        yield from fetch_rows(connection, f"FROM rows ORDER BY {order}")


def _check_open_rounds(result: Audit, export: Export) -> None:
    """`report` takes them from the manifest."""
    differing = {each.table_id for each in set(result.open_rounds) ^ set(export.manifest.open_rounds())}
    for table_id in sorted(differing - result.findings.keys() - result.too_new):
        result.note(table_id, [Finding("dataset", 0, "The manifest contradicts the records about its open round.")])
