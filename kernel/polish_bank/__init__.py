"""The rules of Polish Bank as pure functions: `decide` turns a command into events, and `evolve` folds them."""

from polish_bank.actions import Action, actions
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
)
from polish_bank.decide import decide
from polish_bank.events import Event
from polish_bank.evolve import evolve, fold, new_table
from polish_bank.odds import Odds, odds
from polish_bank.records import Record, read_record, replay
from polish_bank.refusals import Refusal
from polish_bank.rules import Rules
from polish_bank.shuffle import KeyedSeeds, Seeds
from polish_bank.table import Table

__all__ = [
    "Action",
    "BuyChips",
    "CloseBetting",
    "CloseTable",
    "Command",
    "Cut",
    "Event",
    "Join",
    "KeyedSeeds",
    "Leave",
    "Odds",
    "OpenBank",
    "PlaceBet",
    "Record",
    "Refusal",
    "Rules",
    "Seeds",
    "StartRound",
    "SurrenderBank",
    "Table",
    "TimeOut",
    "VoidRound",
    "actions",
    "decide",
    "evolve",
    "fold",
    "new_table",
    "odds",
    "read_record",
    "replay",
]
