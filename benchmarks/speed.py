"""`make bench`: Polish Bank against the peer. Name some of commands, replay, size and processes to run only those."""

import gc
import sys
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path

from benchmarks import peer
from benchmarks.bench import banks, fill, in_turns, median, seconds, settle
from benchmarks.load import Scenario, a_table_each, drive, nothing, one_hot_table
from polish_bank import evolve
from polish_bank.records import advance, read_records
from polish_bank_api.analytics.export import export
from polish_bank_api.store import history
from polish_bank_api.store.connect import Connection, connect
from tests.servers import Bank, Server

TURNS, SECONDS = 5, 3
REPLAYED = 100_000
missed = []


def row(measure: str, ours: float, theirs: float, least: float = 0, most: float = float("inf")) -> None:
    ratio, digits = ours / theirs, 0 if ours > 100 else 2
    target = f"at least {least}" if least else f"at most {most}" if most < float("inf") else ""
    verdict = "" if not target else "holds" if least <= ratio <= most else "MISSED"
    missed.extend([measure] * (verdict == "MISSED"))
    print(f"{measure:62}{ours:10,.{digits}f}{theirs:10,.{digits}f}{ratio:7.2f} x  {target:14}{verdict}", flush=True)


def load(bank: Bank, scenario: Scenario, connections: int, servers: slice = slice(None)) -> Callable[[], object]:
    return partial(drive, [each.address for each in bank.servers[servers]], bank.key, scenario, connections, SECONDS)


def pair(new_bank: Callable[[], Bank]) -> tuple[Bank, Bank]:
    ours, theirs = new_bank(), new_bank()
    ours.serve()
    command = [sys.executable, "-c", f"from benchmarks import peer; peer.serve({theirs.url!r})"]
    theirs.servers.append(Server(command, theirs.environment(), theirs.home / "log"))
    return ours, theirs


def commands(new_bank: Callable[[], Bank]) -> None:
    ours, theirs = pair(new_bank)
    us, them, idle = in_turns(
        TURNS, load(ours, a_table_each, 64), load(theirs, a_table_each, 64), load(theirs, nothing, 64)
    )
    row(
        "commands a second, 64 connections, against the peer", median(us, "per_second"), median(them, "per_second"), 2.5
    )
    row("  the same, against a route that does nothing", median(us, "per_second"), median(idle, "per_second"), 0.3)
    row("  p99 in ms, against the peer", median(us, "p99_ms"), median(them, "p99_ms"))

    size = "SELECT sum(pg_total_relation_size(relid))::float FROM pg_stat_user_tables"
    [(our_rounds,)] = ours.sql("SELECT count(*) FROM rounds")
    [(their_rounds,)] = theirs.sql(
        "SELECT count(*) FROM application_events WHERE position('round_started' IN state) > 0"
    )
    row(
        "bytes stored a round, indexes too, against the peer",
        ours.sql(size)[0][0] / our_rounds,
        theirs.sql(size)[0][0] / their_rounds,
    )

    us, them = in_turns(TURNS, load(ours, a_table_each, 1), load(theirs, a_table_each, 1))
    row(
        "median latency in ms on one table, against the peer",
        median(us, "median_ms"),
        median(them, "median_ms"),
        most=1.25,
    )
    row("  p99 in ms, against the peer", median(us, "p99_ms"), median(them, "p99_ms"))
    us, them = in_turns(3, load(ours, one_hot_table, 64), load(theirs, one_hot_table, 64))
    row("commands a second at one hot table, against the peer", median(us, "per_second"), median(them, "per_second"))


def replay_feed(connection: Connection) -> None:
    """Every table's state, from the whole log, by the reads and the fold that the export uses."""
    tables = {}
    for page in history.feed_lines(connection, 0, history.last_position(connection)):
        for record in read_records(page):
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

        us, them, to_parquet = in_turns(
            TURNS,
            lambda: events / seconds(lambda: replay_feed(connection)),
            lambda: REPLAYED / seconds(lambda: peer.replay(app, REPLAYED)),
            exported,
        )
    app.close()
    row("events a second through the fold, against the peer", median(us), median(them), 5)
    row("events a second to Parquet, against the peer's replay", median(to_parquet), median(them), 2)


def size(new_bank: Callable[[], Bank]) -> None:
    full = new_bank()
    for rounds in 10, 100_000:
        fill(full, rounds, rounds, seed=rounds)
    server = full.serve("--quiet")
    paths = [f"/v1/tables/{table['id']}" for table in server.get("/v1/tables")["items"]]
    short, long = in_turns(500, *(partial(seconds, partial(server.get, path)) for path in paths))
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

    with_many, with_none = in_turns(TURNS, load(full, a_table_each, 64, slice(1, None)), when_empty)
    measure = f"commands a second with {events:,} events stored, against none"
    row(measure, median(with_many, "per_second"), median(with_none, "per_second"), 0.8)


def processes(new_bank: Callable[[], Bank]) -> None:
    bank = new_bank()
    bank.sql(f"ALTER DATABASE {bank.name} SET commit_delay = 2000; ALTER DATABASE {bank.name} SET commit_siblings = 0")
    for _ in range(4):
        bank.serve()
    results = in_turns(TURNS, *(load(bank, a_table_each, 64, slice(count)) for count in (1, 2, 4)))
    one, two, four = (median(each, "per_second") for each in results)
    row("commits slowed by 2 ms: two processes, against one", two, one)
    row("commits slowed by 2 ms: four processes, against one", four, one, 0.67)


if __name__ == "__main__":
    print(f"{'':62}{'ours':>10}{'against':>10}  ratio")
    for part in commands, replay, size, processes:
        if part.__name__ in sys.argv or not sys.argv[1:]:
            with banks() as new_bank:
                part(new_bank)
    sys.exit(bool(missed))
