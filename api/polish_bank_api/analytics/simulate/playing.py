"""One table's play among bots, with no service."""

import random
import uuid
from collections.abc import Iterator, Sequence
from datetime import datetime, timedelta

from msgspec import Struct
from msgspec.structs import replace

import polish_bank as pb
from polish_bank.commands import ClockCommand
from polish_bank_api.beacon.private import PrivateBeacon
from polish_bank_api.bots import Bots, Style, top_up

CLOCK_CUTS = 0.05  # the share of rounds, at a table that has a clock
BEACON = PrivateBeacon(b"simulated", period=3)


class Move(Struct, frozen=True, gc=False):
    command: pb.Command
    at: datetime
    events: list[pb.Event]


class Playing:
    def __init__(self, rules: pb.Rules, styles: Sequence[Style], seed: str, start: datetime) -> None:
        self.random = random.Random(seed)
        self.bots = Bots({f"{style}-{seat}": style for seat, style in enumerate(styles)}, self.random)
        self.seeds: pb.Seeds = pb.KeyedSeeds({"simulated": self.random.randbytes(32)}, self.random.randbytes)
        rules = replace(rules, beacon=BEACON.beacon) if rules.beacon else rules
        self.table = pb.new_table(str(uuid.UUID(bytes=self.random.randbytes(16), version=4)), rules, start)
        self.now = start
        shortest_turn = min(rules.turn_seconds or 3600, rules.betting_seconds or 3600)
        self._pace = timedelta(milliseconds=min(3000, shortest_turn * 1000 // 32))

    def play(self, rounds: int) -> Iterator[Move]:
        """Sit down, play that many rounds, and close the table."""
        for player in self.bots.styles:
            yield self._make(pb.Join(player, top_up(self.table.rules)))
        while self.table.round < rounds or self.table.round_is_open:
            yield self._make(self._next_command())
        self._before_closing = self.table
        yield self._make(pb.CloseTable())

    def play_on(self, most_rounds: int) -> Iterator[pb.Event]:
        """What would have followed `play` had the table stayed open, as far as its bank's handover."""
        self.table = self._before_closing
        last = self.table.round + most_rounds
        while self.table.bank and (self.table.round < last or self.table.round_is_open):
            yield from self._make(self._next_command()).events

    def _next_command(self) -> pb.Command:
        if self.table.phase == "dealing":
            return pb.Deal(self.table.round, BEACON.sign(self.table.beacon_round))
        if self.table.phase == "cutting" and self.table.rules.turn_seconds and self.random.random() < CLOCK_CUTS:
            return pb.TimeOut()
        return self.bots.choose(self.table) or pb.TimeOut()

    def _make(self, command: pb.Command) -> Move:
        deadline = self.table.due_at if isinstance(command, ClockCommand) else None
        self.now = deadline or self.now + self._pace
        events = pb.decide(self.table, command, self.now, self.seeds)
        if isinstance(events, pb.Refusal):
            raise ValueError(events.detail)
        self.table = pb.fold(self.table, events, self.now)
        return Move(command, self.now, events)
