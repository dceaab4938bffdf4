"""Records in order, exactly once: as pages, and as live streams.

One poller in each process reads the feed and hands records to the streams, so a stream holds no
connection. That is only a short cut. A stream takes a record only if it directly follows the last
one that it sent, and otherwise reads Postgres for itself, as it does after its inbox overflows.
"""

import asyncio
from collections.abc import AsyncGenerator
from contextlib import suppress
from typing import Annotated

import msgspec
from msgspec import Meta, Struct

from polish_bank.values import MAX_EXACT
from polish_bank_api.errors import ProblemError
from polish_bank_api.service.cursors import read_cursor, write_cursor
from polish_bank_api.service.state import table_not_found
from polish_bank_api.store import reads
from polish_bank_api.store.pool import Reader
from polish_bank_api.store.reads import StoredRecord

POLL_SECONDS = 0.025
KEEP_ALIVE_SECONDS = 10
PAGE = 500
INBOX = 1000
MAX_STREAMS = 5000


class Mark(Struct, frozen=True, gc=False, array_like=True):
    """A record, by its version in a table or its position in the feed. The hash shows that it is still the same one."""

    number: Annotated[int, Meta(ge=0, le=MAX_EXACT)] = 0
    hash: str | None = None


class Item(Struct, frozen=True, gc=False):
    record: bytes
    mark: Mark
    follows: str | None  # the hash of the item before


class _Link(Struct, frozen=True, gc=False):
    hash: str
    previous_hash: str | None


_read_link = msgspec.json.Decoder(_Link).decode


def cursor_of(table_id: str | None, mark: Mark) -> str:
    return write_cursor(table_id or "feed", mark)


def mark_of(table_id: str | None, cursor: str | None) -> Mark | None:
    return read_cursor(table_id or "feed", cursor, Mark)


async def latest(reader: Reader, table_id: str | None) -> Mark:
    row = await reads.latest(reader, table_id)
    if row is None and table_id is not None:
        raise table_not_found()
    return Mark() if row is None else _item(row, table_id).mark


async def page(reader: Reader, table_id: str | None, after: Mark, limit: int) -> list[Item]:
    """What follows `after` in a table, or with no table, in the feed."""
    return [item for _, item in await _read(reader, table_id, after, limit)]


async def _read(reader: Reader, table_id: str | None, after: Mark, limit: int) -> list[tuple[StoredRecord, Item]]:
    rows = await reads.records(reader, table_id, after.number, limit + 1)
    if not rows and table_id is not None and after.hash is None:
        await latest(reader, table_id)  # which tells a table with nothing new from no table at all
    found = [(row, _item(row, table_id)) for row in rows]
    if after.hash is not None and (not found or found[0][1].mark != after):
        detail = "The record that this cursor names is gone: the database was restored. Reconcile, then start afresh."
        raise ProblemError("history_changed", detail)
    if table_id is None:
        hashes = [None, *(item.mark.hash for _, item in found)]
        found = [(row, Item(item.record, item.mark, hashes[n])) for n, (row, item) in enumerate(found)]
    return [(row, item) for row, item in found if item.mark.number > after.number]


def _item(row: StoredRecord, table_id: str | None) -> Item:
    link = _read_link(row.record)
    return Item(row.record, Mark(row.position if table_id is None else row.version, link.hash), link.previous_hash)


class Stream:
    def __init__(self, reader: Reader, table_id: str | None, after: Mark, key_id: str) -> None:
        self.table_id, self.key_id = table_id, key_id
        self._reader, self._mark = reader, after
        self._inbox: list[Item] = []
        self._behind = True
        self._ended = False
        self._wake = asyncio.Event()

    def deliver(self, item: Item) -> None:
        if len(self._inbox) < INBOX:
            self._inbox.append(item)
            self._wake.set()
        else:
            self.fall_behind()

    def fall_behind(self) -> None:
        self._inbox, self._behind = [], True
        self._wake.set()

    def end(self) -> None:
        self._ended = True
        self._wake.set()

    async def batches(self) -> AsyncGenerator[list[Item]]:
        """The records as they come. The first batch is at once, and an empty one follows each quiet spell."""
        yield await self._next()
        while not self._ended:
            if items := await self._next():
                yield items
            elif not (self._behind or self._inbox or self._ended):
                self._wake.clear()
                try:
                    async with asyncio.timeout(KEEP_ALIVE_SECONDS):
                        await self._wake.wait()
                except TimeoutError:
                    yield []

    async def _next(self) -> list[Item]:
        inbox, self._inbox = self._inbox, []
        items: list[Item] = []
        if self._behind:
            self._behind = False
            items = await page(self._reader, self.table_id, self._mark, PAGE)
            self._behind |= len(items) == PAGE
            self._mark = items[-1].mark if items else self._mark
            return items
        for item in inbox:
            mark = self._mark
            if item.mark.number == mark.number + 1 and mark.hash in (None, item.follows):
                items.append(item)
                self._mark = item.mark
            elif item.mark.number >= mark.number and item.mark != mark:
                self._behind = True
                break
        return items


class Hub:
    def __init__(self, reader: Reader) -> None:
        self._reader = reader
        self._streams: dict[str | None, set[Stream]] = {}
        self._count = 0
        self._mark: Mark | None = None
        self._news = asyncio.Event()
        self._closed = False

    def open(self, table_id: str | None, after: Mark, key_id: str) -> Stream:
        if self._closed or self._count >= MAX_STREAMS:
            raise ProblemError("overloaded", "This server takes no more streams. Retry shortly.")
        stream = Stream(self._reader, table_id, after, key_id)
        self._streams.setdefault(table_id, set()).add(stream)
        self._count += 1
        self._news.set()
        return stream

    def release(self, stream: Stream) -> None:
        self._count -= 1
        self._streams[stream.table_id].remove(stream)
        if not self._streams[stream.table_id]:
            del self._streams[stream.table_id]

    def streams(self) -> list[Stream]:
        return [stream for streams in self._streams.values() for stream in streams]

    def close(self) -> None:
        self._closed = True
        for stream in self.streams():
            stream.end()

    def notify(self) -> None:
        """This process has committed, so there is no need to wait for the next poll."""
        if self._streams:
            self._news.set()

    async def poll(self) -> None:
        """Wait for news or for the time to look, then deliver what is new. With no streams, Postgres is left alone."""
        if not self._streams:
            self._mark = None
        with suppress(TimeoutError):
            async with asyncio.timeout(POLL_SECONDS if self._streams else None):
                await self._news.wait()
        self._news.clear()
        if self._mark is None:
            self._mark = await latest(self._reader, None)
            for stream in self.streams():
                stream.fall_behind()
        try:
            found = await _read(self._reader, None, self._mark, PAGE)
        except ProblemError as problem:
            if problem.code == "history_changed":
                self._mark = None
            raise
        for row, item in found:
            self._mark = item.mark
            for stream in self._streams.get(None, ()):
                stream.deliver(item)
            if watching := self._streams.get(row.table_id):
                in_table = _item(row, row.table_id)
                for stream in watching:
                    stream.deliver(in_table)
        if len(found) == PAGE:
            self._news.set()
