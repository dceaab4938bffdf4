"""Whether play goes on beside a crowd: python -m benchmarks.crowds. Name some parts, to run only those.

The crowd comes from a process of its own. Beside it, ten tables play, a reader reads a table, and a probe asks for
readiness on a new connection each time. At twenty more tables, only the clock moves.
"""

import asyncio
import itertools
import multiprocessing
import random
import statistics
import sys
import time
from collections import Counter, defaultdict
from collections.abc import Awaitable, Callable, Coroutine
from datetime import datetime
from multiprocessing.connection import Connection as Pipe
from typing import Any

import httpx
import uvloop
from msgspec import Struct

from benchmarks.bench import allow_many_sockets, banks, fill
from benchmarks.load import Game, connect
from tests.parts.banks import Bank
from tests.parts.servers import Server
from tests.parts.waiting import await_projections

STRANGERS, STRANGER_SECONDS = 4000, 20
STREAMS, STREAM_TABLES, MOVES_AT_A_TABLE, MOST_CATCH_UP_SECONDS = 4800, 40, 60, 15
ABANDONED_POLLS = 5500


class Scene(Struct, frozen=True, kw_only=True):
    port: int
    key: str
    records: int
    versions: dict[str, int]  # of the tables that the streams follow


Outcome = tuple[str, bool]  # in words, and whether the crowd's own target holds
Crowd = Callable[[Scene], Coroutine[Any, Any, Outcome]]
Socket = tuple[asyncio.StreamReader, asyncio.StreamWriter]


def ask(socket: Socket, path: str, key: str | None = None) -> None:
    authorization = f"Authorization: Bearer {key}\r\n" if key else ""
    socket[1].write(f"GET {path} HTTP/1.1\r\nHost: x\r\n{authorization}\r\n".encode())


async def get(socket: Socket, path: str, key: str | None = None) -> int:
    """The status."""
    ask(socket, path, key)
    head = await socket[0].readuntil(b"\r\n\r\n")
    await socket[0].readexactly(int(head.partition(b"content-length: ")[2].partition(b"\r")[0]))
    return int(head[9:12])


def dial(port: int) -> Awaitable[Socket]:
    return asyncio.open_connection("127.0.0.1", port, limit=2**20)


async def nobody(scene: Scene) -> Outcome:
    await asyncio.sleep(10)
    return "No crowd", True


async def strangers(scene: Scene) -> Outcome:
    """Half ask for the checkpoint, and half for proofs that all differ. Each asks again as soon as it is answered."""
    statuses, end = Counter(), time.monotonic() + STRANGER_SECONDS

    async def stranger(number: int) -> None:
        socket = await dial(scene.port)
        while time.monotonic() < end:
            proof = f"/consistency?old={random.randrange(1, scene.records)}&size={scene.records}"
            statuses[await get(socket, f"/v1/checkpoint{proof if number % 2 else ''}")] += 1

    await asyncio.gather(*map(stranger, range(STRANGERS)))
    return f"{STRANGERS:,} callers with no key got {dict(statuses)}", True


async def streams(scene: Scene) -> Outcome:
    began, sockets = time.monotonic(), []

    async def catch_up(table_id: str) -> None:
        sockets.append(socket := await dial(scene.port))
        ask(socket, f"/v1/tables/{table_id}/events/stream?after=5", scene.key)
        await socket[0].readuntil(f'{{"id":"{table_id}","version":{scene.versions[table_id]},'.encode())

    tables = itertools.islice(itertools.cycle(scene.versions), STREAMS)
    done, _ = await asyncio.wait([asyncio.create_task(catch_up(each)) for each in tables], timeout=60)
    caught_up, seconds = sum(not each.exception() for each in done), time.monotonic() - began
    behind = statistics.mean(scene.versions.values()) - 5
    words = f"{caught_up:,} of {STREAMS:,} streams, each {behind:.0f} records behind, caught up in {seconds:.1f} s"
    return words, caught_up == STREAMS and seconds <= MOST_CATCH_UP_SECONDS


async def polls(scene: Scene) -> Outcome:
    """They wait for a type of record that never comes, and their clients go after three seconds."""
    path = "/v1/events?start=now&type=table_closed&wait="

    async def abandon(_: int) -> None:
        ask(socket := await dial(scene.port), f"{path}30", scene.key)
        await asyncio.sleep(3)
        socket[1].close()

    await asyncio.gather(*map(abandon, range(ABANDONED_POLLS)))
    await asyncio.sleep(2)
    status = await get(await dial(scene.port), f"{path}1", scene.key)
    return f"After {ABANDONED_POLLS:,} abandoned polls, the next got {status}", status == 200


def run_crowd(crowd: Crowd, scene: Scene, pipe: Pipe) -> None:
    allow_many_sockets()
    pipe.send(uvloop.run(crowd(scene)))


async def beside(server: Server, scene: Scene, is_over: Callable[[], bool]) -> tuple[dict[str, list[float]], Counter]:
    """The seconds that each kind of request took, and how many failed."""
    waits, failures = defaultdict(list), Counter()

    async def repeat(kind: str, request: Callable[[], Awaitable[int | None]]) -> None:
        while not is_over():
            sent = time.perf_counter()
            try:
                failures[kind] += await request() not in (None, 200)
            except (RuntimeError, OSError, asyncio.IncompleteReadError):
                failures[kind] += 1
            waits[kind].append(time.perf_counter() - sent)
            await asyncio.sleep(0.1)

    async def probe() -> int:
        status = await get(socket := await dial(scene.port), "/health/ready")
        socket[1].close()
        return status

    games = [await Game().sit_down(await connect(server.address, scene.key)) for _ in range(10)]
    reader = await dial(scene.port)
    await asyncio.gather(
        *(repeat("commands", game.move) for game in games),
        repeat("table reads", lambda: get(reader, f"/v1/tables/{games[0].table.id}", scene.key)),
        repeat("readiness checks", probe),
    )
    return waits, failures


def delays_of_the_clock(bank: Bank, table_ids: list[str]) -> list[float]:
    """A turn lasts three seconds, and each time-out begins the next."""
    query = """
        SELECT record ->> 'occurred_at' FROM events
        WHERE table_id = %s AND type IN ('bank_handed_over', 'turn_restarted') ORDER BY version"""
    times = [[datetime.fromisoformat(at) for [at] in bank.sql(query, each)] for each in table_ids]
    return [(end - start).total_seconds() - 3 for each in times for start, end in itertools.pairwise(each)]


def measure(bank: Bank, crowd: Crowd) -> bool:
    server = bank.serve()
    followed = [server.table() for _ in range(STREAM_TABLES)]
    versions = {each.id: each.play_at_random(MOVES_AT_A_TABLE)[-1]["table"]["version"] for each in followed}
    await_projections(bank, 600)
    timed = [server.table(*"abcdefghijkl", seats=12, turn_seconds=3).id for _ in range(20)]
    [(records,)] = bank.sql("SELECT count(*) FROM events")
    scene = Scene(port=httpx.URL(server.address).port, key=bank.key, records=records, versions=versions)

    pipe, theirs = multiprocessing.Pipe()
    process = multiprocessing.get_context("spawn").Process(target=run_crowd, args=[crowd, scene, theirs])
    process.start()
    waits, failures = uvloop.run(beside(server, scene, lambda: not process.is_alive()))
    words, holds = pipe.recv() if pipe.poll() else ("The crowd broke down", False)
    server.kill()

    print(f"{words}. Beside it:")
    for kind, seconds in waits.items():
        figures = f"median {statistics.median(seconds) * 1000:,.0f} ms, slowest {max(seconds) * 1000:,.0f} ms"
        print(f"  {failures[kind]} of {len(seconds):,} {kind} failed; {figures}")
    delays = delays_of_the_clock(bank, timed)
    [(restarts,)] = bank.sql("SELECT count(*) FROM events WHERE type = 'turn_restarted'")
    figures = f"median {statistics.median(delays) * 1000:,.0f} ms, most {max(delays) * 1000:,.0f} ms"
    print(f"  {len(delays)} time-outs were late by: {figures}; {restarts} turns were restarted", flush=True)
    return holds and not failures.total() and not restarts


if __name__ == "__main__":
    met = []
    with banks() as new_bank:
        for part in nobody, strangers, streams, polls:
            if part.__name__ in sys.argv or not sys.argv[1:]:
                fill(bank := new_bank(), rounds=5000)
                met.append(measure(bank, part))
    sys.exit(not all(met))
