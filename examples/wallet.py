"""A wallet that loses no chip and pays none twice. Run `python wallet.py wallet.db http://127.0.0.1:8000 KEY COMMAND`.

COMMAND is `deposit PLAYER CHIPS [UNIT]`, `join ID TABLE PLAYER CHIPS`, `seat ID RULES_AS_JSON PLAYER CHIPS`,
`buy-chips ID TABLE PLAYER CHIPS` or `sync`. ID is a new UUID. It prints each balance as PLAYER CHIPS UNIT.
"""

import json
import re
import sqlite3
import sys
import time
from contextlib import suppress

import httpx

SCHEMA = """CREATE TABLE IF NOT EXISTS feed AS SELECT '' AS cursor;
CREATE TABLE IF NOT EXISTS balances (player, unit, chips, PRIMARY KEY (player, unit));
CREATE TABLE IF NOT EXISTS transfers (id PRIMARY KEY, target, player, chips, command, unit, state);
CREATE TABLE IF NOT EXISTS seats (table_id, player, stay, PRIMARY KEY (table_id, player));
CREATE TABLE IF NOT EXISTS ledger (player, amount, unit, reference, table_id, version); -- for polish-bank reconcile"""
PATHS = {"seats": "/v1/seats", "join": "/v1/tables/{}/join", "buy-chips": "/v1/tables/{}/buy-chips"}
STATES = {"accepted": "seated", "refused": "refunded", "cancelled": "refunded"}


class Wallet:
    def __init__(self, path: str, address: str, key: str) -> None:
        self.db = sqlite3.connect(path, timeout=30)
        self.db.executescript(SCHEMA)
        self.api = httpx.Client(base_url=address, headers={"Authorization": f"Bearer {key}"}, timeout=10)

    def buy_in(self, command: str, id: str, target: str, player: str, chips: int) -> None:
        """Rule 1: commit the debit, and send the buy-in. After any answer but a receipt, cancel it."""
        if chips < 0 or not re.fullmatch(r"[\w.:-]{1,128}", id, re.ASCII):
            sys.exit("The chips must not be negative, and the id must be like a UUID.")
        terms = {"rules": json.loads(target)} if command == "seats" else {}
        rules = (terms or self.call("GET", f"/v1/tables/{target}")).get("rules") or sys.exit("The table is unreadable.")
        if command == "buy-chips":
            seat = self.row("SELECT stay FROM seats WHERE (table_id, player) = (lower(?), ?)", target, player)
            [terms["stay"]] = seat or sys.exit(f"This wallet has not seated {player} at that table.")
        transfer = (id, target, player, chips, command, unit := rules.get("unit") or "chips")
        with self.db:
            if self.db.execute("INSERT OR IGNORE INTO transfers VALUES (?,?,?,?,?,?, 'pending')", transfer).rowcount:
                self.book(player, -chips, unit, id, None, None)
            elif self.row("SELECT * FROM transfers WHERE id = ?", id)[:-1] != transfer:
                sys.exit(f"The id {id} belongs to a different transfer.")
        body = {"player": player, "chips": chips, "reference": id} | terms
        answer = self.call("POST", PATHS[command].format(target), json=body, headers={"Idempotency-Key": id})
        self.settle(id, {"outcome": "accepted", "table_id": answer["table"]["id"]} if "receipt" in answer else None)

    def settle(self, id: str, result: dict | None = None) -> None:
        """Without a result, a cancellation gets one. If that fails too, the buy-in stays pending."""
        _, target, player, chips, command, unit, _ = self.row("SELECT * FROM transfers WHERE id = ?", id)
        cancellation = {"idempotency_key": id, "path": PATHS[command].format(target)}
        result = result or self.call("POST", "/v1/cancellations", json=cancellation)
        state = STATES.get(result.get("outcome"), "pending")
        with self.db:
            changed = self.db.execute("UPDATE transfers SET state = ? WHERE (id, state) = (?, 'pending')", [state, id])
            if changed.rowcount and state == "refunded":
                self.book(player, chips, unit, id, None, None)
            if changed.rowcount and state == "seated" and command != "buy-chips":
                self.db.execute("REPLACE INTO seats VALUES (?, ?, ?)", [result["table_id"], player, id])

    def sync(self) -> None:
        """Read the transfers to their end, and then give up on any buy-in that is still pending."""
        has_more = True
        while has_more:
            [cursor] = self.row("SELECT cursor FROM feed")
            if "items" not in (page := self.call("GET", "/v1/transfers", params={"cursor": cursor})):
                sys.exit(f"The transfers cannot be read: {page}")  # after a restore, a person must reconcile the books
            has_more = not self.book_page(cursor, page) or page["has_more"]
        for [id] in self.db.execute("SELECT id FROM transfers WHERE state = 'pending'").fetchall():
            self.settle(id)

    def book_page(self, previous_cursor: str, page: dict) -> bool:
        """Rule 2: credit each cash-out from a stay of ours. False if the page does not follow the saved cursor."""
        is_ours = "SELECT true FROM transfers WHERE (id, player) = (?, ?) AND state <> 'refunded'"
        with self.db:
            moved = self.db.execute("UPDATE feed SET cursor = ? WHERE cursor = ?", [page["cursor"], previous_cursor])
            for item in page["items"]:
                if moved.rowcount and item["type"] == "cash_out" and self.row(is_ours, item["stay"], item["player"]):
                    self.book(item["player"], item["chips"], item["unit"], None, item["table_id"], item["version"])
        return moved.rowcount == 1

    def book(self, player: str, amount: int, unit: str, *names: object) -> None:
        self.deposit(player, amount, unit)
        self.db.execute("INSERT INTO ledger VALUES (?, ?, ?, ?, ?, ?)", [player, amount, unit, *names])

    def deposit(self, player: str, chips: int, unit: str = "chips") -> None:
        add = "INSERT INTO balances VALUES (?, ?, ?) ON CONFLICT DO UPDATE SET chips = chips + excluded.chips"
        if self.row(f"{add} RETURNING chips < 0", player, unit, chips)[0]:
            sys.exit(f"{player} does not have {-chips} {unit}.")  # which rolls the transaction back

    def row(self, query: str, *params: object) -> tuple | None:
        return self.db.execute(query, params).fetchone()

    def call(self, method: str, path: str, **options: object) -> dict:
        """The JSON of a 200. It tries a few times if the server is out of reach."""
        for _ in range(10):
            with suppress(httpx.TransportError, ValueError):
                if (response := self.api.request(method, path, **options)).status_code < 500:
                    return response.json() if response.status_code == 200 else {"error": response.text}
            time.sleep(0.2)
        return {"error": "The server is out of reach."}


if __name__ == "__main__":
    wallet = Wallet(*sys.argv[1:4]) if len(sys.argv) > 4 else sys.exit(__doc__)
    match sys.argv[4:]:
        case ["deposit", player, chips, *unit]:
            wallet.deposit(player, int(chips), *unit)
            wallet.db.commit()
        case ["join" | "seat" | "buy-chips" as command, id, target, player, chips]:
            wallet.buy_in("seats" if command == "seat" else command, id, target.rstrip("/"), player, int(chips))
        case ["sync"]:
            wallet.sync()
        case _:
            sys.exit(__doc__)
    for balance in wallet.db.execute("SELECT player, chips, unit FROM balances ORDER BY player, unit"):
        print(*balance)
