"""Finding tables by their free seats, players and labels."""

import logging
from datetime import datetime

import msgspec
from msgspec import Struct

from polish_bank import TableCreated
from polish_bank_api.errors import ProblemError
from polish_bank_api.log.cursors import Number, list_name, read_cursor, write_cursor
from polish_bank_api.log.search import order_of, where
from polish_bank_api.log.views import Page
from polish_bank_api.postgres.queries import Reader
from polish_bank_api.tables import views
from polish_bank_api.tables.folds import Folds
from polish_bank_api.tables.views import TableView

log = logging.getLogger(__name__)


class TableSearch(Struct, frozen=True, kw_only=True):
    open: bool | None
    free_seats: int
    player: str | None
    labels: list[str]
    newest_first: bool
    id_prefix: str | None = None


async def find(reader: Reader, search: TableSearch, after: int | None, limit: int) -> list[tuple[int, str]]:
    """The position and id of each matching table."""
    order = order_of(search.newest_first)
    conditions: dict[str, object] = {
        f"position {order.beyond} %(after)s": after is not None,
        "open": search.open or search.free_seats,
        "NOT open": search.open is False,
        "free_seats >= %(free_seats)s": search.free_seats,
        "players @> ARRAY[%(player)s::text]": search.player,
        "labels @> %(labels)s::text[]": search.labels,
        "table_id BETWEEN %(first_id)s::uuid AND %(last_id)s::uuid": search.id_prefix,
    }
    is_rare = search.player or search.id_prefix  # OFFSET 0 makes Postgres find those first, and not walk every table
    first_id, last_id = ((search.id_prefix or "").replace("-", "").ljust(32, digit) for digit in "0f")
    matching = f"SELECT * FROM lobby {where(conditions)} {'OFFSET 0' if is_rare else ''}"  # noqa: S608
    query = f"SELECT position, table_id::text FROM ({matching}) m ORDER BY position {order.direction} LIMIT %(limit)s"  # noqa: S608
    params = {"after": after, "limit": limit, "first_id": first_id, "last_id": last_id}
    return await reader.fetch(query, msgspec.structs.asdict(search) | params)


async def list_tables(
    reader: Reader, folds: Folds, search: TableSearch, cursor: str | None, limit: int, now: datetime
) -> Page[TableView]:
    name = list_name("tables", search.newest_first)
    place = read_cursor(name, cursor, tuple[Number])
    found = await find(reader, search, place[0] if place else None, limit + 1)
    shown, tables = dict(found[:limit]), []
    for loaded in (await folds.load_each(reader, list(shown.values()))).values():
        if isinstance(loaded, ProblemError):  # one damaged table must not close the lobby
            log.error("Left out of the lobby: %s", loaded.detail)
        elif not search.player or loaded.table.seat_of(search.player):  # they may have left since the search
            tables.append(views.table_view(loaded, now))
    last = list(shown)[-1:] or place
    return Page(items=tables, cursor=write_cursor(name, last), has_more=len(found) > limit)


async def liveliest(reader: Reader, terms: TableCreated, player: str, ignoring: list[str]) -> str | None:
    """Of the tables on these terms that have room and lack the player: the most players in play, then the oldest."""
    query = """
        SELECT table_id::text FROM lobby
        WHERE terms = terms_of(%s::json) AND has_room AND %s <> ALL (players) AND table_id::text <> ALL (%s::text[])
          AND NOT EXISTS (SELECT FROM table_controls c WHERE c.table_id = lobby.table_id AND drained_after IS NOT NULL)
        ORDER BY in_play DESC, position LIMIT 1"""
    rows = await reader.fetch(query, [msgspec.json.encode(terms).decode(), player, ignoring])
    return rows[0][0] if rows else None


async def draining(reader: Reader) -> list[str]:
    """The tables that a drain has yet to close."""
    query = (
        "SELECT table_id::text FROM table_controls JOIN lobby USING (table_id) WHERE open AND drained_after IS NOT NULL"
    )
    return [table_id for [table_id] in await reader.fetch(query)]


async def count_open_rounds(reader: Reader) -> int:
    query = """
        SELECT count(*) FROM lobby WHERE open AND players <> '{}' AND 'round_started' = (
            SELECT type FROM events e
            WHERE e.table_id = lobby.table_id AND type IN ('round_started', 'round_settled', 'round_voided')
            ORDER BY version DESC LIMIT 1)"""
    return int((await reader.fetch(query))[0][0])
