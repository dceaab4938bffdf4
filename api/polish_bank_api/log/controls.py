"""What the operator has ordered, as the database keeps it. `migrations/versions/0004/controls.sql` has its side."""

from datetime import datetime

from msgspec import Struct


class Pause(Struct, frozen=True, kw_only=True):
    changes: int = 0  # how often the room has been paused or resumed. An entry names the count that it was planned on.
    since: datetime | None = None  # None unless the room is paused
    message: str | None = None
    resumed_at: datetime | None = None


class TableControls(Struct, frozen=True):
    drained_by: str | None = None
    drained_after: int | None = None  # the table's version when the drain was ordered
    barred_round: int | None = None  # it takes no more bets, because its banker has been removed


NO_CONTROLS = TableControls()


class PauseRoom(Struct, frozen=True, tag="pause"):
    at: datetime
    message: str | None


class ResumeRoom(Struct, frozen=True, tag="resume"):
    at: datetime


class DrainTable(Struct, frozen=True, tag="drain"):
    table_id: str
    by: str | None


class BarBets(Struct, frozen=True, tag="bar_bets"):
    table_id: str
    round: int


class RevokeTokens(Struct, frozen=True, tag="revoke_tokens"):
    player: str


Control = PauseRoom | ResumeRoom | DrainTable | BarBets | RevokeTokens
