"""What an export holds, and the state that its next run goes on from. These are stored contracts."""

from typing import Literal

import msgspec
from msgspec import Struct, field

from polish_bank_api.analytics.datasets import SCHEMAS_BY_VERSION
from polish_bank_api.analytics.ledger import OpenTable
from polish_bank_api.errors import UnusableError

Format = Literal["parquet", "csv", "jsonl", "delta"]

SIMULATION = "simulation"  # as a `source`


class ListedFile(Struct, frozen=True):
    path: str
    rows: int
    sha256: str

    @property
    def dataset(self) -> str:
        return self.path.partition("/")[0]

    @property
    def date(self) -> str:
        return self.path.partition("date=")[2].partition("/")[0]


class Mark(Struct, frozen=True):
    """A record by its position, or a command by its id. A restore can reuse the number, but not the `check`."""

    number: int = 0
    check: int = 0


class Cursor(Struct, frozen=True):
    """The last record exported."""

    feed_position: int = 0
    hash: str | None = None

    @property
    def mark(self) -> Mark:
        return Mark(number=self.feed_position, check=int((self.hash or "0")[:15], 16))


class Manifest(Struct, kw_only=True):
    """`source` is the hash of the feed's first record, which tells one database from another."""

    schema_version: int
    format: Format
    source: str | None = None
    cursor: Cursor = Cursor()
    last_command: Mark = Mark()  # refusals have no place in the feed
    files: list[ListedFile]  # a Delta table lists its own
    open_tables: dict[str, OpenTable] = field(default_factory=dict)


def parse_manifest(data: bytes | str, name: str) -> Manifest:
    try:
        fields = msgspec.json.decode(data, type=dict[str, object])
        if fields.get("schema_version", 1) not in list(SCHEMAS_BY_VERSION):
            raise UnusableError(f"{name} has a schema version that this release does not know. Upgrade it.")
        manifest = msgspec.convert(fields, Manifest)
        manifest.cursor.mark  # noqa: B018 (it raises unless the hash is hex)
    except ValueError as error:
        raise UnusableError(f"{name} is damaged, or is not an export's ({error}). Export to a new folder.") from None
    datasets = SCHEMAS_BY_VERSION[manifest.schema_version]
    if any(file.dataset not in datasets or ".." in file.path for file in manifest.files):
        raise UnusableError(f"{name} lists a file outside its datasets. Export to a new folder.")
    return manifest
