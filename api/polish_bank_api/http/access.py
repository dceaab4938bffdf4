"""Who may call a route. Its `opt` names the `key_scope` that it needs, or None for a route that is open to all."""

from typing import Any, cast

from litestar import Request
from litestar.datastructures import MutableScopeHeaders
from litestar.types import ASGIApp, Message, Receive, Scope, Send
from msgspec.structs import replace

from polish_bank_api.crowds import Turnstiles
from polish_bank_api.errors import ProblemError
from polish_bank_api.http.observe import visit_of
from polish_bank_api.http.parsing import NoParams, read_query
from polish_bank_api.http.request import BankRequest
from polish_bank_api.log import idempotency
from polish_bank_api.service import Service

_ANY_ORIGIN = {"Access-Control-Allow-Origin": "*", "Access-Control-Allow-Headers": "*, Authorization"}


async def admit(connection: Request[Any, Any, Any]) -> object:
    """A `before_request` hook that checks the API key, the idempotency key, and that no query is ignored."""
    request = cast("BankRequest", connection)
    scope, visit = request.scope, request.visit
    handler, method = scope["route_handler"], scope["method"]
    if method != "OPTIONS":
        if key_scope := handler.opt["key_scope"]:
            caller = await request.service.keyring.identify(_token(visit.headers), for_command=method == "POST")
            caller.require(key_scope)
            if method == "POST":
                visit.caller = replace(caller, idempotency_key=_idempotency_key(scope))
            else:
                visit.caller = caller
                turnstiles = request.service.turnstiles
                await (turnstiles.streams if handler.opt.get("follows_play") else turnstiles.reads).wait()
        if scope["query_string"] and "params" not in handler.parsed_fn_signature.parameters:
            read_query(scope["query_string"], NoParams)
    hosts_hook = scope["litestar_app"].before_request  # Litestar runs only the innermost
    return await hosts_hook(request) if hosts_hook else None


def open_to_all(app: ASGIApp) -> ASGIApp:
    """Middleware for the routes that need no key. Any page may fetch them, and a crowd must take its turn."""

    async def middleware(scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableScopeHeaders.from_message(message).update(_ANY_ORIGIN)
            await send(message)

        visit_of(scope)
        turnstiles, is_health_check = _turnstiles(scope), scope["route_handler"].opt.get("is_health_check")
        await (turnstiles.health_checks if is_health_check else turnstiles.strangers).wait()
        await app(scope, receive, send_with_headers)

    return middleware


async def slow_down_strangers(message: Message, scope: Scope) -> None:
    """A `before_send` hook. Whoever is refused for want of a key or a route takes their turn too."""
    is_refusal = message["type"] == "http.response.start" and message["status"] in (401, 404, 405)
    if is_refusal and (visit := scope["state"].get("polish_bank")) and visit.caller is None:
        await _turnstiles(scope).strangers.wait()


def _turnstiles(scope: Scope) -> Turnstiles:
    return cast("Service", scope["litestar_app"].state["polish_bank"]).turnstiles


def _token(headers: dict[bytes, bytes]) -> bytes:
    header = headers.get(b"authorization")
    if header is None:
        raise ProblemError(
            "unauthorized", "No API key was sent. Send `Authorization: Bearer KEY`; on /docs, press Authorize."
        )
    scheme, _, token = header.partition(b" ")
    if scheme.lower() != b"bearer" or not token.strip():
        raise ProblemError(
            "unauthorized", "The `Authorization` header must be the word Bearer, a space, and the API key."
        )
    return token.strip()


def _idempotency_key(scope: Scope) -> str | None:
    headers = [value for name, value in scope["headers"] if name == b"idempotency-key"]
    if not headers:
        if scope["route_handler"].opt.get("idempotency_key_required"):
            detail = "This moves chips on or off the table, so send an `Idempotency-Key` header, such as a new UUID."
            raise ProblemError("idempotency_key_required", detail)
        return None
    if len(headers) > 1:
        raise ProblemError("invalid_request", "The request has more than one `Idempotency-Key` header. Send one.")
    if (key := idempotency.read_key(headers[0].decode("latin-1").strip(" \t"))) is None:
        raise ProblemError("invalid_request", "An `Idempotency-Key` is 1 to 128 visible ASCII characters, no spaces.")
    return key
