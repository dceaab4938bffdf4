"""`polish-bank demo`: a few banks through a real server and database."""

import random
import subprocess
import sys
import tempfile
import uuid
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

import httpx
import msgspec

from polish_bank import Record
from polish_bank.rules import Game
from polish_bank_api.access import api_keys, keys
from polish_bank_api.cli.terminal import say
from polish_bank_api.disputes.story import story
from polish_bank_api.errors import UnusableError
from polish_bank_api.settings import database, scratch_environment
from polish_bank_api.tables import state, views

PLAYERS = ["ada", "bo", "cy"]
CHIPS, DEPOSIT = 500, 40
HOUSE_RULES = {"game": "polish_bank/2", "share_room": True, "max_bank_rounds": 6, "rake_bps": 1000}
Json = dict[str, Any]


def demo(banks: int, keep: bool, game: Game) -> bool:
    with _server(keep) as client:
        rules = {"deposit": DEPOSIT, "unit": "demo"} | (HOUSE_RULES if game == HOUSE_RULES["game"] else {})
        created = _post(client, "/v1/tables", {"rules": rules, "labels": {"demo": "true"}})
        path = f"/v1/tables/{created['table']['id']}"
        answers = _play(client, path, created, banks)
        for line in story(msgspec.convert(record, Record) for answer in answers for record in answer["events"]):
            say(line)

        served = client.get(path).json()
        stored = list(_stored_records(client, path))
        folded = state.follow(served["id"], None, state.read(served["id"], stored))
        rebuilt = msgspec.json.decode(msgspec.json.encode(views.table_view(folded)))
        agree: bool = rebuilt == served
        say()
        say(f"{'Served by the API:':28}{_position(served)}")
        say(f"{f'Rebuilt from {len(stored)} events:':28}{_position(rebuilt)}")
        say("The two agree, field for field." if agree else "THE TWO DIFFER.", colour="green" if agree else "red")
        if keep:
            say(f"Next: polish-bank replay {served['id']} --player {PLAYERS[1]}")
        return agree


def _play(client: httpx.Client, path: str, answer: Json, banks: int) -> Iterator[Json]:
    """Each answer in turn. The moves come from the table's `actions`, so no rule is repeated here."""
    yield answer
    for player in PLAYERS:
        yield (answer := _post(client, f"{path}/join", {"player": player, "chips": CHIPS}))
    while banks:
        command, body = _next_move(answer["table"])
        yield (answer := _post(client, f"{path}/{command.replace('_', '-')}", body))
        banks -= sum(bool(record["event"].get("old_banker")) for record in answer["events"])


def _next_move(table: Json) -> tuple[str, Json]:
    action, round = table["actions"][0], table["round"]
    command, body = action["command"], {"player": action["player"]}
    poorest, *_, richest = sorted(table["seats"], key=lambda seat: seat["chips"])
    offered = {each["command"] for each in table["actions"]}
    if command == "place_bet":
        if "pass_round" in offered and table["bets"] and random.random() < 1 / 3:
            return "pass_round", body | {"round": round}
        return command, body | {"round": round, "amount": random.randint((action["max"] + 1) // 2, action["max"])}
    if command == "cut":
        position = random.randint(1, action["max"])
        return command, body | {"round": round, "position": position, "entropy": str(uuid.uuid4())}
    if command not in ("open_bank", "start_round") or poorest["chips"] == 0:
        return "buy_chips", {"player": poorest["player"], "chips": CHIPS}
    if command == "open_bank" and "cash_out" in offered and richest["chips"] > CHIPS:
        return "cash_out", {"player": richest["player"], "chips": richest["chips"] - CHIPS}
    return command, body


def _post(client: httpx.Client, path: str, body: Json) -> Json:
    response = client.post(path, json=body, headers={"Idempotency-Key": str(uuid.uuid4())})
    answer: Json = response.json()
    if response.is_error:
        raise UnusableError(answer["detail"])
    return answer


def _stored_records(client: httpx.Client, path: str) -> Iterator[bytes]:
    page: Json = {"cursor": "", "has_more": True}
    while page["has_more"]:
        page = client.get(f"{path}/events", params={"cursor": page["cursor"]}).raise_for_status().json()
        yield from map(msgspec.json.encode, page["items"])


def _position(table: Json) -> str:
    seats = ", ".join(f"{seat['player']} {seat['chips']}" for seat in table["seats"])
    return f"version {table['version']}, {seats}, bank {table['bank']}"


@contextmanager
def _server(keep: bool) -> Iterator[httpx.Client]:
    """The log is for ever and wallets pay out from it, so the demo gets a database of its own unless told to keep."""
    with ExitStack() as stack:
        scratch = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="polish-bank-demo-")))
        if keep:
            connection = stack.enter_context(database(create=True))
            key_id, token = api_keys.create_key(connection, "demo", ["play"])
            stack.callback(keys.revoke_key, connection, key_id)
        server = stack.enter_context(
            subprocess.Popen(
                [sys.executable, "-m", "polish_bank_api", "serve", "--port", "0", "--quiet"],
                env=None if keep else scratch_environment(scratch),
                stdout=subprocess.PIPE,
                text=True,
                start_new_session=True,
            )
        )
        stack.callback(server.terminate)
        if not server.stdout or not (first_line := server.stdout.readline()):
            raise UnusableError("The demo's server did not start.")
        token = token if keep else (scratch / "api-key").read_text()
        headers = {"Authorization": f"Bearer {token}"}
        with httpx.Client(base_url=first_line.split()[-1], headers=headers, timeout=30, trust_env=False) as client:
            yield client
