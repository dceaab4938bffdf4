"""From one command's events back to the command, so that an audit can decide it again."""

from collections.abc import Sequence

from polish_bank import commands, events
from polish_bank.commands import Command
from polish_bank.events import Event, event_type
from polish_bank.table import Table


def traditional_command(table: Table, recorded: Sequence[Event]) -> Command:
    match recorded[-1]:
        case events.TableClosed():
            return commands.CloseTable()
        case events.PlayerLeft() as left:
            return _leave(left)
    return _by_first_event(table, recorded[0])


def house_command(table: Table, recorded: Sequence[Event]) -> Command:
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
            return _leave(first)
        case events.RoundVoided(reason="left") | events.BankHandedOver(reason="left"):
            for event in recorded:
                if isinstance(event, events.PlayerLeft):
                    return _leave(event)
            return commands.Leave(player=table.banker or "")
    return _by_first_event(table, first)


def _by_first_event(table: Table, first: Event) -> Command:
    banker = table.banker or ""
    match first:
        case events.PlayerJoined():
            return commands.Join(player=first.player, chips=first.chips, seat=first.seat, reference=first.reference)
        case events.ChipsBought():
            return commands.BuyChips(player=first.player, chips=first.chips, reference=first.reference)
        case events.BankOpened():
            return commands.OpenBank(player=first.banker)
        case events.RoundStarted():
            return commands.StartRound(player=first.banker)
        case events.BetPlaced():
            return commands.PlaceBet(player=first.player, round=first.round, amount=first.amount, entropy=first.entropy)
        case events.BettingClosed():
            return commands.CloseBetting(player=banker, round=first.round)
        case events.PackCut():
            player = first.player or ""
            return commands.Cut(player=player, round=first.round, position=first.position, entropy=first.entropy)
        case events.RoundVoided(reason="operator"):
            return commands.VoidRound(round=first.round, note=first.note or "")
        case events.RoundVoided() | events.BankHandedOver():
            return commands.SurrenderBank(player=banker)
    raise ValueError(f"{event_type(first)} cannot come first")


def _leave(event: events.PlayerLeft | events.LeaveRequested) -> commands.Leave:
    removed = event.reason == "removed"
    return commands.Leave(player=event.player, reason="removed" if removed else None, reference=event.reference)
