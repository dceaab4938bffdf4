"""Evidence files: how they are written, read as people save them, and verified."""

from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime
from typing import Annotated, Any, Literal

import msgspec
from msgspec import Meta, Struct

from polish_bank.audit import Auditor, RawRecord, UnknownEventError
from polish_bank.caveats import GRAVE, MESSAGES, Caveat, caveats, withheld_from
from polish_bank.coverage import OpenRound, open_round
from polish_bank.events import RoundSettled, RoundStarted, RoundVoided
from polish_bank.files import UnusableFileError, as_ascii, json_in, shaped, text_of
from polish_bank.findings import Finding
from polish_bank.games import UnknownGameError, require_known_game
from polish_bank.kept import check_kept, open_kept
from polish_bank.lost_seeds import SeedKeyUses
from polish_bank.receipts import Claim, PublicKeys, SignedRefusal, fingerprint, from_base64url
from polish_bank.records import Record, timestamp
from polish_bank.refusal_audit import check_refusal_at_no_table
from polish_bank.table import Table
from polish_bank.verdicts import NoVerdictError, Obstacle, dated_ahead, lacks_key

FORMAT = 2  # that is written
FORMATS = (1, 2)  # that are read. They have the same fields.


class Evidence(Struct, frozen=True):
    format: int
    records: Annotated[list[RawRecord], Meta(min_length=1)]
    receipts: list[str]


class Report(Struct, frozen=True):
    """`verified` means that everything follows from the record, and no more: see `caveats`."""

    verdict: Literal["verified", "unconfirmed", "unfinished", "failed"]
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
    obstacles: list[Obstacle] = []  # to checks that could not be made. Without a finding, there would be no verdict.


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


def verify(
    evidence: Evidence, keys: PublicKeys, kept_receipts: Sequence[str] = (), now: datetime | None = None
) -> Report:
    """Check evidence against keys that the reader trusts, and against receipts and refusals kept at the time.

    Raises `UnusableFileError` if there is no verdict. The kernel has no clock, so give `now` to have dates checked.
    """
    auditor, receipts, seed_keys = Auditor(keys), iter(evidence.receipts), SeedKeyUses()
    first, last = evidence.records[0], evidence.records[-1]
    kept = _KeptReceipts(kept_receipts, keys, first["table_id"])
    findings: list[Finding] = []
    noted: list[Caveat] = []
    times: list[datetime] = []
    rounds = voids = 0
    round_started_at = None
    for command in _commands(evidence.records):
        before = auditor.table
        try:
            findings += auditor.check(command, next(receipts, None))
        except UnknownEventError as error:
            if not (findings or kept.findings):
                raise UnusableFileError(str(error)) from None
        seed_keys.note(before, auditor.records)
        for record in auditor.records:
            kept.compare(record, auditor.table)
            noted += caveats(record, auditor.rules, auditor.table, opens_history=command[0] is first)
            times.append(record.occurred_at)
            rounds += isinstance(record.event, RoundSettled | RoundVoided)
            voids += isinstance(record.event, RoundVoided)
            if isinstance(record.event, RoundStarted):
                round_started_at = record.occurred_at
    if next(receipts, None) is not None:
        findings.append(Finding("receipt", last["version"], "There are more receipts than commands."))
    table = auditor.table
    kept.account_for_the_rest(first["version"], last["version"], table)
    findings += [*seed_keys.findings(), *kept.findings]
    obstacles = list(dict.fromkeys([*map(lacks_key, auditor.unknown_keys), *kept.obstacles]))
    if auditor.records and (ahead := dated_ahead(auditor.rules, auditor.records[-1], now)):
        obstacles.append(ahead)
    if obstacles and not findings:
        raise NoVerdictError(obstacles)
    if table and (withheld := withheld_from(table)) and times[-1] >= withheld:
        noted.append(Caveat("deal_withheld", last["version"], table.round, MESSAGES["deal_withheld"]))
    unfinished, is_in_doubt = open_round(table, round_started_at), any(each.code in GRAVE for each in noted)
    return Report(
        verdict="failed" if findings else "unfinished" if unfinished else "unconfirmed" if is_in_doubt else "verified",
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
        obstacles=obstacles,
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


class _KeptReceipts:
    """Each is compared with the record that it names, as the audit comes to that."""

    def __init__(self, receipts: Sequence[str], keys: PublicKeys, table_id: str) -> None:
        self.findings: list[Finding] = []
        self.obstacles: list[Obstacle] = []
        self._waiting: dict[int, dict[int, Claim]] = {}  # by version, and then by their number
        for number, receipt in enumerate(receipts):
            claim = open_kept(number, receipt, keys)
            if isinstance(claim, Obstacle):
                self.obstacles.append(claim)
            elif isinstance(claim, SignedRefusal) and claim.table_id is None:
                self.findings += filter(None, [check_refusal_at_no_table(claim)])
            elif claim.table_id != table_id:
                self._set_aside(number, f"it is a receipt from another table, {claim.table_id!a}. Fetch that table's")
            else:
                self._waiting.setdefault(claim.version or 0, {})[number] = claim

    def compare(self, record: Record, table: Table | None) -> None:
        for claim in self._waiting.pop(record.version, {}).values():
            self.findings += filter(None, [check_kept(claim, record, table)])

    def account_for_the_rest(self, first: int, last: int, table: Table | None) -> None:
        """Evidence may end between two rounds, but not inside one, and a closed table has no later record."""
        may_go_on = table is not None and not table.round_is_open and table.phase != "closed"
        for version, claims in self._waiting.items():
            for number, claim in claims.items():
                if version < first or (version > last and may_go_on):
                    side = "before this evidence begins" if version < first else "after this evidence ends"
                    self._set_aside(
                        number, f"it is a receipt for version {version}, from {side}. Fetch the whole table's"
                    )
                else:
                    message = "The operator signed this version, but the evidence lacks it: it was cut short."
                    self.findings.append(Finding("kept_receipt", version, message, None, claim.hash))

    def _set_aside(self, number: int, what_to_fetch: str) -> None:
        self.obstacles.append(Obstacle(file="receipt", receipt=number, reason=f"{what_to_fetch} evidence"))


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
