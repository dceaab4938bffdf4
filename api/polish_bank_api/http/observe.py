"""Request ids, one JSON log line for each request, and metrics. No header, query or body is ever logged."""

import logging
import random
import re
import sys
import time
import traceback
from collections.abc import Mapping
from contextlib import suppress
from datetime import UTC, datetime
from functools import cache

import msgspec
from litestar.enums import ScopeType
from litestar.types import ASGIApp, HTTPScope, Message, Receive, Scope, Send
from prometheus_client import REGISTRY, CollectorRegistry, Histogram, generate_latest, multiprocess, values

METRICS_TYPE = "text/plain; version=0.0.4; charset=utf-8"

_REQUEST_ID = re.compile(rb"[A-Za-z0-9_.:=-]{1,128}")
_METHODS = {"GET", "POST", "HEAD", "OPTIONS"}
_REQUESTS = Histogram(
    "polish_bank_request_seconds",
    "Time until the response begins",
    ["method", "route", "status"],
    buckets=(0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 1, 5),
)
_encode = msgspec.json.Encoder().encode


def observed(app: ASGIApp, quiet: bool) -> ASGIApp:
    async def observe(scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != ScopeType.HTTP:
            return await app(scope, receive, send)
        began, request_id = time.perf_counter(), _request_id(scope)
        state = scope["state"] = {"request_id": request_id}

        async def send_and_note(message: Message) -> None:
            if message["type"] != "http.response.start":
                return await send(message)
            message["headers"] = [*message["headers"], (b"x-request-id", request_id.encode())]
            await send(message)
            seconds, status, route = time.perf_counter() - began, message["status"], scope.get("path_template")
            method = scope["method"] if scope["method"] in _METHODS else "other"
            _histogram(method, route or "unmatched", status).observe(seconds)
            if not quiet:
                line = {
                    "request_id": request_id,
                    "method": method,
                    "route": route,
                    "table_id": state.get("table_id"),
                    "actor": state.get("actor"),
                    "status": status,
                    "code": state.get("code"),
                    "ms": round(seconds * 1000, 2),
                }
                _write("info", "request", line)
            return None

        return await app(scope, receive, send_and_note)

    return observe


def render_metrics() -> bytes:
    registry = REGISTRY
    if values.ValueClass is not values.MutexValue:  # several workers, each counting in its own file
        registry = CollectorRegistry()
        multiprocess.MultiProcessCollector(registry)  # type: ignore[no-untyped-call]
    return generate_latest(registry)


def log_as_json() -> None:
    logging.basicConfig(level=logging.WARNING, handlers=[_JsonLines()], force=True)
    logging.getLogger("psycopg.pool").setLevel(logging.ERROR)  # the store logs each outage itself, without details


class _JsonLines(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        fields = {"logger": record.name, "request_id": getattr(record, "request_id", None)}
        if record.exc_info:
            fields["traceback"] = _printable("".join(traceback.format_exception(record.exc_info[1])))
        _write(record.levelname.lower(), _printable(record.getMessage()), fields)


def _write(level: str, message: str, fields: Mapping[str, object]) -> None:
    """Straight to the stream: `logging` would cost as much as deciding the command."""
    line = _encode({"time": datetime.now(UTC), "level": level, "message": message, **fields})
    with suppress(OSError):  # a full disk or a closed pipe must not stop play
        sys.stderr.buffer.write(line + b"\n")
        sys.stderr.buffer.flush()


def _printable(text: str) -> str:
    return text.encode(errors="backslashreplace").decode()


def _request_id(scope: HTTPScope) -> str:
    for name, value in scope["headers"]:
        if name == b"x-request-id" and _REQUEST_ID.fullmatch(value):
            return value.decode()
    return f"{random.getrandbits(64):016x}"


@cache
def _histogram(method: str, route: str, status: int) -> Histogram:
    return _REQUESTS.labels(method, route, status)
