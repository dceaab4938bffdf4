"""The days of the report's time zone."""

from datetime import UTC, date, datetime, time, timedelta, tzinfo

import pyarrow as pa
from dateutil.tz import resolve_imaginary

from polish_bank_api.analytics.export.datasets import TIME
from polish_bank_api.analytics.export.warehouse import Warehouse

ON_ITS_DAY = "ASOF JOIN days ON occurred_at >= day_start"  # for any rows with a time


def add_days(warehouse: Warehouse, zone: tzinfo) -> None:
    """Adds the table `days`, from the Monday before the first loaded row up to the last.

    They come from the same zone data as the periods of a statement, and not from DuckDB's.
    """
    [ends] = warehouse.sql("""
        SELECT min(epoch(occurred_at)), max(epoch(occurred_at)) FROM (
            SELECT occurred_at FROM rounds UNION ALL SELECT occurred_at FROM tenures
            UNION ALL SELECT occurred_at FROM transfers)""").fetchall()
    first, last = (datetime.fromtimestamp(seconds or 0, zone).date() for seconds in ends)
    days = [first + timedelta(days=number) for number in range(-first.weekday(), (last - first).days + 2)]
    starts = [_start_of(day, zone) for day in days]
    columns = {
        "day": pa.array(days[:-1]),
        "day_start": pa.array(starts[:-1], TIME),
        "day_end": pa.array(starts[1:], TIME),
    }
    with_weeks = "*, min(day_start) OVER (PARTITION BY date_trunc('week', day)) AS week_start"
    warehouse.from_arrow(pa.table(columns)).filter("day_start < day_end").project(with_weeks).create("days")


def _start_of(day: date, zone: tzinfo) -> datetime:
    """Some zones skip midnight."""
    return resolve_imaginary(datetime.combine(day, time(), zone)).astimezone(UTC)
