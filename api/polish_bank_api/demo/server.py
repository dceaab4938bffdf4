"""A server for the demo, and a table on it as the bots see it."""

import subprocess
import sys
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import httpx
import msgspec

from polish_bank import Command, Record
from polish_bank.commands import COMMAND_NAMES
from polish_bank.games import Game, rulebook_named
from polish_bank.records import advance
from polish_bank_api.access.sandbox_keys import API_KEY
from polish_bank_api.errors import UnusableError

Json = dict[str, Any]


@contextmanager
def serving(key: str | None) -> Iterator[httpx.Client]:
    """With a key, on the user's own database. Otherwise in a sandbox: the log is for ever, and wallets pay from it."""
    command = [
        sys.executable,
        "-m",
        "polish_bank_api",
        "serve",
        "--port",
        "0",
        "--quiet",
        *([] if key else ["--sandbox"]),
    ]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, start_new_session=True) as server:
        try:
            if not server.stdout or not (first_line := server.stdout.readline()):
                raise UnusableError("The demo's server did not start.")
            headers = {"Authorization": f"Bearer {key or API_KEY}"}
            with httpx.Client(base_url=first_line.split()[-1], headers=headers, timeout=30, trust_env=False) as api:
                yield api
        finally:
            server.terminate()


class DemoTable:
    """`state` is the fold of the `records` that have been read so far."""

    def __init__(self, api: httpx.Client, game: Game, rules: Json, own_rules: Json) -> None:
        """Of `own_rules`, it takes those that the game has."""
        self.api = api
        rules = rules | {name: value for name, value in own_rules.items() if name in rulebook_named(game).own_rules}
        body = {"rules": {"game": game, "unit": "demo"} | rules, "labels": {"demo": "true"}}
        self.records = msgspec.convert(self.post("/v1/tables", body)["events"], list[Record])
        self.state = advance(None, self.records[0])
        self.path = f"/v1/tables/{self.state.id}"

    def send(self, command: Command) -> None:
        """A refusal is no error, since a person or the clock may have been quicker."""
        route = COMMAND_NAMES[type(command)].replace("_", "-")
        self.post(f"{self.path}/{route}", msgspec.to_builtins(command), may_be_refused=True)

    def skip_the_wait(self) -> None:
        self.post(f"/v1/sandbox/tables/{self.state.id}/time-out", {"version": len(self.records)}, may_be_refused=True)

    def read_on(self) -> list[Record]:
        """The new records."""
        page = self.api.get(f"{self.path}/events", params={"after": len(self.records), "limit": 1000})
        new = msgspec.convert(page.raise_for_status().json()["items"], list[Record])
        for record in new:
            self.state = advance(self.state, record)
        self.records += new
        return new

    def post(self, path: str, body: Json, *, may_be_refused: bool = False) -> Json:
        response = self.api.post(path, json=body, headers={"Idempotency-Key": str(uuid.uuid4())})
        answer: Json = response.json()
        if response.is_error and not (may_be_refused and response.status_code == httpx.codes.CONFLICT):
            raise UnusableError(answer["detail"])
        return answer
