"""What the operator does to webhooks. No API key can, so no caller can make the server send to an address."""

import secrets
from collections.abc import Iterable

import httpx

from polish_bank_api.access.secrets_file import Generation
from polish_bank_api.errors import UnusableError
from polish_bank_api.feed import pages
from polish_bank_api.feed.pages import FEED, Mark
from polish_bank_api.log.cursors import write_cursor
from polish_bank_api.postgres.queries import Reader
from polish_bank_api.webhooks.storage import Progress, Webhook


def new_webhook(
    url: str, generation: Generation, progress: Progress, *, types: Iterable[str] = (), transfers: bool = False
) -> Webhook:
    """`url` has passed `require_url`."""
    return Webhook(
        id=secrets.token_hex(4),
        url=url,
        types=sorted(set(types)),
        transfers=transfers,
        generation=generation.id,
        progress=progress,
    )


def require_url(url: str) -> None:
    try:
        parsed = httpx.URL(url)
        is_sound = parsed.scheme in ("http", "https") and parsed.host and 0 < (parsed.port or 1) < 2**16
    except (httpx.InvalidURL, ValueError):
        is_sound = False
    if not is_sound or url.split() != [url]:
        raise UnusableError("A webhook's URL starts with https:// or http:// and a host, and has no spaces.")


def without_password(url: str) -> str:
    parsed = httpx.URL(url)
    return str(parsed.copy_with(username=parsed.username, password="***")) if parsed.password else url  # noqa: S106


def from_start() -> Progress:
    return Progress(position=0, hash=None, last_cursor=None)


async def from_now(reader: Reader) -> Progress:
    mark = await pages.latest(reader, FEED)
    return Progress(position=mark.number, hash=mark.hash, last_cursor=None)


async def from_cursor(reader: Reader, cursor: str) -> Progress:
    """The cursor is the one that the receiver has saved, so the next delivery names it as its `previous_cursor`."""
    mark = pages.mark_of(FEED, cursor)
    if mark is None:
        raise UnusableError("The --cursor is empty. For a receiver that has saved none, leave it out.")
    await pages.read(reader, FEED, mark, 0)  # which raises if a restore has lost its record
    return Progress(position=mark.number, hash=mark.hash, last_cursor=cursor)


def cursor_of(progress: Progress) -> str:
    """That of the last delivery, or else of where the first will begin."""
    return progress.last_cursor or write_cursor(FEED, Mark(progress.position, progress.hash))
