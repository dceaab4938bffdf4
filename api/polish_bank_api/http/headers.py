"""The request headers that say who asks, and on what conditions."""

import re

from litestar.types import Scope

from polish_bank_api.errors import ProblemError
from polish_bank_api.log import idempotency

# HTTP wants the quotes, but a shell removes them, and one bare number can mean nothing else.
_VERSIONS = re.compile(r'[0-9]{1,16}|"[0-9]{1,16}"([ \t]*,[ \t]*"[0-9]{1,16}")*')


def bearer(headers: dict[bytes, bytes]) -> bytes:
    header = headers.get(b"authorization")
    if header is None:
        raise ProblemError(
            "unauthorized", "No API key was sent. Send `Authorization: Bearer KEY`; on /docs, press Authorize."
        )
    scheme, _, token = header.partition(b" ")
    if scheme.lower() != b"bearer" or not token.strip():
        raise ProblemError(
            "unauthorized", "The `Authorization` header must be the word Bearer, a space, and the API key or token."
        )
    return token.strip()


def idempotency_key(scope: Scope) -> str | None:
    if not (given := _values(scope, b"idempotency-key")):
        if scope["route_handler"].opt.get("idempotency_key_required"):
            detail = "This moves chips on or off the table, so send an `Idempotency-Key` header, such as a new UUID."
            raise ProblemError("idempotency_key_required", detail)
        return None
    if len(given) > 1:
        raise ProblemError("invalid_request", "The request has more than one `Idempotency-Key` header. Send one.")
    if (key := idempotency.read_key(given[0])) is None:
        raise ProblemError("invalid_request", "An `Idempotency-Key` is 1 to 128 visible ASCII characters, no spaces.")
    return key


def if_match(scope: Scope) -> frozenset[int] | None:
    """The versions that a command is meant for. None is any."""
    text = ",".join(_values(scope, b"if-match"))
    if not scope["route_handler"].opt.get("takes_if_match"):
        raise ProblemError("invalid_request", "Only a command at a table takes `If-Match`.")
    if text == "*":
        return None
    if not _VERSIONS.fullmatch(text):
        raise ProblemError("invalid_request", 'In `If-Match`, send the table\'s version in quotes, such as "7".')
    return frozenset(map(int, re.findall("[0-9]+", text)))


def _values(scope: Scope, wanted: bytes) -> list[str]:
    return [value.decode("latin-1").strip(" \t") for name, value in scope["headers"] if name == wanted]
