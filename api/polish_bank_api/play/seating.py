"""A seat in one call: at the liveliest table on the terms that were asked for, or else at a new one.

A process seats one player at a time on each set of terms. Between processes, append() has the last word: it opens no
table while another has room, and it takes an idempotency key once, at whichever table.
"""

import asyncio
import logging
from datetime import UTC, datetime
from weakref import WeakValueDictionary

from polish_bank import Join, Refusal, Seeds, Table, TableCreated, decide, new_table
from polish_bank.records import canonical_json
from polish_bank_api.access.callers import Caller
from polish_bank_api.errors import ProblemError
from polish_bank_api.log.commands import Asked
from polish_bank_api.play import steps
from polish_bank_api.play.answers import Accepted
from polish_bank_api.play.dealer import Dealer
from polish_bank_api.postgres.pool import Pool
from polish_bank_api.tables import lobby
from polish_bank_api.tables.folds import Folds

log = logging.getLogger(__name__)

PATIENCE_SECONDS = 10
TABLES_AT_ONCE = 20


class Seating:
    def __init__(self, *, pool: Pool, folds: Folds, dealer: Dealer, seeds: Seeds) -> None:
        self._pool, self._folds, self._dealer, self._seeds = pool, folds, dealer, seeds
        self._turns: WeakValueDictionary[bytes, asyncio.Lock] = WeakValueDictionary()

    async def seat(self, join: Join, terms: TableCreated, request: object, caller: Caller) -> Accepted:
        """`request` is what the caller sent, which a repeat of its idempotency key must match."""
        caller.require_right_to(join)
        asked, loop = steps.asked_at_no_table("join", request), asyncio.get_running_loop()
        give_up = loop.time() + PATIENCE_SECONDS
        async with self._turns.setdefault(canonical_json(terms), asyncio.Lock()):
            while loop.time() < give_up:
                if accepted := await self._try_once(join, terms, asked, caller):
                    return accepted
        raise ProblemError("overloaded", "Too many players are waiting for such a seat. Retry shortly.")

    async def _try_once(self, join: Join, terms: TableCreated, asked: Asked, caller: Caller) -> Accepted | None:
        if (table_id := await self._liveliest(terms, join.player)) is None:
            if first := await self._dealer.answer_again(asked, caller):
                return first
            self._require_welcome(join, terms)
            table_id = await self._dealer.open_for(join.player, terms, caller)
        return await self._dealer.seat(table_id, join, asked, caller) if table_id else None

    def _require_welcome(self, join: Join, terms: TableCreated) -> None:
        """What an empty table refuses, every table on these terms always will. So that refusal need not be stored."""
        now = datetime.now(UTC)
        decided = decide(new_table("", terms.rules, now), join, now, self._seeds)
        if isinstance(decided, Refusal):
            raise ProblemError(decided.code, decided.detail)

    async def _liveliest(self, terms: TableCreated, player: str) -> str | None:
        """The lobby gives the fullest first, and no table has more players in play than it has seated."""
        best: tuple[int, int, str] | None = None  # the players in play, the age, and the table
        after, damaged = (0, 0), None
        while rooms := await lobby.with_room(self._pool, terms, player, after, TABLES_AT_ONCE):
            for table_id, loaded in (await self._folds.load_each(self._pool, list(rooms))).items():
                if isinstance(loaded, ProblemError):
                    log.error("Nobody is seated there: %s", damaged := loaded)
                else:
                    found = _in_play(loaded.table), -rooms[table_id][1], table_id
                    best = max(best or found, found)
            free_seats, position = after = max(rooms.values())
            if len(rooms) < TABLES_AT_ONCE or (best and best[:2] >= (terms.rules.seats - free_seats, -position)):
                break
        if damaged and not best:  # it has room, so no other would be opened
            raise damaged
        return best and best[2]


def _in_play(table: Table) -> int:
    return sum(seat.status != "sitting_out" for seat in table.seats)
