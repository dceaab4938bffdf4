"""Game 3: python -m benchmarks.beacon. Name some parts, to run only those."""

import asyncio
import random
import sys
import time
from collections.abc import Callable
from contextlib import closing, suppress
from datetime import UTC, datetime, timedelta
from functools import partial

import msgspec
import psutil
import uvloop

from benchmarks.bench import allow_many_sockets, banks, interleaved, median_pair, seconds, settle
from benchmarks.load import Game, connect
from benchmarks.targets import finish, row
from polish_bank import Rules
from polish_bank_api.access.secrets import Secrets
from polish_bank_api.analytics.simulate import simulator
from polish_bank_api.analytics.simulate.playing import BEACON, Playing
from polish_bank_api.timing.limits import DEFAULT_LIMITS
from tests.parts.banks import Bank
from tests.parts.commands import POLISH_BANK, patched
from tests.parts.waiting import eventually
from tests.relay import DRANDS_DELAY, Relay

TABLES, BUSY_TABLES, ROUNDS_AT_A_TABLE = 1000, 100, 150
WATCHED_SECONDS = 12  # around the publication, in which the relay's requests are counted
CHAIN = msgspec.json.encode(BEACON.beacon).decode()
COUNT_CHECKS = """
import polish_bank.beacon

def noting(round, message_of=polish_bank.beacon.message_of):
    with open({path!r}, "a") as checks:
        print(round, file=checks)
    return message_of(round)

polish_bank.beacon.message_of = noting
"""


def bet_on_one_round(bank: Bank, tables: int) -> int:
    """Each table's `betting_seconds` is chosen as it is opened, so that they all name the round that this gives."""
    round = BEACON.beacon.latest_round_at(datetime.now(UTC) + timedelta(seconds=20 + tables / 40))
    published = BEACON.beacon.published_at(round).timestamp()

    async def bet_at(count: int) -> None:
        connection = await connect(bank.servers[0].address, bank.key)
        for _ in range(count):
            rules = {"game": "polish_bank/3", "deposit": 100, "betting_seconds": int(published - time.time()) - 4}
            game = await Game().sit_down(connection, msgspec.json.encode(rules))
            while game.table.phase != "dealing":
                await game.move()

    async def bet_everywhere() -> None:
        await asyncio.gather(*(bet_at(len(range(first, tables, 20))) for first in range(20)))

    uvloop.run(bet_everywhere())
    named = "SELECT count(*) FROM events WHERE record #>> '{event,beacon_round}' = %s"
    if bank.sql(named, str(round)) != [(tables,)]:
        raise RuntimeError("The tables did not all name one round.")
    return round


def deal_at_once(bank: Bank, tables: int) -> tuple[float, int, int]:
    """The seconds until the last deal is stored, the checks of its signature, and the requests to the relay."""
    with closing(Relay(beacon=BEACON, late_by=DRANDS_DELAY)) as relay:
        command = patched(bank.home, COUNT_CHECKS.format(path=str(checks := bank.home / "checks")))
        server = bank.serve(command=command, beacon=CHAIN, beacon_url=relay.url)
        round = bet_on_one_round(bank, tables)
        published = BEACON.beacon.published_at(round).timestamp()
        time.sleep(published - WATCHED_SECONDS / 2 - 0.5 - time.time())
        asked_before = len(relay.asked)
        time.sleep(published + DRANDS_DELAY - time.time())
        eventually(lambda: bank.sql("SELECT count(*) FROM events WHERE type = 'round_settled'") == [(tables,)])
        took = time.time() - published - DRANDS_DELAY
        time.sleep(published + WATCHED_SECONDS / 2 - 0.5 - time.time())
        server.kill()
        return took, checks.read_text().split().count(str(round)), len(relay.asked) - asked_before


def deals(new_bank: Callable[[], Bank]) -> None:
    (took, checks, requests), (_, _, for_one) = (deal_at_once(new_bank(), tables) for tables in (TABLES, 1))
    row(f"seconds from the publication until {TABLES:,} tables are dealt", took, 2, most=1)
    row("checks of that round's signature", checks, 1, most=1)
    row(f"requests to the relay in {WATCHED_SECONDS} s, against those for one table", requests, for_one, most=1)


def waiting(new_bank: Callable[[], Bank]) -> None:
    """The relay is down. At each table the banker tries to start a round, and again as `Retry-After` says."""

    async def open_bank(bank: Bank) -> Game:
        game = await Game().sit_down(await connect(bank.servers[0].address, bank.key), rules)
        await game.move()
        return game

    async def insist(game: Game, end: float) -> None:
        await asyncio.sleep(random.uniform(0, 4))
        while time.monotonic() < end:
            with suppress(RuntimeError):
                await game.move()
                sys.exit("A round started with no relay.")
            await asyncio.sleep(1)

    async def share_of_a_core(bank: Bank) -> float:
        games = [await open_bank(bank) for _ in range(TABLES)]
        relay.fault = "down"
        await asyncio.sleep(DEFAULT_LIMITS.beacon_freshness + 1)
        worker, began = psutil.Process(*bank.servers[0].workers()), time.monotonic()
        before = sum(worker.cpu_times()[:2])
        await asyncio.gather(*(insist(game, began + WATCHED_SECONDS) for game in games))
        return (sum(worker.cpu_times()[:2]) - before) / (time.monotonic() - began)

    rules = b'{"game":"polish_bank/3","deposit":100,"turn_seconds":600}'
    with closing(Relay(beacon=BEACON, late_by=DRANDS_DELAY)) as relay:
        (bank := new_bank()).serve(beacon=CHAIN, beacon_url=relay.url)
        row(f"share of a core while {TABLES:,} tables wait for the beacon", uvloop.run(share_of_a_core(bank)), 1)


def audit(new_bank: Callable[[], Bank]) -> None:
    """The tables play at the same time, out of step, so that between them they use every round of the beacon."""

    def history(game: str) -> tuple[Bank, int]:
        bank, tables = new_bank(), []
        for number in range(BUSY_TABLES):
            start = simulator.START + timedelta(seconds=number * 0.3)
            playing = Playing(Rules(game=game, deposit=100), ("timid", "bold", "random"), str(number), start)
            moves = list(playing.play(ROUNDS_AT_A_TABLE))
            tables.append(simulator.entries(playing, start, moves, Secrets(bank.secrets_file).signer))
        simulator.fill(bank.url, tables)
        settle(bank)
        return bank, bank.sql("SELECT count(*) FROM events")[0][0]

    sides = [history(game) for game in ("polish_bank/3", "polish_bank/2")]
    times = interleaved(5, *(partial(seconds, partial(bank.run, "audit", program=POLISH_BANK)) for bank, _ in sides))
    rounds = BUSY_TABLES * ROUNDS_AT_A_TABLE
    pair = median_pair(*times)
    row("rounds audited a second in game 3, against game 2", *(rounds / each for each in pair), least=0.8)
    row("  the same in records", *(records / each for (_, records), each in zip(sides, pair, strict=True)))


if __name__ == "__main__":
    allow_many_sockets()
    for part in deals, waiting, audit:
        if part.__name__ in sys.argv or not sys.argv[1:]:
            with banks() as new_bank:
                part(new_bank)
    finish()
