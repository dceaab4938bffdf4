"""The routes that send records as server-sent events."""

import asyncio
from collections.abc import Callable
from contextlib import aclosing, suppress
from typing import Annotated, Literal

import msgspec
from litestar.types import ASGIApp, Receive, Scope, Send
from msgspec import Meta, Struct

from polish_bank import Record
from polish_bank_api.errors import ProblemError
from polish_bank_api.http.operation import Call, Operation
from polish_bank_api.http.reads import After, Cursor
from polish_bank_api.service import feed, lookups, state, views
from polish_bank_api.service.feed import Item, Mark
from polish_bank_api.service.state import State

EVENT_STREAM = "text/event-stream"
_HEADERS = [
    (b"content-type", b"text/event-stream; charset=utf-8"),
    (b"cache-control", b"no-store"),
    (b"x-accel-buffering", b"no"),
]
_HOW = (
    "An unnamed message has a `Record` as its `data` and a cursor as its `id`. Reconnect with `Last-Event-ID` to "
    f"resume exactly. A comment is sent after {feed.KEEP_ALIVE_SECONDS} quiet seconds. The stream ends when the "
    "server shuts down or the key is revoked."
)


class StreamQuery(Struct, frozen=True, forbid_unknown_fields=True):
    cursor: Cursor | None = None
    start: Annotated[Literal["beginning", "now"], Meta(description="Where to begin if no cursor says.")] = "beginning"


class TableStreamQuery(StreamQuery, frozen=True):
    after: After | None = None


async def stream_events(call: Call[StreamQuery]) -> ASGIApp:
    after, opening = await _beginning(call, None, None)
    return _respond(call, None, after, opening, lambda item: _message(None, item))


async def stream_table_events(call: Call[TableStreamQuery]) -> ASGIApp:
    table_id, reader = call.table_id, call.service.reader
    after, opening = await _beginning(call, table_id, call.input.after)
    current: State | None = None
    if after.number:
        await feed.page(reader, table_id, after, 0)  # a lost cursor is history_changed, not version_not_found
        current = await lookups.table(reader, table_id, after.number, whole_commands=False)
        after = Mark(after.number, current.head.hash)
        # A reader that was cut off between a command's last record and its table has missed the table.
        opening += _table_message(current) if current.ends_command else b""

    def messages(item: Item) -> bytes:
        nonlocal current
        current = state.follow(table_id, current, item.record)
        return _message(table_id, item) + (_table_message(current) if current.ends_command else b"")

    return _respond(call, table_id, after, opening, messages)


async def _beginning(
    call: Call[StreamQuery] | Call[TableStreamQuery], table_id: str | None, version: int | None
) -> tuple[Mark, bytes]:
    """Where the stream starts, and its first bytes."""
    mark = feed.mark_of(table_id, call.headers.get(b"last-event-id", b"").decode("latin-1") or call.input.cursor)
    if mark is None and version is None and call.input.start == "now":
        mark = await feed.latest(call.service.reader, table_id)
        # An id without data dispatches nothing, but a reconnection resumes from it and not from a later "now".
        return mark, b"id: %b\n\n" % feed.cursor_of(table_id, mark).encode()
    return mark or Mark(version or 0), b": open\n\n"


def _respond(
    call: Call[StreamQuery] | Call[TableStreamQuery],
    table_id: str | None,
    after: Mark,
    opening: bytes,
    messages: Callable[[Item], bytes],
) -> ASGIApp:
    hub = call.service.hub

    async def send_stream(scope: Scope, receive: Receive, send: Send) -> None:
        async def end_on_hang_up() -> None:
            while (await receive())["type"] != "http.disconnect":
                pass
            stream.end()

        async def write(body: bytes, more_body: bool = True) -> None:
            await send({"type": "http.response.body", "body": body, "more_body": more_body})

        stream = hub.open(table_id, after, call.caller.key_id or "")
        watcher = asyncio.create_task(end_on_hang_up())
        try:
            async with aclosing(stream.batches()) as batches:
                first = b"".join(map(messages, await anext(batches)))  # a problem here can still be the response
                await send({"type": "http.response.start", "status": 200, "headers": _HEADERS})
                await write(opening + first)
                with suppress(ProblemError):  # the reader reconnects, and is told the problem if it lasts
                    async for items in batches:
                        await write(b"".join(map(messages, items)) or b": keep-alive\n\n")
            await write(b"", more_body=False)
        finally:
            watcher.cancel()
            hub.release(stream)

    return send_stream


def _message(table_id: str | None, item: Item) -> bytes:
    return b"id: %b\ndata: %b\n\n" % (feed.cursor_of(table_id, item.mark).encode(), item.record)


def _table_message(current: State) -> bytes:
    return b"event: table\ndata: %b\n\n" % msgspec.json.encode(views.table_view(current))


OPERATIONS = [
    Operation(
        id="stream_table_events",
        path="/v1/tables/{table_id}/events/stream",
        tag="events",
        description=f"Follow a table, as server-sent events.\n\n{_HOW}\n\nAfter each command comes a message named "
        "`table`, whose `data` is the `Table`. A stream that starts at a command's end begins with one.",
        input=TableStreamQuery,
        handler=stream_table_events,
        media_type=EVENT_STREAM,
        output=Record,
        problems=("history_changed", "version_not_found"),
    ),
    Operation(
        id="stream_events",
        path="/v1/events/stream",
        tag="events",
        description=f"Follow the feed, as server-sent events.\n\n{_HOW}",
        input=StreamQuery,
        handler=stream_events,
        media_type=EVENT_STREAM,
        output=Record,
        problems=("history_changed",),
    ),
]
