"""Pairing a ledger's entries with the transfers that they name. No I/O."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from functools import partial

from polish_bank_api.feed.transfers import Transfer
from polish_bank_api.reconciling.ledger import Entry, plain

# How an entry names a transfer: by its table and version, by a reference, or not at all.
Name = tuple[str, int] | str | None


def amount_of(transfer: Transfer) -> int:
    """As the ledger should have it."""
    return -transfer.chips if transfer.type == "buy_in" else transfer.chips


def name_of(entry: Entry) -> Name:
    return entry.reference if entry.table_id is None or entry.version is None else (entry.table_id, entry.version)


def _second_name_of(entry: Entry) -> Name:
    """A buy-in's version may be its receipt's, which can be that of a later record of the same command."""
    return entry.reference if entry.reference and entry.amount < 0 else name_of(entry)


def _own_names(transfer: Transfer) -> list[Name]:
    place = transfer.table_id, transfer.version
    return [place] if transfer.reference is None else [place, plain(transfer.reference)]


def _second_names(transfer: Transfer) -> list[Name]:
    """A cash-out that the clock or a token caused has no reference. A ledger may give its stay's, or none at all."""
    stay: list[Name] = [plain(transfer.stay)] if transfer.type == "cash_out" and transfer.stay else []
    return [*stay, transfer.reference and plain(transfer.reference)]


_NAMINGS = (name_of, _own_names), (_second_name_of, _second_names)  # the surer first


def all_names(transfer: Transfer) -> list[Name]:
    return [*_own_names(transfer), *_second_names(transfer)]


def has_other_reference(entry: Entry, transfer: Transfer) -> bool:
    """Only for a buy-in, since a wallet may give a payout an id of its own."""
    if transfer.type != "buy_in" or not (entry.reference and transfer.reference):
        return False
    return entry.reference != plain(transfer.reference)


class Waiting:
    """Entries by some key. Of those that share one, the earliest is taken first."""

    def __init__(self, entries: Sequence[Entry], key_of: Callable[[Entry], object]) -> None:
        self._first: dict[object, Entry] = {}
        self._later = defaultdict[object, list[Entry]](
            list
        )  # apart, since a list for every key would cost a third more
        for entry in reversed(entries):
            if later := self._first.get(key := key_of(entry)):
                self._later[key].append(later)
            self._first[key] = entry

    def take(self, keys: Iterable[object], unless: Callable[[Entry], bool] = lambda entry: False) -> Entry | None:
        for key in keys:
            if (entry := self._first.get(key)) and not unless(entry):
                del self._first[key]
                if later := self._later.get(key):
                    self._first[key] = later.pop()
                return entry
        return None

    def rest(self) -> list[Entry]:
        later = (entry for entries in self._later.values() for entry in entries)
        return sorted([*self._first.values(), *later], key=lambda each: each.row)


def without_agreeing(entries: Sequence[Entry], transfers: Iterable[Transfer]) -> tuple[list[Entry], list[Transfer]]:
    """What is left of each side, once every entry that agrees with a transfer has been paired with it."""
    for name_of_entry, names_of in _NAMINGS:
        waiting = Waiting(entries, partial(_entry_key, name_of_entry))
        transfers = [
            each
            for each in transfers
            if not waiting.take(_transfer_keys(names_of(each), each), partial(has_other_reference, transfer=each))
        ]
        entries = waiting.rest()
    return list(entries), list(transfers)


def by_name_alone(entries: Sequence[Entry], transfers: Sequence[Transfer]) -> dict[Transfer, Entry]:
    """For those that agree with nothing: each transfer that an entry names, whatever else it says."""
    partners: dict[Transfer, Entry] = {}
    for name_of_entry, names_of in _NAMINGS:
        waiting = Waiting(entries, name_of_entry)
        for transfer in transfers:
            if transfer not in partners and (entry := waiting.take(filter(None, names_of(transfer)))):
                partners[transfer] = entry
        entries = waiting.rest()
    return partners


def _entry_key(name_of_entry: Callable[[Entry], Name], entry: Entry) -> object:
    return name_of_entry(entry), entry.player, entry.amount, entry.unit


def _transfer_keys(names: list[Name], transfer: Transfer) -> list[object]:
    """The key of each entry that would agree with it. An entry need not give a unit."""
    player, amount = plain(transfer.player), amount_of(transfer)
    return [(name, player, amount, unit) for name in names for unit in (transfer.unit, None)]
