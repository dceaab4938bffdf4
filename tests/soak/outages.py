"""Outages as the clients see them, and the check that none cost a player a turn."""

import threading
from collections import Counter
from datetime import UTC, datetime, timedelta
from itertools import pairwise

import msgspec

from polish_bank import Record, TurnRestarted
from polish_bank.records import advance

# The clients wait between tries, and a process takes a moment to reconnect. So they see an outage as a little longer.
SEEN_LATE = timedelta(seconds=1.5)
LONGEST_HICCUP = timedelta(seconds=3) + SEEN_LATE


class Outages:
    """Stretches in which clients were sending commands, and none was answered."""

    def __init__(self):
        self._lock, self._moments = threading.Lock(), []

    def note(self, *, is_paused=False):
        """A command was answered, or else the clients are about to stop sending any."""
        with self._lock:
            self._moments.append((datetime.now(UTC), is_paused))

    def stretches(self):
        with self._lock:
            return [
                (began, ended)
                for (began, is_paused), (ended, _) in pairwise(self._moments)
                if not is_paused and ended - began > LONGEST_HICCUP
            ]


def turn_ends(log):
    """For each command of the clock that ended a turn: the table before it, and its first record."""
    tables, starts_command = {}, True
    for record in msgspec.convert(log, list[Record]):
        before = tables.get(record.table_id)
        if starts_command and record.actor is None and before.deadline:
            yield before, record
        tables[record.table_id], starts_command = advance(before, record), record.ends_command


def count_turn_ends(log):
    return Counter("restarts" if isinstance(each.event, TurnRestarted) else "time-outs" for _, each in turn_ends(log))


def check_time_outs(log, outages):
    """A time-out that was stored during an outage, or just before it, is of a turn that the outage did not touch."""
    stretches = outages.stretches()
    for table, record in turn_ends(log):
        if not isinstance(record.event, TurnRestarted):
            for began, ended in stretches:
                is_in_turn = began + SEEN_LATE < table.deadline and table.turn_began < ended - SEEN_LATE
                assert not is_in_turn, f"an outage from {began} to {ended} took the turn to {table.deadline}: {record}"
