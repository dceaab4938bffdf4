"""Game 2 histories: honest ones, and ones with a lie that only game 2 makes possible, signed with the real key."""

import polish_bank as pb
from tests.game import Game
from tests.lies import resign

HOUSE = "polish_bank/2"


def honest(seed, rounds=12):
    rules = {
        "deposit": 20 + seed % 3,
        "pack": (52, 32)[seed % 2],
        "min_bet": 1 + seed % 3,
        "min_buy_in": (0, 7)[seed % 2],
        "share_room": seed % 4 < 2,
        "max_bank_rounds": (None, 1, 4)[seed % 3],
        "rake_bps": (1250, 5000, 0, 333, 999)[seed % 5],
        "idle_seconds": (None, 600)[seed % 2],
    }
    return Game(seed, game=HOUSE, seats=4, turn_seconds=5, **rules).play_at_random(rounds).evidence()


def huge_rake():
    """A profit of 2,000,000,005,001 at 4,999, where floating point would round the rake up."""
    game = Game(game=HOUSE, deposit=10**12, rake_bps=4999).seat("ada", "bo", chips=10**12)
    for stake in 5 * 10**11, 75 * 10**10, 75 * 10**10 + 5001:
        game.play(pb.BuyChips("bo", stake))
        game.round("banker", bo=stake)
    assert game.play(pb.SurrenderBank("ada"))[0].rake == 999_800_002_499
    return game.evidence()


def table(**rules):
    return Game(game=HOUSE, **rules).seat("ada", "bo", "cy")


def wrong_rake():
    records = huge_rake()["records"]
    records[-1]["event"]["rake"] += 1
    records[-1]["event"]["paid_out"] -= 1
    return records, "handover", len(records)


def wrong_heir():
    game = table()
    game.play(pb.SitOut("bo"), pb.SurrenderBank("ada"))
    records = game.evidence()["records"]
    records[-1]["event"]["new_banker"] = "bo"
    return records, "handover", len(records)


def wrong_share():
    game = table(share_room=True).start()
    game.play(pb.PlaceBet("bo", 1, 25))
    records = game.evidence()["records"]
    records[-1]["event"]["amount"] = 26
    return records, "illegal_command", len(records)


def a_moment_early(game, time_out_at):
    """The time-out, stamped one millisecond before it was due."""
    first = len(game.records)
    game.time_out()
    records = game.evidence()["records"]
    for record in records[first:]:
        record["occurred_at"] = time_out_at
    return records, "early_time_out", first + 1


def sat_out_early():
    return a_moment_early(table().start(), "2026-12-25T18:00:29.999Z")


def early_idle_close():
    return a_moment_early(Game(game=HOUSE, idle_seconds=60).seat("ada"), "2026-12-25T18:00:59.999Z")


def leaver_held_back():
    game = table().bet(bo=5)
    game.play(pb.Leave("bo"))
    game.cut("punters")
    *records, _ = game.evidence()["records"]
    records[-1]["ends_command"] = True
    return records, "event", len(records)


def betting_closed_by_the_banker():
    game = table().start()
    game.play(pb.PlaceBet("bo", 1, 5))
    records = game.evidence()["records"]
    records.append(records[-1] | {"event": {"type": "betting_closed", "round": 1, "cutter": "bo"}})
    return records, "illegal_command", len(records)


def rake_in_game_1():
    game = Game().seat("ada", "bo")
    game.play(pb.SurrenderBank("ada"))
    records = game.evidence()["records"]
    records[-1]["event"]["rake"] = 0
    return records, "handover", len(records)


LIES = [
    wrong_rake,
    wrong_heir,
    wrong_share,
    sat_out_early,
    leaver_held_back,
    early_idle_close,
    betting_closed_by_the_banker,
    rake_in_game_1,
]


def told(lie):
    """The evidence, and the code and version of the finding that is due."""
    records, code, version = lie()
    return resign(records), code, version
