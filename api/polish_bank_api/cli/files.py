"""Files that users hand us."""

from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

from polish_bank.files import MAX_FILE_BYTES, UnusableFileError
from polish_bank_api.errors import UnusableError

T = TypeVar("T")


def read_bytes(path: Path) -> bytes:
    """No more than it takes to see that a file is past the limit."""
    with path.open("rb") as file:
        return file.read(MAX_FILE_BYTES + 1)


def parse(path: Path, data: bytes, reader: Callable[[bytes], T]) -> T:
    try:
        return reader(data)
    except UnusableFileError as error:
        raise UnusableError(f"Cannot use {path}: {error}.") from None


def read_file(path: Path, reader: Callable[[bytes], T]) -> T:
    return parse(path, read_bytes(path), reader)
