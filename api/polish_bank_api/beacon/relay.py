"""Asking one relay for a round. It is trusted for nothing: the caller checks the signature."""

import asyncio
from contextlib import aclosing
from typing import Literal

import httpx
import msgspec
from msgspec import Struct

from polish_bank_api.outbound import transport_options

ANSWER_SECONDS = 10  # each relay has a task of its own, so a slow one holds up no other
MOST_BYTES = 4096


class RelayError(Exception):
    """The message says what the relay did, and quotes nothing that it sent."""


class Published(Struct, frozen=True):
    round: int
    signature: str


class Relay:
    """It keeps its connection. The transport is used without a client, which would log every request."""

    def __init__(self, base: str) -> None:
        self.base = base
        self._transport: httpx.AsyncHTTPTransport | None = None

    async def ask(self, round: int | Literal["latest"]) -> Published | None:
        """None if the round is not out yet."""
        request = httpx.Request("GET", f"{self.base}/public/{round}", headers={"User-Agent": "polish-bank"})
        try:
            if self._transport is None:  # reading the certificates takes a while
                options = await asyncio.to_thread(transport_options, request.url)
                self._transport = httpx.AsyncHTTPTransport(**options)
            async with asyncio.timeout(ANSWER_SECONDS):
                return await _read(await self._transport.handle_async_request(request))
        except TimeoutError:
            raise RelayError(f"gave no answer within {ANSWER_SECONDS} s") from None
        except (httpx.HTTPError, OSError) as error:
            raise RelayError(f"cannot be reached ({type(error).__name__})") from None
        except (ValueError, RecursionError):
            raise RelayError("answered with something that is not a round") from None

    async def close(self) -> None:
        transport, self._transport = self._transport, None
        if transport:
            await transport.aclose()


async def _read(response: httpx.Response) -> Published | None:
    body = b""
    async with aclosing(response):
        async for chunk in response.aiter_raw():
            if len(body := body + chunk) > MOST_BYTES:
                break
    if response.status_code in (httpx.codes.NOT_FOUND, httpx.codes.TOO_EARLY):
        return None
    if not response.is_success:
        raise RelayError(f"answered {response.status_code}")
    return msgspec.json.decode(body, type=Published)
