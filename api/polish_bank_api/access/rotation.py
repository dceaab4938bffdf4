"""Making, rotating and replacing the secrets, in step with the names that the database has for them."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta
from pathlib import Path

from msgspec.structs import replace

from polish_bank.receipts import PublicKeys
from polish_bank_api.access.generations import add_generations, forget_generations, known_generations
from polish_bank_api.access.secrets_file import IF_LOST, Generation, SecretsFile, public_keys, read, write
from polish_bank_api.errors import UnusableError
from polish_bank_api.postgres.connect import Connection
from polish_bank_api.postgres.locks import lock
from polish_bank_api.postgres.queries import ask, postgres_time

_NONE = SecretsFile(format=1, generations=[], lost_generations=[], retired_public_keys={})


def require_matching(connection: Connection, path: Path) -> SecretsFile:
    """The file, if it holds every generation that this database has in use."""
    known = ask(connection, known_generations)
    if not known:
        raise UnusableError("The database has no secrets yet. Run `polish-bank migrate` first.")
    file = read(path)
    held = file.ids
    if held.isdisjoint(known):
        raise UnusableError(f"The secrets at {path} do not belong to this database. {IF_LOST}")
    now = ask(connection, postgres_time)
    if any(id not in held and active_from <= now for id, active_from in known.items()):
        raise UnusableError(f"The secrets at {path} are from before a rotation. {IF_LOST}")
    return file


def prepare(connection: Connection, path: Path) -> None:
    """Give a new database its secrets. Otherwise check them, and record any rotation that a restore has forgotten."""
    with _alone(connection):
        if ask(connection, known_generations):
            _register(connection, require_matching(connection, path))
        elif path.exists():
            _register(connection, read(path))
        else:
            _extend(connection, path, _NONE, timedelta())


def first_secrets() -> SecretsFile:
    """For a database that does not exist yet. Its first `migrate` takes them as its own."""
    return replace(_NONE, generations=[_new_generation(datetime.now(UTC))])


def rotate(connection: Connection, path: Path, delay: timedelta) -> Generation:
    with _alone(connection):
        return _extend(connection, path, require_matching(connection, path), delay)


def adopt(connection: Connection, path: Path, old_public_keys: PublicKeys) -> bool:
    """Declare lost whatever the file lacks, and add a new generation. False if it lacks nothing but public keys."""
    with _alone(connection):
        old, known = read(path) if path.exists() else _NONE, ask(connection, known_generations).keys()
        retired = {**old_public_keys, **old.retired_public_keys}
        if known <= old.ids:
            if not (known and old.lost_generations and old_public_keys):
                advice = "To change keys, run `polish-bank secrets rotate`; to void open rounds, `recover`."
                raise UnusableError(f"No secrets are lost, so nothing was changed. {advice}")
            write(path, replace(old, retired_public_keys=retired))
            return False
        lost = sorted({*old.lost_generations, *known} - old.ids)
        forget_generations(connection)
        _extend(connection, path, replace(old, lost_generations=lost, retired_public_keys=retired), timedelta())
        return True


def lost_public_keys(path: Path) -> int:
    """How many keys may have signed receipts, and are missing from the JWKS."""
    file = read(path)
    return max(0, len(file.generations) + len(file.lost_generations) - len(public_keys(file)))


@contextmanager
def _alone(connection: Connection) -> Iterator[None]:
    with connection.transaction():
        lock(connection, "secrets")
        yield


def _extend(connection: Connection, path: Path, old: SecretsFile, delay: timedelta) -> Generation:
    generation = _new_generation(ask(connection, postgres_time) + delay)
    file = replace(old, generations=[*old.generations, generation])
    _register(connection, file)  # first, since a running process uses whatever the file holds
    write(path, file)
    return generation


def _register(connection: Connection, file: SecretsFile) -> None:
    add_generations(connection, {generation.id: generation.active_from for generation in file.generations})


def _new_generation(active_from: datetime) -> Generation:
    return Generation(signing_key=os.urandom(32), seed_key=os.urandom(32), active_from=active_from)
