"""A shorter way from the server to a command's handler. Litestar's general one takes a quarter of a command's time.

It runs the same hooks, handler and error handlers. Only an application of our own has it, because a host application's
middleware, guards and hooks need the general way.
"""

import re
from functools import cached_property
from typing import Any

import msgspec
from litestar import Litestar
from litestar.handlers import HTTPRouteHandler
from litestar.types import HTTPResponseStartEvent, Message, Receive, Scope, Send

from polish_bank_api.errors import ProblemError
from polish_bank_api.http import problems
from polish_bank_api.http.access import admit, before_send
from polish_bank_api.http.request import BankRequest
from polish_bank_api.http.routes import commands

_COMMAND = re.compile(r"/v1/tables/([0-9a-f-]{36})/([a-z-]+)")
_encode = msgspec.json.Encoder().encode


class LitestarWithShortCut(Litestar):
    async def __call__(self, scope: Any, receive: Any, send: Any) -> None:  # noqa: ANN401 (also the lifespan's)
        path = _COMMAND.fullmatch(scope["path"]) if scope.get("method") == "POST" else None
        if not (path and (route := self._commands.get(path[2]))):
            await super().__call__(scope, receive, send)
            return
        scope["litestar_app"], scope["path_params"] = self, {"table_id": path[1]}
        scope["path_template"], scope["route_handler"] = route
        scope.setdefault("state", {})
        await _answer(scope, receive, send)

    @cached_property
    def _commands(self) -> dict[str, tuple[str, HTTPRouteHandler]]:
        """Each one's path and handler, by the path's last part."""
        names = {handler.handler_name for handler in commands.HANDLERS}
        return {
            route.path_format.rpartition("/")[2]: (route.path_format, handler)
            for route in self.routes
            for handler in getattr(route, "route_handlers", ())
            if handler.handler_name in names
        }


async def _answer(scope: Scope, receive: Receive, send: Send) -> None:
    request = BankRequest(scope, receive, send)
    try:
        await admit(request)
        body = _encode(await scope["route_handler"].fn(request=request, data=await request.json()))
    except Exception as error:
        await _answer_error(request, error)
        return
    headers = [(b"content-type", b"application/json"), (b"content-length", b"%d" % len(body))]
    start: HTTPResponseStartEvent = {"type": "http.response.start", "status": 200, "headers": headers}
    await before_send(start, scope)
    await send(start)
    await send({"type": "http.response.body", "body": body, "more_body": False})


async def _answer_error(request: BankRequest, error: Exception) -> None:
    async def send(message: Message) -> None:
        await before_send(message, request.scope)
        await request.send(message)

    if isinstance(error, ProblemError):
        response = problems.answer_problem(request, error)
    else:
        response = problems.answer_fault(request, error)
    await response.to_asgi_response(None, request)(request.scope, request.receive, send)
