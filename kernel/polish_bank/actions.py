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
from polish_bank.refusals import largest_bet, refusal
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


def actions(table: Table) -> list[Action]:
    """What `decide` accepts until the deadline: the moves of the game, then comings and goings, then the operator's."""
    offered: list[Action] = []

    def offer(command: Command, player: str | None, least: int | None = None, most: int | None = None) -> None:
        if refusal(table, command) is None:
            offered.append(Action(COMMAND_NAMES[type(command)], player, least, most))

    rules, round, banker = table.rules, table.round, table.banker
    if table.phase == "betting":
        largest = min(largest_bet(table), MAX_AMOUNT)
        for seat in table.seats:
            offer(PlaceBet(seat.player, round, rules.min_bet), seat.player, rules.min_bet, min(largest, seat.chips))
    if table.cutter is not None:
        offer(Cut(table.cutter, round, 1), table.cutter, 1, rules.pack - 1)
    if banker is not None:
        offer(OpenBank(banker), banker)
        offer(StartRound(banker), banker)
        offer(CloseBetting(banker, round), banker)
        offer(SurrenderBank(banker), banker)

    most_chips = min(table.room_for_chips, MAX_AMOUNT)
    for seat in table.seats:
        offer(BuyChips(seat.player, 1), seat.player, 1, most_chips)
        offer(Leave(seat.player), seat.player)
    offer(Join(_NEWCOMER, 0), None, 0, most_chips)
    offer(VoidRound(round, ""), None)
    offer(CloseTable(), None)
    return offered
