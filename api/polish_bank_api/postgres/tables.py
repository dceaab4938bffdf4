"""The names of our SQL tables, by the revision of the schema that made them."""

from typing import Any

import psycopg

CORE_TABLES = {
    "0001": ["alembic_version", "events", "commands", "api_keys", "secret_generations", "lobby"],
    "0002": ["log_origin", "webhooks"],
    "0003": ["locks", "claims", "beacon_contact", "recovery", "cleared_of_defaults", "projections"],
    "0004": ["heartbeats", "uptime", "pause", "table_controls", "token_revocations"],
}


def projected_tables(connection: psycopg.Connection[Any]) -> dict[str, list[str]]:
    """A projection's migration names its own."""
    query = "SELECT made_in, array_agg(each) FROM projections, unnest(sql_tables) AS each GROUP BY made_in"
    return dict(connection.execute(query).fetchall())


def all_tables(connection: psycopg.Connection[Any]) -> dict[str, list[str]]:
    projected = projected_tables(connection)
    return {each: CORE_TABLES.get(each, []) + projected.get(each, []) for each in CORE_TABLES | projected}
