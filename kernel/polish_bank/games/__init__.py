"""The games that this release knows. A table's `rules.game` chooses its rulebook here.

A released game never changes. A field that a later game adds to a stored struct defaults to `msgspec.UNSET`, which is
not written, so an earlier game's records stay the same to the byte.
"""

from functools import cache
from importlib import import_module
from typing import TYPE_CHECKING, Literal

if TYPE_CHECKING:
    from polish_bank.games.rulebook import Rulebook
    from polish_bank.rules import Rules

# Each package has a RULEBOOK. It is imported on first use, because it needs `Rules` and `Table`, which need this.
GAMES = {
    "polish_bank/1": "polish_bank.games.traditional",
    "polish_bank/2": "polish_bank.games.house",
    "polish_bank/3": "polish_bank.games.drand",
}

if TYPE_CHECKING:
    Game = str
else:
    Game = Literal[tuple(GAMES)]


class UnknownGameError(ValueError):
    """The table plays a game from a later release. Nothing can be said about its history, good or bad."""

    def __init__(self, game: str) -> None:
        super().__init__(f"this verifier is too old to know the game {game[:40]!a}")
        self.game = game


@cache
def rulebook_named(game: Game) -> "Rulebook":
    if game not in GAMES:
        raise ValueError(f"`game` must be one of {', '.join(GAMES)}")
    found: Rulebook = import_module(GAMES[game]).RULEBOOK
    return found


def rulebook_of(rules: "Rules") -> "Rulebook":
    return rulebook_named(rules.game)


def require_known_game(opening_record: object) -> None:
    """Look at the parsed JSON of a history's first record. Whatever else is wrong with it is for the audit to find."""
    match opening_record:
        case {"event": {"rules": {"game": str(game)}}} if game not in GAMES:
            raise UnknownGameError(game)
