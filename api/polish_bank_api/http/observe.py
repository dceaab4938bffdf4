"""Request ids, one log line for each request, and metrics. No query or body is logged, nor any header but ids."""

import asyncio
import itertools
import logging
import re
import secrets
from collections.abc import Callable, Mapping, Sequence
from datetime import UTC, datetime
from typing import Any

import msgspec
from litestar.types import Scope
from msgspec import Struct

from polish_bank_api.access.callers import Caller
from polish_bank_api.http.parsing import TABLE_ID
from polish_bank_api.http.slow_bodies import SlowBodies
from polish_bank_api.metrics.counts import Counts
from polish_bank_api.service import Service
from polish_bank_api.timing.clock import Clock
from polish_bank_api.timing.limits import Limits

log = logging.getLogger("polish_bank_api.requests")

_REQUEST_ID = re.compile(rb"[A-Za-z0-9_.:=-]{1,128}")
_TRACEPARENT = re.compile(rb"[0-9a-f]{2}-[0-9a-f]{32}-[0-9a-f]{16}-[0-9a-f]{2}")
_PROCESS, _requests = secrets.token_hex(5), itertools.count(1)
_METHODS = {"GET", "POST", "HEAD", "OPTIONS"}


class Visit(Struct, kw_only=True):
    """What is known of one request, filled in as it is handled."""

    mount: "Mount"
    request_id: str
    began: float
    headers: dict[bytes, bytes]
    caller: Caller | None = None
    extra_headers: Mapping[str, str] | None = None  # for the response, whatever it is
    code: str | None = None  # of the problem that it was answered with


class RequestLine(Struct, kw_only=True, gc=False):
    time: datetime
    level: str = "info"
    message: str = "request"
    method: str
    route: str | None
    status: int
    ms: float
    queue_ms: float | None
    commit_ms: float | None
    request_id: str
    traceparent: str | None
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
        owner = scope.get("route_handler") or scope["litestar_app"]  # only an application of our own has a mount
        mount: Mount = owner.opt["polish_bank"]
        visit = Visit(mount=mount, request_id=request_id, began=mount.clock.monotonic(), headers=headers)
        scope["state"]["polish_bank"] = visit
    return visit


def log_with_logging(lines: Sequence[RequestLine]) -> None:
    for line in lines:
        log.info("%s %s %s", line.method, line.route, line.status, extra={"request": msgspec.structs.asdict(line)})


class Mount:
    """One installation in an application. Its routes have it in their `opt`, so an application can hold several."""

    service: Service  # once the application has started
    trace: Callable[[RequestLine, Visit], None] | None = None

    def __init__(
        self, prefix: str, request_log: RequestLog | None, clock: Clock, limits: Limits, *, is_sandbox: bool
    ) -> None:
        self.clock, self._limits, self.slow_bodies = clock, limits, SlowBodies(clock, limits.request_body)
        self.counts, self.is_sandbox, self._request_log = Counts(prefix), is_sandbox, request_log
        self._answered: list[tuple[Any, Visit, int, float]] = []

    def __deepcopy__(self, _: object) -> "Mount":
        """Litestar copies a router as it registers it."""
        return self

    def observe(self, scope: Scope, visit: Visit, status: int) -> None:
        if not self._answered:
            asyncio.get_running_loop().call_later(self._limits.request_log_delay, self.take_note)
        self._answered.append((scope, visit, status, self.clock.monotonic() - visit.began))

    def take_note(self) -> None:
        """Count and log the requests that have been answered. It is far cheaper to do several together."""
        answered, self._answered = self._answered, []
        timer_began, lines = self.clock.database_time() - self.clock.monotonic(), []
        for scope, visit, status, seconds in answered:
            method, route = scope["method"] if scope["method"] in _METHODS else "other", scope.get("path_template")
            self.counts.requests(method, route or "unmatched", status).observe(seconds)
            if status == 429:
                self.counts.rate_limited.inc()
            table_id = scope["path_params"].get("table_id", "")
            timing, traceparent = visit.caller and visit.caller.timing, visit.headers.get(b"traceparent")
            line = RequestLine(
                time=datetime.fromtimestamp(timer_began + visit.began + seconds, UTC),
                method=method,
                route=route,
                status=status,
                ms=_milliseconds(seconds),
                queue_ms=_milliseconds(timing.in_queue) if timing and timing.spans else None,
                commit_ms=_milliseconds(timing.in_commit) if timing and timing.spans else None,
                request_id=visit.request_id,
                traceparent=traceparent.decode() if traceparent and _TRACEPARENT.fullmatch(traceparent) else None,
                table_id=table_id.lower() if TABLE_ID.match(table_id) else None,
                actor=visit.caller.name if visit.caller else None,
                code=visit.code,
            )
            lines.append(line)
            if self.trace:
                self.trace(line, visit)
        if lines and self._request_log:
            self._request_log(lines)


def _milliseconds(seconds: float) -> float:
    """To two places. `round(x, 2)` goes through a decimal string, which is several times slower."""
    return round(seconds * 100_000) / 100
