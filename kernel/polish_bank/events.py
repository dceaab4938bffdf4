"""What has happened at a table. These are stored contracts: `games/__init__.py` says how they may grow."""

from typing import Annotated, Literal

from msgspec import UNSET, Meta, Struct, UnsetType

from polish_bank.beacon import BeaconRound, BeaconSignature
from polish_bank.cards import Card, Winner
from polish_bank.rules import Rules
from polish_bank.values import MAX_EXACT, Chips, Hex, Labels, PlayerId, RoundNumber, SeatNumber

HandoverReason = Literal[
    "first_banker", "broken", "last_round", "exhausted", "surrendered", "left", "timed_out", "table_closed"
]
VoidReason = Literal["operator", "no_bets", "surrendered", "left", "table_closed", "seed_lost"]
Status = Literal["playing", "sitting_out", "leaving"]
BankRounds = Annotated[int, Meta(ge=0, le=MAX_EXACT, description="Game 2: how many rounds this bank has settled.")]


class Seat(Struct, frozen=True, gc=False):
    """A seated player, and the chips that are neither staked nor in the bank. Game 1 has no `status`."""

    seat: SeatNumber
    player: PlayerId
    chips: Chips
    status: Status | UnsetType = UNSET


class Payout(Struct, frozen=True, gc=False):
    """What came of one bet. `returned` includes the stake: 0 if lost, the stake if voided, three times it if won."""

    player: PlayerId
    stake: Chips
    returned: Chips


class TableCreated(Struct, frozen=True, tag="table_created"):
    """A table's first event."""

    rules: Rules
    labels: Labels


class PlayerJoined(Struct, frozen=True, tag="player_joined"):
    """A player sat down, and `chips` came onto the table."""

    player: PlayerId
    seat: SeatNumber
    chips: Chips
    reference: str | None


class ChipsBought(Struct, frozen=True, tag="chips_bought"):
    """More `chips` came onto the table for a seated player."""

    player: PlayerId
    chips: Chips
    reference: str | None


class PlayerLeft(Struct, frozen=True, tag="player_left"):
    """A player gave up their seat, and took `chips` off the table."""

    player: PlayerId
    chips: Chips
    reason: Literal["left", "removed", "table_closed"]
    reference: str | None


class BankOpened(Struct, frozen=True, tag="bank_opened"):
    """The banker moved the deposit from their chips to the bank."""

    banker: PlayerId
    deposit: Chips


class RoundStarted(Struct, frozen=True, tag="round_started"):
    """Betting opened. This states the whole position, so a fold can begin here.

    `commitment` is the SHA-256 of the secret seed; `seed_ref` names the key and nonce that derive it.
    Game 3 has `beacon_round` in place of those two.
    """

    round: RoundNumber
    rules: Rules
    banker: PlayerId
    bank: Chips
    last_round: bool
    seats: tuple[Seat, ...]
    commitment: Hex | UnsetType = UNSET
    seed_ref: str | UnsetType = UNSET
    bank_rounds: BankRounds | UnsetType = UNSET
    beacon_round: BeaconRound | UnsetType = UNSET


class BetPlaced(Struct, frozen=True, tag="bet_placed"):
    """A punter staked `amount`."""

    round: RoundNumber
    player: PlayerId
    amount: Chips
    entropy: str | None


class BettingClosed(Struct, frozen=True, tag="betting_closed"):
    """No more bets are taken, and `cutter` is to cut. Game 3 has no cutter: it waits for the beacon."""

    round: RoundNumber
    cutter: PlayerId | UnsetType = UNSET


class PackCut(Struct, frozen=True, tag="pack_cut"):
    """The pack was cut. If the clock did it, `player` is null and `position` is 0."""

    round: RoundNumber
    player: PlayerId | None
    position: Annotated[int, Meta(ge=0, le=51, description="Cards moved to the bottom.")]
    entropy: str | None


class CardsDealt(Struct, frozen=True, tag="cards_dealt"):
    """The seed is public, and these cards follow from it. In game 3 it is the SHA-256 of `beacon_signature`."""

    round: RoundNumber
    seed: Hex
    banker_card: Card
    punter_cards: tuple[Card, ...]
    beacon_signature: BeaconSignature | UnsetType = UNSET


class RoundSettled(Struct, frozen=True, tag="round_settled"):
    """The bets were paid or lost, in the order they were placed. `bank` is the bank afterwards."""

    round: RoundNumber
    winner: Winner
    payouts: tuple[Payout, ...]
    bank: Chips


class RoundVoided(Struct, frozen=True, tag="round_voided"):
    """The round was called off and every stake returned. `seed` is null in game 3, or if its key is lost."""

    round: RoundNumber
    reason: VoidReason
    note: str | None
    seed: Hex | None
    payouts: tuple[Payout, ...]


class BankHandedOver(Struct, frozen=True, tag="bank_handed_over"):
    """The old banker took `paid_out` from the bank, and the new one may open it.

    In game 2 the house kept the rest of the bank as `rake`, which leaves the table.
    """

    old_banker: PlayerId | None
    new_banker: PlayerId | None
    reason: HandoverReason
    paid_out: Chips
    rake: Chips | UnsetType = UNSET


class TableClosed(Struct, frozen=True, tag="table_closed"):
    """A table's last event. Game 1 has no `reason`."""

    reason: Literal["operator", "idle"] | UnsetType = UNSET


class TurnRestarted(Struct, frozen=True, tag="turn_restarted"):
    """The deadline passed, but an outage had taken part of the turn. So the turn begins again, and nobody is blamed."""

    reason: Literal["outage"]


# Game 1 lacks the rest.


class PunterPassed(Struct, frozen=True, tag="punter_passed"):
    """Game 2: a punter chose not to bet in this round."""

    round: RoundNumber
    player: PlayerId


class PlayerSatOut(Struct, frozen=True, tag="player_sat_out"):
    """Game 2: a player keeps their seat, but is not waited for or given the bank."""

    player: PlayerId
    reason: Literal["asked", "timed_out"]


class PlayerSatIn(Struct, frozen=True, tag="player_sat_in"):
    """Game 2: a player who was sitting out plays again."""

    player: PlayerId


class LeaveRequested(Struct, frozen=True, tag="leave_requested"):
    """Game 2: a player will leave when the round ends. No chips move until their `player_left`."""

    player: PlayerId
    reason: Literal["left", "removed"]
    reference: str | None


class ChipsCashedOut(Struct, frozen=True, tag="chips_cashed_out"):
    """Game 2: a player took `chips` off the table, and kept their seat."""

    player: PlayerId
    chips: Chips
    reference: str | None


Event = (
    TableCreated
    | PlayerJoined
    | ChipsBought
    | PlayerLeft
    | BankOpened
    | RoundStarted
    | BetPlaced
    | BettingClosed
    | PackCut
    | CardsDealt
    | RoundSettled
    | RoundVoided
    | BankHandedOver
    | TableClosed
    | PunterPassed
    | PlayerSatOut
    | PlayerSatIn
    | LeaveRequested
    | ChipsCashedOut
    | TurnRestarted
)

_TYPES = {event: str(event.__struct_config__.tag) for event in Event.__args__}
EVENT_TYPES = tuple(_TYPES.values())


def event_type(event: Event) -> str:
    """The event's `type` on the wire."""
    return _TYPES[type(event)]
