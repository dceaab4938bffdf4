"""Showing only what a synchronous standby has too.

A commit that waits for the standby is invisible, but it becomes visible if the primary restarts or the wait is
cancelled. A failover would then lose it. Postgres does not tell an ordinary role what the standby has, but the standby
receives commits in order: a later commit that has waited for it confirms every commit before.
"""

import threading
from collections.abc import Iterator
from contextlib import contextmanager

from psycopg import BaseConnection
from psycopg.errors import Diagnostic

from polish_bank_api.errors import UnusableError
from polish_bank_api.postgres.connect import Connection, Row, value
from polish_bank_api.postgres.pool import Pool, unavailable
from polish_bank_api.postgres.queries import Params
from polish_bank_api.timing.limits import DEFAULT_LIMITS

CANCELLED = "the wait for the synchronous standby was cancelled"
EXTENT = "SELECT history, last_position FROM log_extent()"


def is_cancelled_wait(notice: Diagnostic) -> bool:
    return notice.source_function == "SyncRepWaitForLSN"  # the message itself depends on the server's language


@contextmanager
def cancelled_waits(connection: BaseConnection[Row]) -> Iterator[list[str]]:
    """A list that gains an item if a commit in this block returns without the standby's confirmation."""
    cancelled = []

    def hear(notice: Diagnostic) -> None:
        if is_cancelled_wait(notice):
            cancelled.append(CANCELLED)

    connection.add_notice_handler(hear)
    try:
        yield cancelled
    finally:
        connection.remove_notice_handler(hear)


async def commit_durably(pool: Pool, query: str, params: Params) -> list[Row]:
    """A change that no crash or failover can lose once this has returned, however the host is set up."""
    raise_durability = """
        SELECT set_config('client_min_messages', 'warning', true),
               CASE WHEN current_setting('synchronous_commit') <> 'remote_apply'
                    THEN set_config('synchronous_commit', 'on', true) END"""
    async with pool.connection() as connection:
        with cancelled_waits(connection) as cancelled:
            _, rows = await pool.run(connection, (raise_durability, ()), (query, params))
    if cancelled:
        raise unavailable(CANCELLED)
    return rows


def await_standby(connection: Connection) -> None:
    """For the command line: wait until any synchronous standby has all that this connection has read or written."""
    if not value(connection, EXTENT):
        return
    give_up = threading.Timer(DEFAULT_LIMITS.query, connection.cancel_safe)
    with cancelled_waits(connection) as cancelled:
        try:
            with connection.transaction():
                connection.execute("SET LOCAL synchronous_commit = on; SET LOCAL client_min_messages = warning")
                connection.execute("SELECT pg_logical_emit_message(true, 'polish_bank', '')")
                give_up.start()
        finally:
            give_up.cancel()
    if cancelled:
        raise UnusableError(
            "The synchronous standby does not answer, so a failover could lose the latest changes. "
            "Try again when it is back."
        )
