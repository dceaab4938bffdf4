"""A player's movements, one by one. These are contracts on the wire."""

from collections.abc import AsyncIterator, Iterator, Sequence
from datetime import datetime

import msgspec
from msgspec import Struct

from polish_bank.bookkeeping import TYPES, Account
from polish_bank.records import TableId, Time, Version, timestamp
from polish_bank.values import PlayerId
from polish_bank_api.log.cursors import EARLIEST, LATEST, Number, in_utc, list_name, read_cursor, write_cursor
from polish_bank_api.log.search import order_of, where
from polish_bank_api.log.views import Page, Timestamp
from polish_bank_api.postgres.queries import Reader
from polish_bank_api.projections import following, movements
from polish_bank_api.projections.contract import Positions
from polish_bank_api.projections.movements import ACCOUNT_BITS, SELECT_BOOKED, Booked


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


class MovementSearch(Struct, frozen=True, kw_only=True):
    player: str
    since: datetime | None = None
    until: datetime | None = None
    account: Account | None = None
    newest_first: bool = False


_Place = tuple[datetime, int, int]  # in a player's list: the record's time and position, and the posting's place in it


async def list_movements(reader: Reader, search: MovementSearch, cursor: str | None, limit: int) -> Page[Movement]:
    name = list_name("movements", search.newest_first)
    place = read_cursor(name, cursor, tuple[Time, Number, Number])
    after = place and (in_utc(place[0]), place[1], place[2])
    tail = await following.tail_of(reader, movements.PROJECTION)
    # Each record has a movement that matches, but those of the cursor's own record may all have been given.
    records = await _stored(reader, search, after, tail.after, limit + 2)
    records += [each async for each in in_tail(reader, tail, search.player)]
    found = dict(each for booked in records for each in _matching(booked, search, after))
    shown = sorted(found, reverse=search.newest_first)[:limit]
    last = shown[-1] if shown else after
    return Page(items=[found[each] for each in shown], cursor=write_cursor(name, last), has_more=len(found) > limit)


async def in_tail(reader: Reader, tail: Positions, player: str) -> AsyncIterator[Booked]:
    async for each in of_types(reader, tail, TYPES):
        if any(posting.player == player for posting in each.postings):
            yield each


async def of_types(reader: Reader, tail: Positions, types: Sequence[str]) -> AsyncIterator[Booked]:
    for page in tail.pages():
        try:
            records = await movements.from_records(reader, page, types)
        except ValueError as error:
            raise following.damaged(error) from None
        for each in records:
            yield each


async def _stored(
    reader: Reader, search: MovementSearch, after: _Place | None, through: int, limit: int
) -> list[Booked]:
    """The first records that match, among those up to the position `through`."""
    order = order_of(search.newest_first)
    conditions: dict[str, object] = {
        "player = %(player)s AND position <= %(through)s": True,
        "accounts & %(bit)s <> 0": search.account,
        "occurred_at >= %(since)s": search.since,
        "occurred_at < %(until)s": search.until,
        f"occurred_at {order.beyond}= %(at)s AND (occurred_at, position) {order.beyond}= (%(at)s, %(position)s)": after,
    }
    query = f"""
        {SELECT_BOOKED} WHERE position = ANY (ARRAY(
            SELECT position FROM movements {where(conditions)}
            ORDER BY occurred_at {order.direction}, position {order.direction} LIMIT %(limit)s))"""  # noqa: S608
    at, position, _ = after or (None, None, None)
    bit = search.account and ACCOUNT_BITS[search.account]
    params = {"at": at, "position": position, "bit": bit, "through": through, "limit": limit}
    rows = await reader.fetch(query, msgspec.structs.asdict(search) | params)
    try:
        return movements.booked(rows)
    except ValueError as error:
        raise following.damaged(error) from None


def _matching(booked: Booked, search: MovementSearch, after: _Place | None) -> Iterator[tuple[_Place, Movement]]:
    record = booked.record
    if not (search.since or EARLIEST) <= record.occurred_at < (search.until or LATEST):
        return
    for number, posting in enumerate(booked.postings):
        place = record.occurred_at, booked.position, number
        is_later_in_list = after is None or (place < after if search.newest_first else place > after)
        if is_later_in_list and posting.player == search.player and search.account in (None, posting.account):
            movement = Movement(
                table_id=record.table_id,
                version=record.version,
                occurred_at=timestamp(record.occurred_at),
                unit=booked.unit,
                player=search.player,
                account=posting.account,
                amount=posting.amount,
                reference=posting.reference,
            )
            yield place, movement
