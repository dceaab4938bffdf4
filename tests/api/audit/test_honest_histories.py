"""Whatever befalls an honest operator, no verifier has a finding."""

import json
import random
from contextlib import closing
from datetime import timedelta

import pytest

from polish_bank import evidence
from polish_bank.commands import COMMAND_NAMES
from polish_bank.receipts import claim_of
from polish_bank.records import read_record, replay
from polish_bank_api.access import rotation
from polish_bank_api.audit.journal import line_of, read_journal
from polish_bank_api.play.steps import asked_for
from polish_bank_api.postgres.connect import connect
from tests.game import any_command
from tests.parts.audits import audit_both, keys_of
from tests.parts.callers import next_move
from tests.parts.clocks import DrivenTime
from tests.relay import Relay

GAMES = [
    {"game": "polish_bank/1", "turn_seconds": 4},
    {"game": "polish_bank/2", "turn_seconds": 4, "min_buy_in": 5, "share_room": True},
    {"game": "polish_bank/3", "turn_seconds": 4, "betting_seconds": 3},
]


class Room:
    def __init__(self, bank, time, relay, seed):
        self.bank, self.time, self.rng, self.kept = bank, time, random.Random(seed), []
        self.server = time.app(beacon_url=relay.url)
        self.tables = [self.server.table("ada", "bo", **rules) for rules in GAMES]

    def keep(self, response):
        answer = response.json()
        if signed := answer.get("receipt") or answer["refusal"]:
            self.kept.append(signed)

    def legal_move(self):
        table = self.rng.choice(self.tables)
        name, fields = next_move(self.rng, table.get())
        self.keep(table.send(name, **fields))

    def any_move(self):
        table = self.rng.choice(self.tables)
        records = [read_record(json.dumps(each)) for each in table.records()]
        command = any_command(self.rng, replay(records))
        if (name := COMMAND_NAMES[type(command)]) != "close_table":
            if_match = self.rng.choice([None, None, f'"{len(records)}"', '"1"'])
            self.keep(table.send(name, if_match=if_match, **json.loads(asked_for(table.id, command).request)))

    def ask_for_a_seat(self):
        self.keep(self.server.seat(self.rng.randbytes(4).hex(), chips=self.rng.choice([1, 1, 50]), **GAMES[1], seats=2))

    def wait(self):
        self.time.wait(self.rng.choice([0.5, 2, 5]))
        self.server.tick()
        if (served := self.server.http.get("/v1/checkpoint")).is_success:
            with (self.bank.home / "journal").open("ab") as journal:
                journal.write(line_of(served.content, self.time()))

    def outage(self):
        self.time.jump(self.rng.choice([2, 90]))
        self.wait()

    def rotate(self):
        with connect(self.bank.url) as connection:
            rotation.rotate(connection, self.bank.secrets_file, timedelta())
        self.server.call(self.server.service.secrets.refresh)

    def restart_postgres(self):
        """To the servers, this is the same as a restore that loses nothing."""
        self.bank.sql("""UPDATE recovery SET identity = identity || '{"start": "an earlier one"}'""")
        self.wait()


HAPPENINGS = {
    Room.legal_move: 50,
    Room.any_move: 25,
    Room.ask_for_a_seat: 3,
    Room.wait: 5,
    Room.outage: 2,
    Room.rotate: 2,
    Room.restart_postgres: 2,
}


@pytest.mark.parametrize("seed", range(3))
def test_three_games_with_refusals_rotations_outages_and_restores_have_no_finding(bank, seed):
    with closing(Relay(now=(time := DrivenTime(bank)), holds=False)) as relay:
        room = Room(bank, time, relay, seed)
        for happen in [*room.rng.choices(list(HAPPENINGS), HAPPENINGS.values(), k=200), *HAPPENINGS]:
            happen(room)
        files = [room.server.http.get(f"{table.path}/evidence").content for table in room.tables]
        room.server.kill()

    keys = keys_of(bank)
    result = audit_both(bank, receipts=room.kept, journal=read_journal(bank.home / "journal", keys))
    assert (result.findings, result.obstacles, result.kept_receipts) == ({}, [], len(room.kept))
    assert min(result.signed_refusals, result.rounds, len(keys)) > 1
    for table, file in zip(room.tables, files, strict=True):
        own = [each for each in room.kept if claim_of(each).table_id in (None, table.id)]
        assert evidence.verify(evidence.read_evidence(file), keys, own).findings == []
