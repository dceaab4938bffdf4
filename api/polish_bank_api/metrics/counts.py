"""What a process counts for one installation. `serve` sums the workers' counts.

Several installations may share a process, so each series has the label `mount`. It never leaves `collect`.
"""

from collections.abc import Iterator
from functools import cache

from prometheus_client import REGISTRY, CollectorRegistry, Counter, Gauge, Histogram, Metric, multiprocess, values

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
        self.rate_limited, self.streams = _RATE_LIMITED.labels(mount), _STREAMS.labels(mount)
        self.beacon_lag = _BEACON_LAG.labels(mount)
        self.requests = cache(lambda method, route, status: _REQUESTS.labels(mount, method, route, status))
        self.commands = cache(lambda command, outcome: _COMMANDS.labels(mount, command, outcome))

    def collect(self) -> Iterator[Metric]:
        """All of the process's metrics, but for those of other installations."""
        registry = REGISTRY
        if values.ValueClass is not values.MutexValue:  # several workers, each counting in its own file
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
