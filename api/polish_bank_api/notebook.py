"""History from Python: export it, query it, report on it, and decide it again. This is public.

It needs the `analytics` extra. Wherever an export is named, give its folder, or its s3:// address.
"""

import warnings
from collections.abc import Iterable, Iterator, Mapping
from contextlib import nullcontext
from datetime import datetime
from itertools import chain, islice
from pathlib import Path

import pyarrow as pa

from polish_bank import Record
from polish_bank_api.analytics import export as exporter
from polish_bank_api.analytics import folder, lake, page, what_if
from polish_bank_api.analytics.manifest import Format
from polish_bank_api.analytics.places import parse_place
from polish_bank_api.analytics.report import PlayReport, build_report
from polish_bank_api.analytics.selection import Selection
from polish_bank_api.analytics.targets import format_for
from polish_bank_api.analytics.warehouse import Export, Warehouse, find_export, new_warehouse, plain_errors
from polish_bank_api.cli import settings
from polish_bank_api.errors import UnusableError
from polish_bank_api.store.connect import connect

__all__ = ["UnusableError", "decide_again", "export", "open_export", "records", "report", "report_html"]


def export(
    place: str | Path, *, database_url: str | None = None, format: Format | None = None, compact: bool = False
) -> int:
    """As `polish-bank export`, and by default from the same database. Gives the number of new records."""
    target = parse_place(place)
    format = format_for(target, format, to_compact=compact)
    source = nullcontext(database_url) if database_url else settings.database_url(settings.read_settings())
    with source as url, connect(url) as connection:
        exported = exporter.export(connection, target, format, progress=lambda done, total: None)
    if compact:
        lake.compact(target)
    return exported.records


def open_export(place: str | Path) -> Warehouse:
    """A DuckDB connection with a view of each dataset as it is now, whatever the export's format."""
    found, warehouse = _find(place), new_warehouse()
    with plain_errors(found.place):
        for name in found.schemas:
            found.listed_rows(warehouse, name).project("*, occurred_at::date AS date").create_view(name)
    return warehouse


def report(
    place: str | Path,
    *,
    since: datetime | None = None,
    until: datetime | None = None,
    labels: Mapping[str, str] | None = None,
    tolerated_voids: float = 0.02,
    recompute: bool = False,
) -> PlayReport:
    """As `polish-bank report`. The result's attributes are the fields of its `--json`."""
    if any(time is not None and getattr(time, "tzinfo", None) is None for time in (since, until)):
        raise UnusableError("Give `since` and `until` as datetimes with a zone, like datetime(2026, 1, 1, tzinfo=UTC).")
    if since and until and since >= until:
        raise UnusableError("`since` is not before `until`.")
    if not 0 < tolerated_voids <= 1:
        raise UnusableError("`tolerated_voids` is a share: above 0, and at most 1.")
    selection = Selection(since=since, until=until, labels=dict(labels or {}))
    return build_report(find_export(parse_place(place)), selection, tolerated_voids, recompute=recompute)


def report_html(report: PlayReport) -> str:
    return page.render(report)


def records(place: str | Path, table_id: str | None = None) -> Iterator[Record]:
    """One table's records by version, ready for `polish_bank.replay`. Without an id, one table's after another's."""
    found = _find(place).records(None if table_id is None else str(table_id).lower())
    first = list(islice(found, 1))
    if table_id is not None and not first:
        raise UnusableError(f"{place} has no table {table_id!r}.")
    return chain(first, found)


def decide_again(records: Iterable[Record], **rules: object) -> pa.Table:
    """Each settled round's bets, beside what they would have come to under other rules, such as `max_bet=20`.

    Every round starts from its recorded position. A bet that is too large is cut down, and one too small is not placed.
    """
    if isinstance(records, str | Path):
        raise UnusableError(f"Give records, such as `records({str(records)!r})`, and not the export's name.")
    return what_if.bets_under(records, rules)


def _find(place: str | Path) -> Export:
    found = find_export(parse_place(place))
    if isinstance(found.place, Path) and (dates := folder.archived_dates(found.place, found.manifest)):
        warnings.warn(f"{place} lacks files from {dates[0]} to {dates[-1]}, so results are partial.", stacklevel=3)
    return found
