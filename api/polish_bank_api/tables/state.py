"""A table as the service holds it, and one step from there: a decided command, sealed and signed. No I/O."""

from collections.abc import Sequence
from datetime import datetime

from msgspec import Struct

from polish_bank import Command, Event, Refusal, Rules, Table, fold, new_table, read_record
from polish_bank.commands import COMMAND_NAMES
from polish_bank.events import RoundStarted, TableCreated, event_type
from polish_bank.receipts import Signer
from polish_bank.records import Head, Record, advance, canonical_json, seal
from polish_bank_api.errors import ProblemError
from polish_bank_api.log.append import CREATION_SCOPE, Entry
from polish_bank_api.log.idempotency import other_spelling
from polish_bank_api.tables.lookups import derive_all
from polish_bank_api.tables.lookups_contract import Applied


class State(Struct, frozen=True):
    table: Table
    labels: dict[str, str]
    head: Head
    occurred_at: datetime  # of the head
    fold_from: int  # the version of the latest round_started, or else 1
    round_started_at: datetime  # the time of that record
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


def read(table_id: str, stored: Sequence[bytes]) -> list[Record]:
    try:
        return [read_record(record) for record in stored]
    except ValueError as error:
        raise unreadable(table_id, error) from None


def follow(table_id: str, before: State | None, records: Sequence[Record]) -> State:
    """The state after more records. A fold starts at `table_created`, and may skip to any `round_started`."""
    if before is None:
        created, *records = records
        if not isinstance(created.event, TableCreated):
            raise unreadable(table_id, ValueError("records are missing"))
        before = _state_at(created, advance(None, created), created.event.labels, created.version, created.occurred_at)
    table, version = before.table, before.head.version
    fold_from, round_started_at = before.fold_from, before.round_started_at
    for record in records:
        if isinstance(record.event, RoundStarted):
            fold_from, round_started_at = record.version, record.occurred_at
        elif record.version != version + 1:
            raise unreadable(table_id, ValueError("records are missing"))
        table, version = advance(table, record), record.version
    return _state_at(records[-1], table, before.labels, fold_from, round_started_at) if records else before


def _state_at(
    record: Record, table: Table, labels: dict[str, str], fold_from: int, round_started_at: datetime
) -> State:
    return State(
        table=table,
        labels=labels,
        head=Head(table_id=table.id, version=record.version, hash=record.hash),
        occurred_at=record.occurred_at,
        fold_from=fold_from,
        round_started_at=round_started_at,
        ends_command=record.ends_command,
    )


def table_not_found() -> ProblemError:
    return ProblemError("table_not_found", "There is no table with that id.")


def unreadable(table_id: str, error: Exception) -> ProblemError:
    detail = f"The history of table {table_id} cannot be folded ({error}). Its operator should run an audit."
    return ProblemError("table_unreadable", detail)


def create(
    table_id: str, rules: Rules, labels: dict[str, str], request: object, caller: Caller, now: datetime, signer: Signer
) -> Step:
    before = State(
        table=new_table(table_id, rules, now),
        labels=labels,
        head=Head(table_id),
        occurred_at=now,
        fold_from=1,
        round_started_at=now,
    )
    entry = _entry(before, "create_table", request, caller, now, CREATION_SCOPE)
    return _accept(before, entry, [TableCreated(rules=rules, labels=labels)], signer)


def step(
    before: State, command: Command, decided: Sequence[Event] | Refusal, caller: Caller, now: datetime, signer: Signer
) -> Step:
    """A decided command, ready for the log. A refusal is a step too, since the log keeps it."""
    request = {name: value for name in command.__struct_fields__ if (value := getattr(command, name)) is not None}
    entry = _entry(before, COMMAND_NAMES[type(command)], request, caller, now, before.table.id)
    entry.player, entry.reference = request.get("player"), request.get("reference")
    if isinstance(decided, Refusal):
        entry.code, entry.detail = decided.code, decided.detail
        return Step(entry=entry, records=[], after=before)
    return _accept(before, entry, decided, signer)


def _entry(before: State, name: str, request: object, caller: Caller, now: datetime, key_scope: str) -> Entry:
    return Entry(
        table_id=before.head.table_id,
        expected_hash=before.head.hash,
        key_id=caller.key_id,
        open_round_version=before.fold_from if before.table.round_is_open else None,
        occurred_at=now,
        version=before.head.version,
        name=name,
        actor=caller.name,
        request=canonical_json(request).decode(),
        key_scope=None if caller.idempotency_key is None else key_scope,
        idempotency_key=caller.idempotency_key,
        other_spelling=caller.idempotency_key and other_spelling(caller.idempotency_key),
        records=[],
    )


def _accept(before: State, entry: Entry, events: Sequence[Event], signer: Signer) -> Step:
    now = entry.occurred_at
    records, head = seal(before.head, events, now, entry.actor)
    table = fold(before.table, events, now)
    entry.version = head.version
    starts_round = isinstance(events[0], RoundStarted)
    fold_from, round_started_at = (head.version, now) if starts_round else (before.fold_from, before.round_started_at)
    entry.fold_from = fold_from
    entry.records = [record.decode() for record in records]
    entry.types = [event_type(event) for event in events]
    entry.receipt = signer.sign(head)
    entry.derived = derive_all(
        Applied(
            before=before.table if before.head.version else None,
            events=events,
            after=table,
            version=head.version,
            labels=before.labels,
            round_started_at=round_started_at,
        )
    )
    after = State(
        table=table,
        labels=before.labels,
        head=head,
        occurred_at=now,
        fold_from=fold_from,
        round_started_at=round_started_at,
    )
    return Step(entry=entry, records=records, after=after)
