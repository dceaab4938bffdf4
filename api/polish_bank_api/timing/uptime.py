"""What is known of outages. `play/heartbeat.py` finds it out."""

from datetime import UTC, datetime, timedelta

from msgspec import Struct

_LONG_AGO, _FAR_AHEAD = datetime(1000, 1, 1, tzinfo=UTC), datetime.max.replace(tzinfo=UTC)


class Uptime(Struct, frozen=True, kw_only=True):
    """The latest stretch with no outage. Every command that reached any process in it has had its answer in time."""

    since: datetime
    through: datetime
    last_departure_at: datetime  # when a process last stopped or died, by its final heartbeat

    def shifted(self, seconds: float) -> "Uptime":
        by = timedelta(seconds=seconds)
        return Uptime(since=self.since + by, through=self.through + by, last_departure_at=self.last_departure_at + by)


UNKNOWN = Uptime(since=_LONG_AGO, through=_LONG_AGO, last_departure_at=_LONG_AGO)
UNBROKEN = Uptime(since=_LONG_AGO, through=_FAR_AHEAD, last_departure_at=_LONG_AGO)
