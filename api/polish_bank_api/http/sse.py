"""Server-sent events, written so that the usual client libraries lose no record.

A client that sends `Accept: text/event-stream` is taken for such a library. These follow the standard, or nearly:

- Any status but 200 closes an EventSource for good, so a passing problem is a stream that ends, and not a 503.
- `eventsource` 3 forgets an `id` that comes without data.
- `httpx-sse` yields an empty message for each blank line, once it has seen an `id`.

Other clients read the lines themselves, and may take every `data` of the feed for a record.
"""

import asyncio
from collections.abc import AsyncIterator
from typing import Any

import msgspec
from litestar import Request, Response
from litestar.response import Stream

from polish_bank_api.errors import ProblemError
from polish_bank_api.http import problems
from polish_bank_api.http.observe import visit_of
from polish_bank_api.json_lines import escape_separators
from polish_bank_api.tables.views import StreamStart

MEDIA_TYPE = "text/event-stream"
OPEN = b": open\n\n"
KEEP_ALIVE_SECONDS = 10
RETRY_SECONDS = 1


def message(data: bytes, *, id: str | None = None, name: str | None = None) -> bytes:
    id_line = b"id: %b\n" % id.encode() if id else b""
    name_line = b"event: %b\n" % name.encode() if name else b""
    return b"%b%bdata: %b\n\n" % (id_line, name_line, escape_separators(data))


def start_at(request: Request[Any, Any, Any], cursor: str) -> bytes:
    """Gives the client an id before any record, so that it reconnects from here and not from a later "now"."""
    if _is_from_a_library(request):
        return message(msgspec.json.encode(StreamStart(cursor)), id=cursor, name="start")
    return b"id: %b\n\n" % cursor.encode()


def keep_alive(request: Request[Any, Any, Any]) -> bytes:
    return b": keep-alive\n" if _is_from_a_library(request) else b": keep-alive\n\n"


def respond(chunks: AsyncIterator[bytes]) -> Stream:
    return Stream(chunks, media_type=MEDIA_TYPE, headers={"Cache-Control": "no-store", "X-Accel-Buffering": "no"})


def answer_problem(request: Request[Any, Any, Any], error: ProblemError) -> Response[Any]:
    """The exception handler of a stream's route."""
    if not (error.is_passing and _is_from_a_library(request)):
        return problems.answer_problem(request, error)
    visit_of(request.scope).code = error.code

    async def ask_to_reconnect() -> AsyncIterator[bytes]:
        yield b": %b\nretry: %d\n" % (error.code.encode(), RETRY_SECONDS * 1000)
        await asyncio.sleep(RETRY_SECONDS)  # for a client that reconnects at once

    return respond(ask_to_reconnect())


def _is_from_a_library(request: Request[Any, Any, Any]) -> bool:
    return MEDIA_TYPE.encode() in visit_of(request.scope).headers.get(b"accept", b"")
