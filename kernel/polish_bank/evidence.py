"""Evidence files: how they are written, read as people save them, and verified."""

import json
from collections.abc import Iterable, Iterator, Sequence
from typing import Annotated, Any, Literal, TypeVar

import msgspec
from msgspec import Meta, Struct

from polish_bank import strict_json
from polish_bank.audit import Auditor, Finding, RawRecord, UnknownEventError
from polish_bank.caveats import Caveat, caveats
from polish_bank.events import RoundSettled, RoundVoided
from polish_bank.games import UnknownGameError, require_known_game
from polish_bank.receipts import PublicKeys, claim_of, fingerprint, from_base64url, open_receipt

T = TypeVar("T")

FORMATS = (1, 2)
FORMAT_2_EVENTS = ("turn_restarted",)  # so that a verifier from before them says that it is too old
MAX_FILE_BYTES = 64 * 2**20


class UnusableFileError(ValueError):
    """The file is damaged, is not the kind that was asked for, or is too new. Nothing was checked."""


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


def write_evidence(records: Iterable[bytes], receipts: Iterable[str]) -> bytes:
    """An evidence file, with the records byte for byte as they are stored."""
    lines = b",\n".join(records)
    is_format_2 = any(b'"event":{"type":"%b"' % type.encode() in lines for type in FORMAT_2_EVENTS)
    fields = (2 if is_format_2 else 1, lines, msgspec.json.encode(list(receipts)))
    return b'{"format":%d,"records":[\n%b\n],"receipts":%b}\n' % fields


def read_evidence(data: bytes) -> Evidence:
    value = _json(_text(data))
    if isinstance(value, dict) and type(value.get("format")) is int and value["format"] not in FORMATS:
        raise UnusableFileError(f"it has format {value['format']}, and this verifier is too old to read that")
    evidence = _shaped(value, Evidence, "evidence")
    try:
        require_known_game(evidence.records[0])
    except UnknownGameError as error:
        raise UnusableFileError(str(error)) from None
    _shaped(value, _Outline, "evidence")
    return evidence


def read_keys(data: bytes) -> PublicKeys:
    """The Ed25519 keys of a JWKS."""
    keys: dict[str, bytes] = {}
    for jwk in _shaped(_json(_text(data)), _KeySet, "a key set (JWKS)").keys:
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


def read_kept_receipt(data: bytes) -> str:
    """The receipt in a file that holds a bare JWS, or a saved answer to a command."""
    text = _text(data).strip()
    if text.startswith("{"):
        text = _shaped(_json(text), _Answer, "an answer with a receipt").receipt
    receipt = "".join(text.strip('"').split())  # mail and terminals wrap long lines
    try:
        claim_of(receipt)
    except ValueError:
        raise UnusableFileError("it is neither a receipt nor a saved answer to a command") from None
    return receipt


def require_bearing(receipt: str, evidence: Evidence) -> None:
    """Raise `UnusableFileError` for a kept receipt that says nothing about this evidence.

    One from after the evidence's end is not refused, because it may show that the evidence was cut short.
    """
    claim, first = claim_of(receipt), evidence.records[0]
    if claim.table_id != first["table_id"]:
        raise UnusableFileError(f"it is a receipt from another table, {claim.table_id!a}")
    if claim.version < first["version"]:
        raise UnusableFileError(f"it is a receipt for version {claim.version}, from before this evidence begins")


def verify(evidence: Evidence, keys: PublicKeys, kept_receipts: Sequence[str] = ()) -> Report:
    """Check evidence against keys that the reader trusts, and against receipts kept at the time.

    Raises `UnusableFileError` if it comes to an event from a later release, and has found nothing wrong before it.
    """
    auditor, receipts = Auditor(keys), iter(evidence.receipts)
    first, last = evidence.records[0], evidence.records[-1]
    findings: list[Finding] = []
    noted: list[Caveat] = []
    rounds = 0
    for command in _commands(evidence.records):
        try:
            findings += auditor.check(command, next(receipts, None))
        except UnknownEventError as error:
            if not findings:
                raise UnusableFileError(str(error)) from None
        for record in auditor.records:
            noted += caveats(record, auditor.table, opens_history=command[0] is first)
            rounds += isinstance(record.event, RoundSettled | RoundVoided)
    if next(receipts, None) is not None:
        findings.append(Finding("receipt", last["version"], "There are more receipts than commands."))
    for receipt in kept_receipts:
        findings += _check_kept(receipt, evidence.records, keys)
    unfinished = auditor.table is not None and auditor.table.round_is_open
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


class _Answer(Struct, frozen=True):
    receipt: str


def _text(data: bytes) -> str:
    if len(data) > MAX_FILE_BYTES:
        raise UnusableFileError(f"it is larger than the limit of {MAX_FILE_BYTES // 2**20} MiB")
    try:
        text = data.decode(json.detect_encoding(data))
    except UnicodeDecodeError as error:
        raise UnusableFileError(f"it is not UTF-8 or UTF-16 text (see byte {error.start})") from None
    if not text.strip():
        raise UnusableFileError("it is empty")
    return text


def _json(text: str) -> object:
    try:
        return strict_json.parse(text)
    except ValueError as error:
        raise UnusableFileError(f"it is not sound JSON: {error}") from None


def _shaped(value: object, shape: type[T], name: str) -> T:
    try:
        return msgspec.convert(value, shape)
    except ValueError as error:
        raise UnusableFileError(f"it is not {name}: {error}") from None
