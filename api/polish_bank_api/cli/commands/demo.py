"""Play a few banks through the real API, and tell the story."""

import random
import subprocess
import sys
import tempfile
import uuid
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

import click
import httpx
import msgspec

import polish_bank as pb
from polish_bank import Record
from polish_bank.commands import COMMAND_NAMES
from polish_bank.games import Game, rulebook_named
from polish_bank.records import advance
from polish_bank_api.access import api_keys, keys
from polish_bank_api.bots import Bots, Style, top_up
from polish_bank_api.cli.frame import Command
from polish_bank_api.cli.options import GAME
from polish_bank_api.cli.terminal import say
from polish_bank_api.disputes.story import story
from polish_bank_api.errors import UnusableError
from polish_bank_api.settings import database, scratch_environment
from polish_bank_api.tables import state, views

PLAYERS: dict[str, Style] = {"ada": "random", "bo": "bold", "cy": "timid"}
DEPOSIT = 40
HOUSE_RULES = {"share_room": True, "max_bank_rounds": 6, "rake_bps": 1000}  # for a game that has them
Json = dict[str, Any]


@click.command(cls=Command)
@click.option("--banks", default=3, type=click.IntRange(1, 1000), help="How many banks to play to their handover.")
@click.option("--keep", is_flag=True, help="Play in your own database, for good, and not in a scratch one.")
@click.option("--game", default="polish_bank/1", type=GAME, help="Game 2 adds passing and a rake.")
def demo(banks: int, keep: bool, game: Game) -> bool:
    """Play a few banks through the real API, and tell the story.

    Then rebuild the table from its stored events, and show that the two agree.
    """
    own_rules = {name: value for name, value in HOUSE_RULES.items() if name in rulebook_named(game).own_rules}
    with _server(keep) as client:
        rules = {"game": game, "deposit": DEPOSIT, "unit": "demo"} | own_rules
        [created] = _post(client, "/v1/tables", {"rules": rules, "labels": {"demo": "true"}})
        path = f"/v1/tables/{created.table_id}"
        for line in story(_play(client, path, created, banks)):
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
            say(f"Next: polish-bank replay {served['id']} --player bo")
        return agree


def _play(client: httpx.Client, path: str, created: Record, banks: int) -> Iterator[Record]:
    yield created
    table, bots = advance(None, created), Bots(PLAYERS, random.Random())
    while banks:
        unseated = [pb.Join(player, top_up(table.rules)) for player in PLAYERS if not table.seat_of(player)]
        command = unseated[0] if unseated else bots.choose(table)
        route = COMMAND_NAMES[type(command)].replace("_", "-")
        for record in _post(client, f"{path}/{route}", msgspec.to_builtins(command)):
            yield record
            table = advance(table, record)
            banks -= isinstance(record.event, pb.BankHandedOver) and record.event.old_banker is not None


def _post(client: httpx.Client, path: str, body: Json) -> list[Record]:
    response = client.post(path, json=body, headers={"Idempotency-Key": str(uuid.uuid4())})
    if response.is_error:
        raise UnusableError(response.json()["detail"])
    return msgspec.convert(response.json()["events"], list[Record])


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
