"""A stay runs from a player's `player_joined` to their `player_left`. It is found by the command that began it."""

from collections.abc import Collection

from polish_bank_api.errors import not_at_table
from polish_bank_api.postgres.queries import Reader

# ruff: noqa: S608 (queries are joined from constants; every value is a parameter)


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


async def joined_at(reader: Reader, table_id: str, player: str) -> int:
    """The version of the player's latest `player_joined`. It raises the problem unless they are seated now."""
    query = """
        SELECT version - events + 1 FROM commands
        WHERE table_id = %(table_id)s AND player = %(player)s AND name = 'join' AND code IS NULL
          AND EXISTS (SELECT FROM lobby WHERE table_id = %(table_id)s AND %(player)s = ANY (players))
        ORDER BY version DESC LIMIT 1"""
    if not (rows := await reader.fetch(query, {"table_id": table_id, "player": player})):
        raise not_at_table()
    return int(rows[0][0])
