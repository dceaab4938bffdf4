"""Deriving the look-ups again from the log."""

from collections.abc import Iterator, Sequence

from polish_bank_api.feed.pages import FEED, Source
from polish_bank_api.log import history
from polish_bank_api.postgres.connect import Connection
from polish_bank_api.postgres.locks import lock
from polish_bank_api.projections import FOLLOWERS, contract
from polish_bank_api.tables import state
from polish_bank_api.tables.lookups import LOOKUPS
from polish_bank_api.tables.lookups_contract import Applied, replace_rows


def rebuild(connection: Connection, sources: Sequence[Source]) -> None:
    """Each look-up is rebuilt in one transaction, and commands wait for it. FEED has the followers start again."""
    if FEED in sources:
        for follower in FOLLOWERS:
            contract.start_again_now(connection, follower)
    table_ids = [source for source in sources if source != FEED]
    for lookup in LOOKUPS if table_ids else ():
        with connection.transaction():
            lock(connection, "feed")
            rows = (row for table_id in table_ids for row in lookup.rebuild(_history(connection, table_id)))
            replace_rows(connection, lookup, table_ids, rows)


def _history(connection: Connection, table_id: str) -> Iterator[Applied]:
    before, records = None, []
    for row in history.rows_of_table(connection, table_id):
        records += state.read(table_id, [row.record])
        if records[-1].ends_command:
            after = state.follow(table_id, before, records)
            yield Applied(
                before=before.table if before else None,
                events=[record.event for record in records],
                after=after.table,
                version=after.head.version,
                labels=after.labels,
                round_started_at=after.round_started_at,
            )
            before, records = after, []
