"""Locks that belong to one schema, and that take a right. Advisory locks are neither, so any role could stop play."""

import time
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, contextmanager
from typing import Literal

from psycopg import sql
from psycopg.conninfo import make_conninfo

from polish_bank_api.crowds import Places
from polish_bank_api.postgres.connect import Connection, connect, prepare_for_long_reads, schema
from polish_bank_api.postgres.pool import Pool
from polish_bank_api.timing.limits import Limits

MAX_CLAIMS = 2  # each holds a connection, and needs the pool to have others left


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


@contextmanager
def indexing_alone(connection: Connection) -> Iterator[None]:
    """A concurrent build cannot run in a transaction, so a second connection holds the lock.

    The build waits for every older snapshot. A statement that waited for the lock would keep one, so this polls. A
    statement with parameters keeps one until the next statement, so the last here has none.
    """
    table = sql.Identifier(schema(connection), "locks")
    take = sql.SQL("SELECT true FROM {} WHERE name = 'indexes' FOR UPDATE SKIP LOCKED").format(table)
    with connect(make_conninfo(connection.info.dsn, password=connection.info.password), migrated=False) as holder:
        while True:
            with holder.transaction():
                prepare_for_long_reads(holder)
                if holder.execute(take).fetchone():
                    yield
                    return
            time.sleep(0.1)


class Claims:
    """Queueing for a table, and keeping other processes' entries out of it meanwhile.

    This is for fairness alone, so that a busy process cannot win every race. The expected hash keeps the log right.
    """

    def __init__(self, pool: Pool, limits: Limits) -> None:
        self._pool, self._limits, self._places = pool, limits, Places(MAX_CLAIMS, limits.command_wait)

    @asynccontextmanager
    async def claim(self, table_id: str) -> AsyncIterator[None]:
        async with (
            self._places.one(),
            self._pool.connection() as connection,
            connection.transaction(force_rollback=True),
        ):
            await connection.execute(
                "SELECT set_config('idle_in_transaction_session_timeout', %s, true),"
                " set_config('lock_timeout', %s, true) FROM claims WHERE slot = claim_slot(%s) FOR UPDATE",
                [f"{self._limits.claim_life}s", f"{self._limits.claim_wait}s", table_id],
            )
            yield
