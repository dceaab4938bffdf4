"""What a projection provides. Any module in this package that has a `PROJECTION` is one."""

import pkgutil
from collections.abc import Awaitable, Callable, Iterator, Mapping
from functools import cache
from importlib import import_module
from pathlib import Path

from msgspec import Struct

from polish_bank import Record, Table
from polish_bank_api.postgres.connect import Connection
from polish_bank_api.postgres.queries import Reader

PAGE = 2048  # records, in one step


class Positions(Struct, frozen=True, kw_only=True):
    """The feed's records after one position, up to and including another."""

    after: int
    through: int

    def __len__(self) -> int:
        return self.through - self.after

    def pages(self) -> Iterator["Positions"]:
        for after in range(self.after, self.through, PAGE):
            yield Positions(after=after, through=min(after + PAGE, self.through))

    def params(self) -> dict[str, object]:
        return {"after": self.after, "through": self.through}


class Step(Struct, frozen=True, kw_only=True):
    """How to store what some records give: SQL for a WITH clause, which must write nothing unless `moved` has a row."""

    sql: str
    params: Mapping[str, object] = {}


class Checksum(Struct, frozen=True, kw_only=True):
    """For rows that Python derives. The audit adds up those of the records as it goes, and so reads them only once."""

    stored: Callable[[Connection], int]
    of_record: Callable[[Record, int, Table], int]  # given its position, and the table before its command


class Projection(Struct, frozen=True, kw_only=True):
    name: str  # of its row in the SQL table `projections`
    derive: Callable[[Reader, Positions], Awaitable[Step]]  # raises `ValueError` if the records are damaged
    agrees: Callable[[Connection, Positions], bool]  # whether its rows are those that these records give
    checksum: Checksum | None = None


@cache
def all_projections() -> dict[str, Projection]:
    modules = (import_module(f"{__package__}.{each.name}") for each in pkgutil.iter_modules([Path(__file__).parent]))
    return {module.PROJECTION.name: module.PROJECTION for module in modules if hasattr(module, "PROJECTION")}


def same_rows(table: str, expected: str) -> str:
    """An SQL condition: that a table has exactly the rows of a query."""
    return f"NOT EXISTS ((({expected}) EXCEPT ALL TABLE {table}) UNION ALL (TABLE {table} EXCEPT ALL ({expected})))"
