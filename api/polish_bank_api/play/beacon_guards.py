"""What the dealer must know of the beacon before it stores a command at a game 3 table. The kernel cannot know it."""

from datetime import datetime

from polish_bank import CloseTable, Command, Deal, PlaceBet, StartRound, Table, VoidRound
from polish_bank.beacon import Beacon
from polish_bank_api.beacon.sources import BeaconSource
from polish_bank_api.errors import ProblemError


class NeedsBeaconError(ProblemError):
    """The relays must be asked first: for that `round`, or else for any recent one."""

    def __init__(self, why: str, beacon: Beacon, round: int | None = None) -> None:
        super().__init__("unavailable", f"{why} Nothing was stored: retry.")
        self.beacon, self.round = beacon, round


def require_safe(beacons: BeaconSource, table: Table, command: Command, *, has_asked_relays: bool) -> None:
    """For a command that the rules accept."""
    if not (beacon := table.rules.beacon):
        return
    if isinstance(command, StartRound | PlaceBet) and (why := beacons.why_no_bets(beacon, table.beacon_round)):
        raise NeedsBeaconError(why, beacon)
    if isinstance(command, VoidRound | CloseTable) and table.bets and not has_asked_relays:
        raise NeedsBeaconError("The round must be dealt if it can be.", beacon, table.beacon_round)


def due_deal(beacons: BeaconSource, table: Table, at: datetime) -> Deal | None:
    beacon, round = table.rules.beacon, table.beacon_round
    if not (table.phase == "dealing" and beacon and round and beacon.published_at(round) <= at):
        return None
    signature = beacons.signature(beacon, round)
    return Deal(table.round, signature) if signature else None


async def turn_was_spoiled(beacons: BeaconSource, table: Table) -> bool:
    """Time out of touch with the beacon is an outage, since a player's move may have been turned away."""
    if not (beacon := table.rules.beacon) or not table.deadline:
        return False
    return await beacons.lost_touch_in_turn(beacon, table)
