"""What follows from a command at a game 3 table. Only a round's start, the end of its betting and its deal differ."""

from datetime import datetime

from msgspec.structs import replace

from polish_bank.beacon import seed_of
from polish_bank.commands import Command, Deal, StartRound
from polish_bank.events import BettingClosed, CardsDealt, Event
from polish_bank.games.drand.clock import beacon_round_for
from polish_bank.games.drand.deal import hands
from polish_bank.games.house import consequences as house
from polish_bank.games.traditional import consequences as traditional
from polish_bank.shuffle import Seeds
from polish_bank.table import Table


def consequences(table: Table, command: Command, now: datetime, seeds: Seeds) -> list[Event]:
    play = house.Play(table, now, seeds)
    match command:
        case StartRound():
            beacon_round = beacon_round_for(table.rules, now)
            play.add(replace(traditional.position(table), bank_rounds=table.bank_rounds, beacon_round=beacon_round))
        case Deal():
            _deal(play, command.beacon_signature)
        case _:
            house.carry_out(play, command)
    if play.table.bets and house.betting_is_over(play.table):
        play.add(BettingClosed(round=table.round))
    house.follow_up(play)
    return play.events


def _deal(play: house.Play, signature: str) -> None:
    table, seed = play.table, seed_of(signature)
    dealt = CardsDealt(table.round, seed.hex(), *hands(table, seed), beacon_signature=signature)
    settled, handover_reason = traditional.settle(table, dealt)
    play.add_all([dealt, settled])
    if handover_reason:
        house.hand_to_heir(play, handover_reason)
