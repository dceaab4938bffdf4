"""The fold. It records what an event says and never judges it: that is for `decide` and the audit."""

from collections.abc import Iterable
from datetime import datetime
from typing import assert_never

from msgspec.structs import replace

from polish_bank.commands import well_formed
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
from polish_bank.house import evolve as house
from polish_bank.rules import Rules
from polish_bank.table import Bet, Table


def new_table(table_id: str, rules: Rules, now: datetime) -> Table:
    """An empty table. Raises `ValueError` if the rules are outside their limits."""
    return begin(table_id, TableCreated(rules=well_formed(rules), labels={}), now)


def begin(table_id: str, event: Event, at: datetime) -> Table:
    """The table that a `table_created` or a `round_started` states."""
    table = _stated(table_id, event, at)
    return house.begin(table, event, at) if table.rules.has_house_rules else table


def _stated(table_id: str, event: Event, at: datetime) -> Table:
    if isinstance(event, RoundStarted):
        return Table(
            id=table_id,
            rules=event.rules,
            turn_began=at,
            phase="betting",
            seats=event.seats,
            banker=event.banker,
            bank=event.bank,
            round=event.round,
            commitment=event.commitment,
            seed_ref=event.seed_ref,
        )
    if isinstance(event, TableCreated):
        return Table(id=table_id, rules=event.rules, turn_began=at)
    raise ValueError(f"A fold begins at table_created or round_started, not at {event!r}")


def evolve(table: Table, event: Event, at: datetime) -> Table:
    """The table after one event, which occurred `at` that time."""
    after = _record(table, event, at)
    return house.evolve(table, after, event, at) if table.rules.has_house_rules else after


def _record(table: Table, event: Event, at: datetime) -> Table:
    if table.idle_turns and not _leaves_table_idle(event):
        table = replace(table, idle_turns=0, turn_began=at if table.clock_rests else table.turn_began)

    match event:  # the commonest first
        case BetPlaced():
            bets = (*table.bets, Bet(player=event.player, amount=event.amount, entropy=event.entropy))
            return replace(table, seats=_credit(table.seats, event.player, -event.amount), bets=bets)
        case PackCut() | CardsDealt():
            return table
        case BettingClosed():
            return replace(table, phase="cutting", turn_began=at, cutter=event.cutter)
        case RoundSettled():
            return _end_round(table, event.payouts, event.bank, at)
        case RoundStarted() | TableCreated():
            return begin(table.id, event, at)
        case BankHandedOver():
            return replace(
                table,
                phase="empty" if event.new_banker is None else "awaiting_deposit",
                turn_began=at,
                seats=_credit(table.seats, event.old_banker, event.paid_out),
                banker=event.new_banker,
                bank=table.bank - event.paid_out - (event.rake or 0),
                idle_turns=table.idle_turns + (event.reason == "timed_out"),
            )
        case BankOpened():
            seats = _credit(table.seats, event.banker, -event.deposit)
            return replace(table, phase="between_rounds", turn_began=at, seats=seats, bank=event.deposit)
        case ChipsBought():
            return replace(table, seats=_credit(table.seats, event.player, event.chips))
        case PlayerJoined():
            seats = (*table.seats, Seat(seat=event.seat, player=event.player, chips=event.chips))
            return replace(table, seats=tuple(sorted(seats, key=lambda seat: seat.seat)))
        case PlayerLeft():
            return replace(table, seats=tuple(seat for seat in table.seats if seat.player != event.player))
        case RoundVoided():
            return _end_round(table, event.payouts, table.bank, at)
        case TableClosed():
            return replace(table, phase="closed")
        case ChipsCashedOut():
            return replace(table, seats=_credit(table.seats, event.player, -event.chips))
        case TurnRestarted():
            return replace(table, turn_began=at)
        case PunterPassed() | PlayerSatOut() | PlayerSatIn() | LeaveRequested():
            return table  # these move no chips
        case _:
            assert_never(event)


def fold(table: Table, events: Iterable[Event], at: datetime) -> Table:
    """The table after one command's events."""
    for event in events:
        table = evolve(table, event, at)
    return table


def _leaves_table_idle(event: Event) -> bool:
    return isinstance(event, TurnRestarted) or (isinstance(event, BankHandedOver) and event.reason == "timed_out")


def _credit(seats: tuple[Seat, ...], player: str | None, chips: int) -> tuple[Seat, ...]:
    return tuple([replace(seat, chips=seat.chips + chips) if seat.player == player else seat for seat in seats])


def _end_round(table: Table, payouts: Iterable[Payout], bank: int, at: datetime) -> Table:
    seats = table.seats
    for payout in payouts:
        if payout.returned:
            seats = _credit(seats, payout.player, payout.returned)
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
