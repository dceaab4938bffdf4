"""Keeping the projections close behind the feed. Every process tries, and the saved position lets only one step in."""

import logging

import psycopg
from msgspec import Struct
from psycopg import sql

from polish_bank_api.errors import ProblemError
from polish_bank_api.postgres.connect import cause
from polish_bank_api.postgres.queries import Reader, Writer, commit_lazily
from polish_bank_api.projections.contract import Positions, Projection, all_projections
from polish_bank_api.timing.clock import Clock
from polish_bank_api.timing.limits import Limits

# ruff: noqa: S608 (queries are joined from the projections' constants; every value is a parameter)

log = logging.getLogger(__name__)

LONGEST_TAIL = 20_000  # records that a request will read beyond a projection's position

_HASH_AT = "(SELECT record ->> 'hash' FROM events WHERE position = {})"


class Status(Struct, frozen=True, kw_only=True):
    tail: Positions  # what the projection has yet to see
    is_intact: bool  # whether the last record that it saw is still in its place
    may_advance: bool  # not on a replica, or under the reader role


class Following:
    def __init__(self, writer: Writer, clock: Clock, limits: Limits) -> None:
        self._writer, self._clock, self._limits = writer, clock, limits
        self._set_aside: dict[str, float] = {}  # until when

    async def tick(self) -> None:
        """They take turns, a page each, so that a long catch-up of one delays no other."""
        now = self._clock.monotonic()
        behind = [each for name, each in all_projections().items() if self._set_aside.get(name, now) <= now]
        while behind:
            behind = [each for each in behind if await self._step(each)]

    async def _step(self, projection: Projection) -> bool:
        try:
            return await _step(self._writer, projection)
        except ProblemError:  # an outage or a lock, which has been logged
            return False
        except (ValueError, psycopg.Error) as error:
            why = cause(error) if isinstance(error, psycopg.Error) else error
            log.error("The projection `%s` is stuck: %s. Run an audit.", projection.name, why)
            self._set_aside[projection.name] = self._clock.monotonic() + self._limits.damage_retry
            return False


async def status(reader: Reader, projection: Projection) -> Status:
    query = f"""
        SELECT position, last_position,
               position <= last_position AND hash IS NOT DISTINCT FROM {_HASH_AT.format("p.position")},
               has_column_privilege('projections', 'position', 'UPDATE')
                   AND current_setting('transaction_read_only') = 'off'
        FROM projections p, coalesce((SELECT max(position) FROM events), 0) AS last_position WHERE name = %s"""
    [[position, last_position, is_intact, may_advance]] = await reader.fetch(query, [projection.name])
    tail = Positions(after=position if is_intact else 0, through=last_position)
    return Status(tail=tail, is_intact=is_intact, may_advance=may_advance)


async def tail_of(reader: Reader, projection: Projection) -> Positions:
    """What a query must read for itself. Unless the reader is patient, that must not be long."""
    tail = (await status(reader, projection)).tail
    if len(tail) > LONGEST_TAIL and not reader.is_patient:
        detail = f"The server is still indexing the history, and has {len(tail):,} records to go. Retry later."
        raise ProblemError("unavailable", detail)
    return tail


async def catch_up(writer: Writer, projection: Projection) -> None:
    """For the command line, since no server may be running. A query reads whatever tail is left."""
    try:
        while await _step(writer, projection):
            pass
    except ValueError as error:
        raise damaged(error) from None


async def start_again(writer: Writer, projection: Projection) -> None:
    [[tables]] = await writer.fetch("SELECT sql_tables FROM projections WHERE name = %s", [projection.name])
    empty = sql.SQL("TRUNCATE {}").format(sql.SQL(", ").join(map(sql.Identifier, tables))).as_string()
    rewind = "UPDATE projections SET position = 0, hash = NULL WHERE name = %s"
    await writer.fetch_each((empty, ()), (rewind, [projection.name]))


def damaged(error: ValueError) -> ProblemError:
    return ProblemError("table_unreadable", f"The history is damaged: {error}. Its operator should run an audit.")


async def _step(writer: Writer, projection: Projection) -> bool:
    """Advance by a page, if this role may, and say whether to go on at once."""
    found = await status(writer, projection)
    if not found.may_advance:
        return False
    if not found.is_intact:
        message = "Records that the projection `%s` had seen are gone or changed. It starts again. Run an audit."
        log.error(message, projection.name)
        await start_again(writer, projection)
    page = next(found.tail.pages(), None)
    return page is not None and await _advance(writer, projection, page) and page != found.tail


async def _advance(writer: Writer, projection: Projection, positions: Positions) -> bool:
    """False if another process has done it first, or if the history has changed meanwhile.

    The commit need not wait for the disk. It comes after the records' own, so it cannot outlive them.
    """
    [[end_hash]] = await writer.fetch(f"SELECT {_HASH_AT.format('%s')}", [positions.through])
    step = await projection.derive(writer, positions)
    query = f"""
        WITH moved AS (
            UPDATE projections SET position = %(through)s, hash = %(end_hash)s
            WHERE name = %(name)s AND position = %(after)s AND hash IS NOT DISTINCT FROM {_HASH_AT.format("%(after)s")}
              AND %(end_hash)s IS NOT DISTINCT FROM {_HASH_AT.format("%(through)s")}
            RETURNING true
        ), {step.sql}
        SELECT FROM moved"""
    params = {**step.params, **positions.params(), "name": projection.name, "end_hash": end_hash}
    return bool(await commit_lazily(writer, query, params))
