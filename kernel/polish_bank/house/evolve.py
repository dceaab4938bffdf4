"""What the fold records at a game 2 table, after it has moved the chips as in any game."""

from datetime import datetime

from msgspec.structs import replace

from polish_bank.events import (
    BankHandedOver,
    Event,
    LeaveRequested,
    PlayerJoined,
    PlayerLeft,
    PlayerSatIn,
    PlayerSatOut,
    PunterPassed,
    RoundSettled,
    RoundStarted,
    Status,
)
from polish_bank.table import Table


def begin(table: Table, event: Event, at: datetime) -> Table:
    """Complete the table that a `table_created` or a `round_started` states."""
    if isinstance(event, RoundStarted):
        table = replace(table, bank_rounds=event.bank_rounds or 0, undecided=table.able_punters)
    return replace(table, last_record_at=at)


def evolve(before: Table, table: Table, event: Event, at: datetime) -> Table:
    """`table` is `before` with the traditional part of the event recorded."""
    match event:
        case PlayerJoined() | PlayerSatIn():
            table = _with_status(table, event.player, "playing")
        case PlayerSatOut():
            table = _with_status(table, event.player, "sitting_out")
        case LeaveRequested():
            table = replace(_with_status(table, event.player, "leaving"), leave_requests=(*table.leave_requests, event))
        case PlayerLeft():
            waiting = tuple(request for request in table.leave_requests if request.player != event.player)
            table = replace(table, leave_requests=waiting)
        case PunterPassed():
            table = replace(table, undecided=tuple(player for player in table.undecided if player != event.player))
        case RoundSettled():
            table = replace(table, bank_rounds=table.bank_rounds + 1)
        case BankHandedOver():
            table = replace(table, bank_rounds=0, idle_turns=0)  # this clock never rests

    if table.banker is None and table.phase != "closed":
        table = replace(table, phase="waiting" if table.seats else "empty")
    if table.turn_clock_runs and not before.turn_clock_runs:
        table = replace(table, turn_began=at)
    return replace(table, undecided=_still_undecided(table), last_record_at=at)


def _still_undecided(table: Table) -> tuple[str, ...]:
    if table.phase != "betting":
        return ()
    return tuple(player for player in table.able_punters if player in table.undecided and not table.has_bet(player))


def _with_status(table: Table, player: str, status: Status) -> Table:
    seats = tuple(replace(seat, status=status) if seat.player == player else seat for seat in table.seats)
    return replace(table, seats=seats)
