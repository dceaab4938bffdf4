"""Where a query is sent. Each is written once, as a coroutine; a server gives it a pool, and a command uses `ask`."""

from collections.abc import Callable, Coroutine, Mapping, Sequence
from datetime import UTC, datetime
from typing import Concatenate, ParamSpec, Protocol, TypeVar, cast

from polish_bank_api.postgres.connect import Connection, Row, prepare_for_long_reads

P = ParamSpec("P")
T = TypeVar("T")
Params = Sequence[object] | Mapping[str, object]
Query = tuple[str, Params]


class Reader(Protocol):
    is_patient: bool  # whether a query may take as long as it needs

    async def fetch(self, query: str, params: Params = ()) -> list[Row]: ...


class Writer(Reader, Protocol):
    async def fetch_each(self, *queries: Query) -> list[list[Row]]:
        """In one transaction."""


class _Blocking:
    is_patient = True

    def __init__(self, connection: Connection) -> None:
        self._connection = connection

    async def fetch(self, query: str, params: Params = ()) -> list[Row]:
        [rows] = await self.fetch_each((query, params))
        return rows

    async def fetch_each(self, *queries: Query) -> list[list[Row]]:
        with self._connection.transaction():
            prepare_for_long_reads(self._connection)
            cursors = [self._connection.execute(query, params, binary=True) for query, params in queries]
            return [cursor.fetchall() if cursor.description is not None else [] for cursor in cursors]


def ask(
    connection: Connection,
    query: Callable[Concatenate[Writer, P], Coroutine[object, object, T]],
    *args: P.args,
    **kwargs: P.kwargs,
) -> T:
    """Run a query on a blocking connection, and so within any transaction that is open there.

    It never has to wait for an event loop, so it starts none, and works under a notebook's too.
    """
    running = query(_Blocking(connection), *args, **kwargs)
    try:
        while True:
            running.send(None)
    except StopIteration as done:
        return cast("T", done.value)


async def commit_lazily(writer: Writer, query: str, params: Params) -> list[Row]:
    """For a change that it is harmless to lose. Its commit waits for neither the disk nor a standby."""
    _, rows = await writer.fetch_each(("SELECT set_config('synchronous_commit', 'off', true)", ()), (query, params))
    return rows


async def postgres_time(reader: Reader) -> datetime:
    """The one time that every machine agrees on."""
    time: datetime = (await reader.fetch("SELECT clock_timestamp()"))[0][0]
    return time.astimezone(UTC)
