"""The routes that only a sandbox has."""

from typing import Annotated, Any, cast

from litestar import Request, Router, post
from litestar.params import JSONBody
from msgspec import Meta, Struct

from polish_bank.cards import Winner
from polish_bank.records import TableId, Version
from polish_bank_api.errors import ProblemError
from polish_bank_api.http.access import admit
from polish_bank_api.http.request import BankRequest
from polish_bank_api.play.answers import Answer
from polish_bank_api.sandbox import Sandbox


class NextDeal(Struct, frozen=True, forbid_unknown_fields=True):
    """Choose who wins the next round that a player cuts at this table.

    That cut's `entropy` is replaced by one that gives this winner, so the round's evidence verifies as usual. A cut by
    the clock is left to chance.

    In game 3, send it before `start-round`. That then moves the table's clock on to a moment which gives this winner.
    """

    winner: Winner


class ChosenDeal(Struct, frozen=True):
    """Who will win at the next cut that a player makes, or in game 3's next round."""

    table_id: TableId
    winner: Winner


class ForceTimeOut(Struct, frozen=True, forbid_unknown_fields=True):
    """Move this table's clock on to its `deadline` or `closes_at`, and time it out. In `dealing`, deal.

    The table's later records are dated by that clock, which goes on running.
    """

    version: Annotated[Version, Meta(description="The table's version now, so that a retry ends no second turn.")]


@post("/next-deal", status_code=200, opt={"example": {"winner": "punters"}, "problems": ["wrong_phase"]})
async def choose_next_deal(request: BankRequest, data: JSONBody[NextDeal]) -> ChosenDeal:
    await _sandbox_of(request).force_winner(request.table_id, data.winner)
    return ChosenDeal(table_id=request.table_id, winner=data.winner)


@post("/time-out", status_code=200, opt={"example": {"version": 4}, "problems": ["time_out_not_due"]})
async def force_time_out(request: BankRequest, data: JSONBody[ForceTimeOut]) -> Answer:
    return (await _sandbox_of(request).time_out_early(request.table_id, data.version)).answer


def _sandbox_of(request: BankRequest) -> Sandbox:
    if request.service.sandbox is None:
        raise ProblemError("not_found", "This server is no sandbox. `polish-bank serve --sandbox` starts one.")
    return request.service.sandbox


async def _admit_to_sandbox(request: Request[Any, Any, Any]) -> object:
    """Elsewhere these routes do not exist, whatever the key and the body."""
    _sandbox_of(cast("BankRequest", request))
    return await admit(request)


router = Router(
    "/v1/sandbox/tables/{table_id:str}",
    route_handlers=[choose_next_deal, force_time_out],
    tags=["sandbox"],
    before_request=_admit_to_sandbox,
    opt={"key_scope": "manage", "has_idempotency_key": False},
)
