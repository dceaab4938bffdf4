"""Loading tables from the log.

A fold begins at the latest `round_started`, so it is usually short. But a table can take any number of commands without
starting a round. So a long fold keeps the states that it passes, every few hundred records. The next one, to whatever
version, begins at the nearest of those, once Postgres has confirmed by its hash that the record is still in the log.
"""

import asyncio
from collections.abc import Sequence

from cachetools import FIFOCache
from msgspec.structs import replace

from polish_bank_api.errors import ProblemError
from polish_bank_api.log import records
from polish_bank_api.postgres.queries import Reader
from polish_bank_api.tables import state
from polish_bank_api.tables.state import State

LONG_FOLD = 100  # records
KEPT_TABLES = 10_000
KEPT_STATES = 500  # of one table
RECORDS_AT_ONCE = 200  # then other requests get their turn at the processor


class Folds:
    def __init__(self) -> None:
        self._kept = FIFOCache[str, list[State]](KEPT_TABLES)  # each table's are in order of version

    async def load(
        self, reader: Reader, table_id: str, version: int | None = None, *, whole_commands: bool = True
    ) -> State:
        """A table now, or at a version, which is rounded down to a command's end if `whole_commands`."""
        start, read = await self._read_on(reader, table_id, self._nearest(table_id, version), version)
        while len(read.records) >= records.FOLD_PAGE:
            if not (page := _whole_commands(table_id, read.records)):
                raise state.unreadable(table_id, ValueError("a command has no end"))
            start, read = await self._read_on(reader, table_id, await self._fold(table_id, start, page), version)
        stored = read.records
        if version is not None and stored:
            _require_version(version, reached=state.read(table_id, stored[-1:])[0].version)
        elif version is not None and start:
            _require_version(version, reached=start.head.version)
        folded = await self._fold(table_id, start, _whole_commands(table_id, stored) if whole_commands else stored)
        return replace(folded, controls=read.controls)

    async def load_each(self, reader: Reader, table_ids: Sequence[str]) -> dict[str, State | ProblemError]:
        """Several tables as they are now. One that is damaged or missing gives its problem, and spoils no other."""
        unkept = [table_id for table_id in table_ids if table_id not in self._kept]
        stored = await records.to_fold(reader, unkept) if unkept else {}
        loaded: dict[str, State | ProblemError] = {}
        for table_id in table_ids:
            try:
                if (read := stored.get(table_id)) and len(read.records) < records.FOLD_PAGE:
                    loaded[table_id] = replace(await self._fold(table_id, None, read.records), controls=read.controls)
                else:
                    loaded[table_id] = await self.load(reader, table_id)
            except ProblemError as problem:
                if problem.is_passing:
                    raise
                loaded[table_id] = problem
        return loaded

    async def _read_on(
        self, reader: Reader, table_id: str, start: State | None, version: int | None
    ) -> tuple[State | None, records.ToFold]:
        """The state to fold from, and the next page of records. That is not `start` if it is of no use any more."""
        if start:
            if (stored := await records.to_fold_after(reader, start.head, version)) is not None:
                return start, stored
            if others := [each for each in self._kept.pop(table_id, ()) if each is not start]:
                self._kept[table_id] = others
        return None, (await records.to_fold(reader, [table_id], version))[table_id]

    async def _fold(self, table_id: str, start: State | None, stored: Sequence[bytes]) -> State:
        current = start
        for first in range(0, len(stored), RECORDS_AT_ONCE):
            if first:
                await asyncio.sleep(0)
            current = state.follow(table_id, current, state.read(table_id, stored[first : first + RECORDS_AT_ONCE]))
            if current.ends_command and current.head.version - current.fold_from >= LONG_FOLD:
                self._keep(current)
        if current is None:
            raise state.table_not_found()
        return current

    def _nearest(self, table_id: str, version: int | None) -> State | None:
        latest_first = reversed(self._kept.get(table_id, ()))
        return next((each for each in latest_first if version is None or each.head.version <= version), None)

    def _keep(self, loaded: State) -> None:
        """Of each stretch of versions, only the latest state stays. If there are too many, the stretches double."""
        kept = sorted([*self._kept.pop(loaded.table.id, ()), loaded], key=lambda each: each.head.version)
        stretch = RECORDS_AT_ONCE
        while kept[-1].head.version - kept[0].head.version > stretch * KEPT_STATES:
            stretch *= 2
        self._kept[loaded.table.id] = list({each.head.version // stretch: each for each in kept}.values())


def _whole_commands(table_id: str, stored: list[bytes]) -> list[bytes]:
    end = len(stored)
    while end and not state.read(table_id, [stored[end - 1]])[0].ends_command:
        end -= 1
    return stored[:end]


def _require_version(version: int, reached: int) -> None:
    if reached < version:
        raise ProblemError("version_not_found", f"The table has only reached version {reached}.")
