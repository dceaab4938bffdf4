"""Calling the API as a backend or a device does."""

import json
import random
import uuid
from types import SimpleNamespace

from tests.game import random_move
from tests.parts.waiting import eventually


class Api:
    """Ways to call the service, through the client in `http`."""

    def get(self, path, **params):
        return self.http.get(path, params=params or None).raise_for_status().json()

    def pages(self, path, **params):
        """Every item of a list, and the cursor at its end."""
        items, page = [], {"has_more": True, "cursor": params.pop("cursor", "")}
        while page["has_more"]:
            page = self.get(path, cursor=page["cursor"], **params)
            items += page["items"]
        return items, page["cursor"]

    def table(self, *players, labels=None, **rules):
        """A new table, with these players seated and 1,000 chips each."""
        created = self.http.post("/v1/tables", json={"rules": {"deposit": 100} | rules, "labels": labels})
        table = Table(self, created.raise_for_status().json()["table"]["id"])
        for player in players:
            table.do("join", player=player, chips=1000)
        return table

    def device(self, player, **fields):
        """The same service, as a player's own device calls it."""
        made = self.http.post("/v1/player-tokens", json={"player": player} | fields)
        return Device(self.http, made.raise_for_status().json()["token"])

    def order(self, path, **body):
        """One of the operator's controls, which must succeed."""
        response = self.http.post(path, json=body)
        assert response.status_code == 200, response.text
        return response.json()

    def cancel(self, key, path):
        return self.http.post("/v1/cancellations", json={"idempotency_key": key, "path": path})

    def seat(self, player, key=None, chips=1000, labels=None, **rules):
        body = {"player": player, "chips": chips, "rules": {"deposit": 100} | rules, "labels": labels}
        return self.http.post("/v1/seats", json=body, headers={"Idempotency-Key": key or str(uuid.uuid4())})


class Device(Api):
    """Another client's connections, with a credential of its own."""

    def __init__(self, client, token):
        self.token, headers = token, {"Authorization": f"Bearer {token}"}

        def with_token(call):
            return lambda *args, **options: call(*args, **options | {"headers": headers | options.get("headers", {})})

        calls = "get", "post", "request", "stream"
        self.http = SimpleNamespace(**{name: with_token(getattr(client, name)) for name in calls})


class Table:
    def __init__(self, server, id):
        self.server, self.id, self.path = server, id, f"/v1/tables/{id}"

    def via(self, server):
        return Table(server, self.id)

    def send(self, command, key=None, if_match=None, **fields):
        headers = {"Idempotency-Key": key or str(uuid.uuid4())} | ({"If-Match": if_match} if if_match else {})
        return self.server.http.post(f"{self.path}/{command.replace('_', '-')}", json=fields, headers=headers)

    def do(self, command, key=None, **fields):
        response = self.send(command, key, **fields)
        assert response.status_code == 200, response.text
        return response.json()

    def get(self, **params):
        return self.server.get(self.path, **params)

    def records(self):
        return self.server.pages(f"{self.path}/events", limit=1000)[0]

    def start(self):
        table = self.get()
        if table["phase"] == "awaiting_deposit":
            self.do("open_bank", player=table["banker"])
        return self.do("start_round", player=table["banker"])["table"]

    def bet(self, **bets):
        """Bring the table as far as the cut, with these bets down."""
        table = self.start()
        for player, amount in bets.items():
            table = self.do("place_bet", player=player, round=table["round"], amount=amount)["table"]
        for player in table.get("undecided", ()):
            table = self.do("pass_round", player=player, round=table["round"])["table"]
        if table["phase"] == "betting":
            table = self.do("close_betting", player=table["banker"], round=table["round"])["table"]
        return table

    def round(self, **bets):
        table = self.bet(**bets)
        return self.do("cut", player=table["cutter"], round=table["round"], position=5, entropy=uuid.uuid4().hex)

    def await_deal(self):
        """Game 3's open round, once it has ended."""
        path = f"{self.path}/rounds/{self.get()['round']}"
        return eventually(lambda: (round := self.server.get(path))["status"] != "open" and round)

    def play_at_random(self, moves, seed=0):
        """Make that many legal moves, and give each answer."""
        rng, table, answers = random.Random(seed), self.get(), []
        for _ in range(moves):
            name, fields = next_move(rng, table)
            answers.append(self.do(name, **fields))
            table = answers[-1]["table"]
        return answers


def next_move(rng, table):
    seated = [seat["player"] for seat in table["seats"]]
    return random_move(rng, table["actions"], seated, table["round"], table["rules"]["deposit"])


def problem(response):
    """A problem document's status and code."""
    assert response.headers["content-type"] == "application/problem+json", response.text
    document = response.json()
    assert document["status"] == response.status_code
    assert document["detail"]
    return response.status_code, document["code"]


def messages(response):
    """The fields of each server-sent message that has data."""
    fields, rest = {}, b""
    for chunk in response.iter_bytes():
        *lines, rest = (rest + chunk).split(b"\n")
        for line in lines:
            name, _, value = line.decode().partition(": ")
            if line:
                fields[name] = value
            else:
                if "data" in fields:
                    yield fields | {"data": json.loads(fields["data"])}
                fields = {}
