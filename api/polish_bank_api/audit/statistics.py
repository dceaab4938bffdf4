"""The statistics by which readers skip data, in Parquet's footers and in Delta's log. They must fit the rows."""

import glob
from collections.abc import Iterable, Iterator
from datetime import UTC, datetime
from itertools import islice
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet
from msgspec import Struct

from polish_bank.findings import Finding
from polish_bank.verdicts import Obstacle
from polish_bank_api.analytics.export import lake
from polish_bank_api.analytics.export.reader import Export
from polish_bank_api.analytics.export.warehouse import Warehouse, new_warehouse, plain_errors
from polish_bank_api.audit.result import MAX_FINDINGS_PER_TABLE
from polish_bank_api.errors import UnusableError

_ROWS_AT_ONCE = 10_000
# A footer has each bound twice, in an older field and a newer one, and readers differ in which they believe.
_FOOTER = """
    SELECT row_group_id, path_in_schema, row_group_num_rows, stats_null_count, [stats_min, stats_min_value],
           [stats_max, stats_max_value], bloom_filter_offset NOTNULL
    FROM parquet_metadata(?)"""


class _Extent(Struct):
    """Of one column's values."""

    rows: int = 0
    nulls: int = 0
    least: Any = None
    most: Any = None

    def add(self, other: "_Extent") -> None:
        self.rows, self.nulls = self.rows + other.rows, self.nulls + other.nulls
        if other.least is not None:
            is_first = self.least is None
            self.least = other.least if is_first else min(self.least, other.least)
            self.most = other.most if is_first else max(self.most, other.most)

    def fits(self, rows: int | None, nulls: int | None, lower: Iterable[Any], upper: Iterable[Any]) -> bool:
        """A statistic may be absent, and a bound may be wider than the values."""
        if rows not in (None, self.rows) or nulls not in (None, self.nulls):
            return False
        try:
            return self.least is None or (
                all(self._read(each) <= self.least for each in lower if each is not None)
                and all(self._read(each) >= self.most for each in upper if each is not None)
            )
        except (ValueError, TypeError):
            return False

    def _read(self, bound: object) -> Any:  # noqa: ANN401 (of the column's type)
        """DuckDB gives a footer's bounds as text."""
        if not isinstance(bound, str) or isinstance(self.least, str):
            return bound
        if isinstance(self.least, datetime):
            time = datetime.fromisoformat(bound)
            return time.replace(tzinfo=time.tzinfo or UTC)
        return bound == "true" if isinstance(self.least, bool) else int(bound)


def check_statistics(export: Export, scratch: Path) -> list[Finding | Obstacle]:
    with new_warehouse(spill_in=scratch, threads="1") as warehouse, plain_errors(export.place):
        try:
            return list(islice(_check_files(warehouse, export, scratch), MAX_FINDINGS_PER_TABLE))
        except (pa.ArrowException, OverflowError) as error:
            raise UnusableError(f"Cannot read {export.place}: {str(error).splitlines()[0]}") from None


def _check_files(warehouse: Warehouse, export: Export, scratch: Path) -> Iterator[Finding | Obstacle]:
    if export.manifest.format == "parquet":
        for file in export.manifest.files:
            yield from _check_file(warehouse, file.path, Path(str(export.place), file.path), {})
    elif export.manifest.format == "delta":
        for dataset in export.schemas:
            for name, path, logged in lake.local_files(export.place, dataset, scratch):
                yield from _check_file(warehouse, name, path, logged)


def _check_file(warehouse: Warehouse, name: str, path: Path, logged: dict[str, Any]) -> Iterator[Finding | Obstacle]:
    """`logged` is what Delta's log says of it. It gives one finding at most."""
    file, whole = pyarrow.parquet.ParquetFile(path), dict[str, _Extent]()
    groups = [_extents(file, number) for number in range(file.num_row_groups)]
    for group in groups:
        for column, extent in group.items():
            whole.setdefault(column, _Extent()).add(extent)
    footer = warehouse.execute(_FOOTER, [glob.escape(str(path.absolute()))]).fetchall()
    chunks = (
        file.metadata.row_group(number).column(place)
        for number in range(len(groups))
        for place in range(file.metadata.num_columns)
    )
    has_page_index = not logged and any(chunk.has_column_index for chunk in chunks)  # Delta's writers add one
    if has_page_index or any(has_bloom_filter for *_, has_bloom_filter in footer):
        reason = (
            f"{name} has a Bloom filter or a page index, which could hide rows. Fetch the files as they were exported"
        )
        yield Obstacle(file="records", reason=reason)
    misfits = [
        ("its footer", column)
        for number, column, rows, nulls, lower, upper, _ in footer
        if column in groups[number] and not groups[number][column].fits(rows, nulls, lower, upper)
    ]
    for column, extent in whole.items():
        nulls, least, most = (logged.get(f"{kind}.{column}") for kind in ("null_count", "min", "max"))
        if file.metadata.num_rows != extent.rows:
            misfits.append(("its footer", column))
        if not extent.fits(logged.get("num_records"), nulls, [least], [most]):
            misfits.append(("Delta's log", column))
    for where, column in misfits[:1]:
        yield Finding("dataset", 0, f"The statistics of `{column}` for {name}, in {where}, do not fit its rows.")


def _extents(file: pyarrow.parquet.ParquetFile, group: int) -> dict[str, _Extent]:
    """Of each column but the labels, by which no reader skips."""
    extents = {each.name: _Extent() for each in file.schema_arrow if not pa.types.is_nested(each.type)}
    for batch in file.iter_batches(_ROWS_AT_ONCE, [group], list(extents), use_threads=False):
        for name, extent in extents.items():
            values = batch[name]
            if values.type == pa.string_view():  # as compaction writes text. Arrow cannot find the bounds of that.
                values = values.cast(pa.large_string())
            least, most = pc.min_max(values).as_py().values()
            extent.add(_Extent(len(batch), values.null_count, least, most))
    return extents
