"""A history in words, with running balances."""

from collections.abc import Iterable, Iterator
from typing import assert_never

from polish_bank import Event, Record, Table, events
from polish_bank.cards import beats
from polish_bank.records import advance, timestamp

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


def story(records: Iterable[Record], player: str | None = None) -> Iterator[str]:
    """A line for each record. With a `player`, only for their own moves and the rounds that they were in."""
    table: Table | None = None
    for record in records:
        before, table = table, advance(table, record)
        moved = _named(record.event)
        in_play = {table.banker, *(bet.player for bet in table.bets)}
        about_round = isinstance(record.event, events.PackCut | events.CardsDealt | events.RoundStarted)
        if player is None or player in moved or (player in in_play and about_round) or _banked(before, record, player):
            shown = moved if player is None else [player]
            balances = [f"{seat.player} {seat.chips}" for seat in table.seats if seat.player in shown]
            if isinstance(record.event, events.BankOpened | events.RoundSettled | events.RoundStarted):
                balances.append(f"bank {table.bank}")
            suffix = f"  [{', '.join(balances)}]" if balances else ""
            yield f"{record.version:>5}  {timestamp(record.occurred_at)}  {_sentence(record.event)}{suffix}"


def _banked(before: Table | None, record: Record, player: str) -> bool:
    ends_round = isinstance(record.event, events.RoundSettled | events.RoundVoided)
    return ends_round and before is not None and before.banker == player


def _named(event: Event) -> list[str | None]:
    """The players that an event names."""
    names = [getattr(event, field, None) for field in ("player", "banker", "old_banker", "new_banker", "cutter")]
    return [*names, *(payout.player for payout in getattr(event, "payouts", ()))]


def _sentence(event: Event) -> str:
    match event:
        case events.TableCreated(rules=rules):
            return f"The table opens: a deposit of {rules.deposit} {rules.unit}, and {rules.pack} cards."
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
            return f"Round {event.round}{last}. {event.banker} is the banker."
        case events.BetPlaced():
            return f"{event.player} bets {event.amount}."
        case events.BettingClosed():
            return f"Betting closes. {event.cutter} is to cut."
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
        case events.TableClosed():
            return "The table is closed."
        case _:
            assert_never(event)


def _handover(event: events.BankHandedOver) -> Iterator[str]:
    if event.old_banker:
        yield f"{_HANDOVERS[event.reason]}: {event.old_banker} takes {event.paid_out}."
    if event.new_banker:
        yield f"{event.new_banker} is the new banker."


def _reference(reference: str | None) -> str:
    return "" if reference is None else f" (reference {reference})"
