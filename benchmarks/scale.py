"""The service at size: python -m benchmarks.scale [streams] [overload] [growth] [searches]"""

import asyncio
import re
import resource
import subprocess
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path

import uvloop

from benchmarks.bench import banks, fill, interleaved, median, seconds, settle
from benchmarks.load import Game, connect, one_hot_table, percentiles_ms
from tests.parts.banks import Bank
from tests.parts.commands import POLISH_BANK
from tests.parts.servers import Server
from tests.parts.waiting import await_projections

TABLES, WATCHERS, MOVES = 250, 4, 40
_QUIET = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}


def resident_mb(pid: int | str) -> float:
    return int(re.search(r"VmRSS:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())[1]) / 1024


def streams(new_bank: Callable[[], Bank]) -> None:
    """The delay runs from sending a command until a stream has the table that it gave."""
    bank = new_bank()
    watched, other = bank.serve(), bank.serve()

    async def run(playing: Server) -> None:
        games = [await Game().sit_down(await connect(playing.address, bank.key)) for _ in range(TABLES)]
        sent, delays, before = {game: [] for game in games}, [], resident_mb(*watched.workers())

        async def open_stream(game: Game) -> tuple:
            reader, writer = await asyncio.open_connection("127.0.0.1", watched.http.base_url.port)
            writer.write(b"GET %bevents/stream?start=now HTTP/1.1\r\nHost: x\r\n" % game.path)
            writer.write(b"Authorization: Bearer %b\r\n\r\n" % bank.key.encode())
            await reader.readuntil(b"event: table")
            return game, reader, writer

        async def watch(game: Game, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
            for move in range(MOVES):
                await reader.readuntil(b"event: table")
                delays.append(time.perf_counter() - sent[game][move])
            writer.close()

        async def play(number: int, game: Game) -> None:
            await asyncio.sleep(number / TABLES / 2)
            for _ in range(MOVES):
                sent[game].append(time.perf_counter())
                await asyncio.gather(game.move(), asyncio.sleep(0.5))

        opened = await asyncio.gather(*map(open_stream, games * WATCHERS))
        await asyncio.gather(*(watch(*each) for each in opened), *(play(*each) for each in enumerate(games)))
        where = "the same process" if playing is watched else "another process"
        print(
            f"{len(opened)} streams, {2 * TABLES} commands a second through {where}: {len(delays):,} deliveries,",
            end=" ",
        )
        print(
            "p50 {:.1f} ms, p99 {:.1f} ms,".format(*percentiles_ms(delays)),
            f"{before:.0f} MB to {resident_mb(*watched.workers()):.0f} MB",
        )

    for playing in watched, other:
        uvloop.run(run(playing))


def overload(new_bank: Callable[[], Bank]) -> None:
    """2,000 callers at one table, which takes 256. Whoever is turned away waits a second, as Retry-After asks."""
    bank = new_bank()
    server = bank.serve()

    async def run() -> None:
        steps = await one_hot_table([await connect(server.address, bank.key) for _ in range(2000)])
        stored, refused, memory, end = [], [], [], time.perf_counter() + 30

        async def insist(number: int) -> None:
            await asyncio.sleep(number / len(steps))
            while (sent := time.perf_counter()) < end:
                try:
                    await steps[number]()
                    stored.append(number)
                except RuntimeError as error:
                    if "overloaded" not in str(error):
                        raise
                    refused.append(time.perf_counter() - sent)
                    await asyncio.sleep(1)

        async def watch() -> None:
            for _ in range(3):
                await asyncio.sleep(10)
                memory.append(round(resident_mb(*server.workers())))

        await asyncio.gather(watch(), *map(insist, range(len(steps))))
        print(f"{len(stored):,} stored and {len(refused):,} turned away, MB at 10, 20 and 30 s: {memory},", end=" ")
        print("a 503 took p50 {:.1f} ms, p99 {:.1f} ms".format(*percentiles_ms(refused)))

    uvloop.run(run())


def peak_mb_and_seconds(bank: Bank, *arguments: object) -> tuple[float, float]:
    """The most memory that a command and its workers hold together, read twenty times a second."""
    began, peak = time.perf_counter(), 0.0
    with subprocess.Popen([*POLISH_BANK, *arguments], env=bank.environment(), **_QUIET) as process:
        while process.poll() is None:
            with suppress(OSError, TypeError):  # one of them has just ended
                threads = Path(f"/proc/{process.pid}/task").iterdir()
                workers = [pid for thread in threads for pid in (thread / "children").read_text().split()]
                peak = max(peak, sum(map(resident_mb, [process.pid, *workers])))
            time.sleep(0.05)
    if process.returncode:
        raise RuntimeError(f"{arguments[0]} exited {process.returncode}")
    return peak, time.perf_counter() - began


def growth(new_bank: Callable[[], Bank]) -> None:
    """Exports and audits of a history, and of one with ten times the tables."""
    results = {}
    for rounds in 20_000, 200_000:
        bank = new_bank()
        fill(bank, rounds, rounds_per_table=10)
        (keys := bank.home / "jwks.json").write_bytes(bank.serve().http.get("/.well-known/jwks.json").content)
        await_projections(bank, seconds=3600)
        bank.close()
        settle(bank)
        commands = {
            "export to Parquet": ["export", bank.home / "files"],
            "export to Delta": ["export", bank.home / "lake", "--format", "delta"],
            "audit": ["audit"],
            "audit --export": ["audit", "--export", bank.home / "files", "--keys", keys],
        }
        for name, arguments in commands.items():
            results.setdefault(name, []).append(peak_mb_and_seconds(bank, *arguments))
    for name, (small, large) in results.items():
        print("{:20} {:4.0f} MB {:6.1f} s, then {:4.0f} MB {:6.1f} s".format(name, *small, *large))


def searches(new_bank: Callable[[], Bank]) -> None:
    """A million rounds at 100,000 closed tables, then 500 open ones. About 40 minutes and 14 GB."""
    bank = new_bank()
    fill(bank, 1_000_000, 10)
    time_searches(bank)


def stored_gb(bank: Bank, tables: list[str]) -> float:
    """With their indexes."""
    return sum(bank.sql("SELECT pg_total_relation_size(%s)", table)[0][0] for table in tables) / 1e9


def time_searches(bank: Bank) -> None:
    began, server = time.perf_counter(), bank.serve("--quiet")
    await_projections(bank, seconds=3600)
    [(records,)] = bank.sql("SELECT max(position) FROM events")
    print(f"The projections took {time.perf_counter() - began:,.0f} s over {records:,} records.")
    of_projections = stored_gb(bank, [table for [table] in bank.sql("SELECT unnest(sql_tables) FROM projections")])
    print(f"Their rows take {of_projections:.1f} GB, and the records {stored_gb(bank, ['events']):.1f} GB.")
    for number in range(500):
        table = server.table(f"a{number}", f"b{number}", seats=2 + number % 2, labels={"room": f"r{number % 50}"})
        table.round(**{f"b{number}": 1})
    settle(bank)
    hour = "from=2026-01-06T21:00:00Z&to=2026-01-06T22:00:00Z"
    paths = [
        f"/v1/tables?{query}"
        for query in ("open=true", "free_seats=1", "player=a7", "label=room:r7", "label=room:none", "open=false")
    ]
    for name in "rounds", "commands":
        paths += [
            f"/v1/{name}?{query}" for query in ("player=b7", f"player=bold-1&{hour}", hour, f"table_id={table.id}")
        ]
    paths += [f"/v1/rounds?{query}" for query in (f"overlaps=true&{hour}", f"overlaps=true&player=bold-1&{hour}")]
    paths += [f"/v1/rounds?order=newest&status={status}" for status in ("open", "voided", "settled")]
    for period in hour, "from=2025-12-31T23:00:00Z&to=2026-01-31T23:00:00Z", "from=2026-01-31T23:00:00Z":
        paths += [f"/v1/{name}?player=bold-1&{period}" for name in ("statement", "movements")]
    paths += ["/v1/statement?player=b7", "/v1/checkpoint", f"/v1/checkpoint/consistency?old=1000001&size={records}"]
    for path in [*paths, "/v1/commands?reference=none"]:
        [times] = interleaved(9, partial(seconds, partial(server.http.get, path)))
        response = server.http.get(path).raise_for_status()
        items = len(response.json().get("items", ())) if response.text.startswith("{") else 0
        print(f"{median(times) * 1000:6.1f} ms {items:4} items  {path}")
    command = ["rounds", "--player", "bold-1", "--from", "2026-01-06 21:00", "--to", "2026-01-06 22:00"]
    print(
        f"{seconds(partial(bank.run, *command, program=POLISH_BANK)) * 1000:6.0f} ms  polish-bank {' '.join(command)}"
    )


if __name__ == "__main__":
    resource.setrlimit(resource.RLIMIT_NOFILE, (4096, resource.getrlimit(resource.RLIMIT_NOFILE)[1]))
    for part in streams, overload, growth, searches:
        if part.__name__ in sys.argv or not sys.argv[1:]:
            with banks() as new_bank:
                part(new_bank)
