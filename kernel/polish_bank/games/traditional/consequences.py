"""What follows from a command that the traditional game's guards let through.

Every consequence is announced as an event, so that the fold needs no rules. Where one
consequence depends on another, the first is folded before the second is decided.
"""

from datetime import datetime

from msgspec.structs import replace

from polish_bank.cards import Winner, winner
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
    RestartTurn,
    StartRound,
    SurrenderBank,
    TimeOut,
    VoidRound,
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
    TurnRestarted,
    VoidReason,
)
from polish_bank.evolve import evolve, fold
from polish_bank.games.traditional.deal import committed_seed, hands
from polish_bank.games.traditional.guards import open_seats
from polish_bank.rules import bank_gain, returned_for
from polish_bank.shuffle import Seeds
from polish_bank.table import Table


def consequences(table: Table, command: Command, now: datetime, seeds: Seeds) -> list[Event]:
    match command:
        case PlaceBet():
            return _place_bet(table, command, now)
        case StartRound():
            return [start_round(table, seeds)]
        case Cut():
            return _play_out(table, cut_of(command), seeds)
        case CloseBetting():
            return [_close_betting(table)]
        case OpenBank():
            return [BankOpened(banker=command.player, deposit=table.rules.deposit)]
        case Join():
            return _join(table, command)
        case BuyChips():
            return [ChipsBought(player=command.player, chips=command.chips, reference=command.reference)]
        case SurrenderBank():
            return [*void(table, "surrendered", seeds), _pass_left(table, "surrendered", table.bank)]
        case Leave():
            return _leave(table, command, now, seeds)
        case VoidRound():
            return void(table, "operator", seeds, command.note)
        case CloseTable():
            return _close_table(table, now, seeds)
        case TimeOut():
            return _time_out(table, seeds)
        case RestartTurn():
            return [TurnRestarted(reason="outage")]
        case _:
            raise ValueError(f"The traditional game has no {command!r}")


def _join(table: Table, join: Join) -> list[Event]:
    joined = take_seat(table, join)
    if table.seats:
        return [joined]
    return [joined, BankHandedOver(old_banker=None, new_banker=join.player, reason="first_banker", paid_out=0)]


def take_seat(table: Table, join: Join) -> PlayerJoined:
    seat = open_seats(table)[0] if join.seat is None else join.seat
    return PlayerJoined(player=join.player, seat=seat, chips=join.chips, reference=join.reference)


def start_round(table: Table, seeds: Seeds) -> RoundStarted:
    committed_to, seed_ref = seeds.commit(table.id, table.round + 1)
    return replace(position(table), commitment=committed_to, seed_ref=seed_ref)


def position(table: Table) -> RoundStarted:
    """The next round's start, but for where its cards will come from."""
    return RoundStarted(
        round=table.round + 1,
        rules=table.rules,
        banker=table.banker or "",
        bank=table.bank,
        last_round=table.last_round,
        seats=table.seats,
    )


def _place_bet(table: Table, bet: PlaceBet, now: datetime) -> list[Event]:
    placed = BetPlaced(round=table.round, player=bet.player, amount=bet.amount, entropy=bet.entropy)
    table = evolve(table, placed, now)
    smallest = table.rules.min_bet
    anyone_could_bet = table.room_for_bets >= smallest and any(
        seat.chips >= smallest and seat.player != table.banker and not table.has_bet(seat.player)
        for seat in table.seats
    )
    return [placed] if anyone_could_bet else [placed, _close_betting(table)]


def _close_betting(table: Table) -> BettingClosed:
    """The cutter is the nearest punter to the banker's right who has bet."""
    return BettingClosed(round=table.round, cutter=next(filter(table.has_bet, reversed(table.left_of_banker()))))


def end_betting(table: Table, seeds: Seeds) -> list[Event]:
    return [_close_betting(table)] if table.bets else void(table, "no_bets", seeds)


def cut_of(cut: Cut) -> PackCut:
    return PackCut(round=cut.round, player=cut.player, position=cut.position, entropy=cut.entropy)


def uncut(table: Table) -> PackCut:
    """The clock's cut."""
    return PackCut(round=table.round, player=None, position=0, entropy=None)


def _play_out(table: Table, cut: PackCut, seeds: Seeds) -> list[Event]:
    events, handover_reason = deal_and_settle(table, cut, seeds)
    if handover_reason and isinstance(settled := events[-1], RoundSettled):
        events.append(_pass_left(table, handover_reason, settled.bank))
    return events


def deal_and_settle(table: Table, cut: PackCut, seeds: Seeds) -> tuple[list[Event], HandoverReason | None]:
    """The round's last events, and why the bank must then be handed over, if it must."""
    seed = committed_seed(table, seeds)
    if seed is None:
        return [cut, *void(table, "seed_lost", seeds)], None
    banker_card, punter_cards = hands(table, seed, cut.position, cut.entropy)
    dealt = CardsDealt(round=table.round, seed=seed.hex(), banker_card=banker_card, punter_cards=punter_cards)
    settled, handover_reason = settle(table, dealt)
    return [cut, dealt, settled], handover_reason


def settle(table: Table, dealt: CardsDealt) -> tuple[RoundSettled, HandoverReason | None]:
    won_by = winner(dealt.banker_card, dealt.punter_cards)
    bank = table.bank + bank_gain(table.staked, won_by)
    settled = RoundSettled(round=table.round, winner=won_by, payouts=_payouts(table, won_by), bank=bank)
    if bank == 0:
        return settled, "broken"
    if table.last_round:
        return settled, "last_round"
    if bank < table.rules.smallest_bank:
        return settled, "exhausted"
    return settled, None


def _leave(table: Table, leave: Leave, now: datetime, seeds: Seeds) -> list[Event]:
    events: list[Event] = []
    if leave.player == table.banker:
        successor = next(iter(table.left_of_banker()), None)
        handover = BankHandedOver(old_banker=table.banker, new_banker=successor, reason="left", paid_out=table.bank)
        events = [*void(table, "left", seeds), handover]
    chips = next(seat.chips for seat in fold(table, events, now).seats if seat.player == leave.player)
    left = PlayerLeft(player=leave.player, chips=chips, reason=leave.reason or "left", reference=leave.reference)
    return [*events, left]


def _close_table(table: Table, now: datetime, seeds: Seeds) -> list[Event]:
    events = void(table, "table_closed", seeds)
    if table.banker is not None:
        events.append(
            BankHandedOver(old_banker=table.banker, new_banker=None, reason="table_closed", paid_out=table.bank)
        )
    for seat in fold(table, events, now).seats:
        events.append(PlayerLeft(player=seat.player, chips=seat.chips, reason="table_closed", reference=None))
    return [*events, TableClosed()]


def _time_out(table: Table, seeds: Seeds) -> list[Event]:
    if table.phase == "betting":
        return end_betting(table, seeds)
    if table.phase == "cutting":
        return _play_out(table, uncut(table), seeds)
    return [_pass_left(table, "timed_out", table.bank)]


def _pass_left(table: Table, reason: HandoverReason, paid_out: int) -> BankHandedOver:
    """A banker who is alone gets the bank back."""
    successor = next(iter(table.left_of_banker()), table.banker)
    return BankHandedOver(old_banker=table.banker, new_banker=successor, reason=reason, paid_out=paid_out)


def void(table: Table, reason: VoidReason, seeds: Seeds, note: str | None = None) -> list[Event]:
    """Call off the round, if one is open."""
    if not table.round_is_open:
        return []
    seed = committed_seed(table, seeds)
    published = None if seed is None else seed.hex()
    return [RoundVoided(round=table.round, reason=reason, note=note, seed=published, payouts=_payouts(table, None))]


def _payouts(table: Table, won_by: Winner | None) -> tuple[Payout, ...]:
    return tuple(
        Payout(player=bet.player, stake=bet.amount, returned=returned_for(bet.amount, won_by)) for bet in table.bets
    )
