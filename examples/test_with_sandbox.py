"""Tests to copy into your own project. They need `polish-bank` on the PATH, pytest and httpx, and they never sleep.

pytest test_with_sandbox.py
"""

import subprocess
from uuid import uuid4

import httpx
import pytest


@pytest.fixture(scope="session")
def api():
    """One sandbox serves every test, since tables are independent. Its first line ends with its address."""
    command = ["polish-bank", "serve", "--sandbox", "--port", "0", "--quiet"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as sandbox:
        try:
            address = sandbox.stdout.readline().split()[-1]
            with httpx.Client(base_url=address, headers={"Authorization": "Bearer pb_sandbox"}, timeout=30) as client:
                yield client
        finally:
            sandbox.terminate()  # not kill, so that it removes its database


class Table:
    """Ada holds a bank of 100, and Bo has 500 chips to bet against it."""

    def __init__(self, api, **rules):
        self.api = api
        self.post("/v1/tables", rules={"deposit": 100} | rules)
        self.send("join", player="ada", chips=500)
        self.send("join", player="bo", chips=500)
        self.send("open-bank", player="ada")

    def post(self, path, **body):
        """Keeps the table that a command leaves, and gives its events by type."""
        response = self.api.post(path, json=body, headers={"Idempotency-Key": str(uuid4())})
        assert response.is_success, response.text
        self.state = response.json()["table"]
        return {record["event"]["type"]: record["event"] for record in response.json()["events"]}

    def send(self, command, **body):
        return self.post(f"/v1/tables/{self.state['id']}/{command}", **body)

    def bet(self, amount):
        self.send("start-round", player="ada")
        self.send("place-bet", player="bo", round=self.state["round"], amount=amount)

    def play_round(self, amount, winner):
        self.bet(amount)
        self.api.post(f"/v1/sandbox/tables/{self.state['id']}/next-deal", json={"winner": winner}).raise_for_status()
        return self.send("cut", player="bo", round=self.state["round"], position=17, entropy=str(uuid4()))

    def time_out(self):
        return self.post(f"/v1/sandbox/tables/{self.state['id']}/time-out", version=self.state["version"])

    def chips(self, player):
        return next(seat["chips"] for seat in self.state["seats"] if seat["player"] == player)


def test_the_punters_win(api):
    table = Table(api)
    events = table.play_round(20, winner="punters")
    assert events["round_settled"]["payouts"] == [{"player": "bo", "stake": 20, "returned": 60}]
    assert (table.chips("bo"), table.state["bank"]) == (540, 60)


def test_the_bank_breaks(api):
    table = Table(api)
    handover = table.play_round(50, winner="punters")["bank_handed_over"]
    assert (handover["reason"], handover["paid_out"], table.state["banker"]) == ("broken", 0, "bo")


def test_a_bank_that_has_tripled_plays_one_last_round(api):
    table = Table(api)
    for amount in 50, 75, 75:
        table.play_round(amount, winner="banker")
    assert (table.state["bank"], table.state["last_round"]) == (300, True)
    handover = table.play_round(10, winner="banker")["bank_handed_over"]
    assert (handover["reason"], handover["paid_out"], table.chips("ada")) == ("last_round", 310, 710)


def test_the_clock_cuts_for_a_player_who_times_out(api):
    table = Table(api, turn_seconds=600)
    table.bet(20)
    assert "round_settled" in table.time_out()
    round = api.get(f"/v1/tables/{table.state['id']}/rounds/1").json()
    assert (round["cutter"], round["cut"]["player"]) == ("bo", None)


def test_a_cash_out_reaches_the_feed(api):
    table = Table(api)
    cursor = api.get("/v1/events", params={"start": "now"}).json()["cursor"]
    table.send("leave", player="bo")
    page = api.get("/v1/events", params={"cursor": cursor, "type": "player_left", "wait": 10}).json()
    assert [(record["event"]["player"], record["event"]["chips"]) for record in page["items"]] == [("bo", 500)]
