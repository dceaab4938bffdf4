"""Ways to steer the cards that pass every audit, played through the real kernel."""

import copy
from datetime import timedelta

import pyarrow as pa

import polish_bank as pb
from polish_bank.cards import PACKS, beats
from polish_bank.events import TableCreated
from polish_bank.shuffle import shuffle
from polish_bank_api.analytics.export.ledger import Ledger
from polish_bank_api.analytics.export.warehouse import new_warehouse
from polish_bank_api.analytics.report.fairness.battery import run_tests
from polish_bank_api.analytics.report.selection import add_dealt
from polish_bank_api.analytics.simulate.playing import Playing
from polish_bank_api.analytics.simulate.simulator import START

BEATEN_BY = {card: {other for other in PACKS[52] if beats(other, card)} for card in PACKS[52]}


class Honest(Playing):
    def __init__(self, seed, strength):
        """`strength` is the share of their chances to cheat that cheats take."""
        super().__init__(pb.Rules(deposit=100, turn_seconds=30), ("timid", "bold", "random"), seed, START)
        self.strength = strength

    def tempted(self):
        return self.random.random() < self.strength

    def winning_cuts(self, table, seed_ref, entropy):
        seed = self.seeds.reveal(table.id, table.round, seed_ref)
        cards = shuffle(52, seed, table.id, table.round, entropy) * 2
        return [at for at in range(1, 52) if not BEATEN_BY[cards[at]].isdisjoint(cards[at + 1 : at + 4])]


class BetterOfTwoSeeds(Honest):
    """The operator draws two seeds, and keeps the one with fewer winning cuts if nobody should send entropy.

    It foresees how many will bet, but not where the cut will fall.
    """

    def _next_command(self):
        command = super()._next_command()
        keys = self.seeds.keys
        self.seeds = pb.KeyedSeeds(keys, self.random.randbytes)
        if isinstance(command, pb.StartRound) and self.tempted():
            nonces = [self.random.randbytes(16) for _ in range(2)]
            self.seeds = pb.KeyedSeeds(keys, lambda _: nonces[0])
            ahead, state = copy.copy(self), self.random.getstate()
            ahead._make(command)
            while ahead.table.phase == "betting":
                ahead._make(ahead.bots.choose(ahead.table))
            self.random.setstate(state)
            nobody = [None] * (len(ahead.table.bets) + 1)
            nonces.sort(key=lambda nonce: len(self.winning_cuts(ahead.table, f"simulated.{nonce.hex()}", nobody)))
        return command


class VoidsWinners(Honest):
    """The operator voids a round when it sees that the cut would let the punters win."""

    def _next_command(self):
        table, command = self.table, super()._next_command()
        if isinstance(command, pb.Cut) and self.tempted():
            _, _, settled, *_ = pb.decide(table, command, self.now, self.seeds)
            if settled.winner == "punters":
                return pb.VoidRound(table.round, "A technical fault.")
        return command


class KnowsTheCards(Honest):
    """One player, as the cutter, has been told the seed."""

    def _next_command(self):
        table, command = self.table, super()._next_command()
        if isinstance(command, pb.Cut) and command.player == "timid-0" and self.tempted():
            cuts = self.winning_cuts(table, table.seed_ref, [*(bet.entropy for bet in table.bets), command.entropy])
            return pb.Cut(command.player, command.round, cuts[0], command.entropy) if cuts else command
        return command


def datasets(kind, strength, rounds, seed):
    """The report's datasets, by the export's fold. The records are not hashed, which no test of the cards needs."""
    pages = []
    for number in range(rounds // 500):
        bots = kind(f"{seed}/{number}", strength)
        later = timedelta(hours=number)
        events = [(START + later, TableCreated(bots.table.rules, {}))]
        events += [(move.at + later, event) for move in bots.play(500) for event in move.events]
        records = [
            pb.Record(bots.table.id, n, at, None, event, True, "", "") for n, (at, event) in enumerate(events, 1)
        ]
        pages.append(Ledger({}).derive(records))
    return {name: pa.concat_tables(page[name] for page in pages) for name in ("rounds", "bets", "tenures")}


def findings(tables):
    with new_warehouse() as warehouse:
        for name, rows in tables.items():
            warehouse.from_arrow(rows).create(name)
        add_dealt(warehouse)
        return [test for test in run_tests(warehouse, 0.02) if test.status == "finding"]
