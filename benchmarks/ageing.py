"""A room that has been open for a long time: python -m benchmarks.ageing. Name some parts, to run only those."""

import asyncio
import itertools
import multiprocessing
import random
import statistics
import sys
import time
import uuid
from collections import Counter
from collections.abc import Awaitable, Callable
from concurrent.futures import ProcessPoolExecutor
from contextlib import suppress
from datetime import UTC, datetime
from functools import partial

import uvloop

from benchmarks.bench import MANY_REPEATS, banks, interleaved, median, seconds, settle
from benchmarks.crowds import ask, dial, get
from benchmarks.load import Connection, connect, play_moves, send_many
from benchmarks.players import post
from benchmarks.targets import finish, row
from tests.parts.banks import Bank
from tests.parts.servers import Server
from tests.parts.waiting import await_projections

RULES = {"game": "polish_bank/2", "deposit": 100}
ABANDONED_TABLES, NEWCOMERS = 2000, 200
CASH_OUTS, ROUNDS, READS_A_SECOND, FLOOD_SECONDS = 10_000, 1000, 20, 10
FEW_STAYS, MANY_STAYS = 500, 5000


def repeat(bank: Bank, count: int, work: Callable[[Connection], Awaitable[object]], connections: int = 20) -> list:
    async def share() -> list:
        connection = await connect(bank.servers[0].address, bank.key)
        return [await work(connection) for _ in range(count // connections)]

    async def run() -> list:
        return list(itertools.chain(*await asyncio.gather(*(share() for _ in range(connections)))))

    return uvloop.run(run())


async def sit_alone(connection: Connection, player: str) -> str:
    path = f"/v1/tables/{(await post(connection, '/v1/tables', rules=RULES))['table']['id']}"
    await post(connection, f"{path}/join", player=player, chips=1000)
    return path


def seats(new_bank: Callable[[], Bank]) -> None:
    async def abandon(connection: Connection) -> None:
        await post(connection, f"{await sit_alone(connection, 'away')}/sit-out", player="away")

    async def arrive(connection: Connection) -> str:
        return (await post(connection, "/v1/seats", player=uuid.uuid4().hex, chips=1000, rules=RULES))["table"]["id"]

    aged, fresh = sides = new_bank(), new_bank()
    for bank in sides:
        bank.serve()
    repeat(aged, ABANDONED_TABLES, abandon)
    await_projections(aged)
    tablefuls = interleaved(
        MANY_REPEATS, *(partial(seconds, partial(repeat, each, 8, arrive, 1)) for each in (aged, fresh))
    )
    row(
        f"ms for a seat among {ABANDONED_TABLES:,} abandoned tables, against none",
        *(median(each) * 1000 / 8 for each in tablefuls),
        most=2,
    )
    tables = set(repeat(aged, NEWCOMERS, arrive, connections=NEWCOMERS))  # which raises if one gets a 503
    row(
        f"tables for {NEWCOMERS} simultaneous newcomers, against the fewest possible",
        len(tables),
        NEWCOMERS / 8,
        most=1,
    )


def flood(port: int, token: str, paths: list[str]) -> Counter:
    """At the token's rate limit, whether or not the earlier reads have been answered."""

    async def read(path: str, delay: float) -> int:
        await asyncio.sleep(delay)
        socket = await dial(port)
        if "/stream" not in path:
            return await get(socket, path, token)
        ask(socket, path, token)
        status, end = int((await socket[0].readline()).split()[1]), time.monotonic() + 2
        with suppress(TimeoutError):
            while status == 200 and await asyncio.wait_for(socket[0].read(2**20), end - time.monotonic()):
                pass
        socket[1].close()
        return status

    async def run() -> Counter:
        delays = (number / READS_A_SECOND for number in range(READS_A_SECOND * FLOOD_SECONDS))
        return Counter(await asyncio.gather(*(read(random.choice(paths), delay) for delay in delays)))

    return uvloop.run(run())


def read_until(server: Server, path: str, is_over: Callable[[], bool]) -> tuple[list[float], int]:
    """Another caller's reads, at random moments: the ms that each took, and how many failed."""
    times, failures = [], 0
    while not is_over():
        time.sleep(random.uniform(0.01, 0.05))
        began = time.perf_counter()
        failures += server.http.get(path).is_error
        times.append((time.perf_counter() - began) * 1000)
    return times, failures


def token(new_bank: Callable[[], Bank]) -> None:
    server = (bank := new_bank()).serve()
    play_moves(server.address, bank.key, tables=10, moves=ROUNDS // 3)
    table, others = server.table(**RULES), server.table("cy", "di")
    table.do("join", player="bo", chips=2 * CASH_OUTS)
    send_many(server.address, bank.key, f"{table.path}/cash-out", b'{"player":"bo","chips":1}', CASH_OUTS)
    await_projections(bank)
    settle(bank)
    reads = {
        "past versions": [f"{table.path}?version={version}" for version in range(2, CASH_OUTS)],
        "a stream of the whole stay": [f"{table.path}/events/stream"],
        "1,000 records": [f"{table.path}/events?limit=1000"],
        "statements": ["/v1/statement?player=bo", f"/v1/statement?player=bo&from={datetime.now(UTC):%FT%TZ}"],
    } | {f"1,000 {name}": [f"/v1/{name}?player=bo&limit=1000"] for name in ("rounds", "movements", "commands")}
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
        for name, paths in reads.items():
            end = time.monotonic() + FLOOD_SECONDS / 2
            quiet, _ = read_until(server, others.path, lambda end=end: time.monotonic() > end)
            flooding = process.submit(flood, server.http.base_url.port, server.device("bo").token, paths)
            beside, failures = read_until(server, others.path, flooding.done)
            row(f"median ms for another's read beside {name}", *map(statistics.median, (beside, quiet)), most=3)
            row(
                f"  failed, of all (slowest {max(beside):.0f} ms; the token got {dict(flooding.result())})",
                failures,
                len(beside),
                most=0,
            )


def statement(new_bank: Callable[[], Bank]) -> None:
    server = (bank := new_bank()).serve()
    for count in FEW_STAYS, MANY_STAYS:
        repeat(bank, count, partial(sit_alone, player=f"has {count}"))
    await_projections(bank)
    settle(bank)
    asking = (partial(server.get, "/v1/statement", player=f"has {count}") for count in (MANY_STAYS, FEW_STAYS))
    times = interleaved(MANY_REPEATS, *(partial(seconds, each) for each in asking))
    row(
        f"ms for a statement of {MANY_STAYS:,} stays, against {FEW_STAYS}",
        *(median(each) * 1000 for each in times),
        most=12,
    )


if __name__ == "__main__":
    for part in seats, token, statement:
        if part.__name__ in sys.argv or not sys.argv[1:]:
            with banks() as new_bank:
                part(new_bank)
    finish()
