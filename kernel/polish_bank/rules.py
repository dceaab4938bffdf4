"""What a table's players agree before they sit down. This is a stored contract."""

from typing import Annotated

from msgspec import UNSET, Meta, Struct, UnsetType
from msgspec.structs import fields, force_setattr

from polish_bank.beacon import Beacon
from polish_bank.cards import Pack, Winner
from polish_bank.games import GAMES, Game, rulebook_named
from polish_bank.values import MAX_AMOUNT, MAX_SEATS, Amount, Unit

WINNINGS_PER_CHIP = 2
LAST_ROUND_MULTIPLE = 3

Deposit = Annotated[
    int, Meta(ge=2, le=MAX_AMOUNT, description="What a banker puts up: at least twice `min_bet`.", examples=[100])
]
SeatCount = Annotated[int, Meta(ge=2, le=MAX_SEATS, description="How many players the table seats.")]
TurnSeconds = Annotated[int, Meta(ge=1, le=86_400, description="How long a phase lasts before the clock ends it.")]

# The house rules, which game 1 lacks.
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
BettingSeconds = Annotated[int, Meta(ge=1, le=600, description="Game 3: how long the betting lasts.")]


class Rules(Struct, frozen=True, kw_only=True):
    """A table's rules, fixed when it is created. A null `max_bet` or `turn_seconds` sets no limit.

    A table of `polish_bank/2` always has a clock and the five house rules. One of `polish_bank/1` never has those five.
    One of `polish_bank/3` has all that game 2 has, with `betting_seconds` and a `beacon`.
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
    betting_seconds: BettingSeconds | UnsetType = UNSET
    beacon: Beacon | UnsetType = UNSET

    def __post_init__(self) -> None:
        if self.deposit < self.smallest_bank:
            raise ValueError(f"`deposit` must be at least twice `min_bet`: {self.smallest_bank} or more")
        if self.max_bet is not None and self.max_bet < self.min_bet:
            raise ValueError(f"`max_bet` must be at least `min_bet`: {self.min_bet} or more")
        game = rulebook_named(self.game)
        for name in _OPTIONAL:
            if name in game.own_rules and getattr(self, name) is UNSET:
                force_setattr(self, name, game.own_rules[name])
            elif name not in game.own_rules and getattr(self, name) is not UNSET:
                having = " or ".join(each for each in GAMES if name in rulebook_named(each).own_rules)
                raise ValueError(f"`{name}` is not a rule of {self.game}, so `game` must be {having}")
        game.complete_rules(self)

    @property
    def smallest_bank(self) -> int:
        """The least that can pay the smallest bet."""
        return WINNINGS_PER_CHIP * self.min_bet


_OPTIONAL = [each.name for each in fields(Rules) if each.default is UNSET]  # each game says which of these it has


def returned_for(stake: int, won_by: Winner | None) -> int:
    """What a punter gets back, the stake included. Nobody wins a voided round."""
    if won_by is None:
        return stake
    return stake + WINNINGS_PER_CHIP * stake if won_by == "punters" else 0


def bank_gain(staked: int, won_by: Winner) -> int:
    """What a round adds to the bank. It is negative if the punters win."""
    return staked - returned_for(staked, won_by)
