"""An operator who pauses the room, and who opens tables only to remove, revoke and drain while they are played at."""

import uuid

from msgspec import Struct

import polish_bank as pb
from tests.simulation import players
from tests.simulation.processes import BEACON

BEGINNINGS = {"table_created", "player_joined", "bank_opened", "round_started"}
GAMES = [{}, {"game": "polish_bank/2"}, {"game": "polish_bank/3", "betting_seconds": 3, "beacon": BEACON.beacon}]


class Order(Struct):
    """It holds for the records from one place in the log up to another."""

    kind: str
    subject: str | None
    since: int
    until: int | None = None


class Operator:
    def __init__(self, world):
        self._world, self._orders, self._restores = world, [], 0
        self.table_ids, self.is_done = set(), False

    def note_restore(self):
        """The orders may be lost with it."""
        self._orders, self._restores = [], self._restores + 1

    def pauses(self):
        world = self._world
        while True:
            for _ in range(world.random.randint(10, 60)):
                yield 0.5
                if world.sql("SELECT 1 FROM pause WHERE since IS NOT NULL"):  # a restore has brought one back
                    yield from self._resume(began=world.now)
            if self.is_done:
                return
            began = world.now
            order = yield from self._give("pause", None, lambda room, caller: room.pause(None, caller))
            yield world.random.choice([0.2, 2, 5])
            order.until = len(world.model.log)
            yield from self._resume(began)

    def tables(self):
        while not self.is_done:
            yield self._world.random.uniform(0, 5)
            yield from self._one_table()

    def check(self, *, has_settled=False):
        log = [record for record, _ in self._world.model.log]
        for order in self._orders:
            for record in log[order.since : order.until]:
                _check_record(order, record, log)
            if has_settled and order.kind == "drain":
                [*_, last] = (record["event"]["type"] for record in log if record["table_id"] == order.subject)
                assert last == "table_closed", "a drained table is still open"

    def _give(self, kind, subject, send):
        restores = self._restores
        result = yield from players.insist(self._world, lambda service, caller: send(service.room, caller), noted=False)
        order = Order(kind, subject, since=len(self._world.model.log))
        if restores == self._restores:
            assert not isinstance(result, Exception), result
            self._orders.append(order)
            self._world.model.counts[kind] += 1
        return order

    def _resume(self, began):
        yield from players.insist(self._world, lambda service, caller: service.room.resume(caller), noted=False)
        self._world.model.faulty_times.append((began, self._world.now))

    def _one_table(self):
        world, restores, random = self._world, self._restores, self._world.random
        terms = pb.TableCreated(pb.Rules(deposit=100, turn_seconds=3, **random.choice(GAMES)), {})
        created = yield from players.insist(world, lambda service, caller: service.moves.create(terms, {}, caller))
        self.table_ids.add(table_id := created.state.table.id)
        names = [uuid.uuid4().hex for _ in range(4)]
        for name in names:
            yield from players.send(world, table_id, pb.Join(name, 1000))
            world.start(self._device(table_id, name, restores))
        revoked, removed = random.choice(names), random.choices(names, [3, 1, 1, 1])[0]  # the first is the banker
        for kind, subject, send in random.sample(
            [
                ("revoke", revoked, lambda room, caller: room.revoke_tokens(revoked, caller)),
                ("removal", removed, lambda room, caller: room.remove(removed, None, caller)),
                ("drain", table_id, lambda room, caller: room.drain(table_id, caller)),
            ],
            3,
        ):
            yield random.uniform(0, 1)
            for _ in range(random.choice([0, 40, 40])):  # most orders come while a bet is down
                if restores == self._restores and not world.model.table(table_id)[1].bets:
                    yield 0.1
            if restores == self._restores:
                yield from self._give(kind, subject, send)

    def _device(self, table_id, player, restores):
        """It plays with a token from before any revocation, until the table closes."""
        world = self._world
        while restores == self._restores and (table := world.model.table(table_id)[1]).phase != "closed":
            offered = {action.command for action in pb.actions(table) if action.player == player}
            moves = {
                "open_bank": pb.OpenBank(player),
                "start_round": pb.StartRound(player),
                "place_bet": pb.PlaceBet(player, max(table.round, 1), 1),
                "cut": pb.Cut(player, max(table.round, 1), 1),
            }
            for command in (move for name, move in moves.items() if name in offered):
                yield from players.send(world, table_id, command, noted=False, token_of=player)
            yield world.random.uniform(0.1, 1)


def _check_record(order, record, log):
    event = record["event"]
    if order.kind == "pause":
        assert event["type"] not in BEGINNINGS, "play began in a pause"
    elif order.kind == "revoke":
        assert record["actor"] != f"lobby/{order.subject}", "a revoked token played on"
    elif order.kind == "drain" and record["table_id"] == order.subject:
        assert event["type"] not in BEGINNINGS, "play began at a draining table"
        assert not (event.get("reason") == "table_closed" and event.get("payouts")), "a drain voided a bet"
    elif order.kind == "removal" and event["type"] == "bet_placed":
        starts = (each["event"] for each in log if each["table_id"] == record["table_id"])
        [start] = (each for each in starts if each["type"] == "round_started" and each["round"] == event["round"])
        assert order.subject not in (event["player"], start["banker"]), "a bet involves a player who was removed"
