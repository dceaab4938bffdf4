"""The five datasets' columns. These are stored contracts."""

from datetime import datetime

import msgspec
import pyarrow as pa
from msgspec import Struct, inspect

SCHEMA_VERSION = 1


class Row(Struct, kw_only=True, gc=False):
    """The fields of a row are its columns, after those that every row takes from the record that completed it."""

    index: int  # of that record, in its page


class RoundRow(Row, kw_only=True, gc=False):
    round: int
    tenure: int
    unit: str
    pack: int
    banker: str | None
    started_at: datetime | None
    winner: str | None = None
    banker_card: str | None = None
    punter_card_1: str | None = None
    punter_card_2: str | None = None
    punter_card_3: str | None = None
    punters: int
    staked: int
    bank_before: int
    bank_after: int
    last_round: bool
    cutter: str | None
    cut_position: int | None = None
    cut_entropy: bool | None = None
    bet_entropy: bool
    void_reason: str | None = None
    uncut_winner: str | None = None


class BetRow(Row, kw_only=True, gc=False):
    round: int
    unit: str
    player: str
    stake: int
    returned: int


class TenureRow(Row, kw_only=True, gc=False):
    tenure: int
    unit: str
    pack: int
    banker: str | None
    deposit: int
    paid_out: int
    rounds: int
    voided: int
    tripled: bool
    reason: str


class MovementRow(Row, kw_only=True, gc=False):
    unit: str
    player: str | None
    account: str
    amount: int
    reference: str | None = None


TEXT, INT, TIME = pa.string(), pa.int64(), pa.timestamp("ms", "UTC")
_ARROW_TYPES: dict[type, pa.DataType] = {
    inspect.StrType: TEXT,
    inspect.IntType: INT,
    inspect.BoolType: pa.bool_(),
    inspect.DateTimeType: TIME,
}


def _columns(row: type[Row]) -> dict[str, pa.DataType]:
    kinds = {field.name: inspect.type_info(field.type) for field in msgspec.structs.fields(row)[1:]}
    return {name: _ARROW_TYPES[type(getattr(kind, "types", [kind])[0])] for name, kind in kinds.items()}


_COMMON = {"table_id": TEXT, "version": INT, "occurred_at": TIME}  # the date of `occurred_at` is the partition
COLUMNS = {
    "events": {"feed_position": INT, "type": TEXT, "record": TEXT},
    "rounds": _columns(RoundRow),
    "bets": _columns(BetRow),
    "tenures": _columns(TenureRow),
    "movements": _columns(MovementRow),
}
SCHEMAS = {name: pa.schema(_COMMON | columns) for name, columns in COLUMNS.items()}
