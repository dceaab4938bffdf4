"""Runs commands: load, decide, append, and decide again if the table has moved meanwhile.

The cache is only a guess at a table's head. Every outcome, a refusal too, is stored under the hash
that it was decided on, so Postgres turns away whatever came from a wrong guess.
"""

import logging
import uuid
from collections import OrderedDict
from collections.abc import Callable
from datetime import datetime, timedelta
from functools import partial

from msgspec.structs import replace

from polish_bank import Command, Join, RestartTurn, Seeds, TableCreated, TimeOut, VoidRound, decide
from polish_bank.shuffle import seed_key_id
from polish_bank_api.access.api_keys import Keyring
from polish_bank_api.access.callers import CLOCK, Caller
from polish_bank_api.access.generations import known_generations
from polish_bank_api.access.keys import unauthorized
from polish_bank_api.access.rate_limits import ration_used_up
from polish_bank_api.access.secrets import Secrets, outdated_secrets
from polish_bank_api.beacon.sources import BeaconSource
from polish_bank_api.errors import ProblemError, not_at_table
from polish_bank_api.log import commands
from polish_bank_api.log.append import NO_TABLE, Appender, Entry, Outcome
from polish_bank_api.log.commands import Asked
from polish_bank_api.log.table_rows import has_room
from polish_bank_api.play import beacon_guards, exposure, steps
from polish_bank_api.play.answers import Accepted
from polish_bank_api.play.beacon_guards import NeedsBeaconError
from polish_bank_api.play.repeats import first_answer, refusal
from polish_bank_api.play.steps import Step
from polish_bank_api.play.table_queues import TableQueues
from polish_bank_api.play.time_sources import TimeSource
from polish_bank_api.postgres.pool import Pool
from polish_bank_api.tables.folds import Folds
from polish_bank_api.tables.state import State

log = logging.getLogger(__name__)

CACHED_TABLES = 10_000
SERVER = Caller("polish-bank serve")
# An outage is seen to end a moment late, and by Postgres's clock. A turn that began in that moment is a whole one.
OUTAGE_SLACK = timedelta(milliseconds=250)


class Dealer:
    def __init__(
        self,
        *,
        pool: Pool,
        appender: Appender,
        folds: Folds,
        secrets: Secrets,
        seeds: Seeds,
        time: TimeSource,
        keyring: Keyring,
        beacons: BeaconSource,
        on_outcome: Callable[[str, str], None],
    ) -> None:
        """`on_outcome` is told a command's name, and "accepted", "refused" or "repeated"."""
        self._pool, self._appender, self._folds, self._keyring = pool, appender, folds, keyring
        self._secrets, self._seeds, self._time, self._on_outcome = secrets, seeds, time, on_outcome
        self._beacons = beacons
        self._cache: OrderedDict[str, State] = OrderedDict()
        self._queues = TableQueues(pool)

    async def create(self, terms: TableCreated, request: object, caller: Caller) -> Accepted:
        """Create a table. `request` is what the caller sent, which a repeat of its idempotency key must match."""
        caller.require("play")
        if first := await self._await_beacon_for(terms, steps.asked_at_no_table("create_table", request), caller):
            return first
        step = steps.create(str(uuid.uuid4()), terms, request, caller, await self._time.now(), self._secrets.signer)
        return await self._queues.run(step.entry.table_id, partial(self._store, step))

    async def open_for(self, player: str, terms: TableCreated, caller: Caller) -> str | None:
        """A new table's id. None if another on these terms has room for the player, or the caller's key is used."""
        await self._await_beacon_for(terms, None, caller)
        request = {"rules": terms.rules, "labels": terms.labels, "for_player": player}
        step = steps.create(str(uuid.uuid4()), terms, request, caller, await self._time.now(), self._secrets.signer)
        step.entry.opened_for = player
        outcome = await self._append(step, claimed=False)
        return step.entry.table_id if outcome != "repeated" and await self._answer(step, outcome) else None

    async def play(self, table_id: str, command: Command, caller: Caller) -> Accepted:
        """Run a command, and answer once it is durable. A refusal is raised, also once it is durable."""
        caller.require_right_to(command)
        try:
            return await self._queues.run(table_id, partial(self._play, table_id, command, caller, False))
        except NeedsBeaconError as need:  # the wait for the relays must not hold up the table
            if first := await self.answer_again(steps.asked_for(table_id, command), caller):
                return first
            await self._beacons.get_in_touch(need.beacon, need.round)
        return await self._queues.run(table_id, partial(self._play, table_id, command, caller, True))

    async def seat(self, table_id: str, join: Join, asked: Asked, caller: Caller) -> Accepted | None:
        """As `play`, but None if the table no longer has room for the player. That is not stored."""

        async def attempt(claimed: bool) -> Accepted | State | None:
            if not (found := await self._up_to_date(await self._load(table_id), claimed)):
                return None
            current, at = found
            if not has_room(current.table) or current.table.seat_of(join.player):
                return current
            return await self._store(self._decide(current, at, join, caller, asked), claimed)

        outcome = await self._queues.run(table_id, attempt)
        return outcome if isinstance(outcome, Accepted) else None

    async def answer_again(self, asked: Asked, caller: Caller) -> Accepted | None:
        """For a request that will not be stored: the first answer to its idempotency key, if it has had one."""
        await self._keyring.require_live(caller)
        if not (
            caller.idempotency_key and await commands.by_key(self._pool, asked, caller.name, caller.idempotency_key)
        ):
            return None
        await self._appender.commit_nothing()  # so that any standby has that answer
        self._on_outcome(asked.name, "repeated")
        return await first_answer(self._pool, self._folds, asked, caller.name, caller.idempotency_key)

    async def run_clock(self, table_id: str, guess: State | None = None) -> Accepted | None:
        """End the table's turn or deal its round, unless someone else has.

        Nothing is appended then, so the cache cannot be used. A `guess` at the table saves loading it, if it is right.
        """

        async def attempt(claimed: bool) -> Accepted | State | None:
            nonlocal guess
            current, guess = guess or await self._load(table_id), None
            at = await self._time_at(current)
            if current.table.is_overdue(at):
                return await self._end_turn(current, at, claimed)
            deal = beacon_guards.due_deal(self._beacons, current.table, at)
            return await self._store(self._decide(current, at, deal, CLOCK), claimed) if deal else current

        outcome = await self._queues.run(table_id, attempt)
        return outcome if isinstance(outcome, Accepted) else None

    async def void_if_exposed(self, table_id: str, caller: Caller) -> bool:
        """Whether the table had an open round whose seed may be public."""
        return await self._queues.run(table_id, partial(self._void_if_exposed, table_id, caller))

    async def _await_beacon_for(self, terms: TableCreated, asked: Asked | None, caller: Caller) -> Accepted | None:
        """No table is opened that could not play. A repeated request gets its first answer all the same."""
        if not (beacon := terms.rules.beacon) or not self._beacons.why_no_bets(beacon):
            return None
        if asked and (first := await self.answer_again(asked, caller)):
            return first
        await self._beacons.get_in_touch(beacon)
        if why := self._beacons.why_no_bets(beacon):
            raise NeedsBeaconError(why, beacon)
        return None

    async def _play(
        self, table_id: str, command: Command, caller: Caller, has_asked_relays: bool, claimed: bool
    ) -> Accepted | None:
        current = self._cache.get(table_id)
        if current is None or not _may_act(caller, current):
            current = await self._load_for(caller, table_id)
        if current and _may_act(caller, current):
            if not (found := await self._up_to_date(current, claimed)):
                return None
            current, at = found
            if _may_act(caller, current):  # the time-out may have let the player go
                step = self._decide(current, at, command, caller)
                if step.records:
                    beacon_guards.require_safe(self._beacons, current.table, command, has_asked_relays=has_asked_relays)
                return await self._store(step, claimed)
        if first := await self.answer_again(steps.asked_for(table_id, command), caller):
            return first
        raise not_at_table()

    async def _load_for(self, caller: Caller, table_id: str) -> State | None:
        """To a token, a table that does not exist is like any other where its player is not seated."""
        try:
            return await self._load(table_id)
        except ProblemError as problem:
            if caller.player is None or problem.code != "table_not_found":
                raise
            return None

    async def _up_to_date(self, current: State, claimed: bool) -> tuple[State, datetime] | None:
        """The table after whatever the clock owes it, and the time for its next command. None if a race was lost."""
        at = await self._time_at(current)
        if current.table.is_overdue(at):
            if not (ended := await self._end_turn(current, at, claimed)):
                return None
            current, at = ended.state, ended.state.occurred_at
        if deal := beacon_guards.due_deal(self._beacons, current.table, at):
            dealt = await self._store(self._decide(current, at, deal, CLOCK), claimed)
            return (dealt.state, at) if dealt else None
        return current, at

    async def _end_turn(self, current: State, at: datetime, claimed: bool) -> Accepted | None:
        """Time the table out. Only the database knows whether an outage took part of the turn, so it has the say."""
        if not self._appender.is_serving:  # it is too soon to tell whether this is the beginning of an outage
            raise ProblemError("unavailable", "This server is starting or stopping. Nothing was stored: retry.")
        if await beacon_guards.turn_was_spoiled(self._beacons, current.table):
            return await self._restart_turn(current, at, claimed)
        time_out = self._decide(current, at, TimeOut(), CLOCK)
        if current.table.deadline and self._time.is_real:
            time_out.entry.turn_had_begun_at = current.table.turn_began + OUTAGE_SLACK
        outcome = await self._append(time_out, claimed)
        if outcome == "interrupted":
            return await self._restart_turn(current, at, claimed)
        return await self._answer(time_out, outcome)

    async def _restart_turn(self, current: State, at: datetime, claimed: bool) -> Accepted | None:
        restarted_at = max(at, await self._time_at(current))
        return await self._store(self._decide(current, restarted_at, RestartTurn(), CLOCK), claimed)

    async def _void_if_exposed(self, table_id: str, caller: Caller, claimed: bool) -> bool | None:
        """An overdue turn is restarted first, because its time-out could deal the round."""
        current = await self._load(table_id)
        why = current.table.commitment and await exposure.why_exposed(self._pool, table_id, current.fold_from)
        if not why:
            return False
        void, at = VoidRound(round=current.table.round, note=why), await self._time_at(current)
        restart: list[tuple[Command, Caller]] = [(RestartTurn(), CLOCK)] if current.table.is_overdue(at) else []
        for command, by in [*restart, (void, caller)]:
            step = self._decide(current, at, command, by)
            step.entry.open_round_version = None
            if not (stored := await self._store(step, claimed)):
                return None
            current = stored.state
        log.warning("Voided round %s at table %s. %s", void.round, table_id, why)
        return True

    async def _time_at(self, current: State) -> datetime:
        """A table's time never runs backwards."""
        return max(await self._time.now(current.table.id), current.occurred_at)

    async def _load(self, table_id: str, version: int | None = None) -> State:
        return await self._folds.load(self._pool, table_id, version)

    def _decide(
        self, current: State, at: datetime, command: Command, caller: Caller, asked: Asked | None = None
    ) -> Step:
        table = current.table
        decided = _version_mismatch(current, caller) or decide(table, command, at, self._seeds)
        step = steps.step(current, command, decided, caller, at, self._secrets.signer, asked)
        voided = "round_voided" in (step.entry.types or ())
        if voided and table.seed_ref and self._seeds.reveal(table.id, table.round, table.seed_ref) is None:
            return replace(step, lost_seed=table.seed_ref)
        return step

    async def _store(self, step: Step, claimed: bool) -> Accepted | None:
        """The step's answer, or None if it must be decided again."""
        return await self._answer(step, await self._append(step, claimed))

    async def _append(self, step: Step, claimed: bool) -> Outcome:
        if step.lost_seed and seed_key_id(step.lost_seed) in await known_generations(self._pool):
            # The key is not lost at all: a rotation has yet to reach this machine.
            raise self._turned_away_for_secrets(step.entry)
        step.entry.claimed = claimed
        self._cache.pop(step.entry.table_id, None)
        return await self._appender.append(step.entry)

    def _turned_away_for_secrets(self, entry: Entry) -> ProblemError:
        """A caller's move was lost through our fault. The clock's is left to a process that has the secrets."""
        if entry.key_id:
            self._appender.report_outage()
        return outdated_secrets()

    async def _answer(self, step: Step, outcome: Outcome) -> Accepted | None:
        entry = step.entry
        if outcome == "exposed":
            await self._void_if_exposed(entry.table_id, SERVER, entry.claimed)
        if outcome == "outdated":
            await self._secrets.catch_up(self._pool)
            if self._secrets.is_outdated:
                raise self._turned_away_for_secrets(entry)
        if outcome in ("stale", "exposed", "interrupted", "outdated"):
            return None
        if outcome == "rationed":
            raise ration_used_up()
        if outcome == "revoked":
            raise unauthorized()
        if outcome == "repeated":  # unless the database was restored just now
            self._on_outcome(entry.name, "repeated")
            asked = Asked(name=entry.name, request=entry.request, key_scope=entry.key_scope or NO_TABLE)
            return await first_answer(self._pool, self._folds, asked, entry.actor, entry.idempotency_key)
        self._cache[entry.table_id] = step.after
        if len(self._cache) > CACHED_TABLES:
            self._cache.popitem(last=False)
        self._on_outcome(entry.name, "refused" if entry.code else "accepted")
        if entry.receipt is None:
            raise refusal(entry.code, entry.detail)
        return Accepted(records=step.records, state=step.after, receipt=entry.receipt)


def _may_act(caller: Caller, current: State) -> bool:
    return caller.player is None or current.table.seat_of(caller.player) is not None


def _version_mismatch(current: State, caller: Caller) -> ProblemError | None:
    if caller.at_versions is None or current.head.version in caller.at_versions:
        return None
    return ProblemError("version_mismatch", f"The table has moved: it is at version {current.head.version}.")
