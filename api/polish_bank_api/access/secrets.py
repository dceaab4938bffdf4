"""The secrets as a running process sees them."""

import logging
import os
from pathlib import Path

from polish_bank.receipts import Signer
from polish_bank.shuffle import KeyedSeeds, seed_key_id
from polish_bank_api.access.secrets_file import Generation, SecretsFile, public_keys, read
from polish_bank_api.errors import UnusableError

log = logging.getLogger(__name__)


class Secrets:
    """The keys in use, and the `Seeds` that follow from them. `refresh` picks up a rotation."""

    def __init__(self, path: Path) -> None:
        self._path = path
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

    def generation(self, id: str) -> Generation | None:
        if id not in self.generations:  # another process may have seen a rotation first
            self.refresh()
        return self.generations.get(id)

    def commit(self, table_id: str, round: int) -> tuple[str, str]:
        return self._seeds.commit(table_id, round)

    def reveal(self, table_id: str, round: int, seed_ref: str) -> bytes | None:
        if seed_key_id(seed_ref) not in self._seeds.keys:  # another process may have seen a rotation first
            self.refresh()
        return self._seeds.reveal(table_id, round, seed_ref)

    def _use(self, file: SecretsFile) -> None:
        self._file, self.active = file, file.active()
        active_last = sorted(file.generations, key=lambda generation: generation == self.active)
        self._seeds = KeyedSeeds({generation.id: generation.seed_key for generation in active_last}, os.urandom)
        self.generations = {generation.id: generation for generation in file.generations}
        self.signer = Signer(self.active.signing_key)
        self.public_keys = public_keys(file)
