"""Callers, who retry as the manual tells them to. Each is a generator that yields the seconds to wait, or a `Call`."""

import uuid
from datetime import timedelta

import polish_bank as pb
from polish_bank_api.access.callers import Caller
from polish_bank_api.errors import ProblemError
from polish_bank_api.http.problems import CATALOGUE

RETRY_SECONDS = 1
LOOK_SECONDS = 0.3


class Call:
    """A request to one process. The generator is sent its result, which is an exception if it failed."""

    def __init__(self, process, send):
        self.process, self.send = process, send


def insist(world, send, on_arrival=lambda process: None, *, noted=True, token_of=None):
    """Send under one idempotency key until there is a final answer. The model compares a `noted` one with the log."""
    caller = Caller("lobby", world.key_id, uuid.uuid4().hex, scopes=("play", "manage"))
    if token_of:
        caller = Caller(f"lobby/{token_of}", world.key_id, caller.idempotency_key, player=token_of)
    while True:
        process = world.random.choice(world.processes)
        if process.is_listening:
            on_arrival(process)
            result = yield Call(process, lambda service: send(service, caller))
            if not (
                isinstance(result, ConnectionError)
                or (isinstance(result, ProblemError) and CATALOGUE[result.code][0] == 503)
            ):
                world.model.note_answer(caller.idempotency_key if noted else None, result)
                return result
        yield RETRY_SECONDS


def send(world, table_id, command, **options):
    return insist(world, lambda service, caller: service.play(table_id, command, caller), **options)


def open_table(world, rules):
    terms = pb.TableCreated(rules, {})
    created = yield from insist(world, lambda service, caller: service.moves.create(terms, {"rules": rules}, caller))
    for player in "ada", "bo":
        yield from send(world, created.state.table.id, pb.Join(player, 10**6, reference=uuid.uuid4().hex))
    return created.state.table.id


def players_at(world, table_id):
    """Two players. Most of their moves are sent at the last moment that the service's promise covers."""
    while True:
        seen, table = world.model.table(table_id)
        if (command := _next_move(world.random, table)) is None:
            yield LOOK_SECONDS
            continue
        left = (table.deadline - world.now).total_seconds() if table.deadline else 0
        style = world.random.choices(["prompt", "late", "away"], [2, 6, 1])[0]
        if style == "away" and left > 0:
            yield left + LOOK_SECONDS
            continue
        is_late = style == "late" and left > 1.3
        yield left - world.random.uniform(1.001, 1.3) if is_late else world.random.uniform(0.1, 1)

        def on_arrival(process, seen=seen, deadline=table.deadline):
            if process.is_ready and deadline and world.now <= deadline - timedelta(seconds=1):
                world.model.note_timely_move(seen, deadline)

        yield from send(world, table_id, command, on_arrival=on_arrival)


def _next_move(random, table):
    if away := [seat.player for seat in table.seats if seat.status == "sitting_out"]:
        return pb.SitIn(away[0])
    punter = "bo" if table.banker == "ada" else "ada"
    match table.phase:
        case "awaiting_deposit":
            return pb.OpenBank(table.banker)
        case "between_rounds":
            return pb.StartRound(table.banker)
        case "betting":
            return pb.PlaceBet(punter, table.round, random.randint(1, table.bank // 2))
        case "cutting":
            return pb.Cut(punter, table.round, random.randint(1, 51))
    return None


def top_ups(world, table_ids):
    """Several at once at one table, so that the processes race and commits hold more than one."""
    while True:
        yield world.random.uniform(0, 4)
        table_id = world.random.choice(table_ids)
        for _ in range(world.random.randint(1, 5)):
            top_up = pb.BuyChips(world.random.choice(["ada", "bo", "nobody"]), 1, reference=uuid.uuid4().hex)
            world.start(send(world, table_id, top_up))


def newcomers(world):
    terms = pb.TableCreated(pb.Rules(deposit=10, seats=3), {})
    while True:
        yield world.random.uniform(0, 12)
        for _ in range(2):
            join = pb.Join(uuid.uuid4().hex, 5, reference=uuid.uuid4().hex)
            world.start(
                insist(world, lambda service, caller, join=join: service.seating.seat(join, terms, join, caller))
            )
