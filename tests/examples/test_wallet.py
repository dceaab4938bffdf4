import csv
import json
import os
import random
import signal
import sqlite3
import subprocess
import sys
import threading
from contextlib import closing
from http.server import BaseHTTPRequestHandler, HTTPServer

import httpx
import pytest

from tests.parts.clocks import ManualTime
from tests.parts.commands import ROOT, clean_environment
from tests.parts.forks import run_python
from tests.parts.servers import free_port
from tests.parts.waiting import eventually
from tests.proxy import Proxy

PLAYERS = ["ada", "bo", "cy"]


def test_it_is_short():
    assert len((ROOT / "examples/wallet.py").read_text().splitlines()) < 120


def test_the_books_balance_when_answers_are_dropped_and_the_wallet_is_killed(bank, tmp_path):
    listening, rng, running, kills = bank.serve(), random.Random(1), [], []

    def fault(answer):
        """The listening has acted. The wallet never hears of it, or dies as it does."""
        if not answer.startswith(b"HTTP/") or (luck := rng.random()) > 0.5:
            return False
        if luck < 0.25:
            kills.append(os.kill(running[-1].pid, signal.SIGKILL))
        return luck > 0.1

    def wallet(*arguments):
        """Run it until it survives, and give its balances."""
        command = [ROOT / "examples/wallet.py", tmp_path / "wallet.db", address, bank.key, *arguments]
        while True:
            done = run_python(command, clean_environment(), on_start=running.append)
            if done.returncode != -signal.SIGKILL:
                assert done.returncode == 0, done.stderr
                return {player: int(chips) for player, chips, _ in map(str.split, done.stdout.splitlines())}

    with closing(Proxy(lambda: listening.http.base_url.port)) as proxy:
        proxy.loses, address = fault, f"http://127.0.0.1:{proxy.port}"
        expected = dict.fromkeys(PLAYERS, 5000)
        for player in PLAYERS:
            wallet("deposit", player, "5000")
        listening.table("ada").do("close_table")  # chips that are not this wallet's
        for number in range(4):
            table = listening.table(seats=2)
            seated = rng.sample(PLAYERS, 3)
            for player in seated:  # the third finds the table full
                wallet("join", f"{number}-{player}", table.id, player, "500")
            for _ in range(8):
                table.round(**{seated[1]: 2})
            for record in [*table.do("leave", player=seated[1])["events"], *table.do("close_table")["events"]]:
                if record["event"]["type"] == "player_left":
                    expected[record["event"]["player"]] += record["event"]["chips"] - 500
            assert wallet("sync") == expected
        assert sum(expected.values()) == 15_000
        assert kills
        assert proxy.lost


def test_a_transfer_that_could_never_be_sent_debits_nothing(shared_bank, listening, tmp_path):
    command = [sys.executable, ROOT / "examples/wallet.py", tmp_path / "wallet.db", listening.address, shared_bank.key]
    subprocess.check_call([*command, "deposit", "ada", "10"], env=clean_environment())
    for id in "wpłata 1", "7,7":
        assert subprocess.call([*command, "join", id, listening.table().id, "ada", "5"], env=clean_environment()) == 1
    assert subprocess.check_output([*command, "deposit", "ada", "0"], env=clean_environment()) == b"ada 10 chips\n"


def wallet_at(file, address, key):
    def wallet(*arguments, status=0):
        done = run_python([ROOT / "examples/wallet.py", file, address, key, *arguments], clean_environment())
        assert done.returncode == status, done.stderr
        return done.stderr if status else done.stdout

    return wallet


def buy_in_through(handler, table, file, key):
    """What the wallet prints once it has sent all of ada's 500 chips through a proxy."""
    with HTTPServer(("127.0.0.1", 0), handler) as gateway:
        threading.Thread(target=gateway.serve_forever, daemon=True).start()
        through_proxy = wallet_at(file, f"http://127.0.0.1:{gateway.server_port}", key)
        through_proxy("deposit", "ada", "500")
        balances = through_proxy("join", "t1", table.id, "ada", "500")
        gateway.shutdown()
    return balances


@pytest.mark.parametrize(
    ("status", "media_type", "body"),
    [
        (404, "text/plain", b"404 page not found"),
        (400, "application/json", b'{"code": "invalid_request"}'),
        (404, "application/problem+json", b'{"code": "not_found"}'),
        (200, "application/json", b'{"status": "down for maintenance"}'),
        (404, "application/json", b'{"outcome": "cancelled"}'),
    ],
)
def test_a_proxys_own_answer_settles_no_transfer(shared_bank, listening, tmp_path, status, media_type, body):
    table, tries = listening.table(), []

    class Gateway(BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(200)
            self.send_header("Content-Type", "application/json")
            self.end_headers()
            self.wfile.write(listening.http.get(self.path).content)

        def do_POST(self):
            tries.append(self.rfile.read(int(self.headers["Content-Length"])))
            if len(tries) == 1:
                listening.http.post(self.path, content=tries[0], headers=dict(self.headers))
            self.send_response(502 if len(tries) == 1 else status)
            self.send_header("Content-Type", media_type)
            self.end_headers()
            self.wfile.write(body)

    assert buy_in_through(Gateway, table, tmp_path / "wallet.db", shared_bank.key) == "ada 0 chips\n"
    assert table.get()["seats"][0]["chips"] == 500
    with closing(sqlite3.connect(tmp_path / "wallet.db")) as books:
        assert books.execute("SELECT state FROM transfers").fetchall() == [("pending",)]


@pytest.mark.parametrize(
    ("length", "headers"),
    [(20, []), (0, []), (None, [("Idempotency-Key", "t1")]), (None, [("If-Match", '"1-gzip"')])],
    ids=["cut short", "no body", "a doubled key", "a rewritten If-Match"],
)
def test_a_damaged_retry_refunds_no_buy_in_that_was_taken(shared_bank, listening, tmp_path, length, headers):
    table, tries = listening.table(), []

    class Gateway(BaseHTTPRequestHandler):
        def do_GET(self):
            self.answer(listening.http.get(self.path))

        def do_POST(self):
            tries.append(body := self.rfile.read(int(self.headers["Content-Length"])))
            kept = [(name, self.headers[name]) for name in ("Content-Type", "Idempotency-Key") if name in self.headers]
            if self.path == "/v1/cancellations":
                self.answer(listening.http.post(self.path, content=body, headers=kept))
            elif len(tries) == 1:  # and its answer is lost
                listening.http.post(self.path, content=body, headers=kept)
            else:
                self.answer(listening.http.post(self.path, content=body[:length], headers=kept + headers))

        def answer(self, response):
            self.send_response(response.status_code)
            self.send_header("Content-Type", response.headers["Content-Type"])
            self.end_headers()
            self.wfile.write(response.content)

    assert buy_in_through(Gateway, table, tmp_path / "wallet.db", shared_bank.key) == "ada 0 chips\n"
    assert (len(tries), table.get()["seats"][0]["chips"]) == (3, 500)


def test_two_wallets_that_fund_one_player_in_turn_are_each_paid_their_own_stay(bank, tmp_path):
    server = bank.serve()
    table = server.table()
    one, other = (wallet_at(tmp_path / name, server.address, bank.key) for name in ("one", "other"))
    for wallet, chips in (one, "100"), (other, "900"):
        wallet("deposit", "ada", chips)
        wallet("join", f"join-{chips}", table.id, "ada", chips)
        table.do("leave", player="ada")
    assert (one("sync"), other("sync")) == ("ada 100 chips\n", "ada 900 chips\n")

    one("join", "again", table.id, "ada", "60")
    assert other("buy-chips", "not-its-stay", table.id, "ada", "5") == "ada 900 chips\n"
    assert "has not seated" in other("buy-chips", "no-stay", table.id, "bo", "5", status=1)
    assert [one("buy-chips", "more", table.id, "ada", "30") for _ in range(2)] == ["ada 10 chips\n"] * 2
    assert "a different transfer" in one("buy-chips", "more", table.id, "ada", "1", status=1)
    assert one("buy-chips", "refused", table.id, "ada", "0") == "ada 10 chips\n"
    assert table.do("leave", player="ada")["events"][-1]["event"]["chips"] == 90
    assert (one("sync"), other("sync")) == ("ada 100 chips\n", "ada 900 chips\n")


def test_when_everyone_walks_away_from_game_2_the_wallet_gets_every_chip_back_unasked(bank, tmp_path):
    server, time = bank.serve(), ManualTime()
    wallet = wallet_at(tmp_path / "wallet.db", server.address, bank.key)
    table, players = server.table(game="polish_bank/2", turn_seconds=600, idle_seconds=3600), ["ada", "bo", "cy", "di"]
    for player in players:
        wallet("deposit", player, "500")
        wallet("join", player, table.id, player, "500")
    table.do("cash_out", player="di", chips=50)
    assert wallet("sync") == "ada 0 chips\nbo 0 chips\ncy 0 chips\ndi 50 chips\n"
    table.start()
    table.do("place_bet", player="bo", round=1, amount=20)

    walked_away_at, later = table.get()["version"], bank.app(now=time)
    for _ in range(4):
        time.wait(3600)
        later.tick()
    since = table.records()[walked_away_at:]
    assert ({record["actor"] for record in since}, since[-1]["event"]["reason"]) == ({None}, "idle")
    balances = dict(line.split()[:2] for line in wallet("sync").splitlines())
    assert (sum(map(int, balances.values())), balances["cy"], balances["di"]) == (2000, "500", "500")


def test_a_pending_purchase_is_not_sent_into_another_wallets_stay(bank, tmp_path):
    server = bank.serve()
    table, read_only = server.table(), bank.new_key("lobby", "read")[1]
    wallet = wallet_at(tmp_path / "wallet.db", server.address, bank.key)
    wallet("deposit", "ada", "600")
    wallet("join", "in", table.id, "ada", "100")
    assert wallet_at(tmp_path / "wallet.db", server.address, read_only)("buy-chips", "more", table.id, "ada", "500")
    table.do("leave", player="ada")
    table.do("join", player="ada", chips=900, reference="another wallet's")
    assert wallet("buy-chips", "more", table.id, "ada", "500") == "ada 500 chips\n"
    assert (wallet("sync"), table.get()["seats"][0]["chips"]) == ("ada 600 chips\n", 900)
    table.do("leave", player="ada")
    assert wallet("sync") == "ada 600 chips\n"


def test_units_are_never_mixed(bank, tmp_path):
    server = bank.serve()
    wallet, euros, plain = (
        wallet_at(tmp_path / "wallet.db", server.address, bank.key),
        server.table(unit="EUR"),
        server.table(),
    )
    wallet("deposit", "ada", "500")
    assert "does not have 100 EUR" in wallet("join", "no-euros", euros.id, "ada", "100", status=1)
    wallet("deposit", "ada", "300", "EUR")
    wallet("join", "one", euros.id, "ada", "100")
    wallet("join", "other", plain.id, "ada", "50")
    wallet("buy-chips", "more", euros.id, "ada", "20")
    assert wallet("join", "refused", euros.id, "ada", "1") == "ada 180 EUR\nada 450 chips\n"
    euros.do("leave", player="ada")
    assert wallet("sync") == "ada 300 EUR\nada 450 chips\n"


def test_buying_chips_leaves_the_cursor_to_a_receiver_that_takes_only_what_follows_it(bank, tmp_path):
    server = bank.serve()
    wallet, table = wallet_at(tmp_path / "wallet.db", server.address, bank.key), server.table()
    wallet("deposit", "ada", "500")
    wallet("join", "in", table.id, "ada", "100")
    assert wallet("buy-chips", "more", table.id, "ada", "50") == "ada 350 chips\n"
    with closing(sqlite3.connect(tmp_path / "wallet.db")) as books:
        assert books.execute("SELECT cursor FROM feed").fetchall() == [("",)]


def test_the_receiver_pays_out_unasked_once_beside_polling_and_stops_at_a_restore(bank, tmp_path):
    server, port, file = bank.serve(), free_port(), tmp_path / "wallet.db"
    wallet, table = wallet_at(file, server.address, bank.key), server.table()
    wallet("deposit", "ada", "500")
    added = bank.run("webhooks", "add", f"http://127.0.0.1:{port}", "--transfers", "--from-start")
    (secret := tmp_path / "secret.txt").write_text(added.stdout)
    command = [sys.executable, ROOT / "examples/wallet_receiver.py", file, server.address, bank.key, str(port), secret]

    def delivered():
        eventually(lambda: bank.sql("SELECT 1 FROM webhooks WHERE position = (SELECT max(position) FROM events)"))
        return wallet("deposit", "ada", "0")

    with subprocess.Popen(command, env=clean_environment(), stderr=subprocess.DEVNULL) as receiver:
        try:
            wallet("join", "first", table.id, "ada", "100")
            table.do("leave", player="ada")
            assert delivered() == "ada 500 chips\n"
            assert httpx.post(f"http://127.0.0.1:{port}", content=b"{}", trust_env=False).status_code == 401

            wallet("join", "second", table.id, "ada", "100")
            assert wallet("buy-chips", "more", table.id, "ada", "50") == delivered() == "ada 350 chips\n"
            dump = bank.dump()
            table.do("leave", player="ada")
            assert wallet("sync") == delivered() == "ada 500 chips\n"

            assert server.stop() == 0
            bank.restore(dump)
            table.via(bank.serve(port=httpx.URL(server.address).port)).do("leave", player="ada")
            eventually(lambda: bank.sql("SELECT 1 FROM webhooks WHERE last_error LIKE '%409%'"))
            assert wallet("deposit", "ada", "0") == "ada 500 chips\n"
        finally:
            receiver.kill()


def test_an_event_that_the_wallet_does_not_need_is_never_read(bank, tmp_path):
    server = bank.serve()
    wallet, table = wallet_at(tmp_path / "wallet.db", server.address, bank.key), server.table()
    wallet("deposit", "ada", "500")
    wallet("join", "in", table.id, "ada", "100")
    table.do("open_bank", player="ada")
    table.do("leave", player="ada")
    bank.tamper("""UPDATE events SET record = '{"hash": "", "previous_hash": null}' WHERE type = 'bank_opened'""")
    assert wallet("sync") == "ada 500 chips\n"


def test_it_gives_up_on_a_buy_in_and_its_ledger_reconciles(bank, tmp_path):
    server, file = bank.serve(), tmp_path / "wallet.db"
    wallet, table = wallet_at(file, server.address, bank.key), server.table()
    wallet("deposit", "007", "500")
    wallet("seat", "seated", '{"deposit": 100}', "007", "100")
    wallet("buy-chips", "more", table.id, "007", "50")
    assert wallet("seat", "invalid", '{"deposit": 1}', "007", "10") == "007 350 chips\n"
    unable = wallet_at(file, server.address, bank.new_key("lobby", "read")[1])
    assert unable("buy-chips", "stuck", table.id, "007", "5") == "007 345 chips\n"
    assert wallet("sync") == wallet("buy-chips", "stuck", table.id, "007", "5") == "007 350 chips\n"
    table.do("close_table")
    assert wallet("sync") == "007 500 chips\n"
    with closing(sqlite3.connect(file)) as books, (ledger := tmp_path / "ledger.csv").open("w") as saved:
        rows = books.execute("SELECT * FROM ledger")
        csv.writer(saved).writerows([[column[0] for column in rows.description], *rows])
    result = json.loads(bank.run("reconcile", ledger, "--json").stdout)
    assert (result["matched"], result["refunds"]) == (3, 2)
