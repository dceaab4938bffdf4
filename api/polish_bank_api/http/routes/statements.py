"""A player's money."""

from typing import Annotated

from litestar import Router
from litestar.di import NamedDependency
from msgspec import Meta, Struct

from polish_bank.bookkeeping import Account
from polish_bank.values import Player
from polish_bank_api.http.request import BankRequest
from polish_bank_api.http.routes.common import OWN_ONLY, PERIOD_NAMES, Ordered, Since, Until, get_or_head, period
from polish_bank_api.log.views import Page
from polish_bank_api.statements import movements, players, totals
from polish_bank_api.statements.movements import Movement, MovementSearch
from polish_bank_api.statements.players import Players
from polish_bank_api.statements.totals import Statement

OnlyAccount = Annotated[Account, Meta(description="Only this account. `wallet` has the buy-ins and cash-outs.")]


class StatementQuery(Struct, frozen=True, forbid_unknown_fields=True, rename=PERIOD_NAMES):
    player: Player
    since: Since | None = None
    until: Until | None = None


class PlayersQuery(Struct, frozen=True, forbid_unknown_fields=True):
    like: Annotated[Player, Meta(description="How the id begins. Capitals, accents and outer spaces do not count.")]


class MovementsQuery(Ordered, frozen=True, kw_only=True, rename=PERIOD_NAMES):
    player: Player
    since: Since | None = None
    until: Until | None = None
    account: OnlyAccount | None = None


@get_or_head("/v1/statement", opt=OWN_ONLY | {"problems": ["invalid_period", "table_unreadable"]})
async def get_statement(request: BankRequest, params: NamedDependency[StatementQuery]) -> Statement:
    """A player's totals over all tables, for a period.

    It covers everything that was acknowledged before it was asked for.
    """
    request.caller.require_own(params.player)
    since, until = period(params.since, params.until)
    async with request.costly_read():
        return await totals.statement(request.service.reader, params.player, since, until)


@get_or_head("/v1/movements", opt=OWN_ONLY | {"problems": ["table_unreadable"]})
async def list_movements(request: BankRequest, params: NamedDependency[MovementsQuery]) -> Page[Movement]:
    """Every movement of a player's chips, by time, whoever or whatever caused it."""
    request.caller.require_own(params.player)
    since, until = period(params.since, params.until)
    search = MovementSearch(
        player=params.player, since=since, until=until, account=params.account, newest_first=params.order == "newest"
    )
    async with request.costly_read():
        return await movements.list_movements(request.service.reader, search, params.cursor, params.limit)


@get_or_head("/v1/players")
async def find_players(request: BankRequest, params: NamedDependency[PlayersQuery]) -> Players:
    """The ids of up to ten players that resemble a text, the closest first.

    Everywhere else an id is compared exactly, so use this when a search for one finds nothing.
    """
    return await players.players_like(request.service.reader, params.like)


router = Router("/", route_handlers=[get_statement, list_movements, find_players], tags=["audit"])
