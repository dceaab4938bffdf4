"""Who may do what now, found by putting each move to the same guards as `decide`."""

from typing import Annotated

from msgspec import Meta, Struct

from polish_bank.commands import (
    COMMAND_NAMES,
    BuyChips,
    CashOut,
    CloseBetting,
    CloseTable,
    Command,
    Cut,
    Join,
    Leave,
    OpenBank,
    PassRound,
    PlaceBet,
    SitIn,
    SitOut,
    StartRound,
    SurrenderBank,
    VoidRound,
)
from polish_bank.games import Rulebook, rulebook_of
from polish_bank.table import Table
from polish_bank.values import MAX_AMOUNT, PlayerId

_NEWCOMER = ""  # no seated player can have this id

# A command, the seated player who would make it, and the least and most of its number.
_Move = tuple[Command, str | None, int | None, int | None]


class Action(Struct, frozen=True, gc=False):
    """A command that the table accepts now. `player` is null for `join` and for the operator's commands.

    `min` and `max` bound its number, if it has one: a bet's `amount`, a cut's `position`, or `chips`.
    """

    command: Annotated[str, Meta(description="The command's name.", examples=["place_bet"])]
    player: PlayerId | None
    min: int | None
    max: int | None


def actions(table: Table) -> list[Action]:
    """What `decide` accepts until the deadline: the moves of the game, then comings and goings, then the operator's."""
    if table.phase == "closed":
        return []
    rulebook = rulebook_of(table.rules)
    return [
        Action(command=COMMAND_NAMES[type(command)], player=player, min=least, max=most)
        for command, player, least, most in _candidates(table, rulebook)
        if (guard := rulebook.guards.get(type(command))) and guard(table, command) is None
    ]


def _candidates(table: Table, rulebook: Rulebook) -> list[_Move]:
    """Each move that is worth putting to the guards."""
    rules, round, banker, phase = table.rules, table.round, table.banker or "", table.phase
    moves: list[_Move] = []
    if phase == "awaiting_deposit":
        moves.append((OpenBank(banker), banker, None, None))
    elif phase == "between_rounds":
        moves.append((StartRound(banker), banker, None, None))
    elif phase == "betting":
        least, most = rules.min_bet, min(rulebook.largest_bet(table), MAX_AMOUNT)
        for seat in table.seats:
            if seat.player != banker:
                moves.append((PlaceBet(seat.player, round, least), seat.player, least, min(most, seat.chips)))
        moves += [(PassRound(player, round), player, None, None) for player in table.undecided]
        moves.append((CloseBetting(banker, round), banker, None, None))
    elif cutter := table.cutter:
        moves.append((Cut(cutter, round, 1), cutter, 1, rules.pack - 1))
    moves.append((SurrenderBank(banker), banker, None, None))

    least, most = rules.min_buy_in or 0, min(table.room_for_chips, MAX_AMOUNT)
    for seat in table.seats:
        moves.append((BuyChips(seat.player, 1), seat.player, 1, most))
        moves.append((Leave(seat.player), seat.player, None, None))
        if seat.status:
            moves.append((CashOut(seat.player, 1), seat.player, 1, min(seat.chips - least, MAX_AMOUNT)))
            moves.append((SitOut(seat.player), seat.player, None, None))
            moves.append((SitIn(seat.player), seat.player, None, None))
    moves.append((Join(_NEWCOMER, least), None, least, most))
    if table.round_is_open:
        moves.append((VoidRound(round, ""), None, None, None))
    moves.append((CloseTable(), None, None, None))
    return moves
