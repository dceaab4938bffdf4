"""A table as callers see it. This is a contract on the wire.

A name that the kernel has too ends in `View` here. The spec leaves that ending off.
"""

from datetime import datetime
from typing import Annotated

from msgspec import UNSET, Meta, Struct, UnsetType
from msgspec.structs import replace

from polish_bank import Action, Rules, actions
from polish_bank.beacon import BeaconRound
from polish_bank.events import BankRounds, Seat
from polish_bank.games import rulebook_of
from polish_bank.records import TableId, Version, timestamp
from polish_bank.table import Bet, Phase
from polish_bank.values import Chips, Labels, PlayerId
from polish_bank_api.log.views import Timestamp
from polish_bank_api.tables.state import State

Undecided = Annotated[tuple[PlayerId, ...], Meta(description="Game 2: the punters whom betting waits for, by seat.")]
ClosesAt = Annotated[Timestamp, Meta(description="Game 2: when the clock closes this table, if nothing happens first.")]
DealsAt = Annotated[Timestamp, Meta(description="Game 3: when the beacon publishes the open round's cards.")]


class TableView(Struct, frozen=True):
    """A table at one version. Stakes are in neither `bank` nor a seat's `chips`."""

    id: TableId
    version: Version
    rules: Rules
    labels: Labels
    phase: Phase
    banker: PlayerId | None
    bank: Chips
    seats: tuple[Seat, ...]
    free_seats: Annotated[int, Meta(description="How many more players could join.")]
    round: Annotated[int, Meta(description="The latest round's number; 0 before the first.")]
    last_round: Annotated[bool, Meta(description="The open round, or else the next, is this bank's last.")]
    bets: tuple[Bet, ...]
    cutter: PlayerId | None
    commitment: Annotated[str | None, Meta(description="The SHA-256 of the open round's secret seed.")]
    deadline: Annotated[Timestamp | None, Meta(description="When the clock ends this phase, if it is running.")]
    actions: Annotated[list[Action], Meta(description="Who may do what now.")]
    draining: Annotated[bool, Meta(description="The operator has ordered it to close as soon as no bet is down.")]
    undecided: Undecided | UnsetType = UNSET
    bank_rounds: BankRounds | UnsetType = UNSET
    closes_at: ClosesAt | UnsetType | None = UNSET
    beacon_round: BeaconRound | UnsetType | None = UNSET
    deals_at: DealsAt | UnsetType | None = UNSET


def table_view(state: State, now: datetime | None = None) -> TableView:
    """Give `now` if this is the table as it is at present, since time alone can allow an action."""
    table, deadline = state.table, state.table.deadline
    view = TableView(
        id=table.id,
        version=state.head.version,
        rules=table.rules,
        labels=state.labels,
        phase=table.phase,
        banker=table.banker,
        bank=table.bank,
        seats=table.seats,
        free_seats=table.free_seats,
        round=table.round,
        last_round=table.last_round,
        bets=table.bets,
        cutter=table.cutter,
        commitment=table.commitment,
        deadline=None if deadline is None else timestamp(deadline),
        actions=actions(table, now),
        draining=state.is_draining,
    )
    if not (own := rulebook_of(table.rules).own_state):
        return view
    values = {name: getattr(table, name) for name in own}
    return replace(
        view, **{name: timestamp(each) if isinstance(each, datetime) else each for name, each in values.items()}
    )
