"""Seed keys that are said to be lost. A lost key publishes no more seeds, at any table."""

from collections.abc import Iterable

from polish_bank.events import CardsDealt, RoundVoided
from polish_bank.findings import Finding
from polish_bank.records import Record
from polish_bank.shuffle import seed_key_id
from polish_bank.table import Table


class SeedKeyUses:
    """At one table: the version at which each key was first said to be lost, and at which it last gave a seed."""

    def __init__(self) -> None:
        self.first_lost: dict[str, int] = {}
        self.last_published: dict[str, int] = {}

    def note(self, before: Table | None, records: Iterable[Record]) -> None:
        """Take in one command."""
        if before is None or before.seed_ref is None:
            return
        for record in records:
            if isinstance(record.event, CardsDealt | RoundVoided):
                if record.event.seed is None:
                    self.first_lost.setdefault(seed_key_id(before.seed_ref), record.version)
                else:
                    self.last_published[seed_key_id(before.seed_ref)] = record.version

    def findings(self) -> list[Finding]:
        return [false_loss(lost) for key, lost in self.first_lost.items() if self.last_published.get(key, 0) > lost]


def false_loss(version: int) -> Finding:
    return Finding(
        "seed", version, "The seed's key is said to be lost, but a later record publishes a seed of that key."
    )
