"""A wallet's ledger, from a CSV file as people save it."""

import csv
import io
import json
import re
import sys
import unicodedata
from collections.abc import Iterator
from itertools import chain, islice
from pathlib import Path

from msgspec import Struct

from polish_bank_api.errors import UnusableError
from polish_bank_api.reconciling.amounts import read_amount

MAX_BYTES = 2**30
LINES_BEFORE_HEADER = 100
_COLUMNS = "player", "amount", "unit", "reference", "table_id", "version"
_DELIMITERS = ",;\t|"
_NEEDED = "the columns player and amount, and either reference, or table_id and version"
_TABLE_ID = re.compile(r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}")
_UNDECODED = re.compile("[\udc80-\udcff]")


class Entry(Struct, frozen=True, kw_only=True, gc=False):
    """One row of the ledger. A buy-in's `amount` is negative."""

    row: int  # as a spreadsheet numbers it
    player: str
    amount: int
    unit: str | None
    reference: str | None
    table_id: str | None  # these two come together
    version: int | None


def read_ledger(path: Path, encoding: str | None) -> list[Entry]:
    """Without an `encoding`, it is UTF-8, or UTF-16 as Excel saves it."""
    if path.stat().st_size > MAX_BYTES:
        raise UnusableError(f"Cannot use {path}: it is larger than 1 GiB. Reconcile one period at a time.")
    # Bytes of another encoding do no harm in a title or a column that is not read. In an id, `_entry` refuses them.
    with path.open("rb") as raw:
        file = io.TextIOWrapper(raw, encoding or json.detect_encoding(raw.peek()), "surrogateescape", newline="")
        try:
            return list(_entries(file))
        except (ValueError, csv.Error) as error:
            raise UnusableError(f"Cannot use {path}: {error}.") from None


def plain(text: str) -> str:
    """An id without what a spreadsheet may change: spaces around it, a ' before it, and how its accents are stored."""
    return unicodedata.normalize("NFC", text.strip().lstrip("'"))


def _entries(lines: Iterator[str]) -> Iterator[Entry]:
    above, header, delimiter = _find_header(lines)
    rows = csv.reader(chain([header], lines), delimiter=delimiter, skipinitialspace=True, strict=True)
    names, number = list(map(_column_name, next(rows))), above + 1
    places = _places(names)
    try:
        for number, cells in enumerate(rows, above + 2):
            if any(map(str.strip, cells[len(names) :])):
                raise ValueError(f"has more cells than the header. Put quotes around a cell that has a {delimiter!r}")
            player, amount, unit, *naming = [plain(cells[place]) if place < len(cells) else "" for place in places]
            is_total = player.lower() == "total" and not any(naming)
            if any(map(str.strip, cells)) and not is_total:
                yield _entry(number, player, amount, unit, *naming)
    except ValueError as error:
        raise ValueError(f"row {number} {error}") from None
    except csv.Error as error:
        raise ValueError(f"row {number + 1} has quotes that do not enclose a whole cell ({error})") from None


def _find_header(lines: Iterator[str]) -> tuple[int, str, str]:
    """How many lines are above the header, the header, and what parts its cells. A title may come first."""
    for above, line in enumerate(islice(lines, LINES_BEFORE_HEADER + 1)):
        for delimiter in _DELIMITERS:
            if {"player", "amount"} <= set(map(_column_name, line.split(delimiter))):
                return above, line, delimiter
    raise ValueError(f"no line near its top is a header with {_NEEDED}. Save it as CSV in UTF-8")


def _column_name(cell: str) -> str:
    return re.sub(r"[\s_-]+", "_", cell.strip().strip('"').strip().lower())


def _places(names: list[str]) -> list[int]:
    """Where each column is. One that is absent is beyond the end of any row."""
    if not ({"player", "amount"} <= set(names) and ("reference" in names or {"table_id", "version"} <= set(names))):
        raise ValueError(f"it needs {_NEEDED}")
    if doubled := [name for name in _COLUMNS if names.count(name) > 1]:
        raise ValueError(f"it has two columns called {doubled[0]}")
    return [names.index(name) if name in names else sys.maxsize for name in _COLUMNS]


def _entry(row: int, player: str, amount: str, unit: str, reference: str, table_id: str, version: str) -> Entry:
    if not player:
        raise ValueError("has no player")
    if _UNDECODED.search(player + reference + unit):
        raise ValueError("is in another encoding. Save the file as CSV UTF-8, or give --encoding, such as cp1250")
    table_id = table_id.lower()
    if version and not _TABLE_ID.fullmatch(table_id):
        raise ValueError(f"has a version, so its table_id must be a whole UUID, and not {table_id[:50]!r}")
    return Entry(
        row=row,
        player=sys.intern(player),
        amount=_number("amount", amount),
        unit=sys.intern(unit) if unit else None,
        reference=reference or None,
        table_id=sys.intern(table_id) if version else None,
        version=_number("version", version) if version else None,
    )


def _number(column: str, text: str) -> int:
    try:
        return read_amount(text)
    except ValueError as error:
        raise ValueError(f"has the {column} {text[:50]!r}, which {error}") from None
