"""What an export writes to: a folder of files, or Delta tables."""

from collections.abc import Mapping
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Protocol, get_args

import pyarrow as pa

from polish_bank_api.analytics.export import folder, lake
from polish_bank_api.analytics.export.manifest import Format, Manifest, Mark
from polish_bank_api.analytics.export.places import Place
from polish_bank_api.errors import UnusableError


class Target(Protocol):
    """The writer moves the manifest's cursors past some rows, and then stages those rows."""

    manifest: Manifest

    @property
    def is_due(self) -> bool:
        """Whether enough is staged to commit."""

    def marks_ahead(self) -> set[Mark]:
        """How far any datasets have got beyond the manifest's cursor. No staged page may straddle such a mark."""

    def stage(self, tables: Mapping[str, pa.Table]) -> None: ...

    def commit(self) -> None:
        """Make what is staged part of the export, along with the manifest as it stands."""


def format_for(place: Place, asked: Format | None, *, to_compact: bool = False) -> Format:
    """By default, what the place holds. A format that cannot be written there is refused."""
    if asked not in (None, *get_args(Format)):
        raise UnusableError(f"There is no format {asked!r}. Give one of {', '.join(get_args(Format))}.")
    if not isinstance(place, Path):
        if asked not in (None, "delta"):
            raise UnusableError(f"Only Delta can be written to {place}. Leave out --format, or give a folder.")
        return "delta"
    held = "delta" if lake.is_in(place) else folder.format_in(place)
    if asked and held and asked != held:
        raise UnusableError(f"{place} holds {held}. Export {asked} to a folder of its own.")
    format = asked or held or "parquet"
    if to_compact and format != "delta":
        raise UnusableError("Only Delta can be compacted: a reader of plain files would see rows twice meanwhile.")
    return format


def writing(place: Place, format: Format) -> AbstractContextManager[Target]:
    return folder.writing(place, format) if isinstance(place, Path) and format != "delta" else lake.writing(place)
