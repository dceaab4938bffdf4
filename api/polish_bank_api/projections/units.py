"""`units`: for each unit, the chips that are on tables and the rake that the house has taken."""

from polish_bank_api.postgres.connect import Connection
from polish_bank_api.postgres.queries import Reader
from polish_bank_api.projections.contract import Positions, Projection, Step, same_rows

# ruff: noqa: S608 (queries are joined from this module's constants; every value is a parameter)

# The record that a fold would begin at states the unit.
_CHANGES = """
    SELECT unit,
           sum(CASE WHEN type IN ('player_joined', 'chips_bought') THEN chips ELSE -chips - rake END) AS on_tables,
           sum(rake) AS rake
    FROM (
        SELECT type, coalesce(record #>> '{event,chips}', '0')::bigint AS chips,
               coalesce(record #>> '{event,rake}', '0')::bigint AS rake,
               (SELECT record #>> '{event,rules,unit}' FROM events o
                WHERE o.table_id = e.table_id AND o.version = e.fold_from) AS unit
        FROM events e WHERE position > %(after)s AND position <= %(through)s
          AND type IN ('player_joined', 'chips_bought', 'player_left', 'chips_cashed_out', 'bank_handed_over')
        OFFSET 0
    ) changes WHERE unit IS NOT NULL GROUP BY unit"""


async def totals(reader: Reader, most: int) -> list[tuple[str | None, int, int]]:
    """Those of the units with most on tables, and then of all the rest, with no name. They cover no tail."""
    query = """
        SELECT CASE WHEN place <= %s THEN unit END, sum(on_tables), sum(rake)
        FROM (SELECT *, row_number() OVER (ORDER BY on_tables DESC, unit) AS place FROM units) ranked GROUP BY 1"""
    return [(unit, int(on_tables), int(rake)) for unit, on_tables, rake in await reader.fetch(query, [most])]


async def _derive(reader: Reader, positions: Positions) -> Step:
    upsert = f"""
        added AS (
            INSERT INTO units SELECT c.* FROM moved, ({_CHANGES}) c ON CONFLICT (unit)
            DO UPDATE SET on_tables = units.on_tables + excluded.on_tables, rake = units.rake + excluded.rake)"""
    return Step(sql=upsert)


def _agrees(connection: Connection, positions: Positions) -> bool:
    query = f"WITH expected AS ({_CHANGES}) SELECT {same_rows('units', 'TABLE expected')}"
    [[is_same]] = connection.execute(query, positions.params())
    return bool(is_same)


PROJECTION = Projection(name="units", derive=_derive, agrees=_agrees)
