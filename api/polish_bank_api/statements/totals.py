"""Summing a player's money for a period. These are contracts on the wire."""

from collections import Counter, defaultdict
from datetime import datetime
from typing import Annotated

import msgspec
from msgspec import Meta, Struct

from polish_bank.bookkeeping import Change, changes
from polish_bank.records import TableId
from polish_bank.values import PlayerId
from polish_bank_api.log.views import Timestamp
from polish_bank_api.postgres.queries import Reader
from polish_bank_api.projections import following, movements, seatings
from polish_bank_api.projections.contract import Positions
from polish_bank_api.projections.seatings import Stay
from polish_bank_api.statements.movements import in_tail
from polish_bank_api.statements.periods import ends_of, require_exact, shown
from polish_bank_api.statements.sums import Sums, held_in, stored_sums


class Holding(Struct, frozen=True, kw_only=True):
    """What a player has on one table: chips, a stake and a bank."""

    table_id: TableId
    chips: int


class UnitStatement(Struct, frozen=True, kw_only=True):
    """`closing` = `opening` + `bought_in` - `cashed_out` + `net`."""

    unit: str
    opening: Annotated[int, Meta(description="What the player had on all tables at `from`: chips, stakes and banks.")]
    bought_in: int
    cashed_out: int
    net: Annotated[int, Meta(description="The result of play, after rake.")]
    closing: Annotated[int, Meta(description="What the player had on all tables at `to`.")]
    rake: Annotated[int, Meta(description="What the house kept from the player's banks. `net` already has it.")]
    tables: Annotated[list[Holding], Meta(description="Where the player was seated at `to`. They add up to `closing`.")]

    def totals(self) -> dict[str, int]:
        return {name: value for name, value in msgspec.structs.asdict(self).items() if isinstance(value, int)}


class Statement(Struct, frozen=True, kw_only=True, rename={"since": "from", "until": "to"}):
    """A player's totals in each unit in which they held or moved chips in the period."""

    player: PlayerId
    since: Timestamp | None
    until: Timestamp | None
    units: list[UnitStatement]


async def statement(reader: Reader, player: str, since: datetime | None, until: datetime | None) -> Statement:
    start, end = ends_of(since, until)
    tail = await following.tail_of(reader, movements.PROJECTION)
    by_unit, summed_through = await stored_sums(reader, player, start, end)
    if summed_through and not tail.after:  # the projection has only just begun, or its rows are of a changed history
        by_unit, summed_through = {}, 0
    through = max(summed_through, tail.through)  # every figure is of the feed up to this one position
    beyond = in_tail(reader, Positions(after=summed_through, through=through), player)
    recent = [each async for each in beyond if each.record.occurred_at < end]
    for each in recent:
        is_in_period = each.record.occurred_at >= start
        by_unit.setdefault(each.unit, Sums()).add(changes(each.postings)[player], is_in_period=is_in_period)

    seated_through = (await following.tail_of(reader, seatings.PROJECTION)).after
    seated_tail = Positions(after=min(seated_through, through), through=through)
    stays = defaultdict[str, list[Stay]](list)
    for stay in await seatings.stays_at(reader, seated_tail, player, end):
        stays[stay.unit].append(stay)
    newer_stays = [stay for in_unit in stays.values() for stay in in_unit[1:]]
    held = await held_in(reader, player, newer_stays, end, summed_through, recent)
    units = [
        _in_unit(unit, sums, stays[unit], held)
        for unit, sums in sorted(by_unit.items())
        if sums.opening or sums.in_period
    ]
    require_exact(total for unit in units for total in unit.totals().values())
    return Statement(player=player, since=shown(since), until=shown(until), units=units)


def _in_unit(unit: str, sums: Sums, stays: list[Stay], held: Counter[str]) -> UnitStatement:
    change = sums.in_period or Change()
    closing = sums.opening + change.held
    return UnitStatement(
        unit=unit,
        opening=sums.opening,
        bought_in=change.bought_in,
        cashed_out=change.cashed_out,
        net=change.held - change.bought_in + change.cashed_out,
        closing=closing,
        rake=change.rake,
        tables=_holdings(stays, held, closing),
    )


def _holdings(stays: list[Stay], held: Counter[str], closing: int) -> list[Holding]:
    """The oldest stay has the rest of the total. So a player at one table costs the same however long they stay."""
    newer = [Holding(table_id=stay.table_id, chips=held[stay.table_id]) for stay in stays[1:]]
    rest = closing - sum(each.chips for each in newer)
    return [Holding(table_id=stays[0].table_id, chips=rest), *newer] if stays else []
