"""An export's folder, which is whole after a kill at any moment.

Files are written in a hidden staging folder. Replacing the manifest commits them, and only then do they
move to where a glob finds them. The next run finishes the moves of a commit and discards anything else.
"""

import fcntl
import hashlib
import os
import shutil
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from datetime import UTC, date, datetime
from pathlib import Path

import msgspec
import pyarrow as pa
import pyarrow.compute as pc
from msgspec import Struct, field

from polish_bank_api.analytics.datasets import SCHEMA_VERSION, SCHEMAS
from polish_bank_api.analytics.formats import DataFile, Format
from polish_bank_api.analytics.ledger import OpenTable
from polish_bank_api.errors import UnusableError

EVENTS_PER_COMMIT = 500_000
MAX_OPEN_FILES = 50


class ListedFile(Struct, frozen=True):
    path: str
    rows: int
    sha256: str


class Cursor(Struct, frozen=True):
    """The last record exported."""

    feed_position: int = 0
    hash: str | None = None


class Manifest(Struct, kw_only=True):
    """A stored contract. `source` is the hash of the feed's first record, which tells one database from another."""

    schema_version: int
    format: Format
    source: str | None = None
    cursor: Cursor = Cursor()
    files: list[ListedFile]
    open_tables: dict[str, OpenTable] = field(default_factory=dict)


def read_manifest(root: Path) -> Manifest:
    path = root / "manifest.json"
    try:
        fields = msgspec.json.decode(path.read_bytes(), type=dict[str, object])
        if fields.get("schema_version", SCHEMA_VERSION) != SCHEMA_VERSION:
            raise UnusableError(f"{path} has a schema version that this release does not know. Upgrade it.")
        manifest = msgspec.convert(fields, Manifest)
    except FileNotFoundError:
        raise UnusableError(f"{root} has no manifest.json. Fill it with `polish-bank export` or `simulate`.") from None
    except ValueError as error:
        raise UnusableError(f"{path} is damaged, or is not an export's ({error}). Export to a new folder.") from None
    if any(file.path.split("/")[0] not in SCHEMAS or ".." in file.path for file in manifest.files):
        raise UnusableError(f"{path} lists a file outside its datasets. Export to a new folder.")
    return manifest


def sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


class Folder:
    def __init__(self, root: Path, manifest: Manifest) -> None:
        self.root, self.manifest = root, manifest
        self._staging = root / ".staging"
        self._files: dict[str, DataFile] = {}
        self._events = 0
        self._latest = datetime.now(UTC).date()

    @property
    def is_due(self) -> bool:
        """Whether enough is staged to commit."""
        return self._events >= EVENTS_PER_COMMIT or len(self._files) >= MAX_OPEN_FILES

    def stage(self, tables: Mapping[str, pa.Table]) -> None:
        self._events += len(tables["events"])
        for name, table in tables.items():
            days = table["occurred_at"].cast(pa.timestamp("ms")).cast(pa.date32())
            distinct = pc.unique(days).to_pylist()
            for day in distinct:
                self._file(name, day).write(table.filter(pc.equal(days, day)) if len(distinct) > 1 else table)
                self._latest = day

    def commit(self, cursor: Cursor) -> None:
        """Make what is staged part of the export, along with the manifest as it stands."""
        paths = [*self._files, *(file.path for file in self.manifest.files)]
        for name in SCHEMAS.keys() - {path.split("/")[0] for path in paths}:
            self._file(name, self._latest)  # with no rows, so that a query finds the dataset's columns
        for path, file in self._files.items():
            file.close()
            _sync(self._staged(path))
            self.manifest.files.append(ListedFile(path, file.rows, sha256(self._staged(path))))
        self.manifest.cursor = cursor
        self._write_manifest()
        for path in self._files:
            self._publish(path)
        self._files, self._events = {}, 0

    def _write_manifest(self) -> None:
        draft = self._staging / "manifest"
        draft.write_bytes(msgspec.json.format(msgspec.json.encode(self.manifest), indent=1))
        _sync(draft, self._staging)
        draft.replace(self.root / "manifest.json")
        _sync(self.root)

    def _file(self, name: str, day: date) -> DataFile:
        number = len(self.manifest.files)  # which only grows, so no commit reuses another's names
        path = f"{name}/date={day}/part-{number:08}.{self.manifest.format}"
        if path not in self._files:
            self._files[path] = DataFile(self._staged(path), SCHEMAS[name], self.manifest.format)
        return self._files[path]

    def _staged(self, path: str) -> Path:
        return self._staging / f"{path.replace('/', '.')}.draft"

    def _publish(self, path: str) -> None:
        target = self.root / path
        target.parent.mkdir(parents=True, exist_ok=True)
        self._staged(path).replace(target)
        _sync(target.parent, target.parent.parent, self.root)

    def recover(self) -> None:
        for file in self.manifest.files:
            if self._staged(file.path).exists():
                self._publish(file.path)
            elif not (self.root / file.path).exists():
                raise UnusableError(f"{self.root / file.path} is missing. Put it back, or export to a new folder.")
        shutil.rmtree(self._staging, ignore_errors=True)
        self._staging.mkdir()


@contextmanager
def writing(root: Path, format: Format | None) -> Iterator[Folder]:
    """The folder, for this process alone, and as its last commit left it."""
    root.mkdir(parents=True, exist_ok=True)
    with (root / ".lock").open("w") as lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise UnusableError(f"Another export is writing to {root}. Wait for it to end.") from None
        if (root / "manifest.json").exists():
            manifest = read_manifest(root)
        elif any((root / name).exists() for name in SCHEMAS):
            raise UnusableError(f"{root} has datasets but no manifest.json. Export to a new folder.")
        else:
            manifest = Manifest(schema_version=SCHEMA_VERSION, format=format or "parquet", files=[])
        if format not in (None, manifest.format):
            raise UnusableError(f"{root} holds {manifest.format}. Export {format} to a folder of its own.")
        folder = Folder(root, manifest)
        try:
            folder.recover()
            yield folder
        except OSError as error:
            reason = os.strerror(error.errno) if error.errno else error
            raise UnusableError(
                f"Cannot write to {root}: {reason}. Nothing is lost: put that right and rerun."
            ) from None


def _sync(*paths: Path) -> None:
    for path in paths:
        descriptor = os.open(path, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)
