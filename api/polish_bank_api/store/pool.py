"""The service's connections. Whatever Postgres does, a caller gets rows or a 503 within seconds."""

import asyncio
import logging
import os
import select
import socket
from collections.abc import AsyncIterator, Mapping, Sequence
from contextlib import asynccontextmanager, suppress
from typing import Self

import psycopg
from psycopg_pool import AsyncConnectionPool, TooManyRequests

from polish_bank_api.errors import ProblemError
from polish_bank_api.store.connect import OPTIONS, Row, cause, is_outage

log = logging.getLogger(__name__)

WAIT_SECONDS = 2  # for a connection
QUERY_SECONDS = 4
MAX_WAITING = 2048

AsyncConnection = psycopg.AsyncConnection[Row]


class Pool:
    def __init__(self, url: str, size: int, query_seconds: float = QUERY_SECONDS) -> None:
        self._query_seconds = query_seconds
        self._pool: AsyncConnectionPool[AsyncConnection] = AsyncConnectionPool(
            url,
            kwargs=OPTIONS | {"connect_timeout": WAIT_SECONDS},
            configure=self._configure,
            min_size=1,
            max_size=size,
            max_waiting=MAX_WAITING,
            timeout=WAIT_SECONDS,
            # Give up early and try again on demand: the default backs off for minutes after an outage.
            reconnect_timeout=1,
            open=False,
        )

    async def __aenter__(self) -> Self:
        await self._pool.open()
        return self

    async def __aexit__(self, *_: object) -> None:
        await self._pool.close(timeout=1)

    async def fetch(self, query: str, params: Sequence[object] | Mapping[str, object] = ()) -> list[Row]:
        async with self.connection() as connection:
            return await (await connection.execute(query, params, binary=True)).fetchall()

    @asynccontextmanager
    async def connection(self) -> AsyncIterator[AsyncConnection]:
        try:
            connection = await self._pool.getconn()
            while _was_hung_up_on(connection):
                await connection.close()
                await self._pool.putconn(connection)
                connection = await self._pool.getconn()
            # Cancelling would ask a hung server to answer. Cutting the socket needs nothing from it.
            watchdog = asyncio.get_running_loop().call_later(self._query_seconds, _hang_up, connection)
            try:
                yield connection
            except psycopg.Error as error:
                if not is_outage(error, connection):
                    raise
                if isinstance(error, psycopg.errors.ReadOnlySqlTransaction):
                    await connection.close()  # a standby: the next connection may find the primary
                raise _unavailable(error) from None
            finally:
                watchdog.cancel()
                await self._pool.putconn(connection)
        except TooManyRequests:
            raise ProblemError("overloaded", "Too many requests are waiting for the database. Retry shortly.") from None
        except psycopg.OperationalError as error:
            raise _unavailable(error) from None

    async def _configure(self, connection: AsyncConnection) -> None:
        watchdog = asyncio.get_running_loop().call_later(self._query_seconds, _hang_up, connection)
        try:
            await connection.execute(
                "SELECT set_config('default_transaction_isolation', 'read committed', false)"
                " WHERE current_setting('default_transaction_isolation') <> 'read committed'"
            )
        finally:
            watchdog.cancel()


def _unavailable(error: psycopg.Error) -> ProblemError:
    log.warning("The database is unavailable: %s", cause(error))
    detail = "The database did not answer. Retry. A POST may have been stored, so keep its Idempotency-Key."
    return ProblemError("unavailable", detail)


def _was_hung_up_on(connection: AsyncConnection) -> bool:
    """An idle connection has something to read only if the server has ended it, as in a restart."""
    poll = select.poll()
    poll.register(connection.fileno(), select.POLLIN)
    return bool(poll.poll(0))


def _hang_up(connection: AsyncConnection) -> None:
    with suppress(OSError, psycopg.OperationalError), socket.socket(fileno=os.dup(connection.fileno())) as duplicate:
        duplicate.shutdown(socket.SHUT_RDWR)
