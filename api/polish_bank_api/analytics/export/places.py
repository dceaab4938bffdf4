"""Where an export is: in a folder, or under a prefix in S3."""

import os
import re
from pathlib import Path

from msgspec import Struct

from polish_bank_api.errors import UnusableError

_S3 = re.compile(r"(?i:s3)://([a-z0-9][a-z0-9.-]{1,61}[a-z0-9])((?:/(?!\.\.?(?:/|$))[\w.=-]+)*)/?", re.ASCII)
_ADDRESS = re.compile(r"\s*([a-z][a-z0-9+.-]*:[/\\]|s3[an]?:|arn:)", re.IGNORECASE)


class S3Prefix(Struct, frozen=True):
    url: str

    def __str__(self) -> str:
        return self.url


Place = Path | S3Prefix


def parse_place(given: str | Path) -> Place:
    """Nothing that looks like an address is ever taken for a folder."""
    text = os.fspath(given)
    if found := _S3.fullmatch(text):
        return S3Prefix(f"s3://{found[1]}{found[2]}")
    if _ADDRESS.match(text) or not text:
        raise UnusableError(
            f"Cannot use {text!r}. Give a folder, or for Delta an address like s3://bucket/prefix, "
            "whose prefix has only letters, digits and . _ - = /"
        )
    if re.search("[\\x00\\ud800-\\udfff]", text):
        raise UnusableError(f"Cannot use {text!a}: it is not plain text. Give another folder.")
    try:
        if (folder := Path(text).expanduser()).is_file():
            raise UnusableError(f"{folder} is a file. Give a folder.")
    except (OSError, RuntimeError) as error:  # too long a name, or an unknown ~user
        raise UnusableError(f"Cannot use {text!r}: {getattr(error, 'strerror', error)}") from None
    return folder


def sync(*paths: Path) -> None:
    """Wait until these files and folders are on the disk."""
    for path in paths:
        descriptor = os.open(path, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)
