"""Creating, finding and reading tables."""

from typing import Annotated

import msgspec
from litestar import MediaType, Response, Router, post, route
from litestar.di import NamedDependency
from litestar.params import JSONBody
from msgspec import Meta, Struct, field

import polish_bank as pb
from polish_bank.cards import Pack
from polish_bank.games import Game
from polish_bank.records import Version
from polish_bank.rules import Deposit, IdleSeconds, MaxBankRounds, MinBuyIn, RakeBps, SeatCount, ShareRoom, TurnSeconds
from polish_bank.values import MAX_LABELS, MAX_SEATS, Amount, Labels, Player, Unit
from polish_bank_api.errors import ProblemError
from polish_bank_api.http.parsing import LABEL_FILTER
from polish_bank_api.http.request import BankRequest
from polish_bank_api.http.routes.common import TABLE, Ordered, address_of, get_or_head
from polish_bank_api.log.views import Page
from polish_bank_api.play import answers
from polish_bank_api.play.answers import Answer
from polish_bank_api.tables import lobby, views
from polish_bank_api.tables.lobby import TableSearch
from polish_bank_api.tables.views import TableView

PastVersion = Annotated[Version, Meta(description="A past version. It is rounded down to a command's end.")]


class RequestedRules(Struct, frozen=True, forbid_unknown_fields=True, omit_defaults=True):
    """A new table's rules. What is absent or null takes its default.

    The defaults are `unit` chips, `pack` 52, `seats` 8, `min_bet` 1, no `max_bet` and no clock.
    `deposit` must be at least twice `min_bet`, and `max_bet` at least `min_bet`.

    `game` is `polish_bank/1` by default. With `polish_bank/2`, `turn_seconds` defaults to 30, and the house rules to
    `min_buy_in` 0, `share_room` false, no `max_bank_rounds`, `rake_bps` 0 and no `idle_seconds`.
    `idle_seconds` must be at least `turn_seconds`.
    """

    deposit: Deposit
    game: Game | None = None
    unit: Unit | None = None
    pack: Pack | None = None
    seats: SeatCount | None = None
    min_bet: Amount | None = None
    max_bet: Amount | None = None
    turn_seconds: TurnSeconds | None = None
    min_buy_in: MinBuyIn | None = None
    share_room: ShareRoom | None = None
    max_bank_rounds: MaxBankRounds | None = None
    rake_bps: RakeBps | None = None
    idle_seconds: IdleSeconds | None = None


class CreateTable(Struct, frozen=True, forbid_unknown_fields=True, omit_defaults=True):
    """Create an empty table. Its rules and labels are fixed for its life."""

    rules: RequestedRules
    labels: Labels | None = None


class LobbyQuery(Ordered, frozen=True):
    open: Annotated[bool, Meta(description="Only tables that are open, or only those that are closed.")] | None = None
    free_seats: Annotated[int, Meta(ge=0, le=MAX_SEATS, description="At least this many free seats.")] = 0
    player: Annotated[Player, Meta(description="Only tables where this player is seated now.")] | None = None
    label: Annotated[
        list[Annotated[str, Meta(pattern=LABEL_FILTER)]],
        Meta(max_length=MAX_LABELS, description="KEY:VALUE. Repeat it to ask for several labels at once."),
    ] = field(default_factory=list)


class TableQuery(Struct, frozen=True, forbid_unknown_fields=True):
    version: PastVersion | None = None


@post(
    "/v1/tables",
    media_type=MediaType.JSON,
    tags=["play"],
    opt={
        "key_scope": "play",
        "example": {"rules": {"deposit": 100}, "labels": {"club": "main"}},
        "problems": ["invalid_rules"],
    },
)
async def create_table(request: BankRequest, data: JSONBody[CreateTable]) -> Response[Answer]:
    asked = msgspec.to_builtins(data)
    try:
        rules = pb.Rules(**asked["rules"])
    except ValueError as error:
        raise ProblemError("invalid_rules", f"In `rules`, {error}.") from None
    answer = answers.answer(await request.service.dealer.create(rules, data.labels or {}, asked, request.caller))
    return Response(
        answer,
        headers={"Location": address_of(f"/v1/tables/{answer.table.id}", seen_from="/v1/tables", request=request)},
    )


@get_or_head("/v1/tables")
async def list_tables(request: BankRequest, params: NamedDependency[LobbyQuery]) -> Page[TableView]:
    """The lobby: tables that match every filter, by when they were created."""
    search = TableSearch(
        open=params.open,
        free_seats=params.free_seats,
        player=params.player,
        labels=params.label,
        newest_first=params.order == "newest",
    )
    return await lobby.list_tables(request.service.reader, request.service.folds, search, params.cursor, params.limit)


@get_or_head(TABLE, opt={"problems": ["version_not_found"]})
async def get_table(request: BankRequest, params: NamedDependency[TableQuery]) -> TableView:
    """A table, now or at a past version. Its `actions` say who may do what."""
    return views.table_view(await request.service.folds.load(request.service.reader, request.table_id, params.version))


@route("/v1/tables", http_method="OPTIONS", status_code=204, response_headers={"Allow": "GET, HEAD, OPTIONS, POST"})
async def list_methods() -> None:
    """Where two handlers share a path, Litestar's own answer names only the first one's methods."""


router = Router("/", route_handlers=[list_methods, create_table, list_tables, get_table], tags=["tables"])
