"""Receipts and signed refusals: compact JWS, signed with Ed25519, that name a record by its hash."""

import base64
import hashlib
from collections.abc import Mapping
from functools import lru_cache
from typing import Any

import msgspec
from msgspec import UNSET, Struct
from nacl.bindings import crypto_sign, crypto_sign_BYTES, crypto_sign_seed_keypair
from nacl.exceptions import BadSignatureError
from nacl.signing import VerifyKey

from polish_bank import strict_json
from polish_bank.records import Head, canonical_json

_encode = msgspec.json.Encoder().encode

_ALGORITHMS = ("EdDSA", "Ed25519")  # RFC 9864 deprecates the first, but many JOSE libraries know no other

PublicKeys = Mapping[str, bytes]  # by `kid`


class Jwk(Struct, frozen=True, kw_only=True):
    """An Ed25519 public key (RFC 8037)."""

    kty: str = "OKP"
    crv: str = "Ed25519"
    use: str = "sig"
    alg: str = "EdDSA"
    kid: str
    x: str


class Jwks(Struct, frozen=True):
    """Every key that has ever signed a receipt here, retired ones included."""

    keys: list[Jwk]


class Refused(Struct, frozen=True, kw_only=True):
    command: str
    request: dict[str, Any]
    code: str
    occurred_at: str
    actor: str | None
    idempotency_key: str | None
    if_match: list[int] | None  # the versions that `If-Match` named


class SignedRefusal(Struct, frozen=True, kw_only=True):
    """A refused command, and the record that it was decided on. That is None if there was no table."""

    table_id: str | None
    version: int | None
    hash: str | None
    refused: Refused


Claim = Head | SignedRefusal  # what the operator signs: a receipt has the head that a command left


class UnknownKeyError(ValueError):
    def __init__(self, kid: str) -> None:
        super().__init__(f"names the key {kid[:40]!a}, which is not among the keys given")
        self.kid = kid


class _Header(Struct, frozen=True):
    alg: object
    kid: str
    crit: object = UNSET


class Signer:
    def __init__(self, secret: bytes) -> None:
        self.public_key, self._secret_key = crypto_sign_seed_keypair(secret)
        self.kid = fingerprint(self.public_key)[:12]

    def sign(self, claim: Claim) -> str:
        message = _signed_part(self.kid, claim)
        return f"{message}.{base64url(self.sign_bytes(message.encode()))}"

    def sign_bytes(self, message: bytes) -> bytes:
        return crypto_sign(message, self._secret_key)[:crypto_sign_BYTES]


def assemble_receipt(kid: str, head: Head, signature: str) -> str:
    """The receipt that `Signer.sign` gave, from the signature at its end."""
    return f"{_signed_part(kid, head)}.{signature}"


def _signed_part(kid: str, claim: Claim) -> str:
    return f"{_header(kid)}.{base64url(_encode(claim))}"


@lru_cache(maxsize=16)
def _header(kid: str) -> str:
    return base64url(canonical_json({"alg": "EdDSA", "kid": kid}))


def open_receipt(receipt: str, keys: PublicKeys, *, expected: Head | None = None) -> Claim:
    """What the receipt vouches for. Raises `ValueError`, with the cause, unless one of `keys` signed it.

    `expected` changes no result. It only saves parsing a receipt that says just that.
    """
    header, claim, signature = _parts(receipt, expected)
    if header.kid not in keys:
        raise UnknownKeyError(header.kid)
    try:
        VerifyKey(keys[header.kid]).verify(receipt.rpartition(".")[0].encode(), signature)
    except (BadSignatureError, ValueError):
        raise ValueError("has a signature that does not match") from None
    if header.alg not in _ALGORITHMS:
        raise ValueError("does not name the algorithm EdDSA")
    if header.crit is not UNSET:
        raise ValueError("depends on an extension (`crit`) that this verifier does not know")
    return claim


def claim_of(receipt: str) -> Claim:
    """What a receipt says that it vouches for, unchecked. Raises `ValueError` if it is not a receipt at all."""
    return _parts(receipt)[1]


def _parts(receipt: str, expected: Head | None = None) -> tuple[_Header, Claim, bytes]:
    try:
        header, payload, signature = receipt.split(".")
        claim = expected if expected and payload == base64url(_encode(expected)) else _read_claim(payload)
        return _read_header(header), claim, from_base64url(signature)
    except ValueError:
        raise ValueError("is not a well-formed receipt") from None


def _read_claim(text: str) -> Claim:
    fields = strict_json.parse(from_base64url(text).decode())
    if isinstance(fields, dict) and "refused" in fields:
        return msgspec.convert(fields, SignedRefusal)
    return msgspec.convert(fields, Head)


@lru_cache(maxsize=16)  # all receipts of one key have the same
def _read_header(text: str) -> _Header:
    return msgspec.convert(strict_json.parse(from_base64url(text).decode()), _Header)


def jwks(keys: PublicKeys) -> Jwks:
    return Jwks([Jwk(kid=kid, x=base64url(key)) for kid, key in keys.items()])


def fingerprint(public_key: bytes) -> str:
    """The key's RFC 7638 thumbprint."""
    members = {"crv": "Ed25519", "kty": "OKP", "x": base64url(public_key)}
    return base64url(hashlib.sha256(canonical_json(members)).digest())


def base64url(data: bytes) -> str:
    return base64.urlsafe_b64encode(data).rstrip(b"=").decode()


def from_base64url(text: str) -> bytes:
    """Only the one canonical spelling is read, so that no change to a receipt goes unseen."""
    data = base64.urlsafe_b64decode(text + "==")
    if base64url(data) != text:
        raise ValueError("not canonical base64url")
    return data
