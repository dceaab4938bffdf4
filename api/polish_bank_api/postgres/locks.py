"""Locks that belong to one schema, and that take a right. Advisory locks are neither, so any role could stop play."""

from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, contextmanager
from typing import Literal

from psycopg import sql

from polish_bank_api.postgres.connect import Connection, schema
from polish_bank_api.postgres.pool import Pool


def lock(connection: Connection, name: Literal["feed", "secrets"]) -> None:
    """Wait for a lock, and hold it until the transaction ends. Every append takes the feed's."""
    [_] = connection.execute("SELECT name FROM locks WHERE name = %s FOR UPDATE", [name]).fetchall()


@contextmanager
def migrating_alone(connection: Connection) -> Iterator[None]:
    """Use this inside a transaction. The schema may have no row to lock yet, but two cannot create one name at once."""
    name = sql.Identifier(schema(connection), "polish_bank_is_migrating")
    connection.execute(sql.SQL("CREATE TYPE {} AS ()").format(name))
    yield
    connection.execute(sql.SQL("DROP TYPE {}").format(name))


@asynccontextmanager
async def claim(pool: Pool, table_id: str) -> AsyncIterator[None]:
    """Queue for a table, and keep other processes' entries out of it meanwhile.

    This is for fairness alone, so that a busy process cannot win every race. The expected hash keeps the log right.
    """
    async with pool.connection() as connection, connection.transaction(force_rollback=True):
        await connection.execute(
            "SELECT set_config('idle_in_transaction_session_timeout', '2s', true),"
            " set_config('lock_timeout', '3s', true) FROM claims WHERE slot = claim_slot(%s) FOR UPDATE",
            [table_id],
        )
        yield
