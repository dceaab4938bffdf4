"""What a player kept at the time: a bare receipt, or the whole answer to a command."""

from collections.abc import Sequence
from typing import Any

import msgspec
from msgspec import Struct

from polish_bank.audit import RawRecord, true_hash
from polish_bank.files import UnusableFileError, json_in, shaped, text_of
from polish_bank.receipts import claim_of
from polish_bank.records import Record, replay

_CHANGED = "It was changed after it was saved. Its `receipt` can still be checked, in a file of its own"


class Kept(Struct, frozen=True):
    receipt: str
    events: list[RawRecord] = []
    table: dict[str, Any] | None = None


def read_kept(data: bytes) -> Kept:
    """Only the receipt is signed, so an answer's records must be the ones that it names."""
    text = text_of(data).strip()
    kept = shaped(json_in(text), Kept, "an answer with a receipt") if text.startswith("{") else Kept(text)
    receipt = "".join(kept.receipt.strip('"').split())  # mail and terminals wrap long lines
    try:
        named = claim_of(receipt).hash
    except ValueError:
        raise UnusableFileError("it is neither a receipt nor a saved answer to a command") from None
    for record in reversed(kept.events):
        if not record.get("hash") == _hash_if_any(record) == named:
            raise UnusableFileError(f"its events are not the ones that its receipt names. {_CHANGED}")
        named = record.get("previous_hash")
    return Kept(receipt=receipt, events=kept.events, table=kept.table)


def require_bearing(kept: Kept, records: Sequence[RawRecord]) -> None:
    """Raise `UnusableFileError` if it says nothing about these records, or shows a table that they do not give.

    A receipt from after their end is not refused, because it may show that they were cut short.
    """
    claim, first = claim_of(kept.receipt), records[0]
    if claim.table_id != first["table_id"]:
        raise UnusableFileError(f"it is a receipt from another table, {claim.table_id!a}")
    if claim.version < first["version"]:
        raise UnusableFileError(f"it is a receipt for version {claim.version}, from before this evidence begins")
    up_to_it = records[: claim.version - first["version"] + 1]
    if kept.table is not None and up_to_it[-1]["hash"] == claim.hash and not _shows(kept.table, up_to_it):
        raise UnusableFileError(f"its table is not the one that the records give. {_CHANGED}")


def _hash_if_any(record: RawRecord) -> str:
    try:
        return true_hash(record)
    except (ValueError, RecursionError, OverflowError):
        return ""


def _shows(shown: dict[str, Any], records: Sequence[RawRecord]) -> bool:
    """Records that are wrong themselves are for `verify` to report, so they contradict nothing here."""
    try:
        if any(record["hash"] != true_hash(record) for record in records):
            return True
        table = replay(msgspec.convert(records, list[Record]))
    except (ValueError, RecursionError, OverflowError):
        return True
    money = {name: getattr(table, name) for name in ("id", "rules", "banker", "bank", "round", "seats", "bets")}
    return _agrees(msgspec.to_builtins(money | {"version": records[-1]["version"]}), shown)


def _agrees(expected: object, shown: object) -> bool:
    """A generated client may add fields, or leave out those that are null."""
    if isinstance(expected, dict):
        return isinstance(shown, dict) and all(_agrees(each, shown.get(name)) for name, each in expected.items())
    if isinstance(expected, list | tuple):
        return isinstance(shown, list) and len(shown) == len(expected) and all(map(_agrees, expected, shown))
    return expected == shown
