"""The datasets' columns. These are stored contracts."""

from datetime import datetime

import msgspec
import pyarrow as pa
from msgspec import Struct, inspect

SCHEMA_VERSION = 3  # of a new export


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
    placed_at: datetime | None
    outcome: str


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
    rake: int


class MovementRow(Row, kw_only=True, gc=False):
    unit: str
    player: str | None
    account: str
    amount: int
    reference: str | None = None


class TableRow(Row, kw_only=True, gc=False):
    game: str
    unit: str
    labels: dict[str, str]
    deposit: int
    pack: int
    seats: int
    min_bet: int
    max_bet: int | None
    turn_seconds: int | None
    min_buy_in: int | None = None
    share_room: bool | None = None
    max_bank_rounds: int | None = None
    rake_bps: int | None = None
    idle_seconds: int | None = None


class SessionRow(Row, kw_only=True, gc=False):
    player: str
    joined_at: datetime
    bought_in: int
    cashed_out: int
    rounds: int
    unit: str
    reason: str


TEXT, INT, BOOL, TIME = pa.string(), pa.int64(), pa.bool_(), pa.timestamp("ms", "UTC")
LABELS = pa.map_(TEXT, TEXT)
_ARROW_TYPES: dict[type, pa.DataType] = {
    inspect.StrType: TEXT,
    inspect.IntType: INT,
    inspect.BoolType: BOOL,
    inspect.DictType: LABELS,
    inspect.DateTimeType: TIME,
}


def _columns(row: type[Row]) -> dict[str, pa.DataType]:
    kinds = {field.name: inspect.type_info(field.type) for field in msgspec.structs.fields(row)[1:]}
    return {name: _ARROW_TYPES[type(getattr(kind, "types", [kind])[0])] for name, kind in kinds.items()}


_COMMON = {"table_id": TEXT, "version": INT, "occurred_at": TIME}  # the date of `occurred_at` is the partition
COLUMNS = {
    "events": {"feed_position": INT, "type": TEXT, "record": TEXT, "receipt": TEXT},
    "rounds": _columns(RoundRow),
    "bets": _columns(BetRow),
    "tenures": _columns(TenureRow),
    "movements": _columns(MovementRow),
    "tables": _columns(TableRow),
    "sessions": _columns(SessionRow),
    "commands": {
        "actor": TEXT,
        "command": TEXT,
        "player": TEXT,
        "code": TEXT,
        "reference": TEXT,
        "id": INT,
        "request": TEXT,
        "detail": TEXT,
        "refusal": TEXT,
    },
}
SCHEMAS = {name: pa.schema(_COMMON | columns) for name, columns in COLUMNS.items()}

# A glob cannot read files with different columns, so an export keeps the version that it began with.
_LAST_COLUMNS_OF_1 = {
    "events": "record",
    "rounds": "uncut_winner",
    "bets": "returned",
    "tenures": "reason",
    "movements": "reference",
}


def _up_to(name: str, last_column: str) -> pa.Schema:
    return pa.schema(list(SCHEMAS[name])[: SCHEMAS[name].get_field_index(last_column) + 1])


SCHEMAS_BY_VERSION = {
    1: {name: _up_to(name, last) for name, last in _LAST_COLUMNS_OF_1.items()},
    2: SCHEMAS | {"commands": _up_to("commands", "id")},
    3: SCHEMAS,
}


def dates_of(rows: pa.Table) -> pa.ChunkedArray:
    """Each row's partition."""
    return rows["occurred_at"].cast(pa.timestamp("ms")).cast(pa.date32())
