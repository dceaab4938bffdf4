"""Verify every history in the database, or in an export."""

from collections.abc import Callable, Sequence
from datetime import UTC, datetime
from functools import partial
from pathlib import Path
from uuid import UUID

import click

from polish_bank.checkpoints import open_checkpoint
from polish_bank.evidence import read_keys
from polish_bank.kept import read_kept
from polish_bank_api.access.secrets import Secrets
from polish_bank_api.audit import rebuilding
from polish_bank_api.audit.database import audit as audit_in_place
from polish_bank_api.audit.given import Given, Trust
from polish_bank_api.audit.journal import read_journal
from polish_bank_api.audit.result import Audit
from polish_bank_api.cli.audit_verdict import conclude
from polish_bank_api.cli.extras import require_analytics
from polish_bank_api.cli.files import read_file
from polish_bank_api.cli.frame import Command
from polish_bank_api.cli.options import FILE, json_option
from polish_bank_api.cli.terminal import progress_bar, say
from polish_bank_api.errors import UnusableError
from polish_bank_api.feed.pages import FEED
from polish_bank_api.postgres.connect import Connection
from polish_bank_api.settings import database_and_url, read_settings
from polish_bank_api.words import counted


@click.command(cls=Command)
@click.option("--table", type=click.UUID, help="Only this table.")
@click.option("--keys", type=FILE, metavar="JWKS", help="The public keys to trust.  [default: from the secrets]")
@click.option(
    "--checkpoint",
    "checkpoints",
    multiple=True,
    type=FILE,
    help="A checkpoint that was kept, whose records must all be there unchanged. Repeat for several.",
)
@click.option(
    "--journal", type=FILE, help="A witness's journal, whose checkpoints and times the records must bear out."
)
@click.option(
    "--receipt",
    "receipts",
    multiple=True,
    type=FILE,
    help="A receipt, a signed refusal or a saved response, which the log must have. Repeat for several.",
)
@click.option(
    "--rebuild", is_flag=True, help="Derive again whatever does not follow from the log. Commands wait meanwhile."
)
@click.option("--export", metavar="DIR", help="Audit this export, and not the database. It needs --keys.")
@click.option(
    "--processes", type=click.IntRange(1, 1024), help="How many share the work.  [default: one for each core]"
)
@json_option
def audit(
    table: UUID | None,
    keys: Path | None,
    checkpoints: tuple[Path, ...],
    journal: Path | None,
    receipts: tuple[Path, ...],
    rebuild: bool,
    export: str | None,
    processes: int | None,
    as_json: bool,
) -> bool:
    """Verify every history in the database and what is derived from them, or in an export and its datasets."""
    if table and (checkpoints or journal):
        raise click.UsageError("A checkpoint covers every table, so --checkpoint and --journal do not go with --table.")
    if export is not None and (table or rebuild):
        raise click.UsageError("--table and --rebuild are for the database, so they do not go with --export.")
    if export is not None and keys is None:
        raise click.UsageError("--export needs --keys: your own copy of /.well-known/jwks.json.")
    keys_file = keys or read_settings().secrets_file
    read_given = partial(_read_given, keys_file, keys is None, checkpoints, journal, receipts)
    if export is None:
        result = _audit_database(read_given, str(table) if table else None, rebuild, processes, as_json)
    else:
        own_files = [keys_file, *checkpoints, *receipts, *filter(None, [journal])]
        result = _audit_export(read_given(), export, own_files, processes)
    return conclude(
        result, records=export or "the database", keys_file=keys_file, receipt_files=receipts, as_json=as_json
    )


def _read_given(
    keys_file: Path, is_secrets: bool, checkpoints: Sequence[Path], journal: Path | None, receipts: Sequence[Path]
) -> Given:
    if is_secrets and not keys_file.exists():
        raise UnusableError(f"There are no secrets at {keys_file}. Give the public keys with --keys JWKS.")
    keys = Secrets(keys_file).public_keys if is_secrets else read_file(keys_file, read_keys)
    return Given(
        checkpoints=[read_file(file, partial(open_checkpoint, keys=keys)) for file in checkpoints],
        journal=read_journal(journal, keys) if journal else None,
        receipts=[read_file(file, read_kept).receipt for file in receipts],
        trust=Trust(keys=keys, now=datetime.now(UTC), has_every_key=is_secrets),
    )


def _audit_database(
    read_given: Callable[[], Given], table_id: str | None, rebuild: bool, processes: int | None, as_json: bool
) -> Audit:
    with database_and_url() as (url, connection):
        given = read_given()  # before the snapshot, which then has all that a running witness has seen
        with progress_bar("Auditing") as progress:
            result = audit_in_place(connection, url, given, progress, only_table=table_id, processes=processes)
        if rebuild:
            _rebuild(connection, result, as_json)
    return result


def _audit_export(given: Given, place: str, own_files: Sequence[Path], processes: int | None) -> Audit:
    require_analytics()
    from polish_bank_api.analytics.export import places  # these need the analytics extra
    from polish_bank_api.audit import export_audit

    export = export_audit.find_signed(places.parse_place(place), beside=own_files)
    with progress_bar("Auditing") as progress:
        result = export_audit.audit(export, given, progress, processes=processes)
    if any(each.size > export.manifest.cursor.feed_position for each in given.checkpoints):
        say("The export ends before a checkpoint does. If it is the older of the two, ask for a new one.", err=True)
    return result


def _rebuild(connection: Connection, result: Audit, as_json: bool) -> None:
    damaged = result.rebuildable()
    rebuilding.rebuild(connection, damaged)
    if tables := len(set(damaged) - {FEED}):
        say(f"Rebuilt the lobby's rows of {counted(tables, 'table')}.", err=as_json)
    if FEED in damaged:
        say("Emptied the projections. The servers fill them again.", err=as_json)
    for table_id in damaged:
        del result.findings[table_id]
