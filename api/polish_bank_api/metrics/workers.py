"""Summing the counts of several workers, so that any of them can answer a scrape.

Each worker counts in memory, and keeps a copy in a folder that they share. So nothing is lost if that temporary folder
is cleaned. prometheus_client's own mode for several processes counts in the files themselves, and would stop.
"""

import logging
import operator
import os
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

import msgspec
from msgspec import Struct
from prometheus_client import Metric

log = logging.getLogger(__name__)

_TAKE_THE_LARGEST = {"polish_bank_beacon_lag_seconds"}


class _Family(Struct, frozen=True, array_like=True):
    name: str
    meaning: str
    type: str
    samples: list[tuple[str, dict[str, str], float]]


def share(folder: Path, metrics: Iterable[Metric]) -> bool:
    """Whether it worked. If not, the folder is not to be read either."""
    families = [
        _Family(
            each.name, each.documentation, each.type, [s[:3] for s in each.samples if s.name != f"{each.name}_created"]
        )
        for each in metrics
        if each.name.startswith("polish_bank_")
    ]
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        if folder.lstat().st_uid != os.geteuid():
            raise PermissionError("another user has made that folder")
        (draft := folder / f"{os.getpid()}.new").write_bytes(msgspec.json.encode(families))
        draft.replace(draft.with_suffix(".json"))
    except OSError as error:
        log.warning("Cannot share this worker's metrics in %s: %s", folder, error)
        return False
    return True


def summed(folder: Path) -> Iterator[Metric]:
    """A dead worker's counters stay in the sum, so that it never falls. Its gauges do not."""
    metrics: dict[str, Metric] = {}
    values: dict[tuple[str, str, tuple[tuple[str, str], ...]], float] = {}
    for pid, family in _shared(folder):
        if family.type == "gauge" and not _is_running(pid):
            continue
        metrics.setdefault(family.name, Metric(family.name, family.meaning, family.type))
        combine = max if family.name in _TAKE_THE_LARGEST else operator.add
        for name, labels, value in family.samples:
            series = family.name, name, tuple(sorted(labels.items()))
            values[series] = combine(values.get(series, 0), value)
    for (family_name, name, pairs), value in values.items():
        metrics[family_name].add_sample(name, dict(pairs), value)
    yield from metrics.values()


def _shared(folder: Path) -> Iterator[tuple[int, _Family]]:
    for path in folder.glob("*.json"):
        with suppress(FileNotFoundError):  # the folder is being cleaned
            for family in msgspec.json.decode(path.read_bytes(), type=list[_Family]):
                yield int(path.stem), family


def _is_running(pid: int) -> bool:
    try:
        os.kill(pid, 0)
    except OSError:
        return False
    return True
