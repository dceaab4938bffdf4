"""Create, list, rotate and revoke API keys."""

from datetime import timedelta
from typing import Any, get_args

import click
from msgspec import Struct

from polish_bank.records import timestamp
from polish_bank_api.access import api_keys
from polish_bank_api.access import keys as stored
from polish_bank_api.access.callers import Scope
from polish_bank_api.cli.frame import Group
from polish_bank_api.cli.options import json_option
from polish_bank_api.cli.terminal import say, say_json
from polish_bank_api.errors import UnusableError
from polish_bank_api.postgres.standby import await_standby
from polish_bank_api.settings import database


class Listed(Struct, frozen=True, kw_only=True):
    """One key, as `--json` prints it."""

    id: str
    name: str
    scopes: list[Scope]
    created_at: str
    revoked_at: str | None
    retires_at: str | None


@click.group(cls=Group)
def keys() -> None:
    """Create, list, rotate and revoke API keys."""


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

    NAME is the caller's identity in the log.
    """
    with database(create=True) as connection:
        id, token = api_keys.create_key(connection, name, [*scopes, *more_scopes])
        await_standby(connection)
    say(f"Created key {id}. It is shown only this once.", err=True)
    say(token)


@keys.command("list")
@json_option
def list_keys(as_json: bool) -> None:
    """List the keys' ids, names and scopes."""
    with database() as connection:
        found = list(map(_listed, stored.all_keys(connection)))
    if as_json:
        say_json(found)
        return
    say(f"{'ID':10}{'CREATED':26}{'REVOKED':26}{'SCOPES':26}NAME")
    for key in found:
        rotated = f"  (rotated; works until {key.retires_at})" if key.retires_at and not key.revoked_at else ""
        say(f"{key.id:10}{key.created_at:26}{key.revoked_at or '-':26}{','.join(key.scopes):26}{key.name}{rotated}")


@keys.command("rotate")
@click.argument("id")
@click.option(
    "--after",
    default=60,
    type=click.IntRange(0, 10**5),
    metavar="MINUTES",
    help="How long the old key still works.",
)
def rotate_key(id: str, after: int) -> None:
    """Replace a key with one of the same name and scopes, and print that once.

    The old key's tokens last until they expire, so no player is thrown out. ID is from `keys list`.
    """
    with database() as connection:
        with connection.transaction():
            old = stored.retire_key(connection, id, timedelta(minutes=after)) if id.isascii() else None
            if old is None:
                raise UnusableError("No key has that id, or it is revoked. `polish-bank keys list` shows them.")
            new_id, token = api_keys.create_key(connection, old.name, old.scopes)
        await_standby(connection)
    say(f"Created key {new_id}. It is shown only this once. Key {id} stops at {_listed(old).retires_at}.", err=True)
    say(token)


@keys.command("revoke")
@click.argument("id")
def revoke_key(id: str) -> None:
    """Revoke a key at once, with every token that it made. ID is from `keys list`."""
    with database() as connection:
        if not (id.isascii() and stored.revoke_key(connection, id)):
            raise UnusableError("No key has that id. `polish-bank keys list` shows them.")
        await_standby(connection)
    say(f"Revoked key {id}.")


def _listed(key: stored.ApiKey) -> Listed:
    return Listed(
        id=key.id,
        name=key.name,
        scopes=key.scopes,
        created_at=timestamp(key.created_at),
        revoked_at=timestamp(key.revoked_at) if key.revoked_at else None,
        retires_at=timestamp(key.retires_at) if key.retires_at else None,
    )
