"""Two services on one real Postgres, their callers, and faults, all under a driven clock and one seed."""

import heapq
import itertools
import logging
import random
import uuid
from collections import Counter
from contextlib import ExitStack, closing
from datetime import UTC, datetime, timedelta
from unittest import mock

import psycopg

import polish_bank as pb
from tests.simulation import players
from tests.simulation.model import Model
from tests.simulation.operator import Operator
from tests.simulation.processes import BEACON, CLAIM_SECONDS, Process, Relay
from tests.simulation.wallet import SimulatedWallet

START = datetime(2026, 12, 25, 18, 0, tzinfo=UTC)
SAVED_TABLES = (
    "lobby",
    "recovery",
    "heartbeats",
    "uptime",
    "beacon_contact",
    "pause",
    "table_controls",
    "token_revocations",
)


def simulate(bank, seed, faults):
    """Gives the model, or raises an `AssertionError` that names the seed."""
    with World(bank, seed) as world:
        try:
            world.run(faults)
        except Exception as error:
            raise AssertionError(f"{error}. To repeat it: python -m tests.simulation {faults} --seed {seed}") from error
        return world.model


class World(ExitStack):
    TURN_SECONDS = 3

    def __init__(self, bank, seed):
        super().__init__()
        self.bank, self.random, self.seconds = bank, random.Random(seed), 0.0
        self._connection = self.enter_context(closing(psycopg.connect(bank.url, autocommit=True)))
        [(self.key_id,)] = self.sql("SELECT id FROM api_keys")
        self.sql("""
            CREATE OR REPLACE FUNCTION database_time() RETURNS timestamptz LANGUAGE sql
            RETURN current_setting('simulation.now')::timestamptz""")
        self.patch("uuid.uuid4", lambda: uuid.UUID(int=self.random.getrandbits(128), version=4))
        self.patch("polish_bank_api.beacon.follower.Relay", lambda *_: Relay(self))
        logging.disable(logging.ERROR)
        self.callback(logging.disable, logging.NOTSET)
        self.model, self.injected = Model(self), Counter()
        self.wallet, self.operator = SimulatedWallet(self), Operator(self)
        self._agenda, self._order, self._calls = [], itertools.count(), {}
        self.processes = [Process(self), Process(self)]
        self.callback(lambda: [process.kill() for process in self.processes if not process.is_dead])

    @property
    def now(self):
        return START + timedelta(seconds=self.seconds)

    def sql(self, query, *params):
        cursor = self._connection.execute(query, params or None)
        return cursor.fetchall() if cursor.description else None

    def patch(self, name, value):
        self.enter_context(mock.patch(name, value))

    def run(self, faults):
        self._wait(1)
        self._note_fault(0)  # the start ends an outage
        self._open_the_room()
        while self.injected.total() < faults:
            for _ in range(min(self.random.randint(1, 6), faults - self.injected.total())):
                [fault] = self.random.choices(list(FAULTS), FAULTS.values())
                self.injected[fault.__name__] += 1
                fault(self, self.random.randrange(len(self.processes)))
                self._wait(self.random.uniform(0, 1))
            self._wait(self.random.choices([0, 3, 16], [10, 10, 1])[0])
        self.wallet.is_calm = self.operator.is_done = True
        self._wait(35)
        self.wallet.sync()
        self._wait(2)
        self.model.check()
        self.wallet.check([record for record, _ in self.model.log])
        self.operator.check(has_settled=True)
        self.model.counts += self.injected

    def start(self, caller, result=None):
        """Run a generator of `players.py` up to its next wait."""
        try:
            wanted = caller.send(result)
        except StopIteration:
            return
        if not isinstance(wanted, players.Call):
            self._later(wanted, self.start, caller)
            return

        def answer(task):
            if self._calls.pop(caller, None):
                self._later(0, self.start, caller, task.exception() or task.result())

        self._calls[caller] = wanted.process
        wanted.process.loop.create_task(wanted.send(wanted.process.service)).add_done_callback(answer)

    def _open_the_room(self):
        table_ids, turns = [], {"deposit": 100, "turn_seconds": self.TURN_SECONDS}
        game_3 = {"game": "polish_bank/3", "betting_seconds": self.TURN_SECONDS, "beacon": BEACON.beacon}

        def open_table(rules):
            table_ids.append(table_id := (yield from players.open_table(self, pb.Rules(**turns | rules))))
            yield from players.players_at(self, table_id)

        for rules in {"game": "polish_bank/2"}, {"game": "polish_bank/2"}, game_3, {"turn_seconds": None}:
            self.start(open_table(rules))
        self._wait(2)
        self.start(players.top_ups(self, table_ids))
        self.start(self.wallet.callers())
        self.start(players.newcomers(self))
        self.start(self.operator.pauses())
        self.start(self.operator.tables())

    def _later(self, seconds, action, *arguments):
        heapq.heappush(self._agenda, (self.seconds + seconds, next(self._order), action, arguments))

    def _wait(self, seconds):
        """Let everything happen that falls due in that time."""
        end = self.seconds + seconds
        while True:
            live = [process for process in self.processes if not process.is_dead]
            wakes = [max(process.loop.next_wake(), process.stalled_until) for process in live]
            due = min([*wakes, *(each[0] for each in self._agenda[:1])])
            self.seconds = max(self.seconds, min(due, end))
            if due > end:
                return
            while self._agenda and self._agenda[0][0] <= self.seconds:
                _, _, action, arguments = heapq.heappop(self._agenda)
                action(*arguments)
            for process in live:
                process.wire.end_claims(older_than=CLAIM_SECONDS)
                if process.stalled_until <= self.seconds:
                    process.loop.run_what_is_due()

    def _note_fault(self, seconds):
        self.model.faulty_times.append((self.now, self.now + timedelta(seconds=seconds)))
        return self.seconds + seconds

    # The faults. Each strikes the process with that number.

    def lose_answers(self, number):
        self._spoil_wire(number, "answer lost")

    def refuse_queries(self, number):
        self._spoil_wire(number, "refused")

    def slow_postgres(self, number):
        self._spoil_wire(number, "slow")

    def _spoil_wire(self, number, fault):
        wire = self.processes[number].wire
        wire.fault, wire.faulty_until = fault, self._note_fault(self.random.choice([0.1, 0.5, 2]))

    def stall(self, number):
        process = self.processes[number]
        process.stalled_until = max(process.stalled_until, self._note_fault(self.random.choice([0.3, 0.9, 1.2, 2, 6])))

    def skew(self, number):
        process = self.processes[number]
        process.system_lead, seconds = self.random.choice([-4, -2, 2, 4, 600]), self.random.uniform(1, 6)
        if process.system_lead > 2:  # smaller ones must have no effect at all
            self._note_fault(seconds)
        self._later(seconds, setattr, process, "system_lead", 0)

    def kill(self, number):
        if (process := self.processes[number]).is_dead:
            return
        for caller in [caller for caller, called in self._calls.items() if called is process]:
            del self._calls[caller]
            self._later(0, self.start, caller, ConnectionError())
        process.kill()
        self._note_fault(seconds := self.random.choice([0.1, 1, 4]))
        self._later(seconds, lambda: self.processes.__setitem__(number, Process(self)))

    def restore(self, number):
        """As when a disk snapshot from a few seconds ago is put back, under the running processes."""
        kept, [(last_command,)] = len(self.model.log), self.sql("SELECT max(id) FROM commands")
        books = self.wallet.back_up()
        for name in SAVED_TABLES:
            self.sql(f"CREATE TABLE saved_{name} AS TABLE {name}")
        self._note_fault(seconds := self.random.uniform(0, 4))
        self._wait(seconds)
        self.model.check()

        self.sql("ALTER TABLE events DISABLE TRIGGER append_only; ALTER TABLE commands DISABLE TRIGGER append_only")
        self.sql("DELETE FROM events WHERE position > %s", kept)
        self.sql("DELETE FROM commands WHERE id > %s", last_command)
        for name in SAVED_TABLES:
            self.sql(f"DELETE FROM {name}; INSERT INTO {name} TABLE saved_{name}; DROP TABLE saved_{name}")
        self.sql("""UPDATE recovery SET identity = identity || '{"start": "an earlier one"}'""")
        self.model.note_restore(kept)
        self.wallet.reconcile(books)
        self.operator.note_restore()
        for process in self.processes:
            process.wire.fault, process.wire.faulty_until = "refused", self._note_fault(1.5)


FAULTS = {
    World.lose_answers: 6,
    World.refuse_queries: 2,
    World.slow_postgres: 2,
    World.stall: 5,
    World.skew: 3,
    World.kill: 2,
    World.restore: 2,
}
