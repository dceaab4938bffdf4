"""The requests that wait at each table in this process. It notes whenever it has failed a move, which is an outage."""

import asyncio
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager

from msgspec import Struct

from polish_bank_api.errors import ProblemError
from polish_bank_api.play.answers import Accepted
from polish_bank_api.play.requests import Move, NotStored, Request
from polish_bank_api.timing.clock import Clock
from polish_bank_api.timing.limits import Limits

MAX_WAITING = 1024
MAX_AT_ONE_TABLE = 256
MAX_OF_A_PLAYER = 8  # or one token could fill a queue, and so cause an outage


class _Place(Struct, frozen=True):
    since: float
    player: str | None  # whose token sent it
    answered: asyncio.Future[Accepted | NotStored]


class Queues:
    def __init__(self, clock: Clock, limits: Limits) -> None:
        self._clock, self._limits = clock, limits
        self._tables: dict[str, dict[Request, _Place]] = {}
        self._count = 0
        self._of_players = Counter[str]()
        self._held_tables: set[str] = set()
        self.failures = 0  # moves that were answered late, or with a problem that was this service's

    def add(self, table_id: str, request: Request) -> asyncio.Future[Accepted | NotStored]:
        player = request.caller.player if isinstance(request, Move) else None
        if player and self._of_players[player] >= MAX_OF_A_PLAYER:
            detail = f"A player may have {MAX_OF_A_PLAYER} commands waiting. Nothing was stored: wait, and retry."
            raise ProblemError("too_many_requests", detail)
        if self._count >= MAX_WAITING or len(self._tables.get(table_id, ())) >= MAX_AT_ONE_TABLE:
            self.failures += isinstance(request, Move)
            raise _overloaded()
        place = _Place(self._clock.monotonic(), player, asyncio.get_running_loop().create_future())
        self._tables.setdefault(table_id, {})[request] = place
        self._count += 1
        if player:
            self._of_players[player] += 1
        return place.answered

    def waiting_at(self, table_id: str) -> list[Request]:
        """In their order of arrival. Those that have waited too long, or whose callers have gone, are dropped first."""
        if not (queue := self._tables.get(table_id)):
            return []
        too_early = self._clock.monotonic() - self._limits.command_wait
        for request, place in list(queue.items()):
            if place.since < too_early or place.answered.cancelled():
                self.answer(table_id, request, _overloaded() if place.since < too_early else NotStored())
        return list(queue)

    def answer(self, table_id: str, request: Request, answer: Accepted | NotStored | Exception) -> None:
        queue = self._tables[table_id]
        place = queue.pop(request)
        self._count -= 1
        if place.player:
            self._of_players[place.player] -= 1
            if not self._of_players[place.player]:
                del self._of_players[place.player]
        if not queue:
            del self._tables[table_id]
        is_late = self._clock.monotonic() - place.since > self._limits.longest_stall
        self.failures += isinstance(request, Move) and (is_late or _is_failure(answer))
        if place.answered.cancelled():
            return
        if isinstance(answer, Exception):
            place.answered.set_exception(answer)
        else:
            place.answered.set_result(answer)

    def fail_all(self, table_id: str, error: Exception) -> None:
        """However long they have waited: some may have been stored, so they must not be told that they were not."""
        for request in list(self._tables.get(table_id, ())):
            self.answer(table_id, request, error)

    @contextmanager
    def holding(self, table_id: str) -> Iterator[None]:
        """Meanwhile the table's moves are known to be late, and wait only to learn how their turn ends."""
        self._held_tables.add(table_id)
        try:
            yield
        finally:
            self._held_tables.remove(table_id)

    def longest_wait(self, *, of_late_moves_too: bool = True) -> float | None:
        """In seconds, among the moves that are waiting now."""
        arrivals = [
            place.since
            for table_id, queue in self._tables.items()
            if of_late_moves_too or table_id not in self._held_tables
            for request, place in queue.items()
            if isinstance(request, Move)
        ]
        return self._clock.monotonic() - min(arrivals) if arrivals else None


def _is_failure(answer: Accepted | NotStored | Exception) -> bool:
    problem = answer.problem if isinstance(answer, NotStored) else answer
    return isinstance(problem, ProblemError) and problem.is_passing and problem.is_outage


def _overloaded() -> ProblemError:
    return ProblemError("overloaded", "Too many commands are waiting. This one was not stored: retry shortly.")
