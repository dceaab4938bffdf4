"""Bots' play on every core. Each table has its own seed, so the result does not depend on how many there are."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack
from datetime import UTC, datetime, timedelta
from functools import partial
from itertools import islice, zip_longest
from pathlib import Path

import msgspec
import pyarrow as pa
import pyarrow.compute as pc
from msgspec import Struct
from msgspec.structs import replace

from polish_bank import Rules, read_record
from polish_bank.commands import COMMAND_NAMES, ClockCommand
from polish_bank.events import TableCreated
from polish_bank.receipts import Signer
from polish_bank.records import Head, seal
from polish_bank_api.access.callers import CLOCK, Caller
from polish_bank_api.access.secrets import Secrets
from polish_bank_api.analytics.export.datasets import SCHEMAS
from polish_bank_api.analytics.export.ledger import Ledger
from polish_bank_api.analytics.export.manifest import SIMULATION, Cursor, Format, Mark
from polish_bank_api.analytics.export.places import Place
from polish_bank_api.analytics.export.targets import Target, format_for, writing
from polish_bank_api.analytics.simulate.playing import Move, Playing
from polish_bank_api.analytics.simulate.tally import Tally
from polish_bank_api.bots import Style
from polish_bank_api.cores import worker_processes, worker_thread
from polish_bank_api.errors import UnusableError
from polish_bank_api.log.append import MAX_BATCH, append_in_bulk
from polish_bank_api.log.entries import Entry
from polish_bank_api.play import steps
from polish_bank_api.postgres.connect import connect

ACTOR = "polish-bank simulate"
LABELS = {"simulated": "true"}
START = datetime(2026, 1, 1, tzinfo=UTC)
ROUNDS_PER_JOB = 4000
FEW_ROUNDS = 1500  # which take less time than starting a process
BATCHES_PER_COMMIT = 50
PLAY_ON_TIMES = 10  # a table's length: a huge bank that takes tiny bets would never end


class Plan(Struct, frozen=True, kw_only=True):
    rules: Rules
    styles: tuple[Style, ...]
    rounds: int
    rounds_per_table: int
    seed: int
    out: Place | None = None
    format: Format | None = None
    database: tuple[str, Path] | None = None  # its URL and its secrets


class _Page(Struct, frozen=True, kw_only=True):
    """One table's datasets. Its positions and its commands' ids count from 1."""

    rows: dict[str, pa.Table]
    last_hash: str | None


class _Done(Struct, frozen=True):
    tally: Tally
    pages: list[_Page]


def simulate(plan: Plan, progress: Callable[[int, int], None]) -> Tally:
    tables = range(-(-plan.rounds // plan.rounds_per_table))
    step = min(MAX_BATCH, max(1, ROUNDS_PER_JOB // plan.rounds_per_table))
    tally = Tally()
    with ExitStack() as stack:
        target = plan.out and stack.enter_context(writing(plan.out, format_for(plan.out, plan.format)))
        if target:
            if target.manifest.files or target.manifest.source or target.marks_ahead():
                raise UnusableError(f"{plan.out} holds an export already. Simulate into a new folder.")
            target.manifest.source = SIMULATION
        progress(0, plan.rounds)
        jobs = (partial(_run, plan, tables[first : first + step]) for first in tables[::step])
        workers = worker_thread() if plan.rounds <= FEW_ROUNDS else worker_processes()
        for done in stack.enter_context(workers).results(jobs):
            tally.merge(done.tally)
            if target:
                for page in done.pages:
                    _stage(target, page)
            progress(tally.rounds, plan.rounds)
        if target:
            target.commit()
    return tally


def _stage(target: Target, page: _Page) -> None:
    manifest = target.manifest
    position, id = manifest.cursor.feed_position, manifest.last_command.number
    events = _counted_on(page.rows["events"], "feed_position", position)
    commands = _counted_on(page.rows["commands"], "id", id)
    manifest.cursor = Cursor(feed_position=position + len(events), hash=page.last_hash)
    manifest.last_command = Mark(number=id + len(commands))
    target.stage(page.rows | {"events": events, "commands": commands})
    if target.is_due:
        target.commit()


def _counted_on(rows: pa.Table, column: str, start: int) -> pa.Table:
    return rows.set_column(rows.column_names.index(column), column, pc.add(rows[column], start))


def _run(plan: Plan, numbers: range) -> _Done:
    tally, pages, played = Tally(), [], []
    for number in numbers:
        first_round = number * plan.rounds_per_table
        start = START + timedelta(seconds=first_round)
        playing = Playing(plan.rules, plan.styles, f"{plan.seed}/{number}/{_describe(plan.rules)}/{plan.styles}", start)
        try:
            moves = list(playing.play(min(plan.rounds_per_table, plan.rounds - first_round)))
            sequel = list(playing.play_on(PLAY_ON_TIMES * plan.rounds_per_table))
        except ValueError as error:
            raise UnusableError(f"The bots cannot play on. {error} Lower --rounds-per-table.") from None
        tally.add(plan.rules, [event for move in moves[:-1] for event in move.events], sequel)
        played.append((playing, start, moves))
        if plan.out:
            pages.append(_page(playing, start, moves))
    if plan.database:
        url, secrets_file = plan.database
        signer = Secrets(secrets_file).signer
        fill(url, [entries(playing, start, moves, signer) for playing, start, moves in played])
    return _Done(tally, pages)


def _describe(rules: Rules) -> str:
    """Part of a table's seed. It leaves out what the table's game lacks, so a later game changes no earlier history."""
    return f"Rules({', '.join(f'{name}={value!r}' for name, value in msgspec.to_builtins(rules).items())})"


def _page(playing: Playing, start: datetime, moves: Iterable[Move]) -> _Page:
    """Nobody signs these records, so they have no receipts."""
    stored, head = seal(Head(playing.table.id), [TableCreated(rules=playing.table.rules, labels=LABELS)], start, ACTOR)
    commands: list[dict[str, object]] = [
        {"version": 1, "occurred_at": start, "actor": ACTOR, "command": "create_table"}
    ]
    for move in moves:
        actor = None if isinstance(move.command, ClockCommand) else ACTOR
        records, head = seal(head, move.events, move.at, actor)
        stored += records
        name, player = COMMAND_NAMES[type(move.command)], getattr(move.command, "player", None)
        commands.append(
            {"version": head.version, "occurred_at": move.at, "actor": actor, "command": name, "player": player}
        )
    rows = Ledger({}).add([read_record(record) for record in stored], stored, [None] * len(stored), first_position=1)
    numbered = [each | {"table_id": head.table_id, "id": id} for id, each in enumerate(commands, 1)]
    return _Page(rows=rows | {"commands": pa.Table.from_pylist(numbered, SCHEMAS["commands"])}, last_hash=head.hash)


def entries(playing: Playing, start: datetime, moves: Iterable[Move], signer: Signer) -> Iterator[Entry]:
    rules, caller = playing.table.rules, Caller(ACTOR)
    terms = TableCreated(rules=rules, labels=LABELS)
    asked = steps.asked_at_no_table("create_table", {"rules": rules, "labels": LABELS})
    empty = steps.before_creation(playing.table.id, terms, start)
    step = steps.step(empty, terms, [terms], caller=caller, at=start, signer=signer, asked=asked)
    yield step.entry
    for move in moves:
        by = CLOCK if isinstance(move.command, ClockCommand) else caller
        asked = steps.asked_for(playing.table.id, move.command)
        step = steps.step(step.after, move.command, move.events, caller=by, at=move.at, signer=signer, asked=asked)
        # These times are long past, so a running server's clock would act on any deadline.
        row = step.entry.table_row
        yield replace(step.entry, table_row=replace(row, deadline=None)) if row else step.entry


def fill(url: str, tables: list[Iterator[Entry]]) -> None:
    batches = ([entry for entry in turn if entry is not None] for turn in zip_longest(*tables))
    with connect(url) as connection:
        while some := list(islice(batches, BATCHES_PER_COMMIT)):
            with connection.transaction():
                if any(outcome != "stored" for batch in some for outcome in append_in_bulk(connection, batch)):
                    raise UnusableError("The database holds this simulation already. Use another --seed.")
