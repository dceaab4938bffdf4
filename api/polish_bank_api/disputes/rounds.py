"""Rounds as callers see them, and the search for them. These are contracts on the wire."""

import asyncio
from collections.abc import Iterable, Sequence
from typing import assert_never
from uuid import UUID

from msgspec import UNSET, Struct, UnsetType

from polish_bank import Record, events
from polish_bank.beacon import BeaconRound, BeaconSignature
from polish_bank.cards import Card, Winner
from polish_bank.events import BankHandedOver, PackCut, VoidReason
from polish_bank.records import TableId, Time, Version, timestamp
from polish_bank.values import Chips, Hex, PlayerId, RoundNumber
from polish_bank_api.errors import ProblemError
from polish_bank_api.feed import pages
from polish_bank_api.log import records
from polish_bank_api.log.cursors import Number, in_utc, list_name, read_cursor, write_cursor
from polish_bank_api.log.records import StoredRecord
from polish_bank_api.log.search import RoundStatus, Search
from polish_bank_api.log.views import Page, Timestamp
from polish_bank_api.postgres.queries import Reader
from polish_bank_api.projections import following, rounds
from polish_bank_api.tables import state

ROUNDS_AT_ONCE = 25  # then other requests get their turn at the processor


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
    commitment: Hex | None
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
    beacon_round: BeaconRound | UnsetType = UNSET
    beacon_signature: BeaconSignature | UnsetType | None = UNSET


def round_view(history: Iterable[Record]) -> Round:
    """The round that `history` begins with. Records past its end are left out."""
    first, *rest = history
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
        commitment=started.commitment or None,
        beacon_round=started.beacon_round,
        beacon_signature=None if started.beacon_round else UNSET,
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
                view.cutter = event.cutter or None
            case events.PackCut():
                view.cut = event
            case events.CardsDealt():
                view.seed, view.banker_card, view.punter_cards = event.seed, event.banker_card, event.punter_cards
                view.beacon_signature = event.beacon_signature
            case events.RoundSettled():
                view.status, view.winner, view.bank_after = "settled", event.winner, event.bank
            case events.RoundVoided():
                view.status, view.void_reason, view.note = "voided", event.reason, event.note
                view.seed, view.bank_after = event.seed, started.bank
            case events.BankHandedOver():
                view.handover = event
            case (
                events.PunterPassed()
                | events.PlayerJoined()
                | events.PlayerLeft()
                | events.PlayerSatOut()
                | events.PlayerSatIn()
                | events.LeaveRequested()
                | events.ChipsBought()
                | events.ChipsCashedOut()
                | events.TurnRestarted()
                | events.BankOpened()
                | events.RoundStarted()
                | events.TableCreated()
                | events.TableClosed()
            ):
                pass
            case _:
                assert_never(event)
        if isinstance(event, events.RoundSettled | events.RoundVoided):
            view.ended_at = timestamp(record.occurred_at)
            for bet, payout in zip(view.bets, event.payouts, strict=False):
                bet.returned = payout.returned
        if view.ended_at and record.ends_command:
            break
    return view


async def list_rounds(reader: Reader, search: Search, cursor: str | None, limit: int) -> Page[Round]:
    name = list_name("rounds", search.newest_first)
    place = read_cursor(name, cursor, tuple[Time, UUID, Number])
    after = place and (in_utc(place[0]), str(place[1]), place[2])
    tail = await following.tail_of(reader, rounds.PROJECTION)
    found = await rounds.find(reader, tail, search, after, limit + 1)
    shown = found[:limit]
    last = shown[-1].place if shown else after
    items: list[Round] = []
    for each in shown:
        items.append(_round_view(each.place[1], each.records))
        if len(items) % ROUNDS_AT_ONCE == 0:
            await asyncio.sleep(0)
    return Page(items=items, cursor=write_cursor(name, last), has_more=len(found) > limit)


async def round_records(reader: Reader, table_id: str, number: int, player: str | None = None) -> list[StoredRecord]:
    """From the round's start through the command that ended it. A `player` may have only a round of their own."""
    stored = await records.of_round(reader, table_id, number)
    if player and not (stored and _took_part(player, _round_view(table_id, [each.record for each in stored]))):
        raise ProblemError("forbidden", "A player's token may read only a round that the player banked or bet in.")
    if not stored:
        await pages.latest(reader, table_id)  # which raises if it is the table that is missing
        raise ProblemError("round_not_found", f"The table has no round {number}.")
    return stored


async def get_round(reader: Reader, table_id: str, number: int, player: str | None = None) -> Round:
    return _round_view(table_id, [each.record for each in await round_records(reader, table_id, number, player)])


def _took_part(player: str, round: Round) -> bool:
    return player in (round.banker, *(bet.player for bet in round.bets))


def _round_view(table_id: str, stored: Sequence[bytes]) -> Round:
    try:
        return round_view(state.read(table_id, stored))
    except ValueError as error:
        raise state.unreadable(table_id, error) from None
