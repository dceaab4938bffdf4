"""Finding a round or a command, and proving it."""

from typing import Annotated

from litestar import MediaType, Router
from litestar.di import NamedDependency
from litestar.response import Stream
from msgspec import Meta
from msgspec.structs import replace

from polish_bank.records import TableId
from polish_bank.values import Player, Reference
from polish_bank_api.disputes import commands, evidence, rounds
from polish_bank_api.disputes.commands import LoggedCommand
from polish_bank_api.disputes.evidence import EvidenceJson, EvidenceView
from polish_bank_api.disputes.rounds import Round
from polish_bank_api.feed import pages
from polish_bank_api.http.parsing import TABLE_ID
from polish_bank_api.http.request import BankRequest
from polish_bank_api.http.routes.common import OWN_ONLY, PERIOD_NAMES, TABLE, Ordered, Since, Until, get_or_head, period
from polish_bank_api.log.search import RoundStatus, Search
from polish_bank_api.log.views import Page

_OWN_ROUNDS = {"tokens": "A player's token may read a round that the player banked or bet in."}

Overlaps = Annotated[bool, Meta(description="Match any round that was open at some time from `from` up to `to`.")]
Refused = Annotated[bool, Meta(description="Only those that were refused, or only those that were not.")]


class SearchQuery(Ordered, frozen=True, rename=PERIOD_NAMES):
    table_id: Annotated[TableId, Meta(pattern=TABLE_ID.pattern)] | None = None
    player: Player | None = None
    since: Since | None = None
    until: Until | None = None

    def search(self) -> Search:
        since, until = period(self.since, self.until)
        newest_first = self.order == "newest"
        return Search(table_id=self.table_id, player=self.player, since=since, until=until, newest_first=newest_first)


class RoundsQuery(SearchQuery, frozen=True):
    status: Annotated[RoundStatus, Meta(description="Only rounds that have this status now.")] | None = None
    overlaps: Overlaps = False


class CommandsQuery(SearchQuery, frozen=True):
    reference: Reference | None = None
    refused: Refused | None = None


@get_or_head("/v1/rounds", opt=OWN_ONLY | {"problems": ["table_unreadable"]})
async def list_rounds(request: BankRequest, params: NamedDependency[RoundsQuery]) -> Page[Round]:
    """Find rounds, by the time that they started. `player` finds those that they banked or bet in."""
    request.caller.require_own(params.player)
    search = replace(params.search(), status=params.status, overlaps=params.overlaps)
    async with request.costly_read():
        return await rounds.list_rounds(request.service.reader, search, params.cursor, params.limit)


@get_or_head(TABLE + "/rounds/{round:str}", opt=_OWN_ROUNDS)
async def get_round(request: BankRequest) -> Round:
    """One round: its bets, cards and payouts."""
    async with request.costly_read():
        return await rounds.get_round(request.service.reader, request.table_id, request.round, request.caller.player)


@get_or_head(TABLE + "/rounds/{round:str}/evidence", opt=_OWN_ROUNDS)
async def get_evidence(request: BankRequest) -> EvidenceJson:
    """A round's records and receipts, which anyone can check without trusting this server."""
    if (sandbox := request.service.sandbox) and (request.table_id, request.round) in sandbox.chosen_deals:
        request.visit.extra_headers = {**(request.visit.extra_headers or {}), "Polish-Bank-Chosen-Deal": "true"}
    async with request.costly_read():
        return await evidence.get_evidence(
            request.service.reader, request.table_id, request.round, request.caller.player
        )


@get_or_head(TABLE + "/evidence", media_type=MediaType.JSON, opt={"streams": [EvidenceView]})
async def get_table_evidence(request: BankRequest) -> Stream:
    """The records and receipts of a table's whole history. It can be large, and is sent as it is read."""
    reader = request.service.reader
    last = await pages.latest(reader, request.table_id)
    return Stream(evidence.table_evidence(reader, request.table_id, last.number))


@get_or_head("/v1/commands", opt=OWN_ONLY)
async def list_commands(request: BankRequest, params: NamedDependency[CommandsQuery]) -> Page[LoggedCommand]:
    """Find what was asked of the tables, whether it was accepted or refused."""
    request.caller.require_own(params.player)
    reader = request.service.reader
    search = replace(params.search(), reference=params.reference, refused=params.refused)
    async with request.costly_read():
        page = await commands.list_commands(reader, search, params.cursor, params.limit)
    await reader.confirm_refusals()
    return page


router = Router(
    "/", route_handlers=[list_rounds, get_round, get_evidence, get_table_evidence, list_commands], tags=["audit"]
)
