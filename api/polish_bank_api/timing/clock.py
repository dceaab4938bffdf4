"""The time, for everything in one service.

Records and deadlines take Postgres's time, so that all processes agree on it whatever their system clocks say. Every
commit brings a reading of it, and between readings it is carried forward by this process's monotonic clock.
"""

import time
from collections.abc import Callable
from datetime import UTC, datetime


def _system_seconds() -> float:
    return time.time_ns() / 1e9


class Clock:
    def __init__(
        self,
        *,
        monotonic: Callable[[], float] = time.monotonic,
        system: Callable[[], float] = _system_seconds,
        given: Callable[[], datetime] | None = None,
    ) -> None:
        """`given` dates records in place of Postgres's time. It is the plugin's option `now`."""
        self.monotonic, self._system, self._given = monotonic, system, given
        self._offset = system() - monotonic()  # from the monotonic clock to Postgres's, as far as it is known
        self.has_reading = False
        self.is_given = given is not None
        self.leads: dict[str, float] = {}  # in seconds, of the tables whose clocks a sandbox has moved on

    def now(self, table_id: str = "") -> datetime:
        """The time for a record at that table."""
        return to_milliseconds(self.seconds(table_id))

    def seconds(self, table_id: str = "") -> float:
        """The same, since 1970."""
        everywhere = self._given().timestamp() if self._given else self.monotonic() + self._offset
        return everywhere + self.leads.get(table_id, 0)

    def move_on(self, table_id: str, *, to: datetime) -> None:
        self.leads[table_id] = max(self.leads.get(table_id, 0), (to - self.now()).total_seconds())

    def database_time(self) -> float:
        """In seconds since 1970."""
        return self.monotonic() + self._offset

    def system_lead(self) -> float:
        """The seconds by which the system clock is ahead of Postgres's. It serves as a cross-check."""
        return self._system() - self.monotonic() - self._offset

    def track(self, reading: datetime, *, asked_at: float) -> None:
        """Postgres gave it between the monotonic time `asked_at` and now. The estimate moves only if it must."""
        least, most = reading.timestamp() - self.monotonic(), reading.timestamp() - asked_at
        self._offset, self.has_reading = min(max(self._offset, least), most), True


def to_milliseconds(seconds: float) -> datetime:
    """A time since 1970, rounded down as records keep it."""
    return datetime.fromtimestamp(round(seconds * 1e6) // 1000 / 1000, UTC)
