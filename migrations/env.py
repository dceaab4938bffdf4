"""Alembic's entry point, for `polish-bank migrate` and for plain `alembic` in a checkout."""

import sys

import sqlalchemy
from alembic import context
from alembic.util import CommandError

from polish_bank_api.errors import UnusableError
from polish_bank_api.postgres.connect import connect, schema
from polish_bank_api.postgres.migrate import changing_schema, for_alembic
from polish_bank_api.settings import read_settings


def run(borrowed: sqlalchemy.Connection, in_schema: str) -> None:
    # Without a schema, Alembic would take any application's alembic_version that is on the search path.
    context.configure(connection=borrowed, version_table_schema=in_schema)
    context.run_migrations()


def run_from_environment() -> None:
    if context.is_offline_mode() or not (url := read_settings().database_url):
        raise UnusableError("Set POLISH_BANK_DATABASE_URL. The migrations need a connection, so --sql does not work.")
    with connect(url, migrated=False) as connection:
        if not hasattr(context.config.cmd_opts, "revision"):  # a command that only looks, such as `current`
            with for_alembic(connection) as borrowed:
                run(borrowed, schema(connection))
            return
        with changing_schema(connection) as (borrowed, notes):
            run(borrowed, schema(connection))
        sys.stdout.writelines(f"{note}\n" for note in notes)


if given := context.config.attributes:
    run(given["connection"], given["schema"])
else:
    try:
        run_from_environment()
    except UnusableError as error:
        raise CommandError(str(error)) from None
