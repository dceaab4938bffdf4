from collections import Counter
from fractions import Fraction
from itertools import combinations

import pytest

import polish_bank as pb
from polish_bank.cards import PACKS, winner


def test_the_odds_are_the_published_fractions():
    assert pb.odds(52) == pb.Odds(Fraction(6327, 20825), Fraction(1844, 20825))
    assert pb.odds(32) == pb.Odds(Fraction(5313, 17980), Fraction(2041, 17980))


@pytest.mark.parametrize("pack", [32, 52])
def test_counting_agrees_with_settling_every_possible_deal(pack):
    cards = PACKS[pack]
    wins = Counter(
        winner(banker_card, hand)
        for banker_card in cards
        for hand in combinations([card for card in cards if card != banker_card], 3)
    )
    assert pb.odds(pack).punters_win == Fraction(wins["punters"], wins.total())
    assert pb.odds(pack).bank_edge == Fraction(wins["banker"] - 2 * wins["punters"], wins.total())
