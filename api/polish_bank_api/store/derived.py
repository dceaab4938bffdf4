"""What a command changes in the look-ups. Writing, checking and rebuilding them all start from `derive`."""

from collections.abc import Mapping, Sequence
from datetime import datetime

from msgspec import Struct

from polish_bank.events import BetPlaced, Event, PlayerJoined, PlayerLeft, RoundStarted, TableClosed, TableCreated
from polish_bank.table import Table


class Change(Struct, omit_defaults=True):
    """A row for the SQL function derive(). Each group of fields is set together, or not at all."""

    table_id: str
    # round_players, and with `version` also rounds
    round: int | None = None
    started_at: datetime | None = None
    player: str | None = None
    version: int | None = None
    # lobby
    open: bool | None = None
    free_seats: int | None = None
    players: list[str] | None = None
    labels: list[str] | None = None
    # deadlines
    retimed: bool = False
    deadline: datetime | None = None


def derive(
    before: Table, events: Sequence[Event], after: Table, version: int, labels: Mapping[str, str]
) -> Change | None:
    """The change that one command makes, if any. `version` is the table's afterwards."""
    change, first = Change(after.id), events[0]
    if isinstance(first, BetPlaced):
        change.round, change.started_at, change.player = first.round, before.turn_began, first.player
    elif isinstance(first, RoundStarted):
        change.round, change.started_at, change.player = first.round, after.turn_began, first.banker
        change.version = version
    elif isinstance(first, (TableCreated, PlayerJoined)) or isinstance(events[-1], (PlayerLeft, TableClosed)):
        change.open, change.free_seats = after.phase != "closed", after.free_seats
        change.players = [seat.player for seat in after.seats]
        change.labels = [f"{key}:{value}" for key, value in sorted(labels.items())]
    if after.deadline != before.deadline:
        change.retimed, change.deadline = True, after.deadline
    return change if change.retimed or change.player is not None or change.open is not None else None
