"""Request ids, one log line for each request, and metrics. No header, query or body is ever logged."""

import asyncio
import itertools
import logging
import re
import secrets
import time
from collections.abc import Callable, Sequence
from datetime import UTC, datetime
from functools import cache
from typing import Any

import msgspec
from litestar.types import Message, Scope
from msgspec import Struct
from prometheus_client import Histogram

from polish_bank_api.access.callers import Caller
from polish_bank_api.http.parsing import TABLE_ID

log = logging.getLogger("polish_bank_api.requests")

_REQUEST_ID = re.compile(rb"[A-Za-z0-9_.:=-]{1,128}")
_PROCESS, _requests = secrets.token_hex(5), itertools.count(1)
_METHODS = {"GET", "POST", "HEAD", "OPTIONS"}
_REQUESTS = Histogram(
    "polish_bank_request_seconds",
    "Time until the response begins",
    ["method", "route", "status"],
    buckets=(0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 1, 5),
)


class Visit(Struct, kw_only=True):
    """What is known of one request, filled in as it is handled."""

    request_id: str
    began: float
    headers: dict[bytes, bytes]
    caller: Caller | None = None
    code: str | None = None  # of the problem that it was answered with


class RequestLine(Struct, kw_only=True, gc=False):
    time: datetime
    level: str = "info"
    message: str = "request"
    method: str
    route: str | None
    status: int
    ms: float
    request_id: str
    table_id: str | None
    actor: str | None
    code: str | None


RequestLog = Callable[[Sequence[RequestLine]], None]


def visit_of(scope: Scope) -> Visit:
    """From the first call on, the request counts as one of Polish Bank's, and is observed."""
    visit: Visit | None = scope["state"].get("polish_bank")
    if visit is None:
        headers = dict(scope["headers"])
        given_id = headers.get(b"x-request-id")
        request_id = (
            given_id.decode() if given_id and _REQUEST_ID.fullmatch(given_id) else f"{_PROCESS}-{next(_requests)}"
        )
        visit = scope["state"]["polish_bank"] = Visit(request_id=request_id, began=time.perf_counter(), headers=headers)
    return visit


def log_with_logging(lines: Sequence[RequestLine]) -> None:
    for line in lines:
        log.info("%s %s %s", line.method, line.route, line.status, extra={"request": msgspec.structs.asdict(line)})


class Observer:
    def __init__(self, request_log: RequestLog | None) -> None:
        self._request_log = request_log
        self._answered: list[tuple[Any, Visit, int, float]] = []

    async def before_send(self, message: Message, scope: Scope) -> None:
        if message["type"] == "http.response.start" and (visit := scope["state"].get("polish_bank")):
            message["headers"] = [*message["headers"], (b"x-request-id", visit.request_id.encode())]
            if not self._answered:
                asyncio.get_running_loop().call_soon(self._take_note)
            self._answered.append((scope, visit, message["status"], time.perf_counter() - visit.began))

    def _take_note(self) -> None:
        """A batch of commands is answered at once, and it is far cheaper to count and log them together."""
        answered, self._answered = self._answered, []
        now, lines = datetime.now(UTC), []
        for scope, visit, status, seconds in answered:
            method, route = scope["method"] if scope["method"] in _METHODS else "other", scope.get("path_template")
            _histogram(method, route or "unmatched", status).observe(seconds)
            table_id = scope["path_params"].get("table_id", "")
            line = RequestLine(
                time=now,
                method=method,
                route=route,
                status=status,
                ms=round(seconds * 1000, 2),
                request_id=visit.request_id,
                table_id=table_id.lower() if TABLE_ID.match(table_id) else None,
                actor=visit.caller.name if visit.caller else None,
                code=visit.code,
            )
            lines.append(line)
        if self._request_log:
            self._request_log(lines)


@cache
def _histogram(method: str, route: str, status: int) -> Histogram:
    return _REQUESTS.labels(method, route, status)
