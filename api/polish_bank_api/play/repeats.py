"""The answer to a repeated idempotency key. Answers are not stored, since the log gives the same one for ever."""

from typing import cast

import msgspec
from msgspec.structs import replace

from polish_bank_api.access.callers import Caller
from polish_bank_api.errors import ProblemCode, ProblemError
from polish_bank_api.log import commands, records
from polish_bank_api.log.commands import Asked, StoredCommand
from polish_bank_api.log.controls import NO_CONTROLS
from polish_bank_api.play.answers import Accepted
from polish_bank_api.postgres.queries import Reader
from polish_bank_api.tables.folds import Folds


async def first_answer(
    reader: Reader, folds: Folds, asked: Asked, actor: str | None, key: str | None
) -> Accepted | None:
    """None if the key is new. A refusal is raised."""
    first = await commands.by_key(reader, asked, actor, key)
    if first is None:
        return None
    if (first.name, msgspec.json.decode(first.request)) != (asked.name, msgspec.json.decode(asked.request)):
        raise key_in_use(first)
    if first.receipt is None:
        raise _refusal(first)
    stored = await records.of_table(reader, first.table_id, first.version - first.events + 1, first.events)
    after = await folds.load(reader, first.table_id, first.version)
    if after.controls.drained_after == first.version:  # the drain was ordered after that command was answered
        after = replace(after, controls=NO_CONTROLS)
    return Accepted(records=[row.record for row in stored], state=after, receipt=first.receipt)


async def require_unused_key(reader: Reader, key_scope: str, caller: Caller) -> None:
    any_request = Asked(name="", request="null", key_scope=key_scope)
    if first := await commands.by_key(reader, any_request, caller.name, caller.idempotency_key):
        raise key_in_use(first)


def key_in_use(first: StoredCommand) -> ProblemError:
    """The problem for any other request with that command's idempotency key."""
    if first.code == "cancelled":
        return _refusal(first)
    detail = f"That Idempotency-Key was used for a different request, a {first.name}. Repeat that, or use a new key."
    return ProblemError("idempotency_key_reused", detail)


def _refusal(first: StoredCommand) -> ProblemError:
    return ProblemError(cast("ProblemCode", first.code), first.detail or "", refusal=first.refusal)
