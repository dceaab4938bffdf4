"""What a process knows of one beacon at one moment."""

from collections.abc import Mapping
from datetime import datetime

from msgspec import Struct

from polish_bank.beacon import Beacon


class BeaconNews(Struct, frozen=True, kw_only=True):
    beacon: Beacon
    signatures: Mapping[int, str]  # of the round that the table waits for, once it has come
    newest_round: int = 0  # that has been seen
    why_out_of_touch: str | None = None
    lost_at: datetime | None = None  # when any process was last out of touch. It is read only once a turn has run out.
