"""A stay runs from a player's `player_joined` to their `player_left`. It is found by the command that began it."""

from collections.abc import Collection

from msgspec import Struct

from polish_bank_api.errors import not_at_table
from polish_bank_api.log.records import ANY_VERSION
from polish_bank_api.postgres.queries import Reader

# ruff: noqa: S608 (queries are joined from constants; every value is a parameter)


class Readable(Struct, frozen=True):
    """The versions of a table that a caller may read: all of them for a key, and the latest stay's for a token."""

    first: int = 1
    last: int = ANY_VERSION

    @property
    def has_ended(self) -> bool:
        return self.last != ANY_VERSION


def sql_for_stay(table_id: str, player: str, version: str) -> str:
    """The `reference` that began the player's latest stay, as of a version. Each argument is an SQL expression."""
    return f"""(
        SELECT c.reference FROM commands c
        WHERE c.table_id = {table_id} AND c.player = {player} AND c.name = 'join' AND c.code IS NULL
          AND c.version <= {version}
        ORDER BY c.version DESC LIMIT 1)"""


async def references(reader: Reader, table_id: str, players: Collection[str], version: int) -> dict[str, str | None]:
    """By player: the `reference` that began their latest stay, as of that version."""
    stay = sql_for_stay("%(table_id)s", "p.player", "%(version)s")
    query = f"SELECT p.player, {stay} FROM unnest(%(players)s::text[]) AS p (player)"
    return dict(await reader.fetch(query, {"table_id": table_id, "players": list(players), "version": version}))


async def latest(reader: Reader, table_id: str, player: str) -> tuple[int, bool]:
    """The version of the player's latest `player_joined`, and whether they are still seated."""
    query = """
        SELECT version - events + 1,
               EXISTS (SELECT FROM lobby WHERE table_id = %(table_id)s AND %(player)s = ANY (players))
        FROM commands WHERE table_id = %(table_id)s AND player = %(player)s AND name = 'join' AND code IS NULL
        ORDER BY version DESC LIMIT 1"""
    if not (rows := await reader.fetch(query, {"table_id": table_id, "player": player})):
        raise not_at_table()
    return rows[0][0], rows[0][1]


async def ended_at(reader: Reader, table_id: str, player: str, joined_at: int) -> int:
    """The last version of the command that holds the stay's `player_left`. It reads through the whole stay."""
    query = """
        SELECT version FROM events WHERE table_id = %(table_id)s AND receipt IS NOT NULL AND version >= (
            SELECT version FROM events
            WHERE table_id = %(table_id)s AND version > %(joined_at)s AND type = 'player_left'
              AND record #>> '{event,player}' = %(player)s
            ORDER BY version LIMIT 1)
        ORDER BY version LIMIT 1"""
    if not (rows := await reader.fetch(query, {"table_id": table_id, "player": player, "joined_at": joined_at})):
        raise not_at_table()
    return int(rows[0][0])
