"""Seeded players, for the simulator."""

import random
import uuid
from collections.abc import Iterator, Sequence
from datetime import datetime, timedelta
from typing import Literal

from msgspec import Struct

import polish_bank as pb
from polish_bank.games import rulebook_of
from polish_bank.values import MAX_AMOUNT

Style = Literal["timid", "bold", "random"]

BET_ENTROPY = 0.25  # the share of bets that come with entropy
CUT_ENTROPY = 0.5
CLOCK_CUTS = 0.05  # at a table that has a clock
PASSES: dict[Style, float] = {"timid": 0.25, "bold": 0, "random": 0.1}  # in game 2


class Move(Struct, frozen=True, gc=False):
    command: pb.Command
    at: datetime
    events: list[pb.Event]


class Bots:
    """One table's players. A timid one bets a tenth of what it may and surrenders a tripled bank; a bold one bets
    all that it may and plays the last round; a random one does anything between. Whoever runs short buys chips.

    In game 2 some pass, though never all. Whoever is sat out sits in again, and whoever is far ahead cashes out.
    """

    def __init__(self, rules: pb.Rules, styles: Sequence[Style], seed: str, start: datetime) -> None:
        self.random = random.Random(seed)
        self.styles = {f"{style}-{seat}": style for seat, style in enumerate(styles)}
        self.seeds: pb.Seeds = pb.KeyedSeeds({"simulated": self.random.randbytes(32)}, self.random.randbytes)
        self.table = pb.new_table(str(uuid.UUID(bytes=self.random.randbytes(16), version=4)), rules, start)
        self.now = start
        self._pace = timedelta(milliseconds=min(3000, (rules.turn_seconds or 3600) * 1000 // 32))

    def play(self, rounds: int) -> Iterator[Move]:
        """Sit down, play that many rounds, and close the table."""
        for player in self.styles:
            yield self._make(pb.Join(player, self._top_up))
        while self.table.round < rounds or self.table.round_is_open:
            yield self._make(self.choose(self.table))
        self._before_closing = self.table
        yield self._make(pb.CloseTable())

    def play_on(self, most_rounds: int) -> Iterator[pb.Event]:
        """What would have followed `play` had the table stayed open, as far as its bank's handover."""
        self.table = self._before_closing
        last = self.table.round + most_rounds
        while self.table.bank and (self.table.round < last or self.table.round_is_open):
            yield from self._make(self.choose(self.table)).events

    def choose(self, table: pb.Table) -> pb.Command:
        rules, banker = table.rules, table.banker or ""
        if table.phase == "betting":
            waiting = [seat for seat in table.seats if seat.player != banker and not table.has_bet(seat.player)]
            if rules.has_house_rules:
                waiting = [seat for seat in waiting if seat.player in table.undecided]
            seat = self.random.choice(waiting)
            may_pass = rules.has_house_rules and (table.bets or len(waiting) > 1)
            if may_pass and self.random.random() < PASSES[self.styles[seat.player]]:
                return pb.PassRound(seat.player, table.round)
            amount = self._stake(
                seat.player, rules.min_bet, min(rulebook_of(rules).largest_bet(table), seat.chips, MAX_AMOUNT)
            )
            return pb.PlaceBet(seat.player, table.round, amount, self._entropy(BET_ENTROPY))
        if table.phase == "cutting":
            if rules.turn_seconds and self.random.random() < CLOCK_CUTS:
                return pb.TimeOut()
            position = self.random.randrange(1, rules.pack)
            return pb.Cut(table.cutter or "", table.round, position, self._entropy(CUT_ENTROPY))

        for seat in table.seats:
            if seat.chips < rules.deposit and not (seat.player == banker and table.bank):
                return pb.BuyChips(seat.player, self._top_up)
            if seat.status == "sitting_out":
                return pb.SitIn(seat.player)
            if seat.status == "playing" and seat.chips >= 2 * self._top_up:
                return pb.CashOut(seat.player, self._top_up)
        if table.phase == "awaiting_deposit":
            return pb.OpenBank(banker)
        style = self.styles[banker]
        gives_up = table.bank_has_tripled and (style == "timid" or (style == "random" and self.random.random() < 0.5))
        return pb.SurrenderBank(banker) if gives_up else pb.StartRound(banker)

    def _make(self, command: pb.Command) -> Move:
        deadline = self.table.deadline if isinstance(command, pb.TimeOut) else None
        self.now = deadline or self.now + self._pace
        events = pb.decide(self.table, command, self.now, self.seeds)
        if isinstance(events, pb.Refusal):
            raise ValueError(events.detail)
        self.table = pb.fold(self.table, events, self.now)
        return Move(command, self.now, events)

    def _stake(self, player: str, least: int, most: int) -> int:
        style = self.styles[player]
        if style == "random":
            return self.random.randint(least, most)
        return most if style == "bold" else max(least, most // 10)

    def _entropy(self, share: float) -> str | None:
        return self.random.randbytes(8).hex() if self.random.random() < share else None

    @property
    def _top_up(self) -> int:
        rules = self.table.rules
        return min(max(10 * rules.deposit, rules.min_buy_in or 0), MAX_AMOUNT)
