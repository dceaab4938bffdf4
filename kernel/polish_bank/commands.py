"""What players, the operator and the clock may ask of a table. The fields are the API's request bodies."""

from typing import Annotated, Literal, TypeVar

import msgspec
from msgspec import Meta, Struct

from polish_bank.values import MAX_AMOUNT, Amount, Entropy, Note, Player, Reference, RoundNumber, SeatNumber

T = TypeVar("T", bound=Struct)

BroughtChips = Annotated[int, Meta(ge=0, le=MAX_AMOUNT, description="The chips that they bring.", examples=[500])]


class Join(Struct, frozen=True, forbid_unknown_fields=True):
    """Seat a player with chips from their wallet, in the lowest free seat unless one is named.

    The first player to sit is the banker. In game 2, it is the first who can afford the deposit.
    """

    player: Player
    chips: BroughtChips
    seat: SeatNumber | None = None
    reference: Reference | None = None


class BuyChips(Struct, frozen=True, forbid_unknown_fields=True):
    """Add chips from a seated player's wallet."""

    player: Player
    chips: Amount
    reference: Reference | None = None


class OpenBank(Struct, frozen=True, forbid_unknown_fields=True):
    """As the banker, put up the deposit."""

    player: Player


class StartRound(Struct, frozen=True, forbid_unknown_fields=True):
    """As the banker, open the betting. Before any bet, the server commits to its seed or names the beacon's round."""

    player: Player


class PlaceBet(Struct, frozen=True, forbid_unknown_fields=True):
    """As a punter, bet against the bank. A bet is final. Betting closes once nobody else could bet."""

    player: Player
    round: RoundNumber
    amount: Amount
    entropy: Entropy | None = None


class CloseBetting(Struct, frozen=True, forbid_unknown_fields=True):
    """As the banker, stop waiting for more bets. Game 1 only."""

    player: Player
    round: RoundNumber


class Cut(Struct, frozen=True, forbid_unknown_fields=True):
    """As the cutter, cut the pack, which deals and settles the round.

    Fresh `entropy`, chosen after betting has closed, is what stops anyone from steering the cards.
    """

    player: Player
    round: RoundNumber
    position: Annotated[int, Meta(ge=1, le=51, description="Cards moved to the bottom: 1 to pack - 1.", examples=[17])]
    entropy: Entropy | None = None


class SurrenderBank(Struct, frozen=True, forbid_unknown_fields=True):
    """As the banker, take what is in the bank and hand it to the left. No bet may be down."""

    player: Player


class Leave(Struct, frozen=True, forbid_unknown_fields=True):
    """Take a player and their chips off the table. `reason` is `left` by default, or `removed` for a kick.

    The scope `manage` allows only `removed`.
    In game 2, a player with a stake in the round goes when it ends: `player_left` then comes in a later command.
    """

    player: Player
    reason: Literal["left", "removed"] | None = None
    reference: Reference | None = None


class VoidRound(Struct, frozen=True, forbid_unknown_fields=True):
    """As the operator, call off the open round: every stake is returned and the seed is published.

    In game 3, once a bet is down, this and `close_table` are refused until an hour after `deals_at`.
    """

    round: RoundNumber
    note: Note


class CloseTable(Struct, frozen=True, forbid_unknown_fields=True):
    """As the operator, return every stake, pay every player out and close the table for good."""


class TimeOut(Struct, frozen=True, forbid_unknown_fields=True):
    """As the clock, end a phase whose deadline has come, or close a table that is idle."""


class RestartTurn(Struct, frozen=True, forbid_unknown_fields=True):
    """As the clock, in place of a time-out: give a whole new turn, because an outage took part of the last."""


# Game 1 lacks the rest.


class PassRound(Struct, frozen=True, forbid_unknown_fields=True):
    """As an undecided punter, stay out of this round, so that nobody waits for you. Not in game 1."""

    player: Player
    round: RoundNumber


class SitOut(Struct, frozen=True, forbid_unknown_fields=True):
    """Keep the seat, but take no part until `sit_in`. Not in game 1.

    A bet that is down stands. A banker surrenders the bank.
    """

    player: Player


class SitIn(Struct, frozen=True, forbid_unknown_fields=True):
    """Play again after sitting out, from the next round. Not in game 1."""

    player: Player


class CashOut(Struct, frozen=True, forbid_unknown_fields=True):
    """Take some chips off the table, and keep the seat and any bank. Not in game 1."""

    player: Player
    chips: Amount
    reference: Reference | None = None


class Deal(Struct, frozen=True, forbid_unknown_fields=True):
    """As the clock, deal from the signature of the beacon's round that was named at the start. Game 3 only."""

    round: RoundNumber
    beacon_signature: str


Command = (
    Join
    | BuyChips
    | OpenBank
    | StartRound
    | PlaceBet
    | CloseBetting
    | Cut
    | SurrenderBank
    | Leave
    | VoidRound
    | CloseTable
    | TimeOut
    | PassRound
    | SitOut
    | SitIn
    | CashOut
    | RestartTurn
    | Deal
)

COMMAND_NAMES: dict[type[Command], str] = {
    Join: "join",
    BuyChips: "buy_chips",
    OpenBank: "open_bank",
    StartRound: "start_round",
    PlaceBet: "place_bet",
    CloseBetting: "close_betting",
    Cut: "cut",
    SurrenderBank: "surrender_bank",
    Leave: "leave",
    VoidRound: "void_round",
    CloseTable: "close_table",
    TimeOut: "time_out",
    PassRound: "pass_round",
    SitOut: "sit_out",
    SitIn: "sit_in",
    CashOut: "cash_out",
    RestartTurn: "restart_turn",
    Deal: "deal",
}
COMMANDS_BY_NAME = {name: command for command, name in COMMAND_NAMES.items()}
ClockCommand = TimeOut | RestartTurn | Deal  # whose records have no actor


def well_formed(value: T) -> T:
    """Return `value`, or raise `msgspec.ValidationError` (a `ValueError`) if it would be wrong at any table.

    A struct's constructor checks no limits, and a bet of -5 or 2.5 must never reach the rules.
    """
    fields = msgspec.structs.asdict(value)
    if msgspec.UNSET in fields.values():
        fields = {name: each for name, each in fields.items() if each is not msgspec.UNSET}
    return msgspec.convert(fields, type(value))
