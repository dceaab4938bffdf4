"""Create or upgrade the database's schema."""

import click

from polish_bank_api.access import rotation
from polish_bank_api.cli.frame import Command
from polish_bank_api.cli.terminal import say
from polish_bank_api.errors import UnusableError
from polish_bank_api.postgres import migrate as migration
from polish_bank_api.postgres.connect import connect
from polish_bank_api.settings import database_url, read_settings


@click.command(cls=Command)
@click.option("--service-role", metavar="ROLE", help="Let this role serve, but not alter the log or its guards.")
@click.option("--reader-role", metavar="ROLE", help="Let this role export and audit, and write nothing.")
def migrate(service_role: str | None, reader_role: str | None) -> None:
    """Create or upgrade the database's schema.

    On first use this makes the secrets too. It is safe to repeat, and to run twice at once.
    """
    settings = read_settings()
    with database_url(settings, create=True) as url, connect(url, migrated=False) as connection:
        for change in migration.migrate(connection, service_role, reader_role):
            say(change)
        say("The database is up to date.")
        for warning in migration.search_path_warnings(connection, filter(None, [service_role, reader_role])):
            say(f"Warning: {warning}", err=True)
        try:
            rotation.prepare(connection, settings.secrets_file)
        except UnusableError as error:  # whoever upgrades the schema need not hold the secrets
            say(f"Warning: `serve` will not start here. {error}", err=True)
        else:
            say(f"Its secrets are in {settings.secrets_file}. Back them up.")
