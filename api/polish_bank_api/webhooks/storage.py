"""Webhooks: their addresses, their progress through the feed, and which process delivers each."""

from collections.abc import Collection

import msgspec
from msgspec import Struct

from polish_bank_api.postgres.connect import Connection, Row, value
from polish_bank_api.postgres.pool import Pool
from polish_bank_api.postgres.queries import Reader, commit_lazily
from polish_bank_api.postgres.standby import commit_durably

# ruff: noqa: S608 (queries are joined from this module's constants; every value is a parameter)


class Progress(Struct, frozen=True, kw_only=True):
    """The migration describes these columns."""

    position: int
    hash: str | None
    last_cursor: str | None
    batch_end: int | None = None
    failures: int = 0
    last_error: str | None = None
    paused: bool = False


class Webhook(Struct, frozen=True, kw_only=True):
    id: str
    url: str
    types: list[str]
    transfers: bool
    generation: str
    progress: Progress


class Lag(Struct, frozen=True, kw_only=True):
    records: int
    seconds: float  # since the first of them


PROGRESS_COLUMNS = ", ".join(Progress.__struct_fields__)
_COLUMNS = f"id, url, types, transfers, generation, {PROGRESS_COLUMNS}"
_SET_PROGRESS = ", ".join(f"{name} = %({name})s" for name in Progress.__struct_fields__)
_END_LEASE = "lease = NULL, leased_until = DEFAULT"
_WITH_LAGS = f"""
    SELECT greatest((SELECT max(position) FROM events) - position, 0),
           (SELECT extract(epoch FROM now() - (record ->> 'occurred_at')::timestamptz)::float8
            FROM events e WHERE e.position = w.position + 1),
           {_COLUMNS}
    FROM webhooks w ORDER BY created_at"""


def add(connection: Connection, webhook: Webhook) -> None:
    query = """
        INSERT INTO webhooks (id, url, types, transfers, generation, position, hash, last_cursor)
        VALUES (%(id)s, %(url)s, %(types)s, %(transfers)s, %(generation)s, %(position)s, %(hash)s, %(last_cursor)s)"""
    connection.execute(query, msgspec.structs.asdict(webhook) | msgspec.structs.asdict(webhook.progress))


def any_exist(connection: Connection) -> bool:
    return bool(value(connection, "SELECT EXISTS (SELECT FROM webhooks)"))


def remove(connection: Connection, id: str) -> bool:
    return bool(value(connection, "DELETE FROM webhooks WHERE id = %s RETURNING true", id))


def resume(connection: Connection, id: str) -> bool:
    """Deliver again at once, from where it was."""
    query = f"UPDATE webhooks SET paused = false, failures = 0, last_error = NULL, {_END_LEASE} WHERE id = %s"
    return bool(connection.execute(query, [id]).rowcount)


def resume_from(connection: Connection, id: str, progress: Progress) -> bool:
    """If that is where it is already, a batch that may be under way stays as it is."""
    query = f"""
        UPDATE webhooks SET {_SET_PROGRESS}, {_END_LEASE}
        WHERE id = %(id)s AND last_cursor IS DISTINCT FROM %(last_cursor)s"""
    has_moved = connection.execute(query, msgspec.structs.asdict(progress) | {"id": id}).rowcount
    return bool(has_moved) or resume(connection, id)


def pause_all(connection: Connection, why: str) -> int:
    return connection.execute(f"UPDATE webhooks SET paused = true, last_error = %s, {_END_LEASE}", [why]).rowcount


async def with_lags(reader: Reader) -> list[tuple[Webhook, Lag]]:
    return [
        (_webhook(row), Lag(records=records, seconds=max(seconds or 0.0, 0.0)))
        for records, seconds, *row in await reader.fetch(_WITH_LAGS)
    ]


async def lease(pool: Pool, held: Collection[str], generations: Collection[str], seconds: float) -> dict[str, Webhook]:
    """Renew the leases that are `held`, take any that have run out, and give the webhooks by their leases.

    Only webhooks whose secrets come from one of these `generations` are taken.
    """
    wanted = """
        NOT paused AND generation = ANY (%(generations)s::text[])
        AND (lease = ANY (%(held)s::text[]::uuid[]) OR leased_until < now())"""
    params = {"held": list(held), "generations": list(generations)}
    if not await pool.fetch(f"SELECT FROM webhooks WHERE {wanted} AND NOT pg_is_in_recovery()", params):
        return {}
    update = f"""
        UPDATE webhooks SET leased_until = now() + interval '{seconds} seconds',
            lease = CASE WHEN lease = ANY (%(held)s::text[]::uuid[]) THEN lease ELSE gen_random_uuid() END
        WHERE {wanted} RETURNING lease::text, {_COLUMNS}"""
    return {lease: _webhook(row) for lease, *row in await commit_lazily(pool, update, params)}


async def release(pool: Pool, held: Collection[str]) -> None:
    query = f"UPDATE webhooks SET {_END_LEASE} WHERE lease = ANY (%s::text[]::uuid[]) RETURNING true"
    await commit_lazily(pool, query, [list(held)])


async def save(pool: Pool, id: str, lease: str, progress: Progress) -> bool:
    """False if the lease has been lost, and so nothing was saved."""
    query = f"UPDATE webhooks SET {_SET_PROGRESS} WHERE id = %(id)s AND lease = %(lease)s::uuid RETURNING true"
    return bool(await commit_durably(pool, query, msgspec.structs.asdict(progress) | {"id": id, "lease": lease}))


def _webhook(row: Row | list[object]) -> Webhook:
    fields = dict(zip(_COLUMNS.split(", "), row, strict=True))
    return msgspec.convert(fields | {"progress": fields}, Webhook)
