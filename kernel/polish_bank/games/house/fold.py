"""Game 2's fold: the traditional one, and then who is playing, who is undecided, and the rake."""

from datetime import datetime
from typing import assert_never

from msgspec.structs import replace

from polish_bank import events
from polish_bank.events import Event, RoundStarted, Status, TableCreated
from polish_bank.games.house import clock
from polish_bank.games.house.rules import able_punters
from polish_bank.games.traditional import fold as traditional
from polish_bank.table import Table


def begin(table_id: str, event: TableCreated | RoundStarted, at: datetime) -> Table:
    table = traditional.begin(table_id, event, at)
    if isinstance(event, RoundStarted):
        table = replace(table, bank_rounds=event.bank_rounds or 0, undecided=able_punters(table))
    return replace(table, last_record_at=at)


def evolve(before: Table, event: Event, at: datetime) -> Table:
    if isinstance(event, RoundStarted | TableCreated):
        return begin(before.id, event, at)
    table = traditional.evolve(before, event, at)
    match event:  # the commonest first
        case (
            events.BetPlaced()
            | events.BettingClosed()
            | events.PackCut()
            | events.CardsDealt()
            | events.BankOpened()
            | events.ChipsBought()
            | events.RoundVoided()
            | events.TurnRestarted()
            | events.TableClosed()
        ):
            pass
        case events.RoundSettled():
            table = replace(table, bank_rounds=table.bank_rounds + 1)
        case events.PunterPassed():
            table = replace(table, undecided=tuple(player for player in table.undecided if player != event.player))
        case events.BankHandedOver():  # idle turns are not counted, since this clock never rests
            table = replace(table, bank=table.bank - (event.rake or 0), bank_rounds=0, idle_turns=0)
        case events.PlayerJoined() | events.PlayerSatIn():
            table = _with_status(table, event.player, "playing")
        case events.PlayerSatOut():
            table = _with_status(table, event.player, "sitting_out")
        case events.LeaveRequested():
            table = replace(_with_status(table, event.player, "leaving"), leave_requests=(*table.leave_requests, event))
        case events.PlayerLeft():
            waiting = tuple(request for request in table.leave_requests if request.player != event.player)
            table = replace(table, leave_requests=waiting)
        case events.ChipsCashedOut():
            table = replace(table, seats=traditional.credit(table.seats, event.player, -event.chips))
        case _:
            assert_never(event)
    if table.banker is None and table.phase != "closed":
        table = replace(table, phase="waiting" if table.seats else "empty")
    if clock.runs(table) and not clock.runs(before):
        table = replace(table, turn_began=at)
    return replace(table, undecided=_still_undecided(table), last_record_at=at)


def _still_undecided(table: Table) -> tuple[str, ...]:
    if table.phase != "betting":
        return ()
    return tuple(player for player in able_punters(table) if player in table.undecided and not table.has_bet(player))


def _with_status(table: Table, player: str, status: Status) -> Table:
    seats = tuple(replace(seat, status=status) if seat.player == player else seat for seat in table.seats)
    return replace(table, seats=seats)
