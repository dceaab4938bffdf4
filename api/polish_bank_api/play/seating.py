"""A seat in one call: at the liveliest table on the terms that were asked for, or else at a new one.

A process seats one player at a time on each set of terms. Between processes, append() has the last word: it opens no
table while another has room, and it takes an idempotency key once, at whichever table.
"""

import asyncio
import logging
from weakref import WeakValueDictionary

from polish_bank import Join, TableCreated
from polish_bank.decide import refusal_of
from polish_bank.records import canonical_json
from polish_bank_api.access.callers import Caller
from polish_bank_api.access.secrets import Secrets
from polish_bank_api.errors import ProblemError
from polish_bank_api.log.commands import Asked
from polish_bank_api.log.controls import Pause
from polish_bank_api.play import orders, steps
from polish_bank_api.play.answers import Accepted
from polish_bank_api.play.moves import Moves
from polish_bank_api.play.steps import Step
from polish_bank_api.postgres.pool import Pool
from polish_bank_api.tables import lobby, state
from polish_bank_api.timing.clock import Clock
from polish_bank_api.timing.limits import Limits

log = logging.getLogger(__name__)


class Seating:
    def __init__(self, *, pool: Pool, moves: Moves, secrets: Secrets, clock: Clock, limits: Limits) -> None:
        self._pool, self._moves, self._secrets, self._clock, self._limits = pool, moves, secrets, clock, limits
        self._turns: WeakValueDictionary[bytes, asyncio.Lock] = WeakValueDictionary()

    async def seat(self, join: Join, terms: TableCreated, request: object, caller: Caller) -> Accepted:
        """`request` is what the caller sent, which a repeat of its idempotency key must match."""
        caller.require_right_to(join)
        asked = steps.asked_at_no_table("join", request)
        if caller.timing:
            caller.timing.begin(self._clock.monotonic())
        give_up = self._clock.monotonic() + self._limits.seat_wait
        async with self._turns.setdefault(canonical_json(terms), asyncio.Lock()):
            while self._clock.monotonic() < give_up:
                if accepted := await self._try_once(join, terms, asked, caller):
                    return accepted
        raise ProblemError("overloaded", "Too many players are waiting for such a seat. Retry shortly.")

    async def _try_once(self, join: Join, terms: TableCreated, asked: Asked, caller: Caller) -> Accepted | None:
        pause = await self._moves.current_pause()
        if paused := orders.stopped_by(pause, join):
            if first := await self._moves.answer_again(asked, caller):
                return first
            raise paused
        tried: list[str] = []
        damaged: list[str] = []
        while table_id := await lobby.liveliest(self._pool, terms, join.player, ignoring=tried):
            tried.append(table_id)
            try:
                if accepted := await self._moves.seat(table_id, join, asked, caller):
                    return accepted
            except ProblemError as problem:
                if problem.code == "paused":  # just now, and this may be a repeat
                    return None
                if problem.code not in state.TABLE_FAULTS:
                    raise
                log.error("Nobody is seated at table %s: %s", table_id, problem)
                damaged.append(table_id)
        if first := await self._moves.answer_again(asked, caller):
            return first
        if damaged:  # it has room, so append() would open no other
            raise state.unreadable(damaged[0], ValueError("no other table has room"))
        if refused := self._refusal_by_an_empty_table(join, terms, asked, caller, pause):
            return await self._moves.log_refusal(refused, asked, caller)
        table_id = await self._moves.open_for(join.player, terms, caller)
        return await self._moves.seat(table_id, join, asked, caller) if table_id else None

    def _refusal_by_an_empty_table(
        self, join: Join, terms: TableCreated, asked: Asked, caller: Caller, pause: Pause
    ) -> Step | None:
        """No table is opened for a player whom it would refuse."""
        now = self._clock.now()
        empty = steps.at_no_table(now, terms)
        if (refusal := refusal_of(empty.table, join, now)) is None:
            return None
        return steps.step(
            empty,
            join,
            refusal,
            caller=caller,
            at=now,
            signer=self._secrets.signer,
            asked=asked,
            pause_changes=pause.changes,
        )
