"""A caller's way to the dealer.

What would hold up a table's queue is done here: finding a repeat's first answer, and waiting for the beacon's relays.
"""

import uuid
from collections.abc import Callable
from datetime import datetime

from msgspec.structs import replace

from polish_bank import Command, Join, TableCreated
from polish_bank_api.access.api_keys import Keyring
from polish_bank_api.access.callers import Caller
from polish_bank_api.beacon.sources import BeaconSource
from polish_bank_api.errors import ProblemError, not_at_table
from polish_bank_api.log import commands
from polish_bank_api.log.append import Appender
from polish_bank_api.log.commands import Asked
from polish_bank_api.log.controls import Pause
from polish_bank_api.play import steps
from polish_bank_api.play.answers import Accepted
from polish_bank_api.play.dealer import Dealer
from polish_bank_api.play.repeats import first_answer
from polish_bank_api.play.requests import Move, NeedsBeaconError, NotStored
from polish_bank_api.play.steps import Step
from polish_bank_api.postgres.pool import Pool
from polish_bank_api.tables.folds import Folds
from polish_bank_api.tables.state import TABLE_FAULTS
from polish_bank_api.timing.clock import Clock


class Moves:
    def __init__(
        self,
        *,
        dealer: Dealer,
        pool: Pool,
        folds: Folds,
        appender: Appender,
        keyring: Keyring,
        beacons: BeaconSource,
        clock: Clock,
        count: Callable[[str, str], None],
    ) -> None:
        self._dealer, self._pool, self._folds, self._appender = dealer, pool, folds, appender
        self._keyring, self._beacons, self._clock, self._count = keyring, beacons, clock, count

    async def create(self, terms: TableCreated, request: object, caller: Caller) -> Accepted:
        """`request` is what the caller sent, which a repeat of its idempotency key must match."""
        caller.require("play")
        asked = steps.asked_at_no_table("create_table", request)
        return await self._run(str(uuid.uuid4()), self._move("", terms, caller, asked))

    async def play(self, table_id: str, command: Command, caller: Caller, skips_to: datetime | None = None) -> Accepted:
        """Run a command, and answer once it is durable. A refusal is raised, also once it is durable."""
        caller.require_right_to(command)
        asked = steps.asked_for(table_id, command, caller.in_stay)
        return await self._run(table_id, self._move(table_id, command, caller, asked, skips_to=skips_to))

    async def open_for(self, player: str, terms: TableCreated, caller: Caller) -> str | None:
        """A new table's id. None if another on these terms has room for the player, or the caller's key is used."""
        request = {"rules": terms.rules, "labels": terms.labels, "for_player": player}
        move = self._move("", terms, caller, steps.asked_at_no_table("create_table", request), seats=player)
        try:
            return (await self._run(str(uuid.uuid4()), move)).state.table.id
        except _NoSeatError:
            return None

    async def seat(self, table_id: str, join: Join, asked: Asked, caller: Caller) -> Accepted | None:
        """As `play`, but None if the table no longer has room for the player. That is not stored."""
        try:
            return await self._run(table_id, self._move(table_id, join, caller, asked, seats=join.player))
        except _NoSeatError:
            return None

    async def log_refusal(self, refused: Step, asked: Asked, caller: Caller) -> Accepted | None:
        """For a refusal at no table, which is raised once it is durable. None if it must be tried again."""
        [outcome] = (await self._appender.append([refused.entry])).outcomes
        if outcome == "stored" and isinstance(refused.answer, ProblemError):
            self._count(asked.name, "refused")
            raise refused.answer
        return await self.answer_again(asked, caller)

    async def current_pause(self) -> Pause:
        """Another process may have resumed since this one's latest commit, so a pause is confirmed first."""
        if self._appender.pause.since:
            await self._appender.commit_nothing()
        return self._appender.pause

    async def answer_again(self, asked: Asked, caller: Caller) -> Accepted | None:
        """For a request that will not be stored: the first answer to its idempotency key, if it has had one."""
        await self._keyring.require_live(caller)
        key = caller.idempotency_key
        if not (key and await commands.by_key(self._pool, asked, caller.name, key)):
            return None
        await self._appender.commit_nothing()  # so that any standby has that answer
        return await self._first_answer(asked, caller)

    def _move(
        self,
        table_id: str,
        command: Command | TableCreated,
        caller: Caller,
        asked: Asked,
        seats: str | None = None,
        skips_to: datetime | None = None,
    ) -> Move:
        now = self._clock.seconds(table_id)
        return Move(command=command, caller=caller, asked=asked, arrived_at=now, seats=seats, skips_to=skips_to)

    async def _run(self, table_id: str, move: Move) -> Accepted:
        while True:
            try:
                answer = await self._dealer.submit(table_id, move)
            except ProblemError as error:
                if error.code not in TABLE_FAULTS:
                    raise
                is_hidden = move.caller.player and error.code == "table_not_found"  # from a token, which tables exist
                answer = NotStored(not_at_table() if is_hidden else error)
            if isinstance(answer, Accepted):
                return answer
            if answer.is_repeat:
                if first := await self._first_answer(move.asked, move.caller):
                    return first
                continue  # the database has been restored just now
            if (problem := answer.problem) is None:
                raise _NoSeatError
            if problem.code == "paused" and not (await self.current_pause()).since:
                continue
            if not move.seats and (first := await self.answer_again(move.asked, move.caller)):
                return first
            if move.has_asked_relays or not isinstance(problem, NeedsBeaconError):
                raise problem
            await self._beacons.get_in_touch(problem.beacon, problem.round)
            move = replace(move, has_asked_relays=True)

    async def _first_answer(self, asked: Asked, caller: Caller) -> Accepted | None:
        self._count(asked.name, "repeated")
        return await first_answer(self._pool, self._folds, asked, caller.name, caller.idempotency_key)


class _NoSeatError(Exception):
    """`/v1/seats` must look for another table."""
