"""Which positions of game 3 are possible. Its callers' commands are recognised as game 2's are."""

from msgspec import UNSET

from polish_bank.events import RoundStarted
from polish_bank.games.drand.clock import beacon_round_for
from polish_bank.games.house.recognition import is_possible_here
from polish_bank.table import Table


def can_open_with(table: Table, event: RoundStarted) -> bool:
    """One round's evidence must be enough to show that it was not dealt from a round which was public."""
    return (
        (event.commitment, event.seed_ref) == (UNSET, UNSET)
        and event.beacon_round == beacon_round_for(table.rules, table.turn_began)
        and is_possible_here(table, event)
    )
