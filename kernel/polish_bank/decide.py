"""The game: what follows from a command that `refusals` lets through.

`decide` announces every consequence as an event, so that the fold needs no rules. Where one
consequence depends on another, it folds the first and looks again.
"""

from datetime import datetime
from typing import assert_never

from polish_bank.cards import PUNTER_CARDS, winner
from polish_bank.commands import (
    BuyChips,
    CloseBetting,
    CloseTable,
    Command,
    Cut,
    Join,
    Leave,
    OpenBank,
    PlaceBet,
    StartRound,
    SurrenderBank,
    TimeOut,
    VoidRound,
    well_formed,
)
from polish_bank.events import (
    BankHandedOver,
    BankOpened,
    BetPlaced,
    BettingClosed,
    CardsDealt,
    ChipsBought,
    Event,
    HandoverReason,
    PackCut,
    Payout,
    PlayerJoined,
    PlayerLeft,
    RoundSettled,
    RoundStarted,
    RoundVoided,
    TableClosed,
    VoidReason,
)
from polish_bank.evolve import evolve, fold
from polish_bank.refusals import Refusal, open_seats, refusal
from polish_bank.rules import WINNINGS_PER_CHIP
from polish_bank.shuffle import Seeds, commitment, shuffle
from polish_bank.table import Table


def decide(table: Table, command: Command, now: datetime, seeds: Seeds) -> list[Event] | Refusal:
    """The command's events, or why it is refused. A malformed command raises `ValueError`.

    From `table.deadline` on, only `TimeOut` is accepted.
    """
    command = well_formed(command)
    if refused := _out_of_time(table, command, now) or refusal(table, command):
        return refused

    match command:
        case PlaceBet():
            return _place_bet(table, command, now)
        case StartRound():
            position = (table.rules, command.player, table.bank, table.last_round, table.seats)
            return [RoundStarted(table.round + 1, *position, *seeds.commit(table.id, table.round + 1))]
        case Cut():
            return _deal(table, PackCut(table.round, command.player, command.position, command.entropy), seeds)
        case CloseBetting():
            return [_close_betting(table)]
        case OpenBank():
            return [BankOpened(command.player, table.rules.deposit)]
        case Join():
            return _join(table, command)
        case BuyChips():
            return [ChipsBought(command.player, command.chips, command.reference)]
        case SurrenderBank():
            return [*_void(table, "surrendered", seeds), _pass_left(table, "surrendered", table.bank)]
        case Leave():
            return _leave(table, command, now, seeds)
        case VoidRound():
            return _void(table, "operator", seeds, command.note)
        case CloseTable():
            return _close_table(table, now, seeds)
        case TimeOut():
            return _time_out(table, seeds)
        case _:
            assert_never(command)


def _out_of_time(table: Table, command: Command, now: datetime) -> Refusal | None:
    overdue = table.is_overdue(now)
    if isinstance(command, TimeOut):
        return None if overdue else Refusal("time_out_not_due", "No deadline has passed.")
    return Refusal("time_out_due", "The deadline has passed. Decide a TimeOut first.") if overdue else None


def _join(table: Table, join: Join) -> list[Event]:
    seat = open_seats(table)[0] if join.seat is None else join.seat
    joined = PlayerJoined(join.player, seat, join.chips, join.reference)
    return [joined] if table.seats else [joined, BankHandedOver(None, join.player, "first_banker", 0)]


def _place_bet(table: Table, bet: PlaceBet, now: datetime) -> list[Event]:
    placed = BetPlaced(table.round, bet.player, bet.amount, bet.entropy)
    table = evolve(table, placed, now)
    smallest = table.rules.min_bet
    anyone_could_bet = table.room_for_bets >= smallest and any(
        seat.chips >= smallest and seat.player != table.banker and not table.has_bet(seat.player)
        for seat in table.seats
    )
    return [placed] if anyone_could_bet else [placed, _close_betting(table)]


def _close_betting(table: Table) -> BettingClosed:
    """The cutter is the nearest punter to the banker's right who has bet."""
    return BettingClosed(table.round, next(filter(table.has_bet, reversed(table.left_of_banker()))))


def _deal(table: Table, cut: PackCut, seeds: Seeds) -> list[Event]:
    seed = _seed(table, seeds)
    if seed is None:
        return [cut, *_void(table, "seed_lost", seeds)]
    entropy = [*(bet.entropy for bet in table.bets), cut.entropy]
    cards = shuffle(table.rules.pack, seed, table.id, table.round, entropy)
    banker_card, *punter_cards = (cards[cut.position :] + cards[: cut.position])[: 1 + PUNTER_CARDS]

    won_by = winner(banker_card, punter_cards)
    returned_per_chip = 1 + WINNINGS_PER_CHIP if won_by == "punters" else 0
    bank = table.bank + table.staked * (1 - returned_per_chip)
    events: list[Event] = [
        cut,
        CardsDealt(table.round, seed.hex(), banker_card, tuple(punter_cards)),
        RoundSettled(table.round, won_by, _payouts(table, returned_per_chip), bank),
    ]
    if bank == 0:
        events.append(_pass_left(table, "broken", bank))
    elif table.last_round:
        events.append(_pass_left(table, "last_round", bank))
    elif bank < table.rules.smallest_bank:
        events.append(_pass_left(table, "exhausted", bank))
    return events


def _leave(table: Table, leave: Leave, now: datetime, seeds: Seeds) -> list[Event]:
    events: list[Event] = []
    if leave.player == table.banker:
        successor = next(iter(table.left_of_banker()), None)
        events = [*_void(table, "left", seeds), BankHandedOver(table.banker, successor, "left", table.bank)]
    chips = next(seat.chips for seat in fold(table, events, now).seats if seat.player == leave.player)
    return [*events, PlayerLeft(leave.player, chips, leave.reason or "left", leave.reference)]


def _close_table(table: Table, now: datetime, seeds: Seeds) -> list[Event]:
    events = _void(table, "table_closed", seeds)
    if table.banker is not None:
        events.append(BankHandedOver(table.banker, None, "table_closed", table.bank))
    leavers = [PlayerLeft(seat.player, seat.chips, "table_closed", None) for seat in fold(table, events, now).seats]
    return [*events, *leavers, TableClosed()]


def _time_out(table: Table, seeds: Seeds) -> list[Event]:
    if table.phase == "betting":
        return [_close_betting(table)] if table.bets else _void(table, "no_bets", seeds)
    if table.phase == "cutting":
        return _deal(table, PackCut(table.round, None, 0, None), seeds)
    return [_pass_left(table, "timed_out", table.bank)]


def _pass_left(table: Table, reason: HandoverReason, paid_out: int) -> BankHandedOver:
    """A banker who is alone gets the bank back."""
    return BankHandedOver(table.banker, next(iter(table.left_of_banker()), table.banker), reason, paid_out)


def _void(table: Table, reason: VoidReason, seeds: Seeds, note: str | None = None) -> list[Event]:
    """Call off the round, if one is open."""
    if not table.round_is_open:
        return []
    seed = _seed(table, seeds)
    return [RoundVoided(table.round, reason, note, None if seed is None else seed.hex(), _payouts(table, 1))]


def _payouts(table: Table, returned_per_chip: int) -> tuple[Payout, ...]:
    return tuple([Payout(bet.player, bet.amount, bet.amount * returned_per_chip) for bet in table.bets])


def _seed(table: Table, seeds: Seeds) -> bytes | None:
    """The seed that was committed to. Any other is as good as lost: cards are never dealt from it."""
    seed = seeds.reveal(table.id, table.round, table.seed_ref or "")
    return seed if seed is not None and commitment(seed) == table.commitment else None
