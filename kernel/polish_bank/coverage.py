"""What a verdict leaves open. Every check reports it in the same form."""

from datetime import datetime

from msgspec import Struct

from polish_bank.records import timestamp
from polish_bank.table import Table


class OpenRound(Struct, frozen=True, kw_only=True, order=True):
    """A round that has been neither dealt nor voided, so that its stakes are still down."""

    table_id: str
    round: int
    started_at: str
    unit: str
    staked: int


def open_round(table: Table | None, started_at: datetime | None) -> OpenRound | None:
    """`started_at` is the time of the table's latest `round_started`."""
    if not (table and table.round_is_open and started_at):
        return None
    return OpenRound(
        table_id=table.id,
        round=table.round,
        started_at=timestamp(started_at),
        unit=table.rules.unit,
        staked=table.staked,
    )
