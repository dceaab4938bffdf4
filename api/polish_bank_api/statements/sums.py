"""Adding up one player's changes: the projection's rows in SQL, and the records beyond them here."""

from collections import Counter
from collections.abc import Sequence
from datetime import UTC, datetime

import msgspec
from msgspec import Struct

from polish_bank.bookkeeping import Change, changes
from polish_bank_api.postgres.queries import Reader
from polish_bank_api.projections.movements import AMOUNTS, SUMS, Booked
from polish_bank_api.projections.seatings import Stay

# ruff: noqa: S608 (queries are joined from constants; every value is a parameter)


class Sums(Struct):
    """In one unit."""

    opening: int = 0  # what the player held before the period
    in_period: Change | None = None  # None if nothing moved

    def add(self, change: Change, *, is_in_period: bool) -> None:
        if is_in_period:
            earlier = self.in_period or Change()
            self.in_period = Change(*(getattr(earlier, name) + getattr(change, name) for name in AMOUNTS))
        else:
            self.opening += change.held


async def stored_sums(reader: Reader, player: str, since: datetime, until: datetime) -> tuple[dict[str, Sums], int]:
    """By unit, and the position that they reach to. Only the two days at the period's ends are read row by row."""
    amounts = ", ".join(AMOUNTS)
    query = f"""
        WITH entries AS (
            SELECT day AS at, unit, {amounts} FROM movement_days
            WHERE player = %(player)s AND day < %(last_day)s AND day <> %(first_day)s
            UNION ALL
            SELECT occurred_at, unit, {amounts} FROM unnest(%(edges)s::timestamptz[]) AS edge, LATERAL (
                SELECT * FROM movements WHERE player = %(player)s
                AND occurred_at >= edge AND occurred_at < least(edge + interval '24 hours', %(until)s) OFFSET 0) m
        )
        SELECT position, totals.* FROM projections
        LEFT JOIN (SELECT unit, at >= %(since)s, {SUMS} FROM entries GROUP BY 1, 2) totals ON true
        WHERE name = 'movements'"""
    first_day, last_day = _day_of(since), _day_of(until)
    days = {"first_day": first_day, "last_day": last_day, "edges": list({first_day, last_day})}
    rows = await reader.fetch(query, {"player": player, "since": since, "until": until} | days)
    by_unit: dict[str, Sums] = {}
    for _, unit, is_in_period, *totals in rows:
        if unit is not None:
            by_unit.setdefault(unit, Sums()).add(Change(*map(int, totals)), is_in_period=is_in_period)
    return by_unit, rows[0][0]


async def held_in(
    reader: Reader, player: str, stays: Sequence[Stay], until: datetime, through: int, beyond: Sequence[Booked]
) -> Counter[str]:
    """What a player has on each of these tables, from the rows up to the position `through` and the records `beyond`.

    The stays are looked up in a JSON object. With a join, Postgres might read the movements again for each stay.
    """
    if not stays:
        return Counter()
    query = """
        SELECT table_id::text, sum(held) FROM movements
        WHERE player = %(player)s AND occurred_at >= %(since)s AND occurred_at < %(until)s AND held IS NOT NULL
          AND position BETWEEN (%(joins)s::jsonb ->> table_id::text)::bigint AND %(through)s
        GROUP BY table_id"""
    joins, since = {stay.table_id: stay.position for stay in stays}, min(stay.joined_at for stay in stays)
    params = {"player": player, "since": since, "until": until, "through": through}
    rows = await reader.fetch(query, params | {"joins": msgspec.json.encode(joins).decode()})
    held = Counter({table_id: int(chips) for table_id, chips in rows})
    for each in beyond:
        if (table_id := each.record.table_id) in joins and each.position >= joins[table_id]:
            held[table_id] += changes(each.postings)[player].held
    return held


def _day_of(time: datetime) -> datetime:
    return time.astimezone(UTC).replace(hour=0, minute=0, second=0, microsecond=0)
