"""Check that a server's history has only grown, once or for as long as it runs."""

import asyncio
import math
import time
from functools import partial
from pathlib import Path

import click

from polish_bank.checkpoints import Checkpoint, open_checkpoint
from polish_bank.evidence import read_keys
from polish_bank.records import timestamp
from polish_bank_api.audit.journal import JournalWriter, appending
from polish_bank_api.audit.witness import Served, server_at
from polish_bank_api.cli.files import parse, read_file
from polish_bank_api.cli.frame import Command
from polish_bank_api.cli.options import FILE
from polish_bank_api.cli.terminal import say
from polish_bank_api.errors import UnusableError
from polish_bank_api.private_files import write_private
from polish_bank_api.words import counted

CHECK_SECONDS = 1
REPEAT_SECONDS = 60  # after which a checkpoint that has not changed gets another line


@click.command(cls=Command)
@click.argument("url")
@click.option(
    "--keys", "keys_file", required=True, type=FILE, metavar="JWKS", help="Your copy of /.well-known/jwks.json."
)
@click.option("--state", "state_file", type=FILE, help="Holds the latest checkpoint. The first run creates it.")
@click.option(
    "--journal", "journal_file", type=FILE, help="Stay running, check each second, and add what is seen to this file."
)
def witness(url: str, keys_file: Path, state_file: Path | None, journal_file: Path | None) -> bool:
    """Check that a server's history has only grown, once or for as long as it runs.

    URL is the server's address. This needs no API key or database, so run it on a machine that the operator does not
    control. Exit 1 means that history was changed or cut short, and 2 that nothing could be checked.
    """
    open_note = partial(open_checkpoint, keys=read_file(keys_file, read_keys))
    kept = read_file(state_file, open_note) if state_file and state_file.exists() else None
    if journal_file is None:
        if state_file is None:
            raise click.UsageError("Give --state to check once, or --journal to stay running.")
        return asyncio.run(_check_once(url, keys_file, kept, state_file))
    if state_file and state_file.resolve() == journal_file.resolve():
        raise click.UsageError("--state and --journal must be two files.")
    with appending(journal_file) as journal:
        last = parse(journal_file, journal.last_note, open_note) if journal.last_note else None
        is_later = last and (kept is None or last.size > kept.size)
        return asyncio.run(_keep_journal(url, keys_file, last if is_later else kept, journal, state_file))


async def _check_once(url: str, keys_file: Path, kept: Checkpoint | None, state_file: Path) -> bool:
    async with server_at(url) as server:
        served, contradiction = await server.check(kept, read_file(keys_file, read_keys))
    if contradiction:
        return _raise_alarm(contradiction, served, state_file)
    write_private(state_file, served.note)
    records = counted(served.checkpoint.size, "record")
    if kept == served.checkpoint:
        say(f"The history is unchanged, with {records}.", colour="green")
    elif kept:
        say(f"The history has only grown, from {kept.size:,} to {records}.", colour="green")
    else:
        say(f"Saved a first checkpoint, of {records}. There was none to compare it with.")
    return True


async def _keep_journal(
    url: str, keys_file: Path, kept: Checkpoint | None, journal: JournalWriter, state_file: Path | None
) -> bool:
    """Only a contradiction ends it. The keys are read each time, so that they can be replaced after a rotation."""
    written_at, trouble = -math.inf, "it has just started"
    async with server_at(url) as server:
        while True:
            began_at = time.monotonic()
            try:
                served, contradiction = await server.check(kept, read_file(keys_file, read_keys))
                if contradiction:
                    return _raise_alarm(contradiction, served, state_file or journal.path)
                if not served.is_fresh:
                    raise UnusableError("The server's answer was slow, or came from a cache. It was not written down.")
            except UnusableError as error:
                if str(error) != trouble:
                    say(trouble := str(error), err=True)
            else:
                if served.checkpoint != kept or began_at - written_at >= REPEAT_SECONDS:
                    journal.append(served.note, served.seen_at)
                    if state_file:
                        write_private(state_file, served.note)
                    kept, written_at = served.checkpoint, began_at
                if trouble:
                    records, trouble = counted(served.checkpoint.size, "record"), ""
                    say(f"Witnessing from {timestamp(served.seen_at)}, at {records}.", err=True)
            await asyncio.sleep(began_at + CHECK_SECONDS - time.monotonic())


def _raise_alarm(contradiction: str, served: Served, kept_in: Path) -> bool:
    name = f"{kept_in.name}.contradiction-{served.checkpoint.size}-{served.checkpoint.root[:4].hex()}"
    write_private(beside := kept_in.with_name(name), served.note)
    say(f"FAILED. {contradiction}", colour="red")
    say(f"The operator signed both {kept_in} and {beside}. Keep them.")
    return False
