"""The Litestar application."""

import asyncio
import gc
import logging
import signal
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from pathlib import Path
from types import FrameType
from typing import Any

from litestar import Litestar, Request
from litestar.exceptions import MethodNotAllowedException, NotFoundException
from litestar.handlers import HTTPRouteHandler
from litestar.response import Response as LitestarResponse
from litestar.types import ASGIApp, Method

from polish_bank_api.errors import ProblemError
from polish_bank_api.http import openapi
from polish_bank_api.http.observe import log_as_json, observed
from polish_bank_api.http.operation import Operation, serve
from polish_bank_api.http.pages import pages
from polish_bank_api.http.problems import problem_response
from polish_bank_api.http.responses import Response
from polish_bank_api.http.routes import OPERATIONS
from polish_bank_api.service.running import Service

log = logging.getLogger(__name__)


def create_app(database_url: str, secrets_file: Path, quiet: bool = False) -> ASGIApp:
    log_as_json()
    service = Service(database_url, secrets_file)
    fixed = pages() | {"/openapi.json": Response(openapi.render())}

    @asynccontextmanager
    async def lifespan(_: Litestar) -> AsyncIterator[None]:
        async with service.running():
            _on_shutdown_signal(service.hub.close)
            # Most objects alive now live for ever. Sparing the collector from walking them halves the slowest answers.
            gc.freeze()
            gc.set_threshold(20_000)
            yield

    return observed(
        Litestar(
            [
                *(_route(path, service) for path in {each.path for each in OPERATIONS}),
                *map(_fixed_route, fixed.items()),
            ],
            exception_handlers={Exception: _problem},
            lifespan=[lifespan],
            logging_config=None,
            openapi_config=None,
        ),
        quiet,
    )


def _route(path: str, service: Service) -> HTTPRouteHandler:
    """One handler for all of a path's methods: given several, Litestar leaves some out of its answer to OPTIONS."""
    operations: dict[Method, Operation] = {each.method: each for each in OPERATIONS if each.path == path}

    async def handle(request: Request[Any, Any, Any]) -> ASGIApp:
        try:
            return await serve(operations[request.method], service, request.scope, request.receive)
        except ProblemError as error:
            return problem_response(error)

    return HTTPRouteHandler(path.replace("}", ":str}"), http_method=list(operations))(handle)


def _fixed_route(page: tuple[str, Response]) -> HTTPRouteHandler:
    async def handle() -> ASGIApp:
        return page[1]

    return HTTPRouteHandler(page[0], http_method="GET")(handle)


def _problem(request: Request[Any, Any, Any], error: Exception) -> LitestarResponse[bytes]:
    """Whatever goes wrong outside an operation's own checks is a problem document too."""
    headers = []
    if isinstance(error, ProblemError):
        problem = error
    elif isinstance(error, NotFoundException):
        problem = ProblemError("not_found", "There is no such route. /docs lists them.")
    elif isinstance(error, MethodNotAllowedException):
        problem = ProblemError("method_not_allowed", f"This route does not take {request.method}.")
        headers = [(name.encode(), value.encode()) for name, value in (error.headers or {}).items()]
    else:
        log.error("A request failed", exc_info=error, extra={"request_id": request.scope["state"]["request_id"]})
        problem = ProblemError("internal_error", "The server failed. Retry with the same Idempotency-Key.")
    response = problem_response(problem, *headers)
    request.scope["state"]["code"] = problem.code
    named = {name.decode(): value.decode() for name, value in response.headers}
    return LitestarResponse(response.body, status_code=response.status, media_type=response.media_type, headers=named)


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
