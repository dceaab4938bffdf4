"""What a verifier reports when something cannot be right."""

from typing import Literal

from msgspec import Struct

FindingCode = Literal[
    "malformed",
    "hash",
    "chain",
    "time",
    "receipt",
    "kept_receipt",
    "refusal",
    "position",
    "illegal_command",
    "early_time_out",
    "missed_time_out",
    "cutter",
    "seed",
    "cards",
    "winner",
    "payouts",
    "bank",
    "handover",
    "event",
    "derived",
    "dataset",
    "checkpoint",
]


class Finding(Struct, frozen=True):
    """Something in the record that cannot be right."""

    code: FindingCode
    version: int
    message: str
    recorded: object = None
    expected: object = None
