"""Who is calling. A key is 256 random bits, so a plain SHA-256 is enough to store it by."""

import asyncio
import hashlib
import secrets
from collections.abc import Collection, Iterable

import msgspec

from polish_bank.values import Player
from polish_bank_api.access import keys
from polish_bank_api.access.callers import Caller, Scope
from polish_bank_api.access.keys import ApiKey
from polish_bank_api.crowds import SharedWork
from polish_bank_api.errors import ProblemError, UnusableError
from polish_bank_api.postgres.connect import Connection
from polish_bank_api.postgres.pool import Pool
from polish_bank_api.timing.limits import Limits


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

    def __init__(self, pool: Pool, limits: Limits) -> None:
        self._pool, self._limits = pool, limits
        self._remembered: dict[bytes, Caller] = {}
        self._asked_for: set[bytes] = set()
        self._callers_asked_for: set[Caller] = set()
        self._looking_up = SharedWork(at_once=1)

    async def identify(self, token: bytes) -> Caller:
        self._asked_for.add(sha256 := digest(token))
        if (key := (await self._looking_up.run("keys", self._look_up)).get(sha256)) is None:
            self._remembered.pop(sha256, None)
            raise keys.unauthorized()
        caller = self._remembered[sha256] = _caller(key)
        return caller

    def remembered(self, token: bytes) -> Caller | None:
        """If the key was live when the database last answered."""
        return self._remembered.get(digest(token))

    async def identify_even_in_an_outage(self, token: bytes) -> Caller:
        """For the metrics, which are needed most when the database cannot say whether a key is still live."""
        if (remembered := self.remembered(token)) is None:
            return await self.identify(token)
        try:
            async with asyncio.timeout(self._limits.key_check_in_outage):
                return await self.identify(token)
        except TimeoutError:
            return remembered
        except ProblemError as problem:
            if not problem.is_passing:
                raise
            return remembered

    async def require_live(self, caller: Caller) -> None:
        if await self.ended([caller]):
            raise keys.unauthorized()

    async def ended(self, callers: Collection[Caller]) -> set[Caller]:
        """Those whose key or token has been revoked. A rotated key ends too, at its time, but its tokens do not."""
        self._callers_asked_for.update(callers)
        is_live, stamps = await self._looking_up.run("callers", self._look_up_callers)

        def stands(caller: Caller) -> bool:
            if caller.player is None:
                return bool(is_live.get(caller.key_id or ""))
            return caller.key_id in is_live and caller.token_stamp >= stamps.get(caller.player, 0)

        return {each for each in callers if not stands(each)}

    async def refresh(self) -> None:
        self._remembered = {sha256: _caller(key) for sha256, key in (await keys.live_keys(self._pool)).items()}

    async def _look_up(self) -> dict[bytes, ApiKey]:
        """One query serves every caller who is waiting, so a crowd with wrong keys cannot keep a right one out."""
        digests, self._asked_for = list(self._asked_for), set()
        return await keys.live_keys(self._pool, digests)

    async def _look_up_callers(self) -> tuple[dict[str, bool], dict[str, int]]:
        callers, self._callers_asked_for = self._callers_asked_for, set()
        ids, players = {each.key_id for each in callers}, {each.player for each in callers}
        return await keys.standing(self._pool, list(filter(None, ids)), list(filter(None, players)))


def _caller(key: ApiKey) -> Caller:
    return Caller(name=key.name, key_id=key.id, scopes=tuple(key.scopes))
