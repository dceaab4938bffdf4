"""Records as pages."""

from litestar import Router
from litestar.di import NamedDependency

from polish_bank_api.http.request import BankRequest
from polish_bank_api.http.routes.common import TABLE, After, Paged, get_or_head
from polish_bank_api.service import queries
from polish_bank_api.service.feed import FEED, Mark, mark_of
from polish_bank_api.service.views import RecordPage


class EventsQuery(Paged, frozen=True):
    after: After = 0


@get_or_head(TABLE + "/events", opt={"problems": ["history_changed"]})
async def list_table_events(request: BankRequest, params: NamedDependency[EventsQuery]) -> RecordPage:
    """A table's records, in order."""
    after = mark_of(request.table_id, params.cursor) or Mark(params.after)
    return await queries.list_records(request.service.reader, request.table_id, after, params.limit)


@get_or_head("/v1/events", opt={"problems": ["history_changed"]})
async def list_events(request: BankRequest, params: NamedDependency[Paged]) -> RecordPage:
    """The feed: every table's records, each once.

    They are in order within a table, but not across tables. Save the cursor in the same transaction as whatever you do
    with them.
    """
    after = mark_of(FEED, params.cursor) or Mark()
    return await queries.list_records(request.service.reader, FEED, after, params.limit)


router = Router("/", route_handlers=[list_table_events, list_events], tags=["events"])
