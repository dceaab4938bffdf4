"""What a player kept at the time: a receipt or a signed refusal, bare or in the whole response to a command."""

from collections.abc import Sequence
from typing import Any

import msgspec
from msgspec import Struct

from polish_bank.audit import RawRecord, true_hash
from polish_bank.files import UnusableFileError, json_in, shaped, text_of
from polish_bank.findings import Finding
from polish_bank.receipts import Claim, PublicKeys, SignedRefusal, UnknownKeyError, claim_of, open_receipt
from polish_bank.records import Record, replay
from polish_bank.refusal_audit import check_refusal
from polish_bank.table import Table
from polish_bank.verdicts import Obstacle, lacks_key

_CHANGED = "It was changed after it was saved. Its `{}` can still be checked, in a file of its own"


class Kept(Struct, frozen=True):
    receipt: str  # or the signed refusal
    table: dict[str, Any] | None = None


class _Response(Struct, frozen=True):
    """An answer, a problem, or an item of `/v1/commands`."""

    receipt: str | None = None
    events: list[RawRecord] = []
    table: dict[str, Any] | None = None
    refusal: str | None = None
    code: str | None = None


def read_kept(data: bytes) -> Kept:
    """Only the receipt or the refusal is signed, so the rest of a response must agree with it."""
    text = text_of(data).strip()
    saved = shaped(json_in(text), _Response, "an answer with a receipt") if text.startswith("{") else _Response(text)
    receipt = "".join((saved.receipt or saved.refusal or "").strip('"').split())  # mail and terminals wrap long lines
    try:
        claim = claim_of(receipt)
    except ValueError:
        raise UnusableFileError("it is not a receipt, a signed refusal, or a saved response that has one") from None
    if isinstance(claim, SignedRefusal) and saved.code not in (None, claim.refused.code):
        raise UnusableFileError(f"its code is not the one that its refusal names. {_CHANGED.format('refusal')}")
    named = claim.hash
    for record in reversed(saved.events):
        if not record.get("hash") == _hash_if_any(record) == named:
            raise UnusableFileError(f"its events are not the ones that its receipt names. {_CHANGED.format('receipt')}")
        named = record.get("previous_hash")
    return Kept(receipt=receipt, table=saved.table)


def require_true_table(kept: Kept, records: Sequence[RawRecord]) -> None:
    """Raise `UnusableFileError` if a saved answer shows a table that these records do not give."""
    named = claim_of(kept.receipt).hash
    place = next((place for place, record in enumerate(records) if record["hash"] == named), None)
    if kept.table is not None and place is not None and not _shows(kept.table, records[: place + 1]):
        raise UnusableFileError(f"its table is not the one that the records give. {_CHANGED.format('receipt')}")


def open_kept(number: int, receipt: str, keys: PublicKeys) -> Claim | Obstacle:
    """Anyone can forge a receipt, so one that does not open says nothing against the operator."""
    try:
        return open_receipt(receipt, keys)
    except UnknownKeyError as error:
        return lacks_key(error.kid)
    except ValueError as error:
        reason = f"it {error}, so it is damaged or forged. Leave it out, or fetch the original from the player's device"
        return Obstacle(file="receipt", receipt=number, reason=reason)


def check_kept(claim: Claim, record: Record, table: Table | None) -> Finding | None:
    """Against the record at its version. `table` is as that command left it, or None after a break in the rules."""
    if claim.hash != record.hash:
        message = "The operator signed a different record at the time: history was rewritten."
        return Finding("kept_receipt", record.version, message, record.hash, claim.hash)
    return check_refusal(claim, record, table) if table and isinstance(claim, SignedRefusal) else None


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
