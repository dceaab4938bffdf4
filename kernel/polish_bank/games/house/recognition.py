"""What an audit needs of game 2: the command behind some events, and which positions are possible."""

from collections.abc import Sequence

from msgspec import UNSET

from polish_bank import commands, events
from polish_bank.commands import Command
from polish_bank.events import Event, RoundStarted
from polish_bank.games.house.rules import able_punters
from polish_bank.games.traditional.recognition import by_first_event, is_committed, is_possible, leave_of
from polish_bank.table import Table


def recognise(table: Table, recorded: Sequence[Event]) -> Command:
    """By the first event and its reason alone: in game 2, anyone's command can end by letting a leaver go."""
    match first := recorded[0]:
        case events.PunterPassed():
            return commands.PassRound(player=first.player, round=first.round)
        case events.PlayerSatOut():
            return commands.SitOut(player=first.player)
        case events.PlayerSatIn():
            return commands.SitIn(player=first.player)
        case events.ChipsCashedOut():
            return commands.CashOut(player=first.player, chips=first.chips, reference=first.reference)
        case events.TableClosed():
            return commands.CloseTable()
        case events.RoundVoided() | events.BankHandedOver() | events.PlayerLeft() if first.reason == "table_closed":
            return commands.CloseTable()
        case events.LeaveRequested() | events.PlayerLeft():
            return leave_of(first)
        case events.RoundVoided(reason="left") | events.BankHandedOver(reason="left"):
            for event in recorded:
                if isinstance(event, events.PlayerLeft):
                    return leave_of(event)
            return commands.Leave(player=table.banker or "")
    return by_first_event(table, first)


def can_open_with(table: Table, event: RoundStarted) -> bool:
    return is_committed(event) and is_possible_here(table, event)


def is_possible_here(table: Table, event: RoundStarted) -> bool:
    most_rounds = min(table.rules.max_bank_rounds or event.round, event.round)
    return (
        is_possible(table, event)
        and event.bank_rounds is not UNSET
        and event.bank_rounds < most_rounds
        and all(seat.status in ("playing", "sitting_out") for seat in table.seats)
        and any(seat.player == table.banker and seat.status == "playing" for seat in table.seats)
        and bool(able_punters(table))
    )
