"""Creating, finding and reading tables."""

from contextlib import nullcontext
from typing import Annotated

import msgspec
from litestar import MediaType, Response, Router, post, route
from litestar.di import NamedDependency
from litestar.params import JSONBody
from msgspec import Meta, Struct, field

from polish_bank.records import Version
from polish_bank.values import MAX_LABELS, MAX_SEATS, Labels, Player
from polish_bank_api.errors import not_at_table
from polish_bank_api.http.parsing import LABEL_FILTER
from polish_bank_api.http.request import BankRequest
from polish_bank_api.http.routes.common import OWN_ONLY, TABLE, Ordered, address_of, get_or_head
from polish_bank_api.http.routes.terms import RequestedRules, terms_of
from polish_bank_api.log.views import Page
from polish_bank_api.play.answers import Answer
from polish_bank_api.tables import lobby, views
from polish_bank_api.tables.lobby import TableSearch
from polish_bank_api.tables.state import State
from polish_bank_api.tables.views import TableView

PastVersion = Annotated[Version, Meta(description="A past version. It is rounded down to a command's end.")]
IdPrefix = Annotated[
    str,
    Meta(
        pattern=r"^[0-9a-f]{8}((-[0-9a-f]{4}){0,3}(-[0-9a-f]{0,4})?|(-[0-9a-f]{4}){3}-[0-9a-f]{0,12})\Z",
        description="Only tables whose id begins with these 8 or more characters.",
    ),
]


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
    id_prefix: IdPrefix | None = None


class TableQuery(Struct, frozen=True, forbid_unknown_fields=True):
    version: PastVersion | None = None


@post(
    "/v1/tables",
    media_type=MediaType.JSON,
    tags=["play"],
    opt={
        "key_scope": "play",
        "example": {"rules": {"deposit": 100}, "labels": {"club": "main"}},
        "problems": ["invalid_rules", "paused"],
        "gives": {"Location": "Its address, relative to the request's."},
    },
)
async def create_table(request: BankRequest, data: JSONBody[CreateTable]) -> Response[Answer]:
    terms = await terms_of(request, data.rules, data.labels)
    answer = (await request.service.moves.create(terms, msgspec.to_builtins(data), request.caller)).answer
    return Response(
        answer,
        headers={"Location": address_of(f"/v1/tables/{answer.table.id}", seen_from="/v1/tables", request=request)},
    )


@get_or_head("/v1/tables", opt=OWN_ONLY)
async def list_tables(request: BankRequest, params: NamedDependency[LobbyQuery]) -> Page[TableView]:
    """The lobby: tables that match every filter, by when they were created."""
    request.caller.require_own(params.player)
    search = TableSearch(
        open=params.open,
        free_seats=params.free_seats,
        player=params.player,
        labels=params.label,
        id_prefix=params.id_prefix,
        newest_first=params.order == "newest",
    )
    async with request.costly_read():
        service, now = request.service, request.service.clock.now()
        return await lobby.list_tables(service.reader, service.folds, search, params.cursor, params.limit, now)


@get_or_head(
    TABLE,
    media_type=MediaType.JSON,
    opt={
        "problems": ["version_not_found"],
        "tokens": "A player's token may read it within their latest stay. After that, it is as they left it.",
        "gives": {"ETag": "The table's version in quotes, for `If-Match`."},
    },
)
async def get_table(request: BankRequest, params: NamedDependency[TableQuery]) -> Response[TableView]:
    """A table, now or at a past version. Its `actions` say who may do what."""
    state, is_present = await _readable_state(request, params.version)
    view = views.table_view(state, request.service.clock.now(request.table_id) if is_present else None)
    return Response(view, headers={"ETag": f'"{state.head.version}"', "Cache-Control": "no-store"})


async def _readable_state(request: BankRequest, asked: int | None) -> tuple[State, bool]:
    """The table, and whether that is its present state. For a token, it stays as the end of their stay left it."""
    readable, player = await request.readable(), request.caller.player
    version = asked or (readable.last if readable.has_ended else None)
    if version and not readable.first <= version <= readable.last:
        raise not_at_table()
    async with request.costly_read() if version else nullcontext():
        state = await request.service.folds.load(request.service.reader, request.table_id, version)
    if state.head.version < readable.first:
        raise not_at_table()
    if player and not readable.has_ended and not state.table.seat_of(player):
        if await request.readable() == readable:
            raise not_at_table()
        return await _readable_state(request, asked)  # they have left since the check
    return state, version is None


@route("/v1/tables", http_method="OPTIONS", status_code=204, response_headers={"Allow": "GET, HEAD, OPTIONS, POST"})
async def list_methods() -> None:
    """Where two handlers share a path, Litestar's own answer names only the first one's methods."""


router = Router("/", route_handlers=[list_methods, create_table, list_tables, get_table], tags=["tables"])
