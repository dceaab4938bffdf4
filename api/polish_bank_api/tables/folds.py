"""Loading tables from the log.

A fold begins at the latest `round_started`, so it is usually short. But a table can take any number of commands without
starting a round. The result of a long fold is kept, and the next begins there, once Postgres has confirmed by its hash
that the record is still in the log. So no answer is ever old.
"""

import asyncio
from collections import OrderedDict
from collections.abc import Sequence

from polish_bank_api.errors import ProblemError
from polish_bank_api.log import records
from polish_bank_api.postgres.queries import Reader
from polish_bank_api.tables import state
from polish_bank_api.tables.state import State

LONG_FOLD = 100  # records
KEPT_TABLES = 10_000
RECORDS_AT_ONCE = 200  # then other requests get their turn at the processor


class Folds:
    def __init__(self) -> None:
        self._kept: OrderedDict[str, State] = OrderedDict()

    async def load(
        self, reader: Reader, table_id: str, version: int | None = None, *, whole_commands: bool = True
    ) -> State:
        """A table now, or at a version, which is rounded down to a command's end if `whole_commands`."""
        start, stored = self._kept.get(table_id), None
        if start is not None and (version is None or version >= start.head.version):
            stored = await records.to_fold_after(reader, start.head, version)
            if stored is None:
                self._kept.pop(table_id, None)
        if stored is None:
            start, stored = None, (await records.to_fold(reader, [table_id], version))[table_id]
        if version is not None and stored:
            _require_version(version, reached=state.read(table_id, stored[-1:])[0].version)
        elif version is not None and start:
            _require_version(version, reached=start.head.version)
        while whole_commands and stored and not state.read(table_id, stored[-1:])[0].ends_command:
            stored.pop()
        return await self._fold(table_id, start, stored)

    async def load_each(self, reader: Reader, table_ids: Sequence[str]) -> dict[str, State | ProblemError]:
        """Several tables as they are now. One that is damaged or missing gives its problem, and spoils no other."""
        unkept = [table_id for table_id in table_ids if table_id not in self._kept]
        stored = await records.to_fold(reader, unkept) if unkept else {}
        loaded: dict[str, State | ProblemError] = {}
        for table_id in table_ids:
            try:
                if table_id in stored:
                    loaded[table_id] = await self._fold(table_id, None, stored[table_id])
                else:
                    loaded[table_id] = await self.load(reader, table_id)
            except ProblemError as problem:
                if problem.is_passing:
                    raise
                loaded[table_id] = problem
        return loaded

    async def _fold(self, table_id: str, start: State | None, stored: Sequence[bytes]) -> State:
        current = start
        for first in range(0, len(stored), RECORDS_AT_ONCE):
            if first:
                await asyncio.sleep(0)
            current = state.follow(table_id, current, state.read(table_id, stored[first : first + RECORDS_AT_ONCE]))
        if current is None:
            raise state.table_not_found()
        if current.ends_command and current.head.version - current.fold_from >= LONG_FOLD:
            self._keep(current)
        return current

    def _keep(self, loaded: State) -> None:
        kept = self._kept.pop(loaded.table.id, loaded)
        self._kept[loaded.table.id] = max(loaded, kept, key=lambda each: each.head.version)
        if len(self._kept) > KEPT_TABLES:
            self._kept.popitem(last=False)


def _require_version(version: int, reached: int) -> None:
    if reached < version:
        raise ProblemError("version_not_found", f"The table has only reached version {reached}.")
