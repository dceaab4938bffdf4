"""What a test gives. Its fields are in the output of `report --json`."""

from typing import Literal

from msgspec import Struct

from polish_bank import odds
from polish_bank.cards import PACKS, Pack

ENOUGH_ROUNDS = 500
CHANCE = {pack: float(odds(pack).punters_win) for pack in PACKS}


class Window(Struct, frozen=True, kw_only=True):
    """The latest rounds, at all tables together."""

    rounds: int
    since: str


class Test(Struct, kw_only=True):
    """`detectable` is the least gap between `observed` and `expected` that would be found four times in five."""

    test: str
    description: str
    pack: Pack | None = None
    player: str | None = None
    table_id: str | None = None
    unit: str | None = None
    window: Window | None = None
    rounds: int
    observed: float | None = None
    expected: float | None = None
    p_value: float = 1
    family_size: int = 1
    adjusted_p_value: float = 1
    detectable: float | None = None
    status: Literal["finding", "consistent", "too_little_data"] = "too_little_data"


class Family(Struct, frozen=True):
    """Tests of one kind, such as one for each player, with the most surprising first. Only those may be listed."""

    tests: list[Test]
    counts_wins: bool = True  # whether `observed` is a share of rounds, and so binomial
