"""Bring a database to this release's schema, and give roles their rights."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager

import alembic.command
import alembic.config
import sqlalchemy
from psycopg import sql

from polish_bank_api.errors import UnusableError
from polish_bank_api.postgres import indexes, rights
from polish_bank_api.postgres.connect import (
    MIGRATIONS,
    REVISION,
    Connection,
    prepare_for_long_reads,
    revision,
    schema,
    search_path_advice,
    value,
)
from polish_bank_api.postgres.locks import migrating_alone


def migrate(connection: Connection, service_role: str | None = None, reader_role: str | None = None) -> list[str]:
    """Gives what the operator should know about rights."""
    with changing_schema(connection, service_role, reader_role) as (borrowed, notes):
        config = alembic.config.Config(attributes={"connection": borrowed, "schema": schema(connection)})
        config.set_main_option("script_location", str(MIGRATIONS).replace("%", "%%"))
        alembic.command.upgrade(config, "head")
    return notes


@contextmanager
def for_alembic(connection: Connection) -> Iterator[sqlalchemy.Connection]:
    """The same connection, in a transaction."""
    engine = sqlalchemy.create_engine(
        "postgresql+psycopg://", creator=lambda: connection, poolclass=sqlalchemy.StaticPool
    )
    with engine.connect() as borrowed, borrowed.begin(), connection.transaction():
        yield borrowed


@contextmanager
def changing_schema(
    connection: Connection, service_role: str | None = None, reader_role: str | None = None
) -> Iterator[tuple[sqlalchemy.Connection, list[str]]]:
    """All that goes with running the migrations, whoever runs them. The list gains the notes on rights at the end.

    All but the `indexes` is done in one transaction. Each part has a lock, so that two at once are safe.
    """
    if connection.info.server_version < 150000:
        raise UnusableError("Polish Bank needs Postgres 15 or newer.")
    if (encoding := value(connection, "SHOW server_encoding")) != "UTF8":
        raise UnusableError(f"The database's encoding is {encoding}. Create one with ENCODING 'UTF8'.")
    notes: list[str] = []
    with for_alembic(connection) as borrowed, migrating_alone(connection):
        # New objects go beside the old ones, even if a schema has since appeared before theirs on the search path.
        connection.execute(sql.SQL("SET LOCAL search_path = {}").format(sql.Identifier(schema(connection))))
        prepare_for_long_reads(connection)
        found = revision(connection)
        roles = list(rights.our_roles(connection, found).items()) if found else []
        try:
            yield borrowed, notes
        except sqlalchemy.exc.DBAPIError as error:
            reason = str(error.orig).partition("\n")[0]
            advice = "Give Polish Bank a database of its own, and connect as its owner."
            raise UnusableError(f"The migration failed and changed nothing: {reason}. {advice}") from None
        if revision(connection) != REVISION:
            raise UnusableError(f"This release runs only on the schema {REVISION}, so nothing was changed.")
        named: list[tuple[str | None, rights.Kind]] = [(service_role, "service"), (reader_role, "reader")]
        for role, kind in named:
            if role is not None:
                rights.require_limitable(connection, role)
                roles.append((role, kind))
        notes += rights.set_rights(connection, roles)
    indexes.build_missing(connection)


def search_path_warnings(connection: Connection, roles: Iterable[str]) -> list[str]:
    """What to do for each role that may not find the tables. Only a superuser or the role itself can do it."""
    name = schema(connection)
    has_own_path = """
        SELECT true FROM pg_db_role_setting, unnest(setconfig) AS setting
        WHERE setrole IN (0, (SELECT oid FROM pg_roles WHERE rolname = %s)) AND starts_with(setting, 'search_path=')
          AND setdatabase IN (0, (SELECT oid FROM pg_database WHERE datname = current_database()))"""
    return [
        search_path_advice(connection, role, name)
        for role in roles
        if name not in ("public", role) and not value(connection, has_own_path, role)
    ]
