"""Settling for good whether a command that moves chips took effect.

The log takes one command for each idempotency key. A cancellation tries to store a refusal under the command's key, and
then reports whichever of the two came first. So it needs no lock of its own, and is safe in a race at any process.
"""

from typing import Annotated, Any, Literal

import msgspec
from msgspec import Meta, Struct

from polish_bank.records import TableId, canonical_json
from polish_bank_api.access.callers import Caller
from polish_bank_api.access.keys import unauthorized
from polish_bank_api.access.secrets import Secrets
from polish_bank_api.errors import ProblemError, cancelled
from polish_bank_api.log import commands
from polish_bank_api.log.append import Appender
from polish_bank_api.log.commands import Asked, StoredCommand
from polish_bank_api.log.entries import NO_TABLE
from polish_bank_api.log.views import Receipt, SignedRefusal
from polish_bank_api.play import steps
from polish_bank_api.play.dealer import Dealer
from polish_bank_api.play.repeats import key_in_use
from polish_bank_api.play.requests import Cancel, Move
from polish_bank_api.postgres.pool import Pool
from polish_bank_api.tables.state import TABLE_FAULTS
from polish_bank_api.timing.clock import Clock


class Cancellation(Struct, frozen=True, kw_only=True):
    """What became of the command. This answer never changes. Refund a buy-in unless it was `accepted`."""

    outcome: Literal["accepted", "refused", "cancelled"]
    table_id: Annotated[TableId, Meta(description="Where it was decided. Null if there was no table.")] | None
    request: Annotated[dict[str, Any], Meta(description="The body that was decided, or only the `path` if none was.")]
    receipt: Receipt | None
    code: Annotated[str, Meta(description="The problem's code, unless it was accepted.")] | None
    refusal: SignedRefusal | None


class Cancellations:
    def __init__(self, *, dealer: Dealer, pool: Pool, appender: Appender, secrets: Secrets, clock: Clock) -> None:
        self._dealer, self._pool, self._appender, self._secrets, self._clock = dealer, pool, appender, secrets, clock

    async def cancel(self, table_id: str, name: str, path: str, caller: Caller) -> Cancellation:
        """`path` is that of the command `name`, and `caller` has its key. `/v1/seats` is a `join` at `NO_TABLE`."""
        caller.require("play")
        asked = Asked(name=name, request=canonical_json({"path": path}).decode(), key_scope=table_id)
        first = None
        while first is None:
            if await self._use_up_key(table_id, asked, caller):
                first = await commands.by_key(self._pool, asked, caller.name, caller.idempotency_key)
        if first.name != name and first.code != "cancelled":  # its receipt would say nothing of this command
            raise key_in_use(first)
        return _outcome_of(first)

    async def _use_up_key(self, table_id: str, asked: Asked, caller: Caller) -> bool:
        """Whether the log now has a command with the key, and any standby has it too."""
        if table_id != NO_TABLE:
            move = Move(command=Cancel(), caller=caller, asked=asked, arrived_at=self._clock.seconds(table_id))
            try:
                await self._dealer.submit(table_id, move)  # which returns only if the key had been used
                return True
            except ProblemError as problem:
                if problem.code == "cancelled":
                    return True
                if problem.code not in TABLE_FAULTS:
                    raise
        now, signer = self._clock.now(), self._secrets.signer
        step = steps.step(
            steps.at_no_table(now), Cancel(), cancelled(), caller=caller, at=now, signer=signer, asked=asked
        )
        [outcome] = (await self._appender.append([step.entry])).outcomes
        if outcome == "revoked":
            raise unauthorized()
        return outcome in ("stored", "repeated")


def _outcome_of(first: StoredCommand) -> Cancellation:
    return Cancellation(
        outcome="accepted" if first.code is None else "cancelled" if first.code == "cancelled" else "refused",
        table_id=None if first.table_id == NO_TABLE else first.table_id,
        request=msgspec.json.decode(first.request),
        receipt=first.receipt,
        code=first.code,
        refusal=first.refusal,
    )
