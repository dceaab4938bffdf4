"""The beacon's faults, and the checks that none of them steered a deal or cost a player anything."""

import time
from datetime import UTC, datetime

import msgspec

from polish_bank import BetPlaced, CardsDealt, Record, RoundVoided, TurnRestarted
from polish_bank.records import advance
from tests.game import BEACON
from tests.soak.outages import turn_ends


def one_relay_misbehaves(world, clients, rng):
    """It stays so, until a fault of every relay mends them."""
    relay, how = world.beacon_relays[0], rng.choice(["down", "lies", "slow", "behind"])
    relay.fault, relay.slow_by, relay.ahead_by = how, 20 * (how == "slow"), -60 * (how == "behind")


def every_relay_fails(world, clients, rng):
    for relay in world.beacon_relays:
        relay.fault = rng.choice(["down", "lies"])
    time.sleep(32)  # by when every process is out of touch
    lose_touch(world, clients)


def the_clock_is_slow(world, clients, rng):
    """To a server, a beacon that runs 4 s ahead is the same as its own clock running 4 s behind."""
    for relay in world.beacon_relays:
        relay.mend()
        relay.ahead_by = 4
    time.sleep(2)
    lose_touch(world, clients)
    time.sleep(31)  # for which the clock is still distrusted, while the other games play on


def lose_touch(world, clients):
    began = datetime.now(UTC)
    time.sleep(6)
    clients.beacon_losses.append((began, datetime.now(UTC)))
    for server in world.servers:
        refusal = server.http.post("/v1/tables", json={"rules": {"game": "polish_bank/3", "deposit": 20}})
        assert (refusal.status_code, "beacon" in refusal.text) == (503, True), refusal.text
    for relay in world.beacon_relays:
        relay.mend()


def rounds_with_bets_open(log):
    tables = {}
    for record in msgspec.convert(log, list[Record]):
        tables[record.table_id] = advance(tables.get(record.table_id), record)
    return {(table.id, table.round) for table in tables.values() if table.beacon_round and table.bets}


def check_beacon_rounds(log, losses):
    tables = {}
    for record in msgspec.convert(log, list[Record]):
        before, event = tables.get(record.table_id), record.event
        tables[record.table_id] = advance(before, record)
        if not (before and before.beacon_round):
            continue
        if isinstance(event, BetPlaced):
            assert record.occurred_at < before.deals_at, "a bet was taken on a public round"
            assert not any(began < record.occurred_at < ended for began, ended in losses), "a bet was taken blind"
        if isinstance(event, CardsDealt):
            assert event.beacon_signature == BEACON.sign(before.beacon_round), "the cards are of another round"
        assert not (isinstance(event, RoundVoided) and before.bets), "a round with a bet was called off"
    for table, record in turn_ends(log):
        if table.rules.beacon and not isinstance(record.event, TurnRestarted):
            is_touched = any(began < table.deadline and table.turn_began < ended for began, ended in losses)
            assert not is_touched, f"a player was timed out for the beacon's fault: {record}"
