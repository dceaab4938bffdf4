"""What the dealer needs of a beacon, from the relays or from a sandbox's own."""

import secrets
from collections.abc import Callable
from datetime import datetime
from functools import partial
from typing import Protocol

import msgspec

from polish_bank import Table
from polish_bank.beacon import Beacon
from polish_bank_api.beacon.choice import BeaconChoice
from polish_bank_api.beacon.follower import Follower
from polish_bank_api.beacon.private import PrivateBeacon
from polish_bank_api.crowds import SharedWork
from polish_bank_api.postgres.pool import Pool
from polish_bank_api.postgres.queries import commit_lazily

TICK_SECONDS = 0.25


class BeaconSource(Protocol):
    for_new_tables: Beacon

    def why_no_bets(self, beacon: Beacon, round: int | None = None) -> str | None:
        """Why it is not safe to take bets now, on that round if one is named."""

    def signature(self, beacon: Beacon, round: int) -> str | None:
        """None until it has come. Keep asking for as long as it is wanted."""

    async def get_in_touch(self, beacon: Beacon, round: int | None = None) -> None:
        """Wait a few seconds at most: for that round, or else until bets can be taken."""

    async def lost_touch_in_turn(self, beacon: Beacon, table: Table) -> bool:
        """Whether any process was out of touch at some time in the table's turn."""


class Relays:
    """One follower for each beacon. There is more than one only if older tables have another than new ones get."""

    def __init__(self, choice: BeaconChoice, pool: Pool, now: Callable[[], datetime]) -> None:
        self.for_new_tables, self._relays, self._pool, self._now = choice.beacon, choice.relays, pool, now
        self._followers: dict[Beacon, Follower] = {}
        self._out_of_touch: set[Beacon] = set()  # at the latest tick
        self._noting = SharedWork(at_once=1)

    @property
    def lag_seconds(self) -> float:
        return max((each.lag_seconds for each in self._followers.values()), default=0)

    def why_no_bets(self, beacon: Beacon, round: int | None = None) -> str | None:
        follower = self._follower(beacon)
        if round is not None and follower.newest >= round:
            return "The beacon has published this round's cards already."
        return follower.why_out_of_touch()

    def signature(self, beacon: Beacon, round: int) -> str | None:
        return self._follower(beacon).signature(round)

    async def get_in_touch(self, beacon: Beacon, round: int | None = None) -> None:
        follower = self._follower(beacon)
        await follower.wait_until(lambda: follower.signature(round) if round else not follower.why_out_of_touch())
        if follower.why_out_of_touch():  # before any player is turned away for it
            await self._noting.run(beacon, partial(self._note_loss, beacon))

    async def lost_touch_in_turn(self, beacon: Beacon, table: Table) -> bool:
        if self._follower(beacon).is_starting:
            await self.get_in_touch(beacon)
        query = "SELECT FROM beacon_contact WHERE beacon = %s AND lost_at >= %s"
        return bool(self.why_no_bets(beacon) or await self._pool.fetch(query, [_name(beacon), table.turn_began]))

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
            self._followers[beacon] = Follower(beacon, self._relays, self._now)
        self._followers[beacon].keep_following()
        return self._followers[beacon]

    async def _note_loss(self, beacon: Beacon) -> None:
        """By Postgres's time if that is later, since the fault may be that this clock is slow."""
        query = """
            INSERT INTO beacon_contact VALUES (%s, greatest(%s, clock_timestamp()))
            ON CONFLICT (beacon) DO UPDATE SET lost_at = greatest(beacon_contact.lost_at, excluded.lost_at)"""
        await commit_lazily(self._pool, query, [_name(beacon), self._now()])


class SandboxBeacon:
    """It needs no network, and has every round ready."""

    def __init__(self) -> None:
        self.private = PrivateBeacon(secrets.token_bytes(32), period=1)
        self.for_new_tables = self.private.beacon
        self.excused: set[str] = set()  # the tables whose clocks the sandbox is moving on, to find a winner

    def why_no_bets(self, beacon: Beacon, round: int | None = None) -> str | None:
        return None

    def signature(self, beacon: Beacon, round: int) -> str:
        return self.private.sign(round)

    async def get_in_touch(self, beacon: Beacon, round: int | None = None) -> None:
        pass

    async def lost_touch_in_turn(self, beacon: Beacon, table: Table) -> bool:
        return table.id in self.excused


def _name(beacon: Beacon) -> str:
    return msgspec.json.encode(beacon).decode()
