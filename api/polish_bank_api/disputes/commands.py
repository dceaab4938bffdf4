"""What was asked of the tables, as callers see it. These are contracts on the wire."""

from typing import Annotated, Any

import msgspec
from msgspec import Meta, Struct

from polish_bank.records import TableId, Time, Version, timestamp
from polish_bank_api.log import commands
from polish_bank_api.log.commands import StoredCommand
from polish_bank_api.log.cursors import Number, in_utc, list_name, read_cursor, write_cursor
from polish_bank_api.log.search import Search
from polish_bank_api.log.views import Page, Receipt, SignedRefusal, Timestamp
from polish_bank_api.postgres.queries import Reader


class LoggedCommand(Struct, frozen=True):
    """A command that reached the rules. It has a `receipt` if it was accepted, and a `code` if it was refused.

    If it was refused or cancelled at no table, `table_id` is the nil UUID and `version` is 1. A cancellation has the
    code `cancelled`, and only the `path` in its `request`.
    """

    table_id: TableId
    version: Annotated[Version, Meta(description="The table's version after the command.")]
    occurred_at: Timestamp
    actor: Annotated[str | None, Meta(description="The API key's name, or null for the clock.")]
    command: Annotated[
        str, Meta(description="Its name; `create_table`, `time_out` and `restart_turn` too.", examples=["place_bet"])
    ]
    request: Annotated[dict[str, Any], Meta(description="The body that was sent, without its nulls.")]
    idempotency_key: str | None
    receipt: Receipt | None
    code: str | None
    detail: Annotated[str | None, Meta(description="Why it was refused, or else the reason for a removal or a drain.")]
    refusal: SignedRefusal | None


def command_view(row: StoredCommand) -> LoggedCommand:
    return LoggedCommand(
        table_id=row.table_id,
        version=row.version,
        occurred_at=timestamp(row.occurred_at),
        actor=row.actor,
        command=row.name,
        request=msgspec.json.decode(row.request),
        idempotency_key=row.idempotency_key,
        receipt=row.receipt,
        code=row.code,
        detail=row.detail,
        refusal=row.refusal,
    )


async def list_commands(reader: Reader, search: Search, cursor: str | None, limit: int) -> Page[LoggedCommand]:
    name = list_name("commands", search.newest_first)
    place = read_cursor(name, cursor, tuple[Time, Number])
    after = place and (in_utc(place[0]), place[1])
    found = await commands.find(reader, search, after, limit + 1)
    shown = found[:limit]
    last = (shown[-1].occurred_at, shown[-1].id) if shown else after
    items = [command_view(each) for each in shown]
    return Page(items=items, cursor=write_cursor(name, last), has_more=len(found) > limit)
