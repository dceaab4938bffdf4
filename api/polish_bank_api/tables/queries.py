"""Reading tables, records, rounds and commands, as callers see them."""

import logging
from collections.abc import AsyncIterator, Sequence
from datetime import UTC, datetime, timedelta
from typing import Annotated
from uuid import UUID

import msgspec
from msgspec import Meta, Raw

from polish_bank.evidence import FORMAT_2_EVENTS, write_evidence
from polish_bank.files import as_ascii
from polish_bank.records import Time
from polish_bank.values import MAX_EXACT
from polish_bank_api.errors import ProblemError
from polish_bank_api.feed import pages
from polish_bank_api.feed.pages import Mark, Source, Stretch
from polish_bank_api.log import commands, records
from polish_bank_api.log.cursors import read_cursor, write_cursor
from polish_bank_api.log.records import StoredRecord
from polish_bank_api.log.search import Search
from polish_bank_api.postgres.pool import Reader
from polish_bank_api.projections import following, round_spans, rounds
from polish_bank_api.tables import lobby, state, views
from polish_bank_api.tables.folds import Folds
from polish_bank_api.tables.views import LoggedCommand, Page, RecordPage, Round, TableView

log = logging.getLogger(__name__)

EVIDENCE_PAGE = 1000
Number = Annotated[int, Meta(ge=0, le=MAX_EXACT)]


def in_utc(time: datetime) -> datetime:
    """Postgres takes narrower offsets than RFC 3339 does, and UTC cannot hold the very ends of the calendar."""
    earliest, latest = datetime.min.replace(tzinfo=UTC), datetime.max.replace(tzinfo=UTC)
    return min(max(time, earliest + timedelta(days=2)), latest - timedelta(days=2)).astimezone(UTC)


def record_page(source: Source, stretch: Stretch) -> RecordPage:
    items = [Raw(item.stored.record) for item in stretch.items]
    return RecordPage(items=items, cursor=write_cursor(source, stretch.end), has_more=stretch.has_more)


async def list_tables(
    reader: Reader, folds: Folds, search: lobby.TableSearch, cursor: str | None, limit: int
) -> Page[TableView]:
    name = list_name("tables", search.newest_first)
    place = read_cursor(name, cursor, tuple[Number])
    found = await lobby.find(reader, search, place[0] if place else None, limit + 1)
    shown, tables = dict(found[:limit]), []
    for loaded in (await folds.load_each(reader, list(shown.values()))).values():
        if isinstance(loaded, ProblemError):  # one damaged table must not close the lobby
            log.error("Left out of the lobby: %s", loaded.detail)
        else:
            tables.append(views.table_view(loaded))
    last = list(shown)[-1:] or place
    return Page(items=tables, cursor=write_cursor(name, last), has_more=len(found) > limit)


async def list_rounds(
    reader: Reader, search: Search, cursor: str | None, limit: int, *, patient: bool = False
) -> Page[Round]:
    name = list_name("rounds", search.newest_first)
    place = read_cursor(name, cursor, tuple[Time, UUID, Number])
    after = place and (in_utc(place[0]), str(place[1]), place[2])
    tail = await following.tail_of(reader, round_spans, patient=patient) if search.needs_spans else None
    found = await rounds.find(reader, search, after, limit + 1, tail)
    shown = found[:limit]
    last = (shown[-1].started_at, shown[-1].table_id, shown[-1].round) if shown else after
    items = [_round_view(each.table_id, each.records) for each in shown]
    return Page(items=items, cursor=write_cursor(name, last), has_more=len(found) > limit)


async def list_commands(reader: Reader, search: Search, cursor: str | None, limit: int) -> Page[LoggedCommand]:
    name = list_name("commands", search.newest_first)
    place = read_cursor(name, cursor, tuple[Time, Number])
    after = place and (in_utc(place[0]), place[1])
    found = await commands.find(reader, search, after, limit + 1)
    shown = found[:limit]
    last = (shown[-1].occurred_at, shown[-1].id) if shown else after
    items = [views.command_view(each) for each in shown]
    return Page(items=items, cursor=write_cursor(name, last), has_more=len(found) > limit)


async def round_records(reader: Reader, table_id: str, number: int) -> list[StoredRecord]:
    """From the round's start through the command that ended it."""
    stored = await rounds.records_of(reader, table_id, number)
    if not stored:
        await pages.latest(reader, table_id)  # which raises if it is the table that is missing
        raise ProblemError("round_not_found", f"The table has no round {number}.")
    return stored


async def get_round(reader: Reader, table_id: str, number: int) -> Round:
    return _round_view(table_id, [each.record for each in await round_records(reader, table_id, number)])


async def get_evidence(reader: Reader, table_id: str, number: int) -> views.EvidenceJson:
    stored = await round_records(reader, table_id, number)
    return Raw(write_evidence((each.record for each in stored), (each.receipt for each in stored if each.receipt)))


async def table_evidence(reader: Reader, table_id: str, last_version: int) -> AsyncIterator[bytes]:
    """What `write_evidence` would give, a page at a time. The receipts come last, so they are read in a second pass."""
    is_format_2 = await records.table_has_type(reader, table_id, last_version, FORMAT_2_EVENTS)
    yield b'{"format":%d,"records":[' % (2 if is_format_2 else 1)
    mark, firsts = Mark(), range(1, last_version + 1, EVIDENCE_PAGE)
    for first in firsts:
        page = await pages.read(reader, table_id, mark, min(EVIDENCE_PAGE, last_version - first + 1))
        yield (b",\n" if mark.number else b"\n") + as_ascii(b",\n".join(item.stored.record for item in page.items))
        mark = page.end
    yield b'\n],"receipts":['
    separator = b""
    for first in firsts:
        last = min(first + EVIDENCE_PAGE - 1, last_version)
        if receipts := await records.receipts_of_table(reader, table_id, first, last):
            yield separator + b",".join(map(msgspec.json.encode, receipts))
            separator = b","
    yield b"]}\n"


def list_name(name: str, newest_first: bool) -> str:
    """Each order is a list of its own, so that a cursor is refused by the other."""
    return f"{name}/newest" if newest_first else name


def _round_view(table_id: str, stored: Sequence[bytes]) -> Round:
    try:
        return views.round_view(state.read(table_id, stored))
    except ValueError as error:
        raise state.unreadable(table_id, error) from None
