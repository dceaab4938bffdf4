"""Indexes on the log. They are built after the migration's commit, so that play need not wait for them."""

import time

from psycopg import sql

from polish_bank_api.postgres.connect import Connection, schema, value
from polish_bank_api.postgres.locks import indexing_alone

_DEFINITIONS = {
    "commands_by_id": ("commands", "(id)"),  # for the export's cursor
    "commands_that_seat": ("commands", "(table_id, player, version) WHERE name = 'join' AND code IS NULL"),
}


def build_missing(connection: Connection) -> None:
    """An interrupted build leaves an invalid index, which is dropped and built again."""
    for name, (table, definition) in _DEFINITIONS.items():
        index, on = sql.Identifier(schema(connection), name), sql.Identifier(schema(connection), table)
        if _is_valid(connection, index):
            continue
        with indexing_alone(connection):
            while _is_being_built(connection, index):  # Postgres goes on with the build of a `migrate` that was killed
                time.sleep(0.2)  # to wait for its lock would be a deadlock, since a build waits for every statement
            if not _is_valid(connection, index):
                connection.execute(sql.SQL("DROP INDEX CONCURRENTLY IF EXISTS {}").format(index))
                create = sql.SQL("CREATE INDEX CONCURRENTLY {} ON {} {}")
                connection.execute(create.format(sql.Identifier(name), on, sql.SQL(definition)))


def _is_valid(connection: Connection, index: sql.Identifier) -> bool:
    query = "SELECT indisvalid FROM pg_index WHERE indexrelid = to_regclass(%s)"
    return bool(value(connection, query, index.as_string()))


def _is_being_built(connection: Connection, index: sql.Identifier) -> bool:
    query = """
        SELECT true FROM pg_stat_progress_create_index
        WHERE datname = current_database() AND index_relid = to_regclass(%s)"""
    return bool(value(connection, query, index.as_string()))
