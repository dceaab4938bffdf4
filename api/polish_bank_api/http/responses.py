"""A finished response, as the smallest ASGI application that can send it."""

from collections.abc import Sequence

from litestar.types import Receive, Scope, Send
from msgspec import Struct

JSON = "application/json"


class Response(Struct, frozen=True):
    body: bytes
    status: int = 200
    media_type: str = JSON
    headers: Sequence[tuple[bytes, bytes]] = ()
    code: str | None = None  # a problem's, for the log

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        scope["state"]["code"] = self.code
        headers = [(b"content-type", self.media_type.encode()), (b"content-length", b"%d" % len(self.body))]
        await send({"type": "http.response.start", "status": self.status, "headers": [*headers, *self.headers]})
        await send({"type": "http.response.body", "body": self.body, "more_body": False})
