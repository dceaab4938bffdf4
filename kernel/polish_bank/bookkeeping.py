"""Double-entry bookkeeping: how each event moves chips. The export, statements and metrics all follow from it."""

from collections.abc import Iterable
from typing import Literal, assert_never, get_args

from msgspec import Struct

from polish_bank import events
from polish_bank.events import EVENT_TYPES, Event

Account = Literal["wallet", "chips", "stake", "bank", "house"]
TransferType = Literal["buy_in", "cash_out", "rake"]

# An event that is neither here nor in `postings` is a type error.
_MovesNoChips = (
    events.RoundStarted
    | events.BettingClosed
    | events.PackCut
    | events.CardsDealt
    | events.PunterPassed
    | events.PlayerSatOut
    | events.PlayerSatIn
    | events.LeaveRequested
    | events.TurnRestarted
    | events.TableCreated
    | events.TableClosed
)
_WITHOUT_CHIPS = {each.__struct_config__.tag for each in get_args(_MovesNoChips)}
TYPES = [type for type in EVENT_TYPES if type not in _WITHOUT_CHIPS]  # of the events that move chips
WALLET_TYPES = "player_joined", "chips_bought", "player_left", "chips_cashed_out"
CROSSING_TYPES = *WALLET_TYPES, "bank_handed_over"


class Posting(Struct, frozen=True, gc=False):
    player: str | None  # None for the house
    account: Account
    amount: int
    reference: str | None = None


class Crossing(Struct, frozen=True, gc=False):
    """Chips that cross a table's edge: from a player's wallet, back to it, or from a player's bank to the house."""

    type: TransferType
    player: str
    chips: int
    reference: str | None


class Change(Struct, gc=False):
    """What some postings did to one player's money."""

    held: int = 0  # on tables: chips, stakes and banks
    bought_in: int = 0
    cashed_out: int = 0
    rake: int = 0  # which `held` already has


def postings(event: Event, banker: str | None) -> list[Posting]:
    """They sum to zero. `banker` is that of the round which the event ends, if it ends one."""
    if isinstance(event, _MovesNoChips):
        return []
    match event:  # the commonest first
        case events.BetPlaced():
            return _transfer(event.player, "chips", "stake", event.amount)
        case events.RoundSettled():
            gain = sum(payout.stake - payout.returned for payout in event.payouts)
            return [*_payouts(event), Posting(banker, "bank", gain)]
        case events.RoundVoided():
            return _payouts(event)
        case events.BankOpened():
            return _transfer(event.banker, "chips", "bank", event.deposit)
        case events.BankHandedOver():
            if not (event.paid_out or event.reason == "broken"):  # the bank was never opened
                return []
            paid = _transfer(event.old_banker, "bank", "chips", event.paid_out)
            if event.rake:
                paid += Posting(event.old_banker, "bank", -event.rake), Posting(None, "house", event.rake)
            return paid
        case events.PlayerJoined() | events.ChipsBought():
            return _transfer(event.player, "wallet", "chips", event.chips, event.reference)
        case events.PlayerLeft() | events.ChipsCashedOut():
            return _transfer(event.player, "chips", "wallet", event.chips, event.reference)
        case _:
            assert_never(event)


def crossing(event: Event) -> Crossing | None:
    """Only an event of the `CROSSING_TYPES` can have one. A player may join or leave with 0 chips."""
    match postings(event, banker=None):
        case [Posting(str(player), "wallet"), Posting(amount=chips, reference=reference)]:
            return Crossing("buy_in", player, chips, reference)
        case [_, Posting(str(player), "wallet", chips, reference)]:
            return Crossing("cash_out", player, chips, reference)
        case [*_, Posting(str(player)), Posting(None, "house", chips)]:
            return Crossing("rake", player, chips, None)
    return None


def changes(of_event: Iterable[Posting]) -> dict[str, Change]:
    """By player. The house's posting comes directly after that of the player who paid it."""
    by_player: dict[str, Change] = {}
    change = Change()
    for posting in of_event:
        if posting.player is not None:
            change = by_player.setdefault(posting.player, Change())
        if posting.account == "house":
            change.rake += posting.amount
        elif posting.account != "wallet":
            change.held += posting.amount
        elif posting.amount < 0:
            change.bought_in -= posting.amount
        else:
            change.cashed_out += posting.amount
    return by_player


def _transfer(
    player: str | None, source: Account, to: Account, amount: int, reference: str | None = None
) -> list[Posting]:
    return [Posting(player, source, -amount, reference), Posting(player, to, amount, reference)]


def _payouts(event: events.RoundSettled | events.RoundVoided) -> list[Posting]:
    paid = []
    for payout in event.payouts:
        paid.append(Posting(payout.player, "stake", -payout.stake))
        if payout.returned:
            paid.append(Posting(payout.player, "chips", payout.returned))
    return paid
