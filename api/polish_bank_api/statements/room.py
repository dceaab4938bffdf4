"""The whole room's totals for a period. These are contracts on the wire.

Play only moves chips between players, so the sum of their statements follows from the transfers alone. A period's
figures are the difference of two running totals, so one period always closes as the next opens.
"""

from collections import Counter, defaultdict
from datetime import datetime
from typing import Annotated

import msgspec
from msgspec import Meta, Struct

from polish_bank.bookkeeping import CROSSING_TYPES, crossing
from polish_bank_api.log.views import Timestamp
from polish_bank_api.postgres.queries import Reader
from polish_bank_api.projections import following, movements
from polish_bank_api.projections.contract import Positions
from polish_bank_api.projections.movements import DAY, IS_TRANSFER, QUARTER, START_OF, TRANSFER_AMOUNTS, TRANSFER_SUMS
from polish_bank_api.statements.movements import of_types
from polish_bank_api.statements.periods import ends_of, require_exact, shown

_AMOUNT_OF = {"buy_in": "bought_in", "cash_out": "cashed_out", "rake": "rake"}
_AMOUNTS = ", ".join(TRANSFER_AMOUNTS)
_ITS_DAY, _ITS_QUARTER = (START_OF.format(length, "moment") for length in (DAY, QUARTER))
# Before each moment: the whole days, then the whole quarters of an hour, and then the last minutes row by row.
_RUNNING_TOTALS = f"""
    SELECT position, totals.* FROM projections LEFT JOIN (
        SELECT place - 1, unit, sum(transfers), {TRANSFER_SUMS}
        FROM unnest(%s::timestamptz[]) WITH ORDINALITY AS moments (moment, place), LATERAL (
            SELECT unit, transfers, {_AMOUNTS} FROM transfer_sums WHERE length = {DAY} AND start < {_ITS_DAY}
            UNION ALL
            SELECT unit, transfers, {_AMOUNTS} FROM transfer_sums
            WHERE length = {QUARTER} AND start >= {_ITS_DAY} AND start < {_ITS_QUARTER}
            UNION ALL
            SELECT unit, 1, {_AMOUNTS} FROM movements
            WHERE {IS_TRANSFER} AND occurred_at >= {_ITS_QUARTER} AND occurred_at < moment
            OFFSET 0) parts
        GROUP BY place, unit) totals ON true
    WHERE name = 'movements'"""  # noqa: S608 (constants)

_Running = defaultdict[str, Counter[str]]  # by unit: how many `transfers` there have been, and each of their amounts


class UnitTotals(Struct, frozen=True, kw_only=True):
    """`closing` = `opening` + `bought_in` - `cashed_out` - `rake`."""

    unit: str
    opening: Annotated[int, Meta(description="What the players had on all tables at `from`.")]
    bought_in: int
    cashed_out: int
    net: Annotated[int, Meta(description="The players' result of play, which is minus the rake.")]
    closing: Annotated[int, Meta(description="What the players had on all tables at `to`.")]
    rake: Annotated[int, Meta(description="What the house kept.")]


class Totals(Struct, frozen=True, kw_only=True, rename={"since": "from", "until": "to"}):
    """The room's totals in each unit in which chips were held or moved in the period."""

    since: Timestamp | None
    until: Timestamp | None
    units: list[UnitTotals]


async def totals(reader: Reader, since: datetime | None, until: datetime | None) -> Totals:
    at_start, at_end = await _running_totals(reader, ends_of(since, until))
    units = [
        _in_unit(unit, at_start[unit], at_end[unit])
        for unit in sorted(at_end)
        if _held(at_start[unit]) or at_end[unit]["transfers"] > at_start[unit]["transfers"]
    ]
    require_exact(total for unit in units for total in msgspec.structs.astuple(unit)[1:])
    return Totals(since=shown(since), until=shown(until), units=units)


async def _running_totals(reader: Reader, moments: tuple[datetime, ...]) -> list[_Running]:
    """Of all the transfers before each moment: the projection's rows, and then the records beyond them."""
    running = [_Running(Counter) for _ in moments]
    tail = await following.tail_of(reader, movements.PROJECTION)
    if tail.after:  # or else the projection has not begun, or its rows are of a changed history
        rows = await reader.fetch(_RUNNING_TOTALS, [list(moments)])
        tail = Positions(after=rows[0][0], through=max(rows[0][0], tail.through))
        for _, place, unit, *sums in rows:
            if unit is not None:
                running[place][unit].update(dict(zip(["transfers", *TRANSFER_AMOUNTS], map(int, sums), strict=True)))
    async for each in of_types(reader, tail, CROSSING_TYPES):
        crossed = crossing(each.record.event)
        for moment, by_unit in zip(moments, running, strict=True):
            if crossed and each.record.occurred_at < moment:
                by_unit[each.unit].update({"transfers": 1, _AMOUNT_OF[crossed.type]: crossed.chips})
    return running


def _held(running: Counter[str]) -> int:
    return running["bought_in"] - running["cashed_out"] - running["rake"]


def _in_unit(unit: str, at_start: Counter[str], at_end: Counter[str]) -> UnitTotals:
    in_period = {name: at_end[name] - at_start[name] for name in TRANSFER_AMOUNTS}
    return UnitTotals(unit=unit, opening=_held(at_start), closing=_held(at_end), net=-in_period["rake"], **in_period)
