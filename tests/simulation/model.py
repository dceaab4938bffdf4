"""What must be true whatever the faults.

The checks read the stored JSON, and use no code of the service's or the kernel's.
The kernel's fold is here only to show the players their tables.
"""

import hashlib
import json
from collections import Counter, defaultdict
from datetime import datetime, timedelta

from polish_bank.records import advance, read_record
from tests.parts.wallets import check_buy_ins

SECOND = timedelta(seconds=1)
TURN_ENDS = "SELECT table_id::text, version - events, occurred_at, name FROM commands WHERE actor IS NULL ORDER BY id"


class Model:
    def __init__(self, world):
        self._world = world
        self.log = []  # each record, with the time of its commit
        self._tables = {}
        self._answers = {}  # by idempotency key: the records' hashes, or None for a refusal
        self._timely_moves = []
        self._lost_hashes, self._lost_seeds = set(), set()
        self.faulty_times = []  # from and to
        self.counts = Counter()

    def table(self, table_id):
        """Its latest record, and its state."""
        return self._tables[table_id]

    def note_commit(self):
        query = "SELECT position, record::text FROM events WHERE position > %s ORDER BY position"
        for position, text in self._world.sql(query, len(self.log)):
            assert position == len(self.log) + 1, "the feed has a gap"
            self.log.append((json.loads(text), self._world.now))
            self._show(text)

    def note_answer(self, key, result):
        has_failed = isinstance(result, Exception)
        if has_failed and getattr(result, "code", "internal_error") in ("internal_error", "idempotency_key_reused"):
            raise AssertionError("a command got an error that no fault explains") from result
        if key:
            self._answers[key] = None if has_failed else [json.loads(record)["hash"] for record in result.records]

    def note_timely_move(self, seen, deadline):
        """A move for the turn that was running at the record `seen` has reached a server in time."""
        if seen.hash not in self._lost_hashes:
            self._timely_moves.append((seen.table_id, seen.version, deadline))

    def note_restore(self, kept):
        """Call this after `check`, with how many records the backup has."""
        for record, _ in self.log[kept:]:
            self._lost_hashes.add(record["hash"])
            if record["event"].get("seed") and "beacon_signature" not in record["event"]:
                self._lost_seeds.add(record["event"]["seed"])
        del self.log[kept:]
        self._tables = {}
        self._timely_moves.clear()
        for record, _ in self.log:
            self._show(json.dumps(record))

    def digest(self):
        return hashlib.sha256("".join(record["hash"] for record, _ in self.log).encode()).hexdigest()

    def check(self):
        by_table = defaultdict(list)
        for record, _ in self.log:
            by_table[record["table_id"]].append(record)
        for records in by_table.values():
            _check_chain(records)
            _check_chips(records)
        self._check_answers()
        check_buy_ins(self._world.wallet.books, [record for record, _ in self.log])
        self._world.operator.check()
        self._check_times()
        self._check_turns(by_table)
        dealt = {record["event"]["seed"] for record, _ in self.log if record["event"]["type"] == "cards_dealt"}
        assert not dealt & self._lost_seeds, "a round was dealt from a seed that a lost history had published"

    def _show(self, text):
        record = read_record(text)
        _, before = self._tables.get(record.table_id, (None, None))
        self._tables[record.table_id] = record, advance(before, record)

    def _check_answers(self):
        references = Counter(record["event"].get("reference") for record, _ in self.log)
        assert all(count == 1 for name, count in references.items() if name), "a buy-in took effect twice"
        known = {record["hash"] for record, _ in self.log} | self._lost_hashes
        accepted = {key for [key] in self._world.sql("SELECT idempotency_key FROM commands WHERE events > 0")}
        for key, hashes in self._answers.items():
            assert known.issuperset(hashes or ()), "an acknowledged command is lost"
            assert hashes or key not in accepted, "a refused command took effect"

    def _check_times(self):
        cards_due = {}
        for record, committed_at in self.log:
            event, age = record["event"], committed_at - datetime.fromisoformat(record["occurred_at"])
            # It may have waited 4 s in its queue and 5 s for its commit. A slow answer can leave a clock 1.5 s out.
            assert -1.5 * SECOND <= age <= 10.5 * SECOND, f"a record is dated {age} before its commit"
            if event.get("beacon_round"):
                beacon = event["rules"]["beacon"]
                cards_due[record["table_id"]] = beacon["genesis_time"] + (event["beacon_round"] - 1) * beacon["period"]
            if event["type"] == "bet_placed" and record["table_id"] in cards_due:
                assert committed_at.timestamp() < cards_due[record["table_id"]], (
                    "a bet was taken on cards that were due"
                )

    def _check_turns(self, by_table):
        ends = {(table_id, before): (at, name) for table_id, before, at, name in self._world.sql(TURN_ENDS)}
        for table_id, version, deadline in self._timely_moves:
            # Only a top-up leaves the turn as it is.
            later = by_table[table_id][version:]
            next_in_turn = next((each for each in later if each["event"]["type"] != "chips_bought"), None)
            ended_at, name = ends.get((table_id, next_in_turn and next_in_turn["version"] - 1), (None, None))
            assert name != "time_out", f"a move that was in time was timed out at {table_id}, after version {version}"
            assert name != "restart_turn" or self._was_faulty(deadline, ended_at), "a move did not count, for no reason"
        for (table_id, before), (ended_at, name) in ends.items():
            if table_id in self._world.operator.table_ids:  # its orders end turns too
                continue
            if name != "deal" and not self._was_faulty(deadline := _deadline(by_table[table_id][:before]), ended_at):
                assert name == "time_out", "a turn began again although nothing was wrong"
                assert deadline <= ended_at <= deadline + 2 * SECOND, "a time-out came at the wrong time"
        self.counts |= Counter(name for _, name in ends.values()) + Counter(answers=len(self._answers))

    def _was_faulty(self, deadline, ended_at):
        """In the turn, or so shortly before that its effects may have lasted."""
        began = deadline - timedelta(seconds=self._world.TURN_SECONDS + 5)
        return any(start <= ended_at and began <= end for start, end in self.faulty_times)


def _check_chain(records):
    assert [record["version"] for record in records] == list(range(1, len(records) + 1))
    assert [record["previous_hash"] for record in records] == [None, *(record["hash"] for record in records[:-1])]


def _check_chips(records):
    """Each round's start states the whole table, which must hold what was brought to it."""
    brought = 0
    for event in (record["event"] for record in records):
        if event["type"] in ("player_joined", "chips_bought"):
            brought += event["chips"]
        elif event["type"] == "player_left":
            brought -= event["chips"]
        elif event["type"] == "round_started":
            assert event["bank"] + sum(seat["chips"] for seat in event["seats"]) == brought, "chips were made or lost"


def _deadline(records):
    """In the simulation's games, a turn begins with each command that is not a top-up."""
    began = next(record for record in reversed(records) if record["event"]["type"] != "chips_bought")
    return datetime.fromisoformat(began["occurred_at"]) + records[0]["event"]["rules"]["turn_seconds"] * SECOND
