"""A decided command as the log takes it: its events sealed into records, and the last of them signed. No I/O."""

from collections.abc import Sequence
from datetime import datetime

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from polish_bank import Command, Event, Refusal, Rules, TableCreated, fold, new_table
from polish_bank.commands import COMMAND_NAMES
from polish_bank.events import event_type
from polish_bank.receipts import Refused, SignedRefusal, Signer
from polish_bank.records import Head, canonical_json, seal, timestamp
from polish_bank_api.access.callers import Caller
from polish_bank_api.errors import ProblemError
from polish_bank_api.log import receipts, table_rows
from polish_bank_api.log.commands import Asked
from polish_bank_api.log.entries import HEAD_OF_NO_TABLE, NO_TABLE, Entry
from polish_bank_api.play.answers import Accepted
from polish_bank_api.play.requests import Cancel
from polish_bank_api.tables.state import State, fold_start

_ANY_TERMS = TableCreated(Rules(deposit=2), labels={})


class Step(Struct, frozen=True):
    """What a command comes to, if the log takes its entry."""

    entry: Entry
    answer: Accepted | ProblemError
    after: State


def asked_for(table_id: str, command: Command, stay: str | None = None) -> Asked:
    request = {name: value for name in command.__struct_fields__ if (value := getattr(command, name)) is not None}
    if stay is not None:
        request["stay"] = stay
    return Asked(name=COMMAND_NAMES[type(command)], request=canonical_json(request).decode(), key_scope=table_id)


def asked_at_no_table(name: str, request: object) -> Asked:
    return Asked(name=name, request=canonical_json(request).decode(), key_scope=NO_TABLE)


def before_creation(table_id: str, terms: TableCreated, at: datetime) -> State:
    table = new_table(table_id, terms.rules, at)
    return State(table=table, labels=terms.labels, head=Head(table_id), occurred_at=at, fold_from=1)


def at_no_table(at: datetime, terms: TableCreated = _ANY_TERMS) -> State:
    """An empty table that is never stored, for a refusal that belongs to no real one."""
    return replace(before_creation(NO_TABLE, terms, at), head=HEAD_OF_NO_TABLE)


def step(
    before: State,
    command: Command | TableCreated | Cancel,
    decided: Sequence[Event] | Refusal | ProblemError,
    *,
    caller: Caller,
    at: datetime,
    signer: Signer,
    asked: Asked,
    note: str | None = None,
    place: int = 0,
    pause_changes: int | None = None,
    expires_at: float | None = None,
    secret_round_version: int | None = None,
    lost_seed_key: str | None = None,
    opened_for: str | None = None,
) -> Step:
    """A refusal is a step too, since the log keeps it. `Entry` describes the arguments from `place` on."""
    refusal = None
    events: Sequence[Event] = ()
    if isinstance(decided, Refusal | ProblemError):
        signed = signer.sign(_signed_refusal(before.head, decided.code, asked, caller, at))
        refusal = ProblemError(decided.code, decided.detail, refusal=signed)
    else:
        events = decided
    records, head = seal(before.head, events, at, caller.name)
    folds_from, fold_from = [], before.fold_from
    for version, event in enumerate(events, before.head.version + 1):
        folds_from.append(fold_from := fold_start(event, version, fold_from))
    after, controls = before, before.controls
    if events:
        after = State(fold(before.table, events, at), before.labels, head, at, fold_from, controls=controls)
    answer = refusal or Accepted(records=records, state=after, receipt=signer.sign(head))
    has_new_row = events and (not before.head.version or table_rows.must_be_stored(before.table, after.table))
    entry = Entry(
        table_id=before.head.table_id,
        expected_hash=before.head.hash,
        place=place,
        pause_changes=pause_changes,
        drained_after=controls.drained_after,
        barred_round=controls.barred_round,
        expires_at=expires_at,
        secret_round_version=secret_round_version,
        lost_seed_key=lost_seed_key,
        opened_for=opened_for,
        key_id=caller.key_id,
        by_token=caller.player is not None,
        token_stamp=caller.token_stamp,
        occurred_at=at,
        version=after.head.version,
        name=asked.name,
        actor=caller.name,
        request=asked.request,
        player=getattr(command, "player", None),
        reference=getattr(command, "reference", None),
        key_scope=None if caller.idempotency_key is None else asked.key_scope,
        idempotency_key=caller.idempotency_key,
        code=refusal.code if refusal else None,
        detail=refusal.detail if refusal else note,
        refusal=refusal.refusal if refusal else None,
        records=records,
        types=[event_type(event) for event in events],
        folds_from=folds_from,
        receipt=receipts.shortened(answer.receipt, signer.kid) if isinstance(answer, Accepted) else None,
        table_row=table_rows.row_of(after.table, after.labels) if has_new_row else None,
    )
    return Step(entry, answer, after)


def _signed_refusal(head: Head, code: str, asked: Asked, caller: Caller, at: datetime) -> SignedRefusal:
    refused = Refused(
        command=asked.name,
        request=msgspec.json.decode(asked.request),
        code=code,
        occurred_at=timestamp(at),
        actor=caller.name,
        idempotency_key=caller.idempotency_key,
        if_match=None if caller.at_versions is None else sorted(caller.at_versions),
    )
    if head == HEAD_OF_NO_TABLE:
        return SignedRefusal(table_id=None, version=None, hash=None, refused=refused)
    return SignedRefusal(table_id=head.table_id, version=head.version, hash=head.hash, refused=refused)
