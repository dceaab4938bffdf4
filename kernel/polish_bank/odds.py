"""The exact odds of a round, by counting."""

from fractions import Fraction
from math import comb

from msgspec import Struct

from polish_bank.cards import PACKS, PUNTER_CARDS, Pack, beats
from polish_bank.rules import bank_gain


class Odds(Struct, frozen=True):
    punters_win: Fraction
    bank_edge: Fraction  # what the bank expects to gain for each chip staked


def odds(pack: Pack) -> Odds:
    cards = PACKS[pack]
    others = len(cards) - 1
    losing_hands = sum(
        comb(others - sum(beats(card, banker_card) for card in cards), PUNTER_CARDS) for banker_card in cards
    )
    lose = Fraction(losing_hands, len(cards) * comb(others, PUNTER_CARDS))
    win = 1 - lose
    return Odds(punters_win=win, bank_edge=lose * bank_gain(1, "banker") + win * bank_gain(1, "punters"))
