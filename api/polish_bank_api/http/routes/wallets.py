"""What a wallet needs beside the buy-ins themselves: to settle one, to follow the transfers, and to close its books."""

import re
from typing import Annotated, cast

from litestar import Router, post
from litestar.di import NamedDependency
from litestar.params import JSONBody
from msgspec import Meta, Struct
from msgspec.structs import replace

from polish_bank_api.feed import transfers
from polish_bank_api.feed.transfers import Transfer
from polish_bank_api.http.parsing import CANCELLABLE_PATH, IDEMPOTENCY_KEY, commands_table
from polish_bank_api.http.request import BankRequest
from polish_bank_api.http.routes.common import PERIOD_NAMES, Following, Since, Until, get_or_head, period
from polish_bank_api.log import idempotency
from polish_bank_api.log.entries import NO_TABLE
from polish_bank_api.log.views import Page
from polish_bank_api.play.cancellations import Cancellation
from polish_bank_api.statements import room
from polish_bank_api.statements.room import Totals


class CancelCommand(Struct, frozen=True, forbid_unknown_fields=True):
    """Settle for good whether a buy-in happened.

    If the command has been decided, this says how. Otherwise it is cancelled: from now on its idempotency key gets 409
    `cancelled` there, so an attempt that is still on its way cannot take effect. Send this with an API key of the same
    name as the command's. It is safe to repeat, and it also takes the path of a `cash-out` or a `leave`.
    """

    idempotency_key: Annotated[str, Meta(pattern=IDEMPOTENCY_KEY, description="The command's `Idempotency-Key`.")]
    path: Annotated[
        str, Meta(pattern=CANCELLABLE_PATH, description="The route that it was sent to, without any prefix before /v1.")
    ]


class TotalsQuery(Struct, frozen=True, forbid_unknown_fields=True, rename=PERIOD_NAMES):
    since: Since | None = None
    until: Until | None = None


@post(
    "/v1/cancellations",
    status_code=200,
    opt={
        "key_scope": "play",
        "example": {"idempotency_key": "tx-1", "path": "/v1/seats"},
        "has_idempotency_key": False,
        "problems": ["idempotency_key_reused"],
    },
)
async def cancel_command(request: BankRequest, data: JSONBody[CancelCommand]) -> Cancellation:
    _, table, route = cast("re.Match[str]", re.match(CANCELLABLE_PATH, data.path)).groups()
    table_id, name = (commands_table(table), route.replace("-", "_")) if table else (NO_TABLE, "join")
    caller = replace(request.caller, idempotency_key=idempotency.read_key(data.idempotency_key))
    return await request.service.cancellations.cancel(table_id, name, data.path, caller)


@get_or_head("/v1/transfers", opt={"problems": ["history_changed", "table_unreadable"], "follows_play": True})
async def list_transfers(request: BankRequest, params: NamedDependency[Following]) -> Page[Transfer]:
    """The chips that cross a table's edge: every buy-in, cash-out and rake, each once.

    They are in the feed's order, and have the feed's cursors. Credit each `cash_out` whose `stay` is one of your own
    buy-ins, and save the cursor in the same transaction. A page can be short or empty, and still have more.
    """
    service, after = request.service, await params.mark(request.service.hub)
    if not params.wait:
        return await transfers.list_transfers(service.reader, after, params.limit)
    waiting = transfers.await_transfers(service.reader, service.hub, after, request.caller, params.limit, params.wait)
    return await request.unless_hung_up(waiting)


@get_or_head("/v1/totals", opt={"problems": ["invalid_period", "table_unreadable"]})
async def get_totals(request: BankRequest, params: NamedDependency[TotalsQuery]) -> Totals:
    """The whole room's totals for a period: the sum of every player's statement.

    `closing` is what the room owes its players at `to`. It covers everything that was acknowledged before it was
    asked for.
    """
    return await room.totals(request.service.reader, *period(params.since, params.until))


router = Router("/", route_handlers=[cancel_command, list_transfers, get_totals], tags=["wallets"])
