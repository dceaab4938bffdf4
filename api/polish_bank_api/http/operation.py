"""A route's declaration, and the checks that every request to it goes through."""

import re
from collections.abc import Awaitable, Callable
from typing import Any, Generic, Literal, TypeVar

import msgspec
from litestar.types import ASGIApp, HTTPScope, Receive
from msgspec import Struct

from polish_bank.values import MAX_EXACT
from polish_bank_api.errors import ProblemCode, ProblemError
from polish_bank_api.http.parsing import IDEMPOTENCY_KEY, TABLE_ID, read_body, read_query
from polish_bank_api.http.responses import JSON, Response
from polish_bank_api.service.api_keys import Scope, unauthorized
from polish_bank_api.service.running import Service
from polish_bank_api.service.state import Caller, table_not_found

T = TypeVar("T")

_encode = msgspec.json.Encoder().encode


class Nothing(Struct, frozen=True, forbid_unknown_fields=True):
    pass


class Call(Struct, Generic[T], frozen=True):
    """A request that has passed its checks. `input` is the body of a POST, or the query of a GET."""

    service: Service
    caller: Caller
    input: T
    table_id: str
    round: int
    headers: dict[bytes, bytes]


class Operation(Struct, frozen=True, kw_only=True):
    """`handler` gives a value to send as JSON, the bytes of the body, or an ASGI application that sends its own."""

    id: str
    method: Literal["GET", "POST"] = "GET"
    path: str
    tag: str
    description: str
    scope: Scope | None = "read"
    input: type[Struct] = Nothing
    example: object = None
    idempotency_key_required: bool = False
    handler: Callable[[Call[Any]], Awaitable[object]]
    status: int = 200
    media_type: str = JSON
    output: object
    problems: tuple[ProblemCode, ...] = ()  # besides those that follow from the fields above


async def serve(operation: Operation, service: Service, scope: HTTPScope, receive: Receive) -> ASGIApp:
    headers = dict(scope["headers"])
    caller = Caller(None)
    if operation.scope is not None:
        scheme, _, token = headers.get(b"authorization", b"").partition(b" ")
        if scheme.lower() != b"bearer":
            raise unauthorized()
        key = await service.keyring.authorize(token.strip(), operation.scope)
        scope["state"]["actor"] = key.name
        caller = Caller(key.name, key.id, _idempotency_key(operation, headers) if operation.method == "POST" else None)

    if operation.method == "POST":
        if scope["query_string"]:
            read_query(scope["query_string"], Nothing)
        given = await read_body(headers, receive, operation.input)
    else:
        given = read_query(scope["query_string"], operation.input)
    path = scope["path_params"]
    table_id = _table_id(path)
    scope["state"]["table_id"] = table_id or None
    result = await operation.handler(Call(service, caller, given, table_id, _round(path), headers))
    if callable(result):
        return result
    return Response(result if isinstance(result, bytes) else _encode(result), operation.status, operation.media_type)


def _idempotency_key(operation: Operation, headers: dict[bytes, bytes]) -> str | None:
    header = headers.get(b"idempotency-key")
    if header is None:
        if operation.idempotency_key_required:
            detail = "This moves chips on or off the table, so send an `Idempotency-Key` header, such as a new UUID."
            raise ProblemError("idempotency_key_required", detail)
        return None
    key = header.decode("latin-1").strip(" \t")
    if not IDEMPOTENCY_KEY.fullmatch(key):
        raise ProblemError("invalid_request", "An `Idempotency-Key` is 1 to 128 visible ASCII characters, no spaces.")
    return key


def _table_id(path: dict[str, str]) -> str:
    if "table_id" in path and not TABLE_ID.match(path["table_id"]):
        raise table_not_found()
    return path.get("table_id", "").lower()


def _round(path: dict[str, str]) -> int:
    if "round" not in path:
        return 0
    if not re.fullmatch("[0-9]{1,16}", path["round"]) or not 1 <= int(path["round"]) <= MAX_EXACT:
        raise ProblemError("invalid_request", f"The path's `round` must be a whole number from 1 to {MAX_EXACT}.")
    return int(path["round"])
