"""The checks that span tables. The feed's order, and a witness's clock, show what a table's own dates cannot."""

import math
from array import array
from bisect import bisect_left
from collections.abc import Iterator, Mapping, Sequence
from datetime import UTC, datetime
from itertools import accumulate
from operator import attrgetter

from polish_bank.findings import Finding
from polish_bank.lost_seeds import false_loss
from polish_bank.records import timestamp
from polish_bank_api.audit.journal import Journal, Sighting
from polish_bank_api.audit.result import Audit
from polish_bank_api.audit.trails import Trail
from polish_bank_api.feed.pages import FEED

BET_TOLERANCE = 10  # seconds by which another table's record may be dated ahead
WITNESS_TOLERANCE = 60  # seconds between the operator's clock and the witness's


class FeedOrder:
    def __init__(self, records: int) -> None:
        self._times = array("d", bytes(8 * (records + 1)))  # by position. It stays 0 where a history is not sound.
        self._quicknet_bets: dict[str, tuple[Sequence[int], Sequence[int]]] = {}  # with the table's positions
        self._beacon_deals = array("q")  # as in a trail, but with positions in place of versions
        self._withheld_from: list[float] = []
        self._losses: list[tuple[str, int, str, int]] = []  # each has a seed key, a position, a table and a version
        self._last_published: dict[str, int] = {}  # the position of each seed key's latest seed

    def add(self, trail: Trail) -> None:
        times, positions = self._times, trail.positions
        if not positions or positions[-1] >= len(times):  # the feed has gaps, which is a finding already
            return
        for position, time in zip(positions, trail.times, strict=True):
            times[position] = time
        if trail.quicknet_bets:
            self._quicknet_bets[trail.table_id] = positions, trail.quicknet_bets
        for version, deals_at in _pairs(trail.beacon_deals):
            self._beacon_deals.extend((positions[version - 1], deals_at))
        if trail.withheld_from is not None:
            self._withheld_from.append(trail.withheld_from)
        for key, version in trail.seed_keys.first_lost.items():
            self._losses.append((key, positions[version - 1], trail.table_id, version))
        for key, version in trail.seed_keys.last_published.items():
            self._last_published[key] = max(self._last_published.get(key, 0), positions[version - 1])

    def conclude(self, result: Audit, journal: Journal | None, sightings: Sequence[Sighting]) -> None:
        """`sightings` are those of the journal whose roots the records give."""
        for key, position, table_id, version in self._losses:
            if self._last_published.get(key, 0) > position:
                result.note(table_id, [false_loss(version)])
        latest = array("d", accumulate(self._times, max))  # the latest date up to each position
        if withheld := sum(latest[-1] >= each for each in self._withheld_from):
            result.caveats["deal_withheld"] = withheld
        for table_id, (positions, bets) in self._quicknet_bets.items():
            result.note(table_id, _late_bets(bets, positions, latest))
        by_size = sorted(sightings, key=attrgetter("size"))
        if journal:
            result.note(FEED, self._misdated(journal, by_size, latest))
        result.witnessed_rounds = _count_witnessed(self._beacon_deals, by_size)
        result.unwitnessed_rounds = len(self._beacon_deals) // 2 - result.witnessed_rounds

    def _misdated(self, journal: Journal, by_size: Sequence[Sighting], latest: Sequence[float]) -> Iterator[Finding]:
        """The first record that is dated too late, and the last that is dated too early."""
        times = self._times
        if seen := next((each for each in by_size if latest[each.size] > each.seen_at + WITNESS_TOLERANCE), None):
            journal.signed_checkpoint(seen)
            position = times.index(latest[seen.size])
            yield _misdated(position, times[position], "had it already", seen, "or earlier")
        earliest, end = math.inf, len(times)  # of the records that a sighting lacks
        for seen in reversed(by_size):
            earliest, end = min([earliest, *filter(None, times[seen.size + 1 : end])]), seen.size + 1
            if earliest < seen.seen_at - WITNESS_TOLERANCE:
                journal.signed_checkpoint(seen)
                yield _misdated(times.index(earliest, end), earliest, "still lacked it", seen, "or later")
                return


def sightings_borne_out(result: Audit, journal: Journal, roots: Mapping[int, bytes], records: int) -> list[Sighting]:
    """Those whose roots the records give. The first of the others is a finding, as a kept checkpoint would be."""
    borne_out = [each for each in journal.sightings if roots.get(each.size) == each.root]
    result.records_under_checkpoint = max(result.records_under_checkpoint, *(each.size for each in borne_out), 0)
    if wrong := next((each for each in journal.sightings if roots.get(each.size) != each.root), None):
        result.check_roots([journal.signed_checkpoint(wrong)], roots, records)
    return borne_out


def _pairs(numbers: Sequence[int]) -> Iterator[tuple[int, int]]:
    return zip(numbers[::2], numbers[1::2], strict=True)


def _late_bets(bets: Sequence[int], positions: Sequence[int], latest: Sequence[float]) -> Iterator[Finding]:
    for version, deals_at in _pairs(bets):
        if (reached := latest[positions[version - 1]]) > deals_at + BET_TOLERANCE:
            message = "The bet is backdated: the feed has it after a record from when its cards were already public."
            yield Finding("time", version, message, _text(reached), f"before {_text(deals_at)}")


def _count_witnessed(deals: Sequence[int], by_size: Sequence[Sighting]) -> int:
    sizes = [each.size for each in by_size]
    first_seen = [*accumulate((each.seen_at for each in reversed(by_size)), min, initial=math.inf)][::-1]
    return sum(first_seen[bisect_left(sizes, betting_closed)] < deals_at for betting_closed, deals_at in _pairs(deals))


def _misdated(position: int, time: float, what: str, seen: Sighting, side: str) -> Finding:
    message = f"The record at position {position:,} is misdated: the feed {what} on line {seen.line:,} of the journal."
    return Finding("time", 0, message, _text(time), f"about {_text(seen.seen_at)} {side}")


def _text(time: float) -> str:
    return timestamp(datetime.fromtimestamp(time, UTC))
