"""What a pause, a drain and a removal mean for one table. `plan.py` asks these in their turn. No I/O."""

from polish_bank import Command, Join, OpenBank, PlaceBet, StartRound, TableCreated, VoidRound
from polish_bank_api.errors import ProblemError
from polish_bank_api.log.controls import Pause
from polish_bank_api.play.requests import BetsBarredError, Cancel, Move, NotStored
from polish_bank_api.tables.state import State

DRAINED = "The table was drained."
_REMOVED = "A player with a stake in the round was removed."
_RETRY_SECONDS = 2


def stopped_by(pause: Pause, command: Command | TableCreated | Cancel) -> ProblemError | None:
    """A pause stops whatever would begin something new. Open rounds can finish, and anyone can leave."""
    if not (pause.since and isinstance(command, TableCreated | Join | OpenBank | StartRound)):
        return None
    detail = f"The room is paused: {pause.message}" if pause.message else "The room is paused."
    return ProblemError("paused", detail, retry_after_seconds=_RETRY_SECONDS)


def must_close(state: State) -> bool:
    return state.controls.drained_after is not None and not state.table.bets and state.table.phase != "closed"


def bets_are_barred(state: State) -> bool:
    return state.controls.barred_round == state.table.round and state.table.phase == "betting"


def void_for(move: Move, state: State) -> VoidRound | None:
    """Game 3 allows no void once a bet is down, so there the round is dealt."""
    table = state.table
    if not (move.is_removal and table.has_stake_in_round(getattr(move.command, "player", ""))) or table.rules.beacon:
        return None
    return VoidRound(round=table.round, note=move.note or _REMOVED)


def turn_away(move: Move, state: State) -> NotStored | None:
    table, command = state.table, move.command
    if move.is_removal:
        seat = table.seat_of(getattr(command, "player", None))
        return NotStored() if seat is None or seat.status == "leaving" else None
    if isinstance(command, Join) and state.is_draining and move.seats:
        return NotStored()
    if isinstance(command, Join) and state.is_draining and table.phase != "closed":
        detail = "This table closes when its round ends. Nothing was stored: play at another."
        return NotStored(ProblemError("table_draining", detail, retry_after_seconds=_RETRY_SECONDS))
    if isinstance(command, PlaceBet) and bets_are_barred(state):
        return NotStored(BetsBarredError())
    return None
