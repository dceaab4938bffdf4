"""Who may do what: the guards that `decide` and `actions` share. The first guard that objects names the refusal."""

from typing import Literal, assert_never

from msgspec import Struct

from polish_bank.commands import (
    BuyChips,
    CloseBetting,
    CloseTable,
    Command,
    Cut,
    Join,
    Leave,
    OpenBank,
    PlaceBet,
    StartRound,
    SurrenderBank,
    TimeOut,
    VoidRound,
)
from polish_bank.events import Seat
from polish_bank.table import Phase, Table
from polish_bank.values import CHIP_LIMIT

RefusalCode = Literal[
    "table_closed",
    "not_seated",
    "wrong_round",
    "wrong_phase",
    "already_seated",
    "table_full",
    "seat_unavailable",
    "chip_limit",
    "not_banker",
    "insufficient_chips",
    "banker_cannot_bet",
    "already_bet",
    "bet_too_small",
    "bet_too_large",
    "no_bets",
    "not_cutter",
    "bad_cut",
    "bets_are_down",
    # The service runs the clock before each command, so only users of the library meet these two.
    "time_out_due",
    "time_out_not_due",
]


class Refusal(Struct, frozen=True):
    code: RefusalCode
    detail: str


def refusal(table: Table, command: Command) -> Refusal | None:
    """Why the table refuses the command, or None. The time is for `decide` to check."""
    if table.phase == "closed":
        return Refusal("table_closed", "The table is closed for good. Play at another.")
    if isinstance(command, Join):
        return _join(table, command)
    if isinstance(command, (VoidRound, CloseTable, TimeOut)):
        return _in_round(table, command.round) if isinstance(command, VoidRound) else None
    seat = table.seat_of(command.player)
    if seat is None:
        return Refusal("not_seated", f"{command.player} is not at this table. Join it first.")

    match command:
        case BuyChips():
            return _fits(table, command.chips)
        case Leave():
            stays = bool(table.bets) if seat.player == table.banker else table.has_bet(seat.player)
            return _BETS_ARE_DOWN if stays else None
        case PlaceBet():
            return _in_round(table, command.round) or _in_phase(table, "betting") or _bet(table, seat, command.amount)
        case OpenBank():
            return (
                _is_banker(table, seat) or _in_phase(table, "awaiting_deposit") or _affords(seat, table.rules.deposit)
            )
        case StartRound():
            return _is_banker(table, seat) or _in_phase(table, "between_rounds")
        case CloseBetting():
            return (
                _in_round(table, command.round)
                or _is_banker(table, seat)
                or _in_phase(table, "betting")
                or (None if table.bets else _NO_BETS)
            )
        case Cut():
            return _in_round(table, command.round) or _in_phase(table, "cutting") or _cut(table, command)
        case SurrenderBank():
            return _is_banker(table, seat) or (_BETS_ARE_DOWN if table.bets else None)
        case _:
            assert_never(command)


def largest_bet(table: Table) -> int:
    """The most that the table takes now from a punter who can afford it."""
    room = table.room_for_bets
    return min(room, table.rules.max_bet or room)


_BETS_ARE_DOWN = Refusal("bets_are_down", "A bet is down, and bets are final. Wait for the round to end.")
_NO_BETS = Refusal("no_bets", "Nobody has bet yet. Wait for a bet, or surrender the bank.")


def _join(table: Table, join: Join) -> Refusal | None:
    if seat := table.seat_of(join.player):
        return Refusal("already_seated", f"{join.player} already sits in seat {seat.seat}.")
    if not table.free_seats:
        return Refusal("table_full", f"All {table.rules.seats} seats are taken.")
    if join.seat is not None and join.seat not in (free := open_seats(table)):
        return Refusal("seat_unavailable", f"Seat {join.seat} is not free. These are: {free}.")
    return _fits(table, join.chips)


def open_seats(table: Table) -> list[int]:
    taken = {seat.seat for seat in table.seats}
    return [number for number in range(table.rules.seats) if number not in taken]


def _bet(table: Table, seat: Seat, amount: int) -> Refusal | None:
    if seat.player == table.banker:
        return Refusal("banker_cannot_bet", f"{seat.player} holds the bank, and cannot bet against it.")
    if table.has_bet(seat.player):
        return Refusal("already_bet", f"{seat.player} has bet in this round, and a bet is final.")
    if amount < table.rules.min_bet:
        return Refusal("bet_too_small", f"The smallest bet is {table.rules.min_bet}.")
    if amount > (largest := largest_bet(table)):
        return Refusal("bet_too_large", f"The largest bet that the table takes now is {largest}.")
    return _affords(seat, amount)


def _cut(table: Table, cut: Cut) -> Refusal | None:
    if cut.player != table.cutter:
        return Refusal("not_cutter", f"It is for {table.cutter} to cut.")
    if cut.position >= table.rules.pack:
        return Refusal("bad_cut", f"Cut at a position from 1 to {table.rules.pack - 1}.")
    return None


def _in_round(table: Table, round: int) -> Refusal | None:
    if not table.round_is_open:
        return Refusal("wrong_round", f"Round {round} is not open, and nor is any other.")
    if round != table.round:
        return Refusal("wrong_round", f"Round {round} is not open; round {table.round} is.")
    return None


def _in_phase(table: Table, phase: Phase) -> Refusal | None:
    if table.phase != phase:
        return Refusal("wrong_phase", f"That needs the phase {phase}, and the table is in {table.phase}.")
    return None


def _is_banker(table: Table, seat: Seat) -> Refusal | None:
    if seat.player != table.banker:
        return Refusal("not_banker", f"Only the banker, {table.banker}, may do that.")
    return None


def _affords(seat: Seat, chips: int) -> Refusal | None:
    if seat.chips < chips:
        return Refusal("insufficient_chips", f"{seat.player} has {seat.chips} chips, and that takes {chips}.")
    return None


def _fits(table: Table, chips: int) -> Refusal | None:
    if chips > (room := table.room_for_chips):
        return Refusal("chip_limit", f"A table holds at most {CHIP_LIMIT} chips, which leaves room for {room}.")
    return None
