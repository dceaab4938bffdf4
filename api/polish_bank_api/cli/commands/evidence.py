"""Print a table's records and receipts, for `verify`."""

import sys
from collections.abc import Iterator
from pathlib import Path
from uuid import UUID

import click

from polish_bank.evidence import write_evidence
from polish_bank.files import MAX_FILE_BYTES, as_ascii
from polish_bank_api.cli.frame import Command
from polish_bank_api.cli.options import FILE, ROUND
from polish_bank_api.disputes.stored import stored_rows
from polish_bank_api.errors import UnusableError
from polish_bank_api.log import history
from polish_bank_api.log.records import StoredRecord
from polish_bank_api.postgres.standby import await_standby
from polish_bank_api.settings import database


@click.command(cls=Command)
@click.argument("table", type=click.UUID)
@click.option("--round", type=ROUND, metavar="N", help="Only this round.")
@click.option("--out", "-o", type=FILE, help="Write to this file, and not to stdout.")
def evidence(table: UUID, round: int | None, out: Path | None) -> None:
    """Print a table's records and receipts, for `verify`."""
    with database() as connection:
        with stored_rows(connection, str(table), round) as rows:
            data = _as_evidence(rows)
        await_standby(connection)
    if out:
        out.write_bytes(data)
    else:
        sys.stdout.buffer.write(data)


def _as_evidence(rows: Iterator[StoredRecord | history.EventRow]) -> bytes:
    records, receipts, size = [], [], 0
    for row in rows:
        records.append(row.record)
        receipts += [row.receipt] if row.receipt else []
        size += len(as_ascii(row.record)) + len(row.receipt or "") + 8
        if size > MAX_FILE_BYTES:
            advice = "Ask for one --round, or check it in place with `polish-bank audit --table`."
            raise UnusableError(f"This history is past the limit of {MAX_FILE_BYTES // 2**20} MiB. {advice}")
    return write_evidence(records, receipts)
