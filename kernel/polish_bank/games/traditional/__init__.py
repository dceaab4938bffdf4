"""`polish_bank/1`: the traditional game."""

from polish_bank.games.rulebook import Rulebook
from polish_bank.games.traditional import clock, consequences, deal, fold, guards, recognition

RULEBOOK = Rulebook(
    own_rules={},
    complete_rules=lambda rules: None,
    own_state=(),
    guards=guards.GUARDS,
    too_soon=None,
    largest_bet=guards.largest_bet,
    is_last_round=lambda table: table.bank_has_tripled,
    consequences=consequences.consequences,
    deal=deal.hands,
    begin=fold.begin,
    evolve=fold.evolve,
    deadline=clock.deadline,
    closes_at=lambda table: None,
    recognise=recognition.recognise,
    can_open_with=recognition.can_open_with,
    caveats=deal.caveats,
)
