"""Server-sent events, written so that the usual client libraries lose no record.

- Any status but 200 closes an EventSource for good, so it is told of a passing problem by a stream that ends.
- `eventsource` 3 forgets an `id` that comes without data.
- `httpx-sse` yields an empty message for each blank line, once it has seen an `id`.
"""

import asyncio
from collections.abc import AsyncIterator
from typing import Any

import msgspec
from litestar import Request, Response
from litestar.response import Stream

from polish_bank_api.errors import ProblemError
from polish_bank_api.feed.pages import StreamStart
from polish_bank_api.http import problems
from polish_bank_api.http.observe import visit_of
from polish_bank_api.json_lines import escape_separators

MEDIA_TYPE = "text/event-stream"
OPEN = b": open\n\n"
KEEP_ALIVE = b": keep-alive\n"


def message(data: bytes, *, id: str | None = None, name: str | None = None) -> bytes:
    id_line = b"id: %b\n" % id.encode() if id else b""
    name_line = b"event: %b\n" % name.encode() if name else b""
    return b"%b%bdata: %b\n\n" % (id_line, name_line, escape_separators(data))


def start_at(cursor: str) -> bytes:
    """Gives the client an id before any record, so that it reconnects from here and not from a later "now"."""
    return message(msgspec.json.encode(StreamStart(cursor)), id=cursor, name="start")


def respond(chunks: AsyncIterator[bytes]) -> Stream:
    return Stream(chunks, media_type=MEDIA_TYPE, headers={"Cache-Control": "no-store", "X-Accel-Buffering": "no"})


def answer_problem(request: Request[Any, Any, Any], error: ProblemError) -> Response[Any]:
    """The exception handler of a stream's route."""
    visit = visit_of(request.scope)
    if not (error.is_passing and MEDIA_TYPE.encode() in visit.headers.get(b"accept", b"")):
        return problems.answer_problem(request, error)
    visit.code, seconds = error.code, visit.mount.service.limits.stream_retry

    async def ask_to_reconnect() -> AsyncIterator[bytes]:
        yield b": %b\nretry: %d\n" % (error.code.encode(), seconds * 1000)
        await asyncio.sleep(seconds)  # for a client that reconnects at once

    return respond(ask_to_reconnect())
