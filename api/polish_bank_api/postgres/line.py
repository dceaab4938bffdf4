"""One connection, kept for the one statement that every command waits for.

It goes straight to psycopg's wrapper of libpq. A pool and a cursor would take a third of a lone command's time.
"""

import asyncio
from collections.abc import Sequence
from contextlib import suppress
from typing import Self

import psycopg
from psycopg import pq

from polish_bank_api.postgres.pool import AsyncConnection, DatabaseUrl, Pool, hang_up, raise_if_outage, unavailable
from polish_bank_api.postgres.standby import CANCELLED, is_cancelled_wait
from polish_bank_api.timing.limits import Limits


class Line:
    def __init__(self, url: DatabaseUrl, limits: Limits, *, use: str, kept_open: int = 1) -> None:
        self._pool = Pool(url, 1, limits, use=use, kept_open=kept_open)  # which connects, and connects again
        self._limits = limits
        self._connection: AsyncConnection | None = None
        self._socket: int | None = None  # while the event loop watches it
        self._progress: asyncio.Future[None] | None = None  # what a call waits for
        self._was_wait_cancelled = False

    async def __aenter__(self) -> Self:
        await self._pool.__aenter__()
        return self

    async def __aexit__(self, *_: object) -> None:
        await self._pool.__aexit__()
        await self._disconnect()

    async def call(self, statement: bytes, parameters: Sequence[bytes]) -> bytes:
        """The statement's one value, once it has committed and any standby has it. Make one call at a time."""
        connection = self._connection if self._connection and self._socket else await self._connect()
        self._was_wait_cancelled = False
        try:
            value = await self._execute(connection, statement, parameters)
        except BaseException as error:
            self._stop_watching()  # so the next call connects afresh
            if isinstance(error, psycopg.Error):
                raise_if_outage(error, connection)
            raise
        if self._was_wait_cancelled:
            raise unavailable(CANCELLED)
        return value

    async def _execute(self, connection: AsyncConnection, statement: bytes, parameters: Sequence[bytes]) -> bytes:
        connection.pgconn.send_query_params(statement, parameters)
        watchdog = asyncio.get_running_loop().call_later(self._limits.query, self._give_up, connection)
        try:
            results = await self._results(connection.pgconn)
        finally:
            watchdog.cancel()
        for result in results:
            if result.status != pq.ExecStatus.TUPLES_OK:
                raise psycopg.errors.error_from_result(result)
        return results[0].get_value(0, 0) or b""

    async def _results(self, libpq: pq.abc.PGconn) -> list[pq.abc.PGresult]:
        loop, results = asyncio.get_running_loop(), list[pq.abc.PGresult]()
        while libpq.flush():
            self._progress = loop.create_future()
            loop.add_writer(libpq.socket, self._on_writable, libpq.socket)
            await self._progress
        while True:
            while libpq.is_busy():
                if self._socket is None:
                    raise psycopg.OperationalError(libpq.get_error_message())
                self._progress = loop.create_future()
                await self._progress
            if (result := libpq.get_result()) is None:  # only now has it committed
                return results
            results.append(result)

    def _on_writable(self, socket: int) -> None:
        asyncio.get_running_loop().remove_writer(socket)
        self._wake()

    def _on_readable(self, libpq: pq.abc.PGconn) -> None:
        try:
            libpq.consume_input()
            # After a reset, uvloop calls this only once, and the first read may have got just the server's last words.
            if self._progress is None or self._progress.done() or libpq.is_busy():
                libpq.consume_input()
        except psycopg.OperationalError:  # the server has ended the connection, as in a restart
            self._stop_watching()
        self._wake()

    def _give_up(self, connection: AsyncConnection) -> None:
        """The call is woken from here, since the event loop may no longer be watching the socket."""
        hang_up(connection)
        self._stop_watching()
        self._wake()

    def _wake(self) -> None:
        if self._progress and not self._progress.done():
            self._progress.set_result(None)

    def _on_notice(self, notice: psycopg.errors.Diagnostic) -> None:
        self._was_wait_cancelled |= is_cancelled_wait(notice)

    async def _connect(self) -> AsyncConnection:
        await self._disconnect()
        self._connection = connection = await self._pool.take()
        self._socket = connection.fileno()
        connection.add_notice_handler(self._on_notice)
        asyncio.get_running_loop().add_reader(self._socket, self._on_readable, connection.pgconn)
        return connection

    def _stop_watching(self) -> None:
        socket, self._socket = self._socket, None
        if socket is not None:
            with suppress(OSError):  # libpq may have closed it
                asyncio.get_running_loop().remove_reader(socket)
                asyncio.get_running_loop().remove_writer(socket)

    async def _disconnect(self) -> None:
        self._stop_watching()
        self._wake()  # a call that is still waiting now fails
        connection, self._connection = self._connection, None
        if connection:
            await connection.close()
            await self._pool.give_back(connection)
