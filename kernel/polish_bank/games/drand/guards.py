"""Who may do what at a game 3 table: nobody cuts, and nobody calls off a round that has a bet."""

from datetime import datetime

from polish_bank.beacon import WAIT_FOR_BEACON
from polish_bank.commands import CloseTable, Command, Cut, Deal, VoidRound
from polish_bank.games.house import guards as house
from polish_bank.games.rulebook import Guards
from polish_bank.games.traditional.guards import in_phase, in_round
from polish_bank.refusals import Refusal
from polish_bank.table import Table


def _deal(table: Table, deal: Deal) -> Refusal | None:
    if refused := in_round(table, deal.round) or in_phase(table, "dealing"):
        return refused
    beacon, round = table.rules.beacon, table.beacon_round
    if not (beacon and round and beacon.has_signed(round, deal.beacon_signature)):
        return Refusal("bad_signature", f"That is not the beacon's signature of its round {round}.")
    return None


def too_soon(table: Table, command: Command, now: datetime) -> Refusal | None:
    if (deals_at := table.deals_at) is None:
        return None
    if isinstance(command, Deal) and now < deals_at:
        return Refusal("time_out_not_due", "The beacon's round is not due yet.")
    if isinstance(command, VoidRound | CloseTable) and table.bets and now < deals_at + WAIT_FOR_BEACON:
        return Refusal("bets_are_down", "A bet is down. The round can be called off only an hour after `deals_at`.")
    return None


GUARDS: Guards = {command: guard for command, guard in house.GUARDS.items() if command is not Cut} | {Deal: _deal}
