"""What a table's players agree before they sit down. This is a stored contract."""

from typing import Annotated, Literal

from msgspec import UNSET, Meta, Struct, UnsetType
from msgspec.structs import force_setattr

from polish_bank.cards import Pack, Winner
from polish_bank.values import MAX_AMOUNT, MAX_SEATS, Amount, Unit

WINNINGS_PER_CHIP = 2
LAST_ROUND_MULTIPLE = 3

Game = Literal["polish_bank/1", "polish_bank/2"]
Deposit = Annotated[
    int, Meta(ge=2, le=MAX_AMOUNT, description="What a banker puts up: at least twice `min_bet`.", examples=[100])
]
SeatCount = Annotated[int, Meta(ge=2, le=MAX_SEATS, description="How many players the table seats.")]
TurnSeconds = Annotated[int, Meta(ge=1, le=86_400, description="How long a phase lasts before the clock ends it.")]

# The house rules, which only game 2 has.
MinBuyIn = Annotated[
    int, Meta(ge=0, le=MAX_AMOUNT, description="Game 2: the fewest chips to join with, and to keep after a cash-out.")
]
ShareRoom = Annotated[
    bool, Meta(description="Game 2: whether a bet is limited to an equal share of the room among undecided punters.")
]
MaxBankRounds = Annotated[int, Meta(ge=1, le=10_000, description="Game 2: the most rounds that one bank is dealt.")]
RakeBps = Annotated[
    int, Meta(ge=0, le=5000, description="Game 2: the house's part of a bank's profit, in hundredths of a percent.")
]
IdleSeconds = Annotated[
    int, Meta(ge=1, le=2_592_000, description="Game 2: close a table that has had no record for this long.")
]
HOUSE_DEFAULTS = {"min_buy_in": 0, "share_room": False, "max_bank_rounds": None, "rake_bps": 0, "idle_seconds": None}
HOUSE_TURN_SECONDS = 30


class Rules(Struct, frozen=True, kw_only=True):
    """A table's rules, fixed when it is created. A null `max_bet` or `turn_seconds` sets no limit.

    A table of `polish_bank/2` always has a clock and the five house rules. One of `polish_bank/1` never has those five.
    """

    game: Game = "polish_bank/1"
    unit: Unit = "chips"
    deposit: Deposit
    pack: Pack = 52
    seats: SeatCount = 8
    min_bet: Amount = 1
    max_bet: Amount | None = None
    turn_seconds: TurnSeconds | None = None
    min_buy_in: MinBuyIn | UnsetType = UNSET
    share_room: ShareRoom | UnsetType = UNSET
    max_bank_rounds: MaxBankRounds | UnsetType | None = UNSET
    rake_bps: RakeBps | UnsetType = UNSET
    idle_seconds: IdleSeconds | UnsetType | None = UNSET

    def __post_init__(self) -> None:
        if self.deposit < self.smallest_bank:
            raise ValueError(f"`deposit` must be at least twice `min_bet`: {self.smallest_bank} or more")
        if self.max_bet is not None and self.max_bet < self.min_bet:
            raise ValueError(f"`max_bet` must be at least `min_bet`: {self.min_bet} or more")
        if self.has_house_rules:
            self._complete_house_rules()
        elif named := [name for name in HOUSE_DEFAULTS if getattr(self, name) is not UNSET]:
            raise ValueError(f"`{named[0]}` is a house rule, so `game` must be polish_bank/2")

    def _complete_house_rules(self) -> None:
        for name, default in HOUSE_DEFAULTS.items():
            if getattr(self, name) is UNSET:
                force_setattr(self, name, default)
        turn_seconds = HOUSE_TURN_SECONDS if self.turn_seconds is None else self.turn_seconds
        force_setattr(self, "turn_seconds", turn_seconds)
        if self.idle_seconds and self.idle_seconds < turn_seconds:
            raise ValueError(f"`idle_seconds` must be at least `turn_seconds`: {turn_seconds} or more")

    @property
    def has_house_rules(self) -> bool:
        return self.game == "polish_bank/2"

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


def rake_on(bank: int, rules: Rules) -> int:
    """What the house keeps when a bank of that size is handed over."""
    return max(0, bank - rules.deposit) * (rules.rake_bps or 0) // 10_000
