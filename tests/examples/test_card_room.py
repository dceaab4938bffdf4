import csv
import sqlite3
from contextlib import closing

import httpx

from tests.parts.callers import Device, Table, problem
from tests.parts.rooms import EXAMPLE, running_room
from tests.parts.waiting import eventually


def test_a_player_signs_in_plays_with_bots_tops_up_leaves_and_is_excluded_and_the_books_agree(bank, tmp_path):
    assert len(EXAMPLE.read_text().splitlines()) < 200
    server, books, (_, key) = bank.serve(), tmp_path / "room.db", bank.new_key("room", "play", "manage")
    with running_room(books, server.address, key) as address, httpx.Client(base_url=address, trust_env=False) as http:

        def ask(action, **body):
            return http.post(action, json=body).raise_for_status().json()

        assert ask("sit", choice="Low stakes") == {}
        assert http.post("sign-in", json={"name": " "}).status_code == 400
        assert ask("sign-in", name="Zofia")["balance"] == 2000
        seated = ask("sit", choice="Low stakes")
        assert (seated["balance"], ask("sit", choice="High stakes")["table"]) == (1800, seated["table"])
        assert sorted(seated["names"].values()) == ["Ada (bot)", "Bo (bot)", "Zofia"]
        assert ask("top-up")["balance"] == 1600

        table, player = Table(device := Device(server.http, seated["token"]), seated["table"]), seated["player"]
        assert device.get("/v1/key")["room_url"] == address
        table.via(server).start()  # for the bot, which would take its time
        table.do("place_bet", player=player, round=1, amount=5)
        eventually(lambda: table.get()["phase"] == "cutting")
        winner = table.do("cut", player=player, round=1, position=9)["events"][2]["event"]["winner"]
        balance = 2010 if winner == "punters" else 1995
        assert ask("leave")["balance"] == ask("sign-in", name="zofia")["balance"] == balance

        ask("sit", choice="High stakes")
        ask("top-up")
        refused = http.post("top-up", json={})
        assert (refused.status_code, refused.json()["detail"]) == (400, "Zofia does not have 800 chips.")
        assert ask("exclude").items() >= {"is_excluded": True, "balance": balance}.items()
        assert "table" not in ask("sit", choice="Low stakes")
        assert problem(device.http.get("/v1/key")) == (401, "unauthorized")
        eventually(lambda: not any(each["seats"] for each in server.get("/v1/tables")["items"]))
        ask("look")

    assert "Zofia" not in str(server.pages("/v1/events"))
    with closing(sqlite3.connect(books)) as db, (tmp_path / "ledger.csv").open("w", newline="") as ledger:
        rows = db.execute("SELECT * FROM ledger")
        csv.writer(ledger).writerows([[column[0] for column in rows.description], *rows])
    bank.run("reconcile", tmp_path / "ledger.csv")
