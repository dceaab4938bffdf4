"""A table's rules and labels, as a caller asks for them."""

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from polish_bank import Rules, TableCreated
from polish_bank.cards import Pack
from polish_bank.games import Game
from polish_bank.rules import (
    BettingSeconds,
    Deposit,
    IdleSeconds,
    MaxBankRounds,
    MinBuyIn,
    RakeBps,
    SeatCount,
    ShareRoom,
    TurnSeconds,
)
from polish_bank.values import Amount, Unit
from polish_bank_api.errors import ProblemError
from polish_bank_api.http.request import BankRequest


class RequestedRules(Struct, frozen=True, forbid_unknown_fields=True, omit_defaults=True):
    """A new table's rules. What is absent or null takes its default.

    The defaults are `unit` chips, `pack` 52, `seats` 8, `min_bet` 1, no `max_bet` and no clock.
    `deposit` must be at least twice `min_bet`, and `max_bet` at least `min_bet`.

    `game` is `polish_bank/1` by default. With `polish_bank/2`, `turn_seconds` defaults to 30, and the house rules to
    `min_buy_in` 0, `share_room` false, no `max_bank_rounds`, `rake_bps` 0 and no `idle_seconds`.
    `idle_seconds` must be at least `turn_seconds`.

    `polish_bank/3` has game 2's rules, and `betting_seconds`, which defaults to 10. The server fills in its `beacon`.
    """

    deposit: Deposit
    game: Game | None = None
    unit: Unit | None = None
    pack: Pack | None = None
    seats: SeatCount | None = None
    min_bet: Amount | None = None
    max_bet: Amount | None = None
    turn_seconds: TurnSeconds | None = None
    min_buy_in: MinBuyIn | None = None
    share_room: ShareRoom | None = None
    max_bank_rounds: MaxBankRounds | None = None
    rake_bps: RakeBps | None = None
    idle_seconds: IdleSeconds | None = None
    betting_seconds: BettingSeconds | None = None


async def terms_of(request: BankRequest, rules: RequestedRules, labels: dict[str, str] | None) -> TableCreated:
    try:
        complete = Rules(**msgspec.to_builtins(rules))
    except ValueError as error:
        await request.require_unused_key()
        raise ProblemError("invalid_rules", f"In `rules`, {error}.") from None
    if complete.beacon:
        complete = replace(complete, beacon=request.service.beacons.for_new_tables)
    return TableCreated(rules=complete, labels=labels or {})
