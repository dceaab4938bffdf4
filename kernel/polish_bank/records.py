"""Records: events as they are stored and served, each chained to the one before by a hash."""

import hashlib
from collections.abc import Iterable, Sequence
from datetime import UTC, datetime
from typing import Annotated

import msgspec
from msgspec import Meta, Struct

from polish_bank.events import Event
from polish_bank.evolve import begin, evolve
from polish_bank.table import Table
from polish_bank.values import MAX_EXACT, Hex

TableId = Annotated[str, Meta(description="A table's id.", extra_json_schema={"format": "uuid"})]
Version = Annotated[int, Meta(ge=1, le=MAX_EXACT, description="A record's place in its table, from 1, without gaps.")]
Time = Annotated[datetime, Meta(tz=True, description="UTC, with three decimals.")]


class Record(Struct, frozen=True):
    """One event, as stored. `hash` is the SHA-256 of the RFC 8785 JSON of all the other fields.

    `actor` is the API key's name, or null for the clock. `ends_command` marks a command's last record.
    """

    table_id: TableId
    version: Version
    occurred_at: Time
    actor: str | None
    event: Event
    ends_command: bool
    previous_hash: Hex | None
    hash: Hex


class Intact(Struct, frozen=True, gc=False):
    """A record whose hash `read_intact` has found right."""

    record: Record


class _Sealed(Struct, frozen=True, gc=False):
    """A record with its time as text, so that it can be written back as it was."""

    table_id: TableId
    version: Version
    occurred_at: Annotated[str, Meta(pattern=r"^[0-9-]{10}T[0-9:]{8}\.[0-9]{3}Z\Z")]
    actor: str | None
    event: Event
    ends_command: bool
    previous_hash: Hex | None
    hash: str


class Head(Struct, frozen=True, gc=False):
    """A table's latest record. This is what a receipt signs."""

    table_id: str
    version: int = 0
    hash: str | None = None


_encode = msgspec.json.Encoder().encode
# RFC 8785, for what records hold: ASCII keys, and integers that are exact in JavaScript.
canonical_json = msgspec.json.Encoder(order="sorted").encode
read_record = msgspec.json.Decoder(Record).decode
_read_sealed = msgspec.json.Decoder(_Sealed).decode
read_records = msgspec.json.Decoder(Record).decode_lines


def timestamp(at: datetime) -> str:
    """A time as JavaScript writes it."""
    text = _encode(at if at.tzinfo is UTC else at.astimezone(UTC)).decode()  # several times faster than isoformat
    return text[1:24] + "Z" if at.microsecond else text[1:20] + ".000Z"


def record_hash(fields: dict[str, object]) -> str:
    """The hash of a record, given every field but `hash`."""
    return hashlib.sha256(canonical_json(fields)).hexdigest()


def seal(head: Head, events: Sequence[Event], at: datetime, actor: str | None) -> tuple[list[bytes], Head]:
    """One command's events as the records that follow `head`, and the new head."""
    table_id, occurred_at, last_hash = head.table_id, timestamp(at), head.hash
    last_version = head.version + len(events)
    records = []
    for version, event in enumerate(events, head.version + 1):
        fields: dict[str, object] = {
            "table_id": table_id,
            "version": version,
            "occurred_at": occurred_at,
            "actor": actor,
            "event": event,
            "ends_command": version == last_version,
            "previous_hash": last_hash,
        }
        fields["hash"] = last_hash = record_hash(fields)
        records.append(_encode(fields))
    return records, Head(table_id, last_version, last_hash)


def read_intact(stored: bytes) -> Intact | None:
    """The record, if these are the very bytes that `seal` gives for it.

    Bytes that are written back unchanged have no duplicate key, no unknown field and no second spelling of a value.
    """
    try:
        sealed = _read_sealed(stored)
        fields = msgspec.structs.asdict(sealed)
        if _encode(sealed) != stored or fields.pop("hash") != record_hash(fields):
            return None
        fields["occurred_at"] = msgspec.convert(sealed.occurred_at, datetime)
    except (ValueError, RecursionError):
        return None
    return Intact(Record(**fields, hash=sealed.hash))


def replay(records: Iterable[Record]) -> Table:
    """Fold an unbroken run of one table's records, which begins at `table_created` or any `round_started`."""
    table = None
    for record in records:
        table = advance(table, record)
    if table is None:
        raise ValueError("There are no records to replay")
    return table


def advance(table: Table | None, record: Record) -> Table:
    """The table after one more record; None stands for a fold that has not begun."""
    if table is None:
        return begin(record.table_id, record.event, record.occurred_at)
    return evolve(table, record.event, record.occurred_at)
