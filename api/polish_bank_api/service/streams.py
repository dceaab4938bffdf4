"""Records as they are committed, each exactly once.

One poller in each process reads the feed and hands records to the streams, so a stream holds no
connection. That is only a short cut. A stream takes a record only if it directly follows the last
one that it sent, and otherwise reads Postgres for itself, as it does after its inbox overflows.
"""

import asyncio
from collections.abc import AsyncGenerator, Iterator
from contextlib import contextmanager, suppress

from polish_bank_api.errors import ProblemError
from polish_bank_api.service import feed
from polish_bank_api.service.feed import FEED, Item, Mark, Source
from polish_bank_api.store.pool import Reader

POLL_SECONDS = 0.025
KEEP_ALIVE_SECONDS = 10
PAGE = 500
INBOX = 1000
MAX_STREAMS = 5000


class Stream:
    def __init__(self, reader: Reader, source: Source, after: Mark, key_id: str) -> None:
        self.source, self.key_id = source, key_id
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
        """The records as they come. An empty batch follows each quiet spell."""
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
            # A reader that hangs up must not interrupt the query, or its connection would be lost to the pool.
            items = await asyncio.shield(feed.page(self._reader, self.source, self._mark, PAGE))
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
        self._streams: dict[Source, set[Stream]] = {}
        self._count = 0
        self._mark: Mark | None = None
        self._news = asyncio.Event()
        self._closed = False

    def require_room(self) -> None:
        if self._closed or self._count >= MAX_STREAMS:
            raise ProblemError("overloaded", "This server takes no more streams. Retry shortly.")

    @contextmanager
    def open(self, source: Source, after: Mark, key_id: str) -> Iterator[Stream]:
        self.require_room()
        stream = Stream(self._reader, source, after, key_id)
        self._streams.setdefault(source, set()).add(stream)
        self._count += 1
        self._news.set()
        try:
            yield stream
        finally:
            self._count -= 1
            self._streams[source].remove(stream)
            if not self._streams[source]:
                del self._streams[source]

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
            self._mark = await feed.latest(self._reader, FEED)
            for stream in self.streams():
                stream.fall_behind()
        try:
            found = await feed.page(self._reader, FEED, self._mark, PAGE)
        except ProblemError as problem:
            if problem.code == "history_changed":
                self._mark = None
            raise
        for item in found:
            self._mark = item.mark
            for stream in self._streams.get(FEED, ()):
                stream.deliver(item)
            if watching := self._streams.get(item.stored.table_id):
                in_table = feed.table_item(item.stored)
                for stream in watching:
                    stream.deliver(in_table)
        if len(found) == PAGE:
            self._news.set()
