"""The request that handlers get. Its body is read strictly: Litestar's own would take "10" for 10."""

import asyncio
import re
from collections.abc import Awaitable, Callable, Coroutine
from contextlib import AbstractAsyncContextManager, nullcontext
from functools import partial
from typing import Any, TypeVar, cast

from litestar import Request
from litestar.connection.base import empty_receive, empty_send
from litestar.types import Empty, Receive, Scope, Send

from polish_bank import strict_json
from polish_bank.values import MAX_EXACT
from polish_bank_api.access.callers import Caller
from polish_bank_api.errors import ProblemError
from polish_bank_api.http.headers import unreadable
from polish_bank_api.http.observe import visit_of
from polish_bank_api.http.parsing import TABLE_ID, commands_table, read_query, shaped
from polish_bank_api.log.entries import NO_TABLE
from polish_bank_api.service import Service
from polish_bank_api.tables import stays
from polish_bank_api.tables.state import table_not_found
from polish_bank_api.tables.stays import Readable

T = TypeVar("T")

MAX_BODY_BYTES = 16 * 1024
_JSON_TYPE = re.compile(rb'application/json\s*(;\s*charset="?utf-?8"?\s*)?', re.IGNORECASE)


class BankRequest(Request[Any, Any, Any]):
    __slots__ = ("service", "visit")

    def __init__(self, scope: Scope, receive: Receive = empty_receive, send: Send = empty_send) -> None:
        super().__init__(scope, receive, send)
        self.visit = visit_of(scope)
        self.service: Service = self.visit.mount.service

    @property
    def caller(self) -> Caller:
        """On a route that needs a key."""
        return cast("Caller", self.visit.caller)

    async def readable(self, latest_stay: Callable[[str, str], Awaitable[tuple[int, bool]]] | None = None) -> Readable:
        """Streams give their own `latest_stay`, which shares its reads."""
        table_id, reader = self.table_id, self.service.reader
        if not (player := self.caller.player):
            return Readable()
        joined_at, is_seated = await (latest_stay or partial(stays.latest, reader))(table_id, player)
        if is_seated:
            return Readable(joined_at)
        async with self.costly_read():
            return Readable(joined_at, await stays.ended_at(reader, table_id, player, joined_at))

    def costly_read(self) -> AbstractAsyncContextManager[None]:
        """Put this around any work that a player could make long."""
        player = self.caller.player
        return self.service.costly_reads.turn_of(player) if player else nullcontext()

    @property
    def table_id(self) -> str:
        table_id: str = self.path_params["table_id"]
        if self.scope["method"] == "POST":
            return commands_table(table_id)
        if not TABLE_ID.match(table_id):
            raise table_not_found()
        return table_id.lower()

    @property
    def round(self) -> int:
        text = self.path_params["round"]
        if not re.fullmatch("[0-9]{1,16}", text) or not 1 <= int(text) <= MAX_EXACT:
            raise ProblemError("invalid_request", f"The path's `round` must be a whole number from 1 to {MAX_EXACT}.")
        return int(text)

    async def body(self) -> bytes:
        """No body counts as an empty object, so that Litestar goes on to `json`."""
        if self._body is Empty:  # unless some middleware has read it
            self._body = await self._receive_body()
        if len(self._body) > MAX_BODY_BYTES:
            raise _too_large()
        return self._body or b"{}"

    async def json(self) -> object:
        """The handler's `data`."""
        try:
            return await self._read_data()
        except ProblemError as problem:
            if problem.code == "invalid_request":
                await self.require_unused_key()
            raise

    async def require_unused_key(self) -> None:
        """Call this before answering that a request can never take effect, since a proxy may have changed it."""
        if self.caller.idempotency_key and self.route_handler.opt.get("has_idempotency_key", True):
            key_scope = self.table_id if "table_id" in self.path_params else NO_TABLE
            await self.service.require_unused_key(key_scope, self.caller)

    async def unless_hung_up(self, work: Coroutine[object, object, T]) -> T:
        """The result of a long wait, which is cancelled as soon as the client goes."""
        working, listening = asyncio.create_task(work), asyncio.create_task(self._await_hang_up())
        try:
            done, _ = await asyncio.wait([working, listening], return_when=asyncio.FIRST_COMPLETED)
        finally:
            working.cancel()
            listening.cancel()
        if working not in done:
            raise ProblemError("invalid_request", "The client hung up before there was an answer.")
        return working.result()

    async def _read_data(self) -> object:
        shape = self.route_handler.parsed_fn_signature.parameters["data"].annotation
        body, headers = await self.body(), self.visit.headers
        if not self._body:
            try:
                return shaped({}, shape, "body")
            except ProblemError as problem:
                raise unreadable(self.scope, problem.detail) from None
        is_plain = headers.get(b"content-encoding", b"identity") == b"identity"
        if not (is_plain and _JSON_TYPE.fullmatch(headers.get(b"content-type", b""))):
            detail = "Send uncompressed UTF-8 with `Content-Type: application/json`."
            raise ProblemError("unsupported_media_type", detail)
        try:
            value = strict_json.parse(body.decode().removeprefix("\ufeff"))
        except (strict_json.NotJsonError, UnicodeError) as error:
            raise unreadable(self.scope, f"The body is not JSON: {error}.") from None
        except ValueError as error:
            raise ProblemError("invalid_request", f"The body is not sound JSON: {error}.") from None
        return shaped(value, shape, "body")

    async def _await_hang_up(self) -> None:
        while (await self.receive())["type"] != "http.disconnect":
            pass

    async def _receive_body(self) -> bytes:
        """It stops as soon as the body is whole, or past the limit."""
        announced = float(self.visit.headers.get(b"content-length", "nan"))
        if announced > MAX_BODY_BYTES:
            raise _too_large()
        body, more, slow_bodies = b"", True, self.visit.mount.slow_bodies
        try:
            while more and len(body) != announced and len(body) <= MAX_BODY_BYTES:
                message = await slow_bodies.receive(self.receive, self.visit.began)
                if message["type"] != "http.request":
                    raise unreadable(self.scope, "The connection ended before the body was whole.")
                body, more = body + message.get("body", b""), message.get("more_body", False)
        except TimeoutError:
            detail = f"The body did not arrive within {slow_bodies.seconds} seconds."
            raise ProblemError("request_timeout", detail) from None
        return body


def _too_large() -> ProblemError:
    return ProblemError("body_too_large", f"The body is larger than {MAX_BODY_BYTES} bytes.")


def provide_params(request: BankRequest) -> Any:  # noqa: ANN401 (whatever the handler asks for)
    """The handler's `params`: its whole query, as one struct."""
    shape = request.route_handler.parsed_fn_signature.parameters["params"].annotation
    return read_query(request.scope["query_string"], shape)
