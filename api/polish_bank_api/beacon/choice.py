"""Which beacon new tables use, and where to ask for its rounds."""

from collections.abc import Mapping, Sequence
from urllib.parse import urlsplit

import msgspec
from msgspec import Struct

from polish_bank.beacon import QUICKNET, QUICKNET_HOSTS, Beacon

_QUICKNET_CHAIN = "52db9ba70e0cc0f6eaf7803dd07447a1f5477735fd3f661792ba94600c84e971"
LONGEST_PERIOD = 15  # a process must always hold a round from the last 30 s


class BeaconChoice(Struct, frozen=True):
    beacon: Beacon = QUICKNET
    relays: tuple[str, ...] = tuple(f"{host}/{_QUICKNET_CHAIN}" for host in QUICKNET_HOSTS)


def choose(beacon: Beacon | Mapping[str, object] | None, urls: str | Sequence[str] | None) -> BeaconChoice:
    """What is not given is quicknet's. Raises `ValueError`, with the cause."""
    chosen = QUICKNET if beacon is None else msgspec.convert(msgspec.to_builtins(beacon), Beacon)
    if not chosen.has_usable_key:
        raise ValueError("the beacon's `public_key` is not a BLS12-381 G2 point")
    if chosen.period > LONGEST_PERIOD:
        raise ValueError(f"the beacon's `period` must be at most {LONGEST_PERIOD} seconds")
    given = urls.split(",") if isinstance(urls, str) else urls or ()
    relays = tuple(dict.fromkeys(url.strip().rstrip("/") for url in given if url.strip()))
    for relay in map(urlsplit, relays):
        if (
            relay.scheme not in ("http", "https")
            or not relay.hostname
            or relay.query
            or relay.username
            or relay.port == 0
        ):
            raise ValueError("a relay's address must be an http or https URL, with no query or password")
    if not relays and chosen != QUICKNET:
        raise ValueError("a beacon other than quicknet needs the addresses of its relays")
    return BeaconChoice(chosen, relays) if relays else BeaconChoice()
