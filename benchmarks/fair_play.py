"""Whether trouble costs a player a turn: python -m benchmarks.fair_play. Name some parts, to run only those.

At 40 tables, each move is sent 1.5 s before its deadline, and retried as the server tells. Meanwhile there is trouble.
"""

import asyncio
import multiprocessing
import os
import random
import signal
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from datetime import datetime

import msgspec
import uvloop

from benchmarks.bench import allow_many_sockets, banks
from benchmarks.load import Connection, Game, connect
from benchmarks.targets import finish, row
from tests.parts.banks import Bank
from tests.parts.commands import patched

TABLES, SECONDS, LEAD_SECONDS, BUSY_CONNECTIONS = 40, 20, 1.5, 1400
RULES = b'{"game":"polish_bank/2","deposit":100,"turn_seconds":5}'
FOUR_SECONDS_FAST = "import time\ntrue_time = time.time_ns\ntime.time_ns = lambda: true_time() + 4 * 10**9"


class Insisting:
    """A connection that repeats a request after a 503, a second later."""

    def __init__(self, connection: Connection) -> None:
        self._connection = connection

    async def post(self, path: bytes, body: bytes) -> bytes:
        key = random.randbytes(16).hex().encode()
        while True:
            try:
                return await self._connection.post(path, body, key)
            except RuntimeError as error:
                if msgspec.json.decode(error.args[0])["status"] != 503:
                    raise
            await asyncio.sleep(1)


async def play(bank: Bank, start_trouble: Callable[[], None]) -> tuple[int, int]:
    """How many moves were sent, and how many of them were refused."""
    address, sent, refused = bank.servers[0].address, 0, 0

    async def play_at_a_table(game: Game, end: float) -> None:
        nonlocal sent, refused
        while time.monotonic() < end:
            await asyncio.sleep(datetime.fromisoformat(game.table.deadline).timestamp() - LEAD_SECONDS - time.time())
            sent += 1
            try:
                await game.move()
            except RuntimeError:
                refused += 1
                return

    games = []
    for _ in range(TABLES):  # so that their deadlines differ
        games.append(await Game().sit_down(Insisting(await connect(address, bank.key)), RULES))
        await asyncio.sleep(2 / TABLES)
    start_trouble()
    await asyncio.gather(*(play_at_a_table(game, time.monotonic() + SECONDS) for game in games))
    return sent, refused


def trial(bank: Bank, words: str, trouble: Callable[..., None] | None = None, *arguments: object) -> None:
    with in_a_process(trouble or int, arguments) as process:
        sent, refused = uvloop.run(play(bank, process.start))
    [(restarts,)] = bank.sql("SELECT count(*) FROM commands WHERE name = 'restart_turn'")
    row(f"{words}: moves that counted, of those sent ({restarts} turns began again)", sent - refused, sent, least=1)


@contextmanager
def in_a_process(work: Callable[..., object], arguments: tuple) -> Iterator[multiprocessing.Process]:
    process = multiprocessing.get_context("spawn").Process(target=work, args=arguments)
    try:
        yield process
    finally:
        process.kill()


def flood(address: str, key: str) -> None:
    async def hammer() -> None:
        game = await Game().sit_down(Insisting(await connect(address, key)))
        while True:
            with suppress(RuntimeError):
                await game.move()

    async def run() -> None:
        await asyncio.gather(*(hammer() for _ in range(BUSY_CONNECTIONS)))

    allow_many_sockets()
    uvloop.run(run())


def stop_now_and_then(worker: int) -> None:
    while True:
        os.kill(worker, signal.SIGSTOP)
        time.sleep(2)
        os.kill(worker, signal.SIGCONT)
        time.sleep(3)


def load(bank: Bank) -> None:
    trial(bank, f"beside {BUSY_CONNECTIONS:,} busy connections", flood, bank.serve().address, bank.key)


def stalls(bank: Bank) -> None:
    trial(bank, "stopped for 2 s in every 5", stop_now_and_then, *bank.serve().workers())


def skew(bank: Bank) -> None:
    bank.serve(), bank.serve(command=patched(bank.home, FOUR_SECONDS_FAST))
    trial(bank, "beside a server that is 4 s fast")


if __name__ == "__main__":
    for part in load, stalls, skew:
        if part.__name__ in sys.argv or not sys.argv[1:]:
            with banks() as new_bank:
                part(new_bank())
    finish()
