"""The names of the secrets that belong to this database."""

from collections.abc import Mapping
from datetime import datetime

from polish_bank_api.postgres.connect import Connection
from polish_bank_api.postgres.queries import Reader


def add_generations(connection: Connection, active_from: Mapping[str, datetime]) -> None:
    query = "INSERT INTO secret_generations (id, active_from) VALUES (%s, %s) ON CONFLICT DO NOTHING"
    connection.cursor().executemany(query, active_from.items())


def forget_generations(connection: Connection) -> None:
    connection.execute("DELETE FROM secret_generations")


async def known_generations(reader: Reader) -> dict[str, datetime]:
    """When each came, or comes, into use."""
    return dict(await reader.fetch("SELECT id, active_from FROM secret_generations"))
