"""The cards, from the seed that the operator committed to and the players' entropy."""

from polish_bank.cards import PUNTER_CARDS
from polish_bank.caveats import CaveatCode
from polish_bank.events import Event, PackCut, RoundVoided, TurnRestarted
from polish_bank.games.rulebook import Hands
from polish_bank.rules import Rules
from polish_bank.shuffle import Seeds, commitment, shuffle
from polish_bank.table import Table


def hands(table: Table, seed: bytes, position: int = 0, entropy: str | None = None) -> Hands:
    """Those of the open round, after a cut. The defaults leave the pack uncut."""
    cards = shuffle(table.rules.pack, seed, table.id, table.round, [*(bet.entropy for bet in table.bets), entropy])
    cut = cards[position:] + cards[:position]
    return cut[0], tuple(cut[1 : 1 + PUNTER_CARDS])


def committed_seed(table: Table, seeds: Seeds) -> bytes | None:
    """Any other seed is as good as lost: cards are never dealt from it."""
    seed = None if table.seed_ref is None else seeds.reveal(table.id, table.round, table.seed_ref)
    return seed if seed is not None and commitment(seed) == table.commitment else None


def caveats(event: Event, rules: Rules, table: Table | None) -> list[CaveatCode]:
    """Where the operator, who knows the seed, had a choice."""
    match event:
        case PackCut(player=None):
            return ["clock_cut"]
        case PackCut():
            return ["no_cut_entropy" if event.entropy is None else "cutter_only"]
        case RoundVoided():
            return ["void"] if event.seed is not None else ["void", "seed_withheld"]
        case TurnRestarted() if table and table.round_is_open:
            return ["turn_restarted"]
    return []
