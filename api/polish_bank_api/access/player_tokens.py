"""Players' tokens: JWTs that any process can check with the secrets alone, so that none needs a row."""

import hmac
from collections import OrderedDict
from collections.abc import Callable
from datetime import UTC, datetime, timedelta

import jwt

from polish_bank_api.access import keys
from polish_bank_api.access.callers import Caller
from polish_bank_api.access.secrets import Secrets
from polish_bank_api.access.secrets_file import Generation
from polish_bank_api.errors import ProblemError
from polish_bank_api.postgres.queries import Reader

LONGEST_SECONDS = 86_400
REMEMBERED = 20_000
_ALGORITHM = "HS256"
_CLAIMS = {"require": ["sub", "iss", "key", "exp"], "verify_exp": False}  # the expiry is checked at every use


def is_token(bearer: bytes) -> bool:
    """An API key has no dot."""
    return b"." in bearer


class PlayerTokens:
    def __init__(self, reader: Reader, secrets: Secrets, now: Callable[[], datetime]) -> None:
        self._reader, self._secrets, self._now = reader, secrets, now
        self._checked: OrderedDict[bytes, Caller] = OrderedDict()

    async def issue(self, maker: Caller, player: str, seconds: int) -> tuple[str, datetime]:
        """A token, and when it expires. Idempotency keys belong to an actor, so a token's must be nobody else's."""
        maker.require("play")
        if "/" in (maker.name or ""):
            raise ProblemError("forbidden", "An API key whose name has a / makes no tokens. Create another key.")
        is_live, is_taken = await keys.check_for_token(self._reader, maker.key_id, _actor(maker.name, player))
        if not is_live:
            raise keys.unauthorized()
        if is_taken:
            raise ProblemError("forbidden", "This token's actor would be an API key's name. Use a key of another name.")
        expiry, generation = round(self._now().timestamp() + seconds, 3), self._secrets.active
        claims = {"sub": player, "iss": maker.name, "key": maker.key_id, "exp": expiry}
        token = jwt.encode(claims, _secret(generation), _ALGORITHM, headers={"kid": generation.id})
        return token, datetime.fromtimestamp(expiry, UTC)

    def identify(self, token: bytes) -> Caller:
        """Whether its API key is still good is for the caller to check."""
        if (caller := self._checked.get(token)) is None:
            caller = self._checked[token] = self._check(token)
            if len(self._checked) > REMEMBERED:
                self._checked.popitem(last=False)
        if self.has_expired(caller):
            raise ProblemError("unauthorized", "The player's token has expired. Get a new one.")
        return caller

    def has_expired(self, caller: Caller) -> bool:
        return caller.expires_at is not None and caller.expires_at <= self._now()

    def _check(self, token: bytes) -> Caller:
        try:
            generation = self._secrets.generation(jwt.get_unverified_header(token).get("kid", ""))
            if generation is None or self._is_long_retired(generation):
                raise jwt.InvalidTokenError
            claims = jwt.decode(token, _secret(generation), [_ALGORITHM], options=_CLAIMS)  # type: ignore[arg-type]
        except jwt.InvalidTokenError:
            raise ProblemError("unauthorized", "The player's token is damaged, or was not made here.") from None
        return Caller(
            name=_actor(claims["iss"], claims["sub"]),
            key_id=claims["key"],
            player=claims["sub"],
            expires_at=datetime.fromtimestamp(claims["exp"], UTC),
        )

    def _is_long_retired(self, generation: Generation) -> bool:
        """Its honest tokens have all expired. So once a leaked file has been rotated, it soon forges no more."""
        long_ago = datetime.now(UTC) - timedelta(seconds=LONGEST_SECONDS, minutes=1)
        return any(generation.active_from < each.active_from < long_ago for each in self._secrets.generations.values())


def _actor(key_name: str | None, player: str) -> str:
    return f"{key_name}/{player}"


def _secret(generation: Generation) -> bytes:
    return hmac.digest(generation.seed_key, b"polish-bank/player-token/1", "sha256")
