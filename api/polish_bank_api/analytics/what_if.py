"""Recorded rounds, decided again by the kernel under other rules."""

from collections.abc import Iterable, Iterator, Mapping
from datetime import datetime

import msgspec
import numpy as np
import pyarrow as pa
from msgspec import Struct
from msgspec.structs import replace

import polish_bank as pb
from polish_bank.audit import command_of
from polish_bank.evolve import begin
from polish_bank.games import rulebook_of
from polish_bank.records import advance
from polish_bank_api.analytics.export.datasets import INT, TEXT
from polish_bank_api.errors import UnusableError

RULES_OF_A_ROUND = ("min_bet", "max_bet", "share_room")  # the others shape a tenure, which takes `simulate`

_SCHEMA = pa.schema(
    {
        "table_id": TEXT,
        "round": INT,
        "unit": TEXT,
        "player": TEXT,
        "stake": INT,
        "returned": INT,
        "new_stake": INT,
        "new_returned": INT,
    }
)

_Round = list[list[pb.Record]]  # its commands, from round_started to the one that settled it


class _PublishedSeed(Struct, frozen=True):
    seed: bytes

    def commit(self, table_id: str, round: int) -> tuple[str, str]:
        raise ValueError("no round starts inside another")

    def reveal(self, table_id: str, round: int, seed_ref: str) -> bytes:
        return self.seed


class _Rerun:
    """One round under the new rules. Its players do what they did, as far as those rules let them."""

    def __init__(self, started: pb.Record, changes: Mapping[str, object], seed: str) -> None:
        recorded = begin(started.table_id, started.event, started.occurred_at)
        self.table = replace(recorded, rules=_changed(recorded, changes))
        self.payouts: dict[str, pb.Payout] = {}
        self._seeds = _PublishedSeed(bytes.fromhex(seed))

    def follow(self, command: pb.Command) -> None:
        """Any command but the one that dealt. A time-out then ended the betting."""
        match command:
            case pb.PlaceBet() if self.table.phase == "betting":
                seat = self.table.seat_of(command.player)
                most = min(rulebook_of(self.table.rules).largest_bet(self.table), seat.chips if seat else 0)
                if not (most > 0 and self._try(replace(command, amount=min(command.amount, most)))):
                    self._try(pb.PassRound(player=command.player, round=command.round))
            case pb.TimeOut():
                self._end_betting()
            case pb.RestartTurn():
                pass  # time stands still here, and in game 3 the deal ends the betting
            case _:
                self._try(command)

    def deal(self, cut: pb.Command) -> None:
        self._end_betting()
        if self.table.phase == "cutting":
            self._try(replace(cut, player=self.table.cutter) if isinstance(cut, pb.Cut) else cut)
        elif self.table.phase == "dealing":
            self._try(cut)

    def _end_betting(self) -> None:
        for player in self.table.undecided:
            self._try(pb.PassRound(player=player, round=self.table.round))
        self._try(pb.CloseBetting(player=self.table.banker or "", round=self.table.round))

    def _try(self, command: pb.Command) -> bool:
        """Nobody is late: time stands still, except for a time-out or a deal."""
        if not self.table.round_is_open:
            return False
        now: datetime = (isinstance(command, pb.TimeOut | pb.Deal) and self.table.due_at) or self.table.turn_began
        decided = pb.decide(self.table, command, now, self._seeds)
        if isinstance(decided, pb.Refusal):
            return False
        self.table = pb.fold(self.table, decided, now)
        for event in decided:
            if isinstance(event, pb.RoundSettled):
                self.payouts = {payout.player: payout for payout in event.payouts}
        return True


def bets_under(records: Iterable[pb.Record], changes: Mapping[str, object]) -> pa.Table:
    if unknown := sorted(changes.keys() - set(RULES_OF_A_ROUND)):
        raise UnusableError(
            f"A recorded round can be decided again with another {', '.join(RULES_OF_A_ROUND)}, but not {unknown[0]}. "
            "`polish-bank simulate` tries any rules."
        )
    changes = {name: each.item() if isinstance(each, np.generic) else each for name, each in changes.items()}
    return pa.Table.from_pylist([row for each in _settled_rounds(records) for row in _bets(each, changes)], _SCHEMA)


def _settled_rounds(records: Iterable[pb.Record]) -> Iterator[_Round]:
    open_rounds: dict[str, _Round] = {}
    for record in records:
        if isinstance(record.event, pb.RoundStarted):
            open_rounds[record.table_id] = [[record]]
        elif commands := open_rounds.get(record.table_id):
            if record.previous_hash != commands[-1][-1].hash:
                raise UnusableError(f"A record is missing before version {record.version} of table {record.table_id}.")
            if commands[-1][-1].ends_command:
                commands.append([])
            commands[-1].append(record)
            if isinstance(record.event, pb.RoundSettled):
                yield open_rounds.pop(record.table_id)
            elif isinstance(record.event, pb.RoundVoided):
                del open_rounds[record.table_id]


def _bets(round: _Round, changes: Mapping[str, object]) -> Iterator[dict[str, object]]:
    [started], *middle, last = round
    [seed] = (record.event.seed for record in last if isinstance(record.event, pb.CardsDealt))
    [settled] = (record.event for record in last if isinstance(record.event, pb.RoundSettled))
    recorded, rerun = advance(None, started), _Rerun(started, changes, seed)
    for records in middle:
        rerun.follow(command_of(recorded, records))
        recorded = pb.fold(recorded, [record.event for record in records], records[0].occurred_at)
    rerun.deal(command_of(recorded, last))
    for payout in settled.payouts:
        new = rerun.payouts.get(payout.player)
        yield {
            "table_id": recorded.id,
            "round": settled.round,
            "unit": recorded.rules.unit,
            "player": payout.player,
            "stake": payout.stake,
            "returned": payout.returned,
            "new_stake": new.stake if new else 0,
            "new_returned": new.returned if new else 0,
        }


def _changed(table: pb.Table, changes: Mapping[str, object]) -> pb.Rules:
    try:
        return msgspec.convert(msgspec.to_builtins(table.rules) | dict(changes), pb.Rules)
    except ValueError as error:
        raise UnusableError(f"Those rules are not allowed at table {table.id}: {error}.") from None
