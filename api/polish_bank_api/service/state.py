"""A table as the service holds it, and one step from there: a decided command, sealed and signed. No I/O."""

from collections.abc import Sequence
from datetime import datetime

from msgspec import Struct

from polish_bank import Command, Event, Refusal, Rules, Table, fold, new_table, read_record, replay
from polish_bank.commands import COMMAND_NAMES
from polish_bank.events import RoundStarted, TableCreated, event_type
from polish_bank.receipts import Signer
from polish_bank.records import Head, Record, advance, canonical_json, seal
from polish_bank_api.errors import ProblemError
from polish_bank_api.store.append import CREATION_SCOPE, Entry
from polish_bank_api.store.derived import derive


class State(Struct, frozen=True):
    table: Table
    labels: dict[str, str]
    head: Head
    occurred_at: datetime  # of the head
    fold_from: int
    ends_command: bool = True  # only a stream sees a table in the middle of one


class Caller(Struct, frozen=True):
    """Who asks. The clock has no name, and neither it nor the command line has an API key."""

    name: str | None
    key_id: str | None = None
    idempotency_key: str | None = None


class Step(Struct, frozen=True):
    """What a command comes to, if the log takes its entry."""

    entry: Entry
    records: list[bytes]
    after: State
    lost_seed: str | None = None  # the `seed_ref` of a round that it voids for want of the key


CLOCK = Caller(None)


def load(table_id: str, stored: Sequence[bytes], *, whole_commands: bool = True) -> State:
    """Fold `table_created` and the records from the latest `round_started`."""
    if not stored:
        raise table_not_found()
    try:
        records = [read_record(record) for record in stored]
        while whole_commands and not records[-1].ends_command:
            records.pop()
        created, last = records[0].event, records[-1]
        if len(records) > 1 and isinstance(records[1].event, RoundStarted):
            del records[0]
        if not isinstance(created, TableCreated) or last.version - records[0].version != len(records) - 1:
            raise ValueError("records are missing")
        return _state_at(last, replay(records), created.labels, records[0].version)
    except (ValueError, IndexError) as error:
        raise unreadable(table_id, error) from None


def follow(table_id: str, before: State | None, stored: bytes) -> State:
    """The state after one more stored record."""
    if before is None:
        return load(table_id, [stored])
    try:
        record = read_record(stored)
    except ValueError as error:
        raise unreadable(table_id, error) from None
    fold_from = record.version if isinstance(record.event, RoundStarted) else before.fold_from
    return _state_at(record, advance(before.table, record), before.labels, fold_from)


def _state_at(record: Record, table: Table, labels: dict[str, str], fold_from: int) -> State:
    head = Head(table.id, record.version, record.hash)
    return State(table, labels, head, record.occurred_at, fold_from, record.ends_command)


def table_not_found() -> ProblemError:
    return ProblemError("table_not_found", "There is no table with that id.")


def unreadable(table_id: str, error: Exception) -> ProblemError:
    detail = f"The history of table {table_id} cannot be folded ({error}). Its operator should run an audit."
    return ProblemError("table_unreadable", detail)


def create(
    table_id: str, rules: Rules, labels: dict[str, str], request: object, caller: Caller, now: datetime, signer: Signer
) -> Step:
    before = State(new_table(table_id, rules, now), labels, Head(table_id), now, 1)
    entry = _entry(before, "create_table", request, caller, now, CREATION_SCOPE)
    return _accept(before, entry, [TableCreated(rules, labels)], signer)


def step(
    before: State, command: Command, decided: Sequence[Event] | Refusal, caller: Caller, now: datetime, signer: Signer
) -> Step:
    """A decided command, ready for the log. A refusal is a step too, since the log keeps it."""
    request = {name: value for name in command.__struct_fields__ if (value := getattr(command, name)) is not None}
    entry = _entry(before, COMMAND_NAMES[type(command)], request, caller, now, before.table.id)
    entry.player, entry.reference = request.get("player"), request.get("reference")
    if isinstance(decided, Refusal):
        entry.code, entry.detail = decided.code, decided.detail
        return Step(entry, [], before)
    return _accept(before, entry, decided, signer)


def _entry(before: State, name: str, request: object, caller: Caller, now: datetime, key_scope: str) -> Entry:
    return Entry(
        table_id=before.head.table_id,
        expected_hash=before.head.hash,
        key_id=caller.key_id,
        occurred_at=now,
        version=before.head.version,
        name=name,
        actor=caller.name,
        request=canonical_json(request).decode(),
        key_scope=None if caller.idempotency_key is None else key_scope,
        idempotency_key=caller.idempotency_key,
        records=[],
    )


def _accept(before: State, entry: Entry, events: Sequence[Event], signer: Signer) -> Step:
    now = entry.occurred_at
    records, head = seal(before.head, events, now, entry.actor)
    table = fold(before.table, events, now)
    entry.version = head.version
    entry.fold_from = fold_from = head.version if isinstance(events[0], RoundStarted) else before.fold_from
    entry.records = [record.decode() for record in records]
    entry.types = [event_type(event) for event in events]
    entry.receipt = signer.sign(head)
    entry.derived = derive(before.table, events, table, head.version, before.labels)
    return Step(entry, records, State(table, before.labels, head, now, fold_from))
