"""A load generator that plays legal moves, light enough to share two cores with the server and Postgres."""

import asyncio
import random
import statistics
import time
from collections.abc import Awaitable, Callable, Coroutine
from typing import Any

import httpx
import msgspec
import uvloop
from msgspec import Struct


class _Table(Struct):
    id: str
    phase: str
    banker: str | None
    bank: int
    round: int
    deadline: str | None = None


class _Answer(Struct):
    table: _Table


class Result(Struct):
    per_second: float
    median_ms: float
    p99_ms: float


_read_answer = msgspec.json.Decoder(_Answer).decode


class Connection(asyncio.Protocol):
    """One request at a time, on a connection that is kept alive."""

    def __init__(self, key: str) -> None:
        self._head = b" HTTP/1.1\r\nHost: x\r\nContent-Type: application/json\r\nAuthorization: Bearer " + key.encode()
        self._received = b""

    def connection_made(self, transport: asyncio.Transport) -> None:
        self.transport = transport

    def data_received(self, data: bytes) -> None:
        self._received += data
        head, whole, body = self._received.partition(b"\r\n\r\n")
        if whole and len(body) == int(head.partition(b"content-length: ")[2].partition(b"\r")[0]):
            self._received = b""
            if head[9:10] == b"2":
                self._answer.set_result(body)
            else:
                self._answer.set_exception(RuntimeError(body))

    def post(self, path: bytes, body: bytes, key: bytes | None = None) -> Awaitable[bytes]:
        self._answer = asyncio.get_running_loop().create_future()
        fields = path, self._head, key or random.randbytes(16).hex().encode(), len(body), body
        self.transport.write(b"POST %b%b\r\nIdempotency-Key: %b\r\nContent-Length: %d\r\n\r\n%b" % fields)
        return self._answer


class Game:
    """Two players at a table. A round is three commands: start, bet and cut."""

    async def sit_down(self, connection: Connection, rules: bytes = b'{"deposit":100}') -> "Game":
        self.connection = connection
        self.table = _read_answer(await connection.post(b"/v1/tables", b'{"rules":%b}' % rules)).table
        self.path = b"/v1/tables/%b/" % self.table.id.encode()
        for player in b"ada", b"bo":
            await self._send(b"join", b'{"player":"%b","chips":1000000000}' % player)
        return self

    def move(self) -> Awaitable[None]:
        table = self.table
        banker, punter = (b"ada", b"bo") if table.banker == "ada" else (b"bo", b"ada")
        if table.phase == "betting":
            fields = punter, table.round, min(10, table.bank // 2)
            return self._send(b"place-bet", b'{"player":"%b","round":%d,"amount":%d}' % fields)
        if table.phase == "cutting":
            fields = punter, table.round, random.randbytes(16).hex().encode()
            return self._send(b"cut", b'{"player":"%b","round":%d,"position":17,"entropy":"%b"}' % fields)
        return self._send(
            b"open-bank" if table.phase == "awaiting_deposit" else b"start-round", b'{"player":"%b"}' % banker
        )

    async def _send(self, command: bytes, body: bytes) -> None:
        self.table = _read_answer(await self.connection.post(self.path + command, body)).table


Step = Callable[[], Awaitable[object]]
Scenario = Callable[[list[Connection]], Coroutine[Any, Any, list[Step]]]


async def a_table_each(connections: list[Connection]) -> list[Step]:
    return [game.move for game in await asyncio.gather(*(Game().sit_down(each) for each in connections))]


async def a_timed_table_each(connections: list[Connection]) -> list[Step]:
    rules = b'{"deposit":100,"turn_seconds":30}'
    return [game.move for game in await asyncio.gather(*(Game().sit_down(each, rules) for each in connections))]


async def one_hot_table(connections: list[Connection]) -> list[Step]:
    path = (await Game().sit_down(connections[0])).path + b"buy-chips"
    return [lambda each=each: each.post(path, b'{"player":"bo","chips":1}') for each in connections]


async def nothing(connections: list[Connection]) -> list[Step]:
    return [lambda each=each: each.post(b"/nothing", b'{"player":"bo"}') for each in connections]


async def connect(address: str, key: str) -> Connection:
    loop = asyncio.get_running_loop()
    return (await loop.create_connection(lambda: Connection(key), "127.0.0.1", httpx.URL(address).port))[1]


def drive(addresses: list[str], key: str, scenario: Scenario, count: int, seconds: float) -> Result:
    """Send on `count` connections, spread over the addresses, each as fast as it is answered."""

    async def run() -> Result:
        connections = [await connect(addresses[n % len(addresses)], key) for n in range(count)]
        steps, waits = await scenario(connections), []
        began = time.perf_counter()

        async def repeat(step: Step) -> None:
            while (sent := time.perf_counter()) < began + seconds:
                await step()
                waits.append(time.perf_counter() - sent)

        await asyncio.gather(*map(repeat, steps))
        elapsed = time.perf_counter() - began
        for connection in connections:
            connection.transport.close()
        return Result(len(waits) / elapsed, *percentiles_ms(waits))

    return uvloop.run(run())


def send_many(address: str, key: str, path: str, body: bytes, count: int) -> None:
    async def send(share: int) -> None:
        connection = await connect(address, key)
        for _ in range(share):
            await connection.post(path.encode(), body)
        connection.transport.close()

    async def run() -> None:
        await asyncio.gather(*(send(len(range(first, count, 16))) for first in range(16)))

    uvloop.run(run())


def play_moves(address: str, key: str, tables: int, moves: int) -> None:
    async def play() -> None:
        game = await Game().sit_down(await connect(address, key))
        for _ in range(moves):
            await game.move()
        game.connection.transport.close()

    async def run() -> None:
        await asyncio.gather(*(play() for _ in range(tables)))

    uvloop.run(run())


def percentiles_ms(seconds: list[float]) -> tuple[float, float]:
    cuts = statistics.quantiles(seconds, n=100)
    return cuts[49] * 1000, cuts[98] * 1000
