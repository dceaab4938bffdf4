"""The way in to the rules: check the command and the time, then ask the table's game."""

from datetime import datetime

from polish_bank.commands import Command, RestartTurn, TimeOut, well_formed
from polish_bank.events import Event
from polish_bank.games import rulebook_of
from polish_bank.refusals import Refusal, refusal
from polish_bank.shuffle import Seeds
from polish_bank.table import Table


def decide(table: Table, command: Command, now: datetime, seeds: Seeds) -> list[Event] | Refusal:
    """The command's events, or why it is refused. A malformed command raises `ValueError`.

    From `table.time_out_at` on, only `TimeOut` is accepted, or `RestartTurn` if that time is a turn's `deadline`.
    """
    command, rulebook = well_formed(command), rulebook_of(table.rules)
    if refused := _out_of_time(table, command, now) or refusal(table, command, rulebook.guards):
        return refused
    return rulebook.consequences(table, command, now, seeds)


def _out_of_time(table: Table, command: Command, now: datetime) -> Refusal | None:
    overdue = table.is_overdue(now)
    if isinstance(command, TimeOut | RestartTurn):
        is_due = overdue and (isinstance(command, TimeOut) or table.deadline is not None)
        return None if is_due else Refusal("time_out_not_due", "No deadline has passed.")
    return Refusal("time_out_due", "The deadline has passed. Decide a TimeOut first.") if overdue else None
