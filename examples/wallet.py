"""A wallet that neither loses a chip nor pays twice, whichever answer is dropped and whenever it is killed.

    python wallet.py wallet.db http://127.0.0.1:8000 KEY deposit PLAYER CHIPS [UNIT]
    python wallet.py wallet.db http://127.0.0.1:8000 KEY join TRANSFER_ID TABLE PLAYER CHIPS
    python wallet.py wallet.db http://127.0.0.1:8000 KEY seat TRANSFER_ID RULES_AS_JSON PLAYER CHIPS
    python wallet.py wallet.db http://127.0.0.1:8000 KEY buy-chips TRANSFER_ID TABLE PLAYER CHIPS
    python wallet.py wallet.db http://127.0.0.1:8000 KEY sync

It prints each balance as PLAYER CHIPS UNIT. A table's chips are of the `unit` in its rules, and units are never mixed.

Money goes in by a debit that is committed before the command is sent. The transfer's id is the command's idempotency
key and its `reference`, so no other wallet may use the same id: take a UUID.

Money comes out only by `player_left` and `chips_cashed_out` on the feed, and only from a stay that one of this wallet's
transfers began. The feed's cursor is saved in the same transaction as the credit. `sync` reads the feed, and
`wallet_receiver.py` has it pushed. Nothing else moves the cursor.
"""

import json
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
CREATE TABLE IF NOT EXISTS balances (
    player TEXT, unit TEXT, chips INTEGER NOT NULL CHECK (chips >= 0), PRIMARY KEY (player, unit));
CREATE TABLE IF NOT EXISTS transfers (
    id TEXT PRIMARY KEY, target TEXT, -- a table's id, or the rules of any table that will do
    player TEXT, chips INTEGER, command TEXT, unit TEXT, state TEXT);
CREATE TABLE IF NOT EXISTS stays (table_id TEXT, player TEXT, unit_if_ours TEXT, PRIMARY KEY (table_id, player));
CREATE TABLE IF NOT EXISTS feed (one INTEGER PRIMARY KEY, cursor TEXT NOT NULL);
INSERT OR IGNORE INTO feed VALUES (1, '');
"""

# Only these are asked for, so that no event which a later release adds can get in the way of a payout.
EVENT_TYPES = ["player_joined", "player_left", "chips_cashed_out"]

# The problem codes that every try of a transfer gets, so that it has not happened and never will. Any other answer
# says nothing about an earlier try: a proxy that forwarded that one may answer this one with a 404 of its own.
NEVER_HAPPENED = {
    "invalid_request",
    "invalid_rules",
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
        self.db.executescript(SCHEMA)
        self.api = httpx.Client(base_url=address, headers={"Authorization": f"Bearer {key}"}, timeout=15)

    def deposit(self, player: str, chips: str | int, unit: str = "chips") -> None:
        add = "INSERT INTO balances VALUES (?, ?, ?) ON CONFLICT DO UPDATE SET chips = chips + excluded.chips"
        self.db.execute(add, [player, unit, int(chips)])

    def join(self, transfer_id: str, table_id: str, player: str, chips: str | int) -> None:
        self.debit("join", transfer_id, str(UUID(table_id)), player, int(chips))
        self.send(transfer_id)

    def seat(self, transfer_id: str, rules: str, player: str, chips: str | int) -> None:
        self.debit("seats", transfer_id, rules, player, int(chips))
        self.send(transfer_id)

    def buy_chips(self, transfer_id: str, table_id: str, player: str, chips: str | int) -> None:
        self.debit("buy-chips", transfer_id, str(UUID(table_id)), player, int(chips))
        self.send(transfer_id)

    def sync(self) -> None:
        self.read_feed()  # first, so that no stuck transfer holds up anyone's winnings
        for [id] in self.db.execute("SELECT id FROM transfers WHERE state = 'pending'").fetchall():
            self.send(id)

    def debit(self, command: str, id: str, target: str, player: str, chips: int) -> None:
        # A transfer that can never be sent would stay debited, so it is turned away first.
        if not re.fullmatch("[!-~]{1,128}", id) or len(player) > 128:
            raise SystemExit("A transfer's id is 1 to 128 visible ASCII characters, and a player's at most 128.")
        if re.fullmatch(r"(.+)(,\1)+", id):
            raise SystemExit("The server would take that id for a header that was sent twice.")
        transfer = (target, player, chips, command)
        known = self.db.execute("SELECT target, player, chips, command FROM transfers WHERE id = ?", [id])
        if earlier := known.fetchone():
            if earlier != transfer:
                raise SystemExit(f"The id {id} belongs to a different transfer.")
            return
        if command == "buy-chips" and not self.stay_is_ours(target, player):  # or it would not come back
            raise SystemExit(f"This wallet has not seated {player} at that table.")
        unit = (json.loads(target).get("unit") or "chips") if command == "seats" else self.unit_of(target)
        with self.transaction():
            self.db.execute("INSERT INTO transfers VALUES (?, ?, ?, ?, ?, ?, 'pending')", [id, *transfer, unit])
            debit = "UPDATE balances SET chips = chips - ? WHERE player = ? AND unit = ? AND chips >= ?"
            if chips < 0 or not self.db.execute(debit, [chips, player, unit, chips]).rowcount:
                raise SystemExit(f"{player} does not have {chips} {unit}.")

    def unit_of(self, table_id: str) -> str:
        response = self.request("GET", f"/v1/tables/{table_id}")
        if not (response.is_success and (table := answer_of(response, "application/json"))):
            raise SystemExit(f"Nothing was debited, as the table cannot be read: {response.text!r}")
        return table["rules"]["unit"]

    def send(self, id: str) -> None:
        """Try to settle a transfer, if it is still pending."""
        query = "SELECT command, target, player, chips, unit FROM transfers WHERE id = ? AND state = 'pending'"
        if not (transfer := self.db.execute(query, [id]).fetchone()):
            return
        command, target, player, chips, unit = transfer
        if command == "buy-chips" and self.stay_is_ours(target, player) is False:
            print(f"Transfer {id} stays pending while another wallet has {player} seated.", file=sys.stderr)
            return
        path, body = f"/v1/tables/{target}/{command}", {"player": player, "chips": chips, "reference": id}
        if command == "seats":
            path, body = "/v1/seats", body | {"rules": json.loads(target)}
        response = self.request("POST", path, json=body, headers={"Idempotency-Key": id})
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
                self.deposit(player, chips, unit)

    def read_feed(self) -> None:
        has_more = True
        while has_more:
            cursor = self.cursor()
            page = self.page_after(cursor)
            has_more = not self.book_page(cursor, page) or page["has_more"]

    def page_after(self, cursor: str) -> dict[str, Any]:
        """A 409 history_changed stops here, on purpose: after a restore, a person must reconcile the books."""
        response = self.request("GET", "/v1/events", params={"cursor": cursor, "type": EVENT_TYPES})
        return response.raise_for_status().json()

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
        stay = [table_id, event.get("player")]
        if event["type"] == "player_joined":
            self.db.execute("INSERT INTO stays VALUES (?, ?, ?)", [*stay, self.unit_if_ours(table_id, event)])
        if event["type"] in ("player_left", "chips_cashed_out"):
            ours = "SELECT unit_if_ours FROM stays WHERE table_id = ? AND player = ? AND unit_if_ours IS NOT NULL"
            for [unit] in self.db.execute(ours, stay).fetchall():
                self.deposit(event["player"], event["chips"], unit)
        if event["type"] == "player_left":
            self.db.execute("DELETE FROM stays WHERE table_id = ? AND player = ?", stay)

    def unit_if_ours(self, table_id: str, joined: dict[str, Any]) -> str | None:
        """The unit of the transfer that began this stay, if it is one of this wallet's."""
        query = """
            SELECT unit FROM transfers WHERE id = ? AND player = ? AND chips = ? AND state <> 'refunded'
            AND (command = 'seats' OR command = 'join' AND target = ?)"""
        found = self.db.execute(query, [joined["reference"], joined["player"], joined["chips"], table_id]).fetchone()
        return found and found[0]

    def stay_is_ours(self, table_id: str, player: str) -> bool | None:
        """None if the player is not at the table. This looks ahead in the feed, and books nothing."""
        booked = """
            SELECT cursor, (SELECT unit_if_ours IS NOT NULL FROM stays WHERE table_id = ? AND player = ?) FROM feed"""
        cursor, is_ours = self.db.execute(booked, [table_id, player]).fetchone()
        page = {"cursor": cursor, "has_more": True}
        while page["has_more"]:
            page = self.page_after(page["cursor"])
            for event in (record["event"] for record in page["items"] if record["table_id"] == table_id):
                if (event["type"], event["player"]) == ("player_joined", player):
                    is_ours = self.unit_if_ours(table_id, event) is not None
                elif (event["type"], event["player"]) == ("player_left", player):
                    is_ours = None
        return None if is_ours is None else bool(is_ours)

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
    if len(sys.argv) < 5 or sys.argv[4] not in ("deposit", "join", "seat", "buy-chips", "sync"):
        raise SystemExit(__doc__)
    wallet = Wallet(*sys.argv[1:4])
    getattr(wallet, sys.argv[4].replace("-", "_"))(*sys.argv[5:])
    for balance in wallet.db.execute("SELECT player, chips, unit FROM balances ORDER BY player, unit"):
        print(*balance)
