"""Three bots play a few banks."""

import random
import time
from collections.abc import Iterator

import httpx

import polish_bank as pb
from polish_bank.games import Game
from polish_bank_api.bots import Bots, Style, top_up
from polish_bank_api.demo.server import DemoTable

PLAYERS: dict[str, Style] = {"ada": "random", "bo": "bold", "cy": "timid"}
OWN_RULES = {"share_room": True, "max_bank_rounds": 6, "rake_bps": 1000, "betting_seconds": 5}


def open_table(api: httpx.Client, game: Game) -> DemoTable:
    return DemoTable(api, game, {"deposit": 40}, OWN_RULES)


def play(table: DemoTable, banks: int, *, is_sandbox: bool) -> Iterator[pb.Record]:
    yield from table.records[:]
    bots = Bots(PLAYERS, random.Random())
    while banks > 0:
        unseated = [pb.Join(name, top_up(table.state.rules)) for name in PLAYERS if not table.state.seat_of(name)]
        if command := unseated[0] if unseated else bots.choose(table.state):
            table.send(command)
        elif is_sandbox:
            table.skip_the_wait()
        else:
            time.sleep(0.25)  # for the beacon
        for record in table.read_on():
            yield record
            banks -= isinstance(record.event, pb.BankHandedOver) and record.event.old_banker is not None
