"""API keys as they are stored: by their hashes."""

from datetime import datetime

from msgspec import Struct

from polish_bank_api.errors import ProblemError
from polish_bank_api.postgres.connect import Connection, Row, value
from polish_bank_api.postgres.queries import Reader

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


async def live_keys(reader: Reader, digests: list[bytes]) -> dict[bytes, ApiKey]:
    query = f"SELECT sha256, {_COLUMNS} FROM api_keys WHERE sha256 = ANY (%s::bytea[]) AND revoked_at IS NULL"
    return {row[0]: _api_key(row[1:]) for row in await reader.fetch(query, [digests])}


async def still_live(reader: Reader, ids: list[str]) -> set[str]:
    query = "SELECT id FROM api_keys WHERE id = ANY (%s::text[]) AND revoked_at IS NULL"
    return {id for [id] in await reader.fetch(query, [ids])}


def name_is_used(connection: Connection, name: str) -> bool:
    return bool(value(connection, "SELECT true FROM api_keys WHERE name = %s", name))


async def check_for_token(reader: Reader, key_id: str | None, actor: str) -> tuple[bool, bool]:
    """Whether the key is live, and whether any key has ever had the actor as its name."""
    query = """
        SELECT EXISTS (SELECT FROM api_keys WHERE id = %s AND revoked_at IS NULL),
               EXISTS (SELECT FROM api_keys WHERE name = %s)"""
    [[is_live, is_taken]] = await reader.fetch(query, [key_id, actor])
    return is_live, is_taken


def unauthorized() -> ProblemError:
    return ProblemError("unauthorized", "The API key, or the one that made this token, is unknown or revoked.")
