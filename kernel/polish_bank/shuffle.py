"""Seeds, and the pack that follows from one. A verifier in any language must get the same cards."""

import hashlib
import hmac
from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import chain, count
from typing import Protocol

import msgspec
from msgspec import Struct

from polish_bank.cards import PACKS, Card, Pack

NONCE_BYTES = 16

# Each step of a Fisher-Yates shuffle: the place to fill, the cards to choose from, and the bytes that choose fairly.
# Bytes past the last whole multiple of the choices would favour the low draws.
_DRAWS = {pack: [(choices - 1, choices, 256 - 256 % choices) for choices in range(pack, 1, -1)] for pack in PACKS}


class Seeds(Protocol):
    """Where `decide` gets its seeds: a secret key when playing, the record when auditing."""

    def commit(self, table_id: str, round: int) -> tuple[str, str]:
        """The `commitment` and the `seed_ref` of a new seed."""

    def reveal(self, table_id: str, round: int, seed_ref: str) -> bytes | None:
        """The seed that `seed_ref` names, or None if its key is lost."""


class KeyedSeeds(Struct, frozen=True):
    """Seeds derived from secret keys, so that none need be stored. New rounds use the last key."""

    keys: Mapping[str, bytes]
    random_bytes: Callable[[int], bytes]

    def __repr__(self) -> str:
        return f"KeyedSeeds({list(self.keys)})"

    def commit(self, table_id: str, round: int) -> tuple[str, str]:
        *_, key_id = self.keys
        seed_ref = f"{key_id}.{self.random_bytes(NONCE_BYTES).hex()}"
        return commitment(_derive(self.keys[key_id], table_id, round, seed_ref)), seed_ref

    def reveal(self, table_id: str, round: int, seed_ref: str) -> bytes | None:
        key = self.keys.get(seed_key_id(seed_ref))
        return None if key is None else _derive(key, table_id, round, seed_ref)


def seed_key_id(seed_ref: str) -> str:
    return seed_ref.rpartition(".")[0]


def commitment(seed: bytes) -> str:
    return hashlib.sha256(seed).hexdigest()


def shuffle(pack: Pack, seed: bytes, table_id: str, round: int, entropy: Sequence[str | None]) -> list[Card]:
    """The pack before the cut, top card first. `entropy` is each bet's, in order, and then the cut's."""
    stream = _random_bytes(_mac(seed, ["polish-bank/shuffle/1", table_id, round, entropy]))
    cards = list(PACKS[pack])
    for last, choices, fair_bytes in _DRAWS[pack]:
        for byte in stream:
            if byte < fair_bytes:
                drawn = byte % choices
                cards[last], cards[drawn] = cards[drawn], cards[last]
                break
    return cards


def _derive(key: bytes, table_id: str, round: int, seed_ref: str) -> bytes:
    return _mac(key, ["polish-bank/seed/1", table_id, round, seed_ref])


def _mac(key: bytes, message: list[object]) -> bytes:
    return _hmac(key, msgspec.json.encode(message))


def _random_bytes(key: bytes) -> Iterator[int]:
    return chain.from_iterable(_hmac(key, counter.to_bytes(4, "big")) for counter in count())


def _hmac(key: bytes, message: bytes) -> bytes:
    """Unlike `hmac.digest`, this keeps the interpreter's lock, which a server's other threads would take each time."""
    return hmac.new(key, message, "sha256").digest()
