"""What an auditor brings: the keys that they trust, and whatever they and the players kept at the time."""

from collections.abc import Sequence
from datetime import datetime

from msgspec import Struct

from polish_bank.checkpoints import Checkpoint
from polish_bank.receipts import PublicKeys
from polish_bank_api.audit.journal import Journal


class Trust(Struct, frozen=True, kw_only=True):
    """What every worker needs, to check any table."""

    keys: PublicKeys
    now: datetime
    has_every_key: bool = False  # as the secrets do, so that a signature by any other key is a finding


class Given(Struct, frozen=True, kw_only=True):
    trust: Trust
    checkpoints: Sequence[Checkpoint] = ()
    journal: Journal | None = None
    receipts: Sequence[str] = ()  # and signed refusals

    @property
    def tree_sizes(self) -> set[int]:
        """Those at which the feed's root is needed."""
        sightings = self.journal.sightings if self.journal else ()
        return {each.size for each in self.checkpoints} | {each.size for each in sightings}
