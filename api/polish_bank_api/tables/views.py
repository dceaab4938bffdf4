"""Tables, rounds and commands as callers see them. These are contracts on the wire.

A name that the kernel has too ends in `View` here. The spec leaves that ending off.
"""

from collections.abc import Iterable
from typing import Annotated, Any, Generic, Literal, TypeVar

import msgspec
from msgspec import UNSET, Meta, Raw, Struct, UnsetType
from msgspec.structs import replace

from polish_bank import Action, Record, Rules, actions, events
from polish_bank.cards import Card, Winner
from polish_bank.events import BankHandedOver, BankRounds, PackCut, Seat, VoidReason
from polish_bank.records import TableId, Version, timestamp
from polish_bank.table import Bet, Phase
from polish_bank.values import Chips, Hex, Labels, PlayerId, RoundNumber
from polish_bank_api.log.commands import StoredCommand
from polish_bank_api.log.search import RoundStatus
from polish_bank_api.play.dealer import Accepted
from polish_bank_api.tables.state import State

Timestamp = Annotated[str, Meta(description="UTC, with three decimals.", extra_json_schema={"format": "date-time"})]
Receipt = Annotated[
    str, Meta(description="A compact JWS (EdDSA) over the `table_id`, `version` and `hash` of a command's last record.")
]


def _stored_json(schema_name: str) -> Meta:
    """Marks JSON that is sent exactly as it was stored, and tells the spec what is in it."""
    return Meta(extra_json_schema={"$ref": f"#/components/schemas/{schema_name}"})


RecordJson = Annotated[Raw, _stored_json("Record")]
EvidenceJson = Annotated[Raw, _stored_json("Evidence")]
Cursor = Annotated[str, Meta(description="Send this back for what follows. It is given even when `items` is empty.")]
HasMore = Annotated[bool, Meta(description="Whether to ask again at once, because more may be there already.")]
Undecided = Annotated[tuple[PlayerId, ...], Meta(description="Game 2: the punters whom betting waits for, by seat.")]
ClosesAt = Annotated[Timestamp, Meta(description="Game 2: when the clock closes this table, if nothing happens first.")]
T = TypeVar("T")


class Page(Struct, Generic[T], frozen=True):
    """Part of a list, oldest first unless `order` says otherwise."""

    items: list[T]
    cursor: Cursor
    has_more: HasMore


class RecordPage(Struct, frozen=True):
    """Part of a list, oldest first."""

    items: list[RecordJson]
    cursor: Cursor
    has_more: HasMore


class StreamStart(Struct, frozen=True):
    """Where a stream of the feed began. It is no record."""

    cursor: Cursor


class EvidenceView(Struct, frozen=True):
    """An unbroken run of whole commands with a receipt for each. Check it at `/verify`."""

    format: Annotated[Literal[1, 2], Meta(description="2 if the records include a `turn_restarted`.")]
    records: list[Record]
    receipts: list[Receipt]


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
    undecided: Undecided | UnsetType = UNSET
    bank_rounds: BankRounds | UnsetType = UNSET
    closes_at: ClosesAt | UnsetType | None = UNSET


class Answer(Struct, frozen=True):
    """An accepted command, once it is durable. Give the player the receipt: it holds the operator to this history."""

    events: Annotated[list[RecordJson], Meta(description="The records that the command gave, in order.")]
    table: TableView
    receipt: Receipt


class RoundBet(Struct):
    """A bet and what came of it. `returned` includes the stake, and is null while the round is open."""

    player: PlayerId
    stake: Chips
    entropy: str | None
    returned: Chips | None


class Round(Struct, kw_only=True):
    """One round, from `round_started` through the command that ended it. What has not happened is null."""

    table_id: TableId
    round: RoundNumber
    status: RoundStatus = "open"
    started_at: Timestamp
    ended_at: Timestamp | None = None
    first_version: Version
    last_version: Version
    unit: str
    banker: PlayerId
    last_round: bool
    bank_before: Chips
    bank_after: Chips | None = None
    commitment: Hex
    bets: list[RoundBet]
    cutter: PlayerId | None = None
    cut: PackCut | None = None
    seed: Hex | None = None
    banker_card: Card | None = None
    punter_cards: tuple[Card, ...] | None = None
    winner: Winner | None = None
    void_reason: VoidReason | None = None
    note: str | None = None
    handover: BankHandedOver | None = None


class LoggedCommand(Struct, frozen=True):
    """A command that reached the rules. It has a `receipt` if it was accepted, and a `code` if it was refused."""

    table_id: TableId
    version: Annotated[Version, Meta(description="The table's version after the command.")]
    occurred_at: Timestamp
    actor: Annotated[str | None, Meta(description="The API key's name, or null for the clock.")]
    command: Annotated[
        str, Meta(description="Its name; `create_table`, `time_out` and `restart_turn` too.", examples=["place_bet"])
    ]
    request: Annotated[dict[str, Any], Meta(description="The body that was sent, without its nulls.")]
    idempotency_key: str | None
    receipt: Receipt | None
    code: str | None
    detail: str | None


def table_view(state: State) -> TableView:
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
        actions=actions(table),
    )
    if not table.rules.has_house_rules:
        return view
    closes_at = table.closes_at and timestamp(table.closes_at)
    return replace(view, undecided=table.undecided, bank_rounds=table.bank_rounds, closes_at=closes_at)


def answer(accepted: Accepted) -> Answer:
    events = [Raw(record) for record in accepted.records]
    return Answer(events=events, table=table_view(accepted.state), receipt=accepted.receipt)


def round_view(records: Iterable[Record]) -> Round:
    """The round that `records` begin with. Records past its end are left out."""
    first, *rest = records
    if not isinstance(started := first.event, events.RoundStarted):
        raise ValueError(f"version {first.version} does not start a round")
    view = Round(
        table_id=first.table_id,
        round=started.round,
        started_at=timestamp(first.occurred_at),
        first_version=first.version,
        last_version=first.version,
        unit=started.rules.unit,
        banker=started.banker,
        last_round=started.last_round,
        bank_before=started.bank,
        commitment=started.commitment,
        bets=[],
    )
    for record in rest:
        view.last_version = record.version
        match event := record.event:
            case events.BetPlaced():
                view.bets.append(
                    RoundBet(player=event.player, stake=event.amount, entropy=event.entropy, returned=None)
                )
            case events.BettingClosed():
                view.cutter = event.cutter
            case events.PackCut():
                view.cut = event
            case events.CardsDealt():
                view.seed, view.banker_card, view.punter_cards = event.seed, event.banker_card, event.punter_cards
            case events.RoundSettled():
                view.status, view.winner, view.bank_after = "settled", event.winner, event.bank
            case events.RoundVoided():
                view.status, view.void_reason, view.note = "voided", event.reason, event.note
                view.seed, view.bank_after = event.seed, started.bank
            case events.BankHandedOver():
                view.handover = event
        if isinstance(event, events.RoundSettled | events.RoundVoided):
            view.ended_at = timestamp(record.occurred_at)
            for bet, payout in zip(view.bets, event.payouts, strict=False):
                bet.returned = payout.returned
        if view.ended_at and record.ends_command:
            break
    return view


def command_view(row: StoredCommand) -> LoggedCommand:
    return LoggedCommand(
        table_id=row.table_id,
        version=row.version,
        occurred_at=timestamp(row.occurred_at),
        actor=row.actor,
        command=row.name,
        request=msgspec.json.decode(row.request),
        idempotency_key=row.idempotency_key,
        receipt=row.receipt,
        code=row.code,
        detail=row.detail,
    )
