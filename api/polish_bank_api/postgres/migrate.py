"""Bring a database to this release's schema, and give roles their rights."""

from collections.abc import Iterable
from pathlib import Path

import alembic.command
import alembic.config
import sqlalchemy
from psycopg import sql

from polish_bank.games import RULEBOOKS
from polish_bank_api.errors import UnusableError
from polish_bank_api.play import games
from polish_bank_api.postgres import indexes, rights
from polish_bank_api.postgres.connect import (
    REVISION,
    Connection,
    prepare_for_long_reads,
    revision,
    schema,
    search_path_advice,
    value,
)
from polish_bank_api.postgres.locks import migrating_alone

_INSTALLED = Path(__file__).parents[1] / "migrations"
MIGRATIONS = _INSTALLED if _INSTALLED.exists() else Path(__file__).parents[3] / "migrations"


def migrate(connection: Connection, service_role: str | None = None, reader_role: str | None = None) -> list[str]:
    """Gives what the operator should know about rights.

    All but the `indexes` is done in one transaction under a lock, so that two at once are safe.
    """
    if connection.info.server_version < 150000:
        raise UnusableError("Polish Bank needs Postgres 15 or newer.")
    if (encoding := value(connection, "SHOW server_encoding")) != "UTF8":
        raise UnusableError(f"The database's encoding is {encoding}. Create one with ENCODING 'UTF8'.")
    engine = sqlalchemy.create_engine(
        "postgresql+psycopg://", creator=lambda: connection, poolclass=sqlalchemy.StaticPool
    )
    with engine.connect() as borrowed, borrowed.begin(), connection.transaction(), migrating_alone(connection):
        # New objects go beside the old ones, even if a schema has since appeared before theirs on the search path.
        connection.execute(sql.SQL("SET LOCAL search_path = {}").format(sql.Identifier(schema(connection))))
        prepare_for_long_reads(connection)
        found = revision(connection)
        roles = list(rights.our_roles(connection, found).items()) if found else []
        if found != REVISION:
            _upgrade(borrowed, schema(connection))
        if found is None:  # a new database has no older readers
            for game in RULEBOOKS:
                games.enable(connection, game)
        named: list[tuple[str | None, rights.Kind]] = [(service_role, "service"), (reader_role, "reader")]
        for role, kind in named:
            if role is not None:
                rights.require_limitable(connection, role)
                roles.append((role, kind))
        notes = rights.set_rights(connection, roles)
    indexes.build_missing(connection)
    return notes


def _upgrade(connection: sqlalchemy.Connection, schema: str) -> None:
    config = alembic.config.Config(attributes={"connection": connection, "schema": schema})
    config.set_main_option("script_location", str(MIGRATIONS).replace("%", "%%"))
    try:
        alembic.command.upgrade(config, "head")
    except sqlalchemy.exc.DBAPIError as error:
        reason = str(error.orig).partition("\n")[0]
        advice = "Give Polish Bank a database of its own, and connect as its owner."
        raise UnusableError(f"The migration failed and changed nothing: {reason}. {advice}") from None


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
