"""Following a beacon through relays that publish late, hold requests and sit behind caches, as drand's do."""

import asyncio
from contextlib import asynccontextmanager, closing
from datetime import timedelta

import httpx
import pytest

from polish_bank_api.beacon.follower import Follower
from polish_bank_api.beacon.private import PrivateBeacon
from polish_bank_api.timing.clock import Clock
from polish_bank_api.timing.limits import Limits
from tests.parts.clocks import ManualTime
from tests.relay import DRANDS_DELAY, Relay

PRIVATE = PrivateBeacon(b"as slow as can be", period=15)
BEACON = PRIVATE.beacon


@pytest.fixture
def time():
    """Two seconds after a round was due."""
    time = ManualTime()
    time.now = BEACON.published_at(BEACON.latest_round_at(time.now)) + timedelta(seconds=2)
    return time


async def until(condition):
    async with asyncio.timeout(30):
        while not condition():  # noqa: ASYNC110
            await asyncio.sleep(0.005)


@asynccontextmanager
async def in_touch(time, *relays, **limits):
    follower = Follower(BEACON, [relay.url for relay in relays], Clock(given=time), Limits(**limits))
    try:
        follower.keep_following()
        await until(lambda: follower.newest)
        yield follower
    finally:
        await follower.close()


@pytest.mark.parametrize(("holds", "most_requests"), [(True, 1), (False, 2)])
def test_a_round_that_is_late_takes_one_request_or_two(time, holds, most_requests):
    async def follow(relay):
        async with in_touch(time, relay, beacon_look_interval=0.005) as follower:
            for round in range(follower.newest + 1, follower.newest + 4):
                relay.asked.clear()
                time.now = BEACON.published_at(round) - timedelta(seconds=1.1)
                await until(lambda: relay.asked)
                for _ in range(10):  # to 0.9 s after it is due, while a table keeps asking for it
                    assert follower.signature(round) is None
                    await asyncio.sleep(0.02)
                    time.wait(0.2)
                await until(lambda round=round: follower.signature(round))
                assert relay.asked in [[str(round)] * count for count in range(1, most_requests + 1)]

    with closing(Relay(time, PRIVATE, late_by=DRANDS_DELAY, holds=holds)) as relay:
        asyncio.run(follow(relay))


def test_neither_a_cached_404_nor_a_cached_latest_hides_a_round(time):
    round = BEACON.latest_round_at(time()) + 1

    async def follow(relay):
        async with in_touch(time, relay) as follower:
            assert follower.newest == round + 1
            await until(lambda: follower.signature(round))

    with closing(Relay(time, PRIVATE, late_by=DRANDS_DELAY, holds=False)) as relay:
        stranger = httpx.Client(base_url=f"{relay.url}/public/", trust_env=False)
        assert stranger.get(str(round)).status_code == 404
        time.now = BEACON.published_at(round + 1)
        assert stranger.get("latest").json()["round"] == round
        time.wait(2)
        assert (stranger.get(str(round)).status_code, stranger.get("latest").json()["round"]) == (404, round)
        asyncio.run(follow(relay))


def test_a_relay_that_says_retry_after_is_left_alone(time):
    async def follow(busy, sound):
        async with in_touch(time, busy, sound, relay_retry=0) as follower:
            await until(lambda: busy.asked)
            for round in range(follower.newest + 1, follower.newest + 4):
                time.now = BEACON.published_at(round)
                await until(lambda round=round: follower.signature(round))

    with closing(Relay(time, PRIVATE)) as busy, closing(Relay(time, PRIVATE)) as sound:
        busy.fault = "busy"
        asyncio.run(follow(busy, sound))
        assert busy.asked == ["latest"]


def test_callers_who_wait_for_a_round_do_no_work_until_one_arrives(time):
    looks = []

    async def follow(relay):
        async with in_touch(time, relay, beacon_wait=30) as follower:
            round = follower.newest + 1

            def has_come():
                looks.append(round)
                return follower.signature(round)

            waiting = asyncio.gather(*(follower.wait_until(has_come) for _ in range(100)))
            time.now = BEACON.published_at(round) - timedelta(seconds=1)
            await until(lambda: str(round) in relay.asked)
            time.wait(1)
            await waiting

    with closing(Relay(time, PRIVATE)) as relay:
        asyncio.run(follow(relay))
    assert len(looks) == 2 * 100
