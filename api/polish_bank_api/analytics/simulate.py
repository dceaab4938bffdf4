"""Bots' play on every core. Each table has its own seed, so the result does not depend on how many there are."""

import multiprocessing
import os
import signal
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ProcessPoolExecutor
from contextlib import ExitStack
from datetime import UTC, datetime, timedelta
from itertools import islice, zip_longest
from pathlib import Path

import msgspec
import pyarrow as pa
import pyarrow.compute as pc
from msgspec import Struct

from polish_bank import Rules, TimeOut, read_record
from polish_bank.events import TableCreated
from polish_bank.receipts import Signer
from polish_bank.records import Head, seal
from polish_bank_api.analytics.bots import Bots, Move, Style
from polish_bank_api.analytics.folder import Cursor, writing
from polish_bank_api.analytics.formats import Format
from polish_bank_api.analytics.ledger import Ledger
from polish_bank_api.analytics.tally import Tally
from polish_bank_api.errors import UnusableError
from polish_bank_api.service import state
from polish_bank_api.service.secrets import Secrets
from polish_bank_api.store.append import MAX_BATCH, Entry, append_now
from polish_bank_api.store.connect import connect

ACTOR = "polish-bank simulate"
LABELS = {"simulated": "true"}
START = datetime(2026, 1, 1, tzinfo=UTC)
ROUNDS_PER_JOB = 4000
BATCHES_PER_COMMIT = 50
PLAY_ON_TIMES = 10  # a table's length: a huge bank that takes tiny bets would never end


class Plan(Struct, frozen=True, kw_only=True):
    rules: Rules
    styles: tuple[Style, ...]
    rounds: int
    rounds_per_table: int
    seed: int
    out: Path | None = None
    format: Format | None = None
    database: tuple[str, Path] | None = None  # its URL and its secrets


class _Done(Struct, frozen=True):
    tally: Tally
    pages: list[tuple[dict[str, pa.Table], str]]  # each table's rows and last hash


def simulate(plan: Plan, progress: Callable[[int, int], None]) -> Tally:
    tables = range(-(-plan.rounds // plan.rounds_per_table))
    step = min(MAX_BATCH, max(1, ROUNDS_PER_JOB // plan.rounds_per_table))
    tally, cursor = Tally(), Cursor()
    with ExitStack() as stack:
        folder = plan.out and stack.enter_context(writing(plan.out, plan.format))
        if folder:
            if folder.manifest.files:
                raise UnusableError(f"{plan.out} holds an export already. Simulate into a new folder.")
            folder.manifest.source = "simulation"
        progress(0, plan.rounds)
        for done in _on_every_core(plan, (tables[first : first + step] for first in tables[::step])):
            tally.merge(done.tally)
            for rows, last_hash in done.pages:
                if folder:
                    column = rows["events"].column_names.index("feed_position")
                    positions = pc.add(rows["events"][column], cursor.feed_position)
                    folder.stage(rows | {"events": rows["events"].set_column(column, "feed_position", positions)})
                    cursor = Cursor(cursor.feed_position + len(positions), last_hash)
                    if folder.is_due:
                        folder.commit(cursor)
            progress(tally.rounds, plan.rounds)
        if folder:
            folder.commit(cursor)
    return tally


def _on_every_core(plan: Plan, jobs: Iterator[range]) -> Iterator[_Done]:
    """In order, and only a little ahead of the reader, so that memory stays flat."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    spawn = multiprocessing.get_context("spawn")
    with ProcessPoolExecutor(cores, spawn) as pool:
        running: deque[Future[_Done]] = deque(_submit(pool, plan, job) for job in islice(jobs, cores + 1))
        while running:
            done = running.popleft().result()
            running.extend(_submit(pool, plan, job) for job in islice(jobs, 1))
            yield done


def _submit(pool: ProcessPoolExecutor, plan: Plan, job: range) -> Future[_Done]:
    """Ctrl-C is for this process to handle. A worker that starts here inherits the block, from its first import on."""
    before = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
    try:
        return pool.submit(_run, plan, job)
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, before)


def _run(plan: Plan, numbers: range) -> _Done:
    tally, pages, played = Tally(), [], []
    for number in numbers:
        first_round = number * plan.rounds_per_table
        start = START + timedelta(seconds=first_round)
        bots = Bots(plan.rules, plan.styles, f"{plan.seed}/{number}/{_describe(plan.rules)}/{plan.styles}", start)
        try:
            moves = list(bots.play(min(plan.rounds_per_table, plan.rounds - first_round)))
            sequel = list(bots.play_on(PLAY_ON_TIMES * plan.rounds_per_table))
        except ValueError as error:
            raise UnusableError(f"The bots cannot play on. {error} Lower --rounds-per-table.") from None
        tally.add(plan.rules, [event for move in moves[:-1] for event in move.events], sequel)
        played.append((bots, start, moves))
        if plan.out:
            pages.append(rows_of(bots, start, moves))
    if plan.database:
        url, secrets_file = plan.database
        signer = Secrets(secrets_file).signer
        _fill(url, [_entries(bots, start, moves, signer) for bots, start, moves in played])
    return _Done(tally, pages)


def _describe(rules: Rules) -> str:
    """Part of a table's seed. It leaves out what the table's game lacks, so a later game changes no earlier history."""
    return f"Rules({', '.join(f'{name}={value!r}' for name, value in msgspec.to_builtins(rules).items())})"


def rows_of(bots: Bots, start: datetime, moves: Iterable[Move]) -> tuple[dict[str, pa.Table], str]:
    """One table's datasets, and its last hash."""
    stored, head = seal(Head(bots.table.id), [TableCreated(rules=bots.table.rules, labels=LABELS)], start, ACTOR)
    for move in moves:
        records, head = seal(head, move.events, move.at, None if isinstance(move.command, TimeOut) else ACTOR)
        stored += records
    return Ledger({}).add([read_record(record) for record in stored], stored, 1), head.hash or ""


def _entries(bots: Bots, start: datetime, moves: Iterable[Move], signer: Signer) -> Iterator[Entry]:
    rules, caller = bots.table.rules, state.Caller(ACTOR)
    step = state.create(bots.table.id, rules, LABELS, {"rules": rules, "labels": LABELS}, caller, start, signer)
    yield step.entry
    for move in moves:
        by = state.CLOCK if isinstance(move.command, TimeOut) else caller
        step = state.step(step.after, move.command, move.events, by, move.at, signer)
        yield step.entry


def _fill(url: str, tables: list[Iterator[Entry]]) -> None:
    batches = ([entry for entry in turn if entry is not None] for turn in zip_longest(*tables))
    with connect(url) as connection:
        while some := list(islice(batches, BATCHES_PER_COMMIT)):
            with connection.transaction():
                if any(outcome != "stored" for batch in some for outcome in append_now(connection, batch)):
                    raise UnusableError("The database holds this simulation already. Use another --seed.")
