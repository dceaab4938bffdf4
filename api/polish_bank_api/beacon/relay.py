"""Asking one relay for a round. It is trusted for nothing: the caller checks the signature."""

import asyncio
import secrets
from contextlib import aclosing
from math import inf
from typing import Literal

import httpx
import msgspec
from msgspec import Struct

from polish_bank_api.outbound import seconds_to_wait, transport_options
from polish_bank_api.timing.clock import Clock
from polish_bank_api.timing.limits import Limits

MOST_BYTES = 4096


class RelayError(Exception):
    """The message says what the relay did, and quotes nothing that it sent."""


class Published(Struct, frozen=True):
    round: int
    signature: str


class Relay:
    """It keeps its connections. The transport is used without a client, which would log every request."""

    def __init__(self, base: str, clock: Clock, limits: Limits) -> None:
        self.base, self._clock, self._limits = base, clock, limits
        self._transport: httpx.AsyncHTTPTransport | None = None
        self._opening = asyncio.Lock()
        self._quiet_until = -inf

    async def ask(self, round: int | Literal["latest"]) -> Published | None:
        """None if the round is not out yet. A relay usually holds a request for its next round until that is out.

        The query is new each time, since a cache in front of the relay may hold an old `latest` or an early 404.
        """
        await asyncio.sleep(self._quiet_until - self._clock.monotonic())
        url = f"{self.base}/public/{round}?{secrets.token_hex(8)}"
        request = httpx.Request("GET", url, headers={"User-Agent": "polish-bank"})
        try:
            transport = await self._open(request.url)
            async with asyncio.timeout(self._limits.relay_answer):
                response = await transport.handle_async_request(request)
                wait = min(seconds_to_wait(response), self._limits.relay_longest_quiet)
                self._quiet_until = max(self._quiet_until, self._clock.monotonic() + wait)
                return await _read(response)
        except TimeoutError:
            raise RelayError(f"gave no answer within {self._limits.relay_answer} s") from None
        except (httpx.HTTPError, OSError) as error:
            raise RelayError(f"cannot be reached ({type(error).__name__})") from None
        except (ValueError, RecursionError):
            raise RelayError("answered with something that is not a round") from None

    async def aclose(self) -> None:
        transport, self._transport = self._transport, None
        if transport:
            await transport.aclose()

    async def _open(self, url: httpx.URL) -> httpx.AsyncHTTPTransport:
        async with self._opening:
            if self._transport is None:  # reading the certificates takes a while
                self._transport = httpx.AsyncHTTPTransport(**await asyncio.to_thread(transport_options, url))
            return self._transport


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
