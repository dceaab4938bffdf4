"""What a process counts for one installation. `serve` sums the workers' counts.

Several installations may share a process, so each series has the label `mount`. It never leaves `collect`.
"""

from collections.abc import Iterator
from functools import cache
from pathlib import Path

from prometheus_client import REGISTRY, CollectorRegistry, Counter, Gauge, Histogram, Metric, multiprocess, values

from polish_bank_api.metrics import workers

_REQUESTS = Histogram(
    "polish_bank_request_seconds",
    "Time until the response begins",
    ["mount", "method", "route", "status"],
    buckets=(0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 1, 5),
)
_COMMANDS = Counter("polish_bank_commands", "Commands: accepted, refused or repeated", ["mount", "command", "outcome"])
_RATE_LIMITED = Counter("polish_bank_too_many_requests", "Players' requests that got a 429", ["mount"])
_STREAMS = Gauge("polish_bank_streams", "Open streams and waiting polls", ["mount"], multiprocess_mode="livesum")
_BEACON_LAG = Gauge(
    "polish_bank_beacon_lag_seconds",
    "How long the beacon's next round has been due",
    ["mount"],
    multiprocess_mode="livemax",
)


class Counts:
    def __init__(self, mount: str) -> None:
        self._mount = mount
        self.workers_folder: Path | None = None  # set by `serve`, if it has several workers
        self.rate_limited, self.streams = _RATE_LIMITED.labels(mount), _STREAMS.labels(mount)
        self.beacon_lag = _BEACON_LAG.labels(mount)
        self.requests = cache(lambda method, route, status: _REQUESTS.labels(mount, method, route, status))
        self._commands = cache(lambda command, outcome: _COMMANDS.labels(mount, command, outcome))

    def count_command(self, name: str, outcome: str) -> None:
        self._commands(name, outcome).inc()

    def share(self) -> None:
        if self.workers_folder:
            workers.share(self.workers_folder, self._of_this_process())

    def collect(self) -> Iterator[Metric]:
        if self.workers_folder and workers.share(self.workers_folder, self._of_this_process()):
            return workers.summed(self.workers_folder)
        return self._of_this_process()

    def _of_this_process(self) -> Iterator[Metric]:
        """All of its metrics, but for those of other installations."""
        registry = REGISTRY
        if values.ValueClass is not values.MutexValue:  # a host application has set PROMETHEUS_MULTIPROC_DIR
            registry = CollectorRegistry()
            multiprocess.MultiProcessCollector(registry)  # type: ignore[no-untyped-call]
        for family in registry.collect():
            if family.name.startswith("polish_bank_"):
                family.samples = [
                    each._replace(labels={name: value for name, value in each.labels.items() if name != "mount"})
                    for each in family.samples
                    if each.labels.get("mount", self._mount) == self._mount
                ]
            yield family
