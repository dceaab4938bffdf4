"""Checking from outside that the feed has only grown."""

import asyncio

import httpx
import msgspec
from msgspec import Struct

from polish_bank import merkle
from polish_bank.checkpoints import MAX_FILE_BYTES, Checkpoint, open_checkpoint
from polish_bank.files import UnusableFileError
from polish_bank.receipts import PublicKeys
from polish_bank_api.errors import UnusableError
from polish_bank_api.words import counted

PATIENCE_SECONDS = 30


class _Proof(Struct, frozen=True):
    hashes: list[bytes]


def find_contradiction(address: str, kept: Checkpoint, served: Checkpoint) -> str | None:
    if served.origin != kept.origin:
        return f"The history was replaced: it was {kept.origin}, and is now {served.origin}."
    if served.size < kept.size:
        return f"The history was cut short: it had {counted(kept.size, 'record')}, and now has {served.size:,}."
    try:
        proof = msgspec.json.decode(_get(f"{address}/consistency", old=kept.size, size=served.size), type=_Proof)
    except ValueError as error:
        raise UnusableError(f"The server's answer is not a proof: {error}.") from None
    if not merkle.is_consistent(kept.size, kept.root, served.size, served.root, proof.hashes):
        return f"The history was changed: it does not begin with the {counted(kept.size, 'record')} that it had."
    return None


def fetch_checkpoint(address: str, keys: PublicKeys) -> tuple[bytes, Checkpoint]:
    note = _get(address)
    try:
        return note, open_checkpoint(note, keys)
    except UnusableFileError as error:
        raise UnusableError(f"Cannot use the server's checkpoint: {error}.") from None


def _get(address: str, **params: int) -> bytes:
    """The operator is not trusted, so an answer is limited in size and in time, and is never unpacked."""
    try:
        status, body = asyncio.run(asyncio.wait_for(_read_answer(address, params), PATIENCE_SECONDS))
    except TimeoutError:
        raise UnusableError(f"The server took more than {PATIENCE_SECONDS} s. Nothing was checked.") from None
    except (httpx.HTTPError, httpx.InvalidURL) as error:
        reason = str(error) or type(error).__name__
        raise UnusableError(f"Cannot reach the server ({reason}). Nothing was checked.") from None
    if status != httpx.codes.OK:
        raise UnusableError(
            f"The server answered {status} ({body[:300].decode(errors='replace')}). Nothing was checked."
        )
    return body


async def _read_answer(address: str, params: dict[str, int]) -> tuple[int, bytes]:
    try:
        client = httpx.AsyncClient(headers={"Accept-Encoding": "identity"}, timeout=None)  # noqa: S113 (the caller has one)
    except ValueError:  # its message may quote the proxy's password
        raise UnusableError("A proxy variable names a proxy that is not HTTP or SOCKS5. Nothing was checked.") from None
    body = b""
    async with client, client.stream("GET", address, params=params) as response:
        if response.headers.get("content-encoding", "identity") != "identity":
            raise UnusableError(
                "The server's answer is compressed, although it was asked not to be. Nothing was checked."
            )
        async for chunk in response.aiter_raw():
            if len(body := body + chunk) > MAX_FILE_BYTES:
                raise UnusableError("The server's answer is too long. Nothing was checked.")
    return response.status_code, body
