"""What /metrics serves: this server's counts, and the webhooks' lag, which is the database's and so the same on all."""

from collections.abc import Sequence

from prometheus_client import REGISTRY, CollectorRegistry, generate_latest, multiprocess, values
from prometheus_client.core import GaugeMetricFamily

from polish_bank_api.webhooks.storage import Lag, Webhook


class _WebhookGauges:
    def __init__(self, lags: Sequence[tuple[Webhook, Lag]]) -> None:
        self._lags = lags

    def collect(self) -> list[GaugeMetricFamily]:
        records = _gauge("lag_records", "Records of the feed that are neither delivered nor passed over")
        seconds = _gauge("lag_seconds", "The age of the first of those records")
        paused = _gauge("paused", "1 while the webhook waits for the operator to resume it")
        for webhook, lag in self._lags:
            records.add_metric([webhook.id], lag.records)
            seconds.add_metric([webhook.id], lag.seconds)
            paused.add_metric([webhook.id], webhook.progress.paused)
        return [records, seconds, paused]


def _gauge(name: str, meaning: str) -> GaugeMetricFamily:
    return GaugeMetricFamily(f"polish_bank_webhook_{name}", meaning, labels=["webhook"])


def render(lags: Sequence[tuple[Webhook, Lag]]) -> str:
    registry = REGISTRY
    if values.ValueClass is not values.MutexValue:  # several workers, each counting in its own file
        registry = CollectorRegistry()
        multiprocess.MultiProcessCollector(registry)  # type: ignore[no-untyped-call]
    return (generate_latest(registry) + generate_latest(_WebhookGauges(lags))).decode()
