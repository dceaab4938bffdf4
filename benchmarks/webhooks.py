"""Whether a webhook keeps up with play, and what a dead one costs it: python -m benchmarks.webhooks"""

import asyncio
import json
import multiprocessing
import socket
import statistics
import sys
import time
from collections.abc import Awaitable, Callable
from itertools import cycle, islice
from math import inf
from multiprocessing.connection import Connection

import uvloop

from benchmarks.bench import RUN_SECONDS, allow_many_sockets, banks, interleaved
from benchmarks.load import Game, a_table_each, connect, drive
from tests.parts.banks import Bank
from tests.parts.servers import Server, free_port
from tests.parts.waiting import eventually
from tests.receiver import Receiver

RATE, TABLES, SECONDS = 1000, 100, 60
MOST_LAG_SECONDS = 2
STREAMS, MOST_LAG_AT_FULL_LOAD = 500, 5
MOST_COST = 0.05
PAIRS = 21


def receive(pipe: Connection) -> None:
    """In a process of its own. It checks each signature, and gives the number of records when it is asked."""
    with Receiver() as receiver:
        pipe.send(receiver.url)
        receiver.secret = pipe.recv()
        receiver.is_ready.set()
        count = 0
        while not pipe.poll(0.1):
            with receiver.lock:  # or collecting its garbage would take longer and longer
                count, receiver.records, receiver.tries = count + len(receiver.records), [], []
        pipe.send(count + len(receiver.records))


def lag_beside(bank: Bank, load: Callable[[Server], Awaitable[float]]) -> tuple[float, float]:
    """The commands a second that the load gives, and the webhook's longest lag. A lost record's is infinite."""
    pipe, theirs = multiprocessing.Pipe()
    multiprocessing.Process(target=receive, args=[theirs], daemon=True).start()
    pipe.send(bank.run("webhooks", "add", pipe.recv()).stdout.strip())
    server, lags = bank.serve(), []

    def lag_seconds() -> float:
        return float(server.http.get("/metrics").text.partition("webhook_lag_seconds{")[2].split()[1])

    async def run() -> float:
        loading = asyncio.ensure_future(load(server))
        while not loading.done():
            await asyncio.wait([loading], timeout=1)
            lags.append(await asyncio.to_thread(lag_seconds))
        return loading.result()

    rate = uvloop.run(run())
    eventually(lambda: json.loads(bank.run("webhooks", "list", "--json").stdout)[0]["lag_records"] == 0, 600)
    pipe.send(None)
    received, [(stored,)] = pipe.recv(), bank.sql("SELECT count(*) FROM events")
    print(f"{rate:,.0f} commands a second for {SECONDS} s: {received:,} of {stored:,} records delivered")
    print(f"Lag: median {statistics.median(lags):.2f} s, most {max(lags):.2f} s, last {lags[-1]:.2f} s", flush=True)
    return rate, max(lags) if received == stored else inf


def keeps_up(new_bank: Callable[[], Bank]) -> bool:
    async def steadily(server: Server) -> float:
        games = [await Game().sit_down(await connect(server.address, bank.key)) for _ in range(TABLES)]
        began = time.perf_counter()

        async def play(first: int, game: Game) -> None:
            for number in range(first, RATE * SECONDS, TABLES):
                await asyncio.sleep(began + number / RATE - time.perf_counter())
                await game.move()

        await asyncio.gather(*(play(*each) for each in enumerate(games)))
        return RATE * SECONDS / (time.perf_counter() - began)

    rate, lag = lag_beside(bank := new_bank(), steadily)
    return rate >= 0.99 * RATE and lag <= MOST_LAG_SECONDS


def at_full_load(new_bank: Callable[[], Bank], streams: int = STREAMS) -> bool:
    """64 tables play as fast as they are answered, and the streams follow them."""

    async def flat_out(server: Server) -> float:
        games = [await Game().sit_down(await connect(server.address, bank.key)) for _ in range(64)]
        for game in islice(cycle(games), streams):
            loop, port = asyncio.get_running_loop(), server.http.base_url.port
            stream, _ = await loop.create_connection(asyncio.Protocol, "127.0.0.1", port)  # which reads and forgets
            stream.write(
                b"GET %bevents/stream HTTP/1.1\r\nAuthorization: Bearer %b\r\n\r\n" % (game.path, bank.key.encode())
            )
        end = time.perf_counter() + SECONDS

        async def play(game: Game) -> int:
            moves = 0
            while time.perf_counter() < end:
                await game.move()
                moves += 1
            return moves

        return sum(await asyncio.gather(*map(play, games))) / SECONDS

    print(f"Beside {streams} streams:")
    return lag_beside(bank := new_bank(), flat_out)[1] <= MOST_LAG_AT_FULL_LOAD


def at_full_load_alone(new_bank: Callable[[], Bank]) -> bool:
    return at_full_load(new_bank, streams=0)


def dead_ones_are_cheap(new_bank: Callable[[], Bank]) -> bool:
    """One server has no webhook. The other has one whose port is closed, and one that never answers."""
    without, beside = new_bank(), new_bank()
    with socket.create_server(("127.0.0.1", 0)) as hung:
        for port in free_port(), hung.getsockname()[1]:
            beside.run("webhooks", "add", f"http://127.0.0.1:{port}")

        def measure(bank: Bank) -> Callable[[], float]:
            address = bank.serve().address
            return lambda: drive([address], bank.key, a_table_each, 64, RUN_SECONDS).per_second

        plain, burdened = interleaved(PAIRS, measure(without), measure(beside))
    ratios = [one / other for one, other in zip(burdened, plain, strict=True)]
    low, ratio, high = statistics.quantiles(ratios, n=4)
    print(f"{statistics.median(burdened):,.0f} commands a second beside two dead webhooks,", end=" ")
    print(f"{statistics.median(plain):,.0f} without: ratio {ratio:.3f}, quartiles {low:.2f} and {high:.2f}")
    return ratio >= 1 - MOST_COST


if __name__ == "__main__":
    allow_many_sockets()
    met = []
    for part in keeps_up, at_full_load, at_full_load_alone, dead_ones_are_cheap:
        if part.__name__ in sys.argv or not sys.argv[1:]:
            with banks() as new_bank:
                met.append(part(new_bank))
    sys.exit(not all(met))
