"""Polish Bank against the peer, and against itself at size. Name some parts, to run only those."""

import gc
import sys
import tempfile
import threading
from collections.abc import Callable
from functools import partial
from pathlib import Path

from benchmarks import peer
from benchmarks.bench import (
    RUNS,
    banks,
    bytes_a_round,
    fill,
    interleaved,
    load,
    median,
    median_pair,
    medians,
    seconds,
    settle,
)
from benchmarks.load import a_table_each, a_timed_table_each, drive, nothing, one_hot_table, send_many
from benchmarks.targets import finish, row
from polish_bank import evolve
from polish_bank.records import advance, read_records
from polish_bank_api.analytics.export.exporter import export
from polish_bank_api.cores import read_ahead
from polish_bank_api.log import history
from polish_bank_api.postgres.connect import Connection, connect
from tests.parts.banks import Bank
from tests.parts.servers import Server
from tests.parts.waiting import await_projections

REPEATS = 9
REPLAYED, TAIL = 100_000, 50_000


def pair(new_bank: Callable[[], Bank]) -> tuple[Bank, Bank]:
    ours, theirs = new_bank(), new_bank()
    ours.serve()
    command = [sys.executable, "-c", f"from benchmarks import peer; peer.serve({theirs.url!r})"]
    theirs.servers.append(Server(command, theirs.environment(), theirs.home / "log"))
    return ours, theirs


def commands(new_bank: Callable[[], Bank]) -> None:
    ours, theirs = sides = pair(new_bank)
    *busy, idle = interleaved(RUNS, *(load(bank, a_table_each, 64) for bank in sides), load(theirs, nothing, 64))
    row("commands a second, 64 connections, against the peer", *medians("per_second", *busy), least=1.8)
    row("  the same, against a route that does nothing", *medians("per_second", busy[0], idle))
    row("  p99 in ms, against the peer", *medians("p99_ms", *busy))
    their_rounds = "SELECT count(*) FROM application_events WHERE position('round_started' IN state) > 0"
    await_projections(ours)
    row("bytes stored a round, indexes too, against the peer", bytes_a_round(ours), bytes_a_round(theirs, their_rounds))
    alone = interleaved(RUNS, *(load(bank, a_table_each, 1) for bank in sides))
    row("median latency in ms on one table, against the peer", *medians("median_ms", *alone), most=1.25)
    row("  p99 in ms, against the peer", *medians("p99_ms", *alone))
    hot = interleaved(RUNS, *(load(bank, one_hot_table, 64) for bank in sides))
    row("commands a second at one hot table, against the peer", *medians("per_second", *hot), least=1.8)


def long_tail(new_bank: Callable[[], Bank]) -> None:
    server = (bank := new_bank()).serve()
    fresh, long = server.table("ada", "bo"), server.table("ada", "bo")
    for table in fresh, long:
        table.round(bo=1)
    send_many(server.address, bank.key, f"{long.path}/buy-chips", b'{"player":"bo","chips":1}', TAIL)
    times = interleaved(300, partial(seconds, long.get), partial(seconds, fresh.get))
    measure = f"ms to read a table {TAIL:,} commands after a round, against a fresh one"
    row(measure, *(median(each) * 1000 for each in times), most=3)


def postgres_seconds(bank: Bank) -> float:
    """The CPU time of the backends that serve a bank's database."""
    backends = bank.sql("SELECT pid FROM pg_stat_activity WHERE datname = %s AND pid <> pg_backend_pid()", bank.name)
    return sum(int(Path(f"/proc/{pid}/schedstat").read_text().split()[0]) for [pid] in backends) / 1e9


def snapshot(new_bank: Callable[..., Bank]) -> None:
    def cost_after_a_minute(bank: Bank, beside_snapshot: bool) -> float:
        """Microseconds of Postgres's CPU for a command, at 64 tables with clocks."""
        readings = []

        def read() -> None:
            readings.append((postgres_seconds(bank), bank.sql("SELECT count(*) FROM commands")[0][0]))

        with connect(bank.url, migrated=False) as connection, history.snapshot(connection):
            if beside_snapshot:
                connection.execute("SELECT count(*) FROM events")
            for at in 60, 70:
                threading.Timer(at, read).start()
            drive([bank.servers[0].address], bank.key, a_timed_table_each, 64, 72)
        bank.close()
        (cpu_before, count_before), (cpu_after, count_after) = readings
        return (cpu_after - cpu_before) / (count_after - count_before) * 1e6

    def ours() -> Bank:
        (bank := new_bank()).serve()
        return bank

    without, beside = (cost_after_a_minute(ours(), beside_snapshot) for beside_snapshot in (False, True))
    row("Postgres's CPU in µs for a command beside a snapshot, against none", beside, without, most=1.5)


def replay_feed(connection: Connection) -> None:
    """Every table's state, from the whole log, by the reads and the fold that the export uses."""
    tables = {}
    for page in read_ahead(history.feed_pages(connection, 0, history.last_position(connection))):
        for record in read_records(page.lines):
            table = tables.get(record.table_id)
            tables[record.table_id] = (
                evolve(table, record.event, record.occurred_at) if table else advance(None, record)
            )


def replay(new_bank: Callable[[], Bank]) -> None:
    ours, theirs = pair(new_bank)
    for bank, table in (ours, "events"), (theirs, "application_events"):
        while bank.sql(f"SELECT count(*) FROM {table}")[0][0] < REPLAYED:  # noqa: S608
            load(bank, a_table_each, 64)()
        bank.close()
        settle(bank)
    app = peer.application(theirs.url)
    gc.freeze()  # for both sides: the benchmark's own objects are none of their business
    with connect(ours.url) as connection:
        [(events,)] = ours.sql("SELECT count(*) FROM events")

        def exported() -> float:
            with tempfile.TemporaryDirectory() as folder:
                return events / seconds(lambda: export(connection, Path(folder), "parquet", lambda *_: None))

        us, them, to_parquet = interleaved(
            REPEATS,
            lambda: events / seconds(lambda: replay_feed(connection)),
            lambda: REPLAYED / seconds(lambda: peer.replay(app, REPLAYED)),
            exported,
        )
    app.close()
    row("events a second through the fold, against the peer", median(us), median(them), least=5)
    row("events a second to Parquet, against the peer's replay", median(to_parquet), median(them), least=2)


def size(new_bank: Callable[[], Bank]) -> None:
    full = new_bank()
    for rounds in 10, 100_000:
        fill(full, rounds, rounds, seed=rounds)
    server = full.serve("--quiet")
    paths = [f"/v1/tables/{table['id']}" for table in server.get("/v1/tables")["items"]]
    short, long = interleaved(500, *(partial(seconds, partial(server.get, path)) for path in paths))
    row("ms to load a table of 100,000 rounds, against one of 10", median(long) * 1000, median(short) * 1000, most=1.5)
    server.kill()

    fill(full, 185_000)
    [(events,)] = full.sql("SELECT count(*) FROM events")
    full.serve()

    def when_empty() -> object:
        empty = new_bank()
        empty.serve()
        result = load(empty, a_table_each, 64)()
        empty.close()
        return result

    with_many, with_none = interleaved(RUNS, load(full, a_table_each, 64, slice(1, None)), when_empty)
    measure = f"commands a second with {events:,} events stored, against none"
    row(measure, median(with_many, "per_second"), median(with_none, "per_second"), least=0.8)


def processes(new_bank: Callable[[], Bank]) -> None:
    bank = new_bank()
    bank.sql(f"ALTER DATABASE {bank.name} SET commit_delay = 2000; ALTER DATABASE {bank.name} SET commit_siblings = 0")
    for _ in range(4):
        bank.serve()
    one, two, four = interleaved(RUNS, *(load(bank, a_table_each, 64, slice(count)) for count in (1, 2, 4)))
    row("commits slowed by 2 ms: two processes, against one", *median_pair(two, one, "per_second"))
    row("commits slowed by 2 ms: four processes, against one", *median_pair(four, one, "per_second"), least=0.67)


if __name__ == "__main__":
    print(f"{'':72}{'ours':>10}{'against':>10}  ratio")
    for part in commands, long_tail, snapshot, replay, size, processes:
        if part.__name__ in sys.argv or not sys.argv[1:]:
            with banks() as new_bank:
                part(new_bank)
    finish()
