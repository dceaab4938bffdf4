"""Create, list and revoke API keys."""

from typing import Any, get_args

import click

from polish_bank.records import timestamp
from polish_bank_api.access import api_keys
from polish_bank_api.access import keys as stored
from polish_bank_api.access.callers import Scope
from polish_bank_api.cli.frame import Group
from polish_bank_api.cli.terminal import say
from polish_bank_api.errors import UnusableError
from polish_bank_api.postgres.standby import await_standby
from polish_bank_api.settings import database


@click.group(cls=Group)
def keys() -> None:
    """Create, list and revoke API keys."""


@keys.command("create")
@click.argument("name")
@click.option(
    "--scope",
    "scopes",
    required=True,
    multiple=True,
    type=click.Choice(get_args(Scope)),
    help="What it may do; repeat for several. `play` and `manage` include `read`, and that includes `metrics`.",
)
@click.argument("more_scopes", nargs=-1, type=click.Choice(get_args(Scope)), metavar="")
def create_key(name: str, scopes: tuple[Any, ...], more_scopes: tuple[Any, ...]) -> None:
    """Create a key, and print it once.

    NAME is the caller's identity in the log. To rotate a key, create another with the same name, then revoke the old.
    """
    with database(create=True) as connection:
        id, token = api_keys.create_key(connection, name, [*scopes, *more_scopes])
        await_standby(connection)
    say(f"Created key {id}. It is shown only this once.", err=True)
    say(token)


@keys.command("list")
def list_keys() -> None:
    """List the keys' ids, names and scopes."""
    with database() as connection:
        found = stored.all_keys(connection)
    say(f"{'ID':10}{'CREATED':26}{'REVOKED':26}{'SCOPES':26}NAME")
    for key in found:
        revoked = timestamp(key.revoked_at) if key.revoked_at else "-"
        say(f"{key.id:10}{timestamp(key.created_at):26}{revoked:26}{','.join(key.scopes):26}{key.name}")


@keys.command("revoke")
@click.argument("id")
def revoke_key(id: str) -> None:
    """Revoke a key at once. ID is from `keys list`."""
    with database() as connection:
        if not (id.isascii() and stored.revoke_key(connection, id)):
            raise UnusableError("No key has that id. `polish-bank keys list` shows them.")
        await_standby(connection)
    say(f"Revoked key {id}.")
