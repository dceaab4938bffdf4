"""The five datasets, and the fold from records to their rows. The schemas are stored contracts."""

from collections.abc import Sequence
from datetime import datetime

import numpy as np
import pyarrow as pa
from msgspec import Struct

from polish_bank import Record, Table, events, evolve
from polish_bank.cards import Winner, winner
from polish_bank.evolve import begin
from polish_bank.shuffle import shuffle

SCHEMA_VERSION = 1

_TEXT, _INT, _BOOL, _TIME = pa.string(), pa.int64(), pa.bool_(), pa.timestamp("ms", "UTC")
# Every row has these, from the record that completed it. The date of `occurred_at` is its partition.
_COMMON = {"table_id": _TEXT, "version": _INT, "occurred_at": _TIME}
_COLUMNS = {
    "events": {"feed_position": _INT, "type": _TEXT, "record": _TEXT},
    "rounds": {
        **{"round": _INT, "tenure": _INT, "unit": _TEXT, "pack": _INT, "banker": _TEXT, "started_at": _TIME},
        **{
            "winner": _TEXT,
            "banker_card": _TEXT,
            "punter_card_1": _TEXT,
            "punter_card_2": _TEXT,
            "punter_card_3": _TEXT,
        },
        **{"punters": _INT, "staked": _INT, "bank_before": _INT, "bank_after": _INT, "last_round": _BOOL},
        **{"cutter": _TEXT, "cut_position": _INT, "cut_entropy": _BOOL, "bet_entropy": _BOOL},
        **{"void_reason": _TEXT, "uncut_winner": _TEXT},
    },
    "bets": {"round": _INT, "unit": _TEXT, "player": _TEXT, "stake": _INT, "returned": _INT},
    "tenures": {
        **{"tenure": _INT, "unit": _TEXT, "pack": _INT, "banker": _TEXT, "deposit": _INT, "paid_out": _INT},
        **{"rounds": _INT, "voided": _INT, "tripled": _BOOL, "reason": _TEXT},
    },
    "movements": {"unit": _TEXT, "player": _TEXT, "account": _TEXT, "amount": _INT, "reference": _TEXT},
}
SCHEMAS = {name: pa.schema(_COMMON | columns) for name, columns in _COLUMNS.items()}

_NO_CARDS = (None,) * 4
_Rows = list[tuple[object, ...]]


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


class Ledger:
    """Turns the feed into rows, a page at a time. It remembers only the tables that are open."""

    def __init__(self, open_tables: dict[str, OpenTable]) -> None:
        self.open_tables = open_tables

    def add(self, records: Sequence[Record], stored: Sequence[bytes], first_position: int) -> dict[str, pa.Table]:
        """The rows of the next records. Raises `ValueError` if one does not follow from its table's last."""
        # Each row starts with its record's index in the page, by which the common columns are filled in.
        self._rounds: _Rows = []
        self._bets: _Rows = []
        self._tenures: _Rows = []
        self._movements: _Rows = []
        open_tables = self.open_tables
        for index, record in enumerate(records):
            event, carried = record.event, open_tables.get(record.table_id)
            if carried is None and record.version == 1:
                open_tables[record.table_id] = OpenTable(
                    begin(record.table_id, event, record.occurred_at), 1, record.hash
                )
                continue
            if carried is None or carried.hash != record.previous_hash:
                raise ValueError(f"version {record.version} of table {record.table_id} does not follow the one before")
            self._note(index, record, carried)
            carried.table = evolve(carried.table, event, record.occurred_at)
            carried.version, carried.hash = record.version, record.hash

        seconds = np.array([record.occurred_at.timestamp() for record in records])
        common = [
            pa.array([record.table_id for record in records], _TEXT),
            pa.array([record.version for record in records], _INT),
            pa.array(np.rint(seconds * 1000).astype(np.int64), _TIME),
        ]
        own = [
            pa.array(np.arange(first_position, first_position + len(records))),
            pa.array([events.event_type(record.event) for record in records], _TEXT),
            pa.array(stored, _TEXT),
        ]
        rows = {"rounds": self._rounds, "bets": self._bets, "tenures": self._tenures, "movements": self._movements}
        tables = {name: _table(name, each, common) for name, each in rows.items()}
        return {"events": pa.table([*common, *own], schema=SCHEMAS["events"]), **tables}

    def _note(self, index: int, record: Record, carried: OpenTable) -> None:
        match event := record.event:  # the commonest first
            case events.BetPlaced():
                self._move(index, carried, event.player, "chips", "stake", event.amount)
            case events.PackCut():
                carried.cut = event
            case events.CardsDealt():
                carried.dealt = event
            case events.RoundStarted():
                carried.started_at, carried.cut, carried.dealt = record.occurred_at, None, None
            case events.RoundSettled() | events.RoundVoided():
                self._end_round(index, event, carried)
            case events.BankOpened():
                carried.tenure += 1
                carried.bank_is_open, carried.rounds, carried.voided, carried.tripled = True, 0, 0, False
                self._move(index, carried, event.banker, "chips", "bank", event.deposit)
            case events.BankHandedOver() if carried.bank_is_open:
                carried.bank_is_open, rules = False, carried.table.rules
                bank = (carried.tenure, rules.unit, rules.pack, event.old_banker, rules.deposit, event.paid_out)
                tripled = carried.tripled or carried.table.last_round
                self._tenures.append((index, *bank, carried.rounds, carried.voided, tripled, event.reason))
                self._move(index, carried, event.old_banker, "bank", "chips", event.paid_out)
            case events.PlayerJoined() | events.ChipsBought():
                self._move(index, carried, event.player, "wallet", "chips", event.chips, event.reference)
            case events.PlayerLeft():
                self._move(index, carried, event.player, "chips", "wallet", event.chips, event.reference)
            case events.TableClosed():
                del self.open_tables[record.table_id]

    def _move(
        self,
        index: int,
        carried: OpenTable,
        player: str | None,
        source: str,
        to: str,
        amount: int,
        reference: str | None = None,
    ) -> None:
        unit = carried.table.rules.unit
        self._movements += (
            (index, unit, player, source, -amount, reference),
            (index, unit, player, to, amount, reference),
        )

    def _end_round(self, index: int, event: events.RoundSettled | events.RoundVoided, carried: OpenTable) -> None:
        table, cut, dealt = carried.table, carried.cut, carried.dealt
        unit, staked = table.rules.unit, 0
        for payout in event.payouts:
            staked += payout.stake
            self._bets.append((index, event.round, unit, payout.player, payout.stake, payout.returned))
            self._movements.append((index, unit, payout.player, "stake", -payout.stake, None))
            if payout.returned:
                self._movements.append((index, unit, payout.player, "chips", payout.returned, None))
        won_by, bank, void = None, table.bank, (None, None)
        if isinstance(event, events.RoundSettled):
            won_by, bank = event.winner, event.bank
            self._movements.append((index, unit, table.banker, "bank", bank - table.bank, None))
        carried.rounds += 1
        carried.voided += won_by is None
        carried.tripled |= table.last_round
        self._rounds.append(
            (
                *(index, event.round, carried.tenure, unit, table.rules.pack, table.banker, carried.started_at, won_by),
                *((dealt.banker_card, *dealt.punter_cards) if dealt else _NO_CARDS),
                *(len(table.bets), staked, table.bank, bank, table.last_round, table.cutter),
                *((cut.position, cut.entropy is not None) if cut else (None, None)),
                any([bet.entropy for bet in table.bets]),  # noqa: C419 (faster than a generator, at this size)
                *((event.reason, _uncut_winner(table, event.seed)) if isinstance(event, events.RoundVoided) else void),
            )
        )


def _uncut_winner(table: Table, seed: str | None) -> Winner | None:
    """Who would have won a voided round, had the clock cut it."""
    if seed is None or not table.bets:
        return None
    entropy = [*(bet.entropy for bet in table.bets), None]
    banker_card, *punter_cards = shuffle(table.rules.pack, bytes.fromhex(seed), table.id, table.round, entropy)[:4]
    return winner(banker_card, punter_cards)


def _table(name: str, rows: _Rows, common: list[pa.Array]) -> pa.Table:
    if not rows:
        return SCHEMAS[name].empty_table()
    indexes, *columns = zip(*rows, strict=True)
    own = [pa.array(values, kind) for values, kind in zip(columns, _COLUMNS[name].values(), strict=True)]
    taken = pa.array(indexes, _INT)
    return pa.table([*(column.take(taken) for column in common), *own], schema=SCHEMAS[name])
