"""What an operator wants to know of simulated play: how rounds go, how banks end, and what one is worth."""

from collections import Counter
from collections.abc import Sequence
from math import sqrt

from msgspec import Struct, field
from msgspec.structs import replace

from polish_bank import Event, Rules, events, odds
from polish_bank.rules import LAST_ROUND_MULTIPLE, bank_gain, returned_for

Z_95 = 1.96


class Estimate(Struct, frozen=True):
    """`margin` is what chance allows, 19 times in 20."""

    observed: float
    margin: float
    exact: float | None = None


class Summary(Struct, frozen=True, kw_only=True):
    """`unfinished_banks` lasted too long to be played out, and are in none of the figures on banks."""

    rounds: int
    punters_win: Estimate
    bank_edge: Estimate
    banks: int
    unfinished_banks: int
    broke: float | None = None
    tripled: float | None = None
    endings: dict[str, int]
    mean_rounds: float | None = None
    median_rounds: int | None = None
    longest_rounds: int | None = None
    bank_profit: Estimate | None = None  # after any rake
    rake_per_bank: float | None = None


class Tally(Struct):
    sums: Counter[str] = field(default_factory=Counter)
    endings: Counter[str] = field(default_factory=Counter)
    lengths: Counter[int] = field(default_factory=Counter)

    @property
    def rounds(self) -> int:
        return self.sums["rounds"]

    def add(self, rules: Rules, history: Sequence[Event], sequel: Sequence[Event]) -> None:
        """Count one table. Without the `sequel` that ends its last bank, the figures would favour short banks."""
        sums, length, tripled = self.sums, 0, False
        for index, event in enumerate([*history, *sequel]):
            if isinstance(event, events.RoundSettled):
                if index < len(history):
                    staked, won = sum(payout.stake for payout in event.payouts), event.winner == "punters"
                    gain = bank_gain(staked, event.winner)
                    sums.update(rounds=1, won=won, staked=staked, staked_squared=staked**2, gain=gain)
                length += 1
                tripled |= event.bank >= LAST_ROUND_MULTIPLE * rules.deposit
            elif isinstance(event, events.BankHandedOver) and length:
                profit = event.paid_out - rules.deposit
                sums.update(tripled=tripled, profit=profit, profit_squared=profit**2, rake=event.rake or 0)
                self.endings[event.reason] += 1
                self.lengths[length] += 1
                length, tripled = 0, False
        sums["unfinished"] += bool(length)

    def merge(self, other: "Tally") -> None:
        self.sums.update(other.sums)
        self.endings.update(other.endings)
        self.lengths.update(other.lengths)

    def summary(self, rules: Rules) -> Summary:
        sums, banks, chance = self.sums, self.endings.total(), float(odds(rules.pack).punters_win)
        rates = Summary(
            rounds=self.rounds,
            punters_win=win_rate(sums["won"], self.rounds, chance),
            bank_edge=edge(sums["gain"], sums["staked"], sums["staked_squared"], chance),
            banks=banks,
            unfinished_banks=sums["unfinished"],
            endings=dict(self.endings.most_common()),
        )
        if not banks:
            return rates
        lengths, profit = sorted(self.lengths.elements()), sums["profit"] / banks
        return replace(
            rates,
            broke=(self.endings["broken"] + self.endings["exhausted"]) / banks,
            tripled=sums["tripled"] / banks,
            mean_rounds=sum(lengths) / banks,
            median_rounds=lengths[banks // 2],
            longest_rounds=lengths[-1],
            rake_per_bank=sums["rake"] / banks,
            bank_profit=Estimate(profit, Z_95 * sqrt(max(0, sums["profit_squared"] / banks - profit**2) / banks)),
        )


def win_rate(won: int, rounds: int, chance: float) -> Estimate:
    return Estimate(won / rounds, Z_95 * sqrt(chance * (1 - chance) / rounds), chance)


def edge(gain: int, staked: int, staked_squared: float, chance: float) -> Estimate:
    """A round's stakes stand or fall together, so the margin comes from each round's total."""
    swing = returned_for(1, "punters")
    margin = Z_95 * swing * sqrt(chance * (1 - chance) * staked_squared) / staked
    return Estimate(gain / staked, margin, 1 - swing * chance)
