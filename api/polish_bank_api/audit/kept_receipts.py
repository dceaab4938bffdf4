"""The receipts and refusals that players kept. The log must have the record of each, and the row of each refusal."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence

from msgspec import Struct

from polish_bank.findings import Finding
from polish_bank.kept import check_kept, open_kept
from polish_bank.receipts import Claim, PublicKeys, SignedRefusal
from polish_bank.refusal_audit import check_refusal_at_no_table
from polish_bank.verdicts import Obstacle
from polish_bank_api.audit.histories import Checked
from polish_bank_api.audit.refusals import is_row_of, place_of
from polish_bank_api.audit.result import Audit
from polish_bank_api.log.commands import RefusalRow


class KeptReceipt(Struct, frozen=True, kw_only=True):
    number: int  # among those that were given
    text: str
    claim: Claim
    table_id: str
    version: int


KeptByTable = Mapping[str, Sequence[KeptReceipt]]


class Found(Struct):
    """The numbers of the kept receipts whose record the log has, and of those whose row it has."""

    records: set[int] = set()
    rows: set[int] = set()

    def add(self, other: "Found") -> None:
        self.records |= other.records
        self.rows |= other.rows


def open_all(receipts: Sequence[str], keys: PublicKeys, result: Audit) -> KeptByTable:
    by_table: dict[str, list[KeptReceipt]] = {}
    for number, text in enumerate(receipts):
        claim = open_kept(number, text, keys)
        if isinstance(claim, Obstacle):
            result.note_obstacles([claim])
            continue
        table_id, version = place_of(claim) if isinstance(claim, SignedRefusal) else (claim.table_id, claim.version)
        kept = KeptReceipt(number=number, text=text, claim=claim, table_id=table_id, version=version)
        by_table.setdefault(table_id, []).append(kept)
    return by_table


def compare_records(kept: Sequence[KeptReceipt], batch: list[Checked], found: Found) -> Iterator[Finding]:
    """For one table, whether or not its history is sound."""
    by_version = {record.version: (record, command.after) for command in batch for record in command.records}
    for each in kept:
        if each.version in by_version:
            found.records.add(each.number)
            yield from filter(None, [check_kept(each.claim, *by_version[each.version])])


def noting_rows(rows: Iterable[RefusalRow], kept: KeptByTable, found: Found) -> Iterator[RefusalRow]:
    """The same rows. Those of a version 2 export have no request or signature to compare."""
    for row in rows:
        for each in kept.get(row.table_id, ()):
            is_same = row.refusal == each.text or row.request is None
            if is_same and isinstance(each.claim, SignedRefusal) and is_row_of(each.claim, row):
                found.rows.add(each.number)
        yield row


def account_for(kept: KeptByTable, found: Found, result: Audit, excuse: Callable[[KeptReceipt], str | None]) -> None:
    """`excuse` says why an honest log could lack a receipt, if it could."""
    for each in (each for table_id in sorted(kept.keys() - result.too_new) for each in kept[table_id]):
        refusal = each.claim if isinstance(each.claim, SignedRefusal) else None
        if refusal and refusal.table_id is None:
            result.note(each.table_id, filter(None, [check_refusal_at_no_table(refusal)]))
        if each.number in (found.rows if refusal else found.records):
            result.kept_receipts += 1
        elif reason := excuse(each):
            result.note_obstacles([Obstacle(file="receipt", receipt=each.number, reason=reason)])
        else:
            lacking = f"a refusal of a command ({refusal.refused.command}) here" if refusal else "this version"
            message = f"The operator signed {lacking}, but the log lacks it."
            result.note(each.table_id, [Finding("kept_receipt", each.version, message)])
