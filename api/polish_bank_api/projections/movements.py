"""`movements`, `movement_days` and `transfer_sums`: what each record did to each player's money, and sums of that.

The kernel's `bookkeeping.py` says how an event moves chips. The SQL here only adds its results up.
"""

from collections.abc import Iterator, Sequence
from datetime import datetime
from typing import get_args

import msgspec
from msgspec import Struct

from polish_bank import Record, Table, read_record
from polish_bank.bookkeeping import TYPES, Account, Change, Posting, changes, postings
from polish_bank_api.log.checksums import checksum, milliseconds, sql_checksum
from polish_bank_api.log.records import FROM_OPENING, RECORD
from polish_bank_api.postgres.connect import Connection, Row, value
from polish_bank_api.postgres.queries import Reader
from polish_bank_api.projections.contract import Checksum, Positions, Projection, Step, same_rows

# ruff: noqa: S608 (queries are joined from this module's constants; every value is a parameter)

ACCOUNT_BITS: dict[Account, int] = {account: 1 << place for place, account in enumerate(get_args(Account))}
AMOUNTS = Change.__struct_fields__
SUMS = ", ".join(f"coalesce(sum({name}), 0)" for name in AMOUNTS)
SELECT_BOOKED = f"SELECT position, {RECORD}, (SELECT {RECORD} {FROM_OPENING}) FROM events e"

_DAYS = f"SELECT date_trunc('day', occurred_at, 'UTC'), player, unit, {SUMS} FROM {{}} GROUP BY 1, 2, 3"

IS_TRANSFER = "(accounts & 1 <> 0 OR rake IS NOT NULL)"  # as the index movements_that_cross has it
TRANSFER_AMOUNTS = "bought_in", "cashed_out", "rake"
TRANSFER_SUMS = ", ".join(f"coalesce(sum({name}), 0)" for name in TRANSFER_AMOUNTS)
DAY, QUARTER = "interval '24 hours'", "interval '15 minutes'"
START_OF = "date_bin({}, {}, '1970-01-01 00:00Z')"  # of the day or the quarter of an hour that has a time
_TRANSFERS = f"""
    SELECT length, {START_OF.format("length", "occurred_at")}, unit, count(*), {TRANSFER_SUMS}
    FROM {{}}, unnest(ARRAY[{DAY}, {QUARTER}]) AS length WHERE {IS_TRANSFER} GROUP BY 1, 2, 3"""


class Booked(Struct, frozen=True, gc=False):
    """A record, with its postings."""

    position: int
    record: Record
    unit: str
    postings: list[Posting]


class _Row(Struct, frozen=True, omit_defaults=True, gc=False):
    occurred_at: datetime
    position: int
    table_id: str
    accounts: int
    player: str
    unit: str
    held: int = 0
    bought_in: int = 0
    cashed_out: int = 0
    rake: int = 0


class _Rules(Struct, frozen=True, gc=False):
    unit: str


class _OpeningEvent(Struct, frozen=True, gc=False):
    rules: _Rules
    banker: str | None = None


class _Opening(Struct, frozen=True, gc=False):
    event: _OpeningEvent


_read_opening = msgspec.json.Decoder(_Opening).decode


async def from_records(reader: Reader, positions: Positions, types: Sequence[str]) -> list[Booked]:
    """Without the stored rows. Raises `ValueError` if a record is damaged."""
    query = f"{SELECT_BOOKED} WHERE position > %(after)s AND position <= %(through)s AND type = ANY (%(types)s::text[])"
    return booked(await reader.fetch(query, positions.params() | {"types": list(types)}))


def booked(rows: Sequence[Row]) -> list[Booked]:
    """The rows of a `SELECT_BOOKED`. Raises `ValueError` if a record is damaged."""
    found = []
    for position, stored, stored_opening in rows:
        try:
            record, opening = read_record(stored), _read_opening(stored_opening or b"").event
        except ValueError as error:
            raise ValueError(f"the record at position {position} cannot be read: {error}") from None
        found.append(Booked(position, record, opening.rules.unit, postings(record.event, opening.banker)))
    return found


async def unit_totals(reader: Reader, most: int) -> list[tuple[str | None, int, int]]:
    """The chips on tables and the rake: for the units with most on tables, and then for all the rest, with no name."""
    query = f"""
        SELECT CASE WHEN place <= %s THEN unit END, sum(held), sum(rake) FROM (
            SELECT *, row_number() OVER (ORDER BY held DESC, unit) AS place FROM (
                SELECT unit, sum(bought_in - cashed_out - rake) AS held, sum(rake) AS rake FROM transfer_sums
                WHERE length = {DAY} GROUP BY unit) by_unit) ranked
        GROUP BY 1"""
    return [(unit, int(held), int(rake)) for unit, held, rake in await reader.fetch(query, [most])]


def _rows(each: Booked) -> Iterator[_Row]:
    record, accounts = each.record, dict[str | None, int]()
    for posting in each.postings:
        accounts[posting.player] = accounts.get(posting.player, 0) | ACCOUNT_BITS[posting.account]
    for player, change in changes(each.postings).items():
        amounts = msgspec.structs.astuple(change)
        yield _Row(record.occurred_at, each.position, record.table_id, accounts[player], player, each.unit, *amounts)


async def _derive(reader: Reader, positions: Positions) -> Step:
    insert = f"""
        added AS (
            INSERT INTO movements SELECT m.* FROM moved, json_populate_recordset(NULL::movements, %(rows)s::json) m
            RETURNING *
        ), by_day AS (
            INSERT INTO movement_days AS kept {_DAYS.format("added")}
            ON CONFLICT (player, day, unit) DO UPDATE SET {_adding_on(*AMOUNTS)}
        ), of_room AS (
            INSERT INTO transfer_sums AS kept {_TRANSFERS.format("added")}
            ON CONFLICT (length, start, unit) DO UPDATE SET {_adding_on("transfers", *TRANSFER_AMOUNTS)})"""
    rows = [row for each in await from_records(reader, positions, TYPES) for row in _rows(each)]
    return Step(sql=insert, params={"rows": msgspec.json.encode(rows).decode()})


def _adding_on(*columns: str) -> str:
    return ", ".join(f"{name} = kept.{name} + excluded.{name}" for name in columns)


def _agrees(connection: Connection, positions: Positions) -> bool:
    """Whether the sums follow from the rows. The rows are checked by the two checksums below."""
    query = f"""
        WITH days AS ({_DAYS.format("movements")}), totals AS ({_TRANSFERS.format("movements")})
        SELECT {same_rows("movement_days", "TABLE days")} AND {same_rows("transfer_sums", "TABLE totals")}"""
    return bool(value(connection, query))


def _stored_checksum(connection: Connection) -> int:
    """A tab parts the columns. No true name has one, or a line feed, so a forged name cannot pass for two columns."""
    player, unit = (f"replace({name}, chr(9), chr(10))" for name in ("player", "unit"))
    amounts = ", ".join(f"coalesce({name}, 0)" for name in AMOUNTS)
    columns = f"{milliseconds('occurred_at')}, position, table_id, accounts, {player}, {unit}, {amounts}"
    return int(value(connection, f"SELECT coalesce(sum({sql_checksum(columns)}), 0) FROM movements"))


def _expected_checksum(record: Record, position: int, before: Table) -> int:
    if not (of_event := postings(record.event, before.banker)):
        return 0
    rows = _rows(Booked(position, record, before.rules.unit, of_event))
    return sum(checksum(msgspec.structs.astuple(row)) for row in rows)


PROJECTION = Projection(
    name="movements",
    derive=_derive,
    agrees=_agrees,
    checksum=Checksum(stored=_stored_checksum, of_record=_expected_checksum),
)
