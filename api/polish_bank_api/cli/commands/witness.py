"""Check that a server's history has only grown since the last run."""

import time
from functools import partial
from pathlib import Path

import click

from polish_bank.checkpoints import open_checkpoint
from polish_bank.evidence import read_keys
from polish_bank_api.audit.witness import fetch_checkpoint, find_contradiction
from polish_bank_api.cli.files import read_file
from polish_bank_api.cli.frame import Command
from polish_bank_api.cli.options import FILE
from polish_bank_api.cli.terminal import say
from polish_bank_api.private_files import write_private
from polish_bank_api.words import counted

OLDEST_SECONDS = 2  # that a served checkpoint may be


@click.command(cls=Command)
@click.argument("url")
@click.option(
    "--keys", "keys_file", required=True, type=FILE, metavar="JWKS", help="Your copy of /.well-known/jwks.json."
)
@click.option(
    "--state", "state_file", required=True, type=FILE, help="Holds the latest checkpoint. The first run creates it."
)
def witness(url: str, keys_file: Path, state_file: Path) -> bool:
    """Check that a server's history has only grown since the last run.

    URL is the server's address. This needs no API key or database, so run it regularly on a machine that the operator
    does not control. Exit 1 means that history was changed or cut short, and 2 that nothing could be checked.
    """
    keys = read_file(keys_file, read_keys)
    kept = read_file(state_file, partial(open_checkpoint, keys=keys)) if state_file.exists() else None
    address = url.rstrip("/").removesuffix("/v1/checkpoint") + "/v1/checkpoint"
    note, served = fetch_checkpoint(address, keys)
    if kept and served.size < kept.size:  # it may only be a moment older, from another process or a cache
        time.sleep(OLDEST_SECONDS)
        note, served = fetch_checkpoint(address, keys)

    if kept and (contradiction := find_contradiction(address, kept, served)):
        beside = state_file.with_name(f"{state_file.name}.contradiction-{served.size}-{served.root[:4].hex()}")
        write_private(beside, note)
        say(f"FAILED. {contradiction}", colour="red")
        say(f"The operator signed both {state_file} and {beside}. Keep them.")
        return False
    write_private(state_file, note)
    if kept == served:
        say(f"The history is unchanged, with {counted(served.size, 'record')}.", colour="green")
    elif kept:
        say(f"The history has only grown, from {kept.size:,} to {counted(served.size, 'record')}.", colour="green")
    else:
        say(f"Saved a first checkpoint, of {counted(served.size, 'record')}. There was none to compare it with.")
    return True
