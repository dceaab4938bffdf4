"""Whether a history could open with the position that its first `round_started` states. It cannot be proved there."""

import msgspec
from msgspec import UNSET

from polish_bank.events import RoundStarted
from polish_bank.table import Table
from polish_bank.values import Player


def traditional_is_possible(table: Table, event: RoundStarted) -> bool:
    return _is_possible(table, event) and event.bank_rounds is UNSET and all(not seat.status for seat in table.seats)


def house_is_possible(table: Table, event: RoundStarted) -> bool:
    most_rounds = min(table.rules.max_bank_rounds or event.round, event.round)
    return (
        _is_possible(table, event)
        and event.bank_rounds is not UNSET
        and event.bank_rounds < most_rounds
        and all(seat.status in ("playing", "sitting_out") for seat in table.seats)
        and any(seat.player == table.banker and seat.status == "playing" for seat in table.seats)
        and bool(table.able_punters)
    )


def _is_possible(table: Table, event: RoundStarted) -> bool:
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
