"""What follows from a command at a game 2 table. Whatever is as in the traditional game is taken from there."""

from collections.abc import Iterable
from datetime import datetime
from typing import Literal, assert_never

from msgspec.structs import replace

from polish_bank.commands import (
    BuyChips,
    CashOut,
    CloseBetting,
    CloseTable,
    Command,
    Cut,
    Deal,
    Join,
    Leave,
    OpenBank,
    PassRound,
    PlaceBet,
    RestartTurn,
    SitIn,
    SitOut,
    StartRound,
    SurrenderBank,
    TimeOut,
    VoidRound,
)
from polish_bank.events import (
    BankHandedOver,
    BetPlaced,
    ChipsCashedOut,
    Event,
    HandoverReason,
    LeaveRequested,
    PackCut,
    PlayerLeft,
    PlayerSatIn,
    PlayerSatOut,
    PunterPassed,
    Seat,
    TableClosed,
)
from polish_bank.evolve import evolve
from polish_bank.games.house.rules import rake_on
from polish_bank.games.traditional import consequences as traditional
from polish_bank.shuffle import Seeds
from polish_bank.table import Table


class Play:
    """One command's events so far, and the table as they leave it."""

    def __init__(self, table: Table, now: datetime, seeds: Seeds) -> None:
        self.table, self.now, self.seeds = table, now, seeds
        self.events: list[Event] = []

    def add(self, event: Event) -> None:
        self.events.append(event)
        self.table = evolve(self.table, event, self.now)

    def add_all(self, events: Iterable[Event]) -> None:
        for event in events:
            self.add(event)


def consequences(table: Table, command: Command, now: datetime, seeds: Seeds) -> list[Event]:
    play = Play(table, now, seeds)
    carry_out(play, command)
    follow_up(play)
    return play.events


def carry_out(play: Play, command: Command) -> None:
    table = play.table
    match command:
        case Join():
            play.add(traditional.take_seat(table, command))
        case StartRound():
            play.add(replace(traditional.start_round(table, play.seeds), bank_rounds=table.bank_rounds))
        case PlaceBet():
            play.add(
                BetPlaced(round=table.round, player=command.player, amount=command.amount, entropy=command.entropy)
            )
        case PassRound():
            play.add(PunterPassed(round=table.round, player=command.player))
        case Cut():
            _play_out(play, traditional.cut_of(command))
        case SurrenderBank():
            _give_up_bank(play, "surrendered")
        case SitOut():
            play.add(PlayerSatOut(player=command.player, reason="asked"))
            if command.player == table.banker:
                _give_up_bank(play, "surrendered")
        case SitIn():
            play.add(PlayerSatIn(player=command.player))
        case CashOut():
            play.add(ChipsCashedOut(player=command.player, chips=command.chips, reference=command.reference))
        case Leave():
            _leave(play, command)
        case CloseTable():
            _close_table(play, "operator")
        case TimeOut():
            _time_out(play)
        case BuyChips() | OpenBank() | VoidRound() | RestartTurn():
            play.add_all(traditional.consequences(table, command, play.now, play.seeds))
        case CloseBetting() | Deal():
            raise ValueError(f"Game 2 has no {command!r}")
        case _:
            assert_never(command)


def follow_up(play: Play) -> None:
    """Close the betting, let leavers go, and find a banker: each if it is due."""
    if play.table.phase == "closed":
        return
    if betting_is_over(play.table):
        play.add_all(traditional.end_betting(play.table, play.seeds))

    if not play.table.round_is_open:
        if _is_leaving(play.table, play.table.banker):
            hand_to_heir(play, "left")
        play.add_all(_departure(play.table, seat) for seat in play.table.seats if seat.status == "leaving")

    if play.table.banker is None and (first := _first_eligible(play.table, play.table.seats)):
        _hand_over(play, "first_banker", first)


def betting_is_over(table: Table) -> bool:
    return table.phase == "betting" and (not table.undecided or table.room_for_bets < table.rules.min_bet)


def _play_out(play: Play, cut: PackCut) -> None:
    dealt, handover_reason = traditional.deal_and_settle(play.table, cut, play.seeds)
    play.add_all(dealt)
    if handover_reason:
        hand_to_heir(play, handover_reason)


def _leave(play: Play, leave: Leave) -> None:
    player, reason = leave.player, leave.reason or "left"
    if play.table.has_stake_in_round(player):
        play.add(LeaveRequested(player=player, reason=reason, reference=leave.reference))
        return
    if player == play.table.banker:
        _give_up_bank(play, "left")
    chips = next(seat.chips for seat in play.table.seats if seat.player == player)
    play.add(PlayerLeft(player=player, chips=chips, reason=reason, reference=leave.reference))


def _close_table(play: Play, reason: Literal["operator", "idle"]) -> None:
    play.add_all(traditional.void(play.table, "table_closed", play.seeds))
    if play.table.banker is not None:
        _hand_over(play, "table_closed", None)
    play.add_all(_departure(play.table, seat) for seat in play.table.seats)
    play.add(TableClosed(reason=reason))


def _time_out(play: Play) -> None:
    """The clock sits out whoever it waited for, so that it never waits for them twice."""
    table = play.table
    if table.deadline is None:
        _close_table(play, "idle")
    elif table.phase == "betting":
        _sit_out(play, table.undecided)
    elif table.phase == "cutting":
        _sit_out(play, [table.cutter])
        _play_out(play, traditional.uncut(table))
    else:
        _sit_out(play, [table.banker])
        hand_to_heir(play, "timed_out")


def _sit_out(play: Play, players: Iterable[str | None]) -> None:
    for seat in play.table.seats:
        if seat.player in players and seat.status == "playing":
            play.add(PlayerSatOut(player=seat.player, reason="timed_out"))


def _give_up_bank(play: Play, reason: Literal["surrendered", "left"]) -> None:
    play.add_all(traditional.void(play.table, reason, play.seeds))
    hand_to_heir(play, reason)


def hand_to_heir(play: Play, reason: HandoverReason) -> None:
    """The first eligible player to the left. The old banker comes last, and counts what the handover pays them."""
    table = play.table
    seats = {seat.player: seat for seat in table.seats}
    candidates = [seats[player] for player in table.left_of_banker()]
    if reason != "left":
        old = seats[table.banker or ""]
        candidates.append(replace(old, chips=old.chips + table.bank - rake_on(table.bank, table.rules)))
    _hand_over(play, reason, _first_eligible(table, candidates))


def _hand_over(play: Play, reason: HandoverReason, new_banker: str | None) -> None:
    table = play.table
    rake = rake_on(table.bank, table.rules)
    play.add(
        BankHandedOver(
            old_banker=table.banker, new_banker=new_banker, reason=reason, paid_out=table.bank - rake, rake=rake
        )
    )


def _first_eligible(table: Table, seats: Iterable[Seat]) -> str | None:
    return next((seat.player for seat in seats if seat.status == "playing" and seat.chips >= table.rules.deposit), None)


def _is_leaving(table: Table, player: str | None) -> bool:
    return any(request.player == player for request in table.leave_requests)


def _departure(table: Table, seat: Seat) -> PlayerLeft:
    """A player who asked to leave goes as they asked, even if it is the table's closing that lets them go."""
    for request in table.leave_requests:
        if request.player == seat.player:
            return PlayerLeft(player=seat.player, chips=seat.chips, reason=request.reason, reference=request.reference)
    return PlayerLeft(player=seat.player, chips=seat.chips, reason="table_closed", reference=None)
