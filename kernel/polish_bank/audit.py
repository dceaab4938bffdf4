"""Check a table's history without trusting whoever wrote it.

Hashes and receipts show that the records are the ones the operator signed. They cannot show that the
operator was honest, so each command is also decided again, and must give the very events recorded.
"""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import zip_longest
from typing import Any

import msgspec
from msgspec import UNSET, Struct

from polish_bank import commands, events
from polish_bank.decide import decide
from polish_bank.events import EVENT_TYPES, Event, event_type
from polish_bank.evolve import begin, fold
from polish_bank.findings import Finding, FindingCode
from polish_bank.games import require_known_game, rulebook_of
from polish_bank.receipts import PublicKeys, UnknownKeyError, claim_of, open_receipt
from polish_bank.records import Head, Intact, Record, record_hash, timestamp
from polish_bank.refusals import Refusal
from polish_bank.rules import Rules
from polish_bank.shuffle import commitment
from polish_bank.table import Table

RawRecord = dict[str, Any]  # as parsed, with any fields that a later release added: the hash covers them too


class UnknownEventError(ValueError):
    """The operator has signed an event from a later release. Nothing can be said about the history from there on."""

    def __init__(self, type: str) -> None:
        super().__init__(f"this verifier is too old to know the event {type[:40]!a}")
        self.type = type


class Auditor:
    """Checks one table's commands in order, in constant memory.

    After a break in the rules `table` is None, and only hashes and receipts are checked until the next
    `round_started` states the position anew. So one lie gives one finding.
    """

    def __init__(self, keys: PublicKeys) -> None:
        self._keys = keys
        self.unknown_keys: dict[str, int] = {}  # that receipts name and `keys` lacks, each with its first version
        self._last: Record | None = None
        self._first = True
        self.table: Table | None = None
        self.rules: Rules | None = None  # as the history first stated them
        self.records: list[Record] = []  # the latest command's, if they could be read
        self.command: commands.Command | None = None  # that command, if it was decided again

    def check(self, raw_records: Sequence[RawRecord | Intact], receipt: str | None) -> list[Finding]:
        """Check the records of the next command, and its receipt.

        The first command may raise `UnknownGameError`, and any may raise `UnknownEventError`.
        """
        first, self._first = self._first, False
        if first:
            require_known_game(raw_records[0])
        findings: list[Finding] = []
        self.records, self.command = [], None
        for place, raw in enumerate(raw_records):
            if isinstance(raw, Intact):
                record, hash = raw.record, raw.record.hash
            else:
                try:
                    record, hash = _read(raw)
                except (ValueError, RecursionError, OverflowError) as error:
                    version = raw["version"] if type(raw.get("version")) is int else 0
                    self._last, self.table, self.records = None, None, []
                    unknown = _unknown_type(raw)
                    if unknown is not None and not findings and _is_signed(raw_records[place:], receipt, self._keys):
                        raise UnknownEventError(unknown) from None
                    return [*findings, Finding("malformed", version, f"The record cannot be read: {error}.")]
            findings += _check_link(self._last, record, hash)
            self.records.append(record)
            self._last = record
        try:
            findings += _check_receipt(self.records[-1], receipt, self._keys)
        except UnknownKeyError as error:
            self.unknown_keys.setdefault(error.kid, self.records[-1].version)

        opening, table, self.table = self.records[0], self.table, None
        self.rules = self.rules or getattr(opening.event, "rules", None)
        if table is not None:
            self.command, broken = _check_rules(table, self.records)
        elif first or isinstance(opening.event, events.RoundStarted):
            broken = _check_opening(self.records)
            table = None if broken else begin(opening.table_id, opening.event, opening.occurred_at)
        else:
            return findings
        if broken:
            return [*findings, broken]
        if table is not None:
            self.table = fold(table, [record.event for record in self.records], opening.occurred_at)
        return findings


def _read(raw: RawRecord) -> tuple[Record, str]:
    record = msgspec.convert(raw, Record)
    if timestamp(record.occurred_at) != raw["occurred_at"]:
        raise ValueError("`occurred_at` is not UTC with three decimals")
    rules = getattr(record.event, "rules", None)
    if rules is not None:
        stated, in_force = raw["event"]["rules"], msgspec.to_builtins(rules)
        # A stored `rules` states everything, so that no reader need know the defaults.
        if any(name not in stated or (stated[name] is None) != (value is None) for name, value in in_force.items()):
            raise ValueError("`rules` lacks a field")
    return record, true_hash(raw)


def _unknown_type(raw: RawRecord) -> str | None:
    match raw:
        case {"event": {"type": str(type)}} if type not in EVENT_TYPES:
            return type
    return None


def _is_signed(raw_records: Sequence[RawRecord | Intact], receipt: str | None, keys: PublicKeys) -> bool:
    """Whether the receipt covers all of these records, whatever they say. An unknown key may be a later one."""
    try:
        covered = claim_of(receipt or "").hash
        with suppress(UnknownKeyError):
            open_receipt(receipt or "", keys)
        for raw in reversed(raw_records):
            if isinstance(raw, Intact) and raw.record.hash == covered:
                covered = raw.record.previous_hash
            elif not isinstance(raw, Intact) and raw.get("hash") == true_hash(raw) == covered:
                covered = raw.get("previous_hash")
            else:
                return False
    except (ValueError, RecursionError, OverflowError):
        return False
    return True


def true_hash(raw: RawRecord) -> str:
    return record_hash({name: value for name, value in raw.items() if name != "hash"})


def _check_link(last: Record | None, record: Record, hash: str) -> Iterator[Finding]:
    version = record.version
    if record.hash != hash:
        yield Finding("hash", version, "The record was changed after it was hashed.", record.hash, hash)
    if last is None:
        return
    follows = (record.table_id, version, record.previous_hash)
    expected = (last.table_id, last.version + 1, last.hash)
    if follows != expected:
        yield Finding("chain", version, f"The record does not follow version {last.version}.", follows, expected)
    if record.occurred_at < last.occurred_at:
        due = f"{timestamp(last.occurred_at)} or later"
        yield Finding("time", version, "Time goes backwards.", recorded=timestamp(record.occurred_at), expected=due)
    if not last.ends_command and (record.occurred_at, record.actor) != (last.occurred_at, last.actor):
        yield Finding("chain", version, "The records of one command differ in time or actor.")


def _check_receipt(record: Record, receipt: str | None, keys: PublicKeys) -> Iterator[Finding]:
    version = record.version
    if not record.ends_command:
        yield Finding("chain", version, "The history stops in the middle of a command.")
    elif receipt is None:
        yield Finding("receipt", version, "The command has no receipt.")
    else:
        head = Head(record.table_id, version, record.hash)
        try:
            signed = open_receipt(receipt, keys, expected=head)
        except UnknownKeyError:
            raise
        except ValueError as error:
            yield Finding("receipt", version, f"The command's receipt {error}.")
        else:
            if signed != head:
                yield Finding("receipt", version, "The command's receipt is for another record.", signed, head)


def _check_opening(records: list[Record]) -> Finding | None:
    """The position that a history opens with cannot be proved, but it must at least be possible."""
    record = records[0]
    event, version = record.event, record.version
    if len(records) > 1 or not isinstance(event, events.TableCreated | events.RoundStarted):
        return Finding("chain", version, "The history does not begin with table_created or round_started.")
    created = isinstance(event, events.TableCreated)
    if (version == 1) != created or (record.previous_hash is None) != created:
        return Finding("chain", version, "Only table_created is version 1, and only it has no previous hash.")
    if isinstance(event, events.TableCreated):
        return None
    table = begin(record.table_id, event, record.occurred_at)
    with suppress(OverflowError):  # at the end of time
        if rulebook_of(table.rules).can_open_with(table, event):
            return None
    return Finding("position", version, "The round opens with an impossible position.", event)


def _check_rules(table: Table, records: list[Record]) -> tuple[commands.Command | None, Finding | None]:
    """The command that gave these records, or else what is wrong with them."""
    first = records[0]
    seeds = _RecordedSeeds([record.event for record in records])
    for record in records:
        seed = getattr(record.event, "seed", None)
        if seed is not None and table.commitment is not None and _commitment(seed) != table.commitment:
            message = "The seed is not the one committed to before the bets. These are the SHA-256 values."
            return None, Finding("seed", record.version, message, _commitment(seed), table.commitment)
    try:
        command = command_of(table, records)
        decided = decide(table, command, first.occurred_at, seeds)
    except (ValueError, OverflowError) as error:
        return None, Finding("illegal_command", first.version, f"No command gives this event: {error}.", first.event)
    if isinstance(decided, Refusal):
        return None, _refused(table, first, decided)
    for offset, (recorded, expected) in enumerate(zip_longest(seeds.recorded, decided)):
        if recorded != expected:
            return None, _difference(first.version + min(offset, len(records) - 1), recorded, expected)
    return command, None


def command_of(table: Table, records: Sequence[Record]) -> commands.Command:
    """The only command that could have given these records at this table."""
    rulebook = rulebook_of(table.rules)
    if records[0].actor is not None:
        return rulebook.recognise(table, [record.event for record in records])
    match first := records[0].event:
        case events.TurnRestarted():
            return commands.RestartTurn()
        case events.CardsDealt() if commands.Deal in rulebook.guards:
            return commands.Deal(round=first.round, beacon_signature=first.beacon_signature or "")
    return commands.TimeOut()


def _refused(table: Table, record: Record, refusal: Refusal) -> Finding:
    version, at = record.version, timestamp(record.occurred_at)
    is_restart = record.actor is None and isinstance(record.event, events.TurnRestarted)
    due = table.deadline if is_restart else table.due_at
    deadline = due and timestamp(due)
    if refusal.code == "time_out_not_due":
        return Finding("early_time_out", version, "The clock acted before the deadline.", at, deadline or "no deadline")
    if refusal.code == "time_out_due":
        return Finding("missed_time_out", version, "A command was taken after the deadline.", at, f"before {deadline}")
    if refusal.code == "bad_signature":
        message = f"The cards were not dealt from the beacon's signature of its round {table.beacon_round}."
        return Finding("seed", version, message, getattr(record.event, "beacon_signature", None) or None)
    message = f"The rules refuse this command. {refusal.detail}"
    return Finding("illegal_command", version, message, record.event, refusal.code)


_FIELD_CODES: dict[str, FindingCode] = {
    "cutter": "cutter",
    "seed": "seed",
    "banker_card": "cards",
    "punter_cards": "cards",
    "winner": "winner",
    "payouts": "payouts",
    "bank": "bank",
}


def _difference(version: int, recorded: Event | None, expected: Event | None) -> Finding:
    handover = isinstance(recorded, events.BankHandedOver) or isinstance(expected, events.BankHandedOver)
    if recorded is None or expected is None or type(recorded) is not type(expected):
        has, gives = (event_type(event) if event else "nothing more" for event in (recorded, expected))
        message = f"The record has {has} where the rules give {gives}."
        return Finding("handover" if handover else "event", version, message, recorded, expected)
    field = next(name for name in expected.__struct_fields__ if getattr(recorded, name) != getattr(expected, name))
    code: FindingCode = "handover" if handover else _FIELD_CODES.get(field, "event")
    if isinstance(expected, events.RoundStarted):
        code = "position"
    message = f"{event_type(expected)} has the wrong {field}."
    found, due = (getattr(event, field) for event in (recorded, expected))
    return Finding(code, version, message, None if found is UNSET else found, None if due is UNSET else due)


def _commitment(seed: str) -> str | None:
    return commitment(bytes.fromhex(seed)) if re.fullmatch("[0-9a-f]{64}", seed) else None


class _RecordedSeeds(Struct, frozen=True):
    """Gives `decide` the commitment and the seed that one command's events published."""

    recorded: list[Event]

    def commit(self, table_id: str, round: int) -> tuple[str, str]:
        started = next(event for event in self.recorded if isinstance(event, events.RoundStarted))
        if started.commitment is UNSET or started.seed_ref is UNSET:
            raise ValueError("round_started commits to no seed")
        return started.commitment, started.seed_ref

    def reveal(self, table_id: str, round: int, seed_ref: str) -> bytes | None:
        seeds = (event.seed for event in self.recorded if isinstance(event, events.CardsDealt | events.RoundVoided))
        return next((bytes.fromhex(seed) for seed in seeds if seed is not None), None)
