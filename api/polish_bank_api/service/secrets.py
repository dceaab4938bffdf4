"""The signing and seed keys. They live in a file; the database knows only their names.

A generation is one key of each kind. New rounds and receipts use the newest that is active, and older
ones are kept, so that their rounds deal and their receipts verify.
"""

import hashlib
import logging
import os
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Annotated, Literal

import msgspec
from msgspec import Meta, Struct
from msgspec.structs import replace

from polish_bank.receipts import PublicKeys, Signer
from polish_bank.records import Time
from polish_bank.shuffle import KeyedSeeds
from polish_bank_api.errors import UnusableError
from polish_bank_api.private_files import write_private
from polish_bank_api.store import keys
from polish_bank_api.store.connect import SETUP_LOCK, Connection, lock, postgres_time

log = logging.getLogger(__name__)

Key = Annotated[bytes, Meta(min_length=32, max_length=32)]
_IF_LOST = "Restore the right file, or if it is lost for good, run `polish-bank secrets adopt`."


class Generation(Struct, frozen=True):
    signing_key: Key
    seed_key: Key
    active_from: Time

    def __repr__(self) -> str:
        return f"Generation({self.id})"

    @property
    def id(self) -> str:
        return hashlib.sha256(self.signing_key + self.seed_key).hexdigest()[:12]


class SecretsFile(Struct, frozen=True):
    """A stored contract."""

    format: Literal[1]
    generations: Annotated[list[Generation], Meta(min_length=1)]
    lost_generations: list[str]
    retired_public_keys: dict[str, Key]  # whose secret halves were lost

    @property
    def ids(self) -> set[str]:
        return {generation.id for generation in self.generations}


_NONE = SecretsFile(1, [], [], {})


class Secrets:
    """The file as a running process sees it. `refresh` picks up a rotation."""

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
        if file != self._file or _active(file) != self._active:
            self._use(file)

    def _use(self, file: SecretsFile) -> None:
        self._file, self._active = file, _active(file)
        active_last = sorted(file.generations, key=lambda generation: generation == self._active)
        self.seeds = KeyedSeeds({generation.id: generation.seed_key for generation in active_last}, os.urandom)
        self.signer = Signer(self._active.signing_key)
        self.public_keys = _public_keys(file)


def read(path: Path) -> SecretsFile:
    try:
        return msgspec.json.decode(path.read_bytes(), type=SecretsFile)
    except FileNotFoundError:
        raise UnusableError(f"There are no secrets at {path}. {_IF_LOST}") from None
    except (OSError, ValueError) as error:
        raise UnusableError(f"The secrets at {path} cannot be read ({error}).") from None


def require_matching(connection: Connection, path: Path) -> SecretsFile:
    """The file, if it holds every generation that this database has in use."""
    known = keys.generations(connection)
    if not known:
        raise UnusableError("The database has no secrets yet. Run `polish-bank migrate` first.")
    file = read(path)
    held = file.ids
    if held.isdisjoint(known):
        raise UnusableError(f"The secrets at {path} do not belong to this database. {_IF_LOST}")
    now = postgres_time(connection)
    if any(id not in held and active_from <= now for id, active_from in known.items()):
        raise UnusableError(f"The secrets at {path} are from before a rotation. {_IF_LOST}")
    return file


def prepare(connection: Connection, path: Path) -> None:
    """Give a new database its secrets. Otherwise check them, and record any rotation that a restore has forgotten."""
    with _alone(connection):
        if keys.generations(connection):
            _register(connection, require_matching(connection, path))
        elif path.exists():
            _register(connection, read(path))
        else:
            _extend(connection, path, _NONE, timedelta())


def rotate(connection: Connection, path: Path, delay: timedelta) -> Generation:
    with _alone(connection):
        return _extend(connection, path, require_matching(connection, path), delay)


def adopt(connection: Connection, path: Path, old_public_keys: PublicKeys) -> bool:
    """Declare lost whatever the file lacks, and add a new generation. False if it lacks nothing but public keys."""
    with _alone(connection):
        old, known = read(path) if path.exists() else _NONE, keys.generations(connection).keys()
        retired = {**old_public_keys, **old.retired_public_keys}
        if known <= old.ids:
            if not (known and old.lost_generations and old_public_keys):
                advice = "To change keys, run `polish-bank secrets rotate`; to void open rounds, `recover`."
                raise UnusableError(f"No secrets are lost, so nothing was changed. {advice}")
            _write(path, replace(old, retired_public_keys=retired))
            return False
        lost = sorted({*old.lost_generations, *known} - old.ids)
        keys.forget_generations(connection)
        _extend(connection, path, replace(old, lost_generations=lost, retired_public_keys=retired), timedelta())
        return True


def lost_public_keys(path: Path) -> int:
    """How many keys may have signed receipts, and are missing from the JWKS."""
    file = read(path)
    return max(0, len(file.generations) + len(file.lost_generations) - len(_public_keys(file)))


@contextmanager
def _alone(connection: Connection) -> Iterator[None]:
    with connection.transaction():
        lock(connection, SETUP_LOCK)
        yield


def _active(file: SecretsFile) -> Generation:
    now = datetime.now(UTC)
    return next((each for each in reversed(file.generations) if each.active_from <= now), file.generations[0])


def _public_keys(file: SecretsFile) -> PublicKeys:
    signers = [Signer(generation.signing_key) for generation in file.generations]
    return file.retired_public_keys | {each.kid: each.public_key for each in signers}


def _extend(connection: Connection, path: Path, old: SecretsFile, delay: timedelta) -> Generation:
    generation = Generation(os.urandom(32), os.urandom(32), postgres_time(connection) + delay)
    file = replace(old, generations=[*old.generations, generation])
    _register(connection, file)  # first, since a running process uses whatever the file holds
    _write(path, file)
    return generation


def _write(path: Path, file: SecretsFile) -> None:
    write_private(path, msgspec.json.format(msgspec.json.encode(file)))


def _register(connection: Connection, file: SecretsFile) -> None:
    keys.add_generations(connection, {generation.id: generation.active_from for generation in file.generations})
