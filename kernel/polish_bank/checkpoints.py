"""Checkpoints: the size and root of the feed's Merkle tree, as a C2SP `tlog-checkpoint` in a `signed-note`."""

import base64
import hashlib
import json
import re
from collections.abc import Iterator

from msgspec import Struct
from nacl.exceptions import BadSignatureError
from nacl.signing import VerifyKey

from polish_bank.evidence import UnusableFileError
from polish_bank.receipts import PublicKeys, Signer

MAX_FILE_BYTES = 2**20
_ED25519 = b"\x01"  # the signature's type, in a signed note
_KEY_ID_BYTES = 4
_SIZE = re.compile("0|[1-9][0-9]{0,17}")
_ROOT = re.compile("[A-Za-z0-9+/]{43}=")
_SIGNATURE = re.compile("[A-Za-z0-9+/]{91}=")


class Checkpoint(Struct, frozen=True, kw_only=True):
    origin: str  # names the database, and is also the key's name
    size: int
    root: bytes


def sign_checkpoint(checkpoint: Checkpoint, signer: Signer) -> bytes:
    text = _text(checkpoint)
    signature = _key_id(checkpoint.origin, signer.public_key) + signer.sign_bytes(text)
    return text + f"\n\N{EM DASH} {checkpoint.origin} {base64.b64encode(signature).decode()}\n".encode()


def open_checkpoint(data: bytes, keys: PublicKeys) -> Checkpoint:
    """The checkpoint in a file, if one of `keys` signed it.

    Mail and Windows change line ends, wrap lines, quote them and garble the dash. So the file is read word by word, and
    the signature is checked against the text that those words must have been.
    """
    if len(data) > MAX_FILE_BYTES:
        raise UnusableFileError("it is too large to be a checkpoint")
    words = re.findall(r"[^\s>]+", data.decode(json.detect_encoding(data), errors="replace"))
    found = set(_checkpoints_among(words))
    if len(found) != 1:
        raise UnusableFileError("it holds several checkpoints" if found else "it is not a checkpoint")
    [checkpoint] = found
    by_id = {_key_id(checkpoint.origin, key): key for key in keys.values()}
    signatures = list(_signatures_among(words, checkpoint.origin))
    if not signatures:
        raise UnusableFileError("its signature is missing or cut short")
    for signature in signatures:
        if key := by_id.get(signature[:_KEY_ID_BYTES]):
            try:
                VerifyKey(key).verify(_text(checkpoint), signature[_KEY_ID_BYTES:])
            except BadSignatureError:
                raise UnusableFileError("its signature does not match") from None
            return checkpoint
    raise UnusableFileError(
        "it is signed by a key that is not among the keys given (they may be from before a rotation)"
    )


def _checkpoints_among(words: list[str]) -> Iterator[Checkpoint]:
    for origin, size, root in zip(words, words[1:], words[2:], strict=False):
        if _SIZE.fullmatch(size) and _ROOT.fullmatch(root) and origin.isprintable():
            yield Checkpoint(origin=origin, size=int(size), root=base64.b64decode(root))


def _signatures_among(words: list[str], origin: str) -> Iterator[bytes]:
    for place, word in enumerate(words):
        if word == origin and (signature := _SIGNATURE.match("".join(words[place + 1 : place + 5]))):
            yield base64.b64decode(signature[0])


def _text(checkpoint: Checkpoint) -> bytes:
    return f"{checkpoint.origin}\n{checkpoint.size}\n{base64.b64encode(checkpoint.root).decode()}\n".encode()


def _key_id(name: str, public_key: bytes) -> bytes:
    return hashlib.sha256(name.encode() + b"\n" + _ED25519 + public_key).digest()[:_KEY_ID_BYTES]
