"""Checkpoints: the size and root of the feed's Merkle tree, as a C2SP `tlog-checkpoint` in a `signed-note`."""

import base64
import hashlib
import json
import re
from itertools import groupby, zip_longest

from msgspec import Struct
from nacl.exceptions import BadSignatureError
from nacl.signing import VerifyKey

from polish_bank.files import UnusableFileError
from polish_bank.receipts import PublicKeys, Signer

MAX_FILE_BYTES = 2**20
_ED25519 = b"\x01"  # the signature's type, in a signed note
_KEY_ID_BYTES = 4
_TEXT = re.compile(r"^([!-~]{1,1000})\n(0|[1-9][0-9]{0,17})\n([A-Za-z0-9+/]{42}[AEIMQUYcgkosw048]=)$", re.MULTILINE)
_SIGNATURE_LINE = re.compile(r"[^ ]{1,9} ([^ ]+) ((?:[A-Za-z0-9+/]{4})+(?:[A-Za-z0-9+/]{2}==|[A-Za-z0-9+/]{3}=)?)")
_SIGNATURE_BYTES = _KEY_ID_BYTES + 64


class Checkpoint(Struct, frozen=True, kw_only=True):
    origin: str  # names the database, and is also the key's name
    size: int
    root: bytes


def sign_checkpoint(checkpoint: Checkpoint, signer: Signer) -> bytes:
    text = _text(checkpoint)
    return _note(checkpoint, _key_id(checkpoint.origin, signer.public_key) + signer.sign_bytes(text))


def open_checkpoint(data: bytes, keys: PublicKeys) -> Checkpoint:
    """The checkpoint in a file, if one of `keys` signed it.

    The note's lines must be exact. But mail and Windows may have changed their ends, quoted them and garbled the dash,
    and a mail may have other paragraphs around them.
    """
    return open_with_exact_note(data, keys)[0]


def open_with_exact_note(data: bytes, keys: PublicKeys) -> tuple[Checkpoint, bytes]:
    """As `open_checkpoint`, and also the note as it was signed, with nothing around it."""
    if len(data) > MAX_FILE_BYTES:
        raise UnusableFileError("it is too large to be a checkpoint")
    checkpoint, signatures = _note_in(_paragraphs(data.decode(json.detect_encoding(data), errors="replace")))
    by_id = {_key_id(checkpoint.origin, key): key for key in keys.values()}
    for signature in signatures:
        if key := by_id.get(signature[:_KEY_ID_BYTES]):
            try:
                VerifyKey(key).verify(_text(checkpoint), signature[_KEY_ID_BYTES:])
            except BadSignatureError:
                raise UnusableFileError("its signature does not match") from None
            return checkpoint, _note(checkpoint, signature)
    raise UnusableFileError(
        "it is signed by a key that is not among the keys given (they may be from before a rotation)"
    )


def unchecked_size_and_root(note: str) -> tuple[int, bytes]:
    """What an exact note claims, whoever signed it. This is many times quicker than `open_checkpoint`."""
    if not (text := _TEXT.match(note)):
        raise UnusableFileError("it is not a checkpoint")
    return int(text[2]), base64.b64decode(text[3])


def _paragraphs(text: str) -> list[list[str]]:
    lines = (line.lstrip("> \t").rstrip(" \t") for line in re.split(r"\r{0,2}\n|\r", text))
    return [list(paragraph) for has_text, paragraph in groupby(lines, bool) if has_text]


def _note_in(paragraphs: list[list[str]]) -> tuple[Checkpoint, list[bytes]]:
    """The checkpoint, and the signatures that are in its origin's name. A witness may have added its own."""
    texts = [match for lines in paragraphs for match in _TEXT.finditer("\n".join(lines))]
    if len(texts) != 1:
        raise UnusableFileError("it holds several checkpoints" if texts else "it is not a checkpoint")
    origin, size, root = lines = list(texts[0].groups())
    after = next((following for each, following in zip_longest(paragraphs, paragraphs[1:]) if each == lines), None)
    signed = [_SIGNATURE_LINE.fullmatch(line) for line in after or ()]
    ours = [base64.b64decode(each[2]) for each in signed if each and each[1] == origin]
    if not (ours and all(signed) and all(len(each) == _SIGNATURE_BYTES for each in ours)):
        raise UnusableFileError(
            "a line was added to it, or its signature is missing or cut short. A checkpoint is three lines, an empty "
            "one, and a line for each signature"
        )
    return Checkpoint(origin=origin, size=int(size), root=base64.b64decode(root)), ours


def _note(checkpoint: Checkpoint, signature: bytes) -> bytes:
    return _text(checkpoint) + f"\n\N{EM DASH} {checkpoint.origin} {base64.b64encode(signature).decode()}\n".encode()


def _text(checkpoint: Checkpoint) -> bytes:
    return f"{checkpoint.origin}\n{checkpoint.size}\n{base64.b64encode(checkpoint.root).decode()}\n".encode()


def _key_id(name: str, public_key: bytes) -> bytes:
    return hashlib.sha256(name.encode() + b"\n" + _ED25519 + public_key).digest()[:_KEY_ID_BYTES]
