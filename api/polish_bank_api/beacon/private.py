"""A beacon whose secret we hold, for the sandbox and the simulator. Every verifier flags its rounds."""

import hashlib
from functools import lru_cache

from py_arkworks_bls12381 import G2Point, Scalar

from polish_bank.beacon import Beacon, message_of


class PrivateBeacon:
    def __init__(self, secret: bytes, *, period: int) -> None:
        self._scalar = Scalar.from_be_bytes_mod_order(hashlib.sha512(secret).digest())
        self.beacon = Beacon((G2Point() * self._scalar).to_compressed_bytes().hex(), genesis_time=0, period=period)
        self.sign = lru_cache(maxsize=2**16)(self._sign)

    def _sign(self, round: int) -> str:
        return (message_of(round) * self._scalar).to_compressed_bytes().hex()
