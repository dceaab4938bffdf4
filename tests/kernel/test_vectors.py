import json
from datetime import timedelta
from pathlib import Path

import msgspec
import pytest

import polish_bank as pb
from polish_bank.commands import COMMANDS_BY_NAME
from polish_bank.records import Head, seal
from polish_bank.shuffle import commitment, shuffle
from tests.game import START


def vectors(name):
    return [json.loads(line) for line in (Path(__file__).parents[1] / "vectors" / name).read_bytes().splitlines()]


class GivenSeed:
    seed = None

    def commit(self, table_id, round):
        return commitment(self.seed), "example"

    def reveal(self, table_id, round, seed_ref):
        return self.seed


@pytest.mark.parametrize("vector", vectors("shuffles.jsonl"))
def test_the_shuffle_gives_the_worked_pack(vector):
    seed = bytes.fromhex(vector["seed"])
    assert commitment(seed) == vector["commitment"]
    assert shuffle(vector["pack"], seed, vector["table_id"], vector["round"], vector["entropy"]) == vector["cards"]


def test_sealing_gives_the_worked_records():
    expected = vectors("records.jsonl")
    created, *joined = [msgspec.convert(record, pb.Record) for record in expected]
    first, head = seal(Head(created.table_id), [created.event], created.occurred_at, "lobby")
    rest, head = seal(head, [record.event for record in joined], created.occurred_at, "lobby")
    assert [json.loads(record) for record in first + rest] == expected
    assert head == Head(created.table_id, 3, expected[-1]["hash"])


@pytest.mark.parametrize("name", ["game-52.jsonl", "game-32.jsonl"])
def test_the_worked_games_play_out_event_for_event(name):
    header, *steps = vectors(name)
    table, seeds = pb.new_table(header["table_id"], pb.Rules(**header["rules"]), START), GivenSeed()
    for step in steps:
        if "seed" in step:
            seeds.seed = bytes.fromhex(step["seed"])
        decided = pb.decide(table, COMMANDS_BY_NAME[step["command"]](**step["fields"]), START, seeds)
        if "refused" in step:
            assert decided.code in step["refused"], step
        else:
            assert json.loads(msgspec.json.encode(decided)) == step["events"]
            table = pb.fold(table, decided, START)


@pytest.mark.parametrize("name", ["game2-plain.jsonl", "game2-house.jsonl"])
def test_the_worked_games_with_house_rules_play_out_with_their_clocks(name):
    def at(milliseconds):
        return None if milliseconds is None else START + timedelta(milliseconds=milliseconds)

    header, *steps = vectors(name)
    table, seeds = pb.new_table(header["table_id"], pb.Rules(**header["rules"]), START), GivenSeed()
    assert msgspec.to_builtins(table.rules) == header["rules"]
    for step in steps:
        if "seed" in step:
            seeds.seed = bytes.fromhex(step["seed"])
        decided = pb.decide(table, COMMANDS_BY_NAME[step["command"]](**step["fields"]), at(step["at_ms"]), seeds)
        if "refused" in step:
            assert decided.code in step["refused"], step
        else:
            assert json.loads(msgspec.json.encode(decided)) == step["events"]
            table = pb.fold(table, decided, at(step["at_ms"]))
            expected = step["phase"], at(step["deadline_ms"]), at(step["closes_at_ms"])
            assert (table.phase, table.deadline, table.closes_at) == expected, step
