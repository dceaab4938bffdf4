"""Running the room: pausing it, draining a table, removing a player and revoking their tokens.

Each is safe to repeat. The order is stored first, and `play/orders.py` then turns it into ordinary commands, at
whichever process next plays at the table. So it outlives the process that took it.
"""

import asyncio
import logging
from typing import Annotated, Literal

from msgspec import Meta, Struct

from polish_bank import Leave
from polish_bank.records import TableId, timestamp
from polish_bank_api.access.api_keys import Keyring
from polish_bank_api.access.callers import Caller
from polish_bank_api.crowds import SharedWork
from polish_bank_api.errors import ProblemError
from polish_bank_api.log.append import Appender
from polish_bank_api.log.controls import BarBets, Control, DrainTable, PauseRoom, ResumeRoom, RevokeTokens
from polish_bank_api.log.views import Timestamp
from polish_bank_api.play import orders, steps
from polish_bank_api.play.dealer import Dealer
from polish_bank_api.play.requests import Move, Upkeep
from polish_bank_api.postgres.queries import Reader
from polish_bank_api.tables import lobby
from polish_bank_api.tables.folds import Folds
from polish_bank_api.tables.state import State
from polish_bank_api.timing.clock import Clock

log = logging.getLogger(__name__)

AT_ONCE = 50  # tables


class PauseStatus(Struct, frozen=True, kw_only=True):
    paused: bool
    since: Timestamp | None
    message: Annotated[str, Meta(description="For the players.")] | None
    open_rounds: Annotated[int, Meta(description="How many rounds are open now, at all tables.")]


class RemovedFrom(Struct, frozen=True, kw_only=True):
    table_id: TableId
    status: Annotated[Literal["left", "leaving"], Meta(description="`leaving`: they go once game 3's round is dealt.")]


class Removal(Struct, frozen=True):
    """The tables at which the player was seated."""

    tables: list[RemovedFrom]


class Room:
    def __init__(
        self,
        *,
        reader: Reader,
        for_status: Reader,
        folds: Folds,
        dealer: Dealer,
        appender: Appender,
        keyring: Keyring,
        clock: Clock,
    ) -> None:
        """`reader` has the connections of play, so that a crowd of readers cannot hold up an order."""
        self._reader, self._folds, self._dealer, self._appender = reader, folds, dealer, appender
        self._for_status, self._keyring, self._clock = for_status, keyring, clock
        self._counting = SharedWork(at_once=1)
        self.draining: set[str] = set()  # the tables that a drain has yet to close, as of the latest tick

    async def pause(self, message: str | None, caller: Caller) -> PauseStatus:
        await self._order(PauseRoom(self._clock.now(), message), caller)
        log.warning("%s has paused the room.", caller.name)
        return await self.pause_status()

    async def resume(self, caller: Caller) -> PauseStatus:
        await self._order(ResumeRoom(self._clock.now()), caller)
        log.warning("%s has resumed play.", caller.name)
        return await self.pause_status()

    async def pause_status(self) -> PauseStatus:
        return await self._counting.run("pause", self._read_pause)

    async def drain(self, table_id: str, caller: Caller) -> State:
        await self._order(DrainTable(table_id, by=caller.name), caller)
        if orders.must_close(loaded := await self._folds.load(self._reader, table_id)):
            await self._dealer.submit(table_id, Upkeep(), guess=loaded)
            return await self._folds.load(self._reader, table_id)
        return loaded

    async def remove(self, player: str, note: str | None, caller: Caller) -> Removal:
        """If it fails at one table, it still goes on to the others."""
        await self._keyring.require_live(caller)
        search = lobby.TableSearch(open=True, free_seats=0, player=player, labels=[], newest_first=False)
        results, after = list[RemovedFrom | BaseException](), None
        while page := await lobby.find(self._reader, search, after, AT_ONCE):
            after, removals = page[-1][0], (self._remove_at(table_id, player, note, caller) for _, table_id in page)
            results += await asyncio.gather(*removals, return_exceptions=True)
        if failures := [each for each in results if isinstance(each, BaseException)]:
            raise failures[0]
        return Removal([each for each in results if isinstance(each, RemovedFrom)])

    async def revoke_tokens(self, player: str, caller: Caller) -> None:
        await self._order(RevokeTokens(player), caller)

    async def tick(self) -> None:
        """Close the draining tables that could have closed at once, had the process that took the order lived."""
        self.draining = set(draining := await lobby.draining(self._reader))
        for first in range(0, len(draining), AT_ONCE):
            tables = await self._folds.load_each(self._reader, draining[first : first + AT_ONCE])
            due = {id: each for id, each in tables.items() if isinstance(each, State) and orders.must_close(each)}
            await asyncio.gather(*(self._close(table_id, loaded) for table_id, loaded in due.items()))

    async def _order(self, control: Control, caller: Caller) -> None:
        await self._keyring.require_live(caller)
        await self._appender.set_control(control)

    async def _read_pause(self) -> PauseStatus:
        [[since, message]] = await self._for_status.fetch("SELECT since, message FROM pause")
        open_rounds = await lobby.count_open_rounds(self._for_status)
        return PauseStatus(
            paused=bool(since), since=since and timestamp(since), message=message, open_rounds=open_rounds
        )

    async def _remove_at(self, table_id: str, player: str, note: str | None, caller: Caller) -> RemovedFrom:
        leave, now = Leave(player, reason="removed"), self._clock.seconds(table_id)
        asked, by = steps.asked_for(table_id, leave), Caller(caller.name, caller.key_id)
        move = Move(command=leave, caller=by, asked=asked, arrived_at=now, is_removal=True, note=note)
        await self._dealer.submit(table_id, move)
        table = (await self._folds.load(self._reader, table_id)).table
        if not ((seat := table.seat_of(player)) and seat.status == "leaving"):
            return RemovedFrom(table_id=table_id, status="left")
        if player == table.banker:
            await self._appender.set_control(BarBets(table_id, table.round))
        return RemovedFrom(table_id=table_id, status="leaving")

    async def _close(self, table_id: str, loaded: State) -> None:
        try:
            await self._dealer.submit(table_id, Upkeep(), guess=loaded)
        except ProblemError as problem:
            if not problem.is_passing:
                log.error("The draining table %s cannot be closed: %s", table_id, problem.detail)
