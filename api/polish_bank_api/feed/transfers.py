"""The feed, narrowed to the chips that cross a table's edge. These are contracts on the wire."""

import asyncio
from collections.abc import Sequence
from typing import Annotated

from msgspec import Meta, Struct

from polish_bank import PlayerJoined, Record
from polish_bank.bookkeeping import CROSSING_TYPES, Crossing, TransferType, crossing
from polish_bank.records import TableId, Version, timestamp
from polish_bank.values import Chips, PlayerId
from polish_bank_api.access.callers import Caller
from polish_bank_api.feed import pages
from polish_bank_api.feed.pages import FEED, Mark, Stretch
from polish_bank_api.feed.streams import Hub
from polish_bank_api.log.cursors import write_cursor
from polish_bank_api.log.records import FROM_OPENING
from polish_bank_api.log.views import Page, Timestamp
from polish_bank_api.postgres.pool import unavailable
from polish_bank_api.postgres.queries import Reader
from polish_bank_api.tables import state
from polish_bank_api.tables.stays import sql_for_stay

_SPARE = 100  # records that are read beyond a page's limit, because a handover is a transfer only if it has a rake
_UNITS_AND_STAYS = f"""
    SELECT (SELECT record #>> '{{event,rules,unit}}' {FROM_OPENING}),
           {sql_for_stay("e.table_id", "t.player", "e.version")}
    FROM unnest(%s::bigint[], %s::text[], %s::text[]) AS t (position, hash, player),
         LATERAL (SELECT * FROM events WHERE position = t.position AND record ->> 'hash' = t.hash OFFSET 0) e
    ORDER BY t.position"""  # noqa: S608 (constants)


class Transfer(Struct, frozen=True, kw_only=True, gc=False):
    """Chips that crossed a table's edge. `table_id` and `version` name its record, and no other transfer has both."""

    type: TransferType
    table_id: TableId
    version: Version
    occurred_at: Timestamp
    player: Annotated[PlayerId, Meta(description="For a `rake`, the banker who paid it to the house.")]
    unit: str
    chips: Chips
    reference: Annotated[str, Meta(description="That of the player's command, if it had one.")] | None
    stay: Annotated[str, Meta(description="The `reference` with which the player joined, if they had one.")] | None


def transfer_of(record: Record, crossed: Crossing, unit: str, stay: str | None) -> Transfer:
    """`stay` is that of the player before this record."""
    return Transfer(
        type=crossed.type,
        table_id=record.table_id,
        version=record.version,
        occurred_at=timestamp(record.occurred_at),
        player=crossed.player,
        unit=unit,
        chips=crossed.chips,
        reference=crossed.reference,
        stay=crossed.reference if isinstance(record.event, PlayerJoined) else stay,
    )


async def list_transfers(reader: Reader, after: Mark, limit: int) -> Page[Transfer]:
    return await _page(reader, await pages.read(reader, FEED, after, limit + _SPARE, CROSSING_TYPES), limit)


async def await_transfers(
    reader: Reader, hub: Hub, after: Mark, caller: Caller, limit: int, seconds: int
) -> Page[Transfer]:
    """If the page would be empty, wait for up to `seconds` for a transfer."""
    clock = asyncio.get_running_loop().time
    give_up = clock() + seconds
    while True:
        stretch = await hub.poll_feed(after, caller, CROSSING_TYPES, limit + _SPARE, give_up - clock())
        page = await _page(reader, stretch, limit)
        if page.items or not stretch.items or clock() >= give_up:
            return page
        after = stretch.end


async def among(reader: Reader, items: Sequence[pages.Item]) -> dict[Mark, Transfer]:
    """The transfers of some records of the feed, in its order."""
    found = {}
    for item in items:
        [record] = state.read(item.stored.table_id, [item.stored.record])
        if crossed := crossing(record.event):
            found[item.mark] = record, crossed
    if not found:
        return {}
    columns = (
        [each.number for each in found],
        [each.hash for each in found],
        [each.player for _, each in found.values()],
    )
    if len(rows := await reader.fetch(_UNITS_AND_STAYS, columns)) < len(found):
        raise unavailable("it was restored during a read")
    for (record, _), (unit, _) in zip(found.values(), rows, strict=True):
        if unit is None:
            raise state.unreadable(record.table_id, ValueError("its rules are missing"))
    return {mark: transfer_of(*found[mark], *row) for mark, row in zip(found, rows, strict=True)}


async def _page(reader: Reader, stretch: Stretch, limit: int) -> Page[Transfer]:
    found = await among(reader, stretch.items)
    shown, is_cut = list(found)[:limit], len(found) > limit
    cursor = write_cursor(FEED, shown[-1] if is_cut else stretch.end)
    return Page(items=[found[mark] for mark in shown], cursor=cursor, has_more=is_cut or stretch.has_more)
