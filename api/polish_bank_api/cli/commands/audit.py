"""Verify every history in the database, or in an export."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path
from uuid import UUID

import click

from polish_bank.caveats import MESSAGES
from polish_bank.checkpoints import Checkpoint, open_checkpoint
from polish_bank.evidence import read_keys
from polish_bank.receipts import PublicKeys
from polish_bank_api.access.secrets import Secrets
from polish_bank_api.audit import rebuilding
from polish_bank_api.audit.database import audit as audit_in_place
from polish_bank_api.audit.result import Audit
from polish_bank_api.cli.extras import require_analytics
from polish_bank_api.cli.files import read_file
from polish_bank_api.cli.frame import Command
from polish_bank_api.cli.options import FILE, json_option
from polish_bank_api.cli.terminal import progress_bar, say, say_json
from polish_bank_api.cli.verdicts import grave_doubts, period, tell_findings, tell_open_rounds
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
    rebuild: bool,
    export: str | None,
    processes: int | None,
    as_json: bool,
) -> bool:
    """Verify every history in the database and what is derived from them, or in an export and its datasets."""

    if table and checkpoints:
        raise click.UsageError("A checkpoint covers every table, so --checkpoint does not go with --table.")
    if export is None:
        return _audit_database(str(table) if table else None, keys, checkpoints, rebuild, processes, as_json)
    if table or rebuild:
        raise click.UsageError("--table and --rebuild are for the database, so they do not go with --export.")
    if keys is None:
        raise click.UsageError("--export needs --keys: your own copy of /.well-known/jwks.json.")
    require_analytics()
    return _audit_export(export, keys, checkpoints, processes, as_json)


def _audit_database(
    table_id: str | None,
    keys_file: Path | None,
    checkpoint_files: Sequence[Path],
    rebuild: bool,
    processes: int | None,
    as_json: bool,
) -> bool:
    settings = read_settings()
    keys = read_file(keys_file, read_keys) if keys_file else None
    with database_and_url() as (url, connection):
        if keys is None and not settings.secrets_file.exists():
            raise UnusableError(
                f"There are no secrets at {settings.secrets_file}. Give the public keys with --keys JWKS."
            )
        keys = keys or Secrets(settings.secrets_file).public_keys
        checkpoints = _read_checkpoints(checkpoint_files, keys)
        with progress_bar("Auditing") as progress:
            result = audit_in_place(
                connection, url, keys, progress, only_table=table_id, checkpoints=checkpoints, processes=processes
            )
        if rebuild:
            _rebuild(connection, result, as_json)
    return _conclude(result, keys_file or settings.secrets_file, as_json)


def _audit_export(
    place: str, keys_file: Path, checkpoint_files: Sequence[Path], processes: int | None, as_json: bool
) -> bool:
    from polish_bank_api.analytics.export import places  # these need the analytics extra
    from polish_bank_api.audit import export_audit

    keys = read_file(keys_file, read_keys)
    checkpoints = _read_checkpoints(checkpoint_files, keys)
    export = export_audit.find_signed(places.parse_place(place), beside=[keys_file, *checkpoint_files])
    with progress_bar("Auditing") as progress:
        result = export_audit.audit(export, keys, progress, checkpoints=checkpoints, processes=processes)
    if any(each.size > export.manifest.cursor.feed_position for each in checkpoints):
        say("The export ends before a checkpoint does. If it is the older of the two, ask for a new one.", err=True)
    return _conclude(result, keys_file, as_json)


def _read_checkpoints(files: Sequence[Path], keys: PublicKeys) -> list[Checkpoint]:
    return [read_file(file, partial(open_checkpoint, keys=keys)) for file in files]


def _rebuild(connection: Connection, result: Audit, as_json: bool) -> None:
    damaged = result.rebuildable()
    rebuilding.rebuild(connection, damaged)
    if tables := len(set(damaged) - {FEED}):
        say(f"Rebuilt the lobby's rows of {counted(tables, 'table')}.", err=as_json)
    if FEED in damaged:
        say("Emptied the projections. The servers fill them again.", err=as_json)
    for table_id in damaged:
        del result.findings[table_id]


def _conclude(result: Audit, keys_file: Path, as_json: bool) -> bool:
    result.open_rounds.sort()
    if as_json:
        say_json(result)
    else:
        _tell(result, keys_file)
    if result.too_new:
        unknown = {f"the game {game!a}" for game in result.unknown_games.values()}
        unknown |= {f"the event {type!a}" for type in result.unknown_events.values()}
        names, unchecked = ", ".join(sorted(unknown)), counted(len(result.too_new), "table")
        message = f"This verifier is too old to know {names}, so it did not check {unchecked}. Upgrade it."
        if not result.findings:
            raise UnusableError(message)
        say(message, err=True)
    return not result.findings


def _tell(result: Audit, keys_file: Path) -> None:
    for source, findings in result.findings.items():
        say("The feed:" if source == FEED else f"Table {source}:", colour="red")
        tell_findings(findings)
    scope = [counted(result.tables, "table"), counted(result.rounds, "round"), counted(result.records, "record")]
    say(f"Audited {', '.join(scope)}{period(result.first_record_at, result.last_record_at)}.")
    say(f"It trusted the keys in {keys_file}.")
    returned = " and ".join(f"{total:,} {unit}" for unit, total in sorted(result.voided_stakes.items()))
    say(f"Voided: {counted(result.voids, 'round')}{f', whose stakes were {returned}' if returned else ''}.")
    tell_open_rounds(result.open_rounds)
    if result.caveats:
        say("What the records cannot prove:")
    for code, times in result.caveats.items():
        say(f"  {counted(times, 'round')}: {MESSAGES[code]}")
    for name in result.underived_datasets:
        say(f"The dataset `{name}` cannot be derived from the records, so its rows are the operator's word.")
    if result.rebuildable():
        say("FAILED. `audit --rebuild` repairs what was derived.", colour="red")
    elif result.findings:
        say("FAILED.", colour="red")
    elif not result.too_new:
        doubts = grave_doubts(result.caveats)
        say(f"No findings.{doubts} {_protection(result)}", colour="yellow" if doubts else "green")


def _protection(result: Audit) -> str:
    protected, later = result.records_under_checkpoint, result.records - result.records_under_checkpoint
    if not protected:
        return (
            "No checkpoint protects any record, and only a kept one can show that history was deleted or signed afresh."
        )
    rest = f" No checkpoint protects the {later:,} after them." if later else ""
    return f"The checkpoint's {counted(protected, 'record')} are all there, unchanged.{rest}"
