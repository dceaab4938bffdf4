"""History from Python: export it, query it, report on it, and decide it again. This is public.

It needs the `analytics` extra. Wherever an export is named, give its folder, or its s3:// address.
"""

import warnings
from collections.abc import Iterable, Iterator, Mapping
from contextlib import nullcontext
from datetime import datetime
from itertools import chain, islice
from pathlib import Path

import duckdb
import pyarrow as pa

from polish_bank import Record
from polish_bank_api import settings
from polish_bank_api.analytics import what_if
from polish_bank_api.analytics.export import exporter as exporter
from polish_bank_api.analytics.export import lake
from polish_bank_api.analytics.export.manifest import Format
from polish_bank_api.analytics.export.places import parse_place
from polish_bank_api.analytics.export.reader import find_export, span_of
from polish_bank_api.analytics.export.targets import format_for
from polish_bank_api.analytics.export.warehouse import Warehouse, new_warehouse, plain_errors
from polish_bank_api.analytics.report import page
from polish_bank_api.analytics.report.figures import PlayReport, build_report
from polish_bank_api.analytics.report.selection import Selection
from polish_bank_api.cli.times import find_zone
from polish_bank_api.errors import UnusableError
from polish_bank_api.postgres.connect import connect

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


def open_export(place: str | Path, *, since: datetime | None = None, until: datetime | None = None) -> Warehouse:
    """A DuckDB connection with a view of each dataset as it is now, whatever the export's format.

    With a period, the views have only its rows, and other dates may have been archived.
    """
    _check_period(since, until)
    found, warehouse, span = find_export(parse_place(place)), new_warehouse(), span_of(since, until)
    found.require_whole(span)
    with plain_errors(found.place):
        for name in found.schemas:
            rows = found.rows(warehouse, name, span)
            if altered := found.why_altered(name, span):  # the other datasets can still be read
                rows = rows.filter(duckdb.FunctionExpression("error", duckdb.ConstantExpression(altered)))
            rows.create_view(name)
    return warehouse


def report(
    place: str | Path,
    *,
    since: datetime | None = None,
    until: datetime | None = None,
    labels: Mapping[str, str] | None = None,
    tolerated_voids: float = 0.02,
    zone: str = "UTC",
) -> PlayReport:
    """As `polish-bank report`. The result's attributes are the fields of its `--json`."""
    _check_period(since, until)
    if not 0 < tolerated_voids <= 1:
        raise UnusableError("`tolerated_voids` is a share: above 0, and at most 1.")
    selection = Selection(since=since, until=until, labels=dict(labels or {}))
    return build_report(
        find_export(parse_place(place)), selection, tolerated_voids, zone=find_zone(zone), zone_name=zone
    )


def report_html(report: PlayReport) -> str:
    return page.render(report)


def records(place: str | Path, table_id: str | None = None) -> Iterator[Record]:
    """One table's records by version, ready for `polish_bank.replay`. Without an id, one table's after another's."""
    export = find_export(parse_place(place))
    if dates := sorted(file.date for file in export.missing() if file.dataset == "events"):
        warnings.warn(f"{place} lacks files from {dates[0]} to {dates[-1]}, so results are partial.", stacklevel=2)
    found = export.records(None if table_id is None else str(table_id).lower())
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


def _check_period(since: datetime | None, until: datetime | None) -> None:
    if any(time is not None and getattr(time, "tzinfo", None) is None for time in (since, until)):
        raise UnusableError("Give `since` and `until` as datetimes with a zone, like datetime(2026, 1, 1, tzinfo=UTC).")
    if since and until and since >= until:
        raise UnusableError("`since` is not before `until`.")
