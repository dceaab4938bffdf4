"""Returning the stakes of every exposed round at once, and not only when its table next gets a command."""

import asyncio
import logging
from collections.abc import AsyncIterator

from polish_bank_api.access.callers import SERVER, Caller
from polish_bank_api.errors import ProblemError
from polish_bank_api.play import exposure
from polish_bank_api.play.answers import Accepted
from polish_bank_api.play.dealer import Dealer
from polish_bank_api.play.requests import Recovery
from polish_bank_api.postgres.pool import Pool
from polish_bank_api.tables import lobby
from polish_bank_api.tables.folds import Folds
from polish_bank_api.tables.state import State

log = logging.getLogger(__name__)

AT_ONCE = 200
_OPEN_TABLES = lobby.TableSearch(open=True, free_seats=0, player=None, labels=[], newest_first=False)

Voided = tuple[str, int | ProblemError]  # a table, with the number of its round or else what went wrong


class Restores:
    def __init__(self, *, pool: Pool, folds: Folds, dealer: Dealer) -> None:
        self._pool, self._folds, self._dealer = pool, folds, dealer

    async def tick(self) -> None:
        exposed = await exposure.latest_restore(self._pool)
        if exposed.is_dealt_with:
            return
        log.warning("%s The rounds that were open are being voided, since their seeds may be public.", exposed.why)
        async for table_id, outcome in self.void_exposed_rounds(SERVER):
            if isinstance(outcome, ProblemError) and not outcome.is_passing:
                log.error("Table %s cannot be recovered: %s", table_id, outcome.detail)

    async def void_exposed_rounds(self, caller: Caller) -> AsyncIterator[Voided]:
        exposed, after, must_try_again = await exposure.latest_restore(self._pool), None, False
        while page := await lobby.find(self._pool, _OPEN_TABLES, after, AT_ONCE):
            after = page[-1][0]
            tables = await self._folds.load_each(self._pool, [table_id for _, table_id in page])
            voids = await asyncio.gather(*(self._void(table_id, each, caller) for table_id, each in tables.items()))
            for table_id, outcome in filter(None, voids):
                must_try_again |= isinstance(outcome, ProblemError) and outcome.is_passing
                yield table_id, outcome
        if not must_try_again:
            await exposure.mark_dealt_with(self._pool, exposed)

    async def _void(self, table_id: str, loaded: State | ProblemError, caller: Caller) -> Voided | None:
        if isinstance(loaded, ProblemError):
            return table_id, loaded
        try:
            voided = loaded.table.commitment and await self._dealer.submit(table_id, Recovery(caller), guess=loaded)
            if isinstance(voided, Accepted):
                return table_id, loaded.table.round
        except ProblemError as problem:
            return table_id, problem
        return None
