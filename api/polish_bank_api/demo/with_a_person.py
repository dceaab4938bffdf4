"""Two bots keep a person company, at a pace that is easy to follow."""

import random
import time

import httpx

import polish_bank as pb
from polish_bank.games import Game, rulebook_named
from polish_bank_api.access.player_tokens import LONGEST_SECONDS
from polish_bank_api.bots import Bots, Style, top_up
from polish_bank_api.demo.server import DemoTable

PERSON = "guest"
BOTS: dict[str, Style] = {"ada": "random", "bo": "timid"}
OWN_RULES = {"share_room": True, "max_bank_rounds": 4, "rake_bps": 500, "betting_seconds": 60}
TURN_SECONDS = 120
THINKING_SECONDS = 1.2
SECONDS_TO_SEE_THE_CARDS = 6
LOOK_SECONDS = 0.2


def open_table(api: httpx.Client, game: Game) -> DemoTable:
    """The person has no chips yet, so no clock runs before they come. In the last seat, it is they who cut."""
    has_clock = bool(rulebook_named(game).own_rules)
    table = DemoTable(api, game, {"deposit": 100, "turn_seconds": TURN_SECONDS if has_clock else None}, OWN_RULES)
    table.send(pb.Join("ada", top_up(table.state.rules)))
    table.send(pb.Join(PERSON, 0, seat=len(BOTS)))
    return table


def link_to(table: DemoTable) -> str:
    token = table.post("/v1/player-tokens", {"player": PERSON, "ttl_seconds": LONGEST_SECONDS})["token"]
    return f"{table.api.base_url.join('/play')}#table={table.state.id}&token={token}"


def keep_company(table: DemoTable) -> None:
    """From the person's arrival until they leave."""
    while 'route="/v1/key"' not in table.api.get("/metrics").text:  # which the page asks for as it opens
        time.sleep(LOOK_SECONDS)
    chips, bots, next_move_at = top_up(table.state.rules), Bots(BOTS, random.Random()), 0.0
    table.send(pb.Join("bo", chips))
    while True:
        if news := table.read_on():
            has_ended = any(isinstance(record.event, pb.RoundSettled) for record in news)
            next_move_at = max(
                next_move_at, time.monotonic() + (SECONDS_TO_SEE_THE_CARDS if has_ended else THINKING_SECONDS)
            )
        if not (seat := table.state.seat_of(PERSON)):
            return
        if seat.chips < table.state.rules.deposit and not table.state.round_is_open:
            table.send(pb.BuyChips(PERSON, chips))
        elif time.monotonic() >= next_move_at:
            if command := bots.choose(table.state):
                table.send(command)
            elif table.state.phase == "dealing":
                table.skip_the_wait()
        time.sleep(LOOK_SECONDS)
