"""The evidence of a round or a table, which anyone can check without trusting this server."""

from collections.abc import AsyncIterator
from typing import Annotated, Literal

import msgspec
from msgspec import Meta, Raw, Struct

from polish_bank import Record
from polish_bank.evidence import FORMAT, write_evidence
from polish_bank.files import as_ascii
from polish_bank_api.disputes.rounds import round_records
from polish_bank_api.feed import pages
from polish_bank_api.feed.pages import Mark
from polish_bank_api.log import records
from polish_bank_api.log.views import Receipt, stored_json
from polish_bank_api.postgres.queries import Reader

EvidenceJson = Annotated[Raw, stored_json("Evidence")]


class EvidenceView(Struct, frozen=True):
    """An unbroken run of whole commands with a receipt for each. Check it at `/verify`."""

    format: Annotated[
        Literal[1, 2], Meta(description="2. Files from earlier releases may have 1, and the same fields.")
    ]
    records: list[Record]
    receipts: list[Receipt]


EVIDENCE_PAGE = 1000


async def get_evidence(reader: Reader, table_id: str, number: int, player: str | None = None) -> EvidenceJson:
    stored = await round_records(reader, table_id, number, player)
    return Raw(write_evidence((each.record for each in stored), (each.receipt for each in stored if each.receipt)))


async def table_evidence(reader: Reader, table_id: str, last_version: int) -> AsyncIterator[bytes]:
    """What `write_evidence` would give, a page at a time. The receipts come last, so they are read in a second pass."""
    yield b'{"format":%d,"records":[' % FORMAT
    mark, firsts = Mark(), range(1, last_version + 1, EVIDENCE_PAGE)
    for first in firsts:
        page = await pages.read(reader, table_id, mark, min(EVIDENCE_PAGE, last_version - first + 1))
        yield (b",\n" if mark.number else b"\n") + as_ascii(b",\n".join(item.stored.record for item in page.items))
        mark = page.end
    yield b'\n],"receipts":['
    separator = b""
    for first in firsts:
        last = min(first + EVIDENCE_PAGE - 1, last_version)
        if receipts := await records.receipts_of_table(reader, table_id, first, last):
            yield separator + b",".join(map(msgspec.json.encode, receipts))
            separator = b","
    yield b"]}\n"
