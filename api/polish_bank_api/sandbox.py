"""What a sandbox does differently: it picks winners, and moves tables' clocks on. All of that is kept in memory."""

import secrets
from datetime import datetime, timedelta

from msgspec import Struct
from msgspec.structs import replace

from polish_bank import Command, Cut, Refusal, RoundSettled, Seeds, Table, decide
from polish_bank.cards import Winner
from polish_bank_api.log.idempotency import other_spelling
from polish_bank_api.tables.state import Caller

API_KEY = "pb_sandbox"
WEBHOOK_SECRET = "whsec_cG9saXNoLWJhbmstc2FuZGJveC13ZWJob29rcy0wMDE="  # noqa: S105 (published in the manual)


class _Wish(Struct):
    winner: Winner
    round: int | None = None  # once a cut has been steered, after which the wish holds for that round alone


class Sandbox:
    def __init__(self) -> None:
        self.ahead: dict[str, timedelta] = {}  # how far each table's clock is ahead of the real one
        self._wishes: dict[str, _Wish] = {}
        self._tried: dict[tuple[str, frozenset[str], Cut], Cut] = {}  # so that a retry matches its first try

    def force_winner(self, table_id: str, winner: Winner) -> None:
        self._wishes[table_id] = _Wish(winner)

    def time_at(self, table_id: str, now: datetime) -> datetime:
        return now + self.ahead.get(table_id, timedelta())

    def move_clock(self, table_id: str, now: datetime, to: datetime) -> None:
        self.ahead[table_id] = max(self.time_at(table_id, now), to) - now

    def steer(self, table: Table, command: Command, caller: Caller, at: datetime, seeds: Seeds) -> Command:
        """A cut with entropy that gives the wished-for winner. The kernel deals as it always does."""
        if not isinstance(command, Cut):
            return command
        key = caller.idempotency_key
        asked = (table.id, frozenset([key, other_spelling(key)] if key else []), command)
        if asked in self._tried:
            return self._tried[asked]
        cut, wish = command, self._wishes.get(table.id)
        if wish and wish.round in (None, table.round) and _winner(table, command, at, seeds):
            wish.round, cut = table.round, replace(command, entropy=secrets.token_hex(16))
            while _winner(table, cut, at, seeds) != wish.winner:
                cut = replace(command, entropy=secrets.token_hex(16))
        if key:
            self._tried[asked] = cut
        return cut


def _winner(table: Table, cut: Cut, at: datetime, seeds: Seeds) -> Winner | None:
    """None if the cut settles no round."""
    decided = decide(table, cut, at, seeds)
    if isinstance(decided, Refusal):
        return None
    return next((event.winner for event in decided if isinstance(event, RoundSettled)), None)
