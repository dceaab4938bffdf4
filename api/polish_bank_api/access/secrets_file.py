"""The signing and seed keys. They live in a file; the database knows only their names.

A generation is one key of each kind. New rounds and receipts use the newest that is active, and older
ones are kept, so that their rounds deal and their receipts verify.
"""

import hashlib
from datetime import UTC, datetime
from pathlib import Path
from typing import Annotated, Literal

import msgspec
from msgspec import Meta, Struct

from polish_bank.receipts import PublicKeys, Signer
from polish_bank.records import Time
from polish_bank_api.errors import UnusableError
from polish_bank_api.private_files import write_private

Key = Annotated[bytes, Meta(min_length=32, max_length=32)]
IF_LOST = "Restore the right file, or if it is lost for good, run `polish-bank secrets adopt`."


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

    def active(self) -> Generation:
        now = datetime.now(UTC)
        return next((each for each in reversed(self.generations) if each.active_from <= now), self.generations[0])


def read(path: Path) -> SecretsFile:
    try:
        return msgspec.json.decode(path.read_bytes(), type=SecretsFile)
    except FileNotFoundError:
        raise UnusableError(f"There are no secrets at {path}. {IF_LOST}") from None
    except (OSError, ValueError) as error:
        raise UnusableError(f"The secrets at {path} cannot be read ({error}).") from None


def write(path: Path, file: SecretsFile) -> None:
    write_private(path, as_json(file))


def as_json(file: SecretsFile) -> bytes:
    return msgspec.json.format(msgspec.json.encode(file))


def public_keys(file: SecretsFile) -> PublicKeys:
    signers = [Signer(generation.signing_key) for generation in file.generations]
    return file.retired_public_keys | {each.kid: each.public_key for each in signers}
