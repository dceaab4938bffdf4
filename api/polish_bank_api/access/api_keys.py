"""Who is calling. A key is 256 random bits, so a plain SHA-256 is enough to store it by."""

import hashlib
import secrets
from collections.abc import Iterable

import msgspec

from polish_bank.values import Player
from polish_bank_api.access import keys
from polish_bank_api.access.callers import Caller, Scope
from polish_bank_api.access.keys import ApiKey
from polish_bank_api.crowds import SharedWork
from polish_bank_api.errors import UnusableError
from polish_bank_api.postgres.connect import Connection
from polish_bank_api.postgres.pool import Pool


def create_key(connection: Connection, name: str, scopes: Iterable[Scope]) -> tuple[str, str]:
    """A new key's id, and the key, which is never seen again."""
    try:
        msgspec.convert(name, Player)
    except ValueError:
        raise UnusableError("A key's name is 1 to 128 characters, and none of them a control character.") from None
    if "/" in name and not keys.name_is_used(connection, name):  # a key from an earlier release can still be rotated
        raise UnusableError("A key's name may not hold a /, because KEYNAME/PLAYER is the actor of a player's token.")
    id, token = secrets.token_hex(4), f"pb_{secrets.token_urlsafe(32)}"
    keys.add_key(connection, id, name, sorted(set(scopes)), digest(token.encode()))
    return id, token


def digest(token: bytes) -> bytes:
    return hashlib.sha256(token).digest()


class Keyring:
    """Revocation is immediate: a read looks its key up each time, and append() checks a command's as it stores it."""

    def __init__(self, pool: Pool) -> None:
        self._pool = pool
        self._seen: dict[bytes, Caller] = {}
        self._asked_for: set[bytes] = set()
        self._ids_asked_for: set[str] = set()
        self._looking_up = SharedWork(at_once=1)

    async def identify(self, token: bytes, *, for_command: bool) -> Caller:
        sha256 = digest(token)
        caller = self._seen.get(sha256) if for_command else None
        if caller is None:
            self._asked_for.add(sha256)
            key = (await self._looking_up.run("keys", self._look_up)).get(sha256)
            if key is None:
                self._seen.pop(sha256, None)
                raise keys.unauthorized()
            caller = self._seen[sha256] = Caller(name=key.name, key_id=key.id, scopes=tuple(key.scopes))
        return caller

    async def require_live(self, key_id: str) -> None:
        """For a token, which names the key that made it."""
        self._ids_asked_for.add(key_id)
        if key_id not in await self._looking_up.run("ids", self._look_up_ids):
            raise keys.unauthorized()

    async def _look_up(self) -> dict[bytes, ApiKey]:
        """One query serves every caller who is waiting, so a crowd with wrong keys cannot keep a right one out."""
        digests, self._asked_for = list(self._asked_for), set()
        return await keys.live_keys(self._pool, digests)

    async def _look_up_ids(self) -> set[str]:
        ids, self._ids_asked_for = list(self._ids_asked_for), set()
        return await keys.still_live(self._pool, ids)

    async def revoked(self, in_use: set[str]) -> set[str]:
        """Forget the keys that are no longer live, and say which of `in_use` are among them."""
        ids = in_use | {caller.key_id for caller in self._seen.values() if caller.key_id}
        dead = ids - await keys.still_live(self._pool, list(ids)) if ids else set()
        self._seen = {sha256: caller for sha256, caller in self._seen.items() if caller.key_id not in dead}
        return dead & in_use
