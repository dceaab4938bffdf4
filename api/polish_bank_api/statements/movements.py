"""A player's movements, one by one. These are contracts on the wire."""

from collections.abc import AsyncIterator

from msgspec import Struct

from polish_bank.bookkeeping import Account
from polish_bank.records import TableId, Time, Version, timestamp
from polish_bank.values import PlayerId
from polish_bank_api.log.cursors import EARLIEST, LATEST, Number, in_utc, list_name, read_cursor, write_cursor
from polish_bank_api.log.views import Page, Timestamp
from polish_bank_api.postgres.queries import Reader
from polish_bank_api.projections import following, movements
from polish_bank_api.projections.contract import Positions
from polish_bank_api.projections.movements import MovementRow, MovementSearch


class Movement(Struct, frozen=True, kw_only=True):
    """One side of a transfer between a player's accounts. A buy-in is negative in `wallet`, and a cash-out positive."""

    table_id: TableId
    version: Version
    occurred_at: Timestamp
    unit: str
    player: PlayerId
    account: Account
    amount: int
    reference: str | None


async def list_movements(reader: Reader, search: MovementSearch, cursor: str | None, limit: int) -> Page[Movement]:
    name = list_name("movements", search.newest_first)
    place = read_cursor(name, cursor, tuple[Time, Number, Number])
    after = place and (in_utc(place[0]), place[1], place[2])
    tail = await following.tail_of(reader, movements.PROJECTION)
    found = await movements.find(reader, search, after, tail.after, limit + 1)
    found += [row async for row in in_tail(reader, tail, search.player) if _matches(row, search, after)]
    found.sort(key=lambda row: row.place_in_list, reverse=search.newest_first)
    shown = found[:limit]
    last = shown[-1].place_in_list if shown else after
    return Page(items=list(map(_view, shown)), cursor=write_cursor(name, last), has_more=len(found) > limit)


async def in_tail(reader: Reader, tail: Positions, player: str) -> AsyncIterator[MovementRow]:
    for page in tail.pages():
        try:
            rows = await movements.from_records(reader, page)
        except ValueError as error:
            raise following.damaged(error) from None
        for row in rows:
            if row.player == player:
                yield row


def _matches(row: MovementRow, search: MovementSearch, after: movements.Place | None) -> bool:
    in_period = (search.since or EARLIEST) <= row.occurred_at < (search.until or LATEST)
    is_later_in_list = after is None or (
        row.place_in_list < after if search.newest_first else row.place_in_list > after
    )
    return in_period and is_later_in_list and search.account in (None, row.account)


def _view(row: MovementRow) -> Movement:
    return Movement(
        table_id=row.table_id,
        version=row.version,
        occurred_at=timestamp(row.occurred_at),
        unit=row.unit,
        player=row.player,
        account=row.account,
        amount=row.amount,
        reference=row.reference,
    )
