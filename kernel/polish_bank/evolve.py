"""The fold. It records what an event says and never judges it: that is for `decide` and the audit."""

from collections.abc import Iterable
from datetime import datetime

from polish_bank.commands import well_formed
from polish_bank.events import Event, RoundStarted, TableCreated
from polish_bank.games import rulebook_named, rulebook_of
from polish_bank.rules import Rules
from polish_bank.table import Table


def new_table(table_id: str, rules: Rules, now: datetime) -> Table:
    """An empty table. Raises `ValueError` if the rules are outside their limits."""
    return begin(table_id, TableCreated(rules=well_formed(rules), labels={}), now)


def begin(table_id: str, event: Event, at: datetime) -> Table:
    """The table that a `table_created` or a `round_started` states."""
    if not isinstance(event, RoundStarted | TableCreated):
        raise ValueError(f"A fold begins at table_created or round_started, not at {event!r}")
    return rulebook_of(event.rules).begin(table_id, event, at)


def evolve(table: Table, event: Event, at: datetime) -> Table:
    """The table after one event, which occurred `at` that time."""
    return rulebook_named(table.rules.game).evolve(table, event, at)


def fold(table: Table, events: Iterable[Event], at: datetime) -> Table:
    """The table after one command's events."""
    for event in events:
        table = evolve(table, event, at)
    return table
