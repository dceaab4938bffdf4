"""Who may do what now, found by putting each move to the same guards as `decide`."""

from typing import Annotated

from msgspec import Meta, Struct

from polish_bank.commands import (
    COMMAND_NAMES,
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
    VoidRound,
)
from polish_bank.games import rulebook_of
from polish_bank.refusals import largest_bet
from polish_bank.table import Table
from polish_bank.values import MAX_AMOUNT, PlayerId

_JOIN = Join("", 0)  # by a newcomer: no seated player can have this id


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
    guards = rulebook_of(table.rules).guards
    return [
        Action(command=COMMAND_NAMES[type(command)], player=player, min=least, max=most)
        for command, player, least, most in _candidates(table)
        if guards[type(command)](table, command) is None
    ]


def _candidates(table: Table) -> list[tuple[Command, str | None, int | None, int | None]]:
    """Each move that is worth asking about, with the seated player who would make it and the bounds of its number."""
    rules, round, banker, phase = table.rules, table.round, table.banker or "", table.phase
    moves: list[tuple[Command, str | None, int | None, int | None]] = []
    if phase == "awaiting_deposit":
        moves.append((OpenBank(banker), banker, None, None))
    elif phase == "between_rounds":
        moves.append((StartRound(banker), banker, None, None))
    elif phase == "betting":
        least, most = rules.min_bet, min(largest_bet(table), MAX_AMOUNT)
        for seat in table.seats:
            if seat.player != banker:
                moves.append((PlaceBet(seat.player, round, least), seat.player, least, min(most, seat.chips)))
        moves.append((CloseBetting(banker, round), banker, None, None))
    elif cutter := table.cutter:
        moves.append((Cut(cutter, round, 1), cutter, 1, rules.pack - 1))
    moves.append((SurrenderBank(banker), banker, None, None))

    most = min(table.room_for_chips, MAX_AMOUNT)
    for seat in table.seats:
        moves.append((BuyChips(seat.player, 1), seat.player, 1, most))
        moves.append((Leave(seat.player), seat.player, None, None))
    moves.append((_JOIN, None, 0, most))
    if table.round_is_open:
        moves.append((VoidRound(round, ""), None, None, None))
    moves.append((CloseTable(), None, None, None))
    return moves
