"""What a sandbox does differently: it moves tables' clocks on, and picks winners. All of that is kept in memory.

It stands around an ordinary dealer, which has a beacon of the sandbox's own.
"""

import secrets
from datetime import datetime, timedelta

from msgspec import Struct
from msgspec.structs import replace

from polish_bank import Command, Cut, Refusal, RoundSettled, Seeds, StartRound, Table, decide, fold
from polish_bank.beacon import seed_of
from polish_bank.cards import Winner, winner
from polish_bank.games import rulebook_of
from polish_bank_api.access.callers import Caller
from polish_bank_api.beacon.sources import SandboxBeacon
from polish_bank_api.errors import ProblemError
from polish_bank_api.play.answers import Accepted
from polish_bank_api.play.dealer import Dealer
from polish_bank_api.play.moves import Moves
from polish_bank_api.play.requests import Skip, Upkeep
from polish_bank_api.postgres.pool import Pool
from polish_bank_api.tables.folds import Folds
from polish_bank_api.timing.clock import Clock
from polish_bank_api.upkeep import deadlines
from polish_bank_api.upkeep.time_outs import TimeOuts


class _Wish(Struct):
    winner: Winner
    round: int | None = None  # once a cut has been steered, after which the wish holds for that round alone


class Sandbox:
    def __init__(
        self,
        *,
        pool: Pool,
        folds: Folds,
        dealer: Dealer,
        moves: Moves,
        time_outs: TimeOuts,
        clock: Clock,
        seeds: Seeds,
        beacon: SandboxBeacon,
    ) -> None:
        self._pool, self._folds, self._dealer, self._moves = pool, folds, dealer, moves
        self._time_outs, self._clock, self._seeds, self._beacon = time_outs, clock, seeds, beacon
        self._wishes: dict[str, _Wish] = {}
        self._tried: dict[tuple[str, str, Cut], Cut] = {}  # so that a retry matches its first try
        self.chosen_deals: set[tuple[str, int]] = set()  # by table and round

    async def force_winner(self, table_id: str, winner: Winner) -> None:
        if (await self._folds.load(self._pool, table_id)).table.beacon_round:
            raise ProblemError("wrong_phase", "This round's cards are fixed. In game 3, choose before `start-round`.")
        self._wishes[table_id] = _Wish(winner)

    async def play(self, table_id: str, command: Command, caller: Caller) -> Accepted:
        caller.require_right_to(command)
        if isinstance(command, Cut) or (isinstance(command, StartRound) and table_id in self._wishes):
            table, now = (await self._folds.load(self._pool, table_id)).table, self._clock.now(table_id)
            if isinstance(command, Cut):
                command = self._steer(table, command, caller.idempotency_key, now)
            elif table.rules.beacon and (at := self._lucky_start(table, command, now)):
                return await self._start_at(at, table_id, command, caller)
        return await self._moves.play(table_id, command, caller)

    async def time_out_early(self, table_id: str, version: int) -> Accepted:
        """Move the table's clock on to its time-out or its deal, if the table is still at that version."""
        current = await self._folds.load(self._pool, table_id)
        if current.head.version != version:
            raise ProblemError("time_out_not_due", f"The table is at version {current.head.version}, not {version}.")
        if current.table.due_at is None:
            raise ProblemError("time_out_not_due", "The table has neither a `deadline` nor a `closes_at`.")
        if not isinstance(timed_out := await self._dealer.submit(table_id, Skip(version)), Accepted):
            raise ProblemError("time_out_not_due", f"The table has just moved on from version {version}.")
        self._clock.move_on(table_id, to=timed_out.state.occurred_at)
        return timed_out

    async def tick(self) -> None:
        """The tables whose clocks were moved on fall due early by the real time, so `TimeOuts` would miss them."""
        if not (leads := self._clock.leads):
            return
        due = await deadlines.due(
            self._pool, self._clock.now() + timedelta(seconds=max(leads.values())), ignoring=[], limit=None
        )
        for table_id, deadline in due.items():
            if table_id in leads and deadline <= self._clock.now(table_id):
                await self._time_outs.look_at({table_id: deadline})
                await self._dealer.submit(table_id, Upkeep())  # a deal would wait for the real time

    def _lucky_start(self, table: Table, start: StartRound, now: datetime) -> datetime | None:
        """The first moment whose round of the beacon gives the wished-for winner. None if no round can start."""
        wish, at = self._wishes[table.id], max(now, table.last_record_at or now)
        if isinstance(decide(table, start, at, self._seeds), Refusal):
            return None
        while True:
            started = decide(replace(table, turn_began=at), start, at, self._seeds)
            betting = table if isinstance(started, Refusal) else fold(table, started, at)
            seed = seed_of(self._beacon.private.sign(betting.beacon_round or 1))
            if winner(*rulebook_of(table.rules).deal(betting, seed)) == wish.winner:
                return at
            at += timedelta(seconds=self._beacon.for_new_tables.period)

    async def _start_at(self, at: datetime, table_id: str, start: StartRound, caller: Caller) -> Accepted:
        accepted = await self._moves.play(table_id, start, caller, skips_to=at)
        self._clock.move_on(table_id, to=accepted.state.occurred_at)
        if accepted.state.occurred_at == at:  # or else this was the repeat of an earlier start
            self._wishes.pop(table_id, None)
            self.chosen_deals.add((table_id, accepted.state.table.round))
        return accepted

    def _steer(self, table: Table, asked: Cut, key: str | None, at: datetime) -> Cut:
        """A cut that gives the wished-for winner. No seed could: it is fixed before the cutter sends their entropy."""
        if key and (table.id, key, asked) in self._tried:
            return self._tried[table.id, key, asked]
        cut, wish = asked, self._wishes.get(table.id)
        if wish and wish.round in (None, table.round) and _winner(table, asked, at, self._seeds):
            wish.round, cut = table.round, replace(asked, entropy=secrets.token_hex(16))
            self.chosen_deals.add((table.id, table.round))
            while _winner(table, cut, at, self._seeds) != wish.winner:
                cut = replace(asked, entropy=secrets.token_hex(16))
        if key:
            self._tried[table.id, key, asked] = cut
        return cut


def _winner(table: Table, cut: Cut, at: datetime, seeds: Seeds) -> Winner | None:
    """None if the cut settles no round."""
    decided = decide(table, cut, at, seeds)
    if isinstance(decided, Refusal):
        return None
    return next((event.winner for event in decided if isinstance(event, RoundSettled)), None)
