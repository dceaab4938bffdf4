"""A drand beacon: when each of its rounds is published, and whether a signature is that round's."""

import hashlib
import re
from datetime import UTC, datetime, timedelta
from functools import lru_cache
from typing import Annotated

from msgspec import Meta, Struct
from py_arkworks_bls12381 import GT, G1Point, G2Point

from polish_bank.values import MAX_EXACT

BeaconRound = Annotated[int, Meta(ge=1, le=MAX_EXACT, description="Game 3: the beacon's round that gives the cards.")]
BeaconSignature = Annotated[str, Meta(description="Game 3: the beacon's signature of that round, as lower-case hex.")]

_HASH_TAG = b"BLS_SIG_BLS12381G1_XMD:SHA-256_SSWU_RO_NUL_"
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
# An audit meets each signature again at every table that used it. This is four and a half days of quicknet's.
_REMEMBERED_CHECKS = 2**17


class Beacon(Struct, frozen=True):
    """A drand chain. Its round `n` is published at `genesis_time` + (`n` - 1) * `period`."""

    public_key: Annotated[str, Meta(pattern=r"^[0-9a-f]{192}\Z", description="A compressed BLS12-381 G2 point.")]
    genesis_time: Annotated[int, Meta(ge=0, le=2**32, description="In seconds since 1970.")]
    period: Annotated[int, Meta(ge=1, le=3600, description="In seconds.")]

    def published_at(self, round: int) -> datetime:
        return _EPOCH + timedelta(seconds=self.genesis_time + (round - 1) * self.period)

    def latest_round_at(self, moment: datetime) -> int:
        return (moment - self.published_at(1)) // timedelta(seconds=self.period) + 1

    def first_round_from(self, moment: datetime) -> int:
        """The first that is published at that moment or later."""
        return max(1, self.latest_round_at(moment - timedelta.resolution) + 1)

    def has_signed(self, round: int, signature: str) -> bool:
        is_well_formed = 0 < round <= MAX_EXACT and re.fullmatch("[0-9a-f]{96}", signature)
        return bool(is_well_formed) and _is_signature(self.public_key, round, signature)

    @property
    def has_usable_key(self) -> bool:
        return _key_point(self.public_key) is not None


# The League of Entropy's. Compare it whole: its key with a later `genesis_time` would deal from public rounds.
QUICKNET = Beacon(
    public_key="83cf0f2896adee7eb8b5f01fcad3912212c437e0073e911fb90022d3e760183c8c4b450b6a0a6c3ac6a5776a2d1064510d"
    "1fec758c921cc22b0e17e63aaf4bcb5ed66304de9cf809bd274ca73bab4af5a6e9c76a4bc09e76eae8991ef5ece45a",
    genesis_time=1692803367,
    period=3,
)
WAIT_FOR_BEACON = timedelta(hours=1)  # after its cards are due, before a round with bets may be called off
QUICKNET_HOSTS = (
    "https://api.drand.sh",
    "https://api2.drand.sh",
    "https://api3.drand.sh",
    "https://drand.cloudflare.com",
)


def seed_of(signature: str) -> bytes:
    return hashlib.sha256(bytes.fromhex(signature)).digest()


def message_of(round: int) -> G1Point:
    """What a beacon signs."""
    return G1Point.hash_to_curve(hashlib.sha256(round.to_bytes(8, "big")).digest(), _HASH_TAG)


@lru_cache(maxsize=16)
def _key_point(public_key: str) -> G2Point | None:
    try:
        point = G2Point.from_compressed_bytes(bytes.fromhex(public_key))
    except ValueError:
        return None
    return None if point == G2Point.identity() else point


@lru_cache(maxsize=_REMEMBERED_CHECKS)
def _is_signature(public_key: str, round: int, signature: str) -> bool:
    """A point outside the subgroup, or in a second encoding, could pass the pairing and yet give other cards."""
    try:
        point = G1Point.from_compressed_bytes(bytes.fromhex(signature))  # which checks the subgroup
    except ValueError:
        return False
    if (key := _key_point(public_key)) is None or point.to_compressed_bytes().hex() != signature:
        return False
    return GT.pairing_check([point, -message_of(round)], [G2Point(), key])
