"""Keeping the followers close behind the feed. Every process tries, and the saved position lets only one step in."""

import logging
import time

import psycopg

from polish_bank_api.errors import ProblemError
from polish_bank_api.postgres.connect import cause
from polish_bank_api.postgres.pool import Pool, Reader
from polish_bank_api.projections import FOLLOWERS, contract
from polish_bank_api.projections.contract import Follower, Positions

log = logging.getLogger(__name__)

TICK_SECONDS = 1
RETRY_DAMAGED_SECONDS = 30
LONGEST_TAIL = 20_000  # records that a request will read beyond a follower's position


class Following:
    def __init__(self, pool: Pool) -> None:
        self._pool = pool
        self._set_aside: dict[str, float] = {}  # until when

    async def tick(self) -> None:
        """They take turns, a page each, so that a long catch-up of one delays no other."""
        behind = [each for each in FOLLOWERS if self._set_aside.get(each.NAME, 0) <= time.monotonic()]
        while behind:
            behind = [each for each in behind if await self._step(each)]

    async def _step(self, follower: Follower) -> bool:
        try:
            return await step(self._pool, follower)
        except ProblemError:  # an outage or a lock, which has been logged
            return False
        except (ValueError, psycopg.Error) as error:
            why = cause(error) if isinstance(error, psycopg.Error) else error
            log.error("The look-up `%s` is stuck: %s. Run an audit.", follower.NAME, why)
            self._set_aside[follower.NAME] = time.monotonic() + RETRY_DAMAGED_SECONDS
            return False


async def step(pool: Pool, follower: Follower) -> bool:
    """Advance by a page, if this role may, and say whether to go on at once."""
    status = await contract.status(pool, follower.NAME)
    if not status.may_advance:
        return False
    if not status.is_intact:
        log.error(
            "Records that the look-up `%s` had seen are gone or changed. It starts again. Run an audit.", follower.NAME
        )
        await contract.start_again(pool, follower)
    page = next(status.tail.pages(), None)
    return page is not None and await contract.advance(pool, follower, page) and page != status.tail


async def catch_up(pool: Pool, follower: Follower) -> None:
    """For the command line, since no server may be running. A query reads whatever tail is left."""
    try:
        while await step(pool, follower):
            pass
    except ValueError as error:
        raise damaged(error) from None


async def tail_of(reader: Reader, follower: Follower, *, patient: bool = False) -> Positions:
    """What a query must read for itself. Unless it is `patient`, that must not be long."""
    tail = (await contract.status(reader, follower.NAME)).tail
    if len(tail) > LONGEST_TAIL and not patient:
        detail = f"The server is still indexing the history, and has {len(tail):,} records to go. Retry later."
        raise ProblemError("unavailable", detail)
    return tail


def damaged(error: ValueError) -> ProblemError:
    return ProblemError("table_unreadable", f"The history is damaged: {error}. Its operator should run an audit.")
