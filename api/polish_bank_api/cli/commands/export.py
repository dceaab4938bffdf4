"""Export history as datasets, to a folder or to S3."""

import gc
from typing import TYPE_CHECKING

import click

from polish_bank_api.cli.extras import require_analytics
from polish_bank_api.cli.frame import Command
from polish_bank_api.cli.options import format_option
from polish_bank_api.cli.terminal import progress_bar, say
from polish_bank_api.settings import database
from polish_bank_api.words import counted

if TYPE_CHECKING:
    from polish_bank_api.analytics.export.manifest import Format


@click.command(cls=Command)
@click.argument("given", metavar="DIR")
@format_option
@click.option("--compact", is_flag=True, help="Delta only: afterwards, merge each date's small files.")
def export(given: str, format: "Format | None", compact: bool) -> None:
    """Export history as datasets, to a folder or, as Delta, to s3://BUCKET/PREFIX.

    A second run adds only what is new, and a killed one is safe to repeat. It needs no secrets and only reads the
    database, so a replica will do.
    """
    require_analytics()
    from polish_bank_api.analytics.export import exporter as exporter
    from polish_bank_api.analytics.export import lake
    from polish_bank_api.analytics.export.datasets import SCHEMA_VERSION
    from polish_bank_api.analytics.export.places import parse_place
    from polish_bank_api.analytics.export.targets import format_for

    place = parse_place(given)
    format = format_for(place, format, to_compact=compact)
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
