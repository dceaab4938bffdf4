"""What each follower's module provides, and the position that they all keep in the same way."""

from collections.abc import Iterator, Mapping
from typing import Protocol

from msgspec import Struct

from polish_bank_api.postgres.connect import Connection, Row
from polish_bank_api.postgres.pool import Pool, Reader

# ruff: noqa: S608 (queries are joined from the followers' constants; every value is a parameter)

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


class Status(Struct, frozen=True, kw_only=True):
    tail: Positions  # what the follower has yet to see
    is_intact: bool  # whether the last record that it saw is still in its place
    may_advance: bool  # not on a replica, or under the reader role


class Step(Struct, frozen=True, kw_only=True):
    """How to store what some records give: SQL for a WITH clause, which must write nothing unless `moved` has a row."""

    sql: str
    params: Mapping[str, object]


class Follower(Protocol):
    NAME: str
    TABLES: str  # the SQL tables that it fills

    async def derive(self, reader: Reader, positions: Positions) -> Step:
        """Raises `ValueError` if the records are damaged."""

    def agrees(self, connection: Connection, through: int) -> bool:
        """Whether its rows are those that the feed gives up to that position."""


_HASH_AT = "(SELECT record ->> 'hash' FROM events WHERE position = {})"
_STATUS = f"""
    SELECT position, last_position,
           position <= last_position AND hash IS NOT DISTINCT FROM {_HASH_AT.format("f.position")},
           has_table_privilege('followers', 'UPDATE') AND current_setting('transaction_read_only') = 'off'
    FROM followers f, coalesce((SELECT max(position) FROM events), 0) AS last_position WHERE name = %(name)s"""
_REWIND = "UPDATE followers SET position = 0, hash = NULL WHERE name = %(name)s RETURNING true"


async def status(reader: Reader, name: str) -> Status:
    return _status(await reader.fetch(_STATUS, {"name": name}))


def status_now(connection: Connection, name: str) -> Status:
    return _status(connection.execute(_STATUS, {"name": name}).fetchall())


async def advance(pool: Pool, follower: Follower, positions: Positions) -> bool:
    """False if another process has done it first, or if the history has changed meanwhile.

    The commit need not wait for the disk. It comes after the records' own, so it cannot outlive them.
    """
    [[end_hash]] = await pool.fetch(f"SELECT {_HASH_AT.format('%s')}", [positions.through])
    step = await follower.derive(pool, positions)
    query = f"""
        WITH moved AS (
            UPDATE followers SET position = %(through)s, hash = %(end_hash)s
            WHERE name = %(name)s AND position = %(after)s AND hash IS NOT DISTINCT FROM {_HASH_AT.format("%(after)s")}
              AND %(end_hash)s IS NOT DISTINCT FROM {_HASH_AT.format("%(through)s")}
            RETURNING true
        ), {step.sql}
        SELECT FROM moved"""
    params = {**step.params, **positions.params(), "name": follower.NAME, "end_hash": end_hash}
    return bool(await pool.commit_lazily(query, params))


async def start_again(pool: Pool, follower: Follower) -> None:
    await pool.fetch_each((f"TRUNCATE {follower.TABLES}", ()), (_REWIND, {"name": follower.NAME}))


def start_again_now(connection: Connection, follower: Follower) -> None:
    with connection.transaction():
        connection.execute(f"TRUNCATE {follower.TABLES}")
        connection.execute(_REWIND, {"name": follower.NAME})


def _status(rows: list[Row]) -> Status:
    [[position, last_position, is_intact, may_advance]] = rows
    tail = Positions(after=position if is_intact else 0, through=last_position)
    return Status(tail=tail, is_intact=is_intact, may_advance=may_advance)
