"""Records in order, a page at a time: one table's, or the feed of every table's."""

from collections.abc import Collection
from typing import Annotated

import msgspec
from msgspec import Meta, Raw, Struct

from polish_bank.values import MAX_EXACT
from polish_bank_api.errors import ProblemError
from polish_bank_api.log import records
from polish_bank_api.log.cursors import read_cursor, write_cursor
from polish_bank_api.log.records import StoredRecord
from polish_bank_api.log.views import Cursor, HasMore, RecordJson
from polish_bank_api.postgres.queries import Reader
from polish_bank_api.tables.state import table_not_found

Source = str  # a table's id, or FEED; a cursor holds it, so it is a stored contract
FEED: Source = "feed"
SCAN = 10_000  # the most records that one read passes over, in search of some types


class Mark(Struct, frozen=True, gc=False, array_like=True):
    """A record, by its version in a table or its position in the feed. The hash shows that it is still the same one."""

    number: Annotated[int, Meta(ge=0, le=MAX_EXACT)] = 0
    hash: str | None = None


class Item(Struct, frozen=True, eq=False, weakref=True):
    """Streams that want the same record at the same time get the same object."""

    stored: StoredRecord
    mark: Mark
    follows: str | None  # the hash of the item that was read before


class Stretch(Struct, frozen=True, kw_only=True):
    """What one read found. `end` is beyond the last item if records of other types followed it."""

    items: list[Item]
    end: Mark
    has_more: bool


class _Link(Struct, frozen=True, gc=False):
    hash: str
    previous_hash: str | None


_read_link = msgspec.json.Decoder(_Link).decode


def mark_of(source: Source, cursor: str | None) -> Mark | None:
    return read_cursor(source, cursor, Mark)


def not_before(first: int, after: Mark) -> Mark:
    """Where to read on from, for a reader who may see no record before that one."""
    return after if after.number >= first - 1 else Mark(first - 1)


def is_wanted(item: Item, types: Collection[str]) -> bool:
    """No types means all of them."""
    return not types or item.stored.type in types


async def latest(reader: Reader, source: Source) -> Mark:
    if source == FEED:
        stored = await records.last_of_feed(reader)
        return Mark() if stored is None else Mark(stored.position, _read_link(stored.record).hash)
    if (stored := await records.last_of_table(reader, source)) is None:
        raise table_not_found()
    return table_item(stored).mark


async def read(reader: Reader, source: Source, after: Mark, limit: int, types: Collection[str] = ()) -> Stretch:
    """What follows `after`. Only the feed takes `types`.

    The marked record is read too, to see that the history is still the same, and one more than the limit.
    """
    if source != FEED:
        rows = [table_item(stored) for stored in await records.of_table(reader, source, after.number, limit + 2)]
        if not rows and after.hash is None:
            await latest(reader, source)  # which tells a table with nothing new from no table at all
    elif types:
        rows = _feed_items(await records.of_types(reader, types, after.number, after.number + SCAN, limit + 2))
    else:
        rows = _feed_items(await records.of_feed(reader, after.number, limit + 2))
    if after.hash is not None and (not rows or rows[0].mark != after):
        detail = "The record that this cursor names is gone: the database was restored. Reconcile, then start afresh."
        raise ProblemError("history_changed", detail)

    items = [item for item in rows if item.mark.number > after.number and is_wanted(item, types)]
    if len(items) > limit:
        return Stretch(items=items[:limit], end=items[limit - 1].mark if limit else after, has_more=True)
    end = rows[-1].mark if rows else after
    return Stretch(items=items, end=end, has_more=end.number == after.number + SCAN)


def table_item(stored: StoredRecord) -> Item:
    link = _read_link(stored.record)
    return Item(stored=stored, mark=Mark(stored.version, link.hash), follows=link.previous_hash)


def _feed_items(page: list[StoredRecord]) -> list[Item]:
    items: list[Item] = []
    for stored in page:
        mark = Mark(stored.position, _read_link(stored.record).hash)
        items.append(Item(stored=stored, mark=mark, follows=items[-1].mark.hash if items else None))
    return items


class RecordPage(Struct, frozen=True):
    """Part of a list, oldest first."""

    items: list[RecordJson]
    cursor: Cursor
    has_more: HasMore


class StreamStart(Struct, frozen=True):
    """Where a stream of the feed began. It is no record."""

    cursor: Cursor


def record_page(source: Source, stretch: Stretch) -> RecordPage:
    items = [Raw(item.stored.record) for item in stretch.items]
    return RecordPage(items=items, cursor=write_cursor(source, stretch.end), has_more=stretch.has_more)
