"""Evidence files: how they are written, read as people save them, and verified."""

from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime
from typing import Annotated, Any, Literal

import msgspec
from msgspec import Meta, Struct

from polish_bank.audit import Auditor, Finding, RawRecord, UnknownEventError
from polish_bank.caveats import Caveat, caveats
from polish_bank.coverage import OpenRound, open_round
from polish_bank.events import RoundSettled, RoundStarted, RoundVoided
from polish_bank.files import UnusableFileError, as_ascii, json_in, shaped, text_of
from polish_bank.games import UnknownGameError, require_known_game
from polish_bank.receipts import PublicKeys, fingerprint, from_base64url, open_receipt
from polish_bank.records import timestamp

FORMAT = 2  # that is written
FORMATS = (1, 2)  # that are read. They have the same fields.


class Evidence(Struct, frozen=True):
    format: int
    records: Annotated[list[RawRecord], Meta(min_length=1)]
    receipts: list[str]


class Report(Struct, frozen=True):
    """`verified` means that everything follows from the record, and no more: see `caveats`."""

    verdict: Literal["verified", "unfinished", "failed"]
    table_id: str
    first_version: int
    last_version: int
    rounds: int
    findings: list[Finding]
    caveats: list[Caveat]
    key_fingerprints: dict[str, str]
    kept_receipts: int
    records: int = 0
    first_record_at: str | None = None
    last_record_at: str | None = None
    voids: int = 0
    open_rounds: list[OpenRound] = []


def write_evidence(records: Iterable[bytes], receipts: Iterable[str]) -> bytes:
    """An evidence file, with the records as they are stored, but for escapes that make it ASCII."""
    fields = FORMAT, as_ascii(b",\n".join(records)), msgspec.json.encode(list(receipts))
    return b'{"format":%d,"records":[\n%b\n],"receipts":%b}\n' % fields


def read_evidence(data: bytes) -> Evidence:
    value = json_in(text_of(data))
    if isinstance(value, dict) and type(value.get("format")) is int and value["format"] not in FORMATS:
        raise UnusableFileError(f"it has format {value['format']}, and this verifier is too old to read that")
    evidence = shaped(value, Evidence, "evidence")
    try:
        require_known_game(evidence.records[0])
    except UnknownGameError as error:
        raise UnusableFileError(str(error)) from None
    shaped(value, _Outline, "evidence")
    return evidence


def read_keys(data: bytes) -> PublicKeys:
    """The Ed25519 keys of a JWKS."""
    keys: dict[str, bytes] = {}
    for jwk in shaped(json_in(text_of(data)), _KeySet, "a key set (JWKS)").keys:
        if (jwk.kty, jwk.crv) != ("OKP", "Ed25519"):
            continue
        try:
            key = from_base64url(jwk.x)
        except ValueError:
            key = b""
        if len(key) != 32 or keys.setdefault(jwk.kid, key) != key:
            raise UnusableFileError(f"the key {jwk.kid!a} is damaged, or its name is used twice")
    if not keys:
        raise UnusableFileError("it holds no Ed25519 key")
    return keys


def verify(evidence: Evidence, keys: PublicKeys, kept_receipts: Sequence[str] = ()) -> Report:
    """Check evidence against keys that the reader trusts, and against receipts kept at the time.

    Raises `UnusableFileError` if it comes to an event from a later release, and has found nothing wrong before it.
    """
    auditor, receipts = Auditor(keys), iter(evidence.receipts)
    first, last = evidence.records[0], evidence.records[-1]
    findings: list[Finding] = []
    noted: list[Caveat] = []
    times: list[datetime] = []
    rounds = voids = 0
    round_started_at = None
    for command in _commands(evidence.records):
        try:
            findings += auditor.check(command, next(receipts, None))
        except UnknownEventError as error:
            if not findings:
                raise UnusableFileError(str(error)) from None
        for record in auditor.records:
            noted += caveats(record, auditor.rules, auditor.table, opens_history=command[0] is first)
            times.append(record.occurred_at)
            rounds += isinstance(record.event, RoundSettled | RoundVoided)
            voids += isinstance(record.event, RoundVoided)
            if isinstance(record.event, RoundStarted):
                round_started_at = record.occurred_at
    if next(receipts, None) is not None:
        findings.append(Finding("receipt", last["version"], "There are more receipts than commands."))
    for receipt in kept_receipts:
        findings += _check_kept(receipt, evidence.records, keys)
    unfinished = open_round(auditor.table, round_started_at)
    return Report(
        verdict="failed" if findings else "unfinished" if unfinished else "verified",
        table_id=first["table_id"],
        first_version=first["version"],
        last_version=last["version"],
        rounds=rounds,
        findings=findings,
        caveats=noted,
        key_fingerprints={kid: fingerprint(key) for kid, key in keys.items()},
        kept_receipts=len(kept_receipts),
        records=len(evidence.records),
        first_record_at=timestamp(min(times)) if times else None,
        last_record_at=timestamp(max(times)) if times else None,
        voids=voids,
        open_rounds=[unfinished] if unfinished else [],
    )


def _commands(records: list[RawRecord]) -> Iterator[list[RawRecord]]:
    command = []
    for record in records:
        command.append(record)
        if record["ends_command"]:
            yield command
            command = []
    if command:
        yield command


def _check_kept(receipt: str, records: list[RawRecord], keys: PublicKeys) -> Iterator[Finding]:
    try:
        signed = open_receipt(receipt, keys)
    except ValueError as error:
        yield Finding("kept_receipt", 0, f"The kept receipt {error}.")
        return
    version, table_id = signed.version, records[0]["table_id"]
    recorded = next((record["hash"] for record in records if record["version"] == version), None)
    if signed.table_id != table_id:
        yield Finding("kept_receipt", version, "The kept receipt is from another table.", table_id, signed.table_id)
    elif recorded is None:
        message = (
            "The operator signed this version, but the evidence lacks it: it was cut short, or is of other rounds."
        )
        yield Finding("kept_receipt", version, message, None, signed.hash)
    elif recorded != signed.hash:
        message = "The operator signed a different record at the time: history was rewritten."
        yield Finding("kept_receipt", version, message, recorded, signed.hash)


class _RecordOutline(Struct, frozen=True):
    """Enough of a record to name it in a report. Whatever else is wrong with it is a finding."""

    table_id: str
    version: int
    event: dict[str, Any]
    ends_command: bool
    hash: str


class _Outline(Struct, frozen=True):
    records: list[_RecordOutline]


class _AnyKey(Struct, frozen=True):
    kty: str
    crv: str = ""
    kid: str = ""
    x: str = ""


class _KeySet(Struct, frozen=True):
    keys: list[_AnyKey]
