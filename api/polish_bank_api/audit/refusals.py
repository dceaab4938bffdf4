"""The logged refusals: each must be signed, be as its row says, and be what the rules give."""

import math
from collections.abc import Iterator
from datetime import datetime

import msgspec
from msgspec import UNSET, Struct

from polish_bank import PlayerJoined, Record, Table, strict_json
from polish_bank.findings import Finding
from polish_bank.receipts import SignedRefusal, UnknownKeyError, open_receipt
from polish_bank.refusal_audit import check_refusal, check_refusal_at_no_table
from polish_bank_api.audit.given import Trust
from polish_bank_api.audit.histories import Checked
from polish_bank_api.audit.result import Audit
from polish_bank_api.log.checksums import since_epoch
from polish_bank_api.log.commands import RefusalRow
from polish_bank_api.log.entries import HEAD_OF_NO_TABLE, NO_TABLE


class Signing(Struct):
    """The ids of two refusals. Only earlier releases stored them unsigned, so none may follow a signed one."""

    first_signed: float = math.inf
    last_unsigned: float = -math.inf

    def add(self, other: "Signing") -> None:
        self.first_signed = min(self.first_signed, other.first_signed)
        self.last_unsigned = max(self.last_unsigned, other.last_unsigned)

    def findings(self) -> Iterator[Finding]:
        if self.last_unsigned > self.first_signed:
            message = f"The refusal with the id {self.last_unsigned} is unsigned, although an earlier one is signed."
            yield Finding("refusal", 0, message)


class RefusalAudit:
    """Takes the rows of some tables, by table and version, in step with the audit of those tables' histories."""

    def __init__(self, rows: Iterator[RefusalRow], trust: Trust, result: Audit) -> None:
        self._rows, self._trust, self._result = rows, trust, result
        self._next = next(rows, None)
        self._stays: dict[str, str | None] = {}  # at the table that is being heard
        self.signing = Signing()

    def hear(self, table_id: str, batch: list[Checked]) -> None:
        """The next commands of a sound history."""
        if self._next is None or self._next.table_id > table_id:
            return
        for command in batch:
            for record in command.records:
                if isinstance(record.event, PlayerJoined):
                    self._stays[record.event.player] = record.event.reference
                elif record.version == 1:
                    self._stays.clear()
            record = command.records[-1]
            while (row := self._next) and (row.table_id, row.version) <= (table_id, record.version):
                self._next = next(self._rows, None)
                is_here = (row.table_id, row.version) == (table_id, record.version)
                self._check(row, (record, command.after) if is_here and command.after else None)

    def finish(self) -> None:
        while row := self._next:
            self._next = next(self._rows, None)
            self._check(row, None)

    def _check(self, row: RefusalRow, decided_on: tuple[Record, Table] | None) -> None:
        result = self._result
        if row.refusal is None:
            result.unsigned_refusals += 1
            self.signing.last_unsigned = max(self.signing.last_unsigned, row.id)
            return
        result.signed_refusals += 1
        self.signing.first_signed = min(self.signing.first_signed, row.id)
        try:
            signed = open_receipt(row.refusal, self._trust.keys)
        except UnknownKeyError as error:
            result.note_unknown_key(row.table_id, row.version, error.kid, is_finding=self._trust.has_every_key)
        except ValueError as error:
            result.note(row.table_id, [Finding("refusal", row.version, f"A logged refusal {error}.")])
        else:
            if not (isinstance(signed, SignedRefusal) and is_row_of(signed, row)):
                result.note(row.table_id, [Finding("refusal", row.version, "A refusal's row is not as it was signed.")])
            elif finding := self._judge(signed, row, decided_on):
                result.note(row.table_id, [finding])

    def _judge(self, signed: SignedRefusal, row: RefusalRow, decided_on: tuple[Record, Table] | None) -> Finding | None:
        if signed.table_id is None:
            return check_refusal_at_no_table(signed)
        if decided_on and decided_on[0].hash == signed.hash:
            return check_refusal(signed, *decided_on, self._stays)
        if not decided_on and (row.table_id in self._result.findings or row.table_id in self._result.too_new):
            return None  # there is no sound history to decide it on
        return Finding("refusal", row.version, "A refusal was decided on a record that the history does not have.")


def place_of(refusal: SignedRefusal) -> tuple[str, int]:
    """The table and the version of its row."""
    if refusal.table_id is None:
        return NO_TABLE, HEAD_OF_NO_TABLE.version
    return refusal.table_id, refusal.version or 0


def is_row_of(signed: SignedRefusal, row: RefusalRow) -> bool:
    """As far as the row's columns go."""
    refused = signed.refused
    try:
        at = since_epoch(msgspec.convert(refused.occurred_at, datetime))
        request = refused.request if row.request is None else strict_json.parse(row.request)
    except (ValueError, TypeError):
        return False
    return (
        (row.table_id, row.version) == place_of(signed)
        and (row.occurred_at_ms, row.actor, row.name, row.code) == (at, refused.actor, refused.command, refused.code)
        and (row.player, row.reference) == (refused.request.get("player"), refused.request.get("reference"))
        and request == refused.request
        and row.idempotency_key in (UNSET, refused.idempotency_key)
    )
