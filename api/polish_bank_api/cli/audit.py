"""`audit`: checking the database in place."""

from functools import partial
from pathlib import Path

from polish_bank.caveats import MESSAGES
from polish_bank.checkpoints import Checkpoint, open_checkpoint
from polish_bank.evidence import read_keys
from polish_bank_api.cli.files import read_file
from polish_bank_api.cli.prove import tell_findings
from polish_bank_api.cli.settings import database, read_settings
from polish_bank_api.cli.terminal import counted, progress_bar, say, say_json
from polish_bank_api.errors import UnusableError
from polish_bank_api.service import auditing, rebuilding
from polish_bank_api.service.feed import FEED
from polish_bank_api.service.secrets import Secrets


def audit(
    table_id: str | None, keys_file: Path | None, checkpoint_file: Path | None, rebuild: bool, as_json: bool
) -> bool:
    secrets_file = read_settings().secrets_file
    keys = read_file(keys_file, read_keys) if keys_file else None
    with database() as connection:
        if keys is None and not secrets_file.exists():
            raise UnusableError(f"There are no secrets at {secrets_file}. Give the public keys with --keys JWKS.")
        keys = keys or Secrets(secrets_file).public_keys
        checkpoint = read_file(checkpoint_file, partial(open_checkpoint, keys=keys)) if checkpoint_file else None
        with progress_bar("Auditing") as progress:
            result = auditing.audit(connection, keys, table_id, progress, checkpoint)
        damaged = result.rebuildable()
        if rebuild and damaged:
            rebuilding.rebuild(connection, damaged)
            if tables := len(set(damaged) - {FEED}):
                say(f"Rebuilt the look-ups of {counted(tables, 'table')}.", err=as_json)
            if FEED in damaged:
                say("Emptied the look-ups that follow the feed. The servers fill them again.", err=as_json)
            result.findings = {table: found for table, found in result.findings.items() if table not in damaged}

    if as_json:
        say_json(result)
    else:
        _tell(result, keys_file or secrets_file, checkpoint)
    if result.unknown_games:
        games = ", ".join(sorted(map(ascii, set(result.unknown_games.values()))))
        unchecked = counted(len(result.unknown_games), "table")
        message = f"This verifier is too old to know the game {games}, so it did not check {unchecked}. Upgrade it."
        if not result.findings:
            raise UnusableError(message)
        say(message, err=True)
    return not result.findings


def _tell(result: auditing.Audit, keys_file: Path, checkpoint: Checkpoint | None) -> None:
    for source, findings in result.findings.items():
        say("The feed:" if source == FEED else f"Table {source}:", colour="red")
        tell_findings(findings)
    scope = [counted(result.tables, "table"), counted(result.rounds, "round"), counted(result.records, "record")]
    say(f"Audited {', '.join(scope)}, against the keys in {keys_file}.")
    for code, times in result.caveats.items():
        say(f"  {counted(times, 'round')}: {MESSAGES[code]}")
    if result.rebuildable():
        say("FAILED. `audit --rebuild` repairs the look-ups.", colour="red")
    elif result.findings:
        say("FAILED.", colour="red")
    elif checkpoint and not result.unknown_games:
        say(
            f"No findings. The checkpoint's {counted(checkpoint.size, 'record')} are all there, unchanged.",
            colour="green",
        )
    elif not result.unknown_games:
        say(
            "No findings. Only a kept checkpoint or receipt can show that history was deleted or signed afresh.",
            colour="green",
        )
