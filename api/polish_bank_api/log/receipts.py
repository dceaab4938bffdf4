"""Receipts as the SQL table `events` keeps them.

A receipt's header follows from its key's id, and its payload from its record. So only the id and the signature are
stored, as KID.SIGNATURE, which takes under a third of the space. Earlier releases stored receipts whole.
"""

import msgspec
from msgspec import Struct

from polish_bank.receipts import assemble_receipt
from polish_bank.records import Head, Record


class _Signed(Struct, frozen=True, gc=False):
    table_id: str
    version: int
    hash: str


_read_signed = msgspec.json.Decoder(_Signed).decode


def shortened(receipt: str, kid: str) -> str:
    return f"{kid}.{receipt.rpartition('.')[2]}"


def receipt_of(record: bytes | Record, stored: str | None) -> str | None:
    """The whole receipt of a row. Beside a record that cannot be read it stays as it is, for an audit to report."""
    if stored is None or stored.count(".") != 1:
        return stored
    try:
        signed = _read_signed(record) if isinstance(record, bytes) else record
    except (ValueError, RecursionError):
        return stored
    kid, _, signature = stored.partition(".")
    return assemble_receipt(kid, Head(signed.table_id, signed.version, signed.hash), signature)
