"""Double-entry bookkeeping: how each event moves chips between accounts. The export and statements both use it."""

from typing import Literal, assert_never

from msgspec import Struct

from polish_bank import events
from polish_bank.events import Event

Account = Literal["wallet", "chips", "stake", "bank", "house"]

TYPES = [  # of the events that move chips
    "player_joined",
    "chips_bought",
    "player_left",
    "chips_cashed_out",
    "bank_opened",
    "bet_placed",
    "round_settled",
    "round_voided",
    "bank_handed_over",
]


class Posting(Struct, frozen=True, gc=False):
    player: str | None  # None for the house
    account: Account
    amount: int
    reference: str | None = None


def postings(event: Event, banker: str | None) -> list[Posting]:
    """They sum to zero. `banker` is that of the round which the event ends, if it ends one."""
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
        case (
            events.RoundStarted()
            | events.BettingClosed()
            | events.PackCut()
            | events.CardsDealt()
            | events.PunterPassed()
            | events.PlayerSatOut()
            | events.PlayerSatIn()
            | events.LeaveRequested()
            | events.TurnRestarted()
            | events.TableCreated()
            | events.TableClosed()
        ):
            return []
        case _:
            assert_never(event)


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
