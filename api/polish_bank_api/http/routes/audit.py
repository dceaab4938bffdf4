"""Finding a round or a command, and proving it."""

from typing import Annotated

from litestar import Router
from litestar.di import NamedDependency
from msgspec import Meta

from polish_bank.records import TableId, Time
from polish_bank.values import Player, Reference
from polish_bank_api.http.parsing import TABLE_ID
from polish_bank_api.http.request import BankRequest
from polish_bank_api.http.routes.common import TABLE, Ordered, get_or_head
from polish_bank_api.service import queries
from polish_bank_api.service.views import EvidenceJson, LoggedCommand, Page, Round
from polish_bank_api.store.search import Search


class RoundsQuery(Ordered, frozen=True, rename={"since": "from", "until": "to"}):
    table_id: Annotated[TableId, Meta(pattern=TABLE_ID.pattern)] | None = None
    player: Player | None = None
    since: Annotated[Time, Meta(description="At or after this RFC 3339 time.")] | None = None
    until: Annotated[Time, Meta(description="Before this RFC 3339 time.")] | None = None

    def search(self, reference: str | None = None) -> Search:
        since, until = (time and queries.in_utc(time) for time in (self.since, self.until))
        return Search(
            table_id=self.table_id,
            player=self.player,
            reference=reference,
            since=since,
            until=until,
            newest_first=self.order == "newest",
        )


class CommandsQuery(RoundsQuery, frozen=True):
    reference: Reference | None = None


@get_or_head("/v1/rounds", opt={"problems": ["table_unreadable"]})
async def list_rounds(request: BankRequest, params: NamedDependency[RoundsQuery]) -> Page[Round]:
    """Find rounds, by the time that they started. `player` finds those that they banked or bet in."""
    return await queries.list_rounds(request.service.reader, params.search(), params.cursor, params.limit)


@get_or_head(TABLE + "/rounds/{round:str}")
async def get_round(request: BankRequest) -> Round:
    """One round: its bets, cards and payouts."""
    return await queries.get_round(request.service.reader, request.table_id, request.round)


@get_or_head(TABLE + "/rounds/{round:str}/evidence")
async def get_evidence(request: BankRequest) -> EvidenceJson:
    """A round's records and receipts, which anyone can check without trusting this server."""
    return await queries.get_evidence(request.service.reader, request.table_id, request.round)


@get_or_head("/v1/commands")
async def list_commands(request: BankRequest, params: NamedDependency[CommandsQuery]) -> Page[LoggedCommand]:
    """Find what was asked of the tables, whether it was accepted or refused."""
    reader = request.service.reader
    page = await queries.list_commands(reader, params.search(params.reference), params.cursor, params.limit)
    await reader.confirm_refusals()
    return page


router = Router("/", route_handlers=[list_rounds, get_round, get_evidence, list_commands], tags=["audit"])
