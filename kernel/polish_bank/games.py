"""The games that this release knows. A table's `rules.game` chooses its rulebook here.

A released game never changes. A field that a later game adds to a stored struct defaults to `msgspec.UNSET`, which is
not written, so an earlier game's records stay the same to the byte.
"""

from collections.abc import Callable, Sequence
from datetime import datetime

from msgspec import Struct

from polish_bank import openings, recognition, refusals, traditional
from polish_bank.commands import Command
from polish_bank.events import Event, RoundStarted
from polish_bank.house import refusals as house_refusals
from polish_bank.house.consequences import consequences as house_consequences
from polish_bank.rules import HOUSE_DEFAULTS, Game, Rules
from polish_bank.shuffle import Seeds
from polish_bank.table import Table


class Rulebook(Struct, frozen=True, kw_only=True):
    rule_fields: frozenset[str]  # what a stored `rules` must state, so that no reader need know the defaults
    guards: refusals.Guards  # one for each of the game's commands
    largest_bet: Callable[[Table], int]
    consequences: Callable[[Table, Command, datetime, Seeds], list[Event]]  # of a command that the guards let through
    recognise: Callable[[Table, Sequence[Event]], Command]  # which caller's command gave these events
    can_open_with: Callable[[Table, RoundStarted], bool]


_TRADITIONAL_RULES = frozenset({"game", "unit", "deposit", "pack", "seats", "min_bet", "max_bet", "turn_seconds"})

RULEBOOKS: dict[Game, Rulebook] = {
    "polish_bank/1": Rulebook(
        rule_fields=_TRADITIONAL_RULES,
        guards=refusals.GUARDS,
        largest_bet=refusals.largest_bet,
        consequences=traditional.consequences,
        recognise=recognition.traditional_command,
        can_open_with=openings.traditional_is_possible,
    ),
    "polish_bank/2": Rulebook(
        rule_fields=_TRADITIONAL_RULES.union(HOUSE_DEFAULTS),
        guards=house_refusals.GUARDS,
        largest_bet=house_refusals.largest_bet,
        consequences=house_consequences,
        recognise=recognition.house_command,
        can_open_with=openings.house_is_possible,
    ),
}


class UnknownGameError(ValueError):
    """The table plays a game from a later release. Nothing can be said about its history, good or bad."""

    def __init__(self, game: str) -> None:
        super().__init__(f"this verifier is too old to know the game {game[:40]!a}")
        self.game = game


def rulebook_of(rules: Rules) -> Rulebook:
    return RULEBOOKS[rules.game]


def require_known_game(opening_record: object) -> None:
    """Look at the parsed JSON of a history's first record. Whatever else is wrong with it is for the audit to find."""
    match opening_record:
        case {"event": {"rules": {"game": str(game)}}} if game not in RULEBOOKS:
            raise UnknownGameError(game)
