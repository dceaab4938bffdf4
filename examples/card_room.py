"""A card room's whole backend. It handles sign-in and money, and the player's device does the rest.

    python card_room.py room.db http://127.0.0.1:8000 KEY 9000
    curl -u ada:her-password -X POST http://127.0.0.1:9000/play

The answer has the API's address, the player's table and their token. The device asks again for a new token, or for a
new seat after leaving. A name that is new opens an account with some free chips. Put TLS in front of it.
"""

import base64
import hashlib
import hmac
import json
import os
import sys
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, HTTPServer
from uuid import uuid4

from wallet import Wallet

RULES = json.dumps({"game": "polish_bank/2", "deposit": 100, "share_room": True, "idle_seconds": 900})
WELCOME_CHIPS, BUY_IN = 1000, 500
ACCOUNTS = "CREATE TABLE IF NOT EXISTS accounts (name TEXT PRIMARY KEY, player TEXT, salt BLOB, hash BLOB)"


def sign_in(wallet: Wallet, name: str, password: str) -> str | None:
    """The player's id. Other players see it, and it stays in the log for ever, so it says nothing about them."""
    known = wallet.db.execute("SELECT player, salt, hash FROM accounts WHERE name = ?", [name]).fetchone()
    player, salt, expected = known or (uuid4().hex[:12], os.urandom(16), None)
    given = hashlib.scrypt(password.encode(), salt=salt, n=2**14, r=8, p=5)
    if known:
        return player if hmac.compare_digest(given, expected) else None
    with wallet.db:
        wallet.db.execute("INSERT INTO accounts VALUES (?, ?, ?, ?)", [name, player, salt, given])
        wallet.deposit(player, WELCOME_CHIPS)
    return player


def table_of(wallet: Wallet, player: str) -> str | None:
    tables = wallet.api.get("/v1/tables", params={"player": player}).raise_for_status().json()["items"]
    return tables[0]["id"] if tables else None


def play(wallet: Wallet, player: str) -> tuple[HTTPStatus, dict[str, str]]:
    try:
        wallet.sync()  # credits what they have cashed out, and settles any buy-in that a crash interrupted
    except SystemExit as why:
        return HTTPStatus.SERVICE_UNAVAILABLE, {"error": str(why)}
    if not table_of(wallet, player):
        try:
            wallet.buy_in("seats", str(uuid4()), RULES, player, BUY_IN)
        except SystemExit as refusal:
            return HTTPStatus.PAYMENT_REQUIRED, {"error": str(refusal)}
    if not (table_id := table_of(wallet, player)):
        return HTTPStatus.SERVICE_UNAVAILABLE, {"error": "No seat could be had. Try again."}
    token = wallet.api.post("/v1/player-tokens", json={"player": player}).raise_for_status().json()
    return HTTPStatus.OK, token | {"api": str(wallet.api.base_url), "table_id": table_id}


def answer(wallet: Wallet, authorization: str) -> tuple[HTTPStatus, dict[str, str]]:
    try:
        name, password = base64.b64decode(authorization.removeprefix("Basic ")).decode().split(":", 1)
    except ValueError:
        return HTTPStatus.UNAUTHORIZED, {"error": "Send a name and a password."}
    if not (player := sign_in(wallet, name, password)):
        return HTTPStatus.UNAUTHORIZED, {"error": "That is the wrong password."}
    return play(wallet, player)


def main(path: str, address: str, key: str, port: str) -> None:
    wallet = Wallet(path, address, key)
    wallet.db.execute(ACCOUNTS)

    class Handler(BaseHTTPRequestHandler):
        timeout = 15

        def do_POST(self) -> None:
            status, body = answer(wallet, self.headers.get("Authorization", ""))
            self.send_response(status)
            self.send_header("Content-Type", "application/json")
            self.end_headers()
            self.wfile.write(json.dumps(body).encode())

    HTTPServer(("127.0.0.1", int(port)), Handler).serve_forever()  # one request at a time, so nobody is seated twice


if __name__ == "__main__":
    if len(sys.argv) != 5:
        raise SystemExit(__doc__)
    main(*sys.argv[1:])
