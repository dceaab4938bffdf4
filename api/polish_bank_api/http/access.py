"""Who may call a route.

Its `opt` names the `key_scope` that it needs, or None for a route that is open to all. It is closed to players' tokens
unless its `opt` has `tokens`: a sentence on their limits, which its handler then enforces.
"""

from typing import Any, cast

from litestar import Request
from litestar.datastructures import MutableScopeHeaders
from litestar.types import ASGIApp, Message, Receive, Scope, Send
from msgspec.structs import replace

from polish_bank_api.access.callers import Caller
from polish_bank_api.access.player_tokens import is_token
from polish_bank_api.errors import ProblemError
from polish_bank_api.http import cors, headers
from polish_bank_api.http.observe import visit_of
from polish_bank_api.http.parsing import NoParams, read_query
from polish_bank_api.http.request import BankRequest
from polish_bank_api.timing.spans import Timing


async def admit(connection: Request[Any, Any, Any]) -> object:
    """A `before_request` hook that checks the caller, the headers of a command, and that no query is ignored."""
    request = cast("BankRequest", connection)
    scope, visit = request.scope, request.visit
    handler, method = scope["route_handler"], scope["method"]
    if method == "OPTIONS":
        visit.extra_headers = cors.for_preflight(scope, visit.headers)
    else:
        if handler.opt["key_scope"]:
            caller = visit.caller = await _identify(request)
            if method == "POST":
                versions = headers.if_match(scope) if b"if-match" in visit.headers else None
                key = headers.idempotency_key(scope)
                visit.caller = replace(caller, idempotency_key=key, at_versions=versions, timing=Timing())
            else:
                turnstiles = request.service.turnstiles
                await (turnstiles.streams if handler.opt.get("follows_play") else turnstiles.reads).wait()
        if scope["query_string"] and "params" not in handler.parsed_fn_signature.parameters:
            try:
                read_query(scope["query_string"], NoParams)
            except ProblemError as problem:
                raise headers.unreadable(scope, problem.detail) from None
    hosts_hook = scope["litestar_app"].before_request  # Litestar runs only the innermost
    return await hosts_hook(request) if hosts_hook else None


async def _identify(request: BankRequest) -> Caller:
    service, opt = request.service, request.scope["route_handler"].opt
    bearer, is_command = headers.bearer(request.visit.headers), request.scope["method"] == "POST"
    if not is_token(bearer):
        keyring = service.keyring
        identify = keyring.identify_even_in_an_outage if opt.get("works_in_an_outage") else keyring.identify
        caller = (is_command and keyring.remembered(bearer)) or await identify(bearer)  # append() checks it again
        caller.require(opt["key_scope"], *opt.get("other_scopes", ()))
        return caller
    if is_open := "tokens" in opt:
        request.visit.extra_headers = cors.FOR_TOKENS
    try:
        caller = await service.tokens.identify(bearer)
    except ProblemError as problem:
        if problem.is_passing and is_command and is_open:  # this process lacks the secrets to check it
            service.queues.failures += 1
        raise
    await service.rate_limits.admit(caller.player or "")
    if not (is_command and is_open):  # append() checks a command's key
        await service.keyring.require_live(caller)
    if not is_open:
        raise ProblemError("forbidden", "A player's token cannot call this route.")
    return caller


def open_to_all(app: ASGIApp) -> ASGIApp:
    """Middleware for the routes that need no key. Any page may fetch them, and a crowd must take its turn."""

    async def middleware(scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableScopeHeaders.from_message(message).update(cors.FOR_ALL)
            await send(message)

        turnstiles = visit_of(scope).mount.service.turnstiles
        await (
            turnstiles.health_checks if scope["route_handler"].opt.get("is_health_check") else turnstiles.strangers
        ).wait()
        await app(scope, receive, send_with_headers)

    return middleware


async def before_send(message: Message, scope: Scope) -> None:
    """Adds our headers to our responses. Whoever is refused for want of a key or a route takes their turn too."""
    if message["type"] != "http.response.start" or not (visit := scope["state"].get("polish_bank")):
        return
    if message["status"] in (401, 404, 405) and visit.caller is None:
        await visit.mount.service.turnstiles.strangers.wait()
    if visit.extra_headers:
        MutableScopeHeaders.from_message(message).update(visit.extra_headers)
    ours = [(b"x-request-id", visit.request_id.encode())]
    if visit.mount.is_sandbox:
        ours.append((b"polish-bank-sandbox", b"true"))
    message["headers"] = [*message["headers"], *ours]
    visit.mount.observe(scope, visit, message["status"])
