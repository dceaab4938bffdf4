"""Records as they are committed, each exactly once.

One poller in each process reads the feed and hands records to the streams, so a stream holds no
connection. That is only a short cut. A stream takes a record only if it directly follows the last
one that it sent, and otherwise reads Postgres for itself, as it does after its inbox overflows.
"""

import asyncio
from collections.abc import AsyncIterator, Collection
from contextlib import asynccontextmanager, suppress

from polish_bank_api.errors import ProblemError
from polish_bank_api.service import feed
from polish_bank_api.service.feed import FEED, Item, Mark, Source, Stretch
from polish_bank_api.store.pool import WAIT_SECONDS, Reader

POLL_SECONDS = 0.025
PAGE = 500
INBOX = 1000
MAX_STREAMS = 5000


class Stream:
    def __init__(self, reader: Reader, source: Source, after: Mark, key_id: str, types: Collection[str] = ()) -> None:
        self.source, self.key_id, self.mark = source, key_id, after
        self.is_behind = True
        self.has_ended = False
        self._reader, self._types = reader, types
        self._inbox: list[Item] = []
        self._wake = asyncio.Event()

    def deliver(self, item: Item) -> None:
        if len(self._inbox) < INBOX:
            self._inbox.append(item)
            self._wake.set()
        else:
            self.fall_behind()

    def fall_behind(self) -> None:
        self._inbox, self.is_behind = [], True
        self._wake.set()

    def end(self) -> None:
        self.has_ended = True
        self._wake.set()

    async def next(self, seconds: float) -> list[Item]:
        """The next records, or none if the time is up or the stream has ended. It always looks once."""
        loop = asyncio.get_running_loop()
        give_up = loop.time() + seconds
        while not self.has_ended:
            items = await self._catch_up() if self.is_behind else self._empty_inbox()
            if items or loop.time() >= give_up:
                return items
            if not (self.is_behind or self._inbox or self.has_ended):
                self._wake.clear()
                with suppress(TimeoutError):
                    async with asyncio.timeout_at(give_up):
                        await self._wake.wait()
        return []

    async def _catch_up(self) -> list[Item]:
        self._inbox, self.is_behind = [], False
        # A reader that hangs up must not interrupt the query, or its connection would be lost to the pool.
        stretch = await asyncio.shield(feed.read(self._reader, self.source, self.mark, PAGE, self._types))
        self.mark = stretch.end
        self.is_behind |= stretch.has_more
        return stretch.items

    def _empty_inbox(self) -> list[Item]:
        inbox, self._inbox = self._inbox, []
        items = []
        for item in inbox:
            if item.mark.number == self.mark.number + 1 and self.mark.hash in (None, item.follows):
                self.mark = item.mark
                if feed.is_wanted(item, self._types):
                    items.append(item)
            elif item.mark.number >= self.mark.number and item.mark != self.mark:
                self.is_behind = True
                break
        return items


class Hub:
    def __init__(self, reader: Reader) -> None:
        self._reader = reader
        self._streams: dict[Source, set[Stream]] = {}
        self._count = 0
        self._mark = Mark()
        self._is_following = asyncio.Event()  # whether `_mark` is up to date
        self._news = asyncio.Event()
        self._closed = False

    @asynccontextmanager
    async def open(
        self, source: Source, after: Mark, key_id: str, types: Collection[str] = ()
    ) -> AsyncIterator[Stream]:
        if self._closed or self._count >= MAX_STREAMS:
            raise ProblemError("overloaded", "This server takes no more streams or waiting polls. Retry shortly.")
        stream = Stream(self._reader, source, after, key_id, types)
        self._streams.setdefault(source, set()).add(stream)
        self._count += 1
        try:
            if not self._is_following.is_set():  # a stream that read before the poller did would have to read again
                self._news.set()
                with suppress(TimeoutError):
                    await asyncio.wait_for(self._is_following.wait(), WAIT_SECONDS)
            yield stream
        finally:
            self._count -= 1
            self._streams[source].remove(stream)
            if not self._streams[source]:
                del self._streams[source]

    async def poll_feed(self, after: Mark, key_id: str, types: Collection[str], limit: int, seconds: int) -> Stretch:
        """A page of the feed. If it would be empty, wait for up to `seconds` for a record."""
        stretch = await feed.read(self._reader, FEED, after, limit, types)
        if stretch.items or not seconds:
            return stretch
        async with self.open(FEED, stretch.end, key_id, types) as stream:
            items = await stream.next(seconds)
        if len(items) > limit:
            return Stretch(items=items[:limit], end=items[limit - 1].mark, has_more=True)
        return Stretch(items=items, end=stream.mark, has_more=stream.is_behind)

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
            self._is_following.clear()
        with suppress(TimeoutError):
            async with asyncio.timeout(POLL_SECONDS if self._streams else None):
                await self._news.wait()
        self._news.clear()
        if not self._is_following.is_set():
            self._mark = await feed.latest(self._reader, FEED)
            self._is_following.set()
            for stream in self.streams():
                stream.fall_behind()
        try:
            found = await feed.read(self._reader, FEED, self._mark, PAGE)
        except ProblemError as problem:
            if problem.code == "history_changed":
                self._is_following.clear()
            raise
        for item in found.items:
            self._mark = item.mark
            for stream in self._streams.get(FEED, ()):
                stream.deliver(item)
            if watching := self._streams.get(item.stored.table_id):
                in_table = feed.table_item(item.stored)
                for stream in watching:
                    stream.deliver(in_table)
        if found.has_more:
            self._news.set()
