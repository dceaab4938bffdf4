"""The one reader of exports. It gives all the rows of a period, as they were written, or it refuses."""

import re
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pyarrow as pa
from msgspec import Struct

from polish_bank import Record, read_record
from polish_bank_api.analytics.export import folder, formats, lake
from polish_bank_api.analytics.export.datasets import SCHEMAS, SCHEMAS_BY_VERSION
from polish_bank_api.analytics.export.manifest import ListedFile, Manifest
from polish_bank_api.analytics.export.places import Place
from polish_bank_api.analytics.export.warehouse import Rows, Warehouse, fetch_rows, new_warehouse, plain_errors
from polish_bank_api.errors import UnusableError

# What operating systems and Spark leave behind, such as ._part-1.parquet and _SUCCESS.
_LITTER = re.compile(r"\..*|_[^.]*|thumbs\.db|desktop\.ini|.*:zone\.identifier", re.IGNORECASE)


class Span(Struct, frozen=True, kw_only=True):
    """From `since`, up to but not including `until`."""

    since: datetime = datetime.min.replace(tzinfo=UTC)
    until: datetime = datetime.max.replace(tzinfo=UTC)

    def needs(self, file: ListedFile) -> bool:
        return str(self.since.date()) <= file.date <= str((self.until - timedelta.resolution).date())


ALL_HISTORY = Span()


def span_of(since: datetime | None, until: datetime | None) -> Span:
    return Span(since=(since or ALL_HISTORY.since).astimezone(UTC), until=(until or ALL_HISTORY.until).astimezone(UTC))


class Export(Struct, frozen=True):
    place: Place
    manifest: Manifest

    @property
    def schemas(self) -> dict[str, pa.Schema]:
        return SCHEMAS_BY_VERSION[self.manifest.schema_version]

    def missing(self, span: Span = ALL_HISTORY) -> list[ListedFile]:
        """The listed files of that period that are not there. Old ones may have been archived."""
        return [file for file in self.manifest.files if span.needs(file) and not self._path(file).exists()]

    def has_all_of(self, name: str, span: Span = ALL_HISTORY) -> bool:
        return not (self.why_altered(name, span) or any(file.dataset == name for file in self.missing(span)))

    def why_altered(self, name: str, span: Span) -> str | None:
        """Anyone can delete from a Delta table, and no file is then missing."""
        altered = lake.altered_through(self.place, name) if self.manifest.format == "delta" else None
        if altered is None or altered < span.since.date():
            return None
        return (
            f"Rows of {self.place}/{name} were deleted or changed, up to the date {altered}. Ask for a period that "
            "begins after that, or delete that table, and the next export fills it again."
        )

    def require_whole(self, span: Span) -> None:
        if self.manifest.format == "delta":
            for name in self.schemas:
                lake.read_dataset(self.place, name, self.manifest)
        if missing := self.missing(span):
            last = max(file.date for file in missing)
            raise UnusableError(
                f"{self._path(missing[0])} is missing. Copy the export again, or rerun it if it was interrupted. "
                f"If old dates were archived, put them back, or ask for a period that begins after {last}."
            )

    def require_as_written(self, span: Span) -> None:
        """As `require_whole`, and no row of that period may have been deleted from a Delta table."""
        self.require_whole(span)
        for name in self.schemas:
            if altered := self.why_altered(name, span):
                raise UnusableError(altered)

    def rows(self, warehouse: Warehouse, name: str, span: Span = ALL_HISTORY) -> Rows:
        """A dataset's columns, and then `date`, the partition that each row lies in."""
        files = [file for file in self.manifest.files if file.dataset == name and span.needs(file)]
        rows = self._read(warehouse, name, files)
        if span == ALL_HISTORY:
            return rows
        return rows.filter(f"occurred_at >= '{span.since}' AND occurred_at < '{span.until}'")

    def at_hand(self, warehouse: Warehouse, name: str) -> Rows:
        """A dataset's rows of every date that has not been archived."""
        files = [file for file in self.manifest.files if file.dataset == name and self._path(file).exists()]
        return self._read(warehouse, name, files)

    def records(self, table_id: str | None = None) -> Iterator[Record]:
        """One table's by version, or every table's in turn, less any that were archived. A gap is refused."""
        with plain_errors(self.place), new_warehouse() as warehouse:
            self.at_hand(warehouse, "events").create_view("events")
            query = "SELECT record FROM events WHERE $1::text ISNULL OR table_id = $1 ORDER BY table_id, version"
            last = None
            for [text] in fetch_rows(warehouse, query, table_id):
                record = self.parse_record(text)
                if record.previous_hash != (last.hash if last and last.table_id == record.table_id else None):
                    raise UnusableError(f"{self.place} lacks records of table {record.table_id}, or has some twice.")
                yield (last := record)

    def parse_record(self, text: str | None) -> Record:
        try:
            return read_record(text or "")
        except ValueError as error:
            raise UnusableError(f"{self.place} has a record that cannot be read: {error}.") from None

    def _read(self, warehouse: Warehouse, name: str, files: list[ListedFile]) -> Rows:
        if self.manifest.format == "delta":
            return warehouse.from_arrow(lake.read_dataset(self.place, name, self.manifest))
        for file in files:
            if folder.sha256_of(path := self._path(file)) != file.sha256:
                raise UnusableError(
                    f"{path} has changed since it was exported. Put it back, or export to a new folder."
                )
        return formats.read_files(warehouse, list(map(self._path, files)), self.schemas[name], self.manifest.format)

    def _path(self, file: ListedFile) -> Path:
        return Path(str(self.place), file.path)


def find_export(place: Place) -> Export:
    if isinstance(place, Path) and lake.is_in(place) and (place / folder.MANIFEST).exists():
        raise UnusableError(f"{place} has the manifests of two exports, one of them Delta. Export to a new folder.")
    if not isinstance(place, Path) or lake.is_in(place):
        return Export(place, lake.read_manifest(place))
    # In this order, because a running export lists a file before it moves the file into place.
    present = [path for name in SCHEMAS for path in _files_under(place / name) if not _is_harmless(path, place)]
    manifest = folder.read_manifest(place)
    if unlisted := set(present) - {place / file.path for file in manifest.files}:
        raise UnusableError(
            f"{min(unlisted)} is not in the manifest, but other readers may take it for part of the export. "
            "Move it away, or copy the export again."
        )
    return Export(place, manifest)


def is_litter(path: Path) -> bool:
    return bool(_LITTER.fullmatch(path.name))


def _is_harmless(path: Path, root: Path) -> bool:
    """Litter, unless a glob would take it for data. macOS names its own after the data, with ._ in front."""
    looks_like_data = path.suffix in (".parquet", ".csv", ".jsonl") and not path.name.startswith("._")
    return any(map(_LITTER.fullmatch, path.relative_to(root).parts)) and not looks_like_data


def _files_under(path: Path, depth: int = 8) -> Iterator[Path]:
    """Links to folders are followed, as a glob follows them. The depth ends a loop of links."""
    if depth and path.is_dir():
        for inner in path.iterdir():
            yield from _files_under(inner, depth - 1)
    elif path.exists():
        yield path
