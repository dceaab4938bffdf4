"""Players' own devices at one process: python -m benchmarks.players. Name some parts, to run only those."""

import asyncio
import gc
import multiprocessing
import re
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from statistics import fmean

import httpx
import msgspec
import psutil
import uvloop

from benchmarks.bench import MANY_REPEATS, allow_many_sockets, banks, interleaved
from benchmarks.load import Connection, connect, percentiles_ms
from benchmarks.targets import finish, row
from tests.parts.banks import Bank
from tests.parts.servers import Server

TABLES, SEATS, ROUND_SECONDS, ROUNDS = 800, 5, 10, 4
MOVES_IN_A_ROUND = SEATS + 1  # the start, the bets and the cut
FLOODING_CONNECTIONS = 64
RULES = {"game": "polish_bank/2", "deposit": 10_000, "seats": SEATS, "turn_seconds": 600}
_TABLE_MESSAGE = re.compile(rb'data: \{"id":"[^"]+","version":(\d+)')


class Screen(asyncio.Protocol):
    """A player's stream. It notes when each version of the table arrived."""

    def __init__(self) -> None:
        self.arrivals: dict[int, float] = {}

    def data_received(self, data: bytes) -> None:
        for version in _TABLE_MESSAGE.findall(data):
            self.arrivals[int(version)] = time.perf_counter()


async def post(connection: Connection, path: str, **fields: object) -> dict:
    return msgspec.json.decode(await connection.post(path.encode(), msgspec.json.encode(fields)))


class Party:
    """One table's players, each with a connection for their moves."""

    async def sit_down(self, address: str, key: str, name: str, *, with_tokens: bool = True) -> "Party":
        backend, self.credentials, self.sent = await connect(address, key), {}, {}
        for player in (f"{name}-{seat}" for seat in range(SEATS)):
            seated = await post(backend, "/v1/seats", player=player, chips=10**9, rules=RULES, labels={"party": name})
            token = (await post(backend, "/v1/player-tokens", player=player))["token"]
            self.table, self.credentials[player] = seated["table"], token if with_tokens else key
        backend.transport.close()
        self.connections = {player: await connect(address, each) for player, each in self.credentials.items()}
        await self.move()  # which opens the bank
        return self

    async def watch(self, address: str) -> None:
        self.screens, loop = {}, asyncio.get_running_loop()
        for player, token in self.credentials.items():
            stream, self.screens[player] = await loop.create_connection(Screen, "127.0.0.1", httpx.URL(address).port)
            request = f"GET /v1/tables/{self.table['id']}/events/stream?start=now HTTP/1.1\r\nHost: x\r\n"
            stream.write(f"{request}Authorization: Bearer {token}\r\n\r\n".encode())

    async def move(self) -> None:
        table = self.table
        command, fields = {
            "awaiting_deposit": ("open-bank", {}),
            "between_rounds": ("start-round", {}),
            "betting": ("place-bet", {"round": table["round"], "amount": 1}),
            "cutting": ("cut", {"round": table["round"], "position": 17}),
        }[table["phase"]]
        player, began = table["cutter"] or next(iter(table["undecided"]), table["banker"]), time.perf_counter()
        answer = await post(self.connections[player], f"/v1/tables/{table['id']}/{command}", player=player, **fields)
        self.table = answer["table"]
        self.sent[self.table["version"]] = player, began

    async def play(self, delay: float) -> list[float]:
        """The seconds from each move to each other player's screen. One that never arrives is an error."""
        self.sent, gap = {}, ROUND_SECONDS / MOVES_IN_A_ROUND
        await asyncio.sleep(delay)
        for _ in range(ROUNDS * MOVES_IN_A_ROUND):
            await asyncio.gather(self.move(), asyncio.sleep(gap))
        return [
            screen.arrivals[version] - began
            for version, (mover, began) in self.sent.items()
            for player, screen in self.screens.items()
            if player != mover
        ]


def flood(address: str, token: str, path: str) -> None:
    """Moves that the rules refuse, as fast as they are answered, with no regard for Retry-After."""

    async def insist() -> None:
        connection = await connect(address, token)
        while True:
            with suppress(RuntimeError):
                await post(connection, f"{path}/sit-in", player="flooder")

    async def run() -> None:
        await asyncio.gather(*(insist() for _ in range(FLOODING_CONNECTIONS)))

    uvloop.run(run())


def megabytes(server: Server) -> float:
    return sum(psutil.Process(pid).memory_info().rss for pid in [server.process.pid, *server.workers()]) / 2**20


def room(new_bank: Callable[[], Bank]) -> None:
    server = (bank := new_bank()).serve()
    arguments = server.address, server.device("flooder").token, server.table("flooder", **RULES).path
    flooder = multiprocessing.get_context("spawn").Process(target=flood, args=arguments, daemon=True)

    async def measure(parties: list[Party], when: str) -> None:
        played = (party.play(number / TABLES * ROUND_SECONDS) for number, party in enumerate(parties))
        p50, p99 = percentiles_ms([delay for delays in await asyncio.gather(*played) for delay in delays])
        row(f"ms from a move to the other players' streams{when}: p50", p50, 250)
        row("  p99", p99, 250, most=1)
        row("  MB, with the supervisor", megabytes(server), 400, most=1)

    async def run() -> None:
        parties = []
        for first in range(0, TABLES, 50):
            arriving = (Party().sit_down(server.address, bank.key, f"p{n}") for n in range(first, first + 50))
            parties += await asyncio.gather(*arriving)
        for party in parties:
            await party.watch(server.address)
        while not all(screen.arrivals for party in parties for screen in party.screens.values()):  # noqa: ASYNC110
            await asyncio.sleep(0.5)
        gc.disable()  # a pause of this process would count as the server's
        await measure(parties, "")
        flooder.start()
        await measure(parties, ", beside a flood")
        flooder.kill()

    uvloop.run(run())


def cost(new_bank: Callable[[], Bank]) -> None:
    """The same moves at 64 tables, too few to meet a player's rate limit."""
    server = (bank := new_bank()).serve()
    worker = psutil.Process(*server.workers())

    async def parties(kind: str) -> list[Party]:
        sit_down = partial(Party.sit_down, address=server.address, key=bank.key, with_tokens=kind == "token")
        return await asyncio.gather(*(sit_down(Party(), name=f"{kind}{n}") for n in range(64)))

    async def microseconds(parties: list[Party], moves: int = 3 * MOVES_IN_A_ROUND) -> float:
        async def play(party: Party) -> None:
            for _ in range(moves):
                await party.move()

        before = sum(worker.cpu_times()[:2])
        await asyncio.gather(*map(play, parties))
        return (sum(worker.cpu_times()[:2]) - before) / (moves * len(parties)) * 1e6

    with asyncio.Runner(loop_factory=uvloop.new_event_loop) as runner:
        sides = [runner.run(parties(kind)) for kind in ("token", "key")]
        costs = interleaved(MANY_REPEATS, *(lambda side=side: runner.run(microseconds(side)) for side in sides))
    # The system counts CPU time in ticks of 10 ms, a fifteenth of one run. A median would be in such steps too.
    row("the server's CPU in µs for a command with a token, against a key", *map(fmean, costs), most=1.1)


if __name__ == "__main__":
    allow_many_sockets()
    for part in room, cost:
        if part.__name__ in sys.argv or not sys.argv[1:]:
            with banks() as new_bank:
                part(new_bank)
    finish()
