"""The ways in which a table says no."""

from typing import Literal

from msgspec import Struct

RefusalCode = Literal[
    "table_closed",
    "not_seated",
    "wrong_round",
    "wrong_phase",
    "already_seated",
    "table_full",
    "seat_unavailable",
    "chip_limit",
    "not_banker",
    "insufficient_chips",
    "banker_cannot_bet",
    "already_bet",
    "bet_too_small",
    "bet_too_large",
    "no_bets",
    "not_cutter",
    "bad_cut",
    "bets_are_down",
    "wrong_game",
    # Game 1 lacks these.
    "buy_in_too_small",
    "no_punters",
    "not_in_round",
    "sitting_out",
    "not_sitting_out",
    "leaving",
    # The service runs the clock before each command, so only users of the library meet these.
    "bad_signature",
    "time_out_due",
    "time_out_not_due",
]


class Refusal(Struct, frozen=True, gc=False):
    code: RefusalCode
    detail: str
