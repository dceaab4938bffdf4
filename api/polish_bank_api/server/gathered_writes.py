"""Sending everything that one turn of the event loop wrote to a connection in a single write.

uvicorn writes a response's head and body apart, and each write is a system call that wakes the client. Putting the
writes off also lets a whole batch of answers be encoded before the first of those calls.
"""

import asyncio
from typing import Any


class GatheredWrites:
    """Stands in for a transport."""

    def __init__(self, transport: asyncio.Transport, loop: asyncio.AbstractEventLoop, close_seconds: float) -> None:
        self._transport, self._loop, self._close_seconds = transport, loop, close_seconds
        self._parts: list[bytes] = []
        self.is_closing = transport.is_closing

    def write(self, data: bytes) -> None:
        if not self._parts:
            self._loop.call_soon(self._flush)
        self._parts.append(data)

    def write_eof(self) -> None:
        self._flush()
        self._transport.write_eof()

    def close(self) -> None:
        """A transport closes only once the client has read everything. This one waits for that only so long."""
        self._flush()
        if self._transport.get_write_buffer_size():
            self._loop.call_later(self._close_seconds, self._transport.abort)
        self._transport.close()

    def __getattr__(self, name: str) -> Any:  # noqa: ANN401 (whatever the transport has)
        return getattr(self._transport, name)

    def _flush(self) -> None:
        parts, self._parts = self._parts, []
        if parts and not self._transport.is_closing():
            self._transport.write(b"".join(parts))
