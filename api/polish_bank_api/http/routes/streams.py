"""Records as server-sent events."""

from collections.abc import AsyncGenerator, AsyncIterator, Awaitable, Callable, Collection
from contextlib import nullcontext, suppress
from weakref import WeakKeyDictionary

import msgspec
from litestar import Router, get
from litestar.background_tasks import BackgroundTask
from litestar.di import NamedDependency
from litestar.response import Stream
from msgspec import Struct, field
from msgspec.structs import replace

from polish_bank import Record
from polish_bank_api.errors import ProblemError, not_at_table
from polish_bank_api.feed import pages
from polish_bank_api.feed.pages import FEED, Item, Mark, Source, StreamStart
from polish_bank_api.http import sse
from polish_bank_api.http.request import BankRequest
from polish_bank_api.http.routes.common import OWN_STAY, TABLE, After, Cursor, Start, Types
from polish_bank_api.log.controls import NO_CONTROLS
from polish_bank_api.log.cursors import write_cursor
from polish_bank_api.tables import state, views
from polish_bank_api.tables.state import State
from polish_bank_api.tables.views import TableView
from polish_bank_api.timing.limits import DEFAULT_LIMITS

_HOW = (
    "Read it with a library for server-sent events, since the response never ends. The schema is that of each "
    "message's `data`. An unnamed message has a `Record`, and a cursor as its `id`. Reconnect with `Last-Event-ID` "
    f"to resume exactly. A comment is sent after {DEFAULT_LIMITS.stream_keep_alive} quiet seconds, "
    f"or {DEFAULT_LIMITS.player_keep_alive} for a player's token. "
    "The stream ends when the server shuts down, the key is revoked or the token expires. "
    "With `Accept: text/event-stream`, an empty stream takes the place of a 503, so that an EventSource keeps trying."
)

_COSTLY_RECORDS = 50  # more than live play gives at once, so the stream is replaying history

# A table's record as messages, and the table after it. All the streams that have the record now share them.
_TOLD: WeakKeyDictionary[Item, tuple[bytes, State]] = WeakKeyDictionary()


class StreamQuery(Struct, frozen=True, forbid_unknown_fields=True):
    cursor: Cursor | None = None
    start: Start = "beginning"


class TableStreamQuery(StreamQuery, frozen=True):
    after: After | None = None


class FeedStreamQuery(StreamQuery, frozen=True):
    type: Types = field(default_factory=list)


@get(
    TABLE + "/events/stream",
    media_type=sse.MEDIA_TYPE,
    description=f"Follow a table, as server-sent events.\n\n{_HOW}\n\nAfter each command comes a message named "
    "`table`, whose `data` is the `Table`. A stream that starts at a command's end begins with one. A player's stream "
    "ends after the command that holds their `player_left`.",
    opt=OWN_STAY | {"problems": ["history_changed", "version_not_found"], "streams": [Record, TableView]},
)
async def stream_table_events(request: BankRequest, params: NamedDependency[TableStreamQuery]) -> Stream:
    table_id, reads, player = request.table_id, request.service.hub.reads, request.caller.player
    readable = await request.readable(reads.latest_stay)
    after, first_id = _resumed_at(request, table_id, params), None
    if after is not None:
        await reads.read(table_id, after, 0)  # a lost cursor is history_changed, not version_not_found
    elif params.after is None and params.start == "now":
        after = await reads.latest(table_id)
        first_id = write_cursor(table_id, after)
    else:
        after = Mark(params.after or 0)
    after = pages.not_before(readable.first, after)
    if after.number >= readable.last:  # which also stops an EventSource from reconnecting for ever
        raise not_at_table()

    opening = sse.OPEN
    current: State | None = None
    if after.number:
        current = await reads.table_at(table_id, after.number)
        after = Mark(after.number, after.hash or current.head.hash)
    if current and after.number >= readable.first:
        if player and not readable.has_ended and not current.table.seat_of(player):  # they have left since the check
            raise not_at_table()
        # A reader that was cut off between a command's last record and its table has missed the table.
        opening += _table_message(current, first_id)

    controls = current.controls if current else NO_CONTROLS

    def messages(item: Item) -> tuple[bytes, bool]:
        nonlocal current
        if (told := _TOLD.get(item)) is None:
            table = replace(
                state.follow(table_id, current, state.read(table_id, [item.stored.record])), controls=controls
            )
            told = _TOLD[item] = _record_message(table_id, item) + _table_message(table), table
        message, current = told
        return message, bool(player and current.ends_command and not current.table.seat_of(player))

    async def note_any_drain(items: list[Item]) -> None:
        """A drain is no record, so following the records would miss it."""
        nonlocal controls
        may_be_draining = table_id in request.service.room.draining or items[-1].stored.type == "table_closed"
        if may_be_draining and controls.drained_after is None:
            controls = (await reads.table_at(table_id, items[-1].mark.number)).controls

    return await _respond(_chunks(request, table_id, after, opening, messages, before_messages=note_any_drain))


@get(
    "/v1/events/stream",
    media_type=sse.MEDIA_TYPE,
    description=f"Follow the feed, as server-sent events.\n\n{_HOW}\n\nWith `start=now`, the first "
    "message is named `start`, and its `data` is a `StreamStart`.",
    opt={"problems": ["history_changed"], "streams": [Record, StreamStart]},
)
async def stream_events(request: BankRequest, params: NamedDependency[FeedStreamQuery]) -> Stream:
    after, opening = _resumed_at(request, FEED, params), sse.OPEN
    if after is None and params.start == "now":
        after = await request.service.hub.reads.latest(FEED)
        opening = sse.start_at(write_cursor(FEED, after))

    def messages(item: Item) -> tuple[bytes, bool]:
        return _record_message(FEED, item), False

    return await _respond(_chunks(request, FEED, after or Mark(), opening, messages, params.type))


def _resumed_at(request: BankRequest, source: Source, params: StreamQuery) -> Mark | None:
    return pages.mark_of(source, request.headers.get("last-event-id") or params.cursor)


async def _chunks(
    request: BankRequest,
    source: Source,
    after: Mark,
    opening: bytes,
    messages: Callable[[Item], tuple[bytes, bool]],
    types: Collection[str] = (),
    before_messages: Callable[[list[Item]], Awaitable[None]] | None = None,
) -> AsyncGenerator[bytes]:
    """`messages` also says whether the record is the last that this reader may have."""
    async with request.service.hub.open(source, after, request.caller, types) as stream:

        async def next_chunk(seconds: float) -> bytes:
            items, parts = await stream.next(seconds), []
            if items and before_messages:
                await before_messages(items)
            async with request.costly_read() if len(items) > _COSTLY_RECORDS else nullcontext():
                for item in items:
                    message, is_last = messages(item)
                    parts.append(message)
                    if is_last:
                        stream.end()
                        break
            return b"".join(parts)

        yield opening + await next_chunk(0)
        limits = request.service.limits
        keep_alive = limits.player_keep_alive if request.caller.player else limits.stream_keep_alive
        while not stream.has_ended:
            yield await next_chunk(keep_alive) or sse.KEEP_ALIVE


async def _respond(chunks: AsyncGenerator[bytes]) -> Stream:
    """The first chunk is made before the response begins, so that a problem with it can still be the answer."""

    async def body(first: bytes) -> AsyncIterator[bytes]:
        yield first
        del first  # or an idle stream would hold its first page for ever
        with suppress(ProblemError):  # the reader reconnects, and is told of the problem if it lasts
            async for chunk in chunks:
                yield chunk

    async def give_up_place() -> None:
        await chunks.aclose()

    response = sse.respond(body(await anext(chunks)))
    response.background = BackgroundTask(give_up_place)  # also if the client goes before the body has begun
    return response


def _record_message(source: Source, item: Item) -> bytes:
    return sse.message(item.stored.record, id=write_cursor(source, item.mark))


def _table_message(current: State, id: str | None = None) -> bytes:
    """Nothing in the middle of a command."""
    if not current.ends_command:
        return b""
    return sse.message(msgspec.json.encode(views.table_view(current)), id=id, name="table")


router = Router(
    "/",
    route_handlers=[stream_table_events, stream_events],
    tags=["events"],
    opt={"follows_play": True},
    exception_handlers={ProblemError: sse.answer_problem},
)
