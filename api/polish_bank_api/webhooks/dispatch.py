"""Which webhooks this process delivers. Each has a task of its own, so that no receiver can hold up another."""

import asyncio
import logging
from contextlib import suppress
from functools import partial

from polish_bank_api.access.secrets import Secrets
from polish_bank_api.errors import ProblemError
from polish_bank_api.postgres.pool import Pool
from polish_bank_api.postgres.queries import Reader
from polish_bank_api.timing.limits import Limits
from polish_bank_api.webhooks import deliveries, storage
from polish_bank_api.webhooks.retry_loop import Courier

log = logging.getLogger(__name__)


class Dispatch:
    def __init__(
        self, *, pool: Pool, reader: Reader, secrets: Secrets, limits: Limits, fixed_secret: str | None, backs_off: bool
    ) -> None:
        self._pool, self._secrets, self._limits, self._fixed_secret = pool, secrets, limits, fixed_secret
        self._new_courier = partial(Courier, pool=pool, reader=reader, limits=limits, backs_off=backs_off)
        self._couriers: dict[str, asyncio.Task[None]] = {}  # by lease

    async def tick(self) -> None:
        """Renew this process's leases, and take over from any process that has not renewed its own."""
        for lease, task in list(self._couriers.items()):
            if task.done():  # its lease runs out, and then a new courier starts from what was saved
                del self._couriers[lease]
                if error := task.exception():
                    log.error("A webhook's delivery broke down", exc_info=error)
        self._secrets.refresh()
        generations = self._secrets.generations  # a webhook that this process cannot sign is left to one that can
        leased = await storage.lease(self._pool, self._couriers, generations, self._limits.webhook_lease)
        for lease in self._couriers.keys() - leased.keys():
            self._couriers.pop(lease).cancel()
        for lease in leased.keys() - self._couriers.keys():
            webhook = leased[lease]
            own_secret = deliveries.secret_of(generations[webhook.generation], webhook.id, webhook.url)
            courier = self._new_courier(webhook, lease, secret=self._fixed_secret or own_secret)
            self._couriers[lease] = asyncio.create_task(courier.run())

    async def aclose(self) -> None:
        """Stop delivering, and let another process take over at once."""
        if not self._couriers:
            return
        for task in self._couriers.values():
            task.cancel()
        await asyncio.wait(self._couriers.values(), timeout=self._limits.stop_wait)
        with suppress(ProblemError):
            await storage.release(self._pool, self._couriers)
