import sqlite3
import subprocess
import sys
from contextlib import closing

import httpx

from tests.parts.callers import Device, Table
from tests.parts.commands import ROOT, clean_environment
from tests.parts.servers import free_port
from tests.parts.waiting import eventually

EXAMPLE = ROOT / "examples/card_room.py"


def test_players_sign_in_play_on_their_own_and_get_their_chips_back(bank, tmp_path):
    assert len(EXAMPLE.read_text().splitlines()) < 100
    server, port, books = bank.serve(), free_port(), tmp_path / "room.db"

    def play(*auth):
        return httpx.post(f"http://127.0.0.1:{port}/play", auth=auth or None, trust_env=False, timeout=30)

    def is_up():
        try:
            return play().status_code == 401
        except httpx.ConnectError:
            return False

    command = [sys.executable, EXAMPLE, books, server.address, bank.key, str(port)]
    with subprocess.Popen(command, env=clean_environment(), stderr=subprocess.DEVNULL) as room:
        try:
            eventually(is_up)
            ada, bo = (play(name, "secret").json() for name in ("ada", "bo"))
            assert play("ada", "secret").json()["table_id"] == ada["table_id"] == bo["table_id"]
            assert play("ada", "wrong").status_code == 401

            banker, punter = (Table(Device(server.http, each["token"]), each["table_id"]) for each in (ada, bo))
            banker.start()
            punter.do("place_bet", player=bo["player"], round=1, amount=20)
            punter.do("cut", player=bo["player"], round=1, position=9)
            taken = punter.do("leave", player=bo["player"])["events"][0]["event"]["chips"]
            assert taken in (480, 540)
            assert play("bo", "secret").json()["table_id"] == bo["table_id"]
        finally:
            room.kill()
    with closing(sqlite3.connect(books)) as db:
        assert dict(db.execute("SELECT player, chips FROM balances")) == {ada["player"]: 500, bo["player"]: taken}
