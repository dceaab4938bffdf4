"""Game 3 histories on quicknet's real rounds: honest ones, and ones with a lie, signed again with the real key."""

import json
from datetime import UTC, datetime, timedelta
from pathlib import Path
from unittest.mock import patch

from msgspec.structs import replace

import polish_bank as pb
from polish_bank.beacon import QUICKNET
from tests.game import GAME_3, TABLE_ID, Game

VECTORS = json.loads((Path(__file__).parent / "vectors/beacon.json").read_bytes())
SIGNATURES = {each["beacon_round"]: each["signature"] for each in VECTORS["rounds"]}
[TWIN] = (each["signature"] for each in VECTORS["must_be_refused"])
NAMES_ROUND_1000 = QUICKNET.published_at(1000) - timedelta(seconds=13)


def honest(seed, rounds=12):
    rules = {"deposit": 20, "seats": 4, "turn_seconds": 5, "betting_seconds": 2 + seed % 7, "rake_bps": 1250}
    return Game(seed, **GAME_3, **rules, pack=(52, 32)[seed % 2]).play_at_random(rounds).evidence()


def on_quicknet(start=NAMES_ROUND_1000, table_id=TABLE_ID, **rules):
    return Game(start=start, table_id=table_id, game="polish_bank/3", **rules).seat("ada", "bo", "cy")


def at_ms(milliseconds):
    return datetime.fromtimestamp(0, UTC) + timedelta(milliseconds=milliseconds)


def dealt():
    game = on_quicknet().bet(bo=5)
    game.deal(SIGNATURES[1000])
    return game


def missed():
    game = on_quicknet().bet(bo=5)
    game.now = game.table.deals_at + timedelta(hours=1)
    game.play(pb.VoidRound(1, "The beacon has died."))
    return game


def with_a_later_genesis():
    """Quicknet's own key, from a day on: its round 1000 has been public for that long."""
    beacon = replace(QUICKNET, genesis_time=QUICKNET.genesis_time + 86_400)
    game = on_quicknet(NAMES_ROUND_1000 + timedelta(days=1), beacon=beacon).bet(bo=5)
    game.deal(SIGNATURES[1000])
    return game


def dealt_from(signature):
    game = on_quicknet().bet(bo=5)
    with patch.object(pb.Beacon, "has_signed", return_value=True):
        game.deal(signature)
    return game


def the_twin():
    return dealt_from(TWIN), "seed"


def another_rounds_signature():
    return dealt_from(SIGNATURES[1001]), "seed"


def capital_letters():
    return dealt_from(SIGNATURES[1000].upper()), "seed"


def an_earlier_beacon_round():
    with patch("polish_bank.games.drand.consequences.beacon_round_for", return_value=1000):
        game = on_quicknet(NAMES_ROUND_1000 + timedelta(seconds=20)).bet(bo=5)
    game.deal(SIGNATURES[1000])
    return game, "position"


def a_void_within_the_hour():
    game = on_quicknet().bet(bo=5)
    game.now = game.table.deals_at + timedelta(hours=1, milliseconds=-1)
    with patch("polish_bank.games.drand.guards.WAIT_FOR_BEACON", timedelta()):
        game.play(pb.VoidRound(1, "We would have lost."))
    return game, "illegal_command"


def a_deal_before_its_time():
    game = on_quicknet().bet(bo=5)
    events = pb.decide(game.table, pb.Deal(1, SIGNATURES[1000]), game.table.deals_at, game.seeds)
    game.now = game.table.deals_at - timedelta(milliseconds=1)
    game.store(events, None)
    return game, "early_time_out"


LIES = [
    the_twin,
    another_rounds_signature,
    capital_letters,
    an_earlier_beacon_round,
    a_void_within_the_hour,
    a_deal_before_its_time,
]
