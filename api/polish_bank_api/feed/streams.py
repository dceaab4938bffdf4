"""Records as they are committed, each exactly once.

One poller in each process reads the feed and hands records to the streams, so a stream holds no
connection. That is only a short cut. A stream takes a record only if it directly follows the last
one that it sent, and otherwise reads Postgres for itself, as it does after its inbox overflows.
"""

import asyncio
import resource
from collections import Counter
from collections.abc import AsyncIterator, Collection, Set
from contextlib import asynccontextmanager, suppress

from polish_bank_api.access.callers import Caller
from polish_bank_api.crowds import Turnstiles
from polish_bank_api.errors import ProblemError
from polish_bank_api.feed import pages
from polish_bank_api.feed.pages import FEED, Item, Mark, Source, Stretch
from polish_bank_api.feed.stream_reads import StreamReads
from polish_bank_api.postgres.queries import Reader
from polish_bank_api.tables.folds import Folds
from polish_bank_api.timing.limits import Limits

PAGE = 500
INBOX = 1000
MAX_STREAMS = 5000
STREAMS_OF_A_PLAYER = 8


class Stream:
    def __init__(self, hub: "Hub", source: Source, after: Mark, caller: Caller, types: Collection[str] = ()) -> None:
        self.source, self.caller, self.mark = source, caller, after
        self.is_behind = True
        self.has_ended = False
        self._hub, self._types = hub, types
        self._inbox: list[Item] = []
        self._wake = asyncio.Event()

    def deliver(self, items: list[Item], their_types: Set[str]) -> None:
        """A stream that wants none of them sleeps on until its inbox is half full."""
        if len(self._inbox) + len(items) > INBOX:
            self.fall_behind()
            return
        self._inbox += items
        if not self._types or not their_types.isdisjoint(self._types) or 2 * len(self._inbox) > INBOX:
            self._wake.set()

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
                await self._hub.turnstiles.deliveries.wait()
        return []

    async def _catch_up(self) -> list[Item]:
        self._inbox, self.is_behind = [], False
        stretch = await self._hub.reads.read(self.source, self.mark, PAGE, self._types)
        await self._hub.turnstiles.streams.wait()
        self.mark = stretch.end
        self.is_behind |= stretch.has_more
        return stretch.items

    def _empty_inbox(self) -> list[Item]:
        inbox, self._inbox = self._inbox, []
        items = []
        for item in inbox:
            if item.mark.number == self.mark.number + 1 and self.mark.hash in (None, item.follows):
                self.mark = item.mark
                if pages.is_wanted(item, self._types):
                    items.append(item)
            elif item.mark.number >= self.mark.number and item.mark != self.mark:
                self.is_behind = True
                break
        return items


class Hub:
    def __init__(self, reader: Reader, folds: Folds, turnstiles: Turnstiles, limits: Limits) -> None:
        """`reader` needs one more connection than `StreamReads` uses, for the poller."""
        self._reader, self.reads, self.turnstiles = reader, StreamReads(reader, folds, limits), turnstiles
        self._limits = limits
        self._most = _most_streams()
        self._streams: dict[Source, set[Stream]] = {}
        self._count = 0
        self._of_players: Counter[str | None] = Counter()
        self._mark = Mark()
        self._is_following = asyncio.Event()  # whether `_mark` is up to date
        self._news = asyncio.Event()
        self._closed = False

    @asynccontextmanager
    async def open(
        self, source: Source, after: Mark, caller: Caller, types: Collection[str] = ()
    ) -> AsyncIterator[Stream]:
        if self._closed or self._count >= self._most:
            raise ProblemError("overloaded", "This server takes no more streams or waiting polls. Retry shortly.")
        if caller.player and self._of_players[caller.player] >= STREAMS_OF_A_PLAYER:
            raise ProblemError("too_many_requests", f"A player may have {STREAMS_OF_A_PLAYER} streams. Close one.")
        self._of_players[caller.player] += 1
        stream = Stream(self, source, after, caller, types)
        self._streams.setdefault(source, set()).add(stream)
        self._count += 1
        try:
            if not self._is_following.is_set():  # a stream that read before the poller did would have to read again
                self._news.set()
                with suppress(TimeoutError):
                    await asyncio.wait_for(self._is_following.wait(), self._limits.connection_wait)
            yield stream
        finally:
            self._count -= 1
            self._of_players[caller.player] -= 1
            if not self._of_players[caller.player]:
                del self._of_players[caller.player]
            self._streams[source].remove(stream)
            if not self._streams[source]:
                del self._streams[source]

    async def poll_feed(
        self, after: Mark, caller: Caller, types: Collection[str], limit: int, seconds: float
    ) -> Stretch:
        """A page of the feed. If it would be empty, wait for up to `seconds` for a record."""
        stretch = await self.reads.read(FEED, after, limit, types)
        if stretch.items:
            return stretch
        async with self.open(FEED, stretch.end, caller, types) as stream:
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
            async with asyncio.timeout(self._limits.stream_poll_interval if self._streams else None):
                await self._news.wait()
        self._news.clear()
        if not self._is_following.is_set():
            self._mark = await pages.latest(self._reader, FEED)
            self._is_following.set()
            for stream in self.streams():
                stream.fall_behind()
        try:
            found = await pages.read(self._reader, FEED, self._mark, PAGE)
        except ProblemError as problem:
            if problem.code == "history_changed":
                self._is_following.clear()
            raise
        self._mark = found.end
        self._deliver(found.items)
        if found.has_more:
            self._news.set()

    def _deliver(self, items: list[Item]) -> None:
        news = {FEED: items} if items else {}
        for item in items:
            if item.stored.table_id in self._streams:
                news.setdefault(item.stored.table_id, []).append(pages.table_item(item.stored))
        for source, its_items in news.items():
            types = {item.stored.type for item in its_items}
            for stream in self._streams.get(source, ()):
                stream.deliver(its_items, types)


def _most_streams() -> int:
    """Each holds a connection, and they must leave enough for everything else."""
    descriptors, _ = resource.getrlimit(resource.RLIMIT_NOFILE)
    return MAX_STREAMS if descriptors == resource.RLIM_INFINITY else min(MAX_STREAMS, descriptors // 2)
