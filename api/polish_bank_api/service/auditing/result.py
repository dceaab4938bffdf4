"""What an audit has found. Its fields are the output of `audit --json`."""

from collections import Counter
from collections.abc import Iterable, Iterator

from msgspec import Struct, field

from polish_bank.audit import Finding
from polish_bank.caveats import CaveatCode
from polish_bank.checkpoints import Checkpoint

MAX_FINDINGS_PER_TABLE = 20


class Audit(Struct):
    tables: int = 0
    records: int = 0
    rounds: int = 0
    findings: dict[str, list[Finding]] = field(default_factory=dict)  # by table, or under "feed"
    caveats: Counter[CaveatCode] = field(default_factory=Counter)
    unknown_games: dict[str, str] = field(default_factory=dict)  # by table; those tables were not checked
    unknown_events: dict[str, str] = field(default_factory=dict)  # by table; those were checked only up to that event

    def note(self, table_id: str, findings: Iterable[Finding]) -> None:
        for finding in findings:
            if len(noted := self.findings.setdefault(table_id, [])) < MAX_FINDINGS_PER_TABLE:
                noted.append(finding)

    def add(self, other: "Audit") -> None:
        self.tables += other.tables
        self.records += other.records
        self.rounds += other.rounds
        self.caveats.update(other.caveats)
        self.unknown_games.update(other.unknown_games)
        self.unknown_events.update(other.unknown_events)
        for table_id, findings in other.findings.items():
            self.note(table_id, findings)

    @property
    def too_new(self) -> set[str]:
        """The tables that this release cannot judge."""
        return self.unknown_games.keys() | self.unknown_events.keys()

    def rebuildable(self) -> list[str]:
        """The tables whose history is sound, and whose look-ups are not. "feed" stands for the followers."""
        return [table for table, found in self.findings.items() if all(each.code == "derived" for each in found)]


def check_root(checkpoint: Checkpoint, root: bytes | None, records: int) -> Iterator[Finding]:
    """`root` is that of the checkpoint's records as they are now, or None if some are missing."""
    signed = f"The operator signed a checkpoint of {checkpoint.size:,} records"
    if root is None:
        yield Finding("checkpoint", 0, f"{signed}, and some of them are gone.", records, checkpoint.size)
    elif root != checkpoint.root:
        message = f"{signed}, and these are not the same: records were deleted or changed."
        yield Finding("checkpoint", 0, message, root, checkpoint.root)
