"""Checking from outside that the feed has only grown."""

import asyncio
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from datetime import UTC, datetime

import httpx
import msgspec
from msgspec import Struct

from polish_bank import merkle
from polish_bank.checkpoints import MAX_FILE_BYTES, Checkpoint, open_with_exact_note
from polish_bank.files import UnusableFileError
from polish_bank.receipts import PublicKeys
from polish_bank_api.errors import UnusableError
from polish_bank_api.words import counted

PATIENCE_SECONDS = 30
OLDEST_SECONDS = 2  # that a served checkpoint may be
FRESH_SECONDS = 10  # from asking to the answer, with any time that it spent in a cache


class Served(Struct, frozen=True, kw_only=True):
    note: bytes
    checkpoint: Checkpoint
    seen_at: datetime
    is_fresh: bool  # whether it shows what the feed lacked at that time, and not only what it had


class _Proof(Struct, frozen=True):
    hashes: list[bytes]


class Server:
    """The operator is not trusted, so an answer is limited in size and in time, and is never unpacked."""

    def __init__(self, client: httpx.AsyncClient, address: str) -> None:
        self._client, self._address = client, address

    async def check(self, kept: Checkpoint | None, keys: PublicKeys) -> tuple[Served, str | None]:
        """The latest checkpoint, and how it contradicts the kept one, if it does."""
        served = await self._fetch_checkpoint(keys)
        if (
            kept and served.checkpoint.size < kept.size
        ):  # it may only be a moment older, from another process or a cache
            await asyncio.sleep(OLDEST_SECONDS)
            served = await self._fetch_checkpoint(keys)
        if kept is None or kept == served.checkpoint:
            return served, None
        if served.checkpoint.size < kept.size and not served.is_fresh:
            raise UnusableError("The server's answer is an old one, perhaps from a cache. Nothing was checked.")
        return served, await self._find_contradiction(kept, served.checkpoint)

    async def _find_contradiction(self, kept: Checkpoint, served: Checkpoint) -> str | None:
        if served.origin != kept.origin:
            return f"The history was replaced: it was {kept.origin}, and is now {served.origin}."
        if served.size < kept.size:
            return f"The history was cut short: it had {counted(kept.size, 'record')}, and now has {served.size:,}."
        _, body = await self._get(f"{self._address}/consistency", old=kept.size, size=served.size)
        try:
            proof = msgspec.json.decode(body, type=_Proof)
        except ValueError as error:
            raise UnusableError(f"The server's answer is not a proof: {error}.") from None
        if not merkle.is_consistent(kept.size, kept.root, served.size, served.root, proof.hashes):
            return f"The history was changed: it does not begin with the {counted(kept.size, 'record')} that it had."
        return None

    async def _fetch_checkpoint(self, keys: PublicKeys) -> Served:
        asked_at = time.monotonic()
        response, note = await self._get(self._address)
        seen_at, age = datetime.now(UTC), response.headers.get("age", "0")
        is_fresh = age.isdecimal() and float(age) + time.monotonic() - asked_at <= FRESH_SECONDS
        try:
            checkpoint, exact = open_with_exact_note(note, keys)
            return Served(note=exact, checkpoint=checkpoint, seen_at=seen_at, is_fresh=is_fresh)
        except UnusableFileError as error:
            raise UnusableError(f"Cannot use the server's checkpoint: {error}.") from None

    async def _get(self, address: str, **params: int) -> tuple[httpx.Response, bytes]:
        try:
            response, body = await asyncio.wait_for(self._read_answer(address, params), PATIENCE_SECONDS)
        except TimeoutError:
            raise UnusableError(f"The server took more than {PATIENCE_SECONDS} s. Nothing was checked.") from None
        except (httpx.HTTPError, httpx.InvalidURL) as error:
            reason = str(error) or type(error).__name__
            raise UnusableError(f"Cannot reach the server ({reason}). Nothing was checked.") from None
        if response.status_code != httpx.codes.OK:
            said = body[:300].decode(errors="replace")
            raise UnusableError(f"The server answered {response.status_code} ({said}). Nothing was checked.")
        return response, body

    async def _read_answer(self, address: str, params: dict[str, int]) -> tuple[httpx.Response, bytes]:
        body = b""
        async with self._client.stream("GET", address, params=params) as response:
            if response.headers.get("content-encoding", "identity") != "identity":
                raise UnusableError(
                    "The server's answer is compressed, although it was asked not to be. Nothing was checked."
                )
            async for chunk in response.aiter_raw():
                if len(body := body + chunk) > MAX_FILE_BYTES:
                    raise UnusableError("The server's answer is too long. Nothing was checked.")
        return response, body


@asynccontextmanager
async def server_at(url: str) -> AsyncIterator[Server]:
    headers = {"Accept-Encoding": "identity", "Cache-Control": "no-cache"}
    try:
        client = httpx.AsyncClient(headers=headers, timeout=None)  # noqa: S113 (each request has a limit of its own)
    except ValueError:  # its message may quote the proxy's password
        raise UnusableError("A proxy variable names a proxy that is not HTTP or SOCKS5. Nothing was checked.") from None
    async with client:
        yield Server(client, url.rstrip("/").removesuffix("/v1/checkpoint") + "/v1/checkpoint")
