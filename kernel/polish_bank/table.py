"""A table's state, and what can be read off it."""

from datetime import datetime
from operator import attrgetter
from typing import Literal

from msgspec import Struct

from polish_bank.events import LeaveRequested, Seat
from polish_bank.games import rulebook_named
from polish_bank.rules import LAST_ROUND_MULTIPLE, WINNINGS_PER_CHIP, Rules
from polish_bank.values import CHIP_LIMIT, Chips, PlayerId

Phase = Literal["empty", "awaiting_deposit", "between_rounds", "betting", "cutting", "closed", "waiting", "dealing"]

_amount, _player = attrgetter("amount"), attrgetter("player")


class Bet(Struct, frozen=True, gc=False):
    """A stake that is down."""

    player: PlayerId
    amount: Chips
    entropy: str | None


class Table(Struct, frozen=True):
    """The fold of a table's events. A chip is in exactly one of `seats`, `bets` and `bank`.

    An export's manifest stores open tables in this form, so a new field needs a default.
    """

    id: str
    rules: Rules
    turn_began: datetime
    phase: Phase = "empty"
    seats: tuple[Seat, ...] = ()
    banker: str | None = None
    bank: int = 0
    round: int = 0
    commitment: str | None = None
    seed_ref: str | None = None
    bets: tuple[Bet, ...] = ()
    cutter: str | None = None
    # A game leaves alone whichever of these it does not use.
    idle_turns: int = 0  # handovers in a row that the clock made
    undecided: tuple[str, ...] = ()  # the punters whom the betting waits for, by seat
    leave_requests: tuple[LeaveRequested, ...] = ()
    bank_rounds: int = 0  # how many this bank has settled
    last_record_at: datetime | None = None
    beacon_round: int | None = None  # that the open round is dealt from

    @property
    def round_is_open(self) -> bool:
        return self.commitment is not None or self.beacon_round is not None

    @property
    def deals_at(self) -> datetime | None:
        """When the beacon publishes the open round's cards."""
        beacon = self.rules.beacon
        return beacon.published_at(self.beacon_round) if beacon and self.beacon_round else None

    @property
    def last_round(self) -> bool:
        """Whether the open round, or else the next, is this banker's last."""
        return rulebook_named(self.rules.game).is_last_round(self)

    @property
    def bank_has_tripled(self) -> bool:
        return self.bank >= LAST_ROUND_MULTIPLE * self.rules.deposit

    @property
    def staked(self) -> int:
        return sum(map(_amount, self.bets))

    @property
    def room_for_bets(self) -> int:
        return self.bank // WINNINGS_PER_CHIP - self.staked

    @property
    def room_for_chips(self) -> int:
        room = CHIP_LIMIT - self.bank
        for bet in self.bets:
            room -= bet.amount
        for seat in self.seats:
            room -= seat.chips
        return room

    @property
    def free_seats(self) -> int:
        return 0 if self.phase == "closed" else self.rules.seats - len(self.seats)

    @property
    def deadline(self) -> datetime | None:
        """When the clock ends the turn."""
        return rulebook_named(self.rules.game).deadline(self)

    @property
    def closes_at(self) -> datetime | None:
        """When the clock closes the table, if nothing happens."""
        return rulebook_named(self.rules.game).closes_at(self)

    @property
    def time_out_at(self) -> datetime | None:
        rulebook = rulebook_named(self.rules.game)
        return rulebook.deadline(self) or rulebook.closes_at(self)

    @property
    def due_at(self) -> datetime | None:
        """When the clock next has something to do: a time-out, or the deal."""
        return self.deals_at if self.phase == "dealing" else self.time_out_at

    def is_overdue(self, now: datetime) -> bool:
        time_out_at = self.time_out_at
        return time_out_at is not None and now >= time_out_at

    def seat_of(self, player: str | None) -> Seat | None:
        for seat in self.seats:
            if seat.player == player:
                return seat
        return None

    def has_bet(self, player: str) -> bool:
        return player in map(_player, self.bets)

    def has_stake_in_round(self, player: str) -> bool:
        """Whether their own bet is down, or any bet against their bank."""
        return bool(self.bets) and (player == self.banker or self.has_bet(player))

    def left_of_banker(self) -> list[str]:
        """The punters, going round to the left: the first is on the banker's left, the last on the right."""
        players = [seat.player for seat in self.seats]
        place = players.index(self.banker or "")
        return players[place + 1 :] + players[:place]
