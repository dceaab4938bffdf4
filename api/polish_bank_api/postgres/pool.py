"""The service's connections. Whatever Postgres does, a caller gets rows or a 503 within seconds."""

import asyncio
import logging
import select
import socket
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, suppress
from functools import partial
from typing import Any, Self

import psycopg
from psycopg.conninfo import conninfo_to_dict
from psycopg_pool import AsyncConnectionPool, TooManyRequests

from polish_bank_api.errors import ProblemError, UnusableError
from polish_bank_api.postgres.connect import HIDDEN_ROWS_ADVICE, OPTIONS, Row, cause, is_outage, is_row_security
from polish_bank_api.postgres.queries import Params, Query
from polish_bank_api.timing.limits import Limits

log = logging.getLogger(__name__)

MAX_WAITING = 2048

# Postgres overestimates some of these short queries, and would spend longer compiling than running them.
_SETTINGS = """
    SELECT set_config('statement_timeout', '{}s', true),
           set_config('jit', 'off', true), set_config('row_security', 'off', true)"""

AsyncConnection = psycopg.AsyncConnection[Row]
DatabaseUrl = str | Callable[[], str]  # a function is asked for each new connection, so that a password can change


class Pool:
    is_patient = False

    def __init__(self, url: DatabaseUrl, size: int, limits: Limits, *, use: str, kept_open: int = 1) -> None:
        """`use` goes into its connections' `application_name`, unless the URL sets one."""
        name = f"polish-bank {use}"
        self._limits, self._settings = limits, _SETTINGS.format(limits.query - limits.query_lead)
        self._pool: AsyncConnectionPool[AsyncConnection] = AsyncConnectionPool(
            url if isinstance(url, str) else partial(_ask_for, url),
            connection_class=_LoggingConnection,
            kwargs=OPTIONS | {"connect_timeout": limits.connection_wait, "fallback_application_name": name},
            min_size=kept_open,
            max_size=size,
            max_waiting=MAX_WAITING,
            timeout=limits.connection_wait,
            # Give up early and try again on demand: the default backs off for minutes after an outage.
            reconnect_timeout=1,
            open=False,
        )

    async def __aenter__(self) -> Self:
        await self._pool.open()
        return self

    async def __aexit__(self, *_: object) -> None:
        await self._pool.close(timeout=self._limits.stop_wait)

    async def fetch(self, query: str, params: Params = ()) -> list[Row]:
        [rows] = await self.fetch_each((query, params))
        return rows

    async def fetch_each(self, *queries: Query) -> list[list[Row]]:
        async with self.connection() as connection:
            return await self.run(connection, *queries)

    async def run(self, connection: AsyncConnection, *queries: Query) -> list[list[Row]]:
        """Run queries in one transaction and one round trip.

        Postgres does not notice a closed socket while it waits for a lock, so it is given a time limit of its own.
        The limit is set in each transaction, because session settings do not survive PgBouncer.
        """
        async with connection.pipeline():
            await connection.execute(self._settings)
            cursors = [await connection.execute(query, params, binary=True) for query, params in queries]
        return [await cursor.fetchall() if cursor.description is not None else [] for cursor in cursors]

    @asynccontextmanager
    async def connection(self) -> AsyncIterator[AsyncConnection]:
        """A connection, which is cut if it is held for too long. The caller must limit its waits on the server."""
        connection = await self.take()
        watchdog = asyncio.get_running_loop().call_later(self._limits.query, hang_up, connection)
        try:
            yield connection
        except psycopg.Error as error:
            raise_if_outage(error, connection)
            raise
        finally:
            watchdog.cancel()
            await self.give_back(connection)

    async def take(self) -> AsyncConnection:
        try:
            while _was_hung_up_on(connection := await self._pool.getconn()):
                await connection.close()
                await self.give_back(connection)
        except TooManyRequests:
            raise ProblemError("overloaded", "Too many requests are waiting for the database. Retry shortly.") from None
        except psycopg.OperationalError as error:
            raise unavailable(cause(error)) from None
        return connection

    async def give_back(self, connection: AsyncConnection) -> None:
        await self._pool.putconn(connection)


def raise_if_outage(error: psycopg.Error, connection: AsyncConnection) -> None:
    """Turn an error that is not the query's own fault into a 503."""
    if is_row_security(error):
        log.error("The database says: %s. %s", cause(error), HIDDEN_ROWS_ADVICE)
        raise ProblemError("unavailable", "Row-level security hides rows from this role.") from None
    if is_outage(error, connection):
        if isinstance(error, psycopg.errors.ReadOnlySqlTransaction):
            connection.pgconn.finish()  # a standby: the next connection may find the primary
        raise unavailable(cause(error)) from None


class _LoggingConnection(AsyncConnection):
    """The pool connects in the background, and tells its callers only that they waited too long."""

    @classmethod
    async def connect(cls, conninfo: str = "", **kwargs: Any) -> Self:  # noqa: ANN401 (passed on unchanged)
        try:
            if "connect_timeout" in conninfo_to_dict(conninfo):
                del kwargs["connect_timeout"]  # which would override the URL's
            return await super().connect(conninfo, **kwargs)
        except psycopg.ProgrammingError:  # its message may quote the password
            log.warning("Cannot connect to the database: its URL is malformed.")
            raise psycopg.OperationalError("the URL is malformed") from None
        except psycopg.Error as error:
            log.warning("Cannot connect to the database: %s", cause(error))
            raise


def _ask_for(url: Callable[[], str]) -> str:
    try:
        return url()
    except (OSError, UnusableError) as error:
        log.warning("Cannot connect to the database: %s", error)
        raise


def unavailable(reason: str) -> ProblemError:
    """The reason goes to the log alone, since it may name hosts and roles."""
    log.warning("The database is unavailable: %s", reason)
    detail = "The database did not answer. Retry. A POST may have been stored, so keep its Idempotency-Key."
    return ProblemError("unavailable", detail)


def _was_hung_up_on(connection: AsyncConnection) -> bool:
    """An idle connection has something to read only if the server has ended it, as in a restart."""
    poll = select.poll()
    poll.register(connection.fileno(), select.POLLIN)
    return bool(poll.poll(0))


def hang_up(connection: AsyncConnection) -> None:
    """Cut the connection. To cancel its query instead would need a hung server to answer.

    This borrows libpq's descriptor, since a process at its limit could not duplicate it.
    """
    log.warning("The database did not answer in time. It may be hung, or waiting for a synchronous standby.")
    with suppress(OSError, psycopg.OperationalError):
        borrowed = socket.socket(fileno=connection.fileno())
        try:
            borrowed.shutdown(socket.SHUT_RDWR)
        finally:
            borrowed.detach()
