"""The gauges that describe an installation's database, and so are the same at every process."""

from collections.abc import Mapping

from prometheus_client import Metric
from prometheus_client.core import GaugeMetricFamily

from polish_bank_api.postgres.queries import Reader
from polish_bank_api.projections import movements
from polish_bank_api.webhooks import storage

MOST_UNITS = 20  # callers choose them, so the rest are summed under one label
OTHER_UNITS = "(other)"

_PLAY = """
    SELECT count(*), coalesce(sum(cardinality(players)), 0),
           (SELECT extract(epoch FROM now() - min(started_at)) FROM rounds WHERE status = 'open'),
           (SELECT extract(epoch FROM now() - min(deadline)) FROM lobby WHERE deadline < now()),
           (SELECT since IS NOT NULL FROM pause)
    FROM lobby WHERE open"""
_PROJECTIONS = """
    SELECT name, greatest((SELECT max(position) FROM events) - position, 0), coalesce((
        SELECT extract(epoch FROM now() - (record ->> 'occurred_at')::timestamptz) FROM events e
        WHERE e.position = p.position + 1), 0)
    FROM projections p ORDER BY name"""


async def read(reader: Reader) -> list[Metric]:
    return [*await _play(reader), *await _money(reader), *await _projections(reader), *await _webhooks(reader)]


def gauge(name: str, meaning: str, value: float | None) -> Metric:
    return GaugeMetricFamily(f"polish_bank_{name}", meaning, value=max(0, float(value or 0)))


def _gauges(name: str, meaning: str, label: str, values: Mapping[str, float]) -> Metric:
    family = GaugeMetricFamily(f"polish_bank_{name}", meaning, labels=[label])
    for key, value in values.items():
        family.add_metric([key], float(value))
    return family


async def _play(reader: Reader) -> list[Metric]:
    [[tables, players, oldest_round, delay, is_paused]] = await reader.fetch(_PLAY)
    return [
        gauge("open_tables", "Tables that are not closed", tables),
        gauge("seated_players", "Seats that are taken", players),
        gauge("oldest_open_round_seconds", "The age of the oldest round that is still open", oldest_round),
        gauge("clock_delay_seconds", "How long the most overdue table has waited for the clock", delay),
        gauge("paused", "1 while the room is paused", is_paused),
    ]


async def _money(reader: Reader) -> list[Metric]:
    totals = {unit or OTHER_UNITS: amounts for unit, *amounts in await movements.unit_totals(reader, MOST_UNITS)}
    return [
        _gauges("chips_on_tables", "In seats, stakes and banks", "unit", {u: each[0] for u, each in totals.items()}),
        _gauges("rake_chips", "All that the house has ever taken", "unit", {u: each[1] for u, each in totals.items()}),
    ]


async def _projections(reader: Reader) -> list[Metric]:
    rows = await reader.fetch(_PROJECTIONS)
    records, seconds = ({row[0]: max(0, row[column]) for row in rows} for column in (1, 2))
    return [
        _gauges("projection_lag_records", "Records that it has yet to read", "projection", records),
        _gauges("projection_lag_seconds", "The age of the first of those records", "projection", seconds),
    ]


async def _webhooks(reader: Reader) -> list[Metric]:
    lags = await storage.with_lags(reader)
    records = {webhook.id: lag.records for webhook, lag in lags}
    seconds = {webhook.id: lag.seconds for webhook, lag in lags}
    paused = {webhook.id: webhook.progress.paused for webhook, _ in lags}
    return [
        _gauges("webhook_lag_records", "Records that are neither delivered nor passed over", "webhook", records),
        _gauges("webhook_lag_seconds", "The age of the first of those records", "webhook", seconds),
        _gauges("webhook_paused", "1 while the webhook waits for the operator to resume it", "webhook", paused),
    ]
