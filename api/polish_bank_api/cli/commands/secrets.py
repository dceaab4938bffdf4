"""Make, rotate or replace the signing and seed keys."""

from datetime import timedelta
from pathlib import Path

import click

from polish_bank.evidence import read_keys
from polish_bank.records import timestamp
from polish_bank_api.access import rotation, secrets_file
from polish_bank_api.cli.files import read_file
from polish_bank_api.cli.frame import Group
from polish_bank_api.cli.options import FILE
from polish_bank_api.cli.terminal import say
from polish_bank_api.cli.voiding import void_open_rounds
from polish_bank_api.errors import UnusableError
from polish_bank_api.postgres.queries import ask
from polish_bank_api.postgres.standby import await_standby
from polish_bank_api.settings import database, database_and_url, read_settings
from polish_bank_api.webhooks import registry, storage
from polish_bank_api.words import counted


@click.group(cls=Group)
def secrets() -> None:
    """Make, rotate or replace the signing and seed keys."""


@secrets.command()
@click.argument("file", required=False, type=click.Path(dir_okay=False, allow_dash=True, path_type=Path))
def init(file: Path | None) -> None:
    """Make a secrets file, with no database.

    The first `migrate` that finds it takes it as the database's own. FILE is by default where the other commands look
    for the secrets. With -, they are printed, for a secret store to read.
    """
    if file == Path("-"):
        print(secrets_file.as_json(rotation.first_secrets()).decode())
        return
    path = file or read_settings().secrets_file
    if path.exists():
        raise UnusableError(f"{path} exists already, and was left as it is. To change keys, run `secrets rotate`.")
    secrets_file.write(path, rotation.first_secrets())
    say(f"Made new secrets in {path}. Give them to one installation, and back them up.")


@secrets.command()
@click.option(
    "--after",
    default=0,
    type=click.IntRange(0, 10**5),
    metavar="MINUTES",
    help="Wait this long before using them, to give the file time to reach other machines.",
)
def rotate(after: int) -> None:
    """Add new keys, while play goes on.

    Old receipts still verify, and open rounds still deal.
    """
    path = read_settings().secrets_file
    with database() as connection:
        generation = rotation.rotate(connection, path, timedelta(minutes=after))
        await_standby(connection)
        webhooks = [webhook for webhook, _ in ask(connection, storage.with_lags)]
    say(f"Added new signing and seed keys to {path}, in use from {timestamp(generation.active_from)}.")
    say("Back the file up, and copy it to any other machine that serves. No restart is needed.")
    if webhooks:
        say("These webhooks still sign with older secrets, so anyone who has those can forge their deliveries:")
        for webhook in webhooks:
            say(f"  {webhook.id}  {registry.without_password(webhook.url)}")
        say("Once the new keys are in use, remove each, and add it again with the cursor that its receiver has saved.")


@secrets.command()
@click.option("--keys", type=FILE, metavar="JWKS", help="A saved copy of the old public keys, to go on serving.")
@click.confirmation_option(prompt="This gives up the lost secrets for good, and voids every open round. Go on?")
def adopt(keys: Path | None) -> None:
    """Replace secrets that are lost for good.

    Every open round is voided, and its stakes are returned.
    """
    settings = read_settings()
    public_keys = read_file(keys, read_keys) if keys else {}
    with database_and_url() as (url, connection):
        replaced = rotation.adopt(connection, settings.secrets_file, public_keys)
        say(f"The database now goes with the secrets in {settings.secrets_file}. Back them up.")
        if missing := rotation.lost_public_keys(settings.secrets_file):
            advice = "If you find a JWKS that has them, run this again with --keys."
            say(f"Warning: the JWKS lacks {counted(missing, 'old key')}, whose receipts cannot be checked. {advice}")
        if replaced:
            void_open_rounds(
                connection, url, settings, "polish-bank secrets adopt", "The operator's secrets were lost."
            )
