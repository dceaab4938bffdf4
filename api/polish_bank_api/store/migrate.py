"""Bring a database to this release's schema, and give roles their rights."""

from collections.abc import Iterable
from pathlib import Path

import alembic.command
import alembic.config
import sqlalchemy
from psycopg import sql

from polish_bank.games import RULEBOOKS
from polish_bank_api.errors import UnusableError
from polish_bank_api.store import games, indexes, webhooks
from polish_bank_api.store.connect import (
    REVISION,
    SETUP_LOCK,
    Connection,
    lock,
    revision,
    schema,
    search_path_advice,
    value,
)
from polish_bank_api.store.followers import FOLLOWERS

_INSTALLED = Path(__file__).parents[1] / "migrations"
MIGRATIONS = _INSTALLED if _INSTALLED.exists() else Path(__file__).parents[3] / "migrations"

_FOLLOWED = ", ".join(follower.TABLES for follower in FOLLOWERS)
_RELEASED = ["alembic_version", "events", "commands", "lobby", "deadlines", "rounds", "round_players"]
_HISTORY = ", ".join([*_RELEASED, "enabled_games", "log_origin", "followers", _FOLLOWED])
_READER_RIGHTS = [f"SELECT ON {_HISTORY}", "EXECUTE ON ROUTINE log_extent"]
_SERVICE_RIGHTS = [
    f"SELECT ON {_HISTORY}, api_keys, secret_generations, webhooks",
    "INSERT ON events, commands, lobby, deadlines, rounds, round_players",
    "UPDATE ON lobby, deadlines, followers",
    f"INSERT, UPDATE, TRUNCATE ON {_FOLLOWED}",
    f"UPDATE ({webhooks.PROGRESS_COLUMNS}, lease, leased_until) ON webhooks",
    "EXECUTE ON ROUTINE append, append_durably, derive, log_extent, respell_keys",  # hosts may withhold it from PUBLIC
]


def migrate(connection: Connection, service_role: str | None = None, reader_role: str | None = None) -> None:
    """All but the `indexes` is done in one transaction under a lock, so that two at once are safe."""
    if connection.info.server_version < 150000:
        raise UnusableError("Polish Bank needs Postgres 15 or newer.")
    if (encoding := value(connection, "SHOW server_encoding")) != "UTF8":
        raise UnusableError(f"The database's encoding is {encoding}. Create one with ENCODING 'UTF8'.")
    engine = sqlalchemy.create_engine(
        "postgresql+psycopg://", creator=lambda: connection, poolclass=sqlalchemy.StaticPool
    )
    config = alembic.config.Config()
    config.set_main_option("script_location", str(MIGRATIONS).replace("%", "%%"))
    with engine.connect() as borrowed, borrowed.begin(), connection.transaction():
        lock(connection, SETUP_LOCK)
        config.attributes.update(connection=borrowed, schema=schema(connection))
        # New objects go beside the old ones, even if a schema has since appeared before theirs on the search path.
        connection.execute(sql.SQL("SET LOCAL search_path = {}").format(sql.Identifier(schema(connection))))
        if (found := revision(connection)) != REVISION:
            try:
                alembic.command.upgrade(config, "head")
            except sqlalchemy.exc.DBAPIError as error:
                reason = str(error.orig).partition("\n")[0]
                advice = "Give Polish Bank a database of its own, and connect as its owner."
                raise UnusableError(f"The migration failed and changed nothing: {reason}. {advice}") from None
        if found is None:  # a new database has no older processes or readers
            for game in RULEBOOKS:
                games.enable(connection, game)
        elif found != REVISION:
            _extend_earlier_grants(connection)
        for role, rights in (service_role, _SERVICE_RIGHTS), (reader_role, _READER_RIGHTS):
            if role is not None:
                _require_limitable(connection, role)
                _grant(connection, role, rights)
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


def _extend_earlier_grants(connection: Connection) -> None:
    """The roles that an earlier `migrate` set up get this release's rights, even if they are not named again."""
    holders = """
        SELECT pg_get_userbyid(grantee) FROM pg_class, aclexplode(relacl)
        WHERE oid = ANY (%(tables)s::regclass[]) AND privilege_type = %(right)s AND grantee NOT IN (0, relowner)
        GROUP BY grantee HAVING count(DISTINCT oid) = cardinality(%(tables)s::regclass[])"""
    for right, tables, rights in ("INSERT", ["events"], _SERVICE_RIGHTS), ("SELECT", _RELEASED, _READER_RIGHTS):
        for [role] in connection.execute(holders, {"right": right, "tables": tables}).fetchall():
            _grant(connection, role, rights)


def _require_limitable(connection: Connection, role: str) -> None:
    owns = "SELECT pg_has_role(r.oid, relowner, 'MEMBER') FROM pg_roles r, pg_class c"
    powerful = value(connection, f"{owns} WHERE rolname = %s AND c.oid = 'events'::regclass", role)
    if powerful is None:
        raise UnusableError(f"There is no role {role!r}. Create it first: CREATE ROLE ... LOGIN PASSWORD '...'.")
    if powerful:
        raise UnusableError(f"The role {role!r} is a superuser or owns the log, so it cannot be limited. Use another.")


def _grant(connection: Connection, role: str, rights: list[str]) -> None:
    usage = sql.SQL("USAGE ON SCHEMA {}").format(sql.Identifier(schema(connection)))
    for right in [usage, *map(sql.SQL, rights)]:
        connection.execute(sql.SQL("GRANT {} TO {}").format(right, sql.Identifier(role)))
