"""Players who retry under one idempotency key until they get a definite answer, and readers of the feed."""

import base64
import json
import random
import socket
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from functools import partial

import httpx

from polish_bank_api.timing.limits import DEFAULT_LIMITS
from tests.parts.callers import next_move
from tests.parts.waiting import eventually
from tests.receiver import Receiver
from tests.soak.outages import Outages
from tests.soak.wallet import Wallets

TABLES = [
    {},
    {"turn_seconds": 2},
    {"game": "polish_bank/2", "turn_seconds": 2, "share_room": True, "max_bank_rounds": 3, "rake_bps": 2500},
    {"game": "polish_bank/3", "turn_seconds": 2, "betting_seconds": 2, "rake_bps": 2500},
]
PLAYERS = 2 * len(TABLES)
SEAT_TERMS = {"rules": {"deposit": 20, "seats": 3}, "labels": {"by": "seats"}}
CASH_OUTS = ["player_left", "chips_cashed_out"]


class Clients:
    def __init__(self, world, seed):
        self.world, self.counts, self.slowest_503 = world, Counter(), 0
        self.answers = {}  # by idempotency key: the fields that were sent, and the definite answer
        self.feed, self.cursor, self.history_changed = [], "", False
        self.checkpoints = set()  # the size and root of each that was served
        self.hang_ups, self.failures = [], []
        self.outages, self.lost_seeds = Outages(), set()
        self.beacon_losses = []  # when each began and ended, as the harness arranged it
        self.receiver = world.enter_context(Receiver(partial(self._misbehave, random.Random(f"{seed}/receiver"))))
        self.receiver.register(world.bank, "--from-start", *(f"--type={type}" for type in CASH_OUTS))
        self.receiver_behaves = self._is_paused = False
        self._http_by_thread = {}
        self._go, self._stop, self._busy = threading.Event(), False, set()
        # Two players share each table, so commands race and are refused.
        self.tables = [world.servers[0].table(deposit=20, **rules).id for rules in TABLES]
        self._slow_tables = [world.servers[0].table(deposit=20, **rules).id for rules in TABLES[1:]]
        jobs = [self._player(random.Random(f"{seed}/{n}"), self.tables[n // 2]) for n in range(PLAYERS)]
        jobs += self._reader(random.Random(seed)), self._dawdler(random.Random(f"{seed}/dawdler"))
        jobs += [self._seeker(random.Random(f"{seed}/seeker/{n}")) for n in range(2)]
        self.wallets = Wallets(world, seed, self.counts)
        jobs += self.wallets.jobs()
        self._threads = [threading.Thread(target=self._run, args=[job], daemon=True) for job in jobs]
        for thread in self._threads:
            thread.start()
        self._go.set()

    def close(self):
        self._stop = True
        self._go.set()
        for thread in self._threads:
            thread.join()
        for http in self._http_by_thread.values():
            http.close()

    def wait_for(self, condition):
        eventually(lambda: self.failures or condition(), 120)
        if self.failures:
            lines = (line for server in self.world.bank.servers for line in server.log_lines())
            self.failures[0].add_note("".join(line.get("traceback", "") for line in lines))
            raise self.failures[0]

    def await_play(self, commands=30):
        target = len(self.answers) + commands
        self.wait_for(lambda: len(self.answers) >= target)

    @contextmanager
    def paused(self):
        self._go.clear()
        self.wait_for(lambda: not self._busy)
        self._is_paused = True
        self.outages.note(is_paused=True)
        yield
        self._is_paused = False
        self.outages.note()
        self._go.set()

    def get(self, rng, path):
        return self._send(rng, "GET", path).raise_for_status().json()

    def send(self, rng, table_id, name, fields):
        key, route = rng.randbytes(12).hex(), f"/v1/tables/{table_id}/{name.replace('_', '-')}"
        with suppress(IndexError, OSError):
            self._hang_up(rng, route, key, json.dumps(fields), self.hang_ups.pop())
        response = self._send(rng, "POST", route, json=fields, headers={"Idempotency-Key": key})
        assert response.status_code in (200, 409), response.text
        self.answers[key] = fields, response.json()
        self.outages.note(is_paused=self._is_paused)
        return response

    def await_cut(self, rng):
        """Play on at the table with no clock until it waits for a cut, and give the arguments that `send` that cut."""
        while (table := self.get(rng, f"/v1/tables/{self.tables[0]}"))["phase"] != "cutting":
            self.send(rng, table["id"], *next_move(rng, table))
        return table["id"], "cut", {"player": table["cutter"], "round": table["round"], "position": 1}

    def read_feed(self, rng):
        """Read one page, and say whether there is more."""
        response = self._send(rng, "GET", "/v1/events", params={"cursor": self.cursor, "limit": 1000})
        self.history_changed = response.status_code == 409
        if self.history_changed:
            return False
        page = response.raise_for_status().json()
        self.feed += page["items"]
        self.cursor = page["cursor"]
        return page["has_more"]

    def _misbehave(self, rng, book):
        """The webhook's receiver fails, hangs or drops its answer, before or after it has booked the delivery."""
        faults = {"answers": 70, "fails": 12, "drops": 12, "is slow": 4, "hangs": 2}
        [fault] = ["answers"] if self.receiver_behaves else rng.choices(list(faults), list(faults.values()))
        self.counts[f"receiver {fault}"] += 1
        if fault == "answers":
            return book()
        if rng.random() < 0.5:
            book()
        self.receiver.closing.wait({"is slow": 3, "hangs": DEFAULT_LIMITS.webhook_answer + 1}.get(fault, 0))
        return None if fault == "drops" else 500 if fault == "fails" else book()

    def _run(self, job):
        try:
            while not self._stop:
                self._go.wait()
                self._busy.add(job)
                if self._go.is_set():
                    next(job)
                self._busy.remove(job)
                time.sleep(0.01)
        except Exception as error:
            self.failures.append(error)

    def _reader(self, rng):
        while True:
            if rng.random() < 0.2:
                _, size, root, *_ = self._send(rng, "GET", "/v1/checkpoint").raise_for_status().text.splitlines()
                self.checkpoints.add((int(size), base64.b64decode(root)))
            yield self.read_feed(rng)

    def _player(self, rng, table_id):
        table = None
        while True:
            table = table or self.get(rng, f"/v1/tables/{table_id}")
            if table["phase"] == "dealing" and rng.random() < 0.9:
                time.sleep(0.1)
                table = None
            else:
                table = self.send(rng, table_id, *next_move(rng, table)).json().get("table")
            yield

    def _dawdler(self, rng):
        """It gets the clock running at tables of its own, and then lets the turn run out."""
        while True:
            for table_id in self._slow_tables:
                table = self.get(rng, f"/v1/tables/{table_id}")
                if table["deadline"] is None or rng.random() < 0.05:
                    self.send(rng, table_id, *next_move(rng, table))
            time.sleep(0.1)
            yield

    def _seeker(self, rng):
        """It asks for a seat twice at once under one key, as an impatient backend would. Some players then leave."""
        with ThreadPoolExecutor(2) as threads:
            while True:
                key, fields = rng.randbytes(12).hex(), {"player": f"p{rng.randrange(100)}", "chips": 30} | SEAT_TERMS
                ask = partial(self._send, rng, "POST", "/v1/seats", json=fields, headers={"Idempotency-Key": key})
                first, second = (each.result() for each in [threads.submit(ask), threads.submit(ask)])
                assert first.status_code == 200, first.text
                assert first.text == second.text, "an acknowledged command is lost, or took effect twice"
                self.answers[key] = fields, first.json()
                self.counts["seats"] += 1
                if rng.random() < 0.7:
                    self.send(rng, first.json()["table"]["id"], "leave", {"player": fields["player"]})
                time.sleep(0.1)
                yield

    def _hang_up(self, rng, route, key, body, after_seconds):
        head = (
            f"POST {route} HTTP/1.1\r\nHost: x\r\nAuthorization: Bearer {self.world.bank.key}\r\nIdempotency-Key: {key}"
        )
        with socket.create_connection(("127.0.0.1", httpx.URL(rng.choice(self.world.servers).address).port)) as client:
            client.sendall(
                f"{head}\r\nContent-Type: application/json\r\nContent-Length: {len(body)}\r\n\r\n{body}".encode()
            )
            time.sleep(after_seconds)

    @property
    def _http(self):
        """This thread's own. A shared pool can close a connection that another thread is using, which then hangs."""
        if (thread := threading.get_ident()) not in self._http_by_thread:
            headers = {"Authorization": f"Bearer {self.world.bank.key}"}
            self._http_by_thread[thread] = httpx.Client(headers=headers, timeout=30, trust_env=False)
        return self._http_by_thread[thread]

    def _send(self, rng, method, path, **options):
        while not self._stop:
            began = time.monotonic()
            with suppress(httpx.NetworkError, httpx.RemoteProtocolError):  # a time-out is a failure
                response = self._http.request(method, rng.choice(self.world.servers).address + path, **options)
                if response.status_code != 503:
                    return response
                assert response.headers["retry-after"]
                self.counts["503s for the beacon" if "beacon" in response.text else "503s"] += 1
                self.slowest_503 = max(self.slowest_503, time.monotonic() - began)
            self.counts["retries"] += 1
            time.sleep(0.1)
        raise InterruptedError
