"""What a table's players agree before they sit down. This is a stored contract."""

from typing import Annotated, Literal

from msgspec import Meta, Struct

from polish_bank.cards import Pack, Winner
from polish_bank.values import MAX_AMOUNT, MAX_SEATS, Amount, Unit

WINNINGS_PER_CHIP = 2
LAST_ROUND_MULTIPLE = 3

Game = Literal["polish_bank/1"]
Deposit = Annotated[
    int, Meta(ge=2, le=MAX_AMOUNT, description="What a banker puts up: at least twice `min_bet`.", examples=[100])
]
SeatCount = Annotated[int, Meta(ge=2, le=MAX_SEATS, description="How many players the table seats.")]
TurnSeconds = Annotated[int, Meta(ge=1, le=86_400, description="How long a phase lasts before the clock ends it.")]


class Rules(Struct, frozen=True, kw_only=True):
    """A table's rules, fixed when it is created. A null `max_bet` or `turn_seconds` sets no limit."""

    game: Game = "polish_bank/1"
    unit: Unit = "chips"
    deposit: Deposit
    pack: Pack = 52
    seats: SeatCount = 8
    min_bet: Amount = 1
    max_bet: Amount | None = None
    turn_seconds: TurnSeconds | None = None

    def __post_init__(self) -> None:
        if self.deposit < self.smallest_bank:
            raise ValueError(f"`deposit` must be at least twice `min_bet`: {self.smallest_bank} or more")
        if self.max_bet is not None and self.max_bet < self.min_bet:
            raise ValueError(f"`max_bet` must be at least `min_bet`: {self.min_bet} or more")

    @property
    def smallest_bank(self) -> int:
        """The least that can pay the smallest bet."""
        return WINNINGS_PER_CHIP * self.min_bet


def returned_for(stake: int, won_by: Winner | None) -> int:
    """What a punter gets back, the stake included. Nobody wins a voided round."""
    if won_by is None:
        return stake
    return stake + WINNINGS_PER_CHIP * stake if won_by == "punters" else 0


def bank_gain(staked: int, won_by: Winner) -> int:
    """What a round adds to the bank. It is negative if the punters win."""
    return staked - returned_for(staked, won_by)
