"""How likely a result is, or a more extreme one, for many subjects at once."""

from typing import Literal

import numpy as np
from msgspec import Struct
from numpy.typing import NDArray
from scipy import stats

Numbers = NDArray[np.float64]
Side = Literal["high", "low", "either"]  # of the punters' results

ENOUGH_LIKE_STAKES = 100

# The columns that `of_stakes` needs, from rows with a `stake` and whether it `won`.
STAKE_SUMS = """
    count(*) AS rounds, sum(stake::double) AS staked, sum(stake::double * won) AS on_winners,
    sum(stake::double ^ 2) AS squares, sum(stake::double ^ 3) AS cubes, max(stake)::double AS largest"""


class Tails(Struct, frozen=True, kw_only=True):
    high: Numbers
    low: Numbers

    def p_values(self, side: Side) -> Numbers:
        either: Numbers = np.minimum(1, 2 * np.minimum(self.high, self.low))
        return {"high": self.high, "low": self.low, "either": either}[side]


def of_wins(won: Numbers, rounds: Numbers, chance: Numbers) -> Tails:
    return Tails(high=stats.binom.sf(won - 1, rounds, chance), low=stats.binom.cdf(won, rounds, chance))


def of_stakes(sums: dict[str, Numbers], chance: Numbers) -> Tails:
    """The tails of the chips that were staked on winning rounds.

    Many unequal stakes behave like some number of equal ones, chosen to give the same variance and skew. If a few
    stakes outweigh the rest, that would be too quick to accuse, so Bernstein's bound is used instead.
    """
    excess = sums["on_winners"] - chance * sums["staked"]
    like_stake = sums["cubes"] / sums["squares"]
    like_rounds = np.ceil(sums["squares"] / like_stake**2)
    like_wins = like_rounds * chance + excess / like_stake

    variance = chance * (1 - chance) * sums["squares"]
    bound = np.exp(-(excess**2) / (2 * (variance + sums["largest"] * np.abs(excess) / 3)))
    is_even = like_rounds >= ENOUGH_LIKE_STAKES
    return Tails(
        high=np.where(is_even, of_wins(np.floor(like_wins), like_rounds, chance).high, np.where(excess > 0, bound, 1)),
        low=np.where(is_even, of_wins(np.ceil(like_wins), like_rounds, chance).low, np.where(excess < 0, bound, 1)),
    )
