"""The example wallet, behind a proxy that answers before it has forwarded, and loses answers. It is also killed.

Its code blocks, so each of its commands runs in a greenlet, which hands the simulation whatever it would wait for.
"""

import json
import random
import re
from contextlib import suppress

import httpx
import msgspec
from greenlet import getcurrent, greenlet

import polish_bank as pb
from polish_bank_api.access.callers import Caller
from polish_bank_api.errors import ProblemError
from polish_bank_api.feed import transfers
from polish_bank_api.feed.pages import FEED, Mark, mark_of
from polish_bank_api.http.problems import CATALOGUE
from polish_bank_api.log.entries import NO_TABLE
from polish_bank_api.tables.views import table_view
from tests.parts.wallets import PLAYERS, any_buy_in, check_balances, example_wallet
from tests.simulation import players


class SimulatedWallet:
    def __init__(self, world):
        self._world, self._random, self._life = world, random.Random(world.random.random()), 0
        self.books = example_wallet(":memory:", self._proxy, sleep=_wait_for)
        self.is_calm = False

    def callers(self):
        created = pb.TableCreated(pb.Rules(deposit=10, seats=2), {})
        answer = yield from players.insist(self._world, lambda service, by: service.moves.create(created, {}, by))
        while not self.is_calm:
            self._start(self.books.buy_in, *any_buy_in(self._random, answer.state.table.id))
            yield self._random.choice([0, 0.03, 1])
            if self._random.random() < 0.4:  # which cancels a buy-in that is under way
                self._start(self.books.sync)
            if self._random.random() < 0.5 and (
                seats := self.books.db.execute("SELECT table_id, player FROM seats").fetchall()
            ):
                table_id, player = self._random.choice(seats[-len(PLAYERS) :])
                self._world.start(players.send(self._world, table_id, pb.Leave(player)))
            yield self._random.uniform(0, 3)

    def sync(self):
        self._start(self.books.sync)

    def check(self, records):
        check_balances(self.books, records)

    def back_up(self):
        return self.books.db.serialize()

    def reconcile(self, backup):
        """After a restore, it takes back what it has booked since the backup, and cancels the later buy-ins again."""
        self._life += 1
        db = self.books.db
        buy_ins = db.execute("SELECT id, target, player, chips, command, unit FROM transfers").fetchall()
        db.deserialize(backup)
        with db:
            for each in buy_ins:
                if db.execute("INSERT OR IGNORE INTO transfers VALUES (?,?,?,?,?,?, 'pending')", each).rowcount:
                    self.books.deposit(each[2], -each[3])

    def _start(self, command, *arguments):
        def run():
            with suppress(SystemExit):
                command(*arguments)

        def steps(life=self._life):
            running = greenlet(run)
            wanted = running.switch()
            while not running.dead:
                result = yield wanted
                is_killed = life != self._life or (not self.is_calm and self._random.random() < 0.05)
                wanted = running.throw() if is_killed else running.switch(result)

        self._world.start(steps())

    def _proxy(self, request):
        process = self._random.choice(self._world.processes)
        call = players.Call(process, lambda service: _route(service, self._world.key_id, request))
        fate = self._random.choices(["forwarded", "late", "answer lost"], [6, 2, 1])[0]
        if not process.is_listening:
            raise httpx.ConnectError("refused")
        if fate == "late" and "idempotency-key" in request.headers:
            self._world.start(_later(self._random.choice([0, 0.002, 0.01, 2]), call))
            return httpx.Response(404, text="The proxy has no such route.")
        result = _wait_for(call)
        if isinstance(result, ConnectionError) or (fate == "answer lost" and not self.is_calm):
            raise httpx.ReadError("reset")
        if isinstance(result, ProblemError):
            assert result.code not in ("internal_error", "history_changed"), result
            return httpx.Response(CATALOGUE[result.code][0], json={"code": result.code})
        if isinstance(result, Exception):
            raise result
        if request.url.path == "/v1/cancellations":
            self._world.model.counts[f"buy-ins {result.outcome} at a cancellation"] += 1
        return httpx.Response(200, content=msgspec.json.encode(result))


def _wait_for(wanted):
    return getcurrent().parent.switch(wanted)


def _later(seconds, call):
    yield seconds
    if call.process.is_listening:
        yield call


async def _route(service, key_id, request):
    """What the wallet's routes do, without Litestar."""
    body = json.loads(request.content or "{}")
    key = request.headers.get("idempotency-key", body.get("idempotency_key"))
    caller = Caller("wallet", key_id, key, scopes=("play",), in_stay=body.pop("stay", None))
    match re.sub("^/v1/", "", request.url.path).split("/"):
        case ["transfers"]:
            return await transfers.list_transfers(
                service.reader, mark_of(FEED, request.url.params["cursor"]) or Mark(), 50
            )
        case ["cancellations"]:
            table_id, name = body["path"].split("/")[3:] or (NO_TABLE, "join")
            return await service.cancellations.cancel(table_id, name.replace("-", "_"), body["path"], caller)
        case ["seats"]:
            join = pb.Join(body["player"], body["chips"], reference=body["reference"])
            return (
                await service.seating.seat(join, pb.TableCreated(pb.Rules(**body["rules"]), {}), body, caller)
            ).answer
        case ["tables", table_id]:
            return table_view(await service.folds.load(service.reader, table_id))
        case ["tables", table_id, name]:
            return (await service.play(table_id, (pb.Join if name == "join" else pb.BuyChips)(**body), caller)).answer
