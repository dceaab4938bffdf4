"""Summing a player's money for a period. These are contracts on the wire."""

from collections import Counter, defaultdict
from datetime import datetime
from typing import Annotated

import msgspec
from msgspec import Meta, Struct

from polish_bank.records import TableId, timestamp
from polish_bank.values import MAX_EXACT, PlayerId
from polish_bank_api.errors import ProblemError
from polish_bank_api.log.cursors import EARLIEST, LATEST
from polish_bank_api.log.views import Timestamp
from polish_bank_api.postgres.queries import Reader
from polish_bank_api.projections import following, movements, seatings
from polish_bank_api.projections.contract import Positions
from polish_bank_api.projections.movements import MovementRow, Sums
from polish_bank_api.projections.seatings import Stay
from polish_bank_api.statements.movements import in_tail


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
    start, end = since or EARLIEST, until or LATEST
    if start > end:
        raise ProblemError("invalid_period", "`from` must not be after `to`.")
    tail = await following.tail_of(reader, movements.PROJECTION)
    by_unit, summed_through = await movements.sums(reader, player, start, end)
    if summed_through and not tail.after:  # the projection has only just begun, or its rows are of a changed history
        by_unit, summed_through = {}, 0
    through = max(summed_through, tail.through)  # every figure is of the feed up to this one position
    beyond = in_tail(reader, Positions(after=summed_through, through=through), player)
    recent = [row async for row in beyond if row.occurred_at < end]
    for row in recent:
        _add(by_unit.setdefault(row.unit, Sums()), row, is_in_period=row.occurred_at >= start)

    seated_through = (await following.tail_of(reader, seatings.PROJECTION)).after
    seated_tail = Positions(after=min(seated_through, through), through=through)
    rake = await seatings.rake_by_unit(reader, seated_tail, player, start, end)
    stays = defaultdict[str, list[Stay]](list)
    for stay in await seatings.stays_at(reader, seated_tail, player, end):
        stays[stay.unit].append(stay)
    newer_stays = [stay for in_unit in stays.values() for stay in in_unit[1:]]
    held = await movements.held_in(reader, player, newer_stays, end, summed_through)
    held.update(_held_in(recent, newer_stays))
    units = [
        UnitStatement(
            unit=unit,
            opening=sums.opening,
            bought_in=sums.bought_in,
            cashed_out=sums.cashed_out,
            net=sums.held - sums.bought_in + sums.cashed_out,
            closing=sums.opening + sums.held,
            rake=rake.get(unit, 0),
            tables=_holdings(stays[unit], held, closing=sums.opening + sums.held),
        )
        for unit, sums in sorted(by_unit.items())
        if sums.opening or sums.has_moved
    ]
    if any(abs(total) > MAX_EXACT for unit in units for total in unit.totals().values()):
        detail = f"A total would be past {MAX_EXACT:,}, which JSON does not hold exactly. Ask for a shorter period."
        raise ProblemError("invalid_period", detail)
    shown_since, shown_until = (None if each is None else timestamp(each) for each in (since, until))
    return Statement(player=player, since=shown_since, until=shown_until, units=units)


def _add(sums: Sums, row: MovementRow, *, is_in_period: bool) -> None:
    sums.has_moved |= is_in_period
    if row.account != "wallet" and is_in_period:
        sums.held += row.amount
    elif row.account != "wallet":
        sums.opening += row.amount
    elif is_in_period:
        sums.bought_in += max(-row.amount, 0)
        sums.cashed_out += max(row.amount, 0)


def _holdings(stays: list[Stay], held: Counter[str], closing: int) -> list[Holding]:
    """The oldest stay has the rest of the total. So a player at one table costs the same however long they stay."""
    newer = [Holding(table_id=stay.table_id, chips=held[stay.table_id]) for stay in stays[1:]]
    rest = closing - sum(each.chips for each in newer)
    return [Holding(table_id=stays[0].table_id, chips=rest), *newer] if stays else []


def _held_in(rows: list[MovementRow], stays: list[Stay]) -> Counter[str]:
    joins, held = {stay.table_id: stay.position for stay in stays}, Counter[str]()
    for row in rows:
        if row.account != "wallet" and row.table_id in joins and row.position >= joins[row.table_id]:
            held[row.table_id] += row.amount
    return held
