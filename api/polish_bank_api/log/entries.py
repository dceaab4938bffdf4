"""What the SQL function append() takes, and what it answers. `migrations/versions/0004/append.sql` has its side."""

from collections.abc import Sequence
from datetime import datetime
from typing import Literal

from msgspec import Struct

from polish_bank.records import Head
from polish_bank_api.log.table_rows import TableRow

NO_TABLE = "00000000-0000-0000-0000-000000000000"  # the scope of an idempotency key, if the request names no table
HEAD_OF_NO_TABLE = Head(NO_TABLE, version=1)  # where the log keeps a refusal that belongs to no table

# `play/plan.py` says what each means for a command.
Outcome = Literal["stored", "revoked", "repeated", "needless", "stale", "expired", "exposed", "outdated", "rationed"]


class Entry(Struct, frozen=True, kw_only=True, omit_defaults=True, gc=False):
    """A decided command. A refused one has a `code` and no records."""

    table_id: str
    expected_hash: str | None  # of the record that it was decided on
    place: int = 0  # how many entries for its table come before it in the batch. It depends on each of them.
    key_id: str | None = None
    by_token: bool = False
    token_stamp: int = 0

    # What else its decision took for granted
    pause_changes: int | None = None
    drained_after: int | None = None
    barred_round: int | None = None
    expires_at: float | None = None  # in seconds since 1970, by Postgres's clock
    # The version that started the open round, whose seed no restore may have revealed. None also if it is being voided.
    secret_round_version: int | None = None
    lost_seed_key: str | None = None  # the round is voided for want of this key, which must be gone for good
    opened_for: str | None = None  # a player, for whom no other table may have room. The join gets the idempotency key.

    # Its row in `commands`
    occurred_at: datetime
    version: int
    name: str
    actor: str | None
    request: str
    player: str | None = None
    reference: str | None = None
    key_scope: str | None = None
    idempotency_key: str | None = None
    code: str | None = None
    detail: str | None = None  # why it was refused, or else why the operator sent it
    refusal: str | None = None  # signed

    # Its rows in `events`, and in `lobby`
    records: Sequence[bytes] = ()
    first_record: int = 0  # its line in the batch. `log/append.py` sets it, and sends the records apart.
    types: list[str]
    folds_from: list[int]
    receipt: str | None = None  # in the short form of `log/receipts.py`
    table_row: TableRow | None = None


class Beat(Struct, frozen=True, kw_only=True):
    """A process's heartbeat, as the SQL function beat() takes it."""

    process: str
    is_serving: bool
    answered_through: float  # in seconds since 1970. Every move that reached it before then has been answered.
    has_failed: bool  # whether, since its last beat, it turned a command away or kept one waiting too long
    longest_stall: float
    silent_process_life: float
