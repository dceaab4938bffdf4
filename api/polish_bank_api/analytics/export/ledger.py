"""The fold from records to the datasets' rows."""

from collections.abc import Sequence
from datetime import datetime
from operator import attrgetter
from typing import assert_never

import msgspec
import numpy as np
import pyarrow as pa
from msgspec import Struct, field

from polish_bank import Record, Table, events, evolve
from polish_bank.bookkeeping import postings
from polish_bank.cards import Winner, winner
from polish_bank.evolve import begin
from polish_bank.games import rulebook_of
from polish_bank_api.analytics.export.datasets import (
    COLUMNS,
    INT,
    SCHEMAS,
    TEXT,
    TIME,
    BetRow,
    MovementRow,
    RoundRow,
    Row,
    SessionRow,
    TableRow,
    TenureRow,
)

_OUTCOMES = {"punters": "won", "banker": "lost"}


class Stay(Struct, kw_only=True, gc=False):
    """A seated player's session so far."""

    joined_at: datetime
    bought_in: int
    cashed_out: int = 0
    rounds: int = 0


class OpenTable(Struct):
    """What is carried from one record to the next, and in the manifest from one run to the next."""

    table: Table
    version: int
    hash: str
    tenure: int = 0
    bank_is_open: bool = False
    rounds: int = 0
    voided: int = 0
    tripled: bool = False
    started_at: datetime | None = None
    cut: events.PackCut | None = None
    dealt: events.CardsDealt | None = None
    # By player. A version 1 manifest may lack these, and its datasets do not need them.
    stays: dict[str, Stay] = field(default_factory=dict)
    bet_times: dict[str, datetime] = field(default_factory=dict)


class Ledger:
    """Turns the feed into rows, a page at a time. It remembers only the tables that are open."""

    def __init__(self, open_tables: dict[str, OpenTable]) -> None:
        self.open_tables = open_tables

    def add(
        self, records: Sequence[Record], stored: Sequence[bytes], receipts: Sequence[str | None], first_position: int
    ) -> dict[str, pa.Table]:
        """The rows of the next records. Raises `ValueError` if one does not follow from its table's last."""
        common = _common_columns(records)
        own = [
            pa.array(np.arange(first_position, first_position + len(records))),
            pa.array([events.event_type(record.event) for record in records], TEXT),
            pa.array(stored, TEXT),
            pa.array(receipts, TEXT),
        ]
        return {"events": pa.table([*common, *own], schema=SCHEMAS["events"])} | self._fold(records, common)

    def derive(self, records: Sequence[Record]) -> dict[str, pa.Table]:
        """As `add`, but without `events`."""
        return self._fold(records, _common_columns(records))

    def _fold(self, records: Sequence[Record], common: list[pa.Array]) -> dict[str, pa.Table]:
        self._rounds: list[RoundRow] = []
        self._bets: list[BetRow] = []
        self._tenures: list[TenureRow] = []
        self._movements: list[MovementRow] = []
        self._tables: list[TableRow] = []
        self._sessions: list[SessionRow] = []
        open_tables = self.open_tables
        for index, record in enumerate(records):
            event, carried = record.event, open_tables.get(record.table_id)
            if carried is None and isinstance(event, events.TableCreated):
                rules = {
                    name: each for name, each in msgspec.to_builtins(event.rules).items() if name in COLUMNS["tables"]
                }
                self._tables.append(TableRow(index=index, labels=event.labels, **rules))
                table = begin(record.table_id, event, record.occurred_at)
                open_tables[record.table_id] = OpenTable(table=table, version=1, hash=record.hash)
                continue
            if carried is None or carried.hash != record.previous_hash:
                raise ValueError(f"version {record.version} of table {record.table_id} does not follow the one before")
            self._note(index, record, carried)
            carried.table = evolve(carried.table, event, record.occurred_at)
            carried.version, carried.hash = record.version, record.hash
        return {
            "rounds": _table("rounds", self._rounds, common),
            "bets": _table("bets", self._bets, common),
            "tenures": _table("tenures", self._tenures, common),
            "movements": _table("movements", self._movements, common),
            "tables": _table("tables", self._tables, common),
            "sessions": _table("sessions", self._sessions, common),
        }

    def _note(self, index: int, record: Record, carried: OpenTable) -> None:
        for each in postings(record.event, carried.table.banker):
            self._movements.append(
                MovementRow(
                    index=index,
                    unit=carried.table.rules.unit,
                    player=each.player,
                    account=each.account,
                    amount=each.amount,
                    reference=each.reference,
                )
            )
        match event := record.event:  # the commonest first
            case events.BetPlaced():
                carried.bet_times[event.player] = record.occurred_at
            case events.PackCut():
                carried.cut = event
            case events.CardsDealt():
                carried.dealt = event
            case events.RoundStarted():
                carried.started_at, carried.cut, carried.dealt, carried.bet_times = record.occurred_at, None, None, {}
            case events.RoundSettled() | events.RoundVoided():
                self._end_round(index, event, carried)
            case events.BankOpened():
                carried.tenure += 1
                carried.bank_is_open, carried.rounds, carried.voided, carried.tripled = True, 0, 0, False
            case events.BankHandedOver():
                if carried.bank_is_open:
                    self._end_tenure(index, event, carried)
            case events.PlayerJoined():
                carried.stays[event.player] = Stay(joined_at=record.occurred_at, bought_in=event.chips)
            case events.ChipsBought():
                if stay := carried.stays.get(event.player):
                    stay.bought_in += event.chips
            case events.ChipsCashedOut():
                if stay := carried.stays.get(event.player):
                    stay.cashed_out += event.chips
            case events.PlayerLeft():
                if event.player in carried.stays:
                    self._end_session(index, event, carried)
            case events.TableClosed():
                del self.open_tables[record.table_id]
            case (
                events.BettingClosed()
                | events.PunterPassed()
                | events.PlayerSatOut()
                | events.PlayerSatIn()
                | events.LeaveRequested()
                | events.TurnRestarted()
                | events.TableCreated()
            ):
                pass
            case _:
                assert_never(event)

    def _end_session(self, index: int, event: events.PlayerLeft, carried: OpenTable) -> None:
        stay = carried.stays.pop(event.player)
        row = SessionRow(
            index=index,
            player=event.player,
            joined_at=stay.joined_at,
            bought_in=stay.bought_in,
            cashed_out=stay.cashed_out + event.chips,
            rounds=stay.rounds,
            unit=carried.table.rules.unit,
            reason=event.reason,
        )
        self._sessions.append(row)

    def _end_tenure(self, index: int, event: events.BankHandedOver, carried: OpenTable) -> None:
        carried.bank_is_open, rules = False, carried.table.rules
        row = TenureRow(
            index=index,
            tenure=carried.tenure,
            unit=rules.unit,
            pack=rules.pack,
            banker=event.old_banker,
            deposit=rules.deposit,
            paid_out=event.paid_out,
            rounds=carried.rounds,
            voided=carried.voided,
            tripled=carried.tripled or carried.table.bank_has_tripled,
            reason=event.reason,
            rake=event.rake or 0,
        )
        self._tenures.append(row)

    def _end_round(self, index: int, event: events.RoundSettled | events.RoundVoided, carried: OpenTable) -> None:
        table, unit = carried.table, carried.table.rules.unit
        outcome = _OUTCOMES[event.winner] if isinstance(event, events.RoundSettled) else "voided"
        self._bets += [
            BetRow(
                index=index,
                round=event.round,
                unit=unit,
                player=payout.player,
                stake=payout.stake,
                returned=payout.returned,
                placed_at=carried.bet_times.get(payout.player),
                outcome=outcome,
            )
            for payout in event.payouts
        ]
        for player in [table.banker or "", *carried.bet_times]:
            if stay := carried.stays.get(player):
                stay.rounds += 1
        row = RoundRow(
            index=index,
            round=event.round,
            tenure=carried.tenure,
            unit=unit,
            pack=table.rules.pack,
            banker=table.banker,
            started_at=carried.started_at,
            punters=len(table.bets),
            staked=table.staked,
            bank_before=table.bank,
            bank_after=table.bank,
            last_round=table.last_round,
            cutter=table.cutter,
            bet_entropy=any(bet.entropy for bet in table.bets),
        )
        if carried.cut:
            row.cut_position, row.cut_entropy = carried.cut.position, carried.cut.entropy is not None
        if carried.dealt:
            row.banker_card = carried.dealt.banker_card
            row.punter_card_1, row.punter_card_2, row.punter_card_3 = carried.dealt.punter_cards
        if isinstance(event, events.RoundSettled):
            row.winner, row.bank_after = event.winner, event.bank
        else:
            row.void_reason, row.uncut_winner = event.reason, _uncut_winner(table, event.seed)
            carried.voided += 1
        self._rounds.append(row)
        carried.rounds += 1
        carried.tripled |= table.bank_has_tripled


def _uncut_winner(table: Table, seed: str | None) -> Winner | None:
    """Who would have won a voided round, had the clock cut it."""
    if seed is None or not table.bets:
        return None
    banker_card, punter_cards = rulebook_of(table.rules).deal(table, bytes.fromhex(seed))
    return winner(banker_card, punter_cards)


def _common_columns(records: Sequence[Record]) -> list[pa.Array]:
    seconds = np.array([record.occurred_at.timestamp() for record in records])
    return [
        pa.array([record.table_id for record in records], TEXT),
        pa.array([record.version for record in records], INT),
        pa.array(np.rint(seconds * 1000).astype(np.int64), TIME),
    ]


def _table(name: str, rows: Sequence[Row], common: list[pa.Array]) -> pa.Table:
    own = [pa.array(list(map(attrgetter(column), rows)), kind) for column, kind in COLUMNS[name].items()]
    taken = pa.array([row.index for row in rows], INT)
    return pa.table([*(column.take(taken) for column in common), *own], schema=SCHEMAS[name])
