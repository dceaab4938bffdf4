"""The secrets as a running process sees them."""

import logging
import os
from datetime import UTC, datetime
from functools import partial
from pathlib import Path

from polish_bank.receipts import Signer
from polish_bank.shuffle import KeyedSeeds, seed_key_id
from polish_bank_api.access.generations import known_generations
from polish_bank_api.access.secrets_file import SecretsFile, public_keys, read
from polish_bank_api.crowds import SharedWork
from polish_bank_api.errors import ProblemError, UnusableError
from polish_bank_api.postgres.queries import Reader, postgres_time

log = logging.getLogger(__name__)


class Secrets:
    """The keys in use, and the `Seeds` that follow from them. `refresh` picks up a rotation."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._known: dict[str, datetime] = {}  # when each of the database's generations comes into use
        self._catching_up = SharedWork(at_once=1)
        self.is_outdated = False  # whether it lacked a generation that was in use, at the latest `catch_up`
        self._use(read(path))

    def refresh(self) -> None:
        try:
            file = read(self._path)
            if not self._file.ids <= {*file.ids, *file.lost_generations}:
                raise UnusableError(f"The secrets now at {self._path} are older, or another database's.")
        except UnusableError as error:
            log.warning("Keeping the secrets that are in memory. %s", error)
            file = self._file
        if file != self._file or file.active() != self.active:
            self._use(file)

    async def catch_up(self, reader: Reader) -> None:
        """Learn of any rotation from the database, and from the file. Callers who wait together share one query."""
        await self._catching_up.run("generations", partial(self._catch_up, reader))

    async def lacks_any(self, reader: Reader) -> bool:
        """Catch up, and say whether the database still has a generation that this process lacks."""
        await self.catch_up(reader)
        return any(map(self.has_missed, self._known))

    async def require_current(self, reader: Reader) -> None:
        await self.catch_up(reader)
        if self.is_outdated:
            raise outdated_secrets()

    def has_missed(self, id: str) -> bool:
        """Whether the database has that generation and this process lacks it, as of the latest `catch_up`."""
        return id in self._known and id not in self.generations

    def retired_at(self, id: str) -> datetime | None:
        """When a later generation took, or takes, this one's place. One that is lost has always been retired."""
        if id not in self.generations:
            return datetime.min.replace(tzinfo=UTC)
        later = [each.active_from for each in self._file.generations[list(self.generations).index(id) + 1 :]]
        return min([*later, *(at for id, at in self._known.items() if self.has_missed(id))], default=None)

    def commit(self, table_id: str, round: int) -> tuple[str, str]:
        return self._seeds.commit(table_id, round)

    def reveal(self, table_id: str, round: int, seed_ref: str) -> bytes | None:
        if seed_key_id(seed_ref) not in self._seeds.keys:  # another process may have seen a rotation first
            self.refresh()
        return self._seeds.reveal(table_id, round, seed_ref)

    async def _catch_up(self, reader: Reader) -> None:
        self._known = await known_generations(reader)
        self.refresh()
        missed = [at for id, at in self._known.items() if self.has_missed(id)]
        is_outdated = bool(missed) and min(missed) <= await postgres_time(reader)
        if is_outdated and not self.is_outdated:
            log.error("The secrets at %s are from before a rotation. Copy the new file there.", self._path)
        self.is_outdated = is_outdated

    def _use(self, file: SecretsFile) -> None:
        self._file, self.active = file, file.active()
        active_last = sorted(file.generations, key=lambda generation: generation == self.active)
        self._seeds = KeyedSeeds({generation.id: generation.seed_key for generation in active_last}, os.urandom)
        self.generations = {generation.id: generation for generation in file.generations}
        self.signer = Signer(self.active.signing_key)
        self.public_keys = public_keys(file)


def outdated_secrets() -> ProblemError:
    return ProblemError("unavailable", "This server lacks the newest secrets. Nothing was stored: retry.")
