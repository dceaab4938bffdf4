"""Against the latest release, so that nothing gets slower unnoticed. Name some parts, to run only those."""

import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

from benchmarks.bench import banks, bytes_a_round, fill, interleaved, load, median_pair, seconds, settle
from benchmarks.load import a_table_each, play_moves
from benchmarks.targets import finish, row
from tests.parts.banks import Bank
from tests.parts.commands import POLISH_BANK
from tests.parts.waiting import await_projections
from tests.upgrade.release import THIRD_RELEASE as RELEASE
from tests.upgrade.release import prepare_with_release

RUNS, REPEATS, ROUNDS, ROUNDS_TO_UPGRADE = 11, 5, 20_000, 275_000
# By public names alone, so that either version can run it.
REPLAY = """
import sys, time, psycopg
from polish_bank import read_record, replay

query = "SELECT array_agg(convert_to(record::text, 'UTF8') ORDER BY version) FROM events GROUP BY table_id"
tables = psycopg.connect(sys.argv[1]).execute(query, binary=True).fetchall()
began = time.perf_counter()
for [stored] in tables:
    replay(map(read_record, stored))
print(time.perf_counter() - began)
"""


def released(new_bank: Callable[..., Bank], rounds: int = 0) -> Bank:
    bank = new_bank(partial(prepare_with_release, release=RELEASE))
    if rounds:
        bank.run("simulate", "--database", "--rounds", rounds, "--rounds-per-table", 50, program=RELEASE)
    return bank


def commands(new_bank: Callable[..., Bank]) -> None:
    ours, release = sides = new_bank(), released(new_bank)
    ours.serve()
    release.serve(command=RELEASE)
    busy = interleaved(RUNS, *(load(bank, a_table_each, 64) for bank in sides))
    row("commands a second, 64 connections", *median_pair(*busy, "per_second"), least=1.2)
    alone = interleaved(RUNS, *(load(bank, a_table_each, 1) for bank in sides))
    row("median latency in ms on one table", *median_pair(*alone, "median_ms"), most=0.8)


def storage(new_bank: Callable[..., Bank]) -> None:
    """The same number of commands at the same number of tables, each with an idempotency key."""
    ours, release = sides = new_bank(), released(new_bank)
    for bank, server in (ours, ours.serve()), (release, release.serve(command=RELEASE)):
        play_moves(server.address, bank.key, tables=64, moves=1000)
    for bank in sides:
        await_projections(bank)
    row("bytes stored a round, indexes too", *map(bytes_a_round, sides), most=0.85)


def history(new_bank: Callable[..., Bank]) -> None:
    """The same rounds on both sides, each stored as that side stores them."""
    ours, release = new_bank(), released(new_bank, ROUNDS)
    fill(ours, ROUNDS)
    for bank, program in (ours, POLISH_BANK), (release, RELEASE):
        (bank.home / "jwks.json").write_bytes(bank.serve(command=program).http.get("/.well-known/jwks.json").content)
        await_projections(bank, seconds=900)
        bank.close()
        settle(bank)
    [(records,)] = ours.sql("SELECT count(*) FROM events")
    if release.sql("SELECT count(*) FROM events") != [(records,)]:
        sys.exit("The two sides have simulated different histories.")
    for bank, program in (ours, POLISH_BANK), (release, RELEASE):
        bank.run("export", bank.home / "export", program=program)

    def replay(bank: Bank, program: list[str]) -> float:
        python = Path(program[0]).with_name("python")
        return float(subprocess.check_output([python, "-c", REPLAY, bank.url]))

    def export(bank: Bank, program: list[str]) -> float:
        with tempfile.TemporaryDirectory() as folder:
            return seconds(lambda: bank.run("export", Path(folder, "export"), program=program))

    def audit(bank: Bank, program: list[str], *options: object) -> float:
        return seconds(lambda: bank.run("audit", "--keys", bank.home / "jwks.json", *options, program=program))

    def audit_export(bank: Bank, program: list[str]) -> float:
        return audit(bank, program, "--export", bank.home / "export")

    # The audits check more than the release's did: refusals, the feed's order, and an export's statistics.
    for measure, work, repeats, least in [
        ("replayed", replay, 3 * REPEATS, 0.95),
        ("exported", export, 3 * REPEATS, 0.95),
        ("audited in the database", audit, REPEATS + 2, 0.9),
        ("audited in an export", audit_export, REPEATS, 0.9),
    ]:
        times = interleaved(repeats, partial(work, ours, POLISH_BANK), partial(work, release, RELEASE))
        row(f"records a second {measure}", *(records / each for each in median_pair(*times)), least=least)


def upgrade(new_bank: Callable[..., Bank]) -> None:
    bank = released(new_bank, ROUNDS_TO_UPGRADE)
    table = (old := bank.serve(command=RELEASE)).table("ada", "bo")
    table.bet(bo=1)
    await_projections(bank, seconds=900)
    [(records,)] = bank.sql("SELECT max(position) FROM events")
    began = time.perf_counter()
    old.stop()
    bank.run("migrate", program=POLISH_BANK)
    table.via(bank.serve()).do("cut", player="bo", round=1, position=1)
    row(f"seconds from the stop to the next deal, with {records:,} records", time.perf_counter() - began, 10, most=1)


if __name__ == "__main__":
    print(f"{'':72}{'ours':>10}{'release':>10}  ratio")
    for part in commands, storage, history, upgrade:
        if part.__name__ in sys.argv or not sys.argv[1:]:
            with banks() as new_bank:
                part(new_bank)
    finish()
