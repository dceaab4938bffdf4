"""What streams read from Postgres as they open or catch up. After a restart, thousands ask for the same at once."""

from collections.abc import Collection
from functools import partial

from polish_bank_api.crowds import SharedWork
from polish_bank_api.feed import pages
from polish_bank_api.feed.pages import Mark, Source, Stretch
from polish_bank_api.postgres.pools import STREAM_READS
from polish_bank_api.postgres.queries import Reader
from polish_bank_api.tables import stays
from polish_bank_api.tables.folds import Folds
from polish_bank_api.tables.state import State
from polish_bank_api.timing.limits import Limits


class StreamReads:
    def __init__(self, reader: Reader, folds: Folds, limits: Limits) -> None:
        self._reader, self._folds, self._work = reader, folds, SharedWork(STREAM_READS, limits.shared_read_wait)

    async def latest(self, source: Source) -> Mark:
        return await self._work.run(("latest", source), partial(pages.latest, self._reader, source))

    async def read(self, source: Source, after: Mark, limit: int, types: Collection[str] = ()) -> Stretch:
        name = "read", source, after, limit, frozenset(types)
        return await self._work.run(name, partial(pages.read, self._reader, source, after, limit, types))

    async def table_at(self, table_id: str, version: int) -> State:
        """That may be in the middle of a command."""
        load = partial(self._folds.load, self._reader, table_id, version, whole_commands=False)
        return await self._work.run(("table", table_id, version), load)

    async def latest_stay(self, table_id: str, player: str) -> tuple[int, bool]:
        return await self._work.run(("stay", table_id, player), partial(stays.latest, self._reader, table_id, player))
