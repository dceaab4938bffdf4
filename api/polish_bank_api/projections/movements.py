"""`movements` and `movement_days`: each player's rows of the `movements` dataset, and their sums by day."""

from collections import Counter
from collections.abc import Iterator, Sequence
from datetime import UTC, datetime

import msgspec
from msgspec import Struct

from polish_bank import Record, Table, read_record
from polish_bank.bookkeeping import TYPES, Account, postings
from polish_bank_api.log.checksums import checksum, milliseconds, sql_checksum
from polish_bank_api.log.records import RECORD
from polish_bank_api.log.search import order_of, where
from polish_bank_api.postgres.connect import Connection, Row, value
from polish_bank_api.postgres.queries import Reader
from polish_bank_api.projections.contract import Checksum, Positions, Projection, Step, same_rows
from polish_bank_api.projections.seatings import Stay

# ruff: noqa: S608 (queries are joined from this module's constants; every value is a parameter)


Place = tuple[datetime, int, int]  # in a player's list


class MovementRow(Struct, frozen=True, kw_only=True, gc=False):
    occurred_at: datetime
    position: int
    place: int
    table_id: str
    version: int
    player: str
    unit: str
    account: Account
    amount: int
    reference: str | None

    @property
    def place_in_list(self) -> Place:
        return self.occurred_at, self.position, self.place


class Sums(Struct, kw_only=True):
    """Of one player's movements in one unit. `opening` is what they held before the period."""

    opening: int = 0
    held: int = 0
    bought_in: int = 0
    cashed_out: int = 0
    has_moved: bool = False


class MovementSearch(Struct, frozen=True, kw_only=True):
    player: str
    since: datetime | None = None
    until: datetime | None = None
    account: Account | None = None
    newest_first: bool = False


_COLUMNS = ", ".join(MovementRow.__struct_fields__)
# The record that a fold would begin at states the unit, and the banker of the round.
_RECORDS = f"""
    SELECT position, {RECORD}, (SELECT {RECORD} FROM events o WHERE o.table_id = e.table_id AND o.version = e.fold_from)
    FROM events e WHERE position > %(after)s AND position <= %(through)s AND type = ANY (%(types)s::text[])"""
_AS_SUMS = """
    CASE WHEN account <> 'wallet' THEN amount ELSE 0 END AS held,
    CASE WHEN account = 'wallet' THEN greatest(-amount, 0) ELSE 0 END AS bought_in,
    CASE WHEN account = 'wallet' THEN greatest(amount, 0) ELSE 0 END AS cashed_out"""
_DAYS = f"""
    SELECT day, player, unit, sum(held), sum(bought_in), sum(cashed_out)
    FROM (SELECT date_trunc('day', occurred_at, 'UTC') AS day, player, unit, {_AS_SUMS} FROM {{}}) m GROUP BY 1, 2, 3"""


class _Rules(Struct, frozen=True, gc=False):
    unit: str


class _OpeningEvent(Struct, frozen=True, gc=False):
    rules: _Rules
    banker: str | None = None


class _Opening(Struct, frozen=True, gc=False):
    event: _OpeningEvent


_read_opening = msgspec.json.Decoder(_Opening).decode


async def from_records(reader: Reader, positions: Positions) -> list[MovementRow]:
    """From the records themselves. Raises `ValueError` if one is damaged."""
    return list(_movements(await reader.fetch(_RECORDS, positions.params() | {"types": TYPES})))


async def _derive(reader: Reader, positions: Positions) -> Step:
    insert = f"""
        added AS (
            INSERT INTO movements SELECT m.* FROM moved, json_populate_recordset(NULL::movements, %(rows)s::json) m
            RETURNING *
        ), summed AS (
            INSERT INTO movement_days AS d {_DAYS.format("added")}
            ON CONFLICT (player, day, unit) DO UPDATE SET held = d.held + excluded.held,
                bought_in = d.bought_in + excluded.bought_in, cashed_out = d.cashed_out + excluded.cashed_out)"""
    return Step(sql=insert, params={"rows": msgspec.json.encode(await from_records(reader, positions)).decode()})


def _agrees(connection: Connection, positions: Positions) -> bool:
    """Whether the days' sums follow from the rows. The rows are checked by the two checksums below."""
    days = _DAYS.format("movements")
    return bool(value(connection, f"WITH days AS ({days}) SELECT {same_rows('movement_days', 'TABLE days')}"))


def _stored_checksum(connection: Connection) -> int:
    """The sum of one checksum for each record's rows."""
    of_record = f"{milliseconds('occurred_at')}, position, table_id, version, replace(unit, chr(9), chr(10))"
    # No true value has a tab or a line feed, so one with a tab cannot stand in for several.
    player, account, reference = (f"replace({each}, chr(9), chr(10))" for each in ("player", "account", "reference"))
    entry = f"concat_ws(chr(9), place, {player}, {account}, amount, {reference})"
    query = f"""
        SELECT coalesce(sum({sql_checksum(f"{of_record}, entries")}), 0) FROM (
            SELECT occurred_at, position, table_id, version, unit, string_agg({entry}, chr(9) ORDER BY place)
            FROM movements GROUP BY position, occurred_at, table_id, version, unit
        ) AS records (occurred_at, position, table_id, version, unit, entries)"""
    return int(value(connection, query))


def _expected_checksum(record: Record, position: int, before: Table) -> int:
    entries: list[object] = []
    for place, each in enumerate(postings(record.event, before.banker)):
        if each.player is not None:
            entries += place, each.player, each.account, each.amount, each.reference
    if not entries:
        return 0
    return checksum([record.occurred_at, position, record.table_id, record.version, before.rules.unit, *entries])


async def find(
    reader: Reader, search: MovementSearch, after: Place | None, through: int, limit: int
) -> list[MovementRow]:
    """Among the rows of the records up to the position `through`."""
    order = order_of(search.newest_first)
    conditions: dict[str, object] = {
        "player = %(player)s AND position <= %(through)s": True,
        "account = %(account)s": search.account,
        "occurred_at >= %(since)s": search.since,
        "occurred_at < %(until)s": search.until,
        f"(occurred_at, position, place) {order.beyond} (%(at)s, %(position)s, %(place)s)": after,
    }
    query = f"""
        SELECT {_COLUMNS.replace("table_id", "table_id::text")} FROM movements {where(conditions)}
        ORDER BY occurred_at {order.direction}, position {order.direction}, place {order.direction} LIMIT %(limit)s"""
    at, position, place = after or (None, None, None)
    params = {"at": at, "position": position, "place": place, "through": through, "limit": limit}
    rows = await reader.fetch(query, msgspec.structs.asdict(search) | params)
    return [MovementRow(**dict(zip(MovementRow.__struct_fields__, row, strict=True))) for row in rows]


async def sums(reader: Reader, player: str, since: datetime, until: datetime) -> tuple[dict[str, Sums], int]:
    """By unit, and the position that they reach to. Only the two days at the period's ends are read row by row."""
    query = f"""
        WITH entries AS (
            SELECT day AS at, unit, held, bought_in, cashed_out FROM movement_days
            WHERE player = %(player)s AND day < %(last_day)s AND day <> %(first_day)s
            UNION ALL
            SELECT occurred_at, unit, {_AS_SUMS} FROM unnest(%(edges)s::timestamptz[]) AS edge, LATERAL (
                SELECT * FROM movements WHERE player = %(player)s
                AND occurred_at >= edge AND occurred_at < least(edge + interval '24 hours', %(until)s) OFFSET 0) m
        )
        SELECT position, totals.* FROM projections LEFT JOIN (
            SELECT unit, at >= %(since)s, sum(held), sum(bought_in), sum(cashed_out) FROM entries GROUP BY 1, 2
        ) totals ON true WHERE name = 'movements'"""
    first_day, last_day = _day_of(since), _day_of(until)
    days = {"first_day": first_day, "last_day": last_day, "edges": list({first_day, last_day})}
    rows = await reader.fetch(query, {"player": player, "since": since, "until": until} | days)
    by_unit: dict[str, Sums] = {}
    for _, unit, is_in_period, held, bought_in, cashed_out in rows:
        if unit is None:
            continue
        total = by_unit.setdefault(unit, Sums())
        if is_in_period:
            total.held, total.bought_in, total.cashed_out = int(held), int(bought_in), int(cashed_out)
            total.has_moved = True
        else:
            total.opening = int(held)
    return by_unit, rows[0][0]


async def held_in(reader: Reader, player: str, stays: Sequence[Stay], until: datetime, through: int) -> Counter[str]:
    """What a player has on each of these tables, from the rows of the records up to the position `through`.

    The stays are looked up in a JSON object. With a join, Postgres might read the movements again for each stay.
    """
    if not stays:
        return Counter()
    query = """
        SELECT table_id::text, sum(amount) FROM movements
        WHERE player = %(player)s AND occurred_at >= %(since)s AND occurred_at < %(until)s AND account <> 'wallet'
          AND position BETWEEN (%(joins)s::jsonb ->> table_id::text)::bigint AND %(through)s
        GROUP BY table_id"""
    joins = msgspec.json.encode({stay.table_id: stay.position for stay in stays}).decode()
    since = min(stay.joined_at for stay in stays)
    rows = await reader.fetch(
        query, {"player": player, "since": since, "until": until, "through": through, "joins": joins}
    )
    return Counter({table_id: int(held) for table_id, held in rows})


def _day_of(time: datetime) -> datetime:
    return time.astimezone(UTC).replace(hour=0, minute=0, second=0, microsecond=0)


def _movements(rows: list[Row]) -> Iterator[MovementRow]:
    for position, stored, stored_opening in rows:
        try:
            record, opening = read_record(stored), _read_opening(stored_opening or b"").event
        except ValueError as error:
            raise ValueError(f"the record at position {position} cannot be read: {error}") from None
        for place, posting in enumerate(postings(record.event, opening.banker)):
            if posting.player is not None:
                yield MovementRow(
                    occurred_at=record.occurred_at,
                    position=position,
                    place=place,
                    table_id=record.table_id,
                    version=record.version,
                    player=posting.player,
                    unit=opening.rules.unit,
                    account=posting.account,
                    amount=posting.amount,
                    reference=posting.reference,
                )


PROJECTION = Projection(
    name="movements",
    derive=_derive,
    agrees=_agrees,
    checksum=Checksum(stored=_stored_checksum, of_record=_expected_checksum),
)
