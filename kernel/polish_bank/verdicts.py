"""When a verifier can neither vouch for a history nor blame the operator. A finding outranks all of these."""

from collections.abc import Sequence
from datetime import datetime, timedelta
from typing import Literal

from msgspec import Struct

from polish_bank.beacon import QUICKNET
from polish_bank.files import UnusableFileError
from polish_bank.records import Record, timestamp
from polish_bank.rules import Rules

CLOCK_TOLERANCE = timedelta(minutes=5)
FETCH_KEYS = "Fetch the operator's /.well-known/jwks.json again, since these keys may be from before a rotation"


class Obstacle(Struct, frozen=True, kw_only=True):
    """Why there is no verdict, and which of the files is to blame."""

    file: Literal["records", "keys", "receipt"]
    receipt: int | None = None  # which of the kept ones, from 0
    reason: str


class NoVerdictError(UnusableFileError):
    def __init__(self, obstacles: Sequence[Obstacle]) -> None:
        super().__init__("; ".join(f"the {each.file}: {each.reason}" for each in obstacles))
        self.obstacles = obstacles


def lacks_key(kid: str) -> Obstacle:
    return Obstacle(file="keys", reason=f"it lacks the key {kid[:40]!a}, which a signature names. {FETCH_KEYS}")


def dated_ahead(rules: Rules | None, latest: Record, now: datetime | None) -> Obstacle | None:
    """On quicknet, a false date would let the operator void a round at once, and not an hour after its cards."""
    if now is None or rules is None or rules.beacon != QUICKNET or latest.occurred_at <= now + CLOCK_TOLERANCE:
        return None
    reason = (
        f"table {latest.table_id} has a record dated {timestamp(latest.occurred_at)}, which is in the future by this "
        "machine's clock. If that clock is right, the date is false: keep a copy, and note the time"
    )
    return Obstacle(file="records", reason=reason)
