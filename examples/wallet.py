"""A wallet that neither loses a chip nor pays twice, whichever answer is dropped and whenever it is killed.

    python wallet.py wallet.db http://127.0.0.1:8000 KEY deposit PLAYER CHIPS
    python wallet.py wallet.db http://127.0.0.1:8000 KEY join TRANSFER_ID TABLE PLAYER CHIPS
    python wallet.py wallet.db http://127.0.0.1:8000 KEY buy-chips TRANSFER_ID TABLE PLAYER CHIPS
    python wallet.py wallet.db http://127.0.0.1:8000 KEY sync

Money goes in by a debit that is committed before the command is sent. The transfer's id is the command's idempotency
key and its `reference`, so no other wallet may use the same id: take a UUID.

Money comes out only by `player_left` and `chips_cashed_out` on the feed, and only from a stay that one of this wallet's
transfers began. The feed's cursor is saved in the same transaction as the credit. `sync` reads the feed, and
`wallet_receiver.py` has it pushed.
"""

import re
import sqlite3
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any
from uuid import UUID

import httpx

SCHEMA = """
CREATE TABLE IF NOT EXISTS balances (player TEXT PRIMARY KEY, chips INTEGER NOT NULL CHECK (chips >= 0));
CREATE TABLE IF NOT EXISTS transfers (
    id TEXT PRIMARY KEY, table_id TEXT, player TEXT, chips INTEGER, state TEXT, command TEXT);
CREATE TABLE IF NOT EXISTS stays (table_id TEXT, player TEXT, is_ours BOOLEAN, PRIMARY KEY (table_id, player));
CREATE TABLE IF NOT EXISTS feed (one INTEGER PRIMARY KEY, cursor TEXT NOT NULL);
INSERT OR IGNORE INTO feed VALUES (1, '');
"""

# Only these are asked for, so that no event which a later release adds can get in the way of a payout.
EVENT_TYPES = ["player_joined", "player_left", "chips_cashed_out"]

# The problem codes that every try of a transfer gets, so that it has not happened and never will. Any other answer
# says nothing about an earlier try: a proxy that forwarded that one may answer this one with a 404 of its own.
NEVER_HAPPENED = {
    "invalid_request",
    "table_not_found",
    "table_closed",
    "already_seated",
    "table_full",
    "seat_unavailable",
    "not_seated",
    "chip_limit",
    "buy_in_too_small",
    "leaving",
}


class Wallet:
    def __init__(self, path: str, address: str, key: str) -> None:
        self.db = sqlite3.connect(path, isolation_level=None, timeout=30)
        columns = [name for [name] in self.db.execute("SELECT name FROM pragma_table_info('transfers')")]
        if columns and "command" not in columns:  # such a file does not say whose stays are open
            raise SystemExit(f"{path} is from an older wallet. Cash its players out with that, and start a new file.")
        self.db.executescript(SCHEMA)
        self.api = httpx.Client(base_url=address, headers={"Authorization": f"Bearer {key}"}, timeout=15)

    def deposit(self, player: str, chips: str | int) -> None:
        add = "INSERT INTO balances VALUES (?, ?) ON CONFLICT (player) DO UPDATE SET chips = chips + excluded.chips"
        self.db.execute(add, [player, int(chips)])

    def join(self, transfer_id: str, table_id: str, player: str, chips: str | int) -> None:
        self.debit("join", transfer_id, str(UUID(table_id)), player, int(chips))
        self.send(transfer_id)

    def buy_chips(self, transfer_id: str, table_id: str, player: str, chips: str | int) -> None:
        self.read_feed()  # to know whose stay it is now
        self.debit("buy-chips", transfer_id, str(UUID(table_id)), player, int(chips))
        self.send(transfer_id)

    def sync(self) -> None:
        self.read_feed()  # first, so that no stuck transfer holds up anyone's winnings
        for [id] in self.db.execute("SELECT id FROM transfers WHERE state = 'pending'").fetchall():
            self.send(id)

    def debit(self, command: str, id: str, table_id: str, player: str, chips: int) -> None:
        # A transfer that can never be sent would stay debited, so it is turned away first.
        if not re.fullmatch("[!-~]{1,128}", id) or len(player) > 128:
            raise SystemExit("A transfer's id is 1 to 128 visible ASCII characters, and a player's at most 128.")
        transfer = (table_id, player, chips, command)
        with self.transaction():
            known = self.db.execute("SELECT table_id, player, chips, command FROM transfers WHERE id = ?", [id])
            if earlier := known.fetchone():
                if earlier != transfer:
                    raise SystemExit(f"The id {id} belongs to a different transfer.")
                return
            if command == "buy-chips" and not self.stay_is_ours(table_id, player):  # or it would not come back
                raise SystemExit(f"This wallet has not seated {player} at that table.")
            debit = "UPDATE balances SET chips = chips - :chips WHERE player = :player AND chips >= :chips"
            if chips < 0 or not self.db.execute(debit, {"player": player, "chips": chips}).rowcount:
                raise SystemExit(f"{player} does not have {chips} chips.")
            self.db.execute("INSERT INTO transfers VALUES (?, ?, ?, ?, 'pending', ?)", [id, *transfer])

    def send(self, id: str) -> None:
        """Try to settle a transfer, if it is still pending."""
        query = "SELECT command, table_id, player, chips FROM transfers WHERE id = ? AND state = 'pending'"
        if not (transfer := self.db.execute(query, [id]).fetchone()):
            return
        command, table_id, player, chips = transfer
        if command == "buy-chips" and self.stay_is_ours(table_id, player) is False:
            print(f"Transfer {id} stays pending while another wallet has {player} seated.", file=sys.stderr)
            return
        body = {"player": player, "chips": chips, "reference": id}
        response = self.request("POST", f"/v1/tables/{table_id}/{command}", json=body, headers={"Idempotency-Key": id})
        if response.is_success and "receipt" in answer_of(response, "application/json"):
            state = "seated"
        elif answer_of(response, "application/problem+json").get("code") in NEVER_HAPPENED:
            state = "refunded"
        else:
            print(f"Transfer {id} stays pending: {response.status_code} {response.text!r}", file=sys.stderr)
            return
        with self.transaction():
            settle = "UPDATE transfers SET state = ? WHERE id = ? AND state = 'pending'"
            if self.db.execute(settle, [state, id]).rowcount and state == "refunded":
                self.deposit(player, chips)

    def read_feed(self) -> None:
        has_more = True
        while has_more:
            cursor = self.cursor()
            # A 409 history_changed stops here, on purpose: after a restore, a person must reconcile the books.
            response = self.request("GET", "/v1/events", params={"cursor": cursor, "type": EVENT_TYPES})
            page = response.raise_for_status().json()
            has_more = not self.book_page(cursor, page) or page["has_more"]

    def cursor(self) -> str:
        return self.db.execute("SELECT cursor FROM feed").fetchone()[0]

    def book_page(self, previous_cursor: str, page: dict[str, Any]) -> bool:
        """False if the page does not follow the saved cursor, as when another copy of this wallet has booked it."""
        with self.transaction():
            move = "UPDATE feed SET cursor = ? WHERE cursor = ?"
            if not self.db.execute(move, [page["cursor"], previous_cursor]).rowcount:
                return False
            for record in page["items"]:
                self.book(record["table_id"], record["event"])
        return True

    def book(self, table_id: str, event: dict[str, Any]) -> None:
        """The feed also has other wallets' stays, perhaps of the same player at the same table."""
        fields = event | {"table_id": table_id}
        if event["type"] == "player_joined":
            begin_stay = """
                INSERT INTO stays SELECT :table_id, :player, EXISTS (
                    SELECT 1 FROM transfers
                    WHERE id = :reference AND table_id = :table_id AND player = :player AND chips = :chips
                      AND command = 'join' AND state <> 'refunded')"""
            self.db.execute(begin_stay, fields)
        if event["type"] in ("player_left", "chips_cashed_out") and self.stay_is_ours(table_id, event["player"]):
            self.deposit(event["player"], event["chips"])
        if event["type"] == "player_left":
            self.db.execute("DELETE FROM stays WHERE table_id = :table_id AND player = :player", fields)

    def stay_is_ours(self, table_id: str, player: str) -> bool | None:
        """None if the player is not at the table, as far as the feed has been read."""
        query = "SELECT is_ours FROM stays WHERE table_id = ? AND player = ?"
        stay = self.db.execute(query, [table_id, player]).fetchone()
        return None if stay is None else bool(stay[0])

    def request(self, method: str, path: str, **options: object) -> httpx.Response:
        """Repeat the very same request while the server is out of reach."""
        while True:
            try:
                response = self.api.request(method, path, **options)
                if response.status_code not in (502, 503, 504):
                    return response
                time.sleep(1)
            except httpx.TransportError:
                time.sleep(0.1)

    @contextmanager
    def transaction(self) -> Iterator[None]:
        self.db.execute("BEGIN IMMEDIATE")
        with self.db:
            yield


def answer_of(response: httpx.Response, media_type: str) -> dict[str, Any]:
    """The response's JSON if it is of that type, and otherwise nothing."""
    return response.json() if response.headers.get("Content-Type", "").startswith(media_type) else {}


if __name__ == "__main__":
    if len(sys.argv) < 5 or sys.argv[4] not in ("deposit", "join", "buy-chips", "sync"):
        raise SystemExit(__doc__)
    wallet = Wallet(*sys.argv[1:4])
    getattr(wallet, sys.argv[4].replace("-", "_"))(*sys.argv[5:])
    for player, chips in wallet.db.execute("SELECT player, chips FROM balances ORDER BY player"):
        print(player, chips)
