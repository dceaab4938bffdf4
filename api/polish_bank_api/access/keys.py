"""API keys as they are stored: by their hashes."""

from datetime import datetime, timedelta

from msgspec import Struct

from polish_bank_api.access.callers import Scope
from polish_bank_api.errors import ProblemError
from polish_bank_api.log.search import where
from polish_bank_api.postgres.connect import Connection, Row, value
from polish_bank_api.postgres.queries import Reader

# ruff: noqa: S608 (queries are joined from this module's constants; every value is a parameter)


class ApiKey(Struct, frozen=True):
    id: str
    name: str
    scopes: list[Scope]
    created_at: datetime
    revoked_at: datetime | None
    retires_at: datetime | None  # if it has been rotated


_COLUMNS = ", ".join(ApiKey.__struct_fields__)
_IS_LIVE = "revoked_at IS NULL AND (retires_at IS NULL OR retires_at > now())"


def _api_key(row: Row) -> ApiKey:
    return ApiKey(**dict(zip(ApiKey.__struct_fields__, row, strict=True)))


def add_key(connection: Connection, id: str, name: str, scopes: list[str], sha256: bytes) -> None:
    query = "INSERT INTO api_keys (id, name, scopes, sha256) VALUES (%s, %s, %s, %s)"
    connection.execute(query, [id, name, scopes, sha256])


def all_keys(connection: Connection) -> list[ApiKey]:
    return [_api_key(row) for row in connection.execute(f"SELECT {_COLUMNS} FROM api_keys ORDER BY created_at")]


def revoke_key(connection: Connection, id: str) -> bool:
    query = "UPDATE api_keys SET revoked_at = coalesce(revoked_at, now()) WHERE id = %s RETURNING true"
    return bool(value(connection, query, id))


def retire_key(connection: Connection, id: str, after: timedelta) -> ApiKey | None:
    """None if it is unknown or revoked. A key that is rotated twice keeps the earlier time."""
    query = f"""
        UPDATE api_keys SET retires_at = least(retires_at, now() + %s) WHERE id = %s AND revoked_at IS NULL
        RETURNING {_COLUMNS}"""
    row = connection.execute(query, [after, id]).fetchone()
    return _api_key(row) if row else None


async def live_keys(reader: Reader, digests: list[bytes] | None = None) -> dict[bytes, ApiKey]:
    """Those with these hashes, or all."""
    conditions: dict[str, object] = {_IS_LIVE: True, "sha256 = ANY (%(digests)s::bytea[])": digests is not None}
    rows = await reader.fetch(f"SELECT sha256, {_COLUMNS} FROM api_keys {where(conditions)}", {"digests": digests})
    return {row[0]: _api_key(row[1:]) for row in rows}


async def standing(reader: Reader, ids: list[str], players: list[str]) -> tuple[dict[str, bool], dict[str, int]]:
    """For each of these keys that is not revoked, whether it is live or has been rotated. And the players' stamps."""
    query = f"""
        SELECT (SELECT jsonb_object_agg(id, {_IS_LIVE}) FROM api_keys
                WHERE id = ANY (%s::text[]) AND revoked_at IS NULL),
               (SELECT jsonb_object_agg(player, stamp) FROM token_revocations WHERE player = ANY (%s::text[]))"""
    [[is_live, stamps]] = await reader.fetch(query, [ids, players])
    return is_live or {}, stamps or {}


def name_is_used(connection: Connection, name: str) -> bool:
    return bool(value(connection, "SELECT true FROM api_keys WHERE name = %s", name))


async def check_for_token(reader: Reader, key_id: str | None, actor: str, player: str) -> tuple[bool, bool, int]:
    """Whether the key is live, whether any key has ever had the actor as its name, and the player's stamp."""
    query = f"""
        SELECT EXISTS (SELECT FROM api_keys WHERE id = %s AND {_IS_LIVE}),
               EXISTS (SELECT FROM api_keys WHERE name = %s),
               coalesce((SELECT stamp FROM token_revocations WHERE player = %s), 0)"""
    [[is_live, is_taken, stamp]] = await reader.fetch(query, [key_id, actor, player])
    return is_live, is_taken, stamp


def unauthorized() -> ProblemError:
    detail = "The API key is unknown, revoked or retired. Or the token is revoked, or the key that made it is."
    return ProblemError("unauthorized", detail)
