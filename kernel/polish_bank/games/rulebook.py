"""What a game consists of. Nothing outside a game's package knows its rules."""

from collections.abc import Callable, Mapping, Sequence
from datetime import datetime
from typing import Any

from msgspec import Struct

from polish_bank.cards import Card
from polish_bank.caveats import CaveatCode
from polish_bank.commands import Command
from polish_bank.events import Event, RoundStarted, TableCreated
from polish_bank.refusals import Refusal
from polish_bank.rules import Rules
from polish_bank.shuffle import Seeds
from polish_bank.table import Table

Guards = Mapping[type[Command], Callable[[Table, Any], Refusal | None]]
Hands = tuple[Card, tuple[Card, ...]]  # the banker's card, and the punters'


class Rulebook(Struct, frozen=True, kw_only=True):
    # Its options
    own_rules: Mapping[str, object]  # the fields of `Rules` that not every game has, with their defaults
    complete_rules: Callable[[Rules], None]  # raises `ValueError` if they contradict each other
    own_state: tuple[str, ...]  # the attributes of `Table` that are shown only for the games that use them

    # Deciding
    guards: Guards  # one for each of the game's commands
    too_soon: Callable[[Table, Command, datetime], Refusal | None] | None  # refusals that depend on the time
    largest_bet: Callable[[Table], int]
    is_last_round: Callable[[Table], bool]
    consequences: Callable[[Table, Command, datetime, Seeds], list[Event]]  # of a command that the guards let through
    deal: Callable[[Table, bytes], Hands]  # from a seed, with no cut

    # The fold
    begin: Callable[[str, TableCreated | RoundStarted, datetime], Table]
    evolve: Callable[[Table, Event, datetime], Table]

    # The clock
    deadline: Callable[[Table], datetime | None]
    closes_at: Callable[[Table], datetime | None]

    # The audit
    recognise: Callable[[Table, Sequence[Event]], Command]  # which caller's command gave these events
    can_open_with: Callable[[Table, RoundStarted], bool]  # whether a history's first position is possible
    caveats: Callable[[Event, Rules, Table | None], list[CaveatCode]]  # with the table after a lawful command
