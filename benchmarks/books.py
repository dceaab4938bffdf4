"""The books of a large room: python -m benchmarks.books. About 20 minutes and 14 GB of disk."""

import csv
from functools import partial
from pathlib import Path

from benchmarks.bench import MANY_REPEATS, banks, interleaved, median, seconds, settle
from benchmarks.scale import peak_mb_and_seconds
from benchmarks.targets import finish, row
from tests.parts.banks import Bank
from tests.parts.servers import Server
from tests.parts.waiting import await_projections

ROUNDS, ROUNDS_PER_TABLE = 1_000_000, 6  # which gives over a million buy-ins and cash-outs
PERIODS = {
    "a month's totals": {"from": "2026-01-01T00:00:00+01:00", "to": "2026-02-01T00:00:00+01:00"},
    "the totals between two odd moments": {"from": "2026-01-03T23:59:59.5Z", "to": "2026-01-09T23:44:59Z"},
}


def time_routes(server: Server, middle_cursor: str) -> None:
    requests = {name: partial(server.get, "/v1/totals", **period) for name, period in PERIODS.items()}
    for limit in 100, 1000:
        requests[f"a page of {limit:,} transfers"] = partial(
            server.get, "/v1/transfers", cursor=middle_cursor, limit=limit
        )
    times = interleaved(MANY_REPEATS, *(partial(seconds, each) for each in requests.values()))
    for name, its_times in zip(requests, times, strict=True):
        row(f"ms for {name}, against the limit", median(its_times) * 1000, 100, most=1)


def write_ledger(server: Server, file: Path) -> list[str]:
    """As a wallet that read every page would have it. It gives the pages' cursors."""
    page, cursors = {"cursor": "", "has_more": True}, []
    with file.open("w", newline="") as opened:
        rows = csv.writer(opened)
        rows.writerow(["player", "amount", "unit", "reference", "table_id", "version"])
        while page["has_more"]:
            page = server.get("/v1/transfers", cursor=page["cursor"], limit=1000)
            cursors.append(page["cursor"])
            for each in (each for each in page["items"] if each["type"] != "rake"):
                amount = -each["chips"] if each["type"] == "buy_in" else each["chips"]
                reference = f"{each['table_id']}/{each['version']}"  # bots send none, and a real ledger has them
                rows.writerow([each["player"], amount, each["unit"], reference, each["table_id"], each["version"]])
    return cursors


def time_books(bank: Bank) -> None:
    server, ledger, export = bank.serve("--quiet"), bank.home / "ledger.csv", bank.home / "export"
    await_projections(bank, seconds=3600)
    settle(bank)
    cursors = write_ledger(server, ledger)
    time_routes(server, cursors[len(cursors) // 2])
    server.stop()
    bank.run("export", export)
    transfers = ledger.read_bytes().count(b"\n") - 1
    for source, options in ("the database", []), ("an export", ["--export", export]):
        megabytes, took = peak_mb_and_seconds(bank, "reconcile", ledger, *options)  # which raises unless they agree
        row(f"seconds to reconcile {transfers:,} transfers with {source}", took, 60, most=1)
        row(f"MB to reconcile them with {source}", megabytes, 1000, most=1)


if __name__ == "__main__":
    with banks() as new_bank:
        bank = new_bank()
        rules = "--game", "polish_bank/2", "--rake-bps", 500
        bank.run("simulate", "--database", "--rounds", ROUNDS, "--rounds-per-table", ROUNDS_PER_TABLE, *rules)
        time_books(bank)
    finish()
