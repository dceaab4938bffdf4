"""Who may do what now, found by putting each move to the same guards as `decide`."""

from datetime import datetime
from functools import lru_cache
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
from polish_bank.games import rulebook_of
from polish_bank.games.rulebook import Rulebook
from polish_bank.table import Table
from polish_bank.values import MAX_AMOUNT, PlayerId

_NEWCOMER = ""  # no seated player can have this id


class Action(Struct, frozen=True, gc=False):
    """A command that the table accepts now. `player` is null for `join` and for the operator's commands.

    `min` and `max` bound its number, if it has one: a bet's `amount`, a cut's `position`, or `chips`.
    """

    command: Annotated[str, Meta(description="The command's name.", examples=["place_bet"])]
    player: PlayerId | None
    min: int | None
    max: int | None


_Move = tuple[Command, Action]  # a command to put to the guards, and what to offer if they allow it


def actions(table: Table, now: datetime | None = None) -> list[Action]:
    """What `decide` accepts until the deadline: the moves of the game, then comings and goings, then the operator's.

    Some become possible only with time, such as game 3's void. By default, `now` is the time of the latest record.
    """
    if table.phase == "closed":
        return []
    rulebook = rulebook_of(table.rules)
    least, most = table.rules.min_buy_in or 0, min(table.room_for_chips, MAX_AMOUNT)
    candidates = _moves_of_the_game(table, rulebook)
    for seat in table.seats:
        candidates += _buy_and_leave(seat.player, most)
        if seat.status:
            candidates.append(_move(CashOut(seat.player, 1), seat.player, 1, min(seat.chips - least, MAX_AMOUNT)))
            candidates += _move(SitOut(seat.player), seat.player), _move(SitIn(seat.player), seat.player)
    candidates.append(_join(least, most))
    if table.round_is_open:
        candidates.append(_move(VoidRound(table.round, ""), None))
    candidates.append(_CLOSE_TABLE)
    if too_soon := rulebook.too_soon:
        now = now or table.last_record_at or table.turn_began
        candidates = [(command, action) for command, action in candidates if not too_soon(table, command, now)]
    guard_of = rulebook.guards.get
    return [
        action for command, action in candidates if (guard := guard_of(type(command))) and not guard(table, command)
    ]


def _moves_of_the_game(table: Table, rulebook: Rulebook) -> list[_Move]:
    rules, round, banker, phase = table.rules, table.round, table.banker or "", table.phase
    moves = []
    if phase == "awaiting_deposit":
        moves.append(_move(OpenBank(banker), banker))
    elif phase == "between_rounds":
        moves.append(_move(StartRound(banker), banker))
    elif phase == "betting":
        least, most = rules.min_bet, min(rulebook.largest_bet(table), MAX_AMOUNT)
        for seat in table.seats:
            if seat.player != banker:
                moves.append(_move(PlaceBet(seat.player, round, least), seat.player, least, min(most, seat.chips)))
        for player in table.undecided:
            moves.append(_move(PassRound(player, round), player))
        moves.append(_move(CloseBetting(banker, round), banker))
    elif cutter := table.cutter:
        moves.append(_move(Cut(cutter, round, 1), cutter, 1, rules.pack - 1))
    moves.append(_move(SurrenderBank(banker), banker))
    return moves


def _move(command: Command, player: str | None, least: int | None = None, most: int | None = None) -> _Move:
    return command, Action(command=COMMAND_NAMES[type(command)], player=player, min=least, max=most)


# These are the same after nearly every command, and every answer of the API lists them.


@lru_cache(maxsize=4096)
def _buy_and_leave(player: str, most: int) -> tuple[_Move, _Move]:
    return _move(BuyChips(player, 1), player, 1, most), _move(Leave(player), player)


@lru_cache(maxsize=256)
def _join(least: int, most: int) -> _Move:
    return _move(Join(_NEWCOMER, least), None, least, most)


_CLOSE_TABLE = _move(CloseTable(), None)
