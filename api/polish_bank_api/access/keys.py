"""API keys, as hashes, and the names of the secrets that belong to this database."""

from collections.abc import Mapping
from datetime import datetime

from msgspec import Struct

from polish_bank_api.postgres.connect import Connection, Row, value
from polish_bank_api.postgres.pool import Pool

# ruff: noqa: S608 (queries are joined from this module's constants; every value is a parameter)


class ApiKey(Struct, frozen=True):
    id: str
    name: str
    scopes: list[str]
    created_at: datetime
    revoked_at: datetime | None


_COLUMNS = ", ".join(ApiKey.__struct_fields__)


def _api_key(row: Row) -> ApiKey:
    id, name, scopes, created_at, revoked_at = row
    return ApiKey(id=id, name=name, scopes=scopes, created_at=created_at, revoked_at=revoked_at)


def add_key(connection: Connection, id: str, name: str, scopes: list[str], sha256: bytes) -> None:
    query = "INSERT INTO api_keys (id, name, scopes, sha256) VALUES (%s, %s, %s, %s)"
    connection.execute(query, [id, name, scopes, sha256])


def all_keys(connection: Connection) -> list[ApiKey]:
    return [_api_key(row) for row in connection.execute(f"SELECT {_COLUMNS} FROM api_keys ORDER BY created_at")]


def revoke_key(connection: Connection, id: str) -> bool:
    query = "UPDATE api_keys SET revoked_at = coalesce(revoked_at, now()) WHERE id = %s RETURNING true"
    return bool(value(connection, query, id))


def is_live(connection: Connection, sha256: bytes) -> bool:
    return bool(value(connection, "SELECT revoked_at IS NULL FROM api_keys WHERE sha256 = %s", sha256))


async def live_keys(pool: Pool, digests: list[bytes]) -> dict[bytes, ApiKey]:
    query = f"SELECT sha256, {_COLUMNS} FROM api_keys WHERE sha256 = ANY (%s::bytea[]) AND revoked_at IS NULL"
    return {row[0]: _api_key(row[1:]) for row in await pool.fetch(query, [digests])}


async def still_live(pool: Pool, ids: list[str]) -> set[str]:
    query = "SELECT id FROM api_keys WHERE id = ANY (%s::text[]) AND revoked_at IS NULL"
    return {id for [id] in await pool.fetch(query, [ids])}


def generations(connection: Connection) -> dict[str, datetime]:
    """When each generation of secrets came, or comes, into use."""
    return dict(connection.execute("SELECT id, active_from FROM secret_generations").fetchall())


def add_generations(connection: Connection, active_from: Mapping[str, datetime]) -> None:
    query = "INSERT INTO secret_generations (id, active_from) VALUES (%s, %s) ON CONFLICT DO NOTHING"
    connection.cursor().executemany(query, active_from.items())


def forget_generations(connection: Connection) -> None:
    connection.execute("DELETE FROM secret_generations")


async def has_generation(pool: Pool, id: str) -> bool:
    return bool(await pool.fetch("SELECT FROM secret_generations WHERE id = %s", [id]))
