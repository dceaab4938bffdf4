"""Exposed rounds: those that were open at a possible restore, whose seeds may be in records that are lost.

A restore can look just like a restart or a failover, so those count too. append() notices each by itself, and from then
on takes no command in such a round but those that void it.
"""

from msgspec import Struct

from polish_bank_api.postgres.connect import Connection
from polish_bank_api.postgres.locks import lock
from polish_bank_api.postgres.pool import Pool
from polish_bank_api.postgres.queries import commit_lazily


class Exposure(Struct, frozen=True, kw_only=True):
    through: int  # the position in the feed up to which rounds are exposed
    why: str | None
    is_dealt_with: bool


def expose_open_rounds(connection: Connection, why: str) -> None:
    with connection.transaction():
        lock(connection, "feed")
        connection.execute("SELECT expose_open_rounds(%s)", [why])


async def exposure(pool: Pool) -> Exposure:
    query = "SELECT coalesce(max(exposed_through), 0), max(why), coalesce(min(voided_through), 0) FROM recovery"
    [[through, why, voided_through]] = await pool.fetch(query)
    return Exposure(through=through, why=why, is_dealt_with=voided_through >= through)


async def why_exposed(pool: Pool, table_id: str, started_version: int) -> str | None:
    """None if the round that started at that version is not exposed."""
    query = "SELECT why FROM recovery, events WHERE table_id = %s AND version = %s AND position <= exposed_through"
    rows = await pool.fetch(query, [table_id, started_version])
    return rows[0][0] if rows else None


async def mark_dealt_with(pool: Pool, exposure: Exposure) -> None:
    query = "UPDATE recovery SET voided_through = exposed_through WHERE exposed_through = %s RETURNING true"
    await commit_lazily(pool, query, [exposure.through])
