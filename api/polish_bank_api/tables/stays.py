"""How much of a table's history a player's token may read: their current stay."""

from polish_bank_api.errors import not_at_table
from polish_bank_api.postgres.queries import Reader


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
