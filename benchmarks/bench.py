"""What the benchmarks share: fresh databases on one cluster, and interleaved measurements."""

import resource
import statistics
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager
from functools import partial
from pathlib import Path

from benchmarks.load import Scenario, drive
from tests.parts.banks import Bank
from tests.parts.clusters import running_cluster
from tests.parts.commands import POLISH_BANK
from tests.parts.servers import Server

MANY_REPEATS = 31  # of something brief: a shared machine's speed changes from second to second
RUN_SECONDS, RUNS = 5, 7  # under load


class TimedBank(Bank):
    def serve(self, *arguments: object, command: list[str] = POLISH_BANK, **settings: object) -> Server:
        """As users start it, and not as a fork that shares its memory."""
        return super().serve(*arguments, command=command, **settings)


@contextmanager
def banks() -> Iterator[Callable[..., Bank]]:
    """A source of new databases, on a Postgres with the local database's settings: fsync is on."""
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        cluster = stack.enter_context(running_cluster(folder, settings=""))

        def new_bank(prepare: Callable[[Bank], Bank] = Bank.prepare) -> Bank:
            return prepare(stack.enter_context(closing(TimedBank(cluster, Path(tempfile.mkdtemp(dir=folder))))))

        yield new_bank


def allow_many_sockets() -> None:
    _, most = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (min(most, 20_000), most))


def interleaved(repeats: int, *measures: Callable[[], object]) -> list[list]:
    """Each measure's results. They alternate, so that a slow spell of the machine affects all alike."""
    return [
        list(results) for results in zip(*([measure() for measure in measures] for _ in range(repeats)), strict=True)
    ]


def median(results: list, field: str | None = None) -> float:
    return statistics.median(getattr(each, field) if field else each for each in results)


def seconds(work: Callable[[], object]) -> float:
    began = time.perf_counter()
    work()
    return time.perf_counter() - began


def fill(bank: Bank, rounds: int, rounds_per_table: int = 50, seed: int = 0) -> None:
    bank.run("simulate", "--database", "--rounds", rounds, "--rounds-per-table", rounds_per_table, "--seed", seed)
    settle(bank)


def settle(bank: Bank) -> None:
    """Do now what Postgres would otherwise do in the middle of a measurement."""
    bank.sql("VACUUM ANALYZE")
    bank.sql("CHECKPOINT")


def load(bank: Bank, scenario: Scenario, connections: int, servers: slice = slice(None)) -> Callable[[], object]:
    return partial(
        drive, [each.address for each in bank.servers[servers]], bank.key, scenario, connections, RUN_SECONDS
    )


def medians(field: str, *results: list) -> list[float]:
    return [median(each, field) for each in results]


def median_pair(ours: list, theirs: list, field: str | None = None) -> tuple[float, float]:
    """Of an odd number of pairs of runs, the one with the median ratio.

    Two medians could come from different spells of the machine, which would hide a small difference.
    """
    pairs = [(getattr(a, field), getattr(b, field)) if field else (a, b) for a, b in zip(ours, theirs, strict=True)]
    return sorted(pairs, key=lambda pair: pair[0] / pair[1])[len(pairs) // 2]


def bytes_a_round(bank: Bank, count_rounds: str = "SELECT count(*) FROM events WHERE type = 'round_started'") -> float:
    [(size,)] = bank.sql("SELECT sum(pg_total_relation_size(relid))::float FROM pg_stat_user_tables")
    return size / bank.sql(count_rounds)[0][0]
