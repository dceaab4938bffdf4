"""The request headers that say who asks, and on what conditions."""

import re

from litestar.types import Scope

from polish_bank_api.errors import ProblemError
from polish_bank_api.log import idempotency

# A proxy that compresses marks our ETag as weak, with W/. It still names the version.
_ETAG = r'(W/)?"[0-9]{1,16}"'
# HTTP wants the quotes, but a shell removes them, and one bare number can mean nothing else.
_VERSIONS = re.compile(rf"[0-9]{{1,16}}|{_ETAG}([ \t]*,[ \t]*{_ETAG})*")
_MOST_VERSIONS = 100  # a refusal stores them all
_JOINED_REPEATS = re.compile(r"(.+)(,\1)+")  # what a proxy makes of a header that was sent several times


def unreadable(scope: Scope, detail: str) -> ProblemError:
    """The problem for a fault that the network or a proxy may have caused.

    An earlier try with the same idempotency key may have arrived whole, or may still arrive. `invalid_request`
    promises that none will take effect, so such a request must not get that.
    """
    is_retriable = scope.get("method") == "POST" and _values(scope, b"idempotency-key")
    return ProblemError("damaged_request" if is_retriable else "invalid_request", detail)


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
    if (key := idempotency.read_key(given[0])) is None:
        raise unreadable(scope, "An `Idempotency-Key` is 1 to 128 visible ASCII characters, no spaces.")
    if len(given) > 1 or ("," in key and _JOINED_REPEATS.fullmatch(given[0])):
        raise unreadable(
            scope, "The request has its `Idempotency-Key` more than once. Send one, in quotes if it has a comma."
        )
    return key


def if_match(scope: Scope) -> frozenset[int] | None:
    """The versions that a command is meant for. None is any."""
    text = ",".join(_values(scope, b"if-match"))
    if not scope["route_handler"].opt.get("takes_if_match"):
        raise unreadable(scope, "Only a command at a table takes `If-Match`.")
    if text == "*":
        return None
    if not _VERSIONS.fullmatch(text):
        raise unreadable(scope, 'In `If-Match`, send the table\'s version in quotes, such as "7".')
    if len(versions := frozenset(map(int, re.findall("[0-9]+", text)))) > _MOST_VERSIONS:
        raise ProblemError("invalid_request", f"`If-Match` may name at most {_MOST_VERSIONS} versions.")
    return versions


def _values(scope: Scope, wanted: bytes) -> list[str]:
    return [value.decode("latin-1").strip(" \t") for name, value in scope["headers"] if name == wanted]
