"""Who asks, and what they may do."""

from typing import Literal

from msgspec import Struct

from polish_bank import Command
from polish_bank_api.errors import ProblemError

Scope = Literal["read", "play", "manage"]


class Caller(Struct, frozen=True):
    """The clock has no name, and neither it nor the command line has an API key."""

    name: str | None
    key_id: str | None = None
    idempotency_key: str | None = None
    scopes: tuple[str, ...] = ()

    def require(self, scope: Scope) -> None:
        """Every key may read."""
        if scope != "read" and scope not in self.scopes:
            raise ProblemError("forbidden", f"This needs a key with the scope `{scope}`.")


CLOCK = Caller(None)


def scope_for(command: Command) -> Scope:
    return "play" if "player" in command.__struct_fields__ else "manage"
