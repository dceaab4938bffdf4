"""Who asks, and what they may do."""

from datetime import datetime
from functools import cache
from typing import Literal

from msgspec import Struct

from polish_bank import Command, Leave
from polish_bank.commands import COMMAND_NAMES
from polish_bank_api.errors import ProblemError
from polish_bank_api.timing.spans import Timing

Scope = Literal["read", "play", "manage", "metrics"]

_GIVEN_BY: dict[Scope, tuple[Scope, ...]] = {
    "read": ("read", "play", "manage"),
    "play": ("play",),
    "manage": ("manage",),
    "metrics": ("metrics", "read", "play", "manage"),
}
# A player's own commands, but for `join` and `buy_chips`, which make chips.
_FOR_TOKENS = {
    "open_bank",
    "start_round",
    "place_bet",
    "pass_round",
    "close_betting",
    "cut",
    "surrender_bank",
    "sit_out",
    "sit_in",
    "cash_out",
    "leave",
}


class Caller(Struct, frozen=True):
    """The clock has no name, and neither it nor the command line has an API key.

    A player's token has the `key_id` of the key that made it, and none of its scopes.
    """

    name: str | None
    key_id: str | None = None
    idempotency_key: str | None = None
    scopes: tuple[str, ...] = ()
    player: str | None = None  # whose token it is
    expires_at: datetime | None = None
    generation: str | None = None  # of the secrets that signed the token
    token_stamp: int = 0  # its player's when it was made. Revoking their tokens gives them a higher one.
    room_url: str | None = None  # where the token's player gets more chips, a new token or another table
    timing: Timing | None = None  # for the dealer to fill in
    at_versions: frozenset[int] | None = None  # the command is meant only for a table at one of these
    in_stay: str | None = None  # and only for the stay whose `player_joined` has this reference

    def require(self, *any_of: Scope) -> None:
        if _scopes_giving(any_of).isdisjoint(self.scopes):
            raise ProblemError("forbidden", f"This needs an API key with the scope `{'` or `'.join(any_of)}`.")

    def require_own(self, player: str | None) -> None:
        """A key may ask about anyone, or everyone."""
        if self.player not in (None, player):
            raise ProblemError("forbidden", "With a player's token, `player` must be that player.")

    def require_right_to(self, command: Command) -> None:
        if self.player is None:
            is_removal = isinstance(command, Leave) and command.reason == "removed"
            self.require(*(("play", "manage") if is_removal else (scope_for(command),)))
            return
        if not is_for_tokens(command):
            raise ProblemError("forbidden", "A player's token cannot send this command.")
        self.require_own(getattr(command, "player", None))
        if getattr(command, "reference", None) or getattr(command, "reason", None):
            raise ProblemError("forbidden", "A player's token cannot send a `reference` or a `reason`.")


CLOCK = Caller(None)
SERVER = Caller("polish-bank serve")  # which voids the rounds that a restore has exposed


@cache
def _scopes_giving(any_of: tuple[Scope, ...]) -> frozenset[str]:
    return frozenset(each for scope in any_of for each in _GIVEN_BY[scope])


def scope_for(command: Command) -> Scope:
    return "play" if "player" in command.__struct_fields__ else "manage"


def is_for_tokens(command: Command) -> bool:
    return COMMAND_NAMES[type(command)] in _FOR_TOKENS
