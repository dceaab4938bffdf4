"""Comparing a ledger with the transfers of a period, and naming each difference. No I/O."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from datetime import datetime, timedelta
from functools import partial
from typing import Literal

from msgspec import Struct

from polish_bank_api.feed.transfers import Transfer
from polish_bank_api.reconciling import pairing
from polish_bank_api.reconciling.ledger import Entry, plain
from polish_bank_api.reconciling.pairing import Name, amount_of, name_of

GRACE = timedelta(days=1)  # a wallet books a transfer a little before or after it happens

Kind = Literal[
    "missing_from_ledger",
    "missing_from_log",
    "doubled_in_ledger",
    "doubled_in_log",
    "other_amount",
    "other_player",
    "other_unit",
    "other_reference",
    "other_period",
]


class Difference(Struct, frozen=True, gc=False):
    kind: Kind
    ledger: Entry | None
    transfer: Transfer | None


class Comparison(Struct, frozen=True, kw_only=True):
    verdict: Literal["agree", "differ"]
    entries: int  # in the ledger
    transfers: int  # in the period
    matched: int
    refunds: int  # entries that the log lacks, and that another entry takes back
    outside_period: int  # entries that agree with a transfer just outside the period
    differences: list[Difference]


class _Sorter:
    """Passes the period's transfers on, and sets aside the others that an entry could mean."""

    def __init__(self, entries: Sequence[Entry], since: datetime, until: datetime) -> None:
        self._entries, self._since, self._until = entries, since, until
        self.count = 0
        self.near: list[Transfer] = []
        self.far: list[Transfer] = []

    def in_period(self, transfers: Iterable[Transfer]) -> Iterator[Transfer]:
        named: set[Name] | None = None
        for transfer in transfers:
            at = datetime.fromisoformat(transfer.occurred_at)
            if self._since <= at < self._until:
                self.count += 1
                yield transfer
            elif self._since - GRACE <= at < self._until + GRACE:
                self.near.append(transfer)
            else:
                named = set(map(name_of, self._entries)) - {None} if named is None else named
                if not named.isdisjoint(pairing.all_names(transfer)):
                    self.far.append(transfer)


def compare(entries: Sequence[Entry], transfers: Iterable[Transfer], since: datetime, until: datetime) -> Comparison:
    """`transfers` are those of all time. They are read once, and few are kept."""
    sorter = _Sorter(entries, since, until)
    unmatched, lone_transfers = pairing.without_agreeing(entries, sorter.in_period(transfers))
    matched = len(entries) - len(unmatched)
    unmatched, _ = pairing.without_agreeing(unmatched, sorter.near)
    refunded, unmatched_rows = _refunded(unmatched), {each.row for each in unmatched}
    differences = _differences(
        [each for each in unmatched if each.amount and each.row not in refunded],
        [each for each in lone_transfers if each.chips],  # nobody books 0 chips
        agreeing=(each for each in entries if each.row not in unmatched_rows),
        far=sorter.far,
    )
    return Comparison(
        verdict="differ" if differences else "agree",
        entries=len(entries),
        transfers=sorter.count,
        matched=matched,
        refunds=len(refunded) // 2,
        outside_period=len(entries) - matched - len(unmatched),
        differences=differences,
    )


def _refunded(entries: Sequence[Entry]) -> set[int]:
    """The rows of each debit and credit that have one name and cancel out. A refund may have only the reference."""

    def key_of(name_of_debit: Callable[[Entry], Name], debit: Entry) -> object:
        return name_of_debit(debit), debit.player, debit.unit, -debit.amount

    rows: set[int] = set()
    for name_of_debit in name_of, lambda each: each.reference:
        left = [each for each in entries if each.row not in rows and name_of(each)]
        debits = pairing.Waiting([each for each in left if each.amount < 0], partial(key_of, name_of_debit))
        for credit in left:
            if debit := debits.take([(name_of(credit), credit.player, credit.unit, credit.amount)]):
                rows |= {debit.row, credit.row}
    return rows


def _differences(
    entries: list[Entry], transfers: list[Transfer], *, agreeing: Iterable[Entry], far: list[Transfer]
) -> list[Difference]:
    """Of what agrees with nothing: first the transfers in the feed's order, and then the other entries by row."""
    doubled_rows, doubled_transfers = _doubles(entries, transfers, agreeing)
    partners = pairing.by_name_alone(
        [each for each in entries if each.row not in doubled_rows],
        [each for each in transfers if each not in doubled_transfers] + far,
    )
    found = []
    for transfer in transfers + [each for each in far if each in partners]:
        if entry := partners.get(transfer):
            found.append(Difference(_how_they_differ(entry, transfer), entry, transfer))
        elif transfer in doubled_transfers:
            found.append(Difference("doubled_in_log", None, transfer))
        else:
            found.append(Difference("missing_from_ledger", None, transfer))
    paired_rows = {each.row for each in partners.values()}
    for entry in entries:
        if entry.row in doubled_rows:
            found.append(Difference("doubled_in_ledger", entry, None))
        elif entry.row not in paired_rows:
            found.append(Difference("missing_from_log", entry, None))
    return found


def _doubles(
    entries: list[Entry], transfers: list[Transfer], agreeing: Iterable[Entry]
) -> tuple[set[int], set[Transfer]]:
    """The rows and the transfers that have the name, the player and the amount of an entry that has found its pair."""
    of_entries = {each.row: (name_of(each), each.player, each.amount) for each in entries if name_of(each)}
    of_transfers = {
        each: (plain(each.reference), plain(each.player), amount_of(each)) for each in transfers if each.reference
    }
    suspects = {*of_entries.values(), *of_transfers.values()}
    keys = ((name, each.player, each.amount) for each in agreeing for name in (name_of(each), each.reference))
    doubled = suspects.intersection(keys) if suspects else set()
    return (
        {row for row, key in of_entries.items() if key in doubled},
        {transfer for transfer, key in of_transfers.items() if key in doubled},
    )


def _how_they_differ(entry: Entry, transfer: Transfer) -> Kind:
    if entry.player != plain(transfer.player):
        return "other_player"
    if entry.amount != amount_of(transfer):
        return "other_amount"
    if entry.unit not in (None, transfer.unit):
        return "other_unit"
    return "other_reference" if pairing.has_other_reference(entry, transfer) else "other_period"
