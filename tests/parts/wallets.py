"""The example wallet, and the check that it and the tables add up."""

import importlib.util
from collections import Counter

import httpx

from tests.parts.commands import ROOT

PLAYERS, DEPOSIT = ["w1", "w2", "w3"], 10**6
SEAT_RULES = '{"deposit": 11, "seats": 2}'
SIGNS = {"player_joined": 1, "chips_bought": 1, "player_left": -1}


def example_wallet(file, transport, key="", sleep=None):
    """Each has a module of its own, so that its `sleep` can be another."""
    spec = importlib.util.spec_from_file_location("wallet", ROOT / "examples/wallet.py")
    spec.loader.exec_module(module := importlib.util.module_from_spec(spec))
    if sleep:
        module.time = type("time", (), {"sleep": sleep})
    wallet = module.Wallet(file, "http://bank", key)
    wallet.api.close()
    wallet.api = httpx.Client(
        base_url="http://bank", headers=wallet.api.headers, transport=httpx.MockTransport(transport)
    )
    with wallet.db:
        for player in PLAYERS if not wallet.row("SELECT 1 FROM balances") else ():
            wallet.deposit(player, DEPOSIT)
    return wallet


def any_buy_in(rng, table_id):
    """The arguments of `buy_in`."""
    command = rng.choice(["join", "buy-chips", "buy-chips", "seats"])
    target = SEAT_RULES if command == "seats" else table_id
    return command, rng.randbytes(12).hex(), target, rng.choice(PLAYERS), rng.randint(1, 99)


def check_buy_ins(wallet, records):
    """It holds at every moment. It gives how many are in each state."""
    landed = Counter(record["event"].get("reference") for record in records)
    states = dict(wallet.db.execute("SELECT id, state FROM transfers"))
    for id, state in states.items():
        assert landed[id] <= 1, "a buy-in took effect twice"
        assert state != "refunded" or not landed[id], "a buy-in was both refunded and taken"
        assert state != "seated" or landed[id], "an acknowledged command is lost"
    return Counter(states.values())


def check_balances(wallet, records):
    """Once it has synced. Its players play no round, so each must still have all of their deposit."""
    assert not check_buy_ins(wallet, records)["pending"], "a buy-in was never settled"
    chips = Counter(dict(wallet.db.execute("SELECT player, chips FROM balances")))
    for event in (record["event"] for record in records):
        if event.get("player") in PLAYERS:
            chips[event["player"]] += SIGNS[event["type"]] * event["chips"]
    assert chips == dict.fromkeys(PLAYERS, DEPOSIT), "the wallet and the tables do not add up"
