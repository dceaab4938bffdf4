"""Delivering to one receiver: in order, one batch at a time, until each is accepted."""

import asyncio
import logging
import random
from collections.abc import Sequence
from contextlib import closing, suppress

import msgspec
from msgspec.structs import replace

from polish_bank.bookkeeping import CROSSING_TYPES
from polish_bank_api.errors import ProblemError
from polish_bank_api.feed import pages, transfers
from polish_bank_api.feed.pages import FEED, Mark, Stretch
from polish_bank_api.postgres.pool import Pool
from polish_bank_api.postgres.queries import Reader
from polish_bank_api.timing.limits import Limits
from polish_bank_api.webhooks import deliveries, storage
from polish_bank_api.webhooks.deliveries import Item
from polish_bank_api.webhooks.sending import Failure, Sender
from polish_bank_api.webhooks.storage import Webhook

log = logging.getLogger(__name__)

PAGE = 500
JITTER = 0.2  # of a wait


class LeaseLostError(Exception):
    """Another process delivers now, or the operator has changed the webhook."""


class Courier:
    def __init__(
        self, webhook: Webhook, lease: str, *, pool: Pool, reader: Reader, limits: Limits, secret: str, backs_off: bool
    ) -> None:
        self._webhook, self._lease, self._backs_off = webhook, lease, backs_off
        self._pool, self._reader, self._limits, self._secret = pool, reader, limits, secret
        self._sender = Sender(webhook.url, limits)
        self._progress = self._saved = webhook.progress
        self._ahead: asyncio.Task[Stretch | None] | None = None

    async def run(self) -> None:
        """Until the webhook is paused, or the lease is lost."""
        with closing(self._sender), suppress(LeaseLostError):
            while not self._saved.paused:
                try:
                    seconds = await self._deliver_what_is_new()
                except ProblemError:  # an outage, which has been logged
                    seconds = self._limits.webhook_first_retry
                await asyncio.sleep(seconds)

    async def _deliver_what_is_new(self) -> float:
        """Gives the seconds to wait before the next call."""
        ahead, self._ahead = self._ahead, None
        try:
            stretch = (ahead and await ahead) or await self._read(Mark(self._progress.position, self._progress.hash))
            items = await self._items_in(stretch)
        except ProblemError as problem:
            if problem.code == "table_unreadable":  # no transfer may be skipped
                return await self._note(Failure(why=problem.detail))
            if problem.code != "history_changed":
                raise
            return await self._note(Failure(why="The database has lost records that were delivered.", pauses=True))
        # Reading while deliveries are under way saves a fifth of the time.
        ahead = asyncio.create_task(self._read_ahead(stretch.end)) if stretch.has_more else None
        while items:
            batch = await self._fix_batch(items)
            if failure := await self._deliver(batch):
                return await self._note(failure)
            items = items[len(batch) :]
        self._progress = replace(self._progress, position=stretch.end.number, hash=stretch.end.hash)
        if self._progress != self._saved:
            await self._save()
        self._ahead = ahead
        return 0 if stretch.has_more else self._limits.webhook_idle

    async def _read(self, after: Mark) -> Stretch:
        types = CROSSING_TYPES if self._webhook.transfers else self._webhook.types
        return await pages.read(self._reader, FEED, after, PAGE, types)

    async def _items_in(self, stretch: Stretch) -> Sequence[Item]:
        if not self._webhook.transfers:
            return [Item(each.mark, each.stored.record) for each in stretch.items]
        found = await transfers.among(self._reader, stretch.items)
        return [Item(mark, msgspec.json.encode(transfer)) for mark, transfer in found.items()]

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

    async def _deliver(self, batch: Sequence[Item]) -> Failure | None:
        message = deliveries.message(self._webhook, self._progress.last_cursor, batch)
        failure = await self._sender.post(deliveries.headers(message, self._secret), message.body)
        if failure is None:
            end = batch[-1].mark
            self._progress = storage.Progress(position=end.number, hash=end.hash, last_cursor=message.cursor)
        return failure

    async def _note(self, failure: Failure) -> float:
        """Gives the seconds to wait before a retry."""
        log.warning("Webhook %s %s: %s", self._webhook.id, "is paused" if failure.pauses else "failed", failure.why)
        failures = self._progress.failures + 1
        error = f"{failure.why} It said {failure.said!r}" if failure.said else failure.why
        self._progress = replace(self._progress, failures=failures, last_error=error, paused=failure.pauses)
        await self._save()
        if failure.pauses:
            return 0
        return retry_seconds(self._limits, failures if self._backs_off else 1, failure.retry_after)

    async def _save(self) -> None:
        if not await storage.save(self._pool, self._webhook.id, self._lease, self._progress):
            raise LeaseLostError
        self._saved = self._progress


def retry_seconds(limits: Limits, failures: int, retry_after: float = 0) -> float:
    """The jitter keeps webhooks that failed together from coming back together. It never cuts `Retry-After` short."""
    backoff = min(limits.webhook_first_retry * 2 ** (failures - 1), limits.webhook_longest_retry)
    wait = max(backoff * random.uniform(1 - JITTER, 1), retry_after * random.uniform(1, 1 + JITTER))
    return float(min(wait, limits.webhook_longest_retry))
