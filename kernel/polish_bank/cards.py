"""The pack, and which cards beat the banker's."""

from collections.abc import Iterable
from typing import Annotated, Literal

from msgspec import Meta

Card = Annotated[str, Meta(description="Rank (`2`-`9`, `T`, `J`, `Q`, `K`, `A`), then suit (`c`, `d`, `h`, `s`).")]
Pack = Literal[32, 52]
Winner = Literal["banker", "punters"]

RANKS = "23456789TJQKA"
SUITS = "cdhs"
PUNTER_CARDS = 3
PACKS: dict[Pack, tuple[Card, ...]] = {
    52: tuple(rank + suit for suit in SUITS for rank in RANKS),
    32: tuple(rank + suit for suit in SUITS for rank in RANKS[RANKS.index("7") :]),
}


def beats(card: Card, banker_card: Card) -> bool:
    """Whether `card` has the banker's suit and a higher rank."""
    return card[1] == banker_card[1] and RANKS.index(card[0]) > RANKS.index(banker_card[0])


def winner(banker_card: Card, punter_cards: Iterable[Card]) -> Winner:
    return "punters" if any(beats(card, banker_card) for card in punter_cards) else "banker"
