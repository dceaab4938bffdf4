"""An audit is shared out in parts, each of some whole tables. This checks one part, and puts them all together."""

from collections.abc import Callable, Iterable, Mapping
from functools import partial

from msgspec import Struct, field

from polish_bank_api.audit import histories, kept_receipts
from polish_bank_api.audit.feed_order import FeedOrder, sightings_borne_out
from polish_bank_api.audit.given import Given, Trust
from polish_bank_api.audit.histories import Checked
from polish_bank_api.audit.kept_receipts import Found, KeptByTable, KeptReceipt
from polish_bank_api.audit.refusals import RefusalAudit, Signing
from polish_bank_api.audit.result import Audit
from polish_bank_api.audit.trails import Trail
from polish_bank_api.feed.pages import FEED
from polish_bank_api.log.commands import RefusalRow
from polish_bank_api.log.history import EventRow


class Part(Struct, kw_only=True):
    result: Audit = field(default_factory=Audit)
    trails: list[Trail] = []
    found: Found = field(default_factory=Found)
    signing: Signing = field(default_factory=Signing)


def check_part(
    rows: Iterable[EventRow],
    refused: Iterable[RefusalRow],
    trust: Trust,
    kept: KeptByTable,
    listener: Callable[[str, list[Checked]], None],
) -> Part:
    """Both kinds of rows are by table and version. `listener` hears a table's commands for as long as it is sound."""
    part = Part()
    refusals = RefusalAudit(kept_receipts.noting_rows(refused, kept, part.found), trust, part.result)

    def hear(trail: Trail, batch: list[Checked], is_sound: bool) -> None:
        table_id = trail.table_id
        if table_id in kept:
            part.result.note(table_id, kept_receipts.compare_records(kept[table_id], batch, part.found))
        if is_sound:
            trail.hear(batch)
            refusals.hear(table_id, batch)
            listener(table_id, batch)

    for table_id, its_rows in histories.by_table(rows):
        part.trails.append(trail := Trail(table_id))
        part.result.add(histories.check_history(table_id, its_rows, trust, partial(hear, trail)))
    refusals.finish()
    part.signing = refusals.signing
    return part


class Whole:
    """The parts so far."""

    def __init__(self, given: Given, records: int, *, has_every_table: bool = True) -> None:
        self.result = Audit()
        self.kept = kept_receipts.open_all(given.receipts, given.trust.keys, self.result)
        self.closed_tables: set[str] = set()  # of those that have a kept receipt
        self._given, self._order = given, FeedOrder(records)
        self._has_every_table = has_every_table
        self._found, self._signing = Found(), Signing()

    def add(self, part: Part) -> None:
        self.result.add(part.result)
        self._found.add(part.found)
        self._signing.add(part.signing)
        for trail in part.trails:
            # A table that is audited alone stands for the whole feed.
            self._order.add(trail if self._has_every_table else trail.renumbered())
            if trail.is_closed and trail.table_id in self.kept:
                self.closed_tables.add(trail.table_id)

    def conclude(self, roots: Mapping[int, bytes], records: int, excuse: Callable[[KeptReceipt], str | None]) -> Audit:
        """`roots` are the feed's, by size. `excuse` says why an honest log could lack a kept receipt, if it could."""
        result, journal = self.result, self._given.journal
        result.check_roots(self._given.checkpoints, roots, records)
        self._order.conclude(result, journal, sightings_borne_out(result, journal, roots, records) if journal else [])
        result.note(FEED, self._signing.findings())
        kept_receipts.account_for(self.kept, self._found, result, excuse)
        return result
