"""`polish_bank/3`: game 2, with cards that a public beacon gives after the bets have closed."""

from msgspec.structs import replace

from polish_bank.beacon import QUICKNET
from polish_bank.games import house
from polish_bank.games.drand import clock, consequences, deal, fold, guards, recognition

RULEBOOK = replace(
    house.RULEBOOK,
    own_rules={**house.RULEBOOK.own_rules, "betting_seconds": 10, "beacon": QUICKNET},
    own_state=(*house.RULEBOOK.own_state, "beacon_round", "deals_at"),
    guards=guards.GUARDS,
    too_soon=guards.too_soon,
    consequences=consequences.consequences,
    deal=deal.hands,
    begin=fold.begin,
    evolve=fold.evolve,
    deadline=clock.deadline,
    can_open_with=recognition.can_open_with,
    caveats=deal.caveats,
)
