"""Records as pages."""

from litestar import Router
from litestar.di import NamedDependency
from msgspec import field
from msgspec.structs import replace

from polish_bank_api.errors import not_at_table
from polish_bank_api.feed import pages
from polish_bank_api.feed.pages import FEED, Mark, RecordPage, mark_of
from polish_bank_api.http.request import BankRequest
from polish_bank_api.http.routes.common import OWN_STAY, TABLE, After, Following, Paged, Types, get_or_head


class EventsQuery(Paged, frozen=True):
    after: After = 0


class FeedQuery(Following, frozen=True):
    type: Types = field(default_factory=list)


@get_or_head(TABLE + "/events", opt=OWN_STAY | {"problems": ["history_changed"]})
async def list_table_events(request: BankRequest, params: NamedDependency[EventsQuery]) -> RecordPage:
    """A table's records, in order."""
    table_id, readable = request.table_id, await request.readable()
    asked = mark_of(table_id, params.cursor) or Mark(params.after)
    while True:
        if (after := pages.not_before(readable.first, asked)).number > readable.last:
            raise not_at_table()
        async with request.costly_read():
            limit = min(params.limit, readable.last - after.number)
            stretch = await pages.read(request.service.reader, table_id, after, limit)
        # If the stay has ended meanwhile, the page may reach past it, and is read again.
        was_readable, readable = readable, readable if readable.has_ended else await request.readable()
        if readable == was_readable:
            has_more = stretch.has_more and stretch.end.number < readable.last
            return pages.record_page(table_id, replace(stretch, has_more=has_more))


@get_or_head("/v1/events", opt={"problems": ["history_changed"], "follows_play": True})
async def list_events(request: BankRequest, params: NamedDependency[FeedQuery]) -> RecordPage:
    """The feed: every table's records, each once.

    They are in order within a table, but not across tables. Save the cursor in the same transaction as whatever you do
    with them. With `type`, the cursor also moves past other records, so a page can be empty and still have more.
    """
    service, after = request.service, await params.mark(request.service.hub)
    if not params.wait:
        return pages.record_page(FEED, await pages.read(service.reader, FEED, after, params.limit, params.type))
    waiting = service.hub.poll_feed(after, request.caller, params.type, params.limit, params.wait)
    return pages.record_page(FEED, await request.unless_hung_up(waiting))


router = Router("/", route_handlers=[list_table_events, list_events], tags=["events"])
