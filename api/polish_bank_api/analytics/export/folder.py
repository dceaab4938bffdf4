"""An export as a folder of files, which is whole after a kill at any moment.

Files are written in a hidden staging folder. Replacing the manifest commits them, and only then do they
move to where a glob finds them. The next run finishes the moves of a commit and discards anything else.
"""

import fcntl
import hashlib
import os
import shutil
from collections.abc import Iterator, Mapping
from concurrent.futures import Executor, ThreadPoolExecutor
from contextlib import contextmanager
from datetime import UTC, date, datetime
from pathlib import Path

import msgspec
import pyarrow as pa
import pyarrow.compute as pc

from polish_bank_api.analytics.export.datasets import SCHEMA_VERSION, SCHEMAS, SCHEMAS_BY_VERSION, dates_of
from polish_bank_api.analytics.export.formats import DataFile
from polish_bank_api.analytics.export.manifest import Format, ListedFile, Manifest, Mark, parse_manifest
from polish_bank_api.analytics.export.places import sync
from polish_bank_api.errors import UnusableError

ROWS_PER_COMMIT = 2_000_000  # in all datasets
MAX_OPEN_FILES = 50
MAX_MANIFEST_BYTES = 128 << 20  # room for 800,000 files

MANIFEST = "manifest.json"


def read_manifest(root: Path) -> Manifest:
    try:
        if (path := root / MANIFEST).stat().st_size > MAX_MANIFEST_BYTES:
            raise UnusableError(f"{path} is larger than {MAX_MANIFEST_BYTES >> 20} MiB, so it is not an export's.")
        return parse_manifest(path.read_bytes(), str(path))
    except FileNotFoundError:
        raise UnusableError(f"{root} has no {MANIFEST}. Fill it with `polish-bank export` or `simulate`.") from None


def format_in(root: Path) -> Format | None:
    return read_manifest(root).format if (root / MANIFEST).exists() else None


class Folder:
    def __init__(self, root: Path, manifest: Manifest, thread: Executor) -> None:
        self.root, self.manifest, self._thread = root, manifest, thread
        self._staging = root / ".staging"
        self._files: dict[str, DataFile] = {}
        self._rows = 0
        self._schemas = SCHEMAS_BY_VERSION[manifest.schema_version]
        self._latest = datetime.now(UTC).date()

    @property
    def is_due(self) -> bool:
        return self._rows >= ROWS_PER_COMMIT or len(self._files) >= MAX_OPEN_FILES

    def marks_ahead(self) -> set[Mark]:
        return set()  # every dataset is committed at once

    def stage(self, tables: Mapping[str, pa.Table]) -> None:
        for name in [name for name in tables if name in self._schemas]:
            table = tables[name].select(self._schemas[name].names)
            self._rows += len(table)
            days = dates_of(table)
            distinct = pc.unique(days).to_pylist()
            for day in distinct:
                self._file(name, day).write(table.filter(pc.equal(days, day)) if len(distinct) > 1 else table)
                self._latest = day

    def commit(self) -> None:
        paths = [*self._files, *(file.path for file in self.manifest.files)]
        for name in sorted(self._schemas.keys() - {path.split("/")[0] for path in paths}):
            self._file(name, self._latest)  # with no rows, so that a query finds the dataset's columns
        if not self._files:
            return
        for path, file in self._files.items():
            file.close()
            sync(self._staged(path))
            self.manifest.files.append(ListedFile(path=path, rows=file.rows, sha256=sha256_of(self._staged(path))))
        self._write_manifest()
        for path in self._files:
            self._publish(path)
        self._files, self._rows = {}, 0

    def _write_manifest(self) -> None:
        draft = self._staging / "manifest"
        draft.write_bytes(msgspec.json.format(msgspec.json.encode(self.manifest), indent=1))
        sync(draft, self._staging)
        draft.replace(self.root / MANIFEST)
        sync(self.root)

    def _file(self, name: str, day: date) -> DataFile:
        number = len(self.manifest.files)  # which only grows, so no commit reuses another's names
        path = f"{name}/date={day}/part-{number:08}.{self.manifest.format}"
        if path not in self._files:
            self._files[path] = DataFile(self._staged(path), self._schemas[name], self.manifest.format, self._thread)
        return self._files[path]

    def _staged(self, path: str) -> Path:
        return self._staging / f"{path.replace('/', '.')}.draft"

    def _publish(self, path: str) -> None:
        target = self.root / path
        target.parent.mkdir(parents=True, exist_ok=True)
        self._staged(path).replace(target)
        sync(target.parent, target.parent.parent, self.root)

    def recover(self) -> None:
        for file in self.manifest.files:
            if self._staged(file.path).exists():
                self._publish(file.path)
        shutil.rmtree(self._staging, ignore_errors=True)
        self._staging.mkdir()


@contextmanager
def writing(root: Path, format: Format) -> Iterator[Folder]:
    """The folder, for this process alone, and as its last commit left it."""
    try:
        root.mkdir(parents=True, exist_ok=True)
        with (root / ".lock").open("w") as lock, ThreadPoolExecutor(1) as thread:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            folder = Folder(root, _manifest_to_continue(root, format), thread)
            folder.recover()
            yield folder
    except BlockingIOError:
        raise UnusableError(f"Another export is writing to {root}. Wait for it to end.") from None
    except OSError as error:
        reason = os.strerror(error.errno) if error.errno else error
        raise UnusableError(f"Cannot write to {root}: {reason}. Nothing is lost: put that right and rerun.") from None


def _manifest_to_continue(root: Path, format: Format) -> Manifest:
    if (root / MANIFEST).exists():
        return read_manifest(root)
    if any((root / name).exists() for name in SCHEMAS):
        raise UnusableError(f"{root} has datasets but no manifest. Export to a new folder.")
    return Manifest(schema_version=SCHEMA_VERSION, format=format, files=[])


def sha256_of(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
