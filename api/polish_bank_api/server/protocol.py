"""uvicorn's HTTP/1.1, with a limit on everything that a client can make it hold. These apply before any API key."""

import asyncio
import logging
import resource
from collections import OrderedDict
from functools import cache
from typing import Any, ClassVar, cast

import httptools
import msgspec
from uvicorn.protocols.http.httptools_impl import STATUS_LINE, HttpToolsProtocol, RequestResponseCycle

from polish_bank_api.errors import ProblemCode
from polish_bank_api.http import problems
from polish_bank_api.http.observe import new_request_id
from polish_bank_api.server.gathered_writes import GatheredWrites

log = logging.getLogger(__name__)

MAX_CONNECTIONS = 10_000
SPARE_DESCRIPTORS = 64  # for the database, the secrets, and connections that are being refused
MAX_HEAD_BYTES = 32 * 1024
MAX_PIPELINED = 16
ARRIVAL_SECONDS = 10
LINGER_SECONDS = 1
UNREAD_SECONDS = 60


class _StopParsingError(Exception):
    """Raising in a callback is the only way to stop httptools in the middle of its input."""


class BoundedHttp(HttpToolsProtocol):
    _head_bytes = 0  # read since the parser last gave up what it was holding
    _in_request = False
    _takes_input = True
    _arrival_timer: asyncio.TimerHandle | None = None
    _unread_timer: asyncio.TimerHandle | None = None
    _running: RequestResponseCycle | None = None
    _strangers: ClassVar[OrderedDict["BoundedHttp", None]] = OrderedDict()  # not yet seen with an API key; oldest first

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(cast("asyncio.Transport", GatheredWrites(transport, self.loop, UNREAD_SECONDS)))
        self._last_active = self.loop.time()
        self._idle_timer = self.loop.call_later(self.timeout_keep_alive, self._close_if_idle)
        if len(self.connections) > (limit := _connection_limit()) and not self._cut_off_a_stranger():
            self._refuse("overloaded", f"This server has its limit of {limit:,} connections. Retry shortly.")
        else:
            self._strangers[self] = None

    def connection_lost(self, exc: Exception | None) -> None:
        self._stop_arrival_timer()
        self._stop_unread_timer()
        self._idle_timer.cancel()
        self._strangers.pop(self, None)
        self._abandon_running()  # uvicorn tells only the last of several pipelined requests
        super().connection_lost(exc)

    def pause_writing(self) -> None:
        """A client that has stopped reading would otherwise hold its answer in memory for ever."""
        self._unread_timer = self.loop.call_later(UNREAD_SECONDS, self.transport.abort)
        super().pause_writing()

    def resume_writing(self) -> None:
        self._stop_unread_timer()
        super().resume_writing()

    def data_received(self, data: bytes) -> None:
        while data and self._takes_input:
            room = MAX_HEAD_BYTES - self._head_bytes
            part, data = data[:room], data[room:]
            self._head_bytes += len(part)
            data = self._parse(part) + data
            if self._head_bytes >= MAX_HEAD_BYTES and self._takes_input:
                self._refuse("headers_too_large", f"The URL and headers are larger than {MAX_HEAD_BYTES} bytes.")
        if self._takes_input and self._in_request:
            self._arrival_timer = self._arrival_timer or self.loop.call_later(ARRIVAL_SECONDS, self._too_slow)

    def on_message_begin(self) -> None:
        self._in_request = True
        super().on_message_begin()

    def on_headers_complete(self) -> None:
        self._head_bytes = 0
        if len(self.pipeline) >= MAX_PIPELINED:
            self._close_after_answering()
            raise _StopParsingError
        if not self.parser.should_upgrade():
            super().on_headers_complete()

    def on_body(self, body: bytes) -> None:
        self._head_bytes = 0
        super().on_body(body)

    def on_message_complete(self) -> None:
        if not self.parser.should_upgrade():
            self._head_bytes, self._in_request = 0, False
            self._stop_arrival_timer()
            super().on_message_complete()

    def on_response_complete(self) -> None:
        """As uvicorn's, but without setting a timer after every response: `_close_if_idle` keeps one running."""
        if self._has_api_key():
            self._strangers.pop(self, None)
        if not self.transport.is_closing():
            self._last_active = self.loop.time()
            self.flow.resume_reading()
            if self.pipeline:
                cycle, app = self.pipeline.pop()
                self._start_asgi_task(cycle, app)

    def _start_asgi_task(self, cycle: RequestResponseCycle, app: Any) -> None:  # noqa: ANN401 (passed on unchanged)
        self._running = cycle
        super()._start_asgi_task(cycle, app)

    def _parse(self, data: bytes) -> bytes:
        """Parse the data, and give back any that must be parsed again.

        Java's HttpClient and `curl --http2` send `Upgrade: h2c`, at which httptools stops and the body is lost.
        Such a request is parsed again without that header.
        """
        try:
            self.parser.feed_data(data)
        except httptools.HttpParserError:
            if self._takes_input:
                self._refuse_as_not_http("Invalid HTTP request received.")
        except httptools.HttpParserUpgrade as upgrade:
            if (method := self.parser.get_method()) == b"CONNECT":
                self._refuse_as_not_http("This is not a proxy.")
                return b""
            headers = b"".join(b"%b: %b\r\n" % header for header in self.headers if header[0] != b"upgrade")
            self.parser = httptools.HttpRequestParser(self)
            return b"%b %b HTTP/1.1\r\n%b\r\n%b" % (method, self.url, headers, data[upgrade.args[0] :])
        return b""

    def _cut_off_a_stranger(self) -> bool:
        """Make room, so that callers with no key cannot take every connection. False if there are none."""
        while self._strangers:
            oldest, _ = self._strangers.popitem(last=False)
            if oldest in self.connections and not oldest._has_api_key():
                self.connections.discard(oldest)
                oldest.transport.abort()
                return True
        return False

    def _has_api_key(self) -> bool:
        """Whether its latest request had one."""
        visit = self._running and self._running.scope["state"].get("polish_bank")
        return bool(visit and visit.caller)

    def _too_slow(self) -> None:
        self._refuse("request_timeout", f"The request did not arrive whole within {ARRIVAL_SECONDS} seconds.")

    def _refuse(self, code: ProblemCode, detail: str) -> None:
        log.warning("Refused a request: %s", detail)
        problem = problems.problem(code, detail)
        self._answer_and_close(problem.status, problems.MEDIA_TYPE, msgspec.json.encode(problem))

    def _refuse_as_not_http(self, message: str) -> None:
        """Not as a problem: `invalid_request` would tell a wallet that no earlier try can have been stored."""
        self._answer_and_close(400, "text/plain; charset=utf-8", message.encode())

    def _answer_and_close(self, status: int, media_type: str, body: bytes) -> None:
        running = self._running
        if running and not running.response_complete and (running.response_started or not running.more_body):
            self._close_after_answering()  # an answer now would be taken for that of an earlier request
            return
        self._takes_input = False
        self._stop_arrival_timer()
        self._abandon_running()
        self.connections.discard(self)
        headers = [
            (b"content-type", media_type.encode()),
            (b"content-length", b"%d" % len(body)),
            (b"connection", b"close"),
            (b"x-request-id", new_request_id().encode()),
            *((name.encode(), value.encode()) for name, value in problems.HEADERS.get(status, {}).items()),
        ]
        self.transport.write(STATUS_LINE[status] + b"".join(b"%b: %b\r\n" % each for each in headers) + b"\r\n" + body)
        # Closing with input unread would reset the connection, and the client might lose the answer.
        self.transport.write_eof()
        self.loop.call_later(LINGER_SECONDS, self.transport.abort)

    def _close_after_answering(self) -> None:
        """Answer the requests that have arrived whole, and ignore the rest. HTTP has the client send those again."""
        self._takes_input = False
        self._stop_arrival_timer()
        if self.pipeline and self.cycle.more_body:
            self.pipeline.popleft()
        last = self.pipeline[0][0] if self.pipeline else self._running
        if last:
            last.keep_alive = False

    def _close_if_idle(self) -> None:
        is_busy = self._arrival_timer is not None or (self._running is not None and not self._running.response_complete)
        left = self.timeout_keep_alive - (0 if is_busy else self.loop.time() - self._last_active)
        if left > 0:
            self._idle_timer = self.loop.call_later(left, self._close_if_idle)
        else:
            self.transport.close()

    def _abandon_running(self) -> None:
        if self._running and not self._running.response_complete:
            self._running.disconnected = True
            self._running.message_event.set()

    def _stop_arrival_timer(self) -> None:
        if self._arrival_timer:
            self._arrival_timer.cancel()
            self._arrival_timer = None

    def _stop_unread_timer(self) -> None:
        if self._unread_timer:
            self._unread_timer.cancel()
            self._unread_timer = None


@cache
def _connection_limit() -> int:
    descriptors, _ = resource.getrlimit(resource.RLIMIT_NOFILE)
    if descriptors == resource.RLIM_INFINITY:
        return MAX_CONNECTIONS
    return min(MAX_CONNECTIONS, max(descriptors - SPARE_DESCRIPTORS, descriptors // 2))
