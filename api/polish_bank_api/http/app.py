"""The Litestar application."""

import asyncio
import gc
import logging
import signal
from collections.abc import AsyncIterator, Awaitable, Callable, Mapping
from contextlib import asynccontextmanager
from functools import partial
from pathlib import Path
from types import FrameType
from typing import Any, cast

import msgspec
from litestar import Litestar, Request
from litestar.enums import ScopeType
from litestar.exceptions import HTTPException, MethodNotAllowedException, NotFoundException
from litestar.handlers import HTTPRouteHandler
from litestar.response import Response as LitestarResponse
from litestar.types import ASGIApp, HTTPScope, Method, Receive, Scope, Send

from polish_bank_api.errors import ProblemError
from polish_bank_api.http import openapi, problems
from polish_bank_api.http.observe import observed
from polish_bank_api.http.operation import serve
from polish_bank_api.http.pages import pages
from polish_bank_api.http.problems import problem_response
from polish_bank_api.http.responses import Response
from polish_bank_api.http.routes import OPERATIONS
from polish_bank_api.http.streams import EVENT_STREAM
from polish_bank_api.logs import log_as_json
from polish_bank_api.service.running import Service

log = logging.getLogger(__name__)

Responder = Callable[[HTTPScope, Receive], Awaitable[ASGIApp]]
_AT_A_TABLE = "/v1/tables/{table_id}/"


def create_app(database_url: str, secrets_file: Path, quiet: bool = False) -> ASGIApp:
    log_as_json()
    service = Service(database_url, secrets_file)
    fixed = pages() | {"/openapi.json": Response(openapi.render())}
    routes: dict[str, dict[Method, Responder]] = {path: {"GET": partial(_fixed, page)} for path, page in fixed.items()}
    for operation in OPERATIONS:
        routes.setdefault(operation.path, {})[operation.method] = partial(serve, operation, service)

    streams = {operation.path for operation in OPERATIONS if operation.media_type == EVENT_STREAM}
    for path, responders in routes.items():
        if "GET" in responders and path not in streams:
            responders["HEAD"] = responders["GET"]  # the server leaves the body out

    @asynccontextmanager
    async def lifespan(_: Litestar) -> AsyncIterator[None]:
        async with service.running():
            _on_shutdown_signal(service.hub.close)
            # Most objects alive now live for ever. Sparing the collector from walking them halves the slowest answers.
            gc.freeze()
            gc.set_threshold(20_000)
            yield

    apps = {path: _guarded(responders) for path, responders in routes.items()}
    litestar = Litestar(
        [_handler(path, list(routes[path]), app) for path, app in apps.items()],
        exception_handlers={HTTPException: _no_route},
        lifespan=[lifespan],
        logging_config=None,
        openapi_config=None,
    )
    commands = {
        path.removeprefix(_AT_A_TABLE): apps[path]
        for path in routes
        if path.startswith(_AT_A_TABLE) and "POST" in routes[path]
    }

    def route(scope: Scope, receive: Receive, send: Send) -> Awaitable[None]:
        """Commands are nearly all of the traffic, and skipping Litestar's router makes them a tenth cheaper."""
        if scope["type"] == ScopeType.HTTP and scope["method"] == "POST" and scope["path"].startswith("/v1/tables/"):
            table_id, _, name = scope["path"].removeprefix("/v1/tables/").partition("/")
            if command := commands.get(name):
                scope["path_params"], scope["path_template"] = {"table_id": table_id}, _AT_A_TABLE + name
                return command(scope, receive, send)
        return litestar(scope, receive, send)

    return observed(route, quiet)


def _guarded(responders: Mapping[Method, Responder]) -> ASGIApp:
    """One path's application. Whatever goes wrong in it is answered as a problem document."""

    async def respond(scope: Scope, receive: Receive, send: Send) -> None:
        request = cast("HTTPScope", scope)
        try:
            response = await responders[request["method"]](request, receive)
            return await response(scope, receive, send)
        except ProblemError as error:
            problem = error
        except Exception:
            log.exception("A request failed", extra={"request_id": scope["state"]["request_id"]})
            problem = ProblemError("internal_error", "The server failed. Retry with the same Idempotency-Key.")
        return await problem_response(problem)(scope, receive, send)

    return respond


def _handler(path: str, methods: list[Method], app: ASGIApp) -> HTTPRouteHandler:
    """One handler for all of a path's methods: given several, Litestar leaves some out of its answer to OPTIONS."""

    async def handle() -> ASGIApp:
        return app

    return HTTPRouteHandler(path.replace("}", ":str}"), http_method=methods)(handle)


async def _fixed(page: Response, scope: HTTPScope, receive: Receive) -> ASGIApp:
    return page


def _no_route(request: Request[Any, Any, Any], error: HTTPException) -> LitestarResponse[bytes]:
    if isinstance(error, MethodNotAllowedException):
        problem = problems.problem("method_not_allowed", f"This route takes no {request.method}.")
    elif isinstance(error, NotFoundException):
        problem = problems.problem("not_found", "There is no such route. /docs lists them.")
    else:
        problem = problems.problem("invalid_request", f"{error.detail}.")
    request.scope["state"]["code"] = problem.code
    body = msgspec.json.encode(problem)
    return LitestarResponse(body, status_code=problem.status, media_type=problems.MEDIA_TYPE, headers=error.headers)


def _on_shutdown_signal(callback: Callable[[], None]) -> None:
    """The server waits for open responses before it ends the lifespan, so streams must hear the signal itself."""
    loop = asyncio.get_running_loop()
    for number in signal.SIGINT, signal.SIGTERM:

        def handle(number: int, frame: FrameType | None, servers: object = signal.getsignal(number)) -> None:
            if not loop.is_closed():
                loop.call_soon_threadsafe(callback)
            if callable(servers):
                servers(number, frame)

        signal.signal(number, handle)
