"""A process's connections to Postgres, by use. No use can take another's, so a crowd leaves play its own."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from polish_bank_api.postgres.line import Line
from polish_bank_api.postgres.pool import DatabaseUrl, Pool
from polish_bank_api.timing.limits import Limits

STREAM_READS = 2  # at once, besides the poller's


class Pools:
    def __init__(self, url: DatabaseUrl, limits: Limits) -> None:
        self.commits = Line(url, limits, use="commits")
        self.play = Pool(url, 3, limits, use="play")  # what commands, the clock and readiness read
        self.api_keys = Pool(url, 1, limits, use="keys")
        self.reads = Pool(url, 6, limits, use="reads", kept_open=0)
        self.streams = Pool(url, STREAM_READS + 1, limits, use="streams", kept_open=0)
        self.checkpoints = Pool(url, 1, limits, use="checkpoints", kept_open=0)

    @asynccontextmanager
    async def open(self) -> AsyncIterator[None]:
        async with self.commits, self.play, self.api_keys, self.reads, self.streams, self.checkpoints:
            yield
