"""Decide a signed refusal again. The operator must not refuse what the rules accept, nor give another reason."""

from collections.abc import Mapping
from datetime import datetime

import msgspec

from polish_bank.commands import COMMANDS_BY_NAME, BuyChips, Command, Join
from polish_bank.decide import refusal_of
from polish_bank.evolve import new_table
from polish_bank.findings import Finding
from polish_bank.receipts import Refused, SignedRefusal
from polish_bank.records import Record, timestamp
from polish_bank.rules import Rules
from polish_bank.table import Table

# What a request may have beside its command's own fields. A `join` has those when it came through `/v1/seats`.
_EXTRA_FIELDS = {"join": ("rules", "labels"), "buy_chips": ("stay",)}
_CANCELLABLE = "join", "buy_chips", "cash_out", "leave"

Stays = Mapping[str, str | None]  # by player: the `reference` of their latest `player_joined`


def check_refusal(refusal: SignedRefusal, record: Record, table: Table, stays: Stays | None = None) -> Finding | None:
    """`record` is the one that the refusal names, and `table` and `stays` are as that record's command left them.

    A round's evidence does not show how a stay began. Without `stays`, the operator's word for that is taken.
    """
    refused, version = refusal.refused, record.version
    try:
        command, at = _read(refused)
    except ValueError as error:
        return _unreadable(version, error)
    if not record.ends_command or at < record.occurred_at:
        return Finding("refusal", version, "A command was refused at a table that was not yet in that state.")
    if table.is_overdue(at):  # the service ends the turn first
        return Finding("refusal", version, "A command was refused after the deadline, on the turn that had ended.")
    if command is None:
        return None
    if refused.if_match is not None and version not in refused.if_match:
        return _compare(refused, "version_mismatch", version)
    if isinstance(command, BuyChips) and "stay" in refused.request and table.seat_of(command.player):
        is_wrong = (
            refused.code == "wrong_stay" if stays is None else stays.get(command.player) != refused.request["stay"]
        )
        if is_wrong:
            return _compare(refused, "wrong_stay", version)
    due = refusal_of(table, command, at)
    return _compare(refused, due.code if due else None, version)


def check_refusal_at_no_table(refusal: SignedRefusal) -> Finding | None:
    """`/v1/seats` opens no table for a player whom an empty one would refuse. A cancellation needs no table either."""
    refused = refusal.refused
    try:
        join, at = _read(refused)
        if not isinstance(join, Join | None) or (refusal.version, refusal.hash) != (None, None):
            raise ValueError("only a `join` can be refused at no table")
        if join is None:
            return None
        table = new_table("", msgspec.convert(refused.request.get("rules"), Rules), at)
    except ValueError as error:
        return _unreadable(0, error)
    due = refusal_of(table, join, at)
    return _compare(refused, due.code if due else None, 0)


def _read(refused: Refused) -> tuple[Command | None, datetime]:
    """The command is None for a cancellation, which refuses no move: its request is only the path of one."""
    if refused.command not in COMMANDS_BY_NAME:
        raise ValueError(f"there is no command {refused.command[:40]!a}")
    at = msgspec.convert(refused.occurred_at, datetime)
    if not refused.occurred_at.endswith("Z") or timestamp(at) != refused.occurred_at:
        raise ValueError("`occurred_at` is not UTC with three decimals")
    if refused.code == "cancelled" and refused.command in _CANCELLABLE and refused.request.keys() == {"path"}:
        return None, at
    extra = _EXTRA_FIELDS.get(refused.command, ())
    fields = {name: value for name, value in refused.request.items() if name not in extra}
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
