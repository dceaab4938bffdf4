"""What an export holds, and the state that its next run goes on from. These are stored contracts."""

import re
from typing import Literal

import msgspec
from msgspec import Struct, field

from polish_bank.coverage import OpenRound, open_round
from polish_bank_api.analytics.export.datasets import SCHEMAS_BY_VERSION
from polish_bank_api.analytics.export.ledger import OpenTable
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

    def open_rounds(self) -> list[OpenRound]:
        return sorted(filter(None, (open_round(each.table, each.started_at) for each in self.open_tables.values())))


class _Version(Struct):
    schema_version: int = 1


def parse_manifest(data: bytes | str, name: str) -> Manifest:
    try:
        if msgspec.json.decode(data, type=_Version).schema_version not in SCHEMAS_BY_VERSION:
            raise UnusableError(f"{name} has a schema version that this release does not know. Upgrade it.")
        manifest = msgspec.json.decode(data, type=Manifest)
        manifest.cursor.mark  # noqa: B018 (it raises unless the hash is hex)
    except (ValueError, RecursionError) as error:
        raise UnusableError(f"{name} is damaged, or is not an export's ({error}). Export to a new folder.") from None
    datasets = "|".join(SCHEMAS_BY_VERSION[manifest.schema_version])
    form = re.compile(rf"({datasets})/date=\d{{4}}-\d\d-\d\d/part-\w+\.{manifest.format}", re.ASCII)
    paths = [file.path for file in manifest.files]
    if len(set(paths)) < len(paths) or not all(map(form.fullmatch, paths)):
        raise UnusableError(f"{name} lists a file twice, or one outside its datasets. Export to a new folder.")
    return manifest
