"""How many requests each player's tokens may make at one process."""

import asyncio

from msgspec import Struct

from polish_bank_api.errors import ProblemError
from polish_bank_api.timing.clock import Clock
from polish_bank_api.timing.limits import Limits

PER_SECOND = 20
BURST = 100


class _Bucket(Struct):
    full_at: float = 0
    last_refusal_at: float = 0


class RateLimits:
    def __init__(self, clock: Clock, limits: Limits) -> None:
        self._clock, self._limits = clock, limits
        self._buckets: dict[str, _Bucket] = {}

    async def admit(self, player: str) -> None:
        now, bucket = self._clock.monotonic(), self._buckets.setdefault(player, _Bucket())
        full_at = max(bucket.full_at, now) + 1 / PER_SECOND
        if full_at - now <= BURST / PER_SECOND:
            bucket.full_at = full_at
            return
        # A 429 costs time too. So one player's are spaced out, and a flood of them leaves the processor to others.
        due = max(bucket.last_refusal_at + 1 / PER_SECOND, now)
        bucket.last_refusal_at = min(due, now + self._limits.rate_limit_wait)
        await asyncio.sleep(bucket.last_refusal_at - now)
        detail = f"A player may make {PER_SECOND} requests a second. Nothing was stored: wait, and retry."
        raise ProblemError("too_many_requests", detail)

    def forget_the_idle(self) -> None:
        now = self._clock.monotonic()
        self._buckets = {player: bucket for player, bucket in self._buckets.items() if bucket.full_at > now}


def ration_used_up() -> ProblemError:
    """The log is never deleted, so a player may not fill it. The SQL function append() counts, for all processes."""
    detail = (
        "A player may have 60 a minute of refused commands, cash-outs, sit-outs, sit-ins and surrenders together. "
        "Nothing was stored."
    )
    return ProblemError("too_many_requests", detail, retry_after_seconds=60)
