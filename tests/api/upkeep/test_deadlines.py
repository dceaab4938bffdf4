"""A command writes the table's row in `lobby` only when it must. That shortcut is tested against the long way."""

from datetime import timedelta
from functools import partial

from hypothesis import given, settings
from hypothesis import strategies as st
from msgspec.structs import replace

import polish_bank as pb
from polish_bank.commands import COMMANDS_BY_NAME
from polish_bank_api.access.callers import Caller
from polish_bank_api.log import table_rows
from polish_bank_api.play import steps
from tests.game import BEACON, GAME_3, SIGNER, START, TABLE_ID, Game, as_fields, random_move
from tests.kernel.test_invariants import house_rules, rules
from tests.parts.clocks import ManualTime

CALLER = Caller("test")


@settings(max_examples=300, derandomize=True, deadline=None, database=None)
@given(
    rules=st.builds(dict.__or__, rules(), st.just({}) | house_rules() | st.just(GAME_3)),
    seed=st.integers(0, 2**32),
    moves=st.lists(st.sampled_from(["play"] * 4 + ["wait", "look", "time out", "restart"]), max_size=60),
)
def test_whatever_the_rules_and_the_commands_the_row_is_right_and_the_clock_finds_every_time_out(rules, seed, moves):
    game, now, row = Game(seed), START, None
    terms, asked = pb.TableCreated(pb.Rules(**rules), {}), steps.asked_at_no_table("any", {})
    sealed = partial(steps.step, caller=CALLER, signer=SIGNER, asked=asked)
    step = sealed(steps.before_creation(TABLE_ID, terms, now), terms, [terms], at=now)
    written = step.entry.table_row
    for move in [*moves, "wait"]:
        table = step.after.table
        if written:
            row, stored, written = written.deadline, written, None
        assert replace(stored, deadline=None) == replace(table_rows.row_of(table, {}), deadline=None)
        assert (row is None) == (table.due_at is None)
        assert row is None or row <= table.due_at

        if move == "wait" or table.phase == "closed":
            now += timedelta(seconds=0.7)
        elif move == "look":
            row = table.due_at if row and row <= now else row
        else:
            if table.phase == "dealing" and move != "play":
                now, command = max(now, table.deals_at), pb.Deal(table.round, BEACON.sign(table.beacon_round))
            elif table.is_overdue(now) or (move != "play" and table.time_out_at):
                now = max(now, table.time_out_at)
                command = pb.RestartTurn() if move == "restart" and table.deadline else pb.TimeOut()
            else:
                offered, seated = list(map(as_fields, pb.actions(table))), [seat.player for seat in table.seats]
                name, fields = random_move(game.random, offered, seated, table.round, table.rules.deposit)
                command = COMMANDS_BY_NAME[name](**fields)
            step = sealed(step.after, command, pb.decide(table, command, now, game.seeds), at=now)
            written = step.entry.table_row


def test_a_table_that_nobody_plays_at_closes_when_it_has_been_idle(bank):
    app = bank.app(now=(time := ManualTime()))
    tables = [app.table(*players, game="polish_bank/2", turn_seconds=1, idle_seconds=3) for players in ([], ["ada"])]
    bank.run("audit")
    time.wait(3)
    app.tick()
    assert [table.get()["phase"] for table in tables] == ["closed", "closed"]
