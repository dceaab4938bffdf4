"""One POST to a receiver, and what its answer means.

httpx takes so many turns of a busy event loop for each request that deliveries would fall behind play, so it runs in a
thread. Its transport is used without a client, which would keep cookies and log each URL.
"""

import base64
import re
import time
from contextlib import closing
from http import HTTPStatus
from urllib.parse import quote

import anyio
import httpx
from msgspec import Struct

from polish_bank_api.outbound import seconds_to_wait, transport_options
from polish_bank_api.timing.limits import Limits

MOST_BODY_BYTES = 65_536
QUOTED_BYTES = 300

_VISIBLE_ASCII = bytes(range(0x21, 0x7F))
_PATH_AND_QUERY = re.compile("[^/]*//[^/?#]*/?([^#]*)")


class Failure(Struct, frozen=True, kw_only=True):
    """Only `why` is logged. A URL may be a secret, and what a receiver says often repeats it."""

    why: str
    said: str = ""
    pauses: bool = False
    retry_after: float = 0  # seconds


class _Answer(Struct):
    """The thread fills this in as the answer arrives."""

    response: httpx.Response | None = None
    body: bytes = b""


class _ExactUrl(httpx.URL):
    """httpx would tidy the path and the query, and so break a signed URL."""

    def __init__(self, url: str) -> None:
        super().__init__(url)
        [written] = _PATH_AND_QUERY.findall(url)[:1]
        self._as_written = b"/" + quote(written, safe=_VISIBLE_ASCII).encode()

    @property
    def raw_path(self) -> bytes:
        return self._as_written


class Sender:
    """It keeps its connection from one delivery to the next."""

    def __init__(self, url: str, limits: Limits) -> None:
        self._url, self._limits = url, limits
        self._transport: httpx.HTTPTransport | None = None
        self._thread = anyio.CapacityLimiter(1)  # its own, so that hung receivers cannot use up the application's

    async def post(self, headers: dict[str, str], body: bytes) -> Failure | None:
        answer = _Answer()
        try:
            with anyio.fail_after(self._limits.webhook_answer):
                await anyio.to_thread.run_sync(
                    self._exchange, headers, body, answer, abandon_on_cancel=True, limiter=self._thread
                )
        except (TimeoutError, OSError, ValueError, ImportError, httpx.HTTPError, httpx.InvalidURL) as error:
            self.close()  # which also ends a thread that is still waiting
            if answer.response is None:
                return Failure(why=_in_words(error, self._limits.webhook_answer))
        return _judge(answer.response, answer.body) if answer.response else None

    def close(self) -> None:
        transport, self._transport = self._transport, None
        if transport:
            transport.close()

    def _exchange(self, headers: dict[str, str], body: bytes, answer: _Answer) -> None:
        url, timeouts = _ExactUrl(self._url), httpx.Timeout(self._limits.webhook_answer).as_dict()
        if url.userinfo:
            credentials = base64.b64encode(f"{url.username}:{url.password}".encode()).decode()
            headers = headers | {"authorization": f"Basic {credentials}"}
        request = httpx.Request("POST", url, headers=headers, content=body, extensions={"timeout": timeouts})
        request.url = url
        transport = self._transport = self._transport or httpx.HTTPTransport(**transport_options(url))
        with closing(transport.handle_request(request)) as response:
            answer.response = response
            if response.status_code == HTTPStatus.NO_CONTENT and _announces_body(response):
                return  # unread, which closes the connection: that body would be taken for the next answer
            timeouts["read"] = self._limits.webhook_answer_body
            give_up = time.monotonic() + self._limits.webhook_answer_body
            for chunk in response.iter_raw():
                answer.body += chunk
                if len(answer.body) > MOST_BODY_BYTES or time.monotonic() > give_up:
                    return


def _announces_body(response: httpx.Response) -> bool:
    return response.headers.get("content-length", "0") != "0" or "transfer-encoding" in response.headers


def _judge(response: httpx.Response, body: bytes) -> Failure | None:
    if response.is_success:
        return None
    return Failure(
        why=f"The receiver answered {response.status_code}.",
        said=body[:QUOTED_BYTES].decode(errors="replace"),
        pauses=response.status_code == HTTPStatus.GONE,
        retry_after=seconds_to_wait(response),
    )


def _in_words(error: Exception, patience_seconds: float) -> str:
    """Other errors' own messages can quote the receiver's headers, the URL, or a proxy's password."""
    match error:
        case TimeoutError() | httpx.TimeoutException():
            return f"No answer within {patience_seconds} seconds."
        case httpx.ConnectError():
            return f"Cannot connect: {error}"
        case httpx.RemoteProtocolError() | httpx.NetworkError():
            return "The receiver disconnected, or its answer was not HTTP."
        case httpx.ProxyError():
            return "The proxy refused the request."
        case _:
            return f"The request could not be made ({type(error).__name__}). Check the URL and the proxy variables."
