"""One Delta table, opened and written so that a commit lasts, and costs the same however long the log is."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Literal
from urllib.parse import unquote

import msgspec
import pyarrow as pa
from deltalake import CommitProperties, DeltaTable, PostCommitHookProperties, WriterProperties, write_deltalake
from deltalake.exceptions import CommitFailedError, TableNotFoundError

from polish_bank_api.analytics.export.places import sync

_ZSTD = WriterProperties(compression="ZSTD")
_NO_TIDYING = PostCommitHookProperties(cleanup_expired_logs=False)  # which lists the whole log; `compact` does it


class OvertakenError(Exception):
    """Another writer has committed since the table was read."""


class _File(msgspec.Struct):
    path: str


class _Action(msgspec.Struct):
    add: _File | None = None


class Table:
    def __init__(
        self,
        uri: str,
        schema: pa.Schema,
        *,
        partition_by: Sequence[str] = (),
        configuration: Mapping[str, str] | None = None,
    ) -> None:
        """Creates the table if there is none."""
        self._uri = uri
        try:
            self.delta = DeltaTable(uri)
        except TableNotFoundError:
            self.delta = DeltaTable.create(uri, schema, "ignore", list(partition_by), configuration=configuration)
        self._sync()  # in case the last writer was killed before it could

    def write(
        self, rows: pa.Table, mode: Literal["append", "overwrite"], commit: CommitProperties | None = None
    ) -> None:
        with self._committing():
            write_deltalake(
                self.delta,
                rows,
                mode=mode,
                writer_properties=_ZSTD,
                commit_properties=commit,
                post_commithook_properties=_NO_TIDYING,
            )

    def compact(self) -> int:
        """Gives how many files it saved."""
        with self._committing():
            merged = self.delta.optimize.compact(writer_properties=_ZSTD)
        with self._committing():
            self.delta.vacuum(dry_run=False, full=True)  # `full` includes the files of a killed run
        self.delta.cleanup_metadata()
        return int(merged["numFilesRemoved"] - merged["numFilesAdded"])

    @contextmanager
    def _committing(self) -> Iterator[None]:
        before = self.delta.version()
        try:
            yield
        except CommitFailedError:  # which deltalake also raises for a full disk, or a lost connection
            if DeltaTable(self._uri).version() > before:
                raise OvertakenError from None
            raise
        self._sync(after=before)

    def _sync(self, after: int | None = None) -> None:
        """deltalake leaves local files in the cache. Sync what the commits after that version wrote, or the last."""
        if self._uri.startswith("s3://"):
            return
        root, latest = Path(self._uri), self.delta.version()
        log = root / "_delta_log"
        for version in range(latest if after is None else after + 1, latest + 1):
            entry = log / f"{version:020}.json"
            actions = msgspec.json.Decoder(_Action).decode_lines(entry.read_bytes())
            added = [root / unquote(action.add.path) for action in actions if action.add]
            checkpoint = filter(Path.exists, [entry.with_suffix(".checkpoint.parquet"), log / "_last_checkpoint"])
            sync(*added, *{path.parent for path in added}, entry, *checkpoint, log, root, root.parent)
