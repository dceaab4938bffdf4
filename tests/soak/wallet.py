"""Two copies of the example wallet on one file: one buys in, while the other's `sync` cancels whatever is pending.

Their proxy loses answers, and sometimes answers before it has forwarded. They are killed around any request.
"""

import random
import sqlite3
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress

import httpx

from tests.parts.wallets import PLAYERS, any_buy_in, check_balances, example_wallet


class Killed(BaseException):
    pass


class Wallets:
    def __init__(self, world, seed, counts):
        self._world, self._seed, self._counts = world, seed, counts
        self._file, self._key = world.folder / "wallet.db", world.bank.new_key("wallet", "play")[1]
        self._table_id = world.servers[0].table(deposit=20, seats=2).id
        self._open(self._forward).db.close()

    def jobs(self):
        return [self._job(random.Random(f"{self._seed}/wallet/{act.__name__}"), act) for act in (self._buy, self._sync)]

    def check(self, read_log):
        """With the jobs paused."""
        wallet = self._open(self._forward)
        with closing(wallet.db):
            wallet.sync()
            check_balances(wallet, read_log())

    def back_up(self):
        with closing(sqlite3.connect(self._file)) as books:
            books.backup(copy := sqlite3.connect(":memory:"))
        return copy

    def reconcile(self, backup):
        """It takes back what it has booked from the records that a restore has lost."""
        with closing(sqlite3.connect(self._file)) as books:
            backup.backup(books)

    def _buy(self, wallet, rng):
        wallet.buy_in(*any_buy_in(rng, self._table_id))
        seats = wallet.db.execute("SELECT table_id, player FROM seats").fetchall()[-len(PLAYERS) :]
        if seats and rng.random() < 0.5:
            table_id, player = rng.choice(seats)
            key = {"Idempotency-Key": rng.randbytes(12).hex()}
            wallet.call("POST", f"/v1/tables/{table_id}/leave", json={"player": player}, headers=key)

    def _sync(self, wallet, rng):
        wallet.sync()

    def _job(self, rng, act):
        late = []
        with ThreadPoolExecutor() as threads:

            def proxy(request):
                fate = rng.choices(["forwarded", "late", "answer lost", "killed"], [12, 4, 2, 1])[0]
                if fate == "late" and request.headers.get("idempotency-key") and "leave" not in request.url.path:
                    late.append(threads.submit(self._forward, request, rng.uniform(0, 0.01)))
                    return httpx.Response(404, text="The proxy has no such route.")
                response = self._forward(request)
                if fate in ("answer lost", "killed"):
                    raise Killed if fate == "killed" else httpx.ReadError("reset")
                return response

            wallet = self._open(proxy)
            while True:
                with suppress(SystemExit, Killed):
                    act(wallet, rng)
                while late:
                    late.pop().exception()
                time.sleep(0.1)
                yield

    def _open(self, transport):
        return example_wallet(self._file, transport, self._key)

    def _forward(self, request, delay=0):
        time.sleep(delay)
        address = random.choice(self._world.servers).address + request.url.raw_path.decode()
        options = {"headers": request.headers, "content": request.content, "timeout": 30}
        with httpx.Client(trust_env=False, verify=False) as http:  # no TLS, and loading its certificates is slow
            response = http.request(request.method, address, **options)
        if request.url.path == "/v1/cancellations" and response.is_success:
            self._counts[f"buy-ins {response.json()['outcome']} at a cancellation"] += 1
        return httpx.Response(response.status_code, content=response.content)
