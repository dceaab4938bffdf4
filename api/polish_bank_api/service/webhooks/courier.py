"""Delivering to one receiver: in order, one batch at a time, until each is accepted."""

import asyncio
import logging
from collections.abc import Callable, Sequence
from contextlib import suppress
from http import HTTPStatus
from urllib.parse import urlsplit
from urllib.request import getproxies, proxy_bypass

import aiohttp
from msgspec import Struct
from msgspec.structs import replace

from polish_bank_api.errors import ProblemError
from polish_bank_api.service import feed
from polish_bank_api.service.feed import FEED, Item, Mark, Stretch
from polish_bank_api.service.webhooks import deliveries
from polish_bank_api.store import webhooks
from polish_bank_api.store.pool import Pool, Reader
from polish_bank_api.store.webhooks import Webhook

log = logging.getLogger(__name__)

PAGE = 500
IDLE_SECONDS = 0.2
ANSWER_SECONDS = 15
FIRST_RETRY_SECONDS = 1
LONGEST_RETRY_SECONDS = 300
QUOTED_BYTES = 300

SecretOf = Callable[[Webhook], str | None]  # None if this process lacks the secrets for it


class Failure(Struct, frozen=True, kw_only=True):
    """Only `why` is logged. A URL may be a secret, and what a receiver says often repeats it."""

    why: str
    said: str = ""
    pauses: bool = False


class LeaseLostError(Exception):
    """Another process delivers now, or the operator has changed the webhook."""


class Courier:
    def __init__(
        self, webhook: Webhook, lease: str, *, pool: Pool, reader: Reader, secret_of: SecretOf, backs_off: bool
    ) -> None:
        self._webhook, self._lease, self._backs_off = webhook, lease, backs_off
        self._pool, self._reader, self._secret_of = pool, reader, secret_of
        self._progress = self._saved = webhook.progress
        self._ahead: asyncio.Task[Stretch | None] | None = None

    async def run(self) -> None:
        """Until the webhook is paused, or the lease is lost."""
        # Not httpx, which takes so many turns of a busy event loop for each request that deliveries fall behind play.
        timeout = aiohttp.ClientTimeout(total=ANSWER_SECONDS)
        async with aiohttp.ClientSession(timeout=timeout, proxy=_proxy_for(self._webhook.url)) as client:
            with suppress(LeaseLostError):
                while not self._saved.paused:
                    try:
                        seconds = await self._deliver_what_is_new(client)
                    except ProblemError:  # an outage, which has been logged
                        seconds = FIRST_RETRY_SECONDS
                    await asyncio.sleep(seconds)

    async def _deliver_what_is_new(self, client: aiohttp.ClientSession) -> float:
        """Gives the seconds to wait before the next call."""
        ahead, self._ahead = self._ahead, None
        try:
            stretch = (ahead and await ahead) or await self._read(Mark(self._progress.position, self._progress.hash))
        except ProblemError as problem:
            if problem.code != "history_changed":
                raise
            return await self._note(Failure(why="The database has lost records that were delivered.", pauses=True))
        # Reading while deliveries are under way saves a fifth of the time.
        ahead = asyncio.create_task(self._read_ahead(stretch.end)) if stretch.has_more else None
        items: Sequence[Item] = stretch.items
        while items:
            batch = await self._fix_batch(items)
            if failure := await self._deliver(client, batch):
                return await self._note(failure)
            items = items[len(batch) :]
        self._progress = replace(self._progress, position=stretch.end.number, hash=stretch.end.hash)
        if self._progress != self._saved:
            await self._save()
        self._ahead = ahead
        return 0 if stretch.has_more else IDLE_SECONDS

    async def _read(self, after: Mark) -> Stretch:
        return await feed.read(self._reader, FEED, after, PAGE, self._webhook.types)

    async def _read_ahead(self, after: Mark) -> Stretch | None:
        with suppress(ProblemError):  # it is read again when it is needed
            return await self._read(after)
        return None

    async def _fix_batch(self, items: Sequence[Item]) -> Sequence[Item]:
        """A batch that was fixed before is saved again too, since that commit may not have reached the standby."""
        if (end := self._progress.batch_end) is None:
            end = deliveries.first_batch(items)[-1].mark.number
        self._progress = replace(self._progress, batch_end=end)
        await self._save()
        return [item for item in items if item.mark.number <= end]

    async def _deliver(self, client: aiohttp.ClientSession, batch: Sequence[Item]) -> Failure | None:
        if (secret := self._secret_of(self._webhook)) is None:
            return Failure(why="This server lacks the secrets that sign it. If they are lost, add the webhook again.")
        message = deliveries.message(self._webhook, self._progress.last_cursor, batch)
        failure = await _post(client, self._webhook.url, deliveries.headers(message, secret), message.body)
        if failure is None:
            end = batch[-1].mark
            self._progress = webhooks.Progress(position=end.number, hash=end.hash, last_cursor=message.cursor)
        return failure

    async def _note(self, failure: Failure) -> float:
        """Gives the seconds to wait before a retry."""
        log.warning("Webhook %s %s: %s", self._webhook.id, "is paused" if failure.pauses else "failed", failure.why)
        failures = self._progress.failures + 1
        error = f"{failure.why} It said {failure.said!r}" if failure.said else failure.why
        self._progress = replace(self._progress, failures=failures, last_error=error, paused=failure.pauses)
        await self._save()
        return 0 if failure.pauses else retry_seconds(failures if self._backs_off else 1)

    async def _save(self) -> None:
        if not await webhooks.save(self._pool, self._webhook.id, self._lease, self._progress):
            raise LeaseLostError
        self._saved = self._progress


def retry_seconds(failures: int) -> float:
    return float(min(FIRST_RETRY_SECONDS * 2 ** (failures - 1), LONGEST_RETRY_SECONDS))


def _proxy_for(url: str) -> str | None:
    """As HTTPS_PROXY and NO_PROXY say. aiohttp's `trust_env` would look again for each request, in a thread."""
    parts = urlsplit(url)
    is_direct = parts.hostname in ("localhost", "127.0.0.1", "::1") or proxy_bypass(parts.hostname or "")
    return None if is_direct else getproxies().get(parts.scheme)


async def _post(client: aiohttp.ClientSession, url: str, headers: dict[str, str], body: bytes) -> Failure | None:
    """The status decides, whatever becomes of the rest of the answer."""
    try:
        async with client.post(url, headers=headers, data=body, allow_redirects=False) as response:
            if 200 <= response.status < 300:
                return None
            said = b""
            with suppress(aiohttp.ClientError, TimeoutError):
                said = await response.content.read(QUOTED_BYTES)
            why = f"The receiver answered {response.status}."
            return Failure(why=why, said=said.decode(errors="replace"), pauses=response.status == HTTPStatus.GONE)
    except TimeoutError:
        return Failure(why=f"No answer within {ANSWER_SECONDS} seconds.")
    except (aiohttp.ClientConnectorError, aiohttp.ServerDisconnectedError) as error:  # these name the host at most
        return Failure(why=str(error))
    except (aiohttp.ClientError, OSError, ValueError) as error:
        return Failure(why=f"The request failed ({type(error).__name__}).")
