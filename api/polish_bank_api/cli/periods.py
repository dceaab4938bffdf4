"""The period that `--from`, `--to`, `--on` and `--zone` ask for, and times as they are shown."""

from datetime import UTC, datetime, tzinfo

from msgspec import Struct

from polish_bank_api.cli.terminal import say
from polish_bank_api.cli.times import find_zone, parse_period
from polish_bank_api.errors import UnusableError
from polish_bank_api.log.cursors import in_utc


class AskedPeriod(Struct, frozen=True, kw_only=True):
    since: datetime | None
    until: datetime | None
    zone: tzinfo
    zone_name: str

    def in_words(self) -> str:
        start = local(self.since, self.zone) if self.since else "the beginning"
        return f"From {start} up to {local(self.until or datetime.now(UTC), self.zone)}"


def ask_period(*, since: str | None, until: str | None, on: str | None, zone: str | None, aside: bool) -> AskedPeriod:
    """It says which zone applies: on stderr if `aside`, because stdout is for a program."""
    found, now = find_zone(zone), datetime.now(UTC)
    period = parse_period(since, until, on, found, now)
    start, end = (each and in_utc(each) for each in (period.since, period.until))
    if start and end and start >= end:
        raise UnusableError(f"--from ({local(start, found)}) is not before --to ({local(end, found)}).")
    zone_name = zone or f"{in_utc(period.assumed_at or now).astimezone(found):%Z}"
    name = zone or f"{zone_name}, this machine's zone (--zone sets another)"
    say(f"{'Assuming' if period.assumed_at else 'Showing'} times in {name}.", err=aside)
    return AskedPeriod(since=start, until=end, zone=found, zone_name=zone_name)


def local(time: datetime | str, zone: tzinfo) -> str:
    moment = datetime.fromisoformat(time) if isinstance(time, str) else time
    return moment.astimezone(zone).isoformat(" ", "seconds")
