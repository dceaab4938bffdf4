"""One step from a table's state: a decided command, sealed and signed. No I/O."""

from collections.abc import Sequence
from datetime import datetime

from msgspec import Struct

from polish_bank import Command, Event, Refusal, fold, new_table
from polish_bank.commands import COMMAND_NAMES
from polish_bank.events import RoundStarted, TableCreated, event_type
from polish_bank.receipts import Signer
from polish_bank.records import Head, canonical_json, seal
from polish_bank_api.access.callers import Caller
from polish_bank_api.errors import ProblemError
from polish_bank_api.log import table_rows
from polish_bank_api.log.append import NO_TABLE, Entry
from polish_bank_api.log.commands import Asked
from polish_bank_api.tables.state import State


class Step(Struct, frozen=True):
    """What a command comes to, if the log takes its entry."""

    entry: Entry
    records: list[bytes]
    after: State
    lost_seed: str | None = None  # the `seed_ref` of a round that it voids for want of the key


def asked_for(table_id: str, command: Command) -> Asked:
    request = {name: value for name in command.__struct_fields__ if (value := getattr(command, name)) is not None}
    return Asked(name=COMMAND_NAMES[type(command)], request=canonical_json(request).decode(), key_scope=table_id)


def asked_at_no_table(name: str, request: object) -> Asked:
    return Asked(name=name, request=canonical_json(request).decode(), key_scope=NO_TABLE)


def create(table_id: str, terms: TableCreated, request: object, caller: Caller, now: datetime, signer: Signer) -> Step:
    before = State(
        table=new_table(table_id, terms.rules, now),
        labels=terms.labels,
        head=Head(table_id),
        occurred_at=now,
        fold_from=1,
    )
    entry = _entry(before, asked_at_no_table("create_table", request), caller, now)
    return _accept(before, entry, [terms], signer)


def step(
    before: State,
    command: Command,
    decided: Sequence[Event] | Refusal | ProblemError,
    caller: Caller,
    now: datetime,
    signer: Signer,
    asked: Asked | None = None,
) -> Step:
    """A decided command, ready for the log. A refusal is a step too, since the log keeps it.

    `asked` is the request, if that was for more than the command.
    """
    entry = _entry(before, asked or asked_for(before.table.id, command), caller, now)
    entry.player, entry.reference = getattr(command, "player", None), getattr(command, "reference", None)
    if isinstance(decided, Refusal | ProblemError):
        entry.code, entry.detail = decided.code, decided.detail
        return Step(entry=entry, records=[], after=before)
    return _accept(before, entry, decided, signer)


def _entry(before: State, asked: Asked, caller: Caller, now: datetime) -> Entry:
    return Entry(
        table_id=before.head.table_id,
        expected_hash=before.head.hash,
        key_id=caller.key_id,
        by_token=caller.player is not None,
        open_round_version=before.fold_from
        if before.table.commitment
        else None,  # a restore can expose only a secret seed
        occurred_at=now,
        version=before.head.version,
        name=asked.name,
        actor=caller.name,
        request=asked.request,
        key_scope=None if caller.idempotency_key is None else asked.key_scope,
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
    if not before.head.version or table_rows.must_be_stored(before.table, table):
        entry.table_row = table_rows.row_of(table, before.labels)
    after = State(table=table, labels=before.labels, head=head, occurred_at=now, fold_from=fold_from)
    return Step(entry=entry, records=records, after=after)
