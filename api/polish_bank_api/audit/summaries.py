"""Checking a table's look-ups and logged commands against its history, by one number for each SQL table."""

import heapq
from collections import Counter
from collections.abc import Iterable, Iterator
from datetime import datetime
from functools import reduce
from itertools import groupby
from operator import itemgetter

from polish_bank import RoundStarted, Table, TableCreated
from polish_bank.audit import Finding
from polish_bank_api.audit.histories import Checked
from polish_bank_api.log import commands
from polish_bank_api.postgres.connect import Connection
from polish_bank_api.projections import movements
from polish_bank_api.tables.lookups import LOOKUPS
from polish_bank_api.tables.lookups_contract import Applied

_COMMANDS = "commands"

Summaries = Counter[str]  # of one table's rows in each look-up, and in the log of commands


class Expected:
    """Works out one table's summaries from its commands."""

    def __init__(self, movements_through: int) -> None:
        self.summaries = Summaries()
        self.movements = 0  # the checksum of its rows in that follower, which has got as far as `movements_through`
        self._movements_through = movements_through
        self._labels: dict[str, str] = {}
        self._round_started_at: datetime

    def add(self, batch: list[Checked]) -> None:
        applied = [self._applied(each, each.after) for each in batch if each.after]
        for lookup in LOOKUPS:
            self.summaries[lookup.NAME] = reduce(lookup.summarise, applied, self.summaries[lookup.NAME])
        self.summaries[_COMMANDS] += sum(commands.expected_checksum(each.command, each.records) for each in batch)
        self.movements += sum(
            movements.expected_checksum(record, row.position, each.before)
            for each in batch
            for row, record in zip(each.rows, each.records, strict=True)
            if each.before and row.position <= self._movements_through
        )

    def _applied(self, command: Checked, after: Table) -> Applied:
        events = [record.event for record in command.records]
        if isinstance(events[0], TableCreated):
            self._labels = events[0].labels
        if isinstance(events[0], TableCreated | RoundStarted):
            self._round_started_at = command.records[0].occurred_at
        return Applied(
            before=command.before,
            events=events,
            after=after,
            version=command.records[-1].version,
            labels=self._labels,
            round_started_at=self._round_started_at,
        )


class Stored:
    """The stored summaries, read in the order of the tables' ids, so that none stay in memory."""

    def __init__(self, connection: Connection, only_table: str | None) -> None:
        sources = {lookup.NAME: lookup.stored_summaries(connection, only_table) for lookup in LOOKUPS}
        sources[_COMMANDS] = commands.stored_summaries(connection, only_table)
        merged = heapq.merge(*(_named(name, rows) for name, rows in sources.items()))
        self._tables = (
            (table_id, Summaries({name: summary for _, name, summary in rows}))
            for table_id, rows in groupby(merged, itemgetter(0))
        )
        self._next = next(self._tables, None)

    def take_through(self, last_table: str) -> dict[str, Summaries]:
        taken = {}
        while self._next is not None and self._next[0] <= last_table:
            (table_id, summaries), self._next = self._next, next(self._tables, None)
            taken[table_id] = summaries
        return taken


def compare(stored: Summaries, expected: Summaries) -> Iterator[Finding]:
    for lookup in LOOKUPS:
        if not lookup.agrees(stored[lookup.NAME], expected[lookup.NAME]):
            yield Finding("derived", 0, f"The look-up `{lookup.NAME}` does not follow from the log.")
    if stored[_COMMANDS] != expected[_COMMANDS]:
        yield Finding("chain", 0, "The accepted commands and the records differ: one or the other was changed.")


def _named(name: str, rows: Iterable[tuple[str, int]]) -> Iterator[tuple[str, str, int]]:
    return ((table_id, name, summary) for table_id, summary in rows)
