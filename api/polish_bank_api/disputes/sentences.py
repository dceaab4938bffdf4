"""Each event in words."""

from collections.abc import Iterator
from typing import assert_never

from msgspec import UNSET

from polish_bank import Event, Rules, events
from polish_bank.beacon import QUICKNET
from polish_bank.cards import beats
from polish_bank.games import rulebook_of
from polish_bank_api.words import counted

_SUITS = {"c": "♣", "d": "♦", "h": "♥", "s": "♠"}
_HANDOVERS: dict[events.HandoverReason, str] = {
    "first_banker": "",
    "broken": "The bank is broken",
    "last_round": "That was the last round",
    "exhausted": "The bank cannot cover the smallest bet",
    "surrendered": "The bank is surrendered",
    "left": "The banker is leaving",
    "timed_out": "The banker ran out of time",
    "table_closed": "The table is closing",
}


def card(name: str) -> str:
    return name[0].replace("T", "10") + _SUITS[name[1]]


def sentence(event: Event) -> str:
    match event:
        case events.TableCreated(rules=rules):
            opening = f"The table opens: a deposit of {rules.deposit} {rules.unit}, and {rules.pack} cards."
            return (
                f"{opening} House rules: {', '.join(_house_rules(rules))}." if rulebook_of(rules).own_rules else opening
            )
        case events.PlayerJoined():
            return f"{event.player} takes seat {event.seat} with {event.chips}{_reference(event.reference)}."
        case events.ChipsBought():
            return f"{event.player} buys {event.chips} more{_reference(event.reference)}."
        case events.PlayerLeft():
            how = "is removed" if event.reason == "removed" else "leaves"
            return f"{event.player} {how}, and cashes out {event.chips}{_reference(event.reference)}."
        case events.BankOpened():
            return f"{event.banker} opens the bank with {event.deposit}."
        case events.RoundStarted():
            last = ", the last of this bank" if event.last_round else ""
            source = f" The cards will come from the beacon's round {event.beacon_round}." if event.beacon_round else ""
            return f"Round {event.round}{last}. {event.banker} is the banker.{source}"
        case events.BetPlaced():
            return f"{event.player} bets {event.amount}."
        case events.BettingClosed():
            return f"Betting closes. {event.cutter} is to cut." if event.cutter else "Betting closes."
        case events.PackCut():
            return f"{event.player} cuts at {event.position}." if event.player else "Nobody cuts in time."
        case events.CardsDealt(banker_card=banker_card, punter_cards=cards):
            winning = " and ".join(card(each) for each in cards if beats(each, banker_card))
            outcome = f"beaten by {winning}" if winning else "not beaten"
            return f"The banker has {card(banker_card)}, the punters {' '.join(map(card, cards))}: {outcome}."
        case events.RoundSettled(winner="punters"):
            paid = (f"{each.player} gets {each.returned} for {each.stake}" for each in event.payouts)
            return f"The punters win: {', '.join(paid)}."
        case events.RoundSettled():
            return f"The bank wins: {', '.join(f'{each.player} loses {each.stake}' for each in event.payouts)}."
        case events.RoundVoided():
            returned = "".join(f" {each.player} gets {each.returned} back." for each in event.payouts)
            return f"Round {event.round} is voided ({event.reason}{f': {event.note}' if event.note else ''}).{returned}"
        case events.BankHandedOver():
            return " ".join(_handover(event))
        case events.TableClosed(reason="idle"):
            return "The table is closed, because nothing has happened for too long."
        case events.TableClosed():
            return "The table is closed."
        case events.TurnRestarted():
            return "The service was down or paused during the turn, so the turn begins again."
        case events.PunterPassed():
            return f"{event.player} passes."
        case events.PlayerSatOut(reason="timed_out"):
            return f"{event.player} ran out of time, and is sat out."
        case events.PlayerSatOut():
            return f"{event.player} sits out."
        case events.PlayerSatIn():
            return f"{event.player} sits in."
        case events.LeaveRequested():
            how = "is to be removed" if event.reason == "removed" else "asks to leave"
            return f"{event.player} {how} when the round ends{_reference(event.reference)}."
        case events.ChipsCashedOut():
            return f"{event.player} cashes out {event.chips}, and stays{_reference(event.reference)}."
        case _:
            assert_never(event)


def _house_rules(rules: Rules) -> Iterator[str]:
    yield f"turns of {rules.turn_seconds} s"
    if rules.beacon:
        beacon = "quicknet" if rules.beacon == QUICKNET else "a private beacon"
        yield f"{rules.betting_seconds} s to bet, cards from {beacon}"
    if rules.min_buy_in:
        yield f"a buy-in of at least {rules.min_buy_in}"
    if rules.share_room:
        yield "the room is shared"
    if rules.max_bank_rounds:
        yield f"at most {counted(rules.max_bank_rounds, 'round')} a bank"
    if rules.rake_bps:
        yield f"a rake of {rules.rake_bps / 100:g}%"
    if rules.idle_seconds:
        yield f"closing after {rules.idle_seconds} idle seconds"


def _handover(event: events.BankHandedOver) -> Iterator[str]:
    if event.old_banker:
        yield f"{_HANDOVERS[event.reason]}: {event.old_banker} takes {event.paid_out}."
    if event.rake:
        yield f"The house takes a rake of {event.rake}."
    if event.new_banker:
        yield f"{event.new_banker} is the new banker."
    elif event.reason != "table_closed" and event.rake is not UNSET:
        yield "Nobody can take the bank."


def _reference(reference: str | None) -> str:
    return "" if reference is None else f" (reference {reference})"
