"""What can be asked of the dealer at a table, and what comes back if nothing is stored for it."""

from datetime import datetime

from msgspec import Struct

from polish_bank import BuyChips, Command, TableCreated
from polish_bank.beacon import Beacon
from polish_bank_api.access.callers import Caller
from polish_bank_api.errors import ProblemError
from polish_bank_api.log.commands import Asked


class Cancel(Struct, frozen=True):
    """Stands in for a command that may still be on its way. Its refusal uses up that command's idempotency key."""


class Move(Struct, frozen=True, kw_only=True, eq=False):
    """A caller's command. To create a table, it is that table's first event."""

    command: Command | TableCreated | Cancel
    caller: Caller
    asked: Asked
    arrived_at: float  # in seconds since 1970
    seats: str | None = None  # the player, if this opens or joins a table for `/v1/seats`
    has_asked_relays: bool = False
    skips_to: datetime | None = None  # a sandbox dates it then, and a turn that this would end begins again
    is_removal: bool = False  # a `Leave` that first voids any round in which the player has a stake, if the game allows
    note: str | None = None  # why the operator sent it

    @property
    def player_in_stay(self) -> str | None:
        """The player, if this is a top-up that names their stay."""
        return self.command.player if self.caller.in_stay and isinstance(self.command, BuyChips) else None


class Upkeep(Struct, frozen=True, eq=False):
    """Do whatever the clock owes the table."""


class Recovery(Struct, frozen=True, eq=False):
    """Void the open round in this caller's name, if a restore may have revealed its seed."""

    caller: Caller


class Skip(Struct, frozen=True, eq=False):
    """A sandbox's request: if the table is at this version, do at once what the clock would do next."""

    version: int


Request = Move | Upkeep | Recovery | Skip


class NotStored(Struct, frozen=True):
    problem: ProblemError | None = None  # None if there was nothing to do, or no room for the player
    is_repeat: bool = False  # whether the log has the move's idempotency key already


class NeedsBeaconError(ProblemError):
    """The relays must be asked first: for that `round`, or else for any recent one."""

    is_outage = False  # a faulty beacon is one for its own tables alone, which `beacon/sources.py` records

    def __init__(self, why: str, beacon: Beacon, round: int | None = None) -> None:
        super().__init__("unavailable", f"{why} Nothing was stored: retry.")
        self.beacon, self.round = beacon, round


class BetsBarredError(ProblemError):
    is_outage = False

    def __init__(self) -> None:
        super().__init__("unavailable", "The banker has been removed, so this round takes no more bets.")
