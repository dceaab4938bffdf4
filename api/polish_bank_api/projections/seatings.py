"""`seatings`: when each player sat down and left. It tells where their chips are, and finds their id."""

from datetime import datetime

from msgspec import Struct

from polish_bank_api.log.records import FROM_OPENING
from polish_bank_api.postgres.connect import Connection
from polish_bank_api.postgres.queries import Reader
from polish_bank_api.projections.contract import Positions, Projection, Step, same_rows

# ruff: noqa: S608 (queries are joined from this module's constants; every value is a parameter)


# NFKD parts a letter from its accent, which is then dropped. A stroke is no accent, so those letters are listed.
# So are the Latin, Greek and Cyrillic capitals, because what lower() does depends on the database's locale.
_CAPITALS = "".join(each for each in map(chr, range(0x500)) if each != each.lower() and len(each.lower()) == 1)
_BARE = r"regexp_replace(normalize({}, NFKD), '[\u0300-\u036f]', '', 'g')"
_SMALL = f"translate({_BARE}, '{_CAPITALS}', '{''.join(map(str.lower, _CAPITALS))}')"
_FOLDED = f"""btrim(translate({_SMALL}, 'łøđς', 'lodσ')) COLLATE "C" """  # noqa: RUF001
_CHANGES = f"""
    SELECT occurred_at, position, table_id, player, {_FOLDED.format("player")} AS folded, unit, type FROM (
        SELECT (record ->> 'occurred_at')::timestamptz AS occurred_at, position, table_id, type,
               record #>> '{{event,player}}' AS player,
               (SELECT record #>> '{{event,rules,unit}}' {FROM_OPENING}) AS unit
        FROM events e WHERE position > %(after)s AND position <= %(through)s
          AND type IN ('player_joined', 'player_left')
    ) changes WHERE (occurred_at, player, unit) IS NOT NULL"""
# Its parameters are those of the projection's tail.
_WITH_ALL = f"""
    WITH every_seating AS NOT MATERIALIZED (SELECT * FROM seatings WHERE position <= %(after)s UNION ALL {_CHANGES})"""


class Stay(Struct, frozen=True, kw_only=True):
    table_id: str
    unit: str
    position: int  # of the record in which the player joined
    joined_at: datetime


async def _derive(reader: Reader, positions: Positions) -> Step:
    return Step(sql=f"added AS (INSERT INTO seatings SELECT c.* FROM moved, ({_CHANGES}) c)")


def _agrees(connection: Connection, positions: Positions) -> bool:
    query = f"WITH expected AS ({_CHANGES}) SELECT {same_rows('seatings', 'TABLE expected')}"
    [[is_same]] = connection.execute(query, positions.params())
    return bool(is_same)


async def stays_at(reader: Reader, tail: Positions, player: str, moment: datetime) -> list[Stay]:
    """Where the player was seated just before that moment."""
    query = f"""{_WITH_ALL} SELECT table_id::text, unit, position, occurred_at FROM (
            SELECT DISTINCT ON (table_id) * FROM every_seating
            WHERE player = %(player)s AND occurred_at < %(moment)s
            ORDER BY table_id, position DESC
        ) latest WHERE type = 'player_joined' ORDER BY position"""
    rows = await reader.fetch(query, tail.params() | {"player": player, "moment": moment})
    return [Stay(**dict(zip(Stay.__struct_fields__, row, strict=True))) for row in rows]


async def players_like(reader: Reader, tail: Positions, text: str, limit: int) -> list[str]:
    """Those whose id begins with the text, whatever its capitals and accents. Whole matches come first."""
    start = _FOLDED.format("%(text)s")
    matching = f"""
        SELECT DISTINCT folded, player FROM {{}} s WHERE type = 'player_joined'
        AND folded >= {start} AND folded < {start} || chr(1114111) ORDER BY folded, player LIMIT %(limit)s"""
    stored, recent = (matching.replace("{}", each) for each in ("seatings", f"({_CHANGES})"))
    query = f"({stored}) UNION ({recent}) ORDER BY folded, player LIMIT %(limit)s"
    return [player for _, player in await reader.fetch(query, tail.params() | {"text": text, "limit": limit})]


PROJECTION = Projection(name="seatings", derive=_derive, agrees=_agrees)
