"""A wallet that neither loses a chip nor pays twice, whichever answer is dropped and whenever it is killed.

    python wallet.py wallet.db http://127.0.0.1:8000 KEY deposit PLAYER CHIPS
    python wallet.py wallet.db http://127.0.0.1:8000 KEY join TRANSFER_ID TABLE PLAYER CHIPS
    python wallet.py wallet.db http://127.0.0.1:8000 KEY sync

Money goes in by a debit that is committed before `join` is sent, under the transfer's id as idempotency key.
Money comes out only by `player_left` on the feed, whose cursor is saved in the same transaction as the credit.
"""

import re
import sqlite3
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from uuid import UUID

import httpx

SCHEMA = """
CREATE TABLE IF NOT EXISTS balances (player TEXT PRIMARY KEY, chips INTEGER NOT NULL CHECK (chips >= 0));
CREATE TABLE IF NOT EXISTS transfers (id TEXT PRIMARY KEY, table_id TEXT, player TEXT, chips INTEGER, state TEXT);
CREATE TABLE IF NOT EXISTS feed (one INTEGER PRIMARY KEY, cursor TEXT NOT NULL);
INSERT OR IGNORE INTO feed VALUES (1, '');
"""
# The join has not happened, and never will. A 401 or 403 says nothing about an earlier try.
NEVER_JOINED = (400, 404, 409)


class Wallet:
    def __init__(self, path: str, address: str, key: str) -> None:
        self.db = sqlite3.connect(path, isolation_level=None, timeout=30)
        self.db.executescript(SCHEMA)
        self.api = httpx.Client(base_url=address, headers={"Authorization": f"Bearer {key}"}, timeout=15)

    def deposit(self, player: str, chips: str | int) -> None:
        add = "INSERT INTO balances VALUES (?, ?) ON CONFLICT (player) DO UPDATE SET chips = chips + excluded.chips"
        self.db.execute(add, [player, int(chips)])

    def join(self, transfer_id: str, table_id: str, player: str, chips: str | int) -> None:
        # A transfer that can never be sent would stay debited, so it is turned away first.
        if not re.fullmatch("[!-~]{1,128}", transfer_id) or len(player) > 128:
            raise SystemExit("A transfer's id is 1 to 128 visible ASCII characters, and a player's at most 128.")
        with self.transaction():
            transfer = [transfer_id, str(UUID(table_id)), player, int(chips)]
            if self.db.execute("INSERT OR IGNORE INTO transfers VALUES (?, ?, ?, ?, 'pending')", transfer).rowcount:
                debit = "UPDATE balances SET chips = chips - :chips WHERE player = :player AND chips >= :chips"
                if int(chips) < 0 or not self.db.execute(debit, {"player": player, "chips": int(chips)}).rowcount:
                    raise SystemExit(f"{player} does not have {chips} chips.")
        self.send_pending()

    def sync(self) -> None:
        while self.credit_next_page():  # first, so that no stuck transfer holds up anyone's winnings
            pass
        self.send_pending()

    def send_pending(self) -> None:
        pending = self.db.execute("SELECT id, table_id, player, chips FROM transfers WHERE state = 'pending'")
        for id, table_id, player, chips in pending.fetchall():
            body = {"player": player, "chips": chips, "reference": id}
            response = self.request("POST", f"/v1/tables/{table_id}/join", json=body, headers={"Idempotency-Key": id})
            refused = response.status_code in NEVER_JOINED
            if not (refused or response.is_success):
                print(f"Transfer {id} stays pending: {response.text}", file=sys.stderr)
                continue
            with self.transaction():
                settle = "UPDATE transfers SET state = ? WHERE id = ? AND state = 'pending'"
                if self.db.execute(settle, ["refunded" if refused else "seated", id]).rowcount and refused:
                    self.deposit(player, chips)

    def credit_next_page(self) -> bool:
        [[cursor]] = self.db.execute("SELECT cursor FROM feed")
        # A 409 history_changed stops here, on purpose: after a restore, a person must reconcile the books.
        page = self.request("GET", "/v1/events", params={"cursor": cursor}).raise_for_status().json()
        with self.transaction():
            if not self.db.execute("UPDATE feed SET cursor = ? WHERE cursor = ?", [page["cursor"], cursor]).rowcount:
                return True  # another copy of the wallet has credited this page
            for record in page["items"]:
                event = record["event"]
                if event["type"] == "player_left" and self.has_funded(record["table_id"], event["player"]):
                    self.deposit(event["player"], event["chips"])
        return page["has_more"]

    def has_funded(self, table_id: str, player: str) -> bool:
        """The feed also has tables that are none of this wallet's business."""
        funded = "SELECT 1 FROM transfers WHERE table_id = ? AND player = ? AND state <> 'refunded'"
        return bool(self.db.execute(funded, [table_id, player]).fetchone())

    def request(self, method: str, path: str, **options: object) -> httpx.Response:
        """Repeat the very same request while the server is out of reach."""
        while True:
            try:
                response = self.api.request(method, path, **options)
                if response.status_code not in (502, 503, 504):
                    return response
                time.sleep(int(response.headers.get("Retry-After", 1)))
            except httpx.TransportError:
                time.sleep(0.1)

    @contextmanager
    def transaction(self) -> Iterator[None]:
        self.db.execute("BEGIN IMMEDIATE")
        with self.db:
            yield


if __name__ == "__main__":
    if len(sys.argv) < 5 or sys.argv[4] not in ("deposit", "join", "sync"):
        raise SystemExit(__doc__)
    wallet = Wallet(*sys.argv[1:4])
    getattr(wallet, sys.argv[4])(*sys.argv[5:])
    for player, chips in wallet.db.execute("SELECT player, chips FROM balances ORDER BY player"):
        print(player, chips)
