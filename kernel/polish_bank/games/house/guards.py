"""Who may do what at a game 2 table. Most guards add one or two conditions to the traditional game's."""

from polish_bank.commands import (
    BuyChips,
    CashOut,
    CloseTable,
    Cut,
    Join,
    Leave,
    OpenBank,
    PassRound,
    PlaceBet,
    RestartTurn,
    SitIn,
    SitOut,
    StartRound,
    SurrenderBank,
    TimeOut,
    VoidRound,
)
from polish_bank.events import Status
from polish_bank.games.house.rules import able_punters
from polish_bank.games.rulebook import Guards
from polish_bank.games.traditional import guards as traditional
from polish_bank.refusals import Refusal
from polish_bank.table import Table

_TRADITIONAL = traditional.GUARDS


def largest_bet(table: Table) -> int:
    """The most that the table takes now from an undecided punter who can afford it."""
    largest = traditional.largest_bet(table)
    if table.rules.share_room and table.undecided:
        return min(largest, max(table.rules.min_bet, table.room_for_bets // len(table.undecided)))
    return largest


def _join(table: Table, join: Join) -> Refusal | None:
    if refused := _TRADITIONAL[Join](table, join):
        return refused
    if join.chips < (least := table.rules.min_buy_in or 0):
        return Refusal("buy_in_too_small", f"Join this table with at least {least} chips.")
    return None


def _buy_chips(table: Table, buy: BuyChips) -> Refusal | None:
    return _is_staying(table, buy) or _TRADITIONAL[BuyChips](table, buy)


def _cash_out(table: Table, cash_out: CashOut) -> Refusal | None:
    if refused := _is_staying(table, cash_out):
        return refused
    seat, keep = table.seat_of(cash_out.player), table.rules.min_buy_in or 0
    if seat and seat.chips - cash_out.chips < keep:
        detail = f"{seat.player} has {seat.chips} chips, and must keep {keep}. To take them all, leave."
        return Refusal("insufficient_chips", detail)
    return None


def _start_round(table: Table, start: StartRound) -> Refusal | None:
    if refused := _TRADITIONAL[StartRound](table, start):
        return refused
    if not able_punters(table):
        return Refusal("no_punters", "No punter is playing and has enough for the smallest bet.")
    return None


def _place_bet(table: Table, bet: PlaceBet) -> Refusal | None:
    return _is_undecided(table, bet) or traditional.stake_is_allowed(table, bet, largest_bet(table))


def _is_undecided(table: Table, command: PlaceBet | PassRound) -> Refusal | None:
    if refused := traditional.has_yet_to_bet(table, command.player, command.round):
        return refused
    if command.player not in table.undecided:
        return Refusal("not_in_round", f"{command.player} is not in this round, or has passed. Wait for the next.")
    return None


def _sit_out(table: Table, sit_out: SitOut) -> Refusal | None:
    if _status(table, sit_out.player) == "sitting_out":
        return Refusal("sitting_out", f"{sit_out.player} is sitting out already.")
    if refused := _is_staying(table, sit_out):
        return refused
    return _TRADITIONAL[SurrenderBank](table, SurrenderBank(sit_out.player)) if sit_out.player == table.banker else None


def _sit_in(table: Table, sit_in: SitIn) -> Refusal | None:
    if _status(table, sit_in.player) != "sitting_out":
        return Refusal("not_sitting_out", f"{sit_in.player} is not sitting out.")
    return None


def _is_staying(table: Table, command: BuyChips | CashOut | SitOut | Leave) -> Refusal | None:
    if _status(table, command.player) == "leaving":
        return Refusal("leaving", f"{command.player} has asked to leave, and goes when the round ends.")
    return None


def _status(table: Table, player: str) -> Status | None:
    return (seat.status or None) if (seat := table.seat_of(player)) else None


# There is no close_betting, so that the banker cannot shut anyone out.
GUARDS: Guards = {
    Join: _join,
    BuyChips: _buy_chips,
    CashOut: _cash_out,
    StartRound: _start_round,
    PlaceBet: _place_bet,
    PassRound: _is_undecided,
    SitOut: _sit_out,
    SitIn: _sit_in,
    Leave: _is_staying,
    OpenBank: _TRADITIONAL[OpenBank],
    Cut: _TRADITIONAL[Cut],
    SurrenderBank: _TRADITIONAL[SurrenderBank],
    VoidRound: _TRADITIONAL[VoidRound],
    CloseTable: _TRADITIONAL[CloseTable],
    TimeOut: _TRADITIONAL[TimeOut],
    RestartTurn: _TRADITIONAL[RestartTurn],
}
