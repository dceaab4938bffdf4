"""The way in to the rules: check the command and the time, then ask the table's game."""

from datetime import datetime

from polish_bank.commands import COMMAND_NAMES, Command, Join, RestartTurn, TimeOut, well_formed
from polish_bank.events import Event
from polish_bank.games import rulebook_of
from polish_bank.games.rulebook import Guards
from polish_bank.refusals import Refusal
from polish_bank.shuffle import Seeds
from polish_bank.table import Table


def decide(table: Table, command: Command, now: datetime, seeds: Seeds) -> list[Event] | Refusal:
    """The command's events, or why it is refused. A malformed command raises `ValueError`.

    From `table.time_out_at` on, only `TimeOut` is accepted, or `RestartTurn` if that time is a turn's `deadline`.
    """
    command = well_formed(command)
    return refusal_of(table, command, now) or rulebook_of(table.rules).consequences(table, command, now, seeds)


def refusal_of(table: Table, command: Command, now: datetime) -> Refusal | None:
    """Why the rules refuse a well-formed command, if they do."""
    rulebook = rulebook_of(table.rules)
    if refused := _out_of_time(table, command, now) or _ask_guards(table, command, rulebook.guards):
        return refused
    return rulebook.too_soon(table, command, now) if rulebook.too_soon else None


def _out_of_time(table: Table, command: Command, now: datetime) -> Refusal | None:
    overdue = table.is_overdue(now)
    if isinstance(command, TimeOut | RestartTurn):
        is_due = overdue and (isinstance(command, TimeOut) or table.deadline is not None)
        return None if is_due else Refusal("time_out_not_due", "No deadline has passed.")
    return Refusal("time_out_due", "The deadline has passed. Decide a TimeOut first.") if overdue else None


def _ask_guards(table: Table, command: Command, guards: Guards) -> Refusal | None:
    if table.phase == "closed":
        return Refusal("table_closed", "The table is closed for good. Play at another.")
    if (guard := guards.get(type(command))) is None:
        return Refusal(
            "wrong_game", f"This table plays {table.rules.game}, which has no {COMMAND_NAMES[type(command)]}."
        )
    player = getattr(command, "player", None)
    if player is not None and type(command) is not Join and table.seat_of(player) is None:
        return Refusal("not_seated", f"{player} is not at this table. Join it first.")
    return guard(table, command)
