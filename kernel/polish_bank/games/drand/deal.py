"""The cards, from the beacon alone. Nothing that a player or the operator does after the start can change them."""

from polish_bank.beacon import QUICKNET
from polish_bank.cards import PUNTER_CARDS
from polish_bank.caveats import CaveatCode
from polish_bank.events import CardsDealt, Event, RoundVoided
from polish_bank.games.rulebook import Hands
from polish_bank.rules import Rules
from polish_bank.shuffle import shuffle
from polish_bank.table import Table


def hands(table: Table, seed: bytes) -> Hands:
    cards = shuffle(table.rules.pack, seed, table.id, table.round, [])
    return cards[0], tuple(cards[1 : 1 + PUNTER_CARDS])


def caveats(event: Event, rules: Rules, table: Table | None) -> list[CaveatCode]:
    """Where the operator may have known the cards after all."""
    if isinstance(event, CardsDealt) and rules.beacon != QUICKNET:
        return ["private_beacon"]
    if isinstance(event, RoundVoided) and event.payouts:
        return ["beacon_missed"]
    return []
