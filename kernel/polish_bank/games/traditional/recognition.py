"""What an audit needs of the traditional game: the command behind some events, and which positions are possible."""

from collections.abc import Sequence

import msgspec
from msgspec import UNSET

from polish_bank import commands, events
from polish_bank.commands import Command
from polish_bank.events import Event, RoundStarted, event_type
from polish_bank.table import Table
from polish_bank.values import Player


def recognise(table: Table, recorded: Sequence[Event]) -> Command:
    match recorded[-1]:
        case events.TableClosed():
            return commands.CloseTable()
        case events.PlayerLeft() as left:
            return leave_of(left)
    return by_first_event(table, recorded[0])


def by_first_event(table: Table, first: Event) -> Command:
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


def leave_of(event: events.PlayerLeft | events.LeaveRequested) -> commands.Leave:
    removed = event.reason == "removed"
    return commands.Leave(player=event.player, reason="removed" if removed else None, reference=event.reference)


def can_open_with(table: Table, event: RoundStarted) -> bool:
    has_house_fields = event.bank_rounds is not UNSET or any(seat.status for seat in table.seats)
    return is_committed(event) and is_possible(table, event) and not has_house_fields


def is_committed(event: RoundStarted) -> bool:
    return UNSET not in (event.commitment, event.seed_ref) and event.beacon_round is UNSET


def is_possible(table: Table, event: RoundStarted) -> bool:
    numbers = [seat.seat for seat in table.seats]
    return (
        table.seat_of(table.banker) is not None
        and numbers == sorted(set(numbers))
        and numbers[-1] < table.rules.seats
        and len({seat.player for seat in table.seats}) == len(numbers)
        and all(_is_player_id(seat.player) for seat in table.seats)
        and table.bank >= table.rules.smallest_bank
        and table.room_for_chips >= 0
        and table.last_round == event.last_round
    )


def _is_player_id(text: str) -> bool:
    try:
        msgspec.convert(text, Player)
    except ValueError:
        return False
    return True
