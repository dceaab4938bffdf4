"""Running the room. Each of these is safe to repeat, and takes no idempotency key."""

from typing import Annotated

from litestar import Router, post, route
from litestar.params import JSONBody
from msgspec import Meta, Struct

from polish_bank.values import TEXT, Player
from polish_bank_api.http.request import BankRequest
from polish_bank_api.http.routes.common import TABLE, get_or_head
from polish_bank_api.tables.views import TableView, table_view
from polish_bank_api.upkeep.room import PauseStatus, Removal

Words = Annotated[str, Meta(min_length=1, max_length=1000, pattern=TEXT, description="Players can read it.")]


class PausePlay(Struct, frozen=True, forbid_unknown_fields=True):
    """Pause the whole room.

    Creating a table, `take_seat`, `join`, `open_bank` and `start_round` then get 503 `paused`. Other commands go on, so
    open rounds can finish. Nobody is timed out: an overdue turn begins again at its next command, or on `resume`.
    """

    message: Words | None = None


class ResumePlay(Struct, frozen=True, forbid_unknown_fields=True):
    """End the pause. Every turn that ran out in it begins again."""


class DrainTable(Struct, frozen=True, forbid_unknown_fields=True):
    """Close a table without voiding a bet: at once if none is down, and otherwise as soon as that round has ended."""


class RemovePlayer(Struct, frozen=True, forbid_unknown_fields=True):
    """Remove a player from every table, and cash them out.

    In games 1 and 2, a round in which they have a stake is voided. In game 3 it is dealt, and they go at its end. From
    this answer on, no bet is taken from them or against them, unless you seat them again.
    """

    player: Player
    note: Words | None = None


def control(path: str, example: dict[str, str], *problems: str) -> post:
    return post(path, status_code=200, opt={"example": example, "has_idempotency_key": False, "problems": problems})


@control("/v1/pause", {"message": "Back at 04:10."})
async def pause(request: BankRequest, data: JSONBody[PausePlay]) -> PauseStatus:
    return await request.service.room.pause(data.message, request.caller)


@control("/v1/resume", {})
async def resume(request: BankRequest, data: JSONBody[ResumePlay]) -> PauseStatus:
    return await request.service.room.resume(request.caller)


@get_or_head(
    "/v1/pause",
    response_headers={"Cache-Control": "no-store"},
    opt={"key_scope": "read", "other_scopes": ["metrics"], "tokens": "A player's token may read it."},
)
async def get_pause(request: BankRequest) -> PauseStatus:
    """Whether the room is paused, and how many rounds are open."""
    async with request.costly_read():
        return await request.service.room.pause_status()


@route("/v1/pause", http_method="OPTIONS", status_code=204, response_headers={"Allow": "GET, HEAD, OPTIONS, POST"})
async def list_pause_methods() -> None:
    """Where two handlers share a path, Litestar's own answer names only the first one's methods."""


@control(TABLE + "/drain", {})
async def drain_table(request: BankRequest, data: JSONBody[DrainTable]) -> TableView:
    service, table_id = request.service, request.table_id
    return table_view(await service.room.drain(table_id, request.caller), service.clock.now(table_id))


@control("/v1/removals", {"player": "ada", "note": "At their own request."}, "table_unreadable")
async def remove_player(request: BankRequest, data: JSONBody[RemovePlayer]) -> Removal:
    return await request.service.room.remove(data.player, data.note, request.caller)


router = Router(
    "/",
    route_handlers=[list_pause_methods, pause, resume, get_pause, drain_table, remove_player],
    tags=["manage"],
    opt={"key_scope": "manage"},
)
