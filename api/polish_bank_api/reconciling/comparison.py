"""Pairing a ledger's entries with the transfers, and naming what is left over. No I/O."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from typing import Literal

from msgspec import Struct

from polish_bank_api.feed.transfers import Transfer
from polish_bank_api.reconciling.ledger import Entry, plain

Kind = Literal[
    "missing_from_ledger",
    "missing_from_log",
    "doubled_in_ledger",
    "doubled_in_log",
    "other_amount",
    "other_player",
    "other_unit",
]
# How an entry names a transfer: by its table and version, or by a reference. A cash-out may have no name but the first.
_Name = tuple[str, int] | str | None


class Difference(Struct, frozen=True, gc=False):
    kind: Kind
    ledger: Entry | None
    transfer: Transfer | None


class Comparison(Struct, frozen=True, kw_only=True):
    verdict: Literal["agree", "differ"]
    entries: int  # in the ledger
    transfers: int  # in the period
    matched: int
    refunds: int  # buy-ins that the ledger both debits and refunds, and that never reached a table
    outside_period: int  # entries that agree with a transfer of another period
    differences: list[Difference]


def compare(
    entries: Sequence[Entry], transfers: Iterable[Transfer], is_in_period: Callable[[Transfer], bool]
) -> Comparison:
    """The transfers are read once, and only those that find no entry at first are kept."""
    period = _Period(entries, is_in_period)
    unmatched, lone_transfers = _without_agreeing(entries, period.narrow(transfers))
    matched = len(entries) - len(unmatched)
    unmatched, _ = _without_agreeing(unmatched, period.outside)
    outside_period = len(entries) - matched - len(unmatched)
    refunded = _refunded(unmatched)
    lone_entries = [each for each in unmatched if each.row not in refunded]
    unmatched_rows = {each.row for each in unmatched}
    agreeing = (each for each in entries if each.row not in unmatched_rows)
    differences = _differences(lone_entries, lone_transfers, agreeing)
    return Comparison(
        verdict="differ" if differences else "agree",
        entries=len(entries),
        transfers=period.count,
        matched=matched,
        refunds=len(refunded) // 2,
        outside_period=outside_period,
        differences=differences,
    )


def amount_of(transfer: Transfer) -> int:
    """As the ledger should have it."""
    return -transfer.chips if transfer.type == "buy_in" else transfer.chips


class _Period:
    """A wallet books a transfer a little before or after it happens, so an entry may be of a neighbouring period."""

    def __init__(self, entries: Sequence[Entry], is_in_period: Callable[[Transfer], bool]) -> None:
        self._entries, self._is_in_period = entries, is_in_period
        self.count = 0
        self.outside: list[Transfer] = []  # the other periods' transfers that some entry names

    def narrow(self, transfers: Iterable[Transfer]) -> Iterator[Transfer]:
        named: set[_Name] | None = None
        for transfer in transfers:
            if self._is_in_period(transfer):
                self.count += 1
                yield transfer
                continue
            if named is None:
                named = {_name(each) for each in self._entries} - {None}
            if not named.isdisjoint([*_own_names(transfer), *_other_names(transfer)]):
                self.outside.append(transfer)


def _name(entry: Entry) -> _Name:
    return entry.reference if entry.table_id is None or entry.version is None else (entry.table_id, entry.version)


def _other_name(entry: Entry) -> _Name:
    """A buy-in's version may be its receipt's, which can be that of a later record of the same command."""
    return entry.reference if entry.reference and entry.amount < 0 else _name(entry)


def _own_names(transfer: Transfer) -> list[_Name]:
    place = transfer.table_id, transfer.version
    return [place] if transfer.reference is None else [place, plain(transfer.reference)]


def _other_names(transfer: Transfer) -> list[_Name]:
    """A cash-out that the clock or a token caused has no reference. A ledger may give its stay's, or none at all."""
    stay: list[_Name] = [plain(transfer.stay)] if transfer.type == "cash_out" and transfer.stay else []
    return [*stay, transfer.reference and plain(transfer.reference)]


_NAMINGS = (_name, _own_names), (_other_name, _other_names)  # the surer first


def _without_agreeing(entries: Sequence[Entry], transfers: Iterable[Transfer]) -> tuple[list[Entry], list[Transfer]]:
    """What is left of each side, once every entry that agrees with a transfer has been paired with it."""
    for name_of, names_of in _NAMINGS:
        waiting = _Waiting(entries, partial(_entry_key, name_of))
        transfers = [each for each in transfers if not waiting.take(_transfer_keys(names_of(each), each))]
        entries = waiting.rest()
    return list(entries), list(transfers)


def _entry_key(name_of: Callable[[Entry], _Name], entry: Entry) -> object:
    return name_of(entry), entry.player, entry.amount, entry.unit


def _transfer_keys(names: list[_Name], transfer: Transfer) -> list[object]:
    """The key of each entry that would agree with it. An entry need not give a unit."""
    player, amount = plain(transfer.player), amount_of(transfer)
    return [(name, player, amount, unit) for name in names for unit in (transfer.unit, None)]


class _Waiting:
    """Entries by some key. Of those that share one, the earliest is taken first."""

    def __init__(self, entries: Sequence[Entry], key_of: Callable[[Entry], object]) -> None:
        self._by_key: dict[object, list[Entry]] = defaultdict(list)
        for entry in reversed(entries):
            self._by_key[key_of(entry)].append(entry)

    def take(self, keys: Iterable[object]) -> Entry | None:
        for key in keys:
            if found := self._by_key.get(key):
                return found.pop()
        return None

    def rest(self) -> list[Entry]:
        return sorted((entry for found in self._by_key.values() for entry in found), key=lambda each: each.row)


def _refunded(entries: Sequence[Entry]) -> set[int]:
    """The rows of each debit and credit that have one reference and cancel out."""
    by_reference = [each for each in entries if isinstance(_name(each), str)]
    debits = _Waiting(by_reference, lambda each: (each.reference, each.player, each.unit, -each.amount))
    rows = set()
    for credit in by_reference:
        if credit.amount > 0 and (
            debit := debits.take([(credit.reference, credit.player, credit.unit, credit.amount)])
        ):
            rows |= {debit.row, credit.row}
    return rows


def _differences(entries: Sequence[Entry], transfers: list[Transfer], agreeing: Iterable[Entry]) -> list[Difference]:
    """The transfers' differences in the feed's order, and then the other entries' by row. Nobody books 0 chips."""
    entries, transfers = [each for each in entries if each.amount], [each for each in transfers if each.chips]
    doubled_rows, doubled_transfers = _doubles(entries, transfers, agreeing)
    lone = [each for each in entries if each.row not in doubled_rows]
    partners: dict[Transfer, Entry] = {}
    for name_of, names_of in _NAMINGS:
        waiting = _Waiting(lone, name_of)
        for transfer in transfers:
            is_free = transfer not in partners and transfer not in doubled_transfers
            if is_free and (entry := waiting.take(filter(None, names_of(transfer)))):
                partners[transfer] = entry
        lone = waiting.rest()

    found = []
    for transfer in transfers:
        if entry := partners.get(transfer):
            found.append(Difference(_how_they_differ(entry, transfer), entry, transfer))
        else:
            found.append(
                Difference("doubled_in_log" if transfer in doubled_transfers else "missing_from_ledger", None, transfer)
            )
    paired_rows = {each.row for each in partners.values()}
    for entry in entries:
        if entry.row not in paired_rows:
            found.append(
                Difference("doubled_in_ledger" if entry.row in doubled_rows else "missing_from_log", entry, None)
            )
    return found


def _doubles(
    entries: Sequence[Entry], transfers: Sequence[Transfer], agreeing: Iterable[Entry]
) -> tuple[set[int], set[Transfer]]:
    """The rows and the transfers that have the name, the player and the amount of an entry that has found its pair."""
    of_entries = {each.row: (_name(each), each.player, each.amount) for each in entries if _name(each)}
    of_transfers = {
        each: (plain(each.reference), plain(each.player), amount_of(each)) for each in transfers if each.reference
    }
    suspects = {*of_entries.values(), *of_transfers.values()}
    keys = ((name, each.player, each.amount) for each in agreeing for name in (_name(each), each.reference))
    doubled = suspects.intersection(keys) if suspects else set()
    return (
        {row for row, key in of_entries.items() if key in doubled},
        {transfer for transfer, key in of_transfers.items() if key in doubled},
    )


def _how_they_differ(entry: Entry, transfer: Transfer) -> Kind:
    if entry.player != plain(transfer.player):
        return "other_player"
    return "other_amount" if entry.amount != amount_of(transfer) else "other_unit"
