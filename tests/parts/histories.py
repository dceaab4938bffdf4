"""A history of several days, and projections that follow it only when a test says so."""

import asyncio
import random
from datetime import timedelta

from polish_bank.records import timestamp
from polish_bank_api.postgres.pool import Pool
from polish_bank_api.projections import following
from polish_bank_api.timing.clock import Clock
from polish_bank_api.timing.limits import DEFAULT_LIMITS
from tests.parts.clocks import ManualTime


def follow(bank):
    async def tick():
        async with Pool(bank.url, 2, DEFAULT_LIMITS, use="tests") as pool:
            await following.Following(pool, Clock(), DEFAULT_LIMITS).tick()

    asyncio.run(tick())


def _play_for_days(server, time, rng, tables, turns):
    for _ in range(turns):
        rng.choice(tables).play_at_random(rng.randrange(1, 12), seed=rng.random())
        time.wait(rng.choice([0, 0.001, 5, 700, 20_000]))
        server.tick()


def play_for_a_week(bank):
    """Both games over several days, of which the projections have seen the first part. It gives times of note."""
    time, rng = ManualTime(), random.Random(1)
    server = bank.app(now=time)
    house = {"game": "polish_bank/2", "rake_bps": 5000, "max_bank_rounds": 2, "turn_seconds": 30_000}
    tables = [server.table(deposit=20, **rules) for rules in ({}, {"unit": "EUR"}, house, house | {"unit": "EUR"})]
    _play_for_days(server, time, rng, tables, 70)
    while not bank.sql("SELECT 1 FROM events WHERE (record #>> '{event,rake}')::int > 0"):  # the cards decide that
        _play_for_days(server, time, rng, tables, 5)
    follow(bank)
    _play_for_days(server, time, rng, tables, 25)
    tables[2].do("close_table")
    times = sorted({record["occurred_at"] for record in server.pages("/v1/events", limit=1000)[0]})
    return server, [*times, *(f"{each[:10]}T00:00:00.000Z" for each in times), timestamp(time.now + timedelta(days=9))]
