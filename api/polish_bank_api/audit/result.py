"""What an audit has found. Its fields are the output of `audit --json`."""

from collections import Counter
from collections.abc import Iterable, Mapping
from typing import Literal

from msgspec import Struct, field

from polish_bank.caveats import GRAVE, CaveatCode
from polish_bank.checkpoints import Checkpoint
from polish_bank.coverage import OpenRound
from polish_bank.findings import Finding
from polish_bank.receipts import UnknownKeyError
from polish_bank.verdicts import Obstacle, lacks_key
from polish_bank_api.feed.pages import FEED

MAX_FINDINGS_PER_TABLE = 20
MAX_OBSTACLES = 20


class Audit(Struct):
    verdict: Literal["verified", "unconfirmed", "failed"] | None = None  # once `give_verdict` has found one
    tables: int = 0
    records: int = 0
    rounds: int = 0
    findings: dict[str, list[Finding]] = field(default_factory=dict)  # by table, or under "feed"
    caveats: Counter[CaveatCode] = field(default_factory=Counter)
    unknown_games: dict[str, str] = field(default_factory=dict)  # by table; those tables were not checked
    unknown_events: dict[str, str] = field(default_factory=dict)  # by table; those were checked only up to that event
    first_record_at: str | None = None
    last_record_at: str | None = None
    records_under_checkpoint: int = 0  # the most that a checkpoint shows to be all there, unchanged
    voids: int = 0
    voided_stakes: Counter[str] = field(default_factory=Counter)  # by unit
    open_rounds: list[OpenRound] = field(default_factory=list)
    underived_datasets: list[str] = field(default_factory=list)  # of an export: the records cannot vouch for these
    signed_refusals: int = 0
    unsigned_refusals: int = 0  # from earlier releases, or in a version 2 export. These were not decided again.
    kept_receipts: int = 0  # that the log has
    witnessed_rounds: int = 0  # game 3's dealt rounds whose betting a journal shows closed before their cards were due
    unwitnessed_rounds: int = 0
    obstacles: list[Obstacle] = field(default_factory=list)  # to checks that could not be made

    def note(self, table_id: str, findings: Iterable[Finding]) -> None:
        for finding in findings:
            if len(noted := self.findings.setdefault(table_id, [])) < MAX_FINDINGS_PER_TABLE:
                noted.append(finding)

    def note_obstacles(self, obstacles: Iterable[Obstacle]) -> None:
        for obstacle in obstacles:
            has_room = obstacle.file == "receipt" or len(self.obstacles) < MAX_OBSTACLES
            if has_room and obstacle not in self.obstacles:
                self.obstacles.append(obstacle)

    def note_unknown_key(self, table_id: str, version: int, kid: str, *, is_finding: bool) -> None:
        if is_finding:
            self.note(table_id, [Finding("receipt", version, f"A signature {UnknownKeyError(kid)}.")])
        else:
            self.note_obstacles([lacks_key(kid)])

    def give_verdict(self) -> None:
        if self.findings:
            self.verdict = "failed"
        elif not (self.too_new or self.obstacles):
            self.verdict = "unconfirmed" if any(code in self.caveats for code in GRAVE) else "verified"

    def add(self, other: "Audit") -> None:
        self.tables += other.tables
        self.records += other.records
        self.rounds += other.rounds
        self.caveats.update(other.caveats)
        self.cover(other.first_record_at, other.last_record_at)
        self.voids += other.voids
        self.voided_stakes.update(other.voided_stakes)
        self.open_rounds += other.open_rounds
        self.signed_refusals += other.signed_refusals
        self.unsigned_refusals += other.unsigned_refusals
        self.note_obstacles(other.obstacles)
        self.unknown_games.update(other.unknown_games)
        self.unknown_events.update(other.unknown_events)
        for table_id, findings in other.findings.items():
            self.note(table_id, findings)

    def cover(self, *times: str | None) -> None:
        """Widen the period to take in these times."""
        if known := [each for each in (*times, self.first_record_at, self.last_record_at) if each]:
            self.first_record_at, self.last_record_at = min(known), max(known)

    def check_roots(self, checkpoints: Iterable[Checkpoint], roots: Mapping[int, bytes], records: int) -> None:
        """`roots` are those of the records as they are now, by size. One is absent if any of its records is."""
        for checkpoint in checkpoints:
            signed, root = (
                f"The operator signed a checkpoint of {checkpoint.size:,} records",
                roots.get(checkpoint.size),
            )
            if root == checkpoint.root:
                self.records_under_checkpoint = max(self.records_under_checkpoint, checkpoint.size)
            elif root is None:
                message = f"{signed}, and some of them are gone."
                self.note(FEED, [Finding("checkpoint", 0, message, records, checkpoint.size)])
            else:
                message = f"{signed}, and these are not the same: records were deleted or changed."
                self.note(FEED, [Finding("checkpoint", 0, message, root, checkpoint.root)])

    @property
    def too_new(self) -> set[str]:
        """The tables that this release cannot judge."""
        return self.unknown_games.keys() | self.unknown_events.keys()

    def rebuildable(self) -> list[str]:
        """The tables whose history is sound, and whose rows in the lobby are not. "feed" stands for the projections."""
        return [table for table, found in self.findings.items() if all(each.code == "derived" for each in found)]
