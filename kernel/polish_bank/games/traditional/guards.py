"""Who may do what in the traditional game. The first guard that objects names the refusal."""

from polish_bank.commands import (
    BuyChips,
    CloseBetting,
    CloseTable,
    Cut,
    Join,
    Leave,
    OpenBank,
    PlaceBet,
    RestartTurn,
    StartRound,
    SurrenderBank,
    TimeOut,
    VoidRound,
)
from polish_bank.games.rulebook import Guards
from polish_bank.refusals import Refusal
from polish_bank.table import Phase, Table
from polish_bank.values import CHIP_LIMIT


def largest_bet(table: Table) -> int:
    """The most that the table takes now from a punter who can afford it."""
    room = table.room_for_bets
    return min(room, table.rules.max_bet or room)


def open_seats(table: Table) -> list[int]:
    taken = {seat.seat for seat in table.seats}
    return [number for number in range(table.rules.seats) if number not in taken]


def _join(table: Table, join: Join) -> Refusal | None:
    if seat := table.seat_of(join.player):
        return Refusal("already_seated", f"{join.player} already sits in seat {seat.seat}.")
    if not table.free_seats:
        return Refusal("table_full", f"All {table.rules.seats} seats are taken.")
    if join.seat is not None and join.seat not in (free := open_seats(table)):
        return Refusal("seat_unavailable", f"Seat {join.seat} is not free. These are: {free}.")
    return _fits(table, join)


def _fits(table: Table, command: Join | BuyChips) -> Refusal | None:
    if command.chips > (room := table.room_for_chips):
        return Refusal("chip_limit", f"A table holds at most {CHIP_LIMIT} chips, which leaves room for {room}.")
    return None


def _open_bank(table: Table, command: OpenBank) -> Refusal | None:
    return (
        _is_banker(table, command.player)
        or in_phase(table, "awaiting_deposit")
        or _affords(table, command.player, table.rules.deposit)
    )


def _start_round(table: Table, command: StartRound) -> Refusal | None:
    return _is_banker(table, command.player) or in_phase(table, "between_rounds")


def _place_bet(table: Table, bet: PlaceBet) -> Refusal | None:
    return has_yet_to_bet(table, bet.player, bet.round) or stake_is_allowed(table, bet, largest_bet(table))


def has_yet_to_bet(table: Table, player: str, round: int) -> Refusal | None:
    if refused := in_round(table, round) or in_phase(table, "betting"):
        return refused
    if player == table.banker:
        return Refusal("banker_cannot_bet", f"{player} holds the bank, and cannot bet against it.")
    if table.has_bet(player):
        return Refusal("already_bet", f"{player} has bet in this round, and a bet is final.")
    return None


def stake_is_allowed(table: Table, bet: PlaceBet, largest: int) -> Refusal | None:
    if bet.amount < table.rules.min_bet:
        return Refusal("bet_too_small", f"The smallest bet is {table.rules.min_bet}.")
    if bet.amount > largest:
        return Refusal("bet_too_large", f"The largest bet that the table takes now is {largest}.")
    return _affords(table, bet.player, bet.amount)


def _close_betting(table: Table, command: CloseBetting) -> Refusal | None:
    if refused := in_round(table, command.round) or _is_banker(table, command.player) or in_phase(table, "betting"):
        return refused
    return None if table.bets else Refusal("no_bets", "Nobody has bet yet. Wait for a bet, or surrender the bank.")


def _cut(table: Table, cut: Cut) -> Refusal | None:
    if refused := in_round(table, cut.round) or in_phase(table, "cutting"):
        return refused
    if cut.player != table.cutter:
        return Refusal("not_cutter", f"It is for {table.cutter} to cut.")
    if cut.position >= table.rules.pack:
        return Refusal("bad_cut", f"Cut at a position from 1 to {table.rules.pack - 1}.")
    return None


def _surrender_bank(table: Table, command: SurrenderBank) -> Refusal | None:
    return _is_banker(table, command.player) or _has_nothing_at_stake(table, command)


def _has_nothing_at_stake(table: Table, command: Leave | SurrenderBank) -> Refusal | None:
    if table.has_stake_in_round(command.player):
        return Refusal("bets_are_down", "A bet is down, and bets are final. Wait for the round to end.")
    return None


GUARDS: Guards = {
    Join: _join,
    BuyChips: _fits,
    OpenBank: _open_bank,
    StartRound: _start_round,
    PlaceBet: _place_bet,
    CloseBetting: _close_betting,
    Cut: _cut,
    SurrenderBank: _surrender_bank,
    Leave: _has_nothing_at_stake,
    VoidRound: lambda table, void: in_round(table, void.round),
    CloseTable: lambda table, _: None,
    TimeOut: lambda table, _: None,
    RestartTurn: lambda table, _: None,
}


def in_round(table: Table, round: int) -> Refusal | None:
    if not table.round_is_open:
        return Refusal("wrong_round", f"Round {round} is not open, and nor is any other.")
    if round != table.round:
        return Refusal("wrong_round", f"Round {round} is not open; round {table.round} is.")
    return None


def in_phase(table: Table, phase: Phase) -> Refusal | None:
    if table.phase != phase:
        return Refusal("wrong_phase", f"That needs the phase {phase}, and the table is in {table.phase}.")
    return None


def _is_banker(table: Table, player: str) -> Refusal | None:
    if player != table.banker:
        return Refusal("not_banker", f"Only the banker, {table.banker or 'and there is none'}, may do that.")
    return None


def _affords(table: Table, player: str, chips: int) -> Refusal | None:
    if (seat := table.seat_of(player)) and seat.chips < chips:
        return Refusal("insufficient_chips", f"{seat.player} has {seat.chips} chips, and that takes {chips}.")
    return None
