"""Decide a signed refusal again. The operator must not refuse what the rules accept, nor give another reason."""

from datetime import datetime

import msgspec

from polish_bank.commands import COMMANDS_BY_NAME, Command, Join
from polish_bank.decide import refusal_of
from polish_bank.evolve import new_table
from polish_bank.findings import Finding
from polish_bank.receipts import Refused, SignedRefusal
from polish_bank.records import Record, timestamp
from polish_bank.rules import Rules
from polish_bank.table import Table

_TERMS = ("rules", "labels")  # which a `join` through `/v1/seats` has beside its own fields


def check_refusal(refusal: SignedRefusal, record: Record, table: Table) -> Finding | None:
    """`record` is the one that the refusal names, and `table` is as that record's command left it."""
    refused, version = refusal.refused, record.version
    try:
        command, at = _read(refused)
    except ValueError as error:
        return _unreadable(version, error)
    if not record.ends_command or at < record.occurred_at:
        return Finding("refusal", version, "A command was refused at a table that was not yet in that state.")
    if table.is_overdue(at):  # the service ends the turn first
        return Finding("refusal", version, "A command was refused after the deadline, on the turn that had ended.")
    if refused.if_match is not None and version not in refused.if_match:
        return _compare(refused, "version_mismatch", version)
    due = refusal_of(table, command, at)
    return _compare(refused, due.code if due else None, version)


def check_refusal_at_no_table(refusal: SignedRefusal) -> Finding | None:
    """`/v1/seats` opens no table for a player whom an empty one would refuse."""
    refused = refusal.refused
    try:
        join, at = _read(refused)
        if not isinstance(join, Join) or (refusal.version, refusal.hash) != (None, None):
            raise ValueError("only a `join` can be refused at no table")
        table = new_table("", msgspec.convert(refused.request.get("rules"), Rules), at)
    except ValueError as error:
        return _unreadable(0, error)
    due = refusal_of(table, join, at)
    return _compare(refused, due.code if due else None, 0)


def _read(refused: Refused) -> tuple[Command, datetime]:
    if refused.command not in COMMANDS_BY_NAME:
        raise ValueError(f"there is no command {refused.command[:40]!a}")
    at = msgspec.convert(refused.occurred_at, datetime)
    if not refused.occurred_at.endswith("Z") or timestamp(at) != refused.occurred_at:
        raise ValueError("`occurred_at` is not UTC with three decimals")
    terms = _TERMS if refused.command == "join" else ()
    fields = {name: value for name, value in refused.request.items() if name not in terms}
    return msgspec.convert(fields, COMMANDS_BY_NAME[refused.command]), at


def _unreadable(version: int, error: ValueError) -> Finding:
    return Finding("refusal", version, f"A signed refusal is of no request that the service takes: {error}.")


def _compare(refused: Refused, due: str | None, version: int) -> Finding | None:
    if due == refused.code:
        return None
    if due is None:
        message = f"The operator refused a command ({refused.command}) that the rules accept."
        return Finding("refusal", version, message, refused.code, "accepted")
    return Finding(
        "refusal", version, f"The operator refused a command ({refused.command}) for a false reason.", refused.code, due
    )
