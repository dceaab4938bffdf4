"""Records as server-sent events."""

from collections.abc import AsyncIterator, Callable
from contextlib import aclosing, suppress
from typing import Annotated, Literal

import msgspec
from litestar import Router, get
from litestar.di import NamedDependency
from litestar.response import Stream
from msgspec import Meta, Struct

from polish_bank_api.errors import ProblemError
from polish_bank_api.http.request import BankRequest
from polish_bank_api.http.routes.common import TABLE, After, Cursor
from polish_bank_api.service import feed, state, streams, views
from polish_bank_api.service.cursors import write_cursor
from polish_bank_api.service.feed import FEED, Item, Mark, Source
from polish_bank_api.service.state import State

EVENT_STREAM = "text/event-stream"
_HOW = (
    "An unnamed message has a `Record` as its `data` and a cursor as its `id`. Reconnect with `Last-Event-ID` to "
    f"resume exactly. A comment is sent after {streams.KEEP_ALIVE_SECONDS} quiet seconds. The stream ends when the "
    "server shuts down or the key is revoked."
)


class StreamQuery(Struct, frozen=True, forbid_unknown_fields=True):
    cursor: Cursor | None = None
    start: Annotated[Literal["beginning", "now"], Meta(description="Where to begin if no cursor says.")] = "beginning"


class TableStreamQuery(StreamQuery, frozen=True):
    after: After | None = None


@get(
    TABLE + "/events/stream",
    media_type=EVENT_STREAM,
    description=f"Follow a table, as server-sent events.\n\n{_HOW}\n\nAfter each command comes a message named "
    "`table`, whose `data` is the `Table`. A stream that starts at a command's end begins with one.",
    opt={"problems": ["history_changed", "version_not_found"]},
)
async def stream_table_events(request: BankRequest, params: NamedDependency[TableStreamQuery]) -> Stream:
    table_id, reader = request.table_id, request.service.reader
    after, opening = await _beginning(request, table_id, params, params.after)
    current: State | None = None
    if after.number:
        await feed.page(reader, table_id, after, 0)  # a lost cursor is history_changed, not version_not_found
        current = await request.service.folds.load(reader, table_id, after.number, whole_commands=False)
        after = Mark(after.number, current.head.hash)
        # A reader that was cut off between a command's last record and its table has missed the table.
        opening += _table_message(current)

    def messages(item: Item) -> bytes:
        nonlocal current
        current = state.follow(table_id, current, state.read(table_id, [item.stored.record]))
        return _record_message(table_id, item) + _table_message(current)

    return await _respond(request, table_id, after, opening, messages)


@get(
    "/v1/events/stream",
    media_type=EVENT_STREAM,
    description=f"Follow the feed, as server-sent events.\n\n{_HOW}",
    opt={"problems": ["history_changed"]},
)
async def stream_events(request: BankRequest, params: NamedDependency[StreamQuery]) -> Stream:
    after, opening = await _beginning(request, FEED, params, None)
    return await _respond(request, FEED, after, opening, lambda item: _record_message(FEED, item))


async def _beginning(
    request: BankRequest, source: Source, params: StreamQuery, after: int | None
) -> tuple[Mark, bytes]:
    """Where the stream starts, and its first bytes."""
    mark = feed.mark_of(source, request.headers.get("last-event-id") or params.cursor)
    if mark is None and after is None and params.start == "now":
        mark = await feed.latest(request.service.reader, source)
        # An id without data dispatches nothing, but a reconnection resumes from it and not from a later "now".
        return mark, b"id: %b\n\n" % write_cursor(source, mark).encode()
    return mark or Mark(after or 0), b": open\n\n"


async def _respond(
    request: BankRequest, source: Source, after: Mark, opening: bytes, messages: Callable[[Item], bytes]
) -> Stream:
    """The first page is read before the response begins, so that a problem with it can still be the answer."""
    hub = request.service.hub
    hub.require_room()
    if first_page := await feed.page(request.service.reader, source, after, streams.PAGE):
        opening, after = opening + b"".join(map(messages, first_page)), first_page[-1].mark

    async def chunks(opening: bytes) -> AsyncIterator[bytes]:
        yield opening
        del opening  # or an idle stream would hold its first page for ever
        # After a problem the reader reconnects, and is told of it if it lasts.
        with suppress(ProblemError), hub.open(source, after, request.caller.key_id or "") as stream:
            async with aclosing(stream.batches()) as batches:
                async for items in batches:
                    yield b"".join(map(messages, items)) or b": keep-alive\n\n"

    return Stream(chunks(opening), headers={"Cache-Control": "no-store", "X-Accel-Buffering": "no"})


def _record_message(source: Source, item: Item) -> bytes:
    return b"id: %b\ndata: %b\n\n" % (write_cursor(source, item.mark).encode(), item.stored.record)


def _table_message(current: State) -> bytes:
    """Nothing in the middle of a command."""
    if not current.ends_command:
        return b""
    return b"event: table\ndata: %b\n\n" % msgspec.json.encode(views.table_view(current))


router = Router("/", route_handlers=[stream_table_events, stream_events], tags=["events"])
