"""A service under virtual time, on a real Postgres.

Each has an event loop of its own, which runs only when the simulation steps it. Its queries are sent one at a time on a
blocking connection, between seeded delays. So a seed fixes the order of everything.
"""

import asyncio
import json
from contextlib import asynccontextmanager, suppress
from datetime import UTC, datetime

import psycopg

import polish_bank as pb
from polish_bank_api.beacon.choice import BeaconChoice
from polish_bank_api.beacon.private import PrivateBeacon
from polish_bank_api.beacon.relay import Published
from polish_bank_api.postgres.connect import OPTIONS
from polish_bank_api.postgres.pool import unavailable
from polish_bank_api.service import Service
from polish_bank_api.timing.clock import Clock
from polish_bank_api.timing.limits import Limits
from tests.relay import DRANDS_DELAY

BEACON = PrivateBeacon(b"for the simulation", period=3)
LIMITS = Limits(
    deal_interval=0.1, beacon_look_interval=0.25, time_out_interval=0.4
)  # only so that there are fewer steps to take
CLAIM_SECONDS = 2  # after which Postgres ends an idle transaction


class VirtualLoop(asyncio.SelectorEventLoop):
    def __init__(self, world):
        super().__init__()
        self._world, self._clock_resolution = world, 1e-6

    def time(self):
        return self._world.seconds

    def next_wake(self):
        return self.time() if self._ready else self._scheduled[0].when() if self._scheduled else float("inf")

    def run_what_is_due(self):
        while self.next_wake() <= self.time():
            self.call_soon(self.stop)
            self.run_forever()


class Wire:
    """One process's way to Postgres. It stands in for its pools, its line and its claims."""

    is_patient = False

    def __init__(self, world):
        self._world = world
        self._connection, self._claiming = (psycopg.connect(world.bank.url, **OPTIONS) for _ in range(2))
        self._claimed = []  # when each of the claims that it holds was taken
        self.fault, self.faulty_until, self.is_announced = None, 0, False

    async def fetch(self, query, params=()):
        return (await self.fetch_each((query, params)))[0]

    async def fetch_each(self, *queries):
        def run():
            cursors = [self._connection.execute(query, params, binary=True) for query, params in queries]
            return [cursor.fetchall() if cursor.description is not None else [] for cursor in cursors]

        return await self._send(run)

    async def call(self, statement, parameters):
        def run():
            self._connection.execute(f"SET simulation.now = '{self._world.now.isoformat()}'")
            batch, records = map(bytes.decode, parameters)
            answer = psycopg.RawCursor(self._connection).execute(statement, [batch, records]).pgresult.get_value(0, 0)
            if '"is_serving"' in batch:
                self.is_announced = '"is_serving":true' in batch
            if records:
                self._world.model.note_commit()
            # That wait is in real time, which would make two runs of one seed differ.
            return json.dumps(json.loads(answer) | {"lock_wait": self._world.random.choice([0, 0, 0, 0.02])})

        return await self._send(run)

    @asynccontextmanager
    async def claim(self, table_id):
        take = "SELECT true FROM claims WHERE slot = claim_slot(%s) FOR UPDATE SKIP LOCKED"

        def try_to_take():
            if not self._claimed:
                self._claiming.execute("BEGIN")
            self._claimed.append(self._world.seconds)
            return self._claiming.execute(take, [table_id]).fetchone()

        try:
            while not await self._send(try_to_take):
                self.end_claims()
            yield
        finally:
            self.end_claims()

    def end_claims(self, older_than=0):
        if self._claimed and self._claimed[0] <= self._world.seconds - older_than:
            self._claimed.clear()
            self._claiming.execute("ROLLBACK")

    def close(self):
        """And wait until Postgres has noticed, since that decides what the other process concludes."""
        backend = self._connection.info.backend_pid
        self._claimed.clear()
        for connection in self._connection, self._claiming:
            connection.close()
        while self._world.sql("SELECT 1 FROM pg_stat_activity WHERE pid = %s", backend):
            pass

    async def _send(self, run):
        random = self._world.random
        fault = self.fault if self._world.seconds < self.faulty_until else None
        delays = [random.uniform(0, 1.5 if fault == "slow" else 0.01) for _ in range(2)]
        await asyncio.sleep(delays[0])
        if fault == "refused" or self._connection.closed:
            raise unavailable("the simulation refused it")
        result = run()
        await asyncio.sleep(delays[1])
        if fault == "answer lost" and random.random() < 0.7:
            raise unavailable("the simulation lost its answer")
        return result


class Pools:
    def __init__(self, wire):
        self.commits = self.play = self.api_keys = self.reads = self.streams = self.checkpoints = wire

    @asynccontextmanager
    async def open(self):
        yield


class Relay:
    """It holds a request for the next round, as drand's do."""

    base = "the simulation's"

    def __init__(self, world):
        self._world = world

    async def ask(self, round):
        chain, late = BEACON.beacon, DRANDS_DELAY
        if round == "latest":
            round = chain.latest_round_at(datetime.fromtimestamp(self._world.now.timestamp() - late, UTC))
        await asyncio.sleep(max((chain.published_at(round) - self._world.now).total_seconds() + late, 0.02))
        return Published(round, BEACON.sign(round))

    async def aclose(self):
        pass


class Process:
    def __init__(self, world):
        self.loop, self.wire = VirtualLoop(world), Wire(world)
        self.system_lead, self.stalled_until, self.is_listening, self.is_dead = 0, 0, False, False
        clock = Clock(monotonic=self.loop.time, system=lambda: world.now.timestamp() + self.system_lead)
        world.patch("polish_bank_api.service.Pools", lambda *_: Pools(self.wire))
        world.patch("polish_bank_api.play.dealer.Claims", lambda *_: self.wire)
        self.service = Service(
            world.bank.url,
            world.bank.secrets_file,
            clock=clock,
            limits=LIMITS,
            seeds=pb.KeyedSeeds({"k": b"k" * 32}, world.random.randbytes),
            beacon=BeaconChoice(beacon=BEACON.beacon, relays=("http://127.0.0.1:1",)),
        )
        self._main = self.loop.create_task(self._serve())

    @property
    def is_ready(self):
        """Whether a load balancer that follows `/health/ready` would send it a move."""
        return self.is_listening and self.wire.is_announced and abs(self.system_lead) < LIMITS.clock_tolerance

    async def _serve(self):
        async with self.service.running():
            await self.service.begin_serving()
            self.is_listening = True
            await asyncio.Event().wait()

    def kill(self):
        self.is_dead, self.is_listening = True, False
        self.wire.close()
        for _ in range(10):  # with its connections closed, nothing that it still does can be seen
            for task in asyncio.all_tasks(self.loop):
                task.cancel()
            with suppress(asyncio.CancelledError):
                self.loop.run_what_is_due()
        self.loop.close()
