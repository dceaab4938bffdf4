"""`polish_bank/2`: the traditional game with house rules, for players who are not in one room."""

from polish_bank.games.house import clock, consequences, fold, guards, recognition, rules
from polish_bank.games.rulebook import Rulebook
from polish_bank.games.traditional import deal

RULEBOOK = Rulebook(
    own_rules=rules.DEFAULTS,
    complete_rules=rules.complete,
    own_state=("undecided", "bank_rounds", "closes_at"),
    guards=guards.GUARDS,
    too_soon=None,
    largest_bet=guards.largest_bet,
    is_last_round=rules.is_last_round,
    consequences=consequences.consequences,
    deal=deal.hands,
    begin=fold.begin,
    evolve=fold.evolve,
    deadline=clock.deadline,
    closes_at=clock.closes_at,
    recognise=recognition.recognise,
    can_open_with=recognition.can_open_with,
    caveats=deal.caveats,
)
