"""A whole card room: sign-in, a wallet, bots, and /play in a frame. Its one page is card_room.html.

    python card_room.py 9000                                      in a sandbox, which is deleted afterwards
    python card_room.py room.db http://127.0.0.1:8000 KEY 9000    with a key that has the scopes play and manage

A name is all that it asks for, so add your own sign-in before the chips are real. Every call blocks the one event loop.
That is slow for a crowd, but nobody is ever seated twice.
"""

import asyncio
import logging
import random
import signal
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path
from uuid import uuid4

from granian.server.embed import Server
from litestar import Litestar, Request, Response, get, post
from litestar.exceptions import ClientException
from litestar.middleware.session.server_side import ServerSideSessionConfig
from msgspec import json
from wallet import Wallet

HOUSE = {"share_room": True, "max_bank_rounds": 6, "rake_bps": 500, "turn_seconds": 60, "idle_seconds": 900}
STAKES = {
    "Low stakes": HOUSE | {"game": "polish_bank/2", "deposit": 50},
    "High stakes": HOUSE | {"game": "polish_bank/2", "deposit": 200, "min_bet": 10},
    "Beacon table": HOUSE | {"game": "polish_bank/3", "deposit": 50, "betting_seconds": 10},
}
BOTS, WELCOME_CHIPS, DEPOSITS_IN_A_BUY_IN = {"bot-1": "Ada (bot)", "bot-2": "Bo (bot)"}, 2000, 4
BOTS_PACE_SECONDS = {"place_bet": 1, "cut": 1, "sit_in": 1, "open_bank": 4, "start_round": 4}
MEMBERS = "CREATE TABLE IF NOT EXISTS members (name PRIMARY KEY COLLATE NOCASE, player, is_excluded)"
wallet: Wallet


def tables_of(player: str) -> list[dict]:
    return wallet.api.get("/v1/tables", params={"player": player}).raise_for_status().json()["items"]


def buy_in(player: str, rules: dict, table_id: str | None = None) -> None:
    """A seat, or more chips at that table. A bot's come from the house, through the same books."""
    chips = DEPOSITS_IN_A_BUY_IN * rules["deposit"]
    if player in BOTS:
        with wallet.db:
            wallet.deposit(player, chips)
    command, target = ("buy-chips", table_id) if table_id else ("seats", json.encode(rules).decode())
    wallet.buy_in(command, str(uuid4()), target, player, chips)


def send(table: dict, command: str, **body: object) -> dict:
    path = f"/v1/tables/{table['id']}/{command.replace('_', '-')}"
    return wallet.call("POST", path, json=body, headers={"Idempotency-Key": str(uuid4())})


def act(player: str, action: str, choice: str) -> None:
    tables = tables_of(player)
    if action == "sit" and choice in STAKES and not tables:
        for each in *BOTS, player:
            if not any(STAKES[choice].items() <= table["rules"].items() for table in tables_of(each)):
                buy_in(each, STAKES[choice])
    elif action == "top-up" and tables:
        buy_in(player, tables[0]["rules"], tables[0]["id"])
    elif action == "leave" and tables:
        send(tables[0], "leave", player=player)
    elif action == "exclude":
        with wallet.db:
            wallet.db.execute("UPDATE members SET is_excluded = true WHERE player = ?", [player])
        wallet.api.post("/v1/removals", json={"player": player, "note": "At their own request."}).raise_for_status()
        wallet.api.post("/v1/player-tokens/revoke", json={"player": player}).raise_for_status()


@post("/{action:str}", status_code=200)
async def room(request: Request, action: str, data: dict[str, str]) -> dict:
    """Does what the page asks, and answers with all that it shows. Other players and the log see only an id."""
    if action == "sign-in":
        if not 0 < len(name := data.get("name", "").strip()) <= 30 or not name.isprintable():
            raise ClientException("Type a name of up to 30 characters.")
        with wallet.db:
            if wallet.db.execute("INSERT OR IGNORE INTO members VALUES (?, ?, 0)", [name, new := uuid4().hex]).rowcount:
                wallet.deposit(new, WELCOME_CHIPS)
        request.set_session({"name": name})
    if not (account := wallet.row("SELECT * FROM members WHERE name = ?", request.session.get("name"))):
        return {}
    name, player, is_excluded = account
    try:
        act(player, "exclude" if is_excluded else action, data.get("choice", ""))
        wallet.sync()
    except SystemExit as why:  # which is how the wallet refuses
        raise ClientException(str(why).replace(player, name)) from None
    balance = wallet.row("SELECT chips FROM balances WHERE player = ?", player)[0]
    stakes = {title: DEPOSITS_IN_A_BUY_IN * rules["deposit"] for title, rules in STAKES.items()}
    view = {"name": name, "balance": balance, "stakes": stakes, "is_excluded": bool(is_excluded or action == "exclude")}
    if view["is_excluded"] or not (tables := tables_of(player)):
        return view
    token = wallet.api.post("/v1/player-tokens", json={"player": player, "room_url": str(request.base_url)})
    named = "SELECT name FROM members WHERE player = ?"
    names = {seat["player"]: row[0] for seat in tables[0]["seats"] if (row := wallet.row(named, seat["player"]))}
    play = str(wallet.api.base_url.join("play"))
    return view | token.raise_for_status().json() | {"play": play, "table": tables[0]["id"], "names": BOTS | names}


@get("/")
async def page() -> Response:
    return Response(Path(__file__).with_suffix(".html").read_bytes(), media_type="text/html")


def move_bot(bot: str, table: dict, quiet_seconds: float) -> None:
    """While every person sits out, so do the bots. The table then closes as idle, and pays everyone out."""
    chips = {seat["player"]: seat["chips"] for seat in table["seats"]}
    people = {seat["status"] for seat in table["seats"] if seat["player"] not in BOTS}
    moves = [each for each in table["actions"] if each["player"] == bot and each["command"] in BOTS_PACE_SECONDS]
    if not people:
        send(table, "leave", player=bot)
    elif people == {"sitting_out"} and not table["bets"]:
        return
    elif chips[bot] < table["rules"]["deposit"]:
        buy_in(bot, table["rules"], table["id"])
    elif moves and quiet_seconds >= BOTS_PACE_SECONDS[command := moves[0]["command"]]:
        body = {}
        if field := {"place_bet": "amount", "cut": "position"}.get(command):
            number = random.randint(moves[0]["min"], moves[0]["max"])
            body = {field: number, "round": table["round"], "entropy": uuid4().hex}
        send(table, command, player=bot, **body)


async def keep_bots_playing() -> None:
    changes: dict[str, tuple[int, float]] = {}  # by table: its version, and when that was first seen
    while await asyncio.sleep(0.3, True):
        try:
            for bot in BOTS:
                for table in tables_of(bot):
                    if changes.get(table["id"], (0,))[0] != table["version"]:
                        changes[table["id"]] = table["version"], time.monotonic()
                    move_bot(bot, table, time.monotonic() - changes[table["id"]][1])
        except (Exception, SystemExit) as error:  # the server may be away for a while
            print("The bots must wait:", error, file=sys.stderr)
            await asyncio.sleep(3)


async def serve(path: str, address: str, key: str, port: str) -> None:
    global wallet
    wallet = Wallet(path, address, key)
    wallet.db.execute(MEMBERS)
    app = Litestar([page, room], middleware=[ServerSideSessionConfig().middleware])
    logging.getLogger("httpx").setLevel(logging.WARNING)
    print(f"The card room is at http://127.0.0.1:{port}/ and its wallet is {path}. Press Ctrl-C to stop.", flush=True)
    bots = asyncio.create_task(keep_bots_playing())
    await Server(app, port=int(port), interface="asginl", log_enabled=False).serve()
    bots.cancel()


def serve_in_a_sandbox(port: str) -> None:
    command = [sys.executable, "-m", "polish_bank_api", "serve", "--sandbox", "--port", "0", "--quiet"]
    with tempfile.TemporaryDirectory() as folder, subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as bank:
        try:
            asyncio.run(serve(f"{folder}/room.db", bank.stdout.readline().split()[-1], "pb_sandbox", port))
        finally:
            bank.terminate()


if __name__ == "__main__":
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that the sandbox is stopped too
    with suppress(KeyboardInterrupt):
        match sys.argv[1:]:
            case [port]:
                serve_in_a_sandbox(port)
            case [path, address, key, port]:
                asyncio.run(serve(path, address, key, port))
            case _:
                sys.exit(__doc__)
