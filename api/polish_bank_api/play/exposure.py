"""Exposed rounds: those that were open at a possible restore, whose seeds may be in records that are lost.

A restore can look just like a restart or a failover, so those count too. append() notices each by itself, and from then
on takes no command in such a round but those that void it.
"""

from msgspec import Struct

from polish_bank_api.play.plan import Exposure
from polish_bank_api.postgres.connect import Connection
from polish_bank_api.postgres.locks import lock
from polish_bank_api.postgres.pool import Pool
from polish_bank_api.postgres.queries import commit_lazily
from polish_bank_api.tables.state import State


class Restore(Struct, frozen=True, kw_only=True):
    through: int  # the position in the feed up to which rounds are exposed
    why: str | None
    is_dealt_with: bool


def expose_open_rounds(connection: Connection, why: str) -> None:
    with connection.transaction():
        lock(connection, "feed")
        connection.execute("SELECT expose_open_rounds(%s)", [why])


async def latest_restore(pool: Pool) -> Restore:
    query = "SELECT coalesce(max(exposed_through), 0), max(why), coalesce(min(voided_through), 0) FROM recovery"
    [[through, why, voided_through]] = await pool.fetch(query)
    return Restore(through=through, why=why, is_dealt_with=voided_through >= through)


async def of_open_round(pool: Pool, state: State) -> Exposure | None:
    """Only a round with a secret seed can be exposed."""
    query = "SELECT why FROM recovery, events WHERE table_id = %s AND version = %s AND position <= exposed_through"
    rows = await pool.fetch(query, [state.table.id, state.fold_from]) if state.table.commitment else []
    return Exposure(round=state.table.round, why=rows[0][0]) if rows else None


async def mark_dealt_with(pool: Pool, restore: Restore) -> None:
    query = "UPDATE recovery SET voided_through = exposed_through WHERE exposed_through = %s RETURNING true"
    await commit_lazily(pool, query, [restore.through])
