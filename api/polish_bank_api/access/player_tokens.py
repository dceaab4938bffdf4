"""Players' tokens: JWTs that any process can check with the secrets alone, so that none needs a row."""

import hmac
from datetime import UTC, datetime, timedelta

import jwt
from cachetools import FIFOCache

from polish_bank_api.access import keys
from polish_bank_api.access.callers import Caller
from polish_bank_api.access.secrets import Secrets, outdated_secrets
from polish_bank_api.access.secrets_file import Generation
from polish_bank_api.errors import ProblemError
from polish_bank_api.postgres.queries import Reader
from polish_bank_api.timing.clock import Clock

LONGEST_SECONDS = 86_400
REMEMBERED = 20_000
_LONGEST_LIFE = timedelta(seconds=LONGEST_SECONDS, minutes=1)  # the minute is for machines whose clocks differ
_ALGORITHM = "HS256"
_CLAIMS = {"require": ["sub", "iss", "key", "exp"], "verify_exp": False}  # the expiry is checked at every use


def is_token(bearer: bytes) -> bool:
    """An API key has no dot."""
    return b"." in bearer


class PlayerTokens:
    def __init__(self, reader: Reader, secrets: Secrets, clock: Clock) -> None:
        self._reader, self._secrets, self._clock = reader, secrets, clock
        self._checked = FIFOCache[bytes, Caller](REMEMBERED)

    async def issue(self, maker: Caller, player: str, seconds: int, room_url: str | None) -> tuple[str, datetime]:
        """A token, and when it expires. Idempotency keys belong to an actor, so a token's must be nobody else's."""
        maker.require("play")
        if "/" in (maker.name or ""):
            raise ProblemError("forbidden", "An API key whose name has a / makes no tokens. Create another key.")
        is_live, is_taken, stamp = await keys.check_for_token(
            self._reader, maker.key_id, _actor(maker.name, player), player
        )
        if not is_live:
            raise keys.unauthorized()
        if is_taken:
            raise ProblemError("forbidden", "This token's actor would be an API key's name. Use a key of another name.")
        await self._secrets.require_current(self._reader)
        expiry, generation = round(self._clock.now().timestamp() + seconds, 3), self._secrets.active
        claims = {"sub": player, "iss": maker.name, "key": maker.key_id, "exp": expiry, "stamp": stamp}
        claims |= {"room_url": room_url} if room_url else {}
        token = jwt.encode(claims, _secret(generation), _ALGORITHM, headers={"kid": generation.id})
        return token, datetime.fromtimestamp(expiry, UTC)

    async def identify(self, token: bytes) -> Caller:
        """Whether it or its API key has been revoked is for the caller to check."""
        if (caller := self._checked.get(token)) is None:
            caller = self._checked[token] = await self._check(token)
        if self.has_expired(caller):
            raise ProblemError("unauthorized", "The player's token has expired. Get a new one.")
        return caller

    def has_expired(self, caller: Caller) -> bool:
        """No honest token outlasts its secrets by more than a day, so one that claims to was forged from them."""
        if caller.expires_at is None or caller.generation is None:
            return False
        retired_at = self._secrets.retired_at(caller.generation)
        return caller.expires_at <= self._clock.now() or bool(
            retired_at and caller.expires_at > retired_at + _LONGEST_LIFE
        )

    async def _check(self, token: bytes) -> Caller:
        try:
            generation = await self._generation(jwt.get_unverified_header(token).get("kid", ""))
            claims = jwt.decode(token, _secret(generation), [_ALGORITHM], options=_CLAIMS)  # type: ignore[arg-type]
        except jwt.InvalidTokenError:
            raise ProblemError("unauthorized", "The player's token is damaged, or was not made here.") from None
        return Caller(
            name=_actor(claims["iss"], claims["sub"]),
            key_id=claims["key"],
            player=claims["sub"],
            expires_at=datetime.fromtimestamp(claims["exp"], UTC),
            generation=generation.id,
            token_stamp=claims.get("stamp", 0),
            room_url=claims.get("room_url"),
        )

    async def _generation(self, id: str) -> Generation:
        if id not in self._secrets.generations:  # another process may have seen a rotation first
            await self._secrets.catch_up(self._reader)
        if self._secrets.has_missed(id):  # the token may be good, and a 401 would make its device give it up
            raise outdated_secrets()
        if id not in self._secrets.generations:
            raise jwt.InvalidTokenError
        return self._secrets.generations[id]


def _actor(key_name: str | None, player: str) -> str:
    return f"{key_name}/{player}"


def _secret(generation: Generation) -> bytes:
    return hmac.digest(generation.seed_key, b"polish-bank/player-token/1", "sha256")
