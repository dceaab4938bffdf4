"""What the dealer needs of a beacon, from the relays or from a sandbox's own."""

import secrets
from datetime import datetime
from functools import partial
from typing import Protocol

import msgspec

from polish_bank import Table
from polish_bank.beacon import Beacon
from polish_bank_api.beacon.choice import BeaconChoice
from polish_bank_api.beacon.follower import Follower
from polish_bank_api.beacon.news import BeaconNews
from polish_bank_api.beacon.private import PrivateBeacon
from polish_bank_api.crowds import SharedWork
from polish_bank_api.postgres.pool import Pool
from polish_bank_api.postgres.queries import commit_lazily
from polish_bank_api.timing.clock import Clock
from polish_bank_api.timing.limits import Limits


class BeaconSource(Protocol):
    for_new_tables: Beacon

    async def news(self, beacon: Beacon, table: Table, now: datetime) -> BeaconNews:
        """As much as a plan for that table needs."""

    def signature(self, beacon: Beacon, round: int) -> str | None:
        """None until it has come. Keep asking for as long as it is wanted."""

    async def get_in_touch(self, beacon: Beacon, round: int | None = None) -> None:
        """Wait a few seconds at most: for that round, or else until bets can be taken."""


class Relays:
    """One follower for each beacon. There is more than one only if older tables have another than new ones get."""

    def __init__(self, choice: BeaconChoice, pool: Pool, clock: Clock, limits: Limits) -> None:
        self.for_new_tables, self._relays, self._pool = choice.beacon, choice.relays, pool
        self._clock, self._limits = clock, limits
        self._followers: dict[Beacon, Follower] = {}
        self._out_of_touch: set[Beacon] = set()  # at the latest tick
        self._noting = SharedWork(at_once=1)

    @property
    def lag_seconds(self) -> float:
        return max((each.lag_seconds for each in self._followers.values()), default=0)

    async def news(self, beacon: Beacon, table: Table, now: datetime) -> BeaconNews:
        follower, lost_at = self._follower(beacon), None
        if table.deadline and table.deadline <= now:
            if follower.is_starting:
                await self.get_in_touch(beacon)
            query = "SELECT max(lost_at) FROM beacon_contact WHERE beacon = %s"
            [[lost_at]] = await self._pool.fetch(query, [_name(beacon)])
        round = table.beacon_round if table.deals_at and table.deals_at <= now else None
        signature = round and follower.signature(round)
        return BeaconNews(
            beacon=beacon,
            signatures={round: signature} if round and signature else {},
            newest_round=follower.newest,
            why_out_of_touch=follower.why_out_of_touch(),
            lost_at=lost_at,
        )

    def signature(self, beacon: Beacon, round: int) -> str | None:
        return self._follower(beacon).signature(round)

    async def get_in_touch(self, beacon: Beacon, round: int | None = None) -> None:
        follower = self._follower(beacon)
        await follower.wait_until(lambda: follower.signature(round) if round else not follower.why_out_of_touch())
        if follower.why_out_of_touch():  # before any player is turned away for it
            await self._noting.run(beacon, partial(self._note_loss, beacon))

    async def tick(self) -> None:
        """Tell the other processes of a loss. The first moment of following is none: nobody has waited yet."""
        lost = {beacon for beacon, each in self._followers.items() if each.is_following and each.why_out_of_touch()}
        lasting, self._out_of_touch = lost & self._out_of_touch, lost
        for beacon in lasting:
            await self._note_loss(beacon)

    async def close(self) -> None:
        for follower in self._followers.values():
            await follower.close()

    def _follower(self, beacon: Beacon) -> Follower:
        if beacon not in self._followers:
            self._followers[beacon] = Follower(beacon, self._relays, self._clock, self._limits)
        self._followers[beacon].keep_following()
        return self._followers[beacon]

    async def _note_loss(self, beacon: Beacon) -> None:
        query = """
            INSERT INTO beacon_contact VALUES (%s, %s)
            ON CONFLICT (beacon) DO UPDATE SET lost_at = greatest(beacon_contact.lost_at, excluded.lost_at)"""
        await commit_lazily(self._pool, query, [_name(beacon), self._clock.now()])


class SandboxBeacon:
    """It needs no network, and has every round ready."""

    def __init__(self) -> None:
        self.private = PrivateBeacon(secrets.token_bytes(32), period=1)
        self.for_new_tables = self.private.beacon

    async def news(self, beacon: Beacon, table: Table, now: datetime) -> BeaconNews:
        round = table.beacon_round
        return BeaconNews(beacon=beacon, signatures={round: self.signature(beacon, round)} if round else {})

    def signature(self, beacon: Beacon, round: int) -> str:
        return self.private.sign(round)

    async def get_in_touch(self, beacon: Beacon, round: int | None = None) -> None:
        pass


def _name(beacon: Beacon) -> str:
    return msgspec.json.encode(beacon).decode()
