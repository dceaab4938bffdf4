"""A witness's journal: JSON lines, each with a checkpoint and the time at which the witness saw it."""

import fcntl
import json
import os
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime
from functools import partial
from itertools import islice
from pathlib import Path
from typing import BinaryIO

import msgspec
from msgspec import Struct

from polish_bank.checkpoints import Checkpoint, open_checkpoint, unchecked_size_and_root
from polish_bank.receipts import PublicKeys
from polish_bank.records import Time, timestamp
from polish_bank_api.errors import UnusableError

LONGEST_LINE = 16_384
_SIGNATURES_CHECKED_AT_ONCE = 2000  # so that the wrong file or the wrong keys are refused before a long audit


class _Line(Struct, frozen=True, gc=False):
    seen_at: Time
    checkpoint: str


class Sighting(Struct, frozen=True, gc=False):
    size: int
    root: bytes
    seen_at: float  # in seconds since 1970
    line: int  # from 1


_read_line = msgspec.json.Decoder(_Line).decode


class Journal(Struct, frozen=True):
    """A root that the records give needs no signature. So a line's is checked only before it is held against anyone."""

    path: Path
    keys: PublicKeys
    sightings: list[Sighting]

    def signed_checkpoint(self, sighting: Sighting) -> Checkpoint:
        [(number, text)] = islice(_lines(self.path), sighting.line - 1, sighting.line)
        try:
            return open_checkpoint(_read_line(text).checkpoint.encode(), self.keys)
        except ValueError as error:
            raise _unusable(self.path, number, error) from None


def read_journal(path: Path, keys: PublicKeys) -> Journal:
    sightings: list[Sighting] = []
    number = 0
    try:
        for number, text in _lines(path):
            if text.isspace() or (len(text) < LONGEST_LINE and _is_torn(text)):
                continue
            line = _read_line(text)
            if len(sightings) < _SIGNATURES_CHECKED_AT_ONCE:
                open_checkpoint(line.checkpoint.encode(), keys)
            sightings.append(Sighting(*unchecked_size_and_root(line.checkpoint), line.seen_at.timestamp(), number))
    except (ValueError, RecursionError) as error:
        raise _unusable(path, number, error) from None
    if not sightings:
        raise UnusableError(f"Cannot use {path}: it has no whole line of a witness's journal.")
    return Journal(path, keys, sightings)


def line_of(note: bytes, seen_at: datetime) -> bytes:
    return msgspec.json.encode({"seen_at": timestamp(seen_at), "checkpoint": note.decode()}) + b"\n"


class JournalWriter:
    def __init__(self, path: Path, file: BinaryIO, last_note: bytes | None) -> None:
        self.path, self._file, self.last_note = path, file, last_note

    def append(self, note: bytes, seen_at: datetime) -> None:
        self._file.write(line_of(note, seen_at))
        self._file.flush()
        os.fsync(self._file.fileno())


@contextmanager
def appending(path: Path) -> Iterator[JournalWriter]:
    """The journal, for this process alone, less any line that a kill left half written."""
    with path.open("a+b") as file:
        try:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise UnusableError(f"Another witness is writing to {path}.") from None
        size = file.seek(0, os.SEEK_END)
        file.seek(max(0, size - 2 * LONGEST_LINE))
        lines = file.readlines()
        torn = lines.pop() if lines and _is_torn(lines[-1].decode(errors="replace")) else b""
        try:
            last = next((_read_line(each) for each in reversed(lines) if not each.isspace()), None)
        except (ValueError, RecursionError) as error:
            raise UnusableError(f"Cannot continue {path}: it does not end as a journal does ({error}).") from None
        file.truncate(size - len(torn))
        if lines and not lines[-1].endswith(b"\n"):
            file.write(b"\n")
        yield JournalWriter(path, file, last.checkpoint.encode() if last else None)


def _is_torn(text: str) -> bool:
    """Whether it is the start of a line that the witness is still writing, or was killed while writing."""
    start = '{"seen_at":'
    return not text.endswith(("\n", "}")) and start.startswith(text[: len(start)])


def _lines(path: Path) -> Iterator[tuple[int, str]]:
    with path.open("rb") as file:
        encoding = json.detect_encoding(file.read(4))
    with path.open(encoding=encoding, errors="replace") as file:
        yield from enumerate(iter(partial(file.readline, LONGEST_LINE), ""), 1)


def _unusable(path: Path, number: int, error: Exception) -> UnusableError:
    return UnusableError(f"Cannot use line {number:,} of {path}: {error}.")
