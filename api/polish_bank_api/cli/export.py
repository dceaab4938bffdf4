"""`export`: bringing datasets up to date, and saying what was done."""

import gc

from polish_bank_api.analytics.export import exporter as exporter
from polish_bank_api.analytics.export import lake
from polish_bank_api.analytics.export.datasets import SCHEMA_VERSION
from polish_bank_api.analytics.export.manifest import Format
from polish_bank_api.analytics.export.places import parse_place
from polish_bank_api.analytics.export.targets import format_for
from polish_bank_api.cli.terminal import counted, progress_bar, say
from polish_bank_api.settings import database


def export(given: str, asked: Format | None, compact: bool) -> None:
    place = parse_place(given)
    format = format_for(place, asked, to_compact=compact)
    gc.set_threshold(100_000)  # records and rows are many, short-lived and free of cycles
    with database() as connection, progress_bar("Exporting") as progress:
        exported = exporter.export(connection, place, format, progress)
    say(f"Exported {counted(exported.records, 'new record')} to {place}.")
    if exported.schema_version < SCHEMA_VERSION:
        say(f"It is a version {exported.schema_version} export. A new folder would have more datasets and columns.")
    if dates := exported.archived_dates:
        which = dates[0] if len(dates) == 1 else f"{len(dates):,} dates, {dates[0]} to {dates[-1]},"
        say(f"Files of {which} are not in the folder. They are taken as archived, and are not written again.")
    if compact:
        say(f"Compacted it, which saved {counted(lake.compact(place), 'file')}.")
