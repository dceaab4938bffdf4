"""Request ids, one JSON log line for each request, and metrics. No header, query or body is ever logged."""

import asyncio
import itertools
import re
import secrets
import time
from collections.abc import Awaitable
from datetime import UTC, datetime
from functools import cache

import msgspec
from litestar.enums import ScopeType
from litestar.types import ASGIApp, HTTPScope, Message, Receive, Scope, Send
from prometheus_client import REGISTRY, CollectorRegistry, Histogram, generate_latest, multiprocess, values

from polish_bank_api.logs import write_lines

METRICS_TYPE = "text/plain; version=0.0.4; charset=utf-8"

_REQUEST_ID = re.compile(rb"[A-Za-z0-9_.:=-]{1,128}")
_PROCESS, _requests = secrets.token_hex(5), itertools.count(1)
_METHODS = {"GET", "POST", "HEAD", "OPTIONS"}
_REQUESTS = Histogram(
    "polish_bank_request_seconds",
    "Time until the response begins",
    ["method", "route", "status"],
    buckets=(0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 1, 5),
)


class _RequestLine(msgspec.Struct, gc=False):
    time: datetime
    level: str
    message: str
    method: str
    route: str | None
    status: int
    ms: float
    request_id: str | None
    table_id: str | None
    actor: str | None
    code: str | None


def observed(app: ASGIApp, quiet: bool) -> ASGIApp:
    answered: list[tuple[HTTPScope, int, float]] = []

    def take_note() -> None:
        """A batch of commands is answered at once, and it is far cheaper to count and log them together."""
        now, lines = datetime.now(UTC), []
        for scope, status, seconds in answered:
            method, route = scope["method"] if scope["method"] in _METHODS else "other", scope.get("path_template")
            _histogram(method, route or "unmatched", status).observe(seconds)
            if not quiet:
                noted = map(scope["state"].get, ("request_id", "table_id", "actor", "code"))
                lines.append(
                    _RequestLine(now, "info", "request", method, route, status, round(seconds * 1000, 2), *noted)
                )
        answered.clear()
        if lines:
            write_lines(lines)

    async def observe(scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != ScopeType.HTTP:
            return await app(scope, receive, send)
        began, request_id = time.perf_counter(), _request_id(scope)
        scope["state"] = {"request_id": request_id}

        def send_and_note(message: Message) -> "Awaitable[None]":
            if message["type"] == "http.response.start":
                message["headers"] = [*message["headers"], (b"x-request-id", request_id.encode())]
                if not answered:
                    asyncio.get_running_loop().call_soon(take_note)
                answered.append((scope, message["status"], time.perf_counter() - began))
            return send(message)

        return await app(scope, receive, send_and_note)

    return observe


def render_metrics() -> bytes:
    registry = REGISTRY
    if values.ValueClass is not values.MutexValue:  # several workers, each counting in its own file
        registry = CollectorRegistry()
        multiprocess.MultiProcessCollector(registry)  # type: ignore[no-untyped-call]
    return generate_latest(registry)


def new_request_id() -> str:
    return f"{_PROCESS}-{next(_requests)}"


def _request_id(scope: HTTPScope) -> str:
    for name, value in scope["headers"]:
        if name == b"x-request-id" and _REQUEST_ID.fullmatch(value):
            return value.decode()
    return new_request_id()


@cache
def _histogram(method: str, route: str, status: int) -> Histogram:
    return _REQUESTS.labels(method, route, status)
