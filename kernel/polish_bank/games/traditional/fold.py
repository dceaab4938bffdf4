"""The traditional game's fold."""

from collections.abc import Iterable
from datetime import datetime
from typing import assert_never

from msgspec import UNSET
from msgspec.structs import replace

from polish_bank.events import (
    BankHandedOver,
    BankOpened,
    BetPlaced,
    BettingClosed,
    CardsDealt,
    ChipsBought,
    ChipsCashedOut,
    Event,
    LeaveRequested,
    PackCut,
    Payout,
    PlayerJoined,
    PlayerLeft,
    PlayerSatIn,
    PlayerSatOut,
    PunterPassed,
    RoundSettled,
    RoundStarted,
    RoundVoided,
    Seat,
    TableClosed,
    TableCreated,
    TurnRestarted,
)
from polish_bank.games.traditional import clock
from polish_bank.table import Bet, Table


def begin(table_id: str, event: TableCreated | RoundStarted, at: datetime) -> Table:
    if isinstance(event, TableCreated):
        return Table(id=table_id, rules=event.rules, turn_began=at)
    return Table(
        id=table_id,
        rules=event.rules,
        turn_began=at,
        phase="betting",
        seats=event.seats,
        banker=event.banker,
        bank=event.bank,
        round=event.round,
        commitment=None if event.commitment is UNSET else event.commitment,
        seed_ref=None if event.seed_ref is UNSET else event.seed_ref,
    )


def evolve(table: Table, event: Event, at: datetime) -> Table:
    if table.idle_turns and not _leaves_table_idle(event):
        table = replace(table, idle_turns=0, turn_began=at if clock.rests(table) else table.turn_began)
    match event:  # the commonest first
        case BetPlaced():
            bets = (*table.bets, Bet(player=event.player, amount=event.amount, entropy=event.entropy))
            return replace(table, seats=credit(table.seats, event.player, -event.amount), bets=bets)
        case PackCut() | CardsDealt():
            return table
        case BettingClosed():
            return replace(table, phase="cutting", turn_began=at, cutter=event.cutter or None)
        case RoundSettled():
            return _end_round(table, event.payouts, event.bank, at)
        case RoundStarted() | TableCreated():
            return begin(table.id, event, at)
        case BankHandedOver():
            return replace(
                table,
                phase="empty" if event.new_banker is None else "awaiting_deposit",
                turn_began=at,
                seats=credit(table.seats, event.old_banker, event.paid_out),
                banker=event.new_banker,
                bank=table.bank - event.paid_out,
                idle_turns=table.idle_turns + (event.reason == "timed_out"),
            )
        case BankOpened():
            seats = credit(table.seats, event.banker, -event.deposit)
            return replace(table, phase="between_rounds", turn_began=at, seats=seats, bank=event.deposit)
        case ChipsBought():
            return replace(table, seats=credit(table.seats, event.player, event.chips))
        case PlayerJoined():
            seats = (*table.seats, Seat(seat=event.seat, player=event.player, chips=event.chips))
            return replace(table, seats=tuple(sorted(seats, key=lambda seat: seat.seat)))
        case PlayerLeft():
            return replace(table, seats=tuple(seat for seat in table.seats if seat.player != event.player))
        case RoundVoided():
            return _end_round(table, event.payouts, table.bank, at)
        case TableClosed():
            return replace(table, phase="closed")
        case TurnRestarted():
            return replace(table, turn_began=at)
        case PunterPassed() | PlayerSatOut() | PlayerSatIn() | LeaveRequested() | ChipsCashedOut():
            return table  # these belong to other games
        case _:
            assert_never(event)


def _leaves_table_idle(event: Event) -> bool:
    return isinstance(event, TurnRestarted) or (isinstance(event, BankHandedOver) and event.reason == "timed_out")


def credit(seats: tuple[Seat, ...], player: str | None, chips: int) -> tuple[Seat, ...]:
    return tuple([replace(seat, chips=seat.chips + chips) if seat.player == player else seat for seat in seats])


def _end_round(table: Table, payouts: Iterable[Payout], bank: int, at: datetime) -> Table:
    seats = table.seats
    for payout in payouts:
        if payout.returned:
            seats = credit(seats, payout.player, payout.returned)
    return replace(
        table,
        phase="between_rounds",
        turn_began=at,
        seats=seats,
        bank=bank,
        bets=(),
        cutter=None,
        commitment=None,
        seed_ref=None,
    )
