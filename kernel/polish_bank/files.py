"""Files as people save them. Whatever cannot be used is refused quickly, with its cause in plain words."""

import json
import re
from typing import TypeVar

import msgspec

from polish_bank import strict_json

T = TypeVar("T")

MAX_FILE_BYTES = 64 * 2**20
# Parsed JSON takes far more memory than its text. Real evidence of the largest size has well under half of each.
MAX_BRACKETS = 2_000_000
MAX_COMMAS = 8_000_000

_NOT_ASCII = re.compile("[^\x00-\x7f]+")


class UnusableFileError(ValueError):
    """The file is damaged, is not the kind that was asked for, or is too new. Nothing was checked."""


def text_of(data: bytes) -> str:
    if len(data) > MAX_FILE_BYTES:
        raise UnusableFileError(f"it is larger than the limit of {MAX_FILE_BYTES // 2**20} MiB")
    try:
        text = data.decode(json.detect_encoding(data))
    except UnicodeDecodeError as error:
        raise UnusableFileError(f"it is not UTF-8 or UTF-16 text (see byte {error.start})") from None
    if not text.strip():
        raise UnusableFileError("it is empty")
    if text.lstrip().startswith("<"):
        raise UnusableFileError("it is a web page, and not JSON. Download the file itself")
    return text


def json_in(text: str) -> object:
    opened = text.count("{") + text.count("[")
    if opened > MAX_BRACKETS or text.count(",") > MAX_COMMAS:
        raise UnusableFileError(f"it is past the limit of {MAX_BRACKETS:,} brackets or {MAX_COMMAS:,} commas")
    try:
        value = strict_json.parse(text)
    except ValueError as error:
        if opened > text.count("}") + text.count("]"):
            raise UnusableFileError("it is cut off before its JSON ends. Download it again") from None
        raise UnusableFileError(f"it is not sound JSON: {error}") from None
    match value:
        case {"status": int(status), "code": str(code)} if not value.get("refusal"):
            raise UnusableFileError(f"it is an error from the server ({status}, {code[:40]!a}). Download it again")
    return value


def shaped(value: object, shape: type[T], name: str) -> T:
    try:
        return msgspec.convert(value, shape)
    except ValueError as error:
        raise UnusableFileError(f"it is not {name}: {error}") from None


def as_ascii(data: bytes) -> bytes:
    """The same JSON value, in bytes that survive any re-encoding, such as that of Windows PowerShell's `>`."""
    if data.isascii():
        return data
    return _NOT_ASCII.sub(lambda found: json.dumps(found[0])[1:-1], data.decode()).encode()
