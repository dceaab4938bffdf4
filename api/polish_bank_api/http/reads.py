"""The routes that read tables, rounds, commands and records."""

from typing import Annotated, Literal

from msgspec import Meta, Struct, field

from polish_bank import Record
from polish_bank.records import TableId, Time, Version
from polish_bank.values import MAX_EXACT, MAX_LABELS, MAX_SEATS, Player, Reference
from polish_bank_api.http.operation import Call, Nothing, Operation
from polish_bank_api.http.parsing import LABEL_FILTER, TABLE_ID
from polish_bank_api.service import feed, lookups, views
from polish_bank_api.service.lookups import Page, in_utc
from polish_bank_api.store.reads import Search

Cursor = Annotated[str, Meta(max_length=512, description="Where to go on from: a `cursor` that this list gave.")]
After = Annotated[int, Meta(ge=0, le=MAX_EXACT, description="Begin after this version. A `cursor` wins over it.")]


class Paged(Struct, frozen=True, forbid_unknown_fields=True):
    cursor: Cursor | None = None
    limit: Annotated[int, Meta(ge=1, le=1000, description="The most items to give.")] = 100


class LobbyQuery(Paged, frozen=True):
    open: Annotated[bool, Meta(description="Only tables that are open, or only those that are closed.")] | None = None
    free_seats: Annotated[int, Meta(ge=0, le=MAX_SEATS, description="At least this many free seats.")] = 0
    player: Annotated[Player, Meta(description="Only tables where this player is seated now.")] | None = None
    label: Annotated[
        list[Annotated[str, Meta(pattern=LABEL_FILTER)]],
        Meta(max_length=MAX_LABELS, description="KEY:VALUE. Repeat it to ask for several labels at once."),
    ] = field(default_factory=list)


class TableQuery(Struct, frozen=True, forbid_unknown_fields=True):
    version: Annotated[Version, Meta(description="A past version. It is rounded down to a command's end.")] | None = (
        None
    )


class EventsQuery(Paged, frozen=True):
    after: After = 0


class RoundsQuery(Paged, frozen=True, rename={"since": "from", "until": "to"}):
    table_id: Annotated[TableId, Meta(pattern=TABLE_ID.pattern)] | None = None
    player: Player | None = None
    since: Annotated[Time, Meta(description="At or after this RFC 3339 time.")] | None = None
    until: Annotated[Time, Meta(description="Before this RFC 3339 time.")] | None = None

    def search(self, reference: str | None = None) -> Search:
        since, until = (time and in_utc(time) for time in (self.since, self.until))
        return Search(table_id=self.table_id, player=self.player, reference=reference, since=since, until=until)


class CommandsQuery(RoundsQuery, frozen=True):
    reference: Reference | None = None


class Evidence(Struct, frozen=True):
    """An unbroken run of whole commands with a receipt for each. Check it at `/verify`."""

    format: Literal[1]
    records: list[Record]
    receipts: list[views.Receipt]


async def list_tables(call: Call[LobbyQuery]) -> object:
    query = call.input
    filters = query.open, query.free_seats, query.player, query.label
    return await lookups.lobby(call.service.reader, query.cursor, query.limit, *filters)


async def get_table(call: Call[TableQuery]) -> object:
    return views.table_view(await lookups.table(call.service.reader, call.table_id, call.input.version))


async def list_table_events(call: Call[EventsQuery]) -> object:
    after = feed.mark_of(call.table_id, call.input.cursor) or feed.Mark(call.input.after)
    return await lookups.records(call.service.reader, call.table_id, after, call.input.limit)


async def list_events(call: Call[Paged]) -> object:
    after = feed.mark_of(None, call.input.cursor) or feed.Mark()
    return await lookups.records(call.service.reader, None, after, call.input.limit)


async def get_round(call: Call[Nothing]) -> object:
    view, _ = await lookups.round(call.service.reader, call.table_id, call.round)
    return view


async def get_evidence(call: Call[Nothing]) -> object:
    _, rows = await lookups.round(call.service.reader, call.table_id, call.round)
    return lookups.evidence(rows)


async def list_rounds(call: Call[RoundsQuery]) -> object:
    return await lookups.rounds(call.service.reader, call.input.search(), call.input.cursor, call.input.limit)


async def list_commands(call: Call[CommandsQuery]) -> object:
    query = call.input
    page = await lookups.commands(call.service.reader, query.search(query.reference), query.cursor, query.limit)
    await call.service.reader.confirm_refusals()
    return page


OPERATIONS = [
    Operation(
        id="list_tables",
        path="/v1/tables",
        tag="tables",
        description="The lobby: tables that match every filter, oldest first.",
        input=LobbyQuery,
        handler=list_tables,
        output=Page[views.Table],
    ),
    Operation(
        id="get_table",
        path="/v1/tables/{table_id}",
        tag="tables",
        description="A table, now or at a past version. Its `actions` say who may do what.",
        input=TableQuery,
        handler=get_table,
        output=views.Table,
        problems=("version_not_found",),
    ),
    Operation(
        id="list_table_events",
        path="/v1/tables/{table_id}/events",
        tag="events",
        description="A table's records, in order.",
        input=EventsQuery,
        handler=list_table_events,
        output=Page[Record],
        problems=("history_changed",),
    ),
    Operation(
        id="list_events",
        path="/v1/events",
        tag="events",
        description="The feed: every table's records, each once.\n\nThey are in order within a table, but not across "
        "tables. Save the cursor in the same transaction as whatever you do with them.",
        input=Paged,
        handler=list_events,
        output=Page[Record],
        problems=("history_changed",),
    ),
    Operation(
        id="list_rounds",
        path="/v1/rounds",
        tag="audit",
        description="Find rounds, by the time that they started. `player` finds those that they banked or bet in.",
        input=RoundsQuery,
        handler=list_rounds,
        output=Page[views.Round],
    ),
    Operation(
        id="get_round",
        path="/v1/tables/{table_id}/rounds/{round}",
        tag="audit",
        description="One round: its bets, cards and payouts.",
        handler=get_round,
        output=views.Round,
    ),
    Operation(
        id="get_evidence",
        path="/v1/tables/{table_id}/rounds/{round}/evidence",
        tag="audit",
        description="A round's records and receipts, which anyone can check without trusting this server.",
        handler=get_evidence,
        output=Evidence,
    ),
    Operation(
        id="list_commands",
        path="/v1/commands",
        tag="audit",
        description="Find what was asked of the tables, whether it was accepted or refused.",
        input=CommandsQuery,
        handler=list_commands,
        output=Page[views.LoggedCommand],
    ),
]
